"""What is asked of a language model, whether transformers runs it or a server does."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from harness.config.decoding import Decoding
from harness.support.files import digest

# Each message has a `role` and a `content`, as in a chat API.
Messages = list[dict[str, str]]
BYTES_IN_A_TOKEN = 3


class Query(NamedTuple):
    """One prompt to answer. Each sample is a query of its own, with a seed of its own."""

    messages: Messages
    # None unless the answer is sampled.
    seed: int | None
    # The input, without the rest of the prompt.
    source: str = ""

    @property
    def input_length(self) -> int:
        """Estimates the input's tokens on the high side, since a server's tokeniser is unknown."""
        return len(self.source.encode()) // BYTES_IN_A_TOKEN

    @property
    def key(self) -> str:
        return digest([self.messages, self.seed])


class Answer(NamedTuple):
    """What the model wrote, before any tidying."""

    text: str
    log_probability: float | None = None
    # The number of tokens that the log-probability covers.
    tokens: int = 0
    # `cut_short`, `too_long`, `unspelled` or `refused`, if the model or its server said so.
    incident: str | None = None


Keep = Callable[[Query, Sequence[Answer]], None]


class LanguageModel(Protocol):
    # The decoder and the number format, for the run's record.
    name: str
    precision: str

    def answer(self, queries: Sequence[Query], decoding: Decoding, keep: Keep) -> None:
        """Calls `keep` for each query as soon as it has its answers: one, or a beam's n best."""


def as_plain_text(messages: Messages) -> str:
    """For a model with no chat template: writes each example's answer under its prompt."""
    separators = {"system": "\n\n", "user": "\n", "assistant": "\n\n"}
    return "".join(m["content"] + separators[m["role"]] for m in messages).removesuffix("\n")
