"""Loading the pretrained models that the guard and some metrics judge text with."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

from harness.errors import UserError
from harness.huggingface import import_transformers

Kind = Literal["AutoModelForCausalLM", "AutoModelForSequenceClassification"]

MOST_TOKENS = 512


@cache
def load(model: str, kind: Kind, offline: bool) -> tuple[Any, Any]:
    """Gives the tokeniser and the model, which stays on the CPU until it is used."""
    transformers = import_transformers(f"'{model}'")
    with _explaining(model):
        tokeniser = transformers.AutoTokenizer.from_pretrained(model, local_files_only=offline)
        return tokeniser, getattr(transformers, kind).from_pretrained(
            model, local_files_only=offline
        )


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
