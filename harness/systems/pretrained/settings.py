"""The schema of fine-tuning a pretrained model."""

from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from harness.config.records import Record, as_list

Share = Annotated[float, Field(ge=0, lt=1)]
# The checkpoint of a training with LoRA has this file of peft's in place of the model's weights.
ADAPTERS_FILE = "adapter_model.safetensors"


class Lora(Record):
    rank: PositiveInt = 16
    """The rank of each [LoRA adapter](fine_tuning.md#lora). Without this section, all the weights
    are trained."""
    alpha: PositiveInt | None = None
    """An adapter's output is multiplied by `alpha / rank`. By default, twice the rank."""
    dropout: Share = 0
    """The dropout on an adapter's input."""
    modules: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """The names of the linear layers that get an adapter, as `[q_proj, v_proj]`. By default, all
    but the output layer."""


class Pretrained(Record):
    model: str
    """The sequence-to-sequence or decoder-only model to [fine-tune](fine_tuning.md): a folder, or a
    Hugging Face name, which [keeps its commit](runs.md#what-the-cache-knows) and may end in
    `@revision`."""
    instruction: str | None = None
    """What a [decoder-only model](fine_tuning.md#decoder-only-models) is told before each input.
    By default, only to rewrite the user's text."""
    lora: Lora | None = None
    gradient_checkpointing: bool = False
    """Compute each layer's activations again in the backward pass, which saves most of their
    memory. The weights come out the same, so a stopped training may resume with it."""
    language_code: str | None = None
    """The language token of a multilingual model, as `ru_RU`. By default, the one that begins with
    the experiment's language."""
    config: dict[str, Any] = {}
    """Settings that replace those in the model's `config.json`, as `{dropout: 0.3}`."""
    freeze_embeddings: bool = False
    """Do not train the input and output embeddings."""
    learning_rate: PositiveFloat = 1e-4
    """AdamW's peak learning rate, with linear warm-up and decay."""
    warmup_steps: NonNegativeInt = 100
    """The number of steps over which the learning rate rises to its peak."""
    decay_steps: PositiveInt | None = None
    """The step after which the learning rate would be 0, so training ends there at the latest. By
    default, the last step of training."""
    adam_betas: tuple[Share, Share] = (0.9, 0.98)
    """AdamW's decay rates for its averages of the gradient and of its square."""
    adam_epsilon: PositiveFloat = 1e-8
    """The constant that AdamW adds to its denominator."""
    weight_decay: NonNegativeFloat = 0
    """AdamW's weight decay."""
    max_grad_norm: NonNegativeFloat = 1
    """Gradients are clipped to this norm. 0 turns clipping off."""
    label_smoothing: Share = 0
    """The share of each target token's probability that the training loss spreads over the
    vocabulary."""
    batch_tokens: PositiveInt = 1024
    """The most subwords in a batch, padding included."""
    batch_sentences: PositiveInt | None = None
    """The most pairs in a batch. By default only `batch_tokens` limits it."""
    accumulate: PositiveInt = 1
    """The number of batches whose gradients are summed for one step."""
