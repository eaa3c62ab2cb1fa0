"""The two records that a finished training leaves in its folder."""

from harness.config.records import StoredRecord

HISTORY_FILE = "history.json"
# It is written last, so a training is complete when this file exists.
TRAINING_FILE = "training.json"


class Point(StoredRecord):
    """The loss in nats for each target token, and the share of tokens predicted correctly."""

    step: int
    loss: float
    perplexity: float
    accuracy: float
    # A validation has these if `train.criterion` is sari or bleu. The last is a share of outputs.
    sari: float | None = None
    bleu: float | None = None
    degenerate: float | None = None


class History(StoredRecord):
    training: list[Point]
    validation: list[Point]


class SavedCheckpoint(StoredRecord):
    # There are several if it is an average.
    steps: list[int]
    weights_sha256: str


class TrainingSummary(StoredRecord):
    steps: int
    stopped_early: bool
    seconds: float
    parameters: int
    device: str
    precision: str
    # The processes that trained together, and the threads of each.
    devices: int = 1
    threads: int
    torch: str
    batches_out_of_memory: int
    # By name, such as "best" or "epoch_2".
    checkpoints: dict[str, SavedCheckpoint]
    # Only a smoke test measures these three.
    seconds_per_step: float = 0
    steps_per_epoch: float = 0
    peak_gpu_bytes: int = 0
