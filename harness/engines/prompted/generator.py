"""A prompted language model as a generator."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.config.prompted import Prompted
from harness.config.schema import Decoding
from harness.engines.generation import Candidate, Request
from harness.engines.prompted.answers import AnswerReader
from harness.engines.prompted.examples import PromptExample, pick_examples
from harness.engines.prompted.journal import Journal
from harness.engines.prompted.prompts import build_messages
from harness.engines.prompted.protocol import Answer, LanguageModel, Query
from harness.files import digest

# An answer with one of these is no rewrite, so the input stays as it is.
_UNUSABLE = ("too_long", "refused", "echoed")
# Some servers take only seeds that fit a signed 32-bit integer.
_SEEDS = 2**31


@dataclass(frozen=True)
class PromptedGenerator:
    model: LanguageModel
    settings: Prompted
    examples: Sequence[PromptExample]
    # The experiment's seed.
    seed: int
    # Saves the answers for one set of decoding settings as they arrive. With None, none is saved.
    journal: Journal | None = None

    def lines_at_once(self, decoding: Decoding) -> int:
        """Few enough that the progress bar moves, and enough to keep the model busy."""
        return 8 * (self.settings.concurrency if self.settings.server else decoding.batch_size)

    def generate(self, requests: Sequence[Request], decoding: Decoding) -> list[list[Candidate]]:
        queries = [self._queries(request, decoding) for request in requests]
        journal, reader = self.journal or Journal(None), AnswerReader(self.settings)
        distinct = {query.key: query for own in queries for query in own}
        if unanswered := [query for key, query in distinct.items() if key not in journal.answers]:
            self.model.answer(unanswered, decoding, journal.keep)
        candidates = []
        for request, own in zip(requests, queries, strict=True):
            answers = [answer for query in own for answer in journal.answers[query.key]]
            read = [reader.read(a, request.source) for a in _best_first(answers, decoding)]
            usable = [candidate for candidate in read if candidate.incident not in _UNUSABLE]
            usable.sort(key=lambda candidate: not candidate.text)
            candidates.append(usable or [Candidate(request.source, None, read[0].incident)])
        return candidates

    def _queries(self, request: Request, decoding: Decoding) -> list[Query]:
        """A sample's seed follows from its prompt, so it does not depend on the other inputs."""
        examples = pick_examples(self.examples, request, self.settings, self.seed)
        messages = build_messages(self.settings, request, examples)
        if not decoding.sample:
            return [Query(messages, None)]
        seeds = (digest([self.seed, decoding.seed, messages, n]) for n in range(decoding.n_best))
        return [Query(messages, int(seed, 16) % _SEEDS) for seed in seeds]


def _best_first(answers: list[Answer], decoding: Decoding) -> list[Answer]:
    """A beam is in order already, and samples that have no scores stay as they were drawn."""
    if not decoding.sample or any(answer.log_probability is None for answer in answers):
        return answers
    return sorted(
        answers, key=lambda a: -(a.log_probability or 0) / decoding.length_normaliser(a.tokens)
    )
