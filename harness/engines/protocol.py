"""What the pipeline asks of a modelling toolkit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from harness.config.schema import Decoding, Evaluation, Experiment
from harness.text.chain import Segmenter

# In a prepared folder, `train.src`, `train.tgt`, `valid.src` and `valid.tgt` hold one segmented
# line for each pair, and this file describes the chain that made them.
CHAIN_FILE = "chain.json"
# In a trained folder, these two describe the training.
HISTORY_FILE = "history.json"
TRAINING_FILE = "training.json"
# In a training's workspace: its `step` of `steps`, and its `best_perplexity` so far.
PROGRESS_FILE = "progress.json"
# What a training resumes from. It is removed when the training ends.
CHECKPOINTS_FOLDER = "checkpoints"

# Whether a training is the real one, a smoke test's, or one step that checks the device.
Mode = Literal["full", "smoke", "one_step"]


class Candidate(NamedTuple):
    pieces: list[str]
    cut_short: bool


class Decoder(Protocol):
    name: str

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        """Candidates for each segmented line, the best first. No line may be empty."""


class Folders(NamedTuple):
    """Where the finished stages of one run are, or will be."""

    prepared: Path
    vocabulary: Path
    trained: Path


class Parent(NamedTuple):
    """A finished run, whose vocabulary and best weights another starts from."""

    run_id: str
    experiment: Experiment
    folders: Folders
    weights_sha256: str


class Script(NamedTuple):
    """A generated configuration, and the toolkit's own command that runs it."""

    command: str
    configuration: dict[str, Any]

    def command_line(self, file_name: str) -> str:
        return f"{self.command} -config {file_name}"


class Engine(Protocol):
    def training_settings(self) -> dict[str, Any]:
        """Everything that decides the weights, apart from the data."""

    def segmenter_settings(self) -> dict[str, Any]:
        """Everything that decides the pieces, apart from the data."""

    def fetch(self, offline: bool) -> None:
        """Bring whatever training starts from, or say why it cannot be had."""

    def learn_segmenter(
        self, token_lines: Iterable[Sequence[str]], reserved: Sequence[str], folder: Path
    ) -> Segmenter:
        """Each of `reserved` is to be one entry of the vocabulary."""

    def load_segmenter(self, folder: Path) -> Segmenter: ...

    def build_vocabulary(self, folders: Folders, workspace: Path) -> None: ...

    def train(
        self, folders: Folders, workspace: Path, must_stop: Callable[[], bool], mode: Mode
    ) -> None:
        """Train in `workspace`, going on from whatever an interrupted attempt left there.

        Once `must_stop`, it saves and returns, without writing TRAINING_FILE.
        """

    def load(self, folders: Folders, checkpoint: str, decoding: Decoding) -> Decoder: ...

    def weight_files(self, folders: Folders, checkpoint: str, decoding: Decoding) -> list[Path]:
        """The files of the trained folder that `load` needs, on this machine or any other."""

    def scripts(
        self, folders: Folders, inputs: Mapping[str, tuple[Path, Evaluation]]
    ) -> dict[str, Script]:
        """What repeats the work without us, by file name. `inputs` are segmented test sets."""
