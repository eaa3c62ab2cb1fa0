"""Asking an OpenAI-compatible server, a few requests at a time."""

import json
import logging
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import openai

from harness.config.decoding import Decoding
from harness.config.language_model import API_KEY_VARIABLE, ModelAccess
from harness.language_models.completions import read_completion
from harness.language_models.protocol import Answer, Keep, Query
from harness.language_models.retrying import RESUME, TemporaryFailure, with_retries
from harness.language_models.served import check_answering_model, check_listed_model
from harness.support.errors import RunError, UserError
from harness.support.machine import is_this_machine
from harness.support.pins import Pins
from harness.text.unicode import squeeze

log = logging.getLogger(__name__)

# The client insists on a key, and a server that asks for none ignores it.
NO_KEY = "none"
LONGEST_QUOTE = 300

# How OpenAI, vLLM and llama.cpp say that one prompt is too long, and Azure that it is filtered.
_TOO_LONG = re.compile("context.(length|size|window)|maximum model length", re.IGNORECASE)
_FILTERED = re.compile("content_filter|content_policy")
_TOKEN_LIMIT = re.compile("max_(new_|completion_)?tokens")
# A rate limit, or a server that is still loading its model or is overloaded.
_BUSY = (429, 502, 503, 529)


class ServerModel:
    name, precision = "server", "unknown"

    def __init__(self, settings: ModelAccess, api_key: str | None, pins: Pins) -> None:
        self._settings = settings
        self._api_key = api_key
        self._pins, self._lock = pins, threading.Lock()
        self._has_warned = self._has_checked = False

    def answer(self, queries: Sequence[Query], decoding: Decoding, keep: Keep) -> None:
        if decoding.n_best > 1 and not decoding.sample and not self._has_warned:
            log.warning("A server gives one candidate for each input. For more, set decode.sample.")
            self._has_warned = True
        stopped, failures = threading.Event(), list[Exception]()

        def ask(client: openai.OpenAI, query: Query) -> None:
            try:
                if not stopped.is_set():
                    request = partial(self._ask, client, query, decoding)
                    keep(query, [with_retries(request, self._settings, stopped)])
            except Exception as error:
                failures.append(error)
                stopped.set()

        # After a failure or Ctrl-C no request is begun, and those under way are still kept.
        with self._client() as client, ThreadPoolExecutor(self._settings.concurrency) as pool:
            try:
                wait([pool.submit(ask, client, query) for query in queries])
            finally:
                stopped.set()
        if failures:
            raise failures[0]

    def _client(self) -> openai.OpenAI:
        settings = self._settings
        account: Any = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], openai.Omit())
        # The key and the text go to the address that was named: to no redirect's, and through no
        # proxy if it is this machine.
        direct = dict.fromkeys(["all://", "http://", "https://"])
        mounts = direct if is_this_machine(str(settings.server)) else None
        return openai.OpenAI(
            base_url=settings.server,
            api_key=self._api_key or NO_KEY,
            timeout=settings.timeout,
            max_retries=0,
            default_headers=None if self._api_key else account,
            http_client=openai.DefaultHttpxClient(follow_redirects=False, mounts=mounts),
        )

    def _ask(self, client: openai.OpenAI, query: Query, decoding: Decoding) -> Answer:
        settings, messages = self._settings, list[Any](query.messages)
        try:
            reply = client.chat.completions.with_raw_response.create(
                model=settings.model, messages=messages, extra_body=self._fields(query, decoding)
            )
        except openai.APIStatusError as error:
            if error.status_code == 400 and _TOO_LONG.search(error.response.text):
                return Answer(self._quote(error.response.text), incident="too_long")
            if error.status_code == 400 and _FILTERED.search(error.response.text):
                return Answer("", incident="refused")
            raise self._explain(error) from None
        except openai.APITimeoutError:
            raise TemporaryFailure(
                f"{settings.server} did not answer within {settings.timeout:g} seconds. Raise "
                f"{settings.section}.timeout, or lower {settings.section}.concurrency."
            ) from None
        except openai.APIConnectionError:
            message = f"Cannot reach {settings.server}. Check that the server is running."
            raise TemporaryFailure(message, is_busy=True) from None
        try:
            answer = read_completion(completion := json.loads(reply.content))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RunError(
                f"{settings.server} gave no chat completion, but: {self._quote(reply.text)} "
                f"Check {settings.section}.server, which usually ends in /v1. {RESUME}"
            ) from None
        if answer is None:
            raise TemporaryFailure(
                f"{settings.server} did not finish its answer: {self._quote(reply.text)} "
                "See the server's log."
            )
        self._check_model(completion.get("model"))
        return answer

    def _check_model(self, answered_by: object) -> None:
        """The server is asked for its list once it has answered, and so has finished starting."""
        with self._lock:
            check_answering_model(self._settings, answered_by, self._pins)
            if not self._has_checked:
                check_listed_model(self._settings, self._api_key, self._pins, record=True)
                self._has_checked = True

    def _fields(self, query: Query, decoding: Decoding) -> dict[str, Any]:
        limit = decoding.output_limit(query.input_length)
        fields: dict[str, Any] = {"max_tokens": limit, "logprobs": True}
        if decoding.sample:
            fields |= {"temperature": decoding.temperature, "top_p": decoding.top_p}
            # OpenAI's own API refuses a top_k, so none is sent unless one is set.
            fields |= {"seed": query.seed, "top_k": decoding.top_k or None}
        else:
            fields["temperature"] = 0
        return {k: v for k, v in (fields | self._settings.request).items() if v is not None}

    def _explain(self, error: openai.APIStatusError) -> Exception:
        status, section = error.status_code, self._settings.section
        said = f"{self._settings.server} answered {status}: {self._quote(error.response.text)}"
        if status in (401, 403):
            return UserError(
                f"{said} Put its key in {API_KEY_VARIABLE}. A saved run's server gets the key only "
                f"if you name it, as with {self._settings.how_to_name_server}"
            )
        if status == 404 or status < 400:
            return UserError(
                f"{said} Check {section}.model, and {section}.server, which usually ends in /v1."
            )
        if status in (400, 422) and _TOKEN_LIMIT.search(error.response.text):
            limit = "decode.max_length, which is sent as " if section == "prompted" else ""
            return UserError(
                f"{said} Lower {limit}max_tokens. If the server wants that field under another "
                f"name, set both in {section}.request."
            )
        if status in (400, 422):
            return UserError(
                f"{said} Leave out any field that it refuses, as in "
                f"{section}.request.logprobs=null."
            )
        if (status >= 500 or status in (408, 409, 429)) and error.code != "insufficient_quota":
            asked = error.response.headers.get("retry-after", "")
            return TemporaryFailure(said, status in _BUSY, int(asked) if asked.isdecimal() else 0)
        return RunError(f"{said} {RESUME}")

    def _quote(self, text: str) -> str:
        """Quotes a server's error without the API key, which some servers repeat."""
        hidden = text.replace(self._api_key, "[the API key]") if self._api_key else text
        return squeeze(hidden)[:LONGEST_QUOTE]
