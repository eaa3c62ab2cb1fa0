"""The candidates of a model, for the guard to check. This only prepares a row."""

from typing import Any

import harness
from benchmarks.contestants.timing import serve, time_decoding


def main(model: str, overrides: dict[str, Any], lines: list[str]) -> dict[str, Any]:
    def candidates(some: list[str]) -> list[list[str]]:
        found = harness.rewrite(model, some, overrides) if some else []
        return [[one.text for one in line.candidates if not one.incident] for line in found]

    return time_decoding(candidates, lines, warm_up=[], singly=False)


if __name__ == "__main__":
    serve(main)
