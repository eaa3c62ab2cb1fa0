"""A prompted language model as a generator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from harness.config.decoding import Decoding
from harness.language_models.protocol import Answer, LanguageModel, Query
from harness.support.errors import UserError
from harness.support.files import digest
from harness.systems.examples import PromptExample
from harness.systems.generation import Candidate, Request
from harness.systems.prompted.answers import AnswerReader, has_begun
from harness.systems.prompted.journal import Journal
from harness.systems.prompted.prompts import build_messages, pick_examples
from harness.systems.prompted.settings import Prompted

# Some servers take only seeds that fit a signed 32-bit integer.
_SEEDS = 2**31


@dataclass
class PromptedGenerator:
    model: LanguageModel
    settings: Prompted
    examples: Sequence[PromptExample]
    # The experiment's seed.
    seed: int
    journal: Journal
    # Until the model has answered one prompt, a failure may lie in the settings and not the input.
    has_answered: bool = False

    def lines_at_once(self, decoding: Decoding) -> int:
        """Few enough that the progress bar moves, and enough to keep the model busy."""
        return 8 * (self.settings.concurrency if self.settings.server else decoding.batch_size)

    def generate(self, requests: Sequence[Request], decoding: Decoding) -> list[list[Candidate]]:
        queries = [self._queries(request, decoding) for request in requests]
        found = self._answer({query.key: query for own in queries for query in own}, decoding)
        reader, candidates = AnswerReader(self.settings), []
        for request, own in zip(requests, queries, strict=True):
            answers = _best_first([a for query in own for a in found[query.key]], decoding)
            read = [reader.read(answer, request.source) for answer in answers]
            usable = [c for c, a in zip(read, answers, strict=True) if _is_usable(c, a)]
            usable.sort(key=lambda candidate: not candidate.text)
            candidates.append(usable or [Candidate(request.source, None, read[0].incident)])
        return candidates

    def _answer(
        self, queries: Mapping[str, Query], decoding: Decoding
    ) -> dict[str, Sequence[Answer]]:
        """Asks for whatever the journal lacks, and stops early if nothing is being answered."""
        kept = {key: self.journal.look_up(query) for key, query in queries.items()}
        found = {key: own for key, own in kept.items() if own and any(map(has_begun, own))}

        def keep(query: Query, answers: Sequence[Answer]) -> None:
            self.journal.keep(query, answers)
            found[query.key] = answers

        missing = [query for key, query in queries.items() if key not in found]
        first = self.lines_at_once(decoding)
        for part in (missing[:first], missing[first:]):
            for group in decoding.split_by_limit(part, attrgetter("input_length")):
                self.model.answer(group, decoding, keep)
            answers = [answer for own in found.values() for answer in own]
            self.has_answered = self.has_answered or any(map(has_begun, answers))
            if answers and not self.has_answered:
                raise _nothing_is_answered(answers[0], decoding)
        return found

    def _queries(self, request: Request, decoding: Decoding) -> list[Query]:
        """A sample's seed follows from its prompt, so it does not depend on the other inputs."""
        examples = pick_examples(self.examples, request, self.settings, self.seed)
        messages = build_messages(self.settings, request, examples)
        if not decoding.sample:
            return [Query(messages, None, request.source)]
        seeds = (digest([self.seed, decoding.seed, messages, n]) for n in range(decoding.n_best))
        return [Query(messages, int(seed, 16) % _SEEDS, request.source) for seed in seeds]


def _is_usable(candidate: Candidate, answer: Answer) -> bool:
    """An answer that is not usable is no rewrite, so the input stays as it is."""
    return has_begun(answer) and candidate.incident not in ("refused", "echoed")


def _nothing_is_answered(answer: Answer, decoding: Decoding) -> UserError:
    if answer.incident == "too_long":
        return UserError(
            f"No prompt fits the model's context beside its answer. {answer.text} Lower "
            f"decode.max_length, which is {decoding.max_length}, or shorten the prompt or the "
            "inputs, or give the model a larger context."
        )
    return UserError(
        f"The model used up decode.max_length, which is {decoding.max_length}, before it began "
        "any answer, as a reasoning model does. Raise it to a few thousand, or turn the reasoning "
        "off, as with prompted.request.chat_template_kwargs.enable_thinking=false."
    )


def _best_first(answers: list[Answer], decoding: Decoding) -> list[Answer]:
    """A beam is in order already, and samples that have no scores stay as they were drawn."""
    if not decoding.sample or any(answer.log_probability is None for answer in answers):
        return answers
    return sorted(
        answers, key=lambda a: -(a.log_probability or 0) / decoding.length_normaliser(a.tokens)
    )
