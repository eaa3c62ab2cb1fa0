"""Asking an OpenAI-compatible server, a few requests at a time."""

import json
import logging
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import openai

from harness.config.prompted import API_KEY_VARIABLE, Prompted
from harness.config.schema import Decoding
from harness.engines.prompted.protocol import Answer, Keep, Query
from harness.errors import RunError, UserError
from harness.text.lines import squeeze

log = logging.getLogger(__name__)

# The client insists on a key, and a server that asks for none ignores it.
NO_KEY = "none"
LONGEST_QUOTE = 300

# How OpenAI, vLLM and llama.cpp say that one prompt is too long, and Azure that it is filtered.
_TOO_LONG = re.compile("context.(length|size|window)|maximum model length", re.IGNORECASE)
_FILTERED = re.compile("content_filter|content_policy")
_INCIDENTS_BY_FINISH_REASON = {"length": "cut_short", "content_filter": "refused"}
_RESUME = "The answers so far are kept: give the same command again to go on."


class ServerModel:
    name, precision = "server", "unknown"

    def __init__(self, settings: Prompted, api_key: str | None) -> None:
        self._settings = settings
        self._api_key = api_key
        self._has_warned = False

    def answer(self, queries: Sequence[Query], decoding: Decoding, keep: Keep) -> None:
        if decoding.n_best > 1 and not decoding.sample and not self._has_warned:
            log.warning("A server gives one candidate for each input. For more, set decode.sample.")
            self._has_warned = True
        stopped = threading.Event()

        def ask(client: openai.OpenAI, query: Query) -> None:
            try:
                if not stopped.is_set():
                    keep(query, [self._ask(client, query, decoding)])
            except Exception:
                stopped.set()
                raise

        # After a failure or Ctrl-C no request is begun, and those under way are still kept.
        with self._client() as client, ThreadPoolExecutor(self._settings.concurrency) as pool:
            try:
                for future in as_completed([pool.submit(ask, client, query) for query in queries]):
                    future.result()
            finally:
                stopped.set()

    def _client(self) -> openai.OpenAI:
        """It repeats a failed request after a growing pause, or the one that the server asks."""
        settings = self._settings
        account: Any = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], openai.Omit())
        return openai.OpenAI(
            base_url=settings.server,
            api_key=self._api_key or NO_KEY,
            timeout=settings.timeout,
            max_retries=settings.retries,
            default_headers=None if self._api_key else account,
            # The key and the text go to the address that was named, and to no other.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def _ask(self, client: openai.OpenAI, query: Query, decoding: Decoding) -> Answer:
        settings, messages = self._settings, list[Any](query.messages)
        try:
            reply = client.chat.completions.with_raw_response.create(
                model=settings.model, messages=messages, extra_body=self._fields(query, decoding)
            )
        except openai.APIStatusError as error:
            if error.status_code == 400 and _TOO_LONG.search(error.message):
                return Answer("", incident="too_long")
            if error.status_code == 400 and _FILTERED.search(error.message):
                return Answer("", incident="refused")
            raise self._explain(error) from None
        except openai.APITimeoutError:
            raise RunError(
                f"{settings.server} did not answer within {settings.timeout:g} seconds. Raise "
                f"prompted.timeout, or lower prompted.concurrency. {_RESUME}"
            ) from None
        except openai.APIConnectionError:
            raise RunError(
                f"Cannot reach {settings.server}. Check that the server is running. {_RESUME}"
            ) from None
        try:
            return _read_completion(json.loads(reply.content))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RunError(
                f"{settings.server} gave no chat completion, but: {self._quote(reply.text)} "
                f"Check prompted.server, which usually ends in /v1. {_RESUME}"
            ) from None

    def _fields(self, query: Query, decoding: Decoding) -> dict[str, Any]:
        fields: dict[str, Any] = {"max_tokens": decoding.max_length, "logprobs": True}
        if decoding.sample:
            fields |= {"temperature": decoding.temperature, "top_p": decoding.top_p}
            # OpenAI's own API refuses a top_k, so none is sent unless one is set.
            fields |= {"seed": query.seed, "top_k": decoding.top_k or None}
        else:
            fields["temperature"] = 0
        return {k: v for k, v in (fields | self._settings.request).items() if v is not None}

    def _explain(self, error: openai.APIStatusError) -> Exception:
        status = error.status_code
        said = f"{self._settings.server} answered {status}: {self._quote(error.response.text)}"
        if status in (401, 403):
            return UserError(
                f"{said} Put its key in {API_KEY_VARIABLE}. A saved run's server gets the key only "
                f"if you name it, as with prompted.server={self._settings.server}"
            )
        if status == 404 or status < 400:
            return UserError(
                f"{said} Check prompted.model, and prompted.server, which usually ends in /v1."
            )
        if status in (400, 422):
            return UserError(
                f"{said} Leave out any field that it refuses, as in prompted.request.logprobs=null."
            )
        return RunError(f"{said} {_RESUME}")

    def _quote(self, text: str) -> str:
        """Some servers repeat the key in their errors."""
        hidden = text.replace(self._api_key, "[the API key]") if self._api_key else text
        return squeeze(hidden)[:LONGEST_QUOTE]


def _read_completion(completion: Any) -> Answer:
    choice = completion["choices"][0]
    message, tokens = choice["message"], (choice.get("logprobs") or {}).get("content") or []
    if refusal := message.get("refusal"):
        return Answer(str(refusal), incident="refused")
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    text = (message.get("content") or "").encode(errors="replace").decode()
    scores = [token.get("logprob") for token in tokens]
    total = sum(scores) if scores and None not in scores else None
    return Answer(
        text, total, len(scores), _INCIDENTS_BY_FINISH_REASON.get(choice.get("finish_reason"))
    )
