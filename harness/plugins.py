"""What a user's own metric, control, reranker or generator imports. See docs/extending.md."""

from harness.config.schema import Decoding
from harness.controls.attributes import Control, control
from harness.engines.generation import Candidate, Generator, Request, Reranker
from harness.metrics.metric import Metric, line_metric

__all__ = [
    "Candidate", "Control", "Decoding", "Generator", "Metric", "Request", "Reranker", "control",
    "line_metric",
]  # fmt: skip
