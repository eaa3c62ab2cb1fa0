"""What the user asked of the benchmark."""

from typing import Literal, NamedTuple

CHAT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


class Options(NamedTuple):
    device: str
    # Whether the device has native bf16, so that its gain in training can be measured.
    has_bf16: bool
    rounds: int
    # How many lines to decode, if not the row's own number.
    lines: int | None
    decoder: Literal["auto", "guided", "ctranslate2", "stock"]
    # Runs or exported folders. For None, a small model is trained.
    lstm: str | None
    transformer: str | None
    t5: str | None
    bart: str | None = None
    # A Hugging Face name or a folder.
    chat: str = CHAT_MODEL
