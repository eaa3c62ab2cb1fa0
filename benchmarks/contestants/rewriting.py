"""`model.rewrite`, of whichever release of the harness is first on the path."""

from typing import Any

import harness
from benchmarks.contestants.timing import serve, time_decoding


def main(model: str, overrides: dict[str, Any], **task: Any) -> dict[str, Any]:
    # The first release takes no overrides.
    loaded = harness.load(model, overrides) if overrides else harness.load(model)
    return time_decoding(loaded.rewrite, **task)


if __name__ == "__main__":
    serve(main)
