"""Building the model that training starts from, and the one that a checkpoint stands for."""

from pathlib import Path
from typing import Any

from harness.config.controls import Controls
from harness.systems.chat.family import ChatFamily
from harness.systems.pretrained.adapters import Adapters
from harness.systems.pretrained.family import Seq2SeqFamily
from harness.systems.pretrained.hub import load_any_model, load_tokeniser
from harness.systems.pretrained.origin import Origin
from harness.systems.pretrained.settings import ADAPTERS_FILE


class Weights:
    """A checkpoint of None stands for the pretrained model itself."""

    def __init__(self, origin: Origin, prepared: Path, controls: Controls) -> None:
        self.origin, self.settings, self.hub = origin, origin.settings, origin.hub
        self.family = (
            ChatFamily(prepared, controls) if origin.is_decoder_only else Seq2SeqFamily(prepared)
        )

    def to_train(self, checkpoint: Path | None, precision: str) -> tuple[Any, Adapters | None]:
        """Weights that are trained stay in fp32, and frozen ones may take half the memory."""
        if not self.settings.lora:
            return self._load(checkpoint, "fp32"), None
        model, base = self._load(None, precision), self.hub.find(self.settings.model)
        adapters = Adapters(model, self.settings.lora, base, self.family.control_ids)
        if checkpoint:
            adapters.load(checkpoint)
        return model, adapters

    def whole(self, checkpoint: Path | None, precision: str) -> Any:
        """Gives the model with any adapters merged into it."""
        if not (checkpoint and (checkpoint / ADAPTERS_FILE).is_file()):
            return self._load(checkpoint, precision)
        _, adapters = self.to_train(checkpoint, precision)
        assert adapters
        return adapters.merged()

    def _load(self, checkpoint: Path | None, precision: str) -> Any:
        name = checkpoint or self.settings.model
        model = load_any_model(name, self.hub, self.settings.config, precision)
        self.family.adapt(model, load_tokeniser(name, self.hub))
        return model
