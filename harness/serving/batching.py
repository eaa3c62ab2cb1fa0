"""Queues callers' requests, and gives the model those with the same options as one batch."""

import logging
from concurrent.futures import Future
from itertools import islice
from queue import Queue
from typing import NamedTuple, NoReturn

from harness.rewriting.model import Model
from harness.rewriting.results import RewrittenText
from harness.serving.requests import RewriteRequest
from harness.support.errors import RunError, UserError

log = logging.getLogger(__name__)

MAX_WAITING = 256


class Job(NamedTuple):
    request: RewriteRequest
    results: Future[list[RewrittenText]]


class Batcher:
    """Any thread may submit a request. Only the thread that calls `run` uses the model."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._waiting: Queue[Job] = Queue(MAX_WAITING)

    @property
    def waiting(self) -> int:
        return self._waiting.qsize()

    def submit(self, request: RewriteRequest) -> Future[list[RewrittenText]]:
        """Raises `queue.Full` if too many wait. The future's errors are safe to show a caller."""
        self._waiting.put_nowait(job := Job(request, Future()))
        return job.results

    def run(self) -> NoReturn:
        """Batches the requests that arrived while the model was busy, so a lone one never waits."""
        while True:
            jobs = [self._waiting.get()]
            jobs += [self._waiting.get() for _ in range(self.waiting)]
            batches: dict[str, list[Job]] = {}
            for job in jobs:
                batches.setdefault(job.request.options, []).append(job)
            for batch in batches.values():
                if wanted := [job for job in batch if job.results.set_running_or_notify_cancel()]:
                    self._answer(wanted)

    def _answer(self, batch: list[Job]) -> None:
        """If a batch fails, each of its requests is tried alone."""
        texts = [text for job in batch for text in job.request.texts]
        try:
            results = iter(self._rewrite(texts, batch[0].request))
        except (UserError, RunError) as error:
            if len(batch) == 1:
                batch[0].results.set_exception(error)
            else:
                for job in batch:
                    self._answer([job])
        else:
            for job in batch:
                job.results.set_result(list(islice(results, len(job.request.texts))))

    def _rewrite(self, texts: list[str], asked: RewriteRequest) -> list[RewrittenText]:
        """Raises a UserError for bad options, and a RunError for any other failure."""
        strength = {} if asked.strength is None else self._model.strength(asked.strength)
        controls = {**strength, **(asked.controls or {})}
        self._model.results([], controls, level=asked.level)  # Checks the options alone.
        try:
            return self._model.results(
                texts, controls, level=asked.level, paragraphs=asked.paragraphs
            )
        except Exception as error:
            # Even a UserError may name a path or a server here, so only the log gets it.
            is_expected = isinstance(error, UserError | RunError)
            log.error("The model failed: %s", error, exc_info=not is_expected)
        raise RunError("The model failed on this request. The server's log has the cause.")
