"""The text chain of a decoder-only model, whose source is a whole prompt.

Nothing is masked or normalised, so the model reads the same here as under transformers. A piece is
a token's id, since a token itself may hold spaces and line breaks.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from jinja2 import TemplateError
from rapidfuzz.distance import Prefix

from harness.config.controls import Controls
from harness.language_models.protocol import Messages
from harness.support.huggingface import Hub
from harness.systems.chat.conversation import CONVERSATION_FILE, Conversation
from harness.systems.protocol import TOKENISER_FOLDER
from harness.text.chain import Annotated, RestoreMap, TextChain
from harness.text.masking import Mention, Placeholders
from harness.text.unicode import squeeze

# For a base model, which has no chat template.
PLAIN_TEMPLATE = (
    "{{ bos_token or '' }}{% for message in messages %}{{ message['content'] }}"
    "{{ {'system': '\\n\\n', 'user': '\\nRewrite:\\n', 'assistant': eos_token}[message['role']] }}"
    "{% endfor %}"
)
_PROBE = "Qzx"


class ChatChain(TextChain):
    def __init__(self, folder: Path, controls: Controls) -> None:
        super().__init__()
        self.tokeniser = Hub(offline=True).find(folder / TOKENISER_FOLDER).tokeniser()
        self.conversation = Conversation.load(folder / CONVERSATION_FILE)
        self._control_names = controls.names

    @classmethod
    def adopt(
        cls, tokeniser: Any, instruction: str | None, controls: Controls, folder: Path
    ) -> Self:
        """Stores the tokeniser and the prompt, which the trained model then keeps for good."""
        tokeniser.chat_template = tokeniser.chat_template or PLAIN_TEMPLATE
        tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
        tokeniser.save_pretrained(folder / TOKENISER_FOLDER)
        conversation = Conversation.of(instruction, controls, _has_system_role(tokeniser))
        conversation.save(folder / CONVERSATION_FILE)
        return cls(folder, controls)

    def end_of_turn(self) -> int:
        """Gives the token with which the chat template ends an answer."""
        turns = _messages(user="Hello.", assistant=_PROBE)
        after = self.tokeniser.apply_chat_template(turns, tokenize=False).rpartition(_PROBE)[2]
        ids = self.tokeniser(after, add_special_tokens=False)["input_ids"]
        special = {n for n, token in self.tokeniser.added_tokens_decoder.items() if token.special}
        return int(next(filter(special.__contains__, ids), self.tokeniser.eos_token_id))

    def instruction_length(self) -> int:
        """Counts the tokens with which every prompt begins."""
        one, other = (
            self._prompt(text, dict.fromkeys(self._control_names, value))
            for text, value in (("One", 0), ("2", 1))
        )
        return Prefix.similarity(one, other)

    def encode(
        self, line: str, mentions: Sequence[Mention], controls: Sequence[str] = ()
    ) -> tuple[list[str], RestoreMap]:
        values = dict.fromkeys(self._control_names, 1.0) | dict(map(_value_of, controls))
        ids = self._prompt(line, values) if line.strip() else []
        return list(map(str, ids)), RestoreMap(Placeholders(), treebank_escapes=False)

    def prefix(self, controls: Sequence[str]) -> list[str]:
        return []

    def encode_pair(
        self, source: Annotated, target: Annotated, controls: Sequence[str] = ()
    ) -> tuple[list[str], list[str]]:
        return self.encode(source.text, (), controls)[0], self.segment([target.text])

    def decode(self, pieces: Sequence[str], restore_map: RestoreMap) -> str:
        return " ".join(self.join(pieces))

    def spells(self, character: str) -> bool:
        return True

    def segment(self, tokens: Sequence[str]) -> list[str]:
        # A user's <|im_end|> is text, and does not end the answer.
        found = self.tokeniser(
            " ".join(tokens), add_special_tokens=False, split_special_tokens=True
        )
        return list(map(str, found["input_ids"]))

    def join(self, pieces: Sequence[str]) -> list[str]:
        text = self.tokeniser.decode(
            list(map(int, pieces)), skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return squeeze(text).split(" ")

    def _prompt(self, source: str, values: dict[str, float]) -> list[int]:
        text = _render(self.tokeniser, self.conversation.messages(source, values))
        return list(self.tokeniser(text, add_special_tokens=False)["input_ids"])


def _value_of(control_token: str) -> tuple[str, float]:
    name, _, value = control_token[1:-1].rpartition("_")
    return name, float(value)


def _messages(**contents: str) -> Messages:
    return [{"role": role, "content": content} for role, content in contents.items()]


def _render(tokeniser: Any, messages: Messages) -> str:
    options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
    return str(tokeniser.apply_chat_template(messages, **options))


def _has_system_role(tokeniser: Any) -> bool:
    """Some chat templates refuse a system message, and some drop it."""
    try:
        return _PROBE in _render(tokeniser, _messages(system=_PROBE, user="Hello."))
    except TemplateError:
        return False
