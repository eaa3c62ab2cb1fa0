"""Comparing the systems of a field under one protocol."""

from typing import Any

from harness.api.scoring import scoring_settings
from harness.api.systems import Field
from harness.config.scoring import Scoring
from harness.errors import UserError
from harness.metrics.scoring import Scorer

_PROTOCOL_FLAGS = {
    "sari": "--sari",
    "cased": "--cased or --uncased",
    "meaning_model": "--meaning-model",
    "language_model": "--language-model",
}


def scorer_for(field: Field, offline: bool, **asked: Any) -> Scorer:
    """The scorer of the runs' own protocol, with what was asked for in place of its settings."""
    # Resampling needs the counts of each line, which EASSE does not give.
    protocols = [
        scoring_settings(protocol, **asked, scorer="harness")
        for protocol in field.protocols or [Scoring()]
    ]
    for key, flag in _PROTOCOL_FLAGS.items():
        if len(values := {str(getattr(protocol, key)) for protocol in protocols}) > 1:
            raise UserError(
                f"These runs' signatures differ in score.{key} ({' and '.join(sorted(values))}), "
                f"so their scores do not compare. Score them alike with `compare` and {flag}."
            )
    return Scorer(field.test_set, protocols[0], offline)
