"""What becomes of an input: its output, or the reason why it has none."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.documents.pieces import Piece
from harness.systems.generation import Candidate

# What can go wrong with a line of a test set, and how the user is told.
INCIDENTS = {
    "too_long": "it is longer than data.filters.max_subwords, or the model's limit",
    "unfamiliar": "it has too many names, numbers or unknown characters",
    "invented_placeholder": "the model invented a name or number",
    "looped": "every candidate repeated itself in a loop",
    "rejected": "a reranker rejected every candidate",
    "guarded": "no candidate passed the guard",
    "refused": "the model refused to rewrite it",
    "echoed": "the model repeated its prompt",
    "empty": "the model wrote nothing",
    "cut_short": "the output did not end within decode.max_length",
    "unspelled": "the model's tokeniser lacks some of its characters",
}
# With these an evaluation scores what the model wrote, and `rewrite` leaves the input unchanged.
INCOMPLETE = ("empty", "cut_short", "unspelled")
# Only a sentence of a document can have this incident.
MARKUP = "markup"
REASONS = INCIDENTS | {
    MARKUP: "the rewrite would have moved, lost or added markup, code or an address"
}


def describe_incident(incident: str, in_an_evaluation: bool = False) -> str:
    is_scored_as_written = in_an_evaluation and incident in INCOMPLETE
    return REASONS[incident] if is_scored_as_written else f"left unchanged: {REASONS[incident]}"


class Rewrite(NamedTuple):
    """The result for one input of a model."""

    text: str
    incident: str | None
    # In the order of the rerankers, before the guard chose among them. Any revisions follow.
    candidates: Sequence[Candidate]
    # If the guard stopped them all, what was wrong with the first. It completes "The rewrite …".
    fault: str | None = None


class RewrittenLine(NamedTuple):
    """The result for one of a user's lines, or for a sentence or two of a document."""

    source: str
    output: str
    # Why it was left unchanged, if it was refused: a key of `REASONS`.
    incident: str | None
    # The best first. A guard may have chosen a later one, or none.
    candidates: list[Candidate]
    # The incident in a sentence for people.
    reason: str | None = None

    def refused(self, incident: str, fault: str | None = None) -> "RewrittenLine":
        cause = f"the rewrite {fault}" if fault else REASONS.get(incident, incident)
        reason = f"{cause[0].upper()}{cause[1:]}."
        return self._replace(output=self.source, incident=incident, reason=reason)


class RewrittenBlock(NamedTuple):
    original: list[Piece]
    revised: list[Piece]
    # The result for each input of the model, and where in the document that input starts.
    passages: list[tuple[RewrittenLine, dict[str, int]]]


class RewrittenText(NamedTuple):
    source: str
    output: str
    # The result for each input of the model.
    units: list[RewrittenLine]

    @property
    def incident(self) -> str | None:
        return next((unit.incident for unit in self.units if unit.incident), None)
