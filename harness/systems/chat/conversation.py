"""The messages that a fine-tuned chat model reads, in training and ever after."""

from collections.abc import Mapping
from typing import Self

from harness.config.controls import Controls
from harness.config.records import StoredRecord
from harness.controls.grader import LEVELS
from harness.language_models.protocol import Messages
from harness.systems.generation import Request
from harness.systems.prompted.prompts import build_messages
from harness.systems.prompted.settings import Prompted

# Only the prepared folder of a decoder-only model has this file.
CONVERSATION_FILE = "conversation.json"
DEFAULT_INSTRUCTION = "Rewrite the user's text."
# It follows the instruction, since the model has learned to rewrite all that the user's turn holds.
REVISION_LINE = "\nThe last rewrite {reason?}. Do better."
_LEVEL_LINE = "CEFR level: {level}\n"


class Conversation(StoredRecord):
    """Templates as a prompted model has them."""

    system: str
    prompt: str

    @classmethod
    def of(cls, instruction: str | None, controls: Controls, has_system_role: bool) -> Self:
        """The user's turn has a line for each control, and then the input."""
        plain = (instruction or DEFAULT_INSTRUCTION).strip()
        system = plain.replace("{", "{{").replace("}", "}}") + REVISION_LINE
        lines = {name: f"{name}: {{{name}:g}}\n" for name in controls.names}
        if "CEFRgrade" in lines and controls.granularity == "6":
            lines["CEFRgrade"] = _LEVEL_LINE
        prompt = "".join(lines.values()) + "{source}"
        if has_system_role:
            return cls(system=system, prompt=prompt)
        return cls(system="", prompt=f"{system}\n\n{prompt}")

    @property
    def settings(self) -> Prompted:
        """They name no model, since the generator is given one."""
        return Prompted.model_construct(
            model="The fine-tuned model",
            system=self.system,
            prompt=self.prompt,
            revision="{prompt}",
        )

    def level(self, controls: Mapping[str, float]) -> str | None:
        """Names the level that these values ask for, if the prompt states one."""
        return LEVELS[int(controls["CEFRgrade"])] if _LEVEL_LINE in self.prompt else None

    def messages(self, source: str, controls: Mapping[str, float]) -> Messages:
        request = Request(source, controls, level=self.level(controls))
        return build_messages(self.settings, request, examples=())
