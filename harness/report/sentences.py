"""Single lines: their scores, and what looks wrong."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.config.scoring import MEANING_LOST_BELOW, MEANING_MODEL
from harness.files import write_text
from harness.metrics.metric import Array, Line
from harness.report.tables import as_csv

SHORTEST_SOUND_RATIO, LONGEST_SOUND_RATIO = 0.4, 2.0


def write_sentence_scores(path: Path, lines: Sequence[Line], scores: Mapping[str, Array]) -> None:
    columns = [values.tolist() for values in scores.values()]
    rows = [
        [number, line.source, line.output, *values]
        for number, (line, *values) in enumerate(zip(lines, *columns, strict=True), 1)
    ]
    # Without the byte order mark, Excel garbles everything beyond ASCII.
    write_text(path, "\ufeff" + as_csv([["line", "source", "output", *scores], *rows]))


def suspicions(line: Line, scores: Mapping[str, float], meaning_model: str) -> list[str]:
    if not line.source:
        return []
    length = len(line.output) / len(line.source)
    signs = {
        "empty": not line.output,
        "much shorter": 0 < length < SHORTEST_SOUND_RATIO,
        "much longer": length > LONGEST_SOUND_RATIO,
        "may change the meaning": meaning_model == MEANING_MODEL
        and scores.get("meaning", 1) < MEANING_LOST_BELOW,
        "loops": scores.get("repetition", 0) > 0,
        "loses a name or number": scores.get("entities_kept", 1) < 1,
        "invents a name or number": scores.get("entities_invented", 0) > 0,
    }
    return [name for name, shows in signs.items() if shows]
