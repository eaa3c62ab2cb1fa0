"""The kind of system whose outputs are written by the user's own generator."""

from pathlib import Path
from typing import Any

from pydantic import Field

from harness.config.decoding import Decoding
from harness.config.records import Plugin
from harness.support.errors import UserError
from harness.support.plugin_loading import load_plugin
from harness.systems.system import Description, LoadedGenerator, System

_MEANING = (
    "[Your own generator](extending.md#a-generator), as `module:object`. It writes the outputs, "
    "and no model is trained."
)


class PluginSystem(System[str]):
    section, schema = "generator", (Plugin | None, Field(default=None, description=_MEANING))
    is_built_in = False

    @property
    def takes_levels(self) -> bool:
        return True

    def plugins(self, decoding: Decoding) -> list[str]:
        return [self.settings, *super().plugins(decoding)]

    def load(self, checkpoint: str, decoding: Decoding, work_dir: Path | None) -> LoadedGenerator:
        name = self.settings
        found = load_plugin(name, object, "an object", self.plugin_folder)
        if not hasattr(found, "generate"):
            raise UserError(f"{name} must have a method 'generate'. See docs/extending.md.")
        generator = found() if isinstance(found, type) else found
        return LoadedGenerator(generator, name, decoding.precision)

    def own_identity(self, decoding: Decoding) -> dict[str, Any]:
        """The generator's name and source are among its `plugins` already."""
        return {}

    def describe(self, corpus: str, is_synthetic: bool) -> Description:
        return Description(f"not trained: {self.settings}")
