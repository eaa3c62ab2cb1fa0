"""The schema of an experiment. `docs/experiments.md` describes every key."""

from typing import Any, Literal, Self

import regex
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from harness.config.manifest import Direction, Language, Manifest
from harness.config.records import Record
from harness.config.scoring import Scoring

Profile = Literal["demo", "cpu", "paper"]
# Names become file names.
NAME_PATTERN = r"^\w[\w.-]*$"
# An evaluation inherits these sections of its experiment, key by key.
INHERITED = ("decode", "score")


class Filters(Record):
    """Which training pairs to keep. Validation and test sets are never filtered."""

    min_words: PositiveInt = 1
    max_subwords: PositiveInt = 200
    drop_copies: bool = False
    min_similarity: float = Field(default=0, ge=0, le=1)
    max_similarity: float = Field(default=1, ge=0, le=1)
    drop_new_entities: bool = False


class Data(Record):
    corpus: Manifest | str
    valid: str = "valid"
    seed: NonNegativeInt = 1
    filters: Filters = Filters()


class Masking(Record):
    annotator: Literal["none", "rules", "spacy", "stanza"] = "rules"
    model: str | None = None
    patterns: dict[str, str] = {}

    @field_validator("patterns")
    @classmethod
    def _check_patterns(cls, patterns: dict[str, str]) -> dict[str, str]:
        for tag, pattern in patterns.items():
            if not regex.fullmatch("[A-Za-z]+", tag):
                raise ValueError(f"the tag '{tag}' must be made of the letters A to Z, as DOSE is.")
            try:
                regex.compile(pattern)
            except regex.error as error:
                raise ValueError(f"{tag} is not a regular expression: {error}.") from None
        return {tag.upper(): pattern for tag, pattern in patterns.items()}


class Subwords(Record):
    size: PositiveInt = 8000


class Training(Record):
    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    copy_steps: NonNegativeInt = 0
    validate_every: PositiveInt = 1000
    criterion: Literal["perplexity"] = "perplexity"
    patience: PositiveInt | None = None
    average: PositiveInt = 1
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if (self.steps is None) == (self.epochs is None):
            raise ValueError("give either 'steps' or 'epochs'.")
        return self


class Decoding(Record):
    beam_size: PositiveInt = 5
    n_best: PositiveInt = 1
    batch_size: PositiveInt = 32
    max_length: PositiveInt = 250
    length_penalty: Literal["avg", "wu", "none"] = "avg"
    alpha: float = Field(default=1.0, ge=0)
    block_ngram_repeat: NonNegativeInt = 0

    @model_validator(mode="after")
    def _beam_holds_the_candidates(self) -> Self:
        if self.n_best > self.beam_size:
            raise ValueError("n_best above beam_size crashes OpenNMT-py. Lower n_best.")
        return self


class Evaluation(Record):
    test_set: str = "test"
    name: str | None = Field(default=None, pattern=NAME_PATTERN)
    checkpoint: Literal["best", "last"] = "best"
    decode: Decoding = Decoding()
    score: Scoring = Scoring()


class Experiment(Record):
    name: str = Field(pattern=NAME_PATTERN)
    description: str = ""
    profile: Profile
    language: Language | None = None
    direction: Direction = "embellish"
    seed: int = Field(default=1, ge=0, lt=2**31)
    data: Data
    masking: Masking = Masking()
    subwords: Subwords = Subwords()
    onmt: dict[str, Any] = {}
    train: Training
    decode: Decoding = Decoding()
    score: Scoring = Scoring()
    evaluations: tuple[Evaluation, ...] = Field(default=(Evaluation(),), min_length=1)
    changes_from_paper: dict[str, tuple[Any, Any]] = {}

    @model_validator(mode="before")
    @classmethod
    def _complete_evaluations(cls, raw: dict[str, Any]) -> dict[str, Any]:
        def complete(entry: Any) -> Any:
            if not isinstance(entry, str | dict):
                return entry
            entry = {"test_set": entry} if isinstance(entry, str) else dict(entry)
            for section in INHERITED:
                shared, own = raw.get(section, {}), entry.get(section, {})
                if isinstance(shared, dict) and isinstance(own, dict):
                    entry[section] = shared | own
            return entry

        entries = raw.get("evaluations", [{}])
        entries = entries if isinstance(entries, list | tuple) else [entries]
        return raw | {"evaluations": [complete(entry) for entry in entries]}

    def as_file(self) -> dict[str, Any]:
        """Every setting, in a form whose evaluations still inherit what is overridden."""
        settings = self.plain()
        for evaluation in settings["evaluations"]:
            for section in INHERITED:
                own = evaluation[section].items()
                evaluation[section] = {k: v for k, v in own if v != settings[section][k]}
        return settings
