"""The harness's `model.rewrite`, on text."""

from typing import Any

import harness
from benchmarks.contestants.timing import serve, time_decoding


def main(
    model: str, overrides: dict[str, Any], profile: str | None = None, **task: Any
) -> dict[str, Any]:
    return time_decoding(harness.load(model, overrides, profile=profile).rewrite, **task)


if __name__ == "__main__":
    serve(main)
