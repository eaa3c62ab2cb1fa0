"""The benchmark's result as a table for the terminal."""

from statistics import median
from typing import Any

from harness.report.tables import Grid, as_text

HEADER = ["", "", "per second", "range", "over stock", "peak MB", ""]


def as_table(result: dict[str, Any]) -> str:
    cells = [
        [
            key,
            name,
            f"{found['median']:,.2f}",
            f"{found['lowest']:,.2f}-{found['highest']:,.2f}",
            f"{found['median'] / row['stock']['median']:.2f}",
            f"{found['peak_megabytes']:,.0f}",
            _remarks(found),
        ]
        for key, row in result["rows"].items()
        for name, found in row.items()
    ]
    notes = ["Every contestant computes in fp32, unless its name says otherwise."]
    notes += [f"{key}: bf16 gains {gain:.2f} times." for key, gain in result["bf16_gains"].items()]
    return as_text(Grid(HEADER, cells, notes, text_columns=2))


def _remarks(found: dict[str, Any]) -> str:
    shares = {"same_lines": "the same", "changed_lines": "changed"}
    remarks = [f"{found[key]:.1%} {words}" for key, words in shares.items() if key in found]
    if losses := found.get("validation_loss"):
        remarks.append("validation loss " + ", ".join(f"{loss:.3f}" for loss in losses))
    if others := found.get("untimed_seconds"):
        remarks.append(f"{median(others):.1f} s to start and end")
    return "; ".join(remarks)
