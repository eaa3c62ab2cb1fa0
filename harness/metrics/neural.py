"""Loading the pretrained models that the guard and some metrics judge text with."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

from harness.errors import UserError
from harness.gpus import has_gpu
from harness.huggingface import import_transformers
from harness.machine import has_bf16

Kind = Literal["AutoModelForCausalLM", "AutoModelForSequenceClassification"]
# With `auto`, a model has the precision that it was saved in.
Precision = Literal["auto", "float32", "bfloat16"]

MOST_TOKENS = 512
TOKENS_IN_A_BATCH = 2048
# Starting another batch costs about as much as reading this many tokens.
MOST_PADDING = 96


@cache
def load(model: str, kind: Kind, offline: bool, precision: Precision = "auto") -> tuple[Any, Any]:
    """Gives the tokeniser and the model, which stays on the CPU until it is used."""
    transformers = import_transformers(f"'{model}'")
    with _explaining(model):
        return _load_tokeniser(model, offline), getattr(transformers, kind).from_pretrained(
            model, local_files_only=offline, dtype=precision
        )


@cache
def _load_tokeniser(model: str, offline: bool) -> Any:
    return import_transformers().AutoTokenizer.from_pretrained(model, local_files_only=offline)


def quickest_precision() -> Precision:
    """A card is quick enough in fp32, and a processor is slow in any precision that it emulates."""
    return "bfloat16" if has_bf16() and not has_gpu() else "float32"


def batches_by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Yields the positions of the texts in each batch, so that little of a batch is padding."""
    batch: list[int] = []
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        padding = sum(lengths[position] - lengths[other] for other in batch)
        is_full = (len(batch) + 1) * lengths[position] > TOKENS_IN_A_BATCH
        if batch and (is_full or padding > MOST_PADDING):
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


@cache
def load_first_layers(model: str, layers: int, offline: bool) -> tuple[Any, Any]:
    """Gives the tokeniser, and an encoder such as BERT without the layers after so many."""
    transformers = import_transformers(f"'{model}'")
    with _explaining(model):
        config = transformers.AutoConfig.from_pretrained(model, local_files_only=offline)
        tokeniser = transformers.AutoTokenizer.from_pretrained(model, local_files_only=offline)
        if config.is_encoder_decoder or tokeniser.pad_token is None:
            raise UserError(f"'{model}' is not an encoder such as BERT or RoBERTa. Name one.")
        if layers > config.num_hidden_layers:
            raise UserError(
                f"'{model}' has no layer {layers}. Choose from 1 to {config.num_hidden_layers}."
            )
        config.num_hidden_layers = layers
        encoder = transformers.AutoModel.from_pretrained(
            model, config=config, local_files_only=offline
        )
    return tokeniser, encoder.float()


@cache
def load_sentence_encoder(model: str, offline: bool) -> Any:
    """Gives a SentenceTransformer that averages the model's token embeddings."""
    import_transformers(f"'{model}'", also="sentence_transformers")
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    parts = ("model_kwargs", "processor_kwargs", "config_kwargs")
    with _explaining(model):
        encoder = Transformer(model, **{part: {"local_files_only": offline} for part in parts})
    encoder.max_seq_length = min(encoder.max_seq_length, MOST_TOKENS)
    pooling = Pooling(encoder.auto_model.config.hidden_size, "mean")
    return SentenceTransformer(modules=[encoder, pooling], device="cpu")


@contextmanager
def _explaining(model: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load '{model}', for the guard or a metric: {str(error).splitlines()[0]} "
            "Check the name, or load it once on a machine with internet."
        ) from None
