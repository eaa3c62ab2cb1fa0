"""The base class of the pretrained models that metrics and the guard use, and their batching."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import ceil
from typing import Any, Literal, NamedTuple, TypeVar

from harness.support.gpus import has_gpu, torch_device
from harness.support.huggingface import Hub, ModelFiles
from harness.support.machine import has_bf16
from harness.support.out_of_memory import HalvingBatches
from harness.support.progress import progress_bar

# With `auto`, a model keeps the precision that it was saved in.
Precision = Literal["auto", "float32", "bfloat16"]
Result = TypeVar("Result")

MAX_TOKENS = 512
TOKENS_PER_BATCH = 2048
# On a CPU, starting another batch costs about as much as reading this many padding tokens.
MAX_PADDING = 48
# Leaves room for special tokens, and for a part that has more tokens once it is cut out.
SPARE_TOKENS = 8


class Loaded(NamedTuple):
    """A Hugging Face tokeniser and its network."""

    tokeniser: Any
    network: Any

    def token_limit(self, most: int = MAX_TOKENS) -> int:
        """Returns the length of the longest input that the network accepts, up to `most`."""
        # Some tokenisers state no limit, and RoBERTa keeps two of its positions for padding.
        positions = getattr(self.network.config, "max_position_embeddings", most)
        return int(min(self.tokeniser.model_max_length, positions - 2, most))

    def split(self, text: str, most_tokens: int) -> list[str]:
        """Splits a text into as few parts of about equal length as `most_tokens` allows."""
        spans = self.tokeniser(
            text,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        ).offset_mapping
        count = ceil(len(spans) / most_tokens)
        cuts = [spans[part * len(spans) // count][0] for part in range(1, count)]
        return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]

    def split_to_fit(self, text: str, limit: int) -> list[str]:
        """Returns the whole text if it is within the limit, and otherwise parts that are."""
        if len(self.tokeniser(text, verbose=False).input_ids) <= limit:
            return [text]
        return self.split(text, max(limit - SPARE_TOKENS, 1))

    def classify(self, encoded: Any) -> list[list[float]]:
        """Runs a classifier on tokenised inputs, and returns each one's label probabilities."""
        import torch

        from harness.metrics.deberta import deberta_logits, is_deberta_v3

        device = torch_device()
        is_packed = device.type == "cpu" and is_deberta_v3(self.network)

        @torch.no_grad()
        def run(batch: Sequence[int]) -> Any:
            network = self.network.to(device)
            rows = {name: [column[row] for row in batch] for name, column in encoded.items()}
            if is_packed:
                logits = deberta_logits(network, rows["input_ids"])
            else:
                logits = network(**self.tokeniser.pad(rows, return_tensors="pt").to(device)).logits
            return logits.float().softmax(dim=1).tolist()

        return map_by_length(run, list(map(len, encoded.input_ids)), is_packed)


@dataclass(frozen=True)
class NeuralModel(ABC):
    """Names a pretrained model and where to find it. Creating one loads nothing."""

    # A Hugging Face name, or a folder.
    name: str
    hub: Hub = Hub()

    @abstractmethod
    def load(self) -> Loaded:
        """Downloads the model if needed, and raises a UserError if it is of the wrong kind."""

    def _load_as(self, auto_class: str, precision: Precision = "auto", layers: int = 0) -> Loaded:
        """Loads the model once in a process, on the CPU. With `layers`, it keeps only so many."""
        return _load(self.hub.find(self.name), auto_class, precision, layers)


@cache
def _load(files: ModelFiles, auto_class: str, precision: Precision, layers: int) -> Loaded:
    config = files.config()
    if layers:
        config.num_hidden_layers = layers
    return Loaded(files.tokeniser(), files.model(auto_class, config, dtype=precision))


def quickest_precision() -> Precision:
    """Chooses bf16 on a CPU that supports it natively. A GPU is fast enough in fp32."""
    return "bfloat16" if has_bf16() and not has_gpu() else "float32"


def map_by_length(
    run: Callable[[Sequence[int]], Sequence[Result]],
    lengths: Sequence[int],
    is_packed: bool = False,
) -> list[Result]:
    """Calls `run` with the positions in each batch, and returns its results in the input order.

    `is_packed` says that `run` computes nothing for padding.
    """
    most_padding = TOKENS_PER_BATCH if is_packed or has_gpu() else MAX_PADDING
    batches, results = list(batches_by_length(lengths, most_padding)), dict[int, Result]()
    in_halves = HalvingBatches("Free some memory, or name a smaller model.")
    with progress_bar("batch", len(batches)) as advance:
        for done, batch in enumerate(batches, 1):
            results.update(zip(batch, in_halves(run, batch), strict=True))
            advance(done)
    return [results[position] for position in range(len(lengths))]


def batches_by_length(
    lengths: Sequence[int], most_padding: int = MAX_PADDING
) -> Iterator[list[int]]:
    """Groups inputs of similar length, to save padding, and yields the positions in each batch."""
    batch: list[int] = []
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        padding = sum(lengths[position] - lengths[other] for other in batch)
        is_full = (len(batch) + 1) * lengths[position] > TOKENS_PER_BATCH
        if batch and (is_full or padding > most_padding):
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch
