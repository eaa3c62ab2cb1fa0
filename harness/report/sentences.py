"""Single lines: their scores, what changed in them, and what looks wrong."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rapidfuzz.distance import Indel

from harness.config.scoring import MEANING_MODEL
from harness.files import write_text
from harness.metrics.family import Array, Line
from harness.metrics.meaning import MEANING_LOST_BELOW
from harness.report.tables import as_csv

SHORTEST_SOUND_RATIO, LONGEST_SOUND_RATIO = 0.4, 2.0

_WORD_AND_SPACE = re.compile(r"(?:\w+|\S)\s*")


def write_sentence_scores(path: Path, lines: Sequence[Line], scores: Mapping[str, Array]) -> None:
    columns = [values.tolist() for values in scores.values()]
    rows = [
        [number, line.source, line.output, *values]
        for number, (line, *values) in enumerate(zip(lines, *columns, strict=True), 1)
    ]
    # Without the byte order mark, Excel garbles everything beyond ASCII.
    write_text(path, "\ufeff" + as_csv([["line", "source", "output", *scores], *rows]))


def differences(source: str, output: str) -> list[tuple[str, str]]:
    """Stretches of words, each marked "=" (in both), "-" (only the source's) or "+"."""
    before, after = _WORD_AND_SPACE.findall(source), _WORD_AND_SPACE.findall(output)
    stretches = []
    for edit in Indel.opcodes([w.strip() for w in before], [w.strip() for w in after]):
        if edit.tag == "delete":
            stretches.append(("-", "".join(before[edit.src_start : edit.src_end])))
        else:
            mark = "=" if edit.tag == "equal" else "+"
            stretches.append((mark, "".join(after[edit.dest_start : edit.dest_end])))
    # Readers expect the old words before the new.
    for position in range(len(stretches) - 1):
        if stretches[position][0] + stretches[position + 1][0] == "+-":
            stretches[position : position + 2] = stretches[position + 1], stretches[position]
    return stretches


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
