"""The files, records and interfaces that the kinds of system share with the stages."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from harness.config.decoding import Decoding
from harness.config.schema import Experiment
from harness.text.chain import Segmenter, TextChain

# A prepared folder has one segmented line for each pair in `train.src`, `train.tgt`, `valid.src`
# and `valid.tgt`. This file lists the placeholders and control values that occur in them.
CHAIN_FILE = "chain.json"
# A pretrained model's tokeniser is kept in this folder of the prepared one.
TOKENISER_FOLDER = "tokeniser"
# As the name of a checkpoint, this means a decoder-only model before its fine-tuning.
UNTUNED = "untuned"
# A training keeps its `step`, `steps` and `best_perplexity` here, for `harness status`.
PROGRESS_FILE = "progress.json"
# An interrupted training resumes from this folder, which is removed when the training ends.
CHECKPOINTS_FOLDER = "checkpoints"

# A generator may keep its raw answers in this file of its stage, and the run then keeps a copy.
ANSWERS_FILE = "answers.jsonl"

# Whether a training is the real one, a smoke test's, or one step that checks the device.
Mode = Literal["full", "smoke", "one_step"]


class Hypothesis(NamedTuple):
    """A decoder's output, still in subwords."""

    pieces: list[str]
    # Whether it reached the length limit before its end symbol.
    cut_short: bool
    log_probability: float


class Decoder(Protocol):
    name: str

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        """Gives the hypotheses for each segmented line, the best first. No line may be empty."""


class Folders(NamedTuple):
    """The folders of a trained model's three stages, which may not be built yet."""

    prepared: Path
    vocabulary: Path
    trained: Path

    @classmethod
    def of_export(cls, folder: Path) -> "Folders":
        return cls(folder / "chain", folder / "chain", folder / "weights")


class Parent(NamedTuple):
    """A finished run or an imported model, to be fine-tuned or to join an ensemble."""

    # For an imported model, its folder.
    run_id: str
    experiment: Experiment
    folders: Folders
    weights_sha256: str
    is_in_the_store: bool = True
    # The names of the pretrained models and the corpora behind it.
    learned_from: Sequence[str] = ()


class Script(NamedTuple):
    """A generated configuration, and the toolkit's own command that runs it."""

    command: str
    configuration: dict[str, Any]

    def command_line(self, file_name: str) -> str:
        return f"{self.command} -config {file_name}"


class Loader(Protocol):
    """Opens the files of a trained model."""

    def segmenter(self) -> Segmenter | None:
        """Gives its subword model, or None if it reads whole words."""

    def decoder(self, checkpoint: str, decoding: Decoding) -> Decoder: ...

    def weight_files(self, checkpoint: str, decoding: Decoding) -> list[Path]:
        """The files of the trained folder that `decoder` needs, which an export copies."""


def chain_for(segmenter: Segmenter | None, controls_as_text: bool) -> TextChain:
    """Gives the text chain around a segmenter. An imported model's is a whole chain already."""
    return segmenter if isinstance(segmenter, TextChain) else TextChain(segmenter, controls_as_text)
