"""A pretrained model's own tokeniser, as the text chain's segmenter."""

import filecmp
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import regex

from harness.support.errors import UserError
from harness.support.files import read_json, write_json
from harness.systems.pretrained import hub
from harness.systems.protocol import TOKENISER_FOLDER
from harness.systems.training.batching import Ids
from harness.text.tokens import FENCE, FENCED, PLACEHOLDER, detokenise, is_control, tokenise

FRAMES_FILE = "frames.json"
MAX_UNKNOWN_SHARE = 0.02

# A pretrained model copies a placeholder well as plain text, and brackets show where it ends.
_BRACKETED = regex.compile(rf"\[({PLACEHOLDER.pattern})\]")


class Frame(NamedTuple):
    """The ids that the model expects around a text, such as its end and its language."""

    before: list[int]
    after: list[int]

    def around(self, ids: Ids) -> list[int]:
        return [*self.before, *ids, *self.after]


class PretrainedSegmenter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / TOKENISER_FOLDER
        self.tokeniser = hub.load_tokeniser(self._folder)
        stored = read_json(folder / FRAMES_FILE)
        self.source_frame, self.target_frame = (Frame(*stored[side]) for side in ("src", "tgt"))
        self.controls: list[str] = stored["controls"]

    @classmethod
    def adopt(
        cls,
        token_lines: Iterable[Sequence[str]],
        reserved: Sequence[str],
        tokeniser: Any,
        model: str,
        folder: Path,
    ) -> "PretrainedSegmenter":
        tokeniser.add_tokens(list(reserved), special_tokens=True)
        tokeniser.save_pretrained(folder / TOKENISER_FOLDER)
        frames = {"src": _frame(tokeniser, "text"), "tgt": _frame(tokeniser, "text_target")}
        write_json(folder / FRAMES_FILE, frames | {"controls": list(reserved)})
        pieces = cls(folder)
        pieces._check_coverage(token_lines, model)
        return pieces

    def check_trained_with(self, checkpoint: Path) -> None:
        # Comparing the files is quicker than loading a second tokeniser, and mostly settles it.
        if filecmp.cmpfiles(checkpoint, self._folder, ["tokenizer.json"], shallow=False)[0]:
            return
        if hub.load_tokeniser(checkpoint).get_vocab() != self.tokeniser.get_vocab():
            raise UserError(
                f"{checkpoint} was not trained with its run's tokeniser. "
                "Put back the run's own files, or remove its stages and run it again."
            )

    def spells(self, character: str) -> bool:
        """Says whether the tokeniser can encode and decode the character unchanged."""
        return self._as_text(self._cut(character)) == character

    def segment(self, tokens: Sequence[str]) -> list[str]:
        return self._cut(FENCED.sub(r"[\1]", detokenise(tokens)))

    def join(self, pieces: Sequence[str]) -> list[str]:
        return tokenise(_BRACKETED.sub(rf"{FENCE}\1{FENCE}", self._as_text(pieces)))

    def ids(self, pieces: Sequence[str]) -> list[int]:
        ids: list[int] = self.tokeniser.convert_tokens_to_ids(list(pieces))
        return ids

    def _cut(self, text: str) -> list[str]:
        # A user's </s> is text, and does not end the line.
        encoded = self.tokeniser(text, add_special_tokens=False, split_special_tokens=True)
        pieces: list[str] = self.tokeniser.convert_ids_to_tokens(encoded["input_ids"])
        return pieces

    def _as_text(self, pieces: Sequence[str]) -> str:
        return str(self.tokeniser.convert_tokens_to_string(list(pieces))).strip()

    def _check_coverage(self, token_lines: Iterable[Sequence[str]], model: str) -> None:
        """Refuses a tokeniser that lacks many letters, which would be masked and not rewritten."""
        counts: Counter[str] = Counter()
        for tokens in token_lines:
            text = detokenise(token for token in tokens if not is_control(token))
            counts.update(filter(str.isalpha, FENCED.sub("", text)))
        unknown = Counter({letter: n for letter, n in counts.items() if not self.spells(letter)})
        if unknown.total() > MAX_UNKNOWN_SHARE * counts.total():
            examples = " ".join(letter for letter, _ in unknown.most_common(5))
            raise UserError(
                f"The tokeniser of {model} turns {unknown.total() / counts.total():.0%} of the "
                f"corpus's letters into unknowns ({examples}). Choose a model of this language."
            )


def _frame(tokeniser: Any, side: str) -> Frame:
    bare, framed = (
        tokeniser(**{side: "."}, add_special_tokens=flag)["input_ids"] for flag in (False, True)
    )
    start = next(at for at in range(len(framed)) if framed[at : at + len(bare)] == bare)
    return Frame(framed[:start], framed[start + len(bare) :])
