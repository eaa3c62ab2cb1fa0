"""The typed content of a run's provenance.json, metrics.json and evaluations/*.json."""

from typing import Any

from pydantic import model_validator

from harness.config.guard import Guard
from harness.config.manifest import Direction
from harness.config.records import StoredRecord
from harness.config.schema import Evaluation
from harness.metrics.descriptions import Better
from harness.store.migrations import with_guard_version
from harness.systems.training.records import TrainingSummary

# By the name of the metric. One that does not apply is None.
MetricValues = dict[str, float | None]


class CorpusUsed(StoredRecord):
    name: str
    synthetic: bool


class TestSetUsed(StoredRecord):
    __test__ = False  # Not for pytest to collect.

    test_set: str
    synthetic: bool
    direction: Direction | None


class FilterCounts(StoredRecord):
    """How many pairs went into some filters, and what became of them."""

    corpus: str | None = None
    read: int
    removed: dict[str, int]
    # How many had their sides swapped by `harder_source`, if that is on.
    turned: int | None = None
    kept: int


class PairCounts(FilterCounts):
    made_up: dict[str, int] = {}
    valid: int
    # The counts of the corpus's own filters, which ran before the experiment's.
    cleanings: list[FilterCounts] = []
    # For each held-out set, the share of its inputs that also occur in other pairs of the corpus.
    known_sources: dict[str, float] = {}


class Provenance(StoredRecord):
    format_version: int
    python: str
    packages: dict[str, str | None]
    commit: str | None
    language: str
    # Which way the system rewrites, or None if it learned from pairs that do not say.
    direction: Direction | None
    corpus: CorpusUsed
    data_sha256: dict[str, list[str]]
    evaluations: dict[str, TestSetUsed]
    # The keys of the stages of each kind.
    stages: dict[str, list[str]]
    # If the folder only holds the evaluations of an exported model, that model's folder.
    exported_model: str | None = None
    # By the name of each model from the hub its commit, and of a server's what the server reported.
    models: dict[str, str] = {}
    # The name and a short description of the model that wrote the training targets.
    teacher: str | None = None
    # The names of the models and corpora that its parent and its teacher learned from.
    inherited: list[str] = []
    # The rest is added when a trained run finishes.
    device: str | None = None
    precision: str | None = None
    weights_sha256: str | None = None
    training: TrainingSummary | None = None
    pairs: PairCounts | None = None


class DecoderUsed(StoredRecord):
    decoder: str = "stock"
    precision: str = "fp32"
    # Whether paragraphs were split for a sentence model.
    by_sentence: bool = False


class Results(StoredRecord):
    """Each field is a mapping by the name of the evaluation."""

    metrics: dict[str, MetricValues] = {}
    signatures: dict[str, dict[str, str]] = {}
    # Why a metric was not computed.
    unavailable: dict[str, dict[str, str]] = {}
    baselines: dict[str, dict[str, MetricValues]] = {}
    incidents: dict[str, dict[str, int]] = {}
    decoding: dict[str, DecoderUsed] = {}
    # What in the outputs taints their scores.
    warnings: dict[str, list[str]] = {}
    # The overlap with the training pairs, where holding the test set out does not rule it out.
    overlap: dict[str, float | None] = {}

    def joined(self, other: "Results") -> "Results":
        return Results(**{kind: own | getattr(other, kind) for kind, own in self})


class ValidationScore(StoredRecord):
    """All that a sweep needs to rank a run, so that ranking loads no model and no plug-in."""

    metric: str
    better: Better
    value: float | None
    # Why the value is None.
    unavailable: str | None
    # The score on each bootstrap resample. Every run draws the same lines.
    resampled: list[float]
    data: str
    lines: int
    # A hash of the sentences and of the metric's settings. Scores compare only if it is the same.
    basis: str
    # The share of the outputs that are degenerate.
    degenerate: float
    warnings: list[str]

    @property
    def merit(self) -> float:
        """The value, with the sign that makes higher better."""
        return (self.value or 0) * (1 if self.better == "higher" else -1)


class AddedEvaluation(StoredRecord):
    """What `harness evaluate` adds to a finished run, as evaluations/NAME.json."""

    settings: Evaluation
    # The guard's thresholds, if it was on.
    guard: Guard | None
    test_set: TestSetUsed
    stages: dict[str, list[str]]
    results: Results
    # With controls, its entry of controls.json.
    controls: dict[str, Any] | None
    # The share of the inputs that occur in the model's training pairs, if that is known.
    overlap: float | None
    # Set if a sweep added this evaluation, to choose among its runs.
    validation: ValidationScore | None = None

    _migrated = model_validator(mode="before")(with_guard_version)
