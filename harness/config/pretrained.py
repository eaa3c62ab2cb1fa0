"""The schema of fine-tuning a pretrained model."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from harness.config.records import Record

Share = Annotated[float, Field(ge=0, lt=1)]


class Pretrained(Record):
    model: str
    """A name or a folder. A folder is cached by its content, and a name by the name."""
    language_code: str | None = None
    """Of a multilingual model, as `ru_RU`. By default, the one that begins with the language."""
    config: dict[str, Any] = {}
    """Settings laid over its `config.json`, as `{dropout: 0.3}`."""
    freeze_embeddings: bool = False
    """Leave the input and output embeddings as they are."""
    learning_rate: PositiveFloat = 1e-4
    """Of AdamW. It rises in a line, and falls in a line."""
    warmup_steps: NonNegativeInt = 100
    """The step at which it is highest."""
    decay_steps: PositiveInt | None = None
    """The step after which the learning rate would be 0, so training ends there at the latest. By
    default, the last step."""
    adam_betas: tuple[Share, Share] = (0.9, 0.98)
    """Of AdamW."""
    adam_epsilon: PositiveFloat = 1e-8
    """Of AdamW."""
    weight_decay: NonNegativeFloat = 0
    """Of AdamW."""
    max_grad_norm: NonNegativeFloat = 1
    """0 clips nothing."""
    label_smoothing: Share = 0
    """Of the training loss."""
    batch_tokens: PositiveInt = 1024
    """The limit of a batch, padding included."""
    batch_sentences: PositiveInt | None = None
    """A further limit."""
    accumulate: PositiveInt = 1
    """The batches of one step."""
