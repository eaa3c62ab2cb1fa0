"""The model that fine-tuning starts from: where it is, and of which family.

Only a model's own files say whether it is sequence-to-sequence or decoder-only, and planning may
not have them. So no key of a stage depends on that.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.support.files import read_json
from harness.support.huggingface import Hub
from harness.systems.chat.conversation import CONVERSATION_FILE
from harness.systems.pretrained.settings import Pretrained
from harness.systems.protocol import Folders


@dataclass(frozen=True)
class Origin:
    settings: Pretrained
    hub: Hub
    language: str
    # The folders of the fine-tuned model, and of the run that `train.start_from` names.
    own: Folders | None
    parent: Folders | None

    @property
    def checkpoint(self) -> Path | None:
        """The checkpoint from which training starts, if not from the pretrained model."""
        return self.parent.trained / "best" if self.parent else None

    @property
    def base(self) -> str | Path:
        """The model whose whole weights training loads."""
        if self.checkpoint and not self.settings.lora:
            return self.checkpoint
        return self.settings.model

    @cached_property
    def is_decoder_only(self) -> bool:
        if prepared := self._prepared:
            return (prepared / CONVERSATION_FILE).is_file()
        return not self.config().is_encoder_decoder

    def is_decoder_only_if_known(self) -> bool | None:
        """Needs neither transformers nor the network, and gives None if the model is not here."""
        if self._prepared:
            return self.is_decoder_only
        return is_decoder_only_on_disk(self.settings.model, self.hub)

    def config(self) -> Any:
        """An export has only its own weights, which may be under any checkpoint's name."""
        own = self.own.trained.glob("*/config.json") if self.own else ()
        return self.hub.find(next((path.parent for path in own), self.base)).config()

    def tokeniser(self) -> Any:
        from harness.systems.pretrained.hub import load_tokeniser, set_language

        tokeniser = load_tokeniser(self.checkpoint or self.settings.model, self.hub)
        set_language(tokeniser, self.settings, self.language)
        return tokeniser

    def try_loading(self) -> None:
        """Downloads the model, and refuses settings that do not fit it."""
        from harness.systems.pretrained.adapters import Adapters
        from harness.systems.pretrained.hub import load_any_model

        model = load_any_model(self.base, self.hub, self.settings.config, precision=None)
        if self.settings.lora:
            Adapters(model, self.settings.lora, self.hub.find(self.base))
        self.tokeniser()

    @property
    def _prepared(self) -> Path | None:
        folders = (own.prepared for own in (self.own, self.parent) if own)
        return next(filter(Path.is_dir, folders), None)


def is_decoder_only_on_disk(name: str, hub: Hub) -> bool | None:
    """Reads the model's `config.json`. Gives None if that is not on this machine yet."""
    path: object = Path(name, "config.json")
    with suppress(ImportError, OSError, ValueError, AttributeError):  # Loading it will say why.
        if not Path(name).is_dir():
            from huggingface_hub import try_to_load_from_cache

            repository, _, revision = name.partition("@")
            revision = hub.pins.get(name) or revision or "main"
            path = try_to_load_from_cache(repository, "config.json", revision=revision)
        if isinstance(path, str | Path):
            return not read_json(Path(path)).get("is_encoder_decoder")
    return None
