"""What the user asked of the benchmark."""

from pathlib import Path
from typing import Literal, NamedTuple


class Options(NamedTuple):
    device: str
    # That of training. Decoding is in fp32.
    precision: str
    rounds: int
    # How many lines to decode, if not the row's own number.
    lines: int | None
    decoder: Literal["auto", "guided", "ctranslate2", "stock"]
    eole: Path | None
    # Runs or exported folders. For None, a stand-in is trained.
    lstm: str | None
    transformer: str | None
    t5: str | None
    embellisher: str | None
