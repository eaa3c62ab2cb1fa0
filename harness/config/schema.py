"""The schema of an experiment. `docs/experiments.md` describes every key."""

from typing import Any, Literal, Self

import regex
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from harness.config.controls import Choice, Controls, ParserName
from harness.config.filters import Filters
from harness.config.guard import Guard
from harness.config.manifest import Direction, Language, Manifest
from harness.config.pretrained import Pretrained
from harness.config.records import Record
from harness.config.scoring import Scoring

Profile = Literal["demo", "cpu", "paper"]
# Names become file names.
NAME_PATTERN = r"^\w[\w.-]*$"
# An evaluation inherits these sections of its experiment, key by key.
INHERITED = ("decode", "score")


class Augmentation(Record):
    """Made-up pairs, as so many for each distinct training sentence."""

    copies: float = Field(default=0, ge=0, le=1)
    pruned: float = Field(default=0, ge=0, le=10)


class Data(Record):
    corpus: Manifest | str
    valid: str = "valid"
    seed: NonNegativeInt = 1
    filters: Filters = Filters()
    augment: Augmentation = Augmentation()


class Masking(Record):
    annotator: Literal["none", "rules", "spacy", "stanza", "natasha"] = "rules"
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


class Parsing(Record):
    annotator: ParserName | None = None
    model: str | None = None


class Subwords(Record):
    size: PositiveInt = 8000


class Training(Record):
    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    copy_steps: NonNegativeInt = 0
    start_from: str | None = None
    validate_every: PositiveInt | Literal["epoch"] = 1000
    keep_checkpoints: bool = False
    criterion: Literal["perplexity"] = "perplexity"
    patience: PositiveInt | None = None
    average: PositiveInt = 1
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    tuned: bool = True

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if (self.steps is None) == (self.epochs is None):
            raise ValueError("give either 'steps' or 'epochs'.")
        if self.validate_every == "epoch" and self.copy_steps:
            raise ValueError("with copy_steps, give validate_every as a number of steps.")
        return self

    def check_will_keep(self, checkpoint: str) -> None:
        unit, _, count = checkpoint.partition("_")
        if not count:
            return
        if self.validate_every == "epoch":
            saved = unit == "epoch" and int(count) <= (self.epochs or int(count))
        else:
            last = self.copy_steps + self.steps if self.steps else int(count)
            saved = unit == "step" and int(count) <= last and not int(count) % self.validate_every
        if not (saved and self.keep_checkpoints):
            raise ValueError(
                f"there will be no checkpoint {checkpoint}. With train.keep_checkpoints: true, one "
                f"is kept at each validation; train.validate_every is {self.validate_every}."
            )


class Decoding(Record):
    beam_size: PositiveInt = 5
    n_best: PositiveInt = 1
    choose: Literal["likeliest", "obedient"] = "likeliest"
    guard: bool = False
    batch_size: PositiveInt = 32
    max_length: PositiveInt = 250
    length_penalty: Literal["avg", "wu", "none"] = "avg"
    alpha: float = Field(default=1.0, ge=0)
    block_ngram_repeat: NonNegativeInt = 0
    decoder: Literal["auto", "ctranslate2", "stock"] = "auto"
    precision: Literal["fp32", "int8"] = "fp32"

    @property
    def candidates(self) -> int:
        """A guard is to choose, so with none stated it takes the whole beam."""
        return self.beam_size if self.guard and self.n_best == 1 else self.n_best

    @model_validator(mode="after")
    def _beam_holds_the_candidates(self) -> Self:
        if self.n_best > self.beam_size:
            raise ValueError("n_best above beam_size crashes OpenNMT-py. Lower n_best.")
        if self.choose == "obedient" and self.n_best == 1:
            raise ValueError("choose: obedient needs candidates to choose from. Raise n_best.")
        if self.precision == "int8" and self.decoder == "stock":
            raise ValueError("only CTranslate2 decodes in int8. Leave 'decoder' at auto.")
        return self

    def merit(self, log_probability: float, length: int) -> float:
        """What ranks finished hypotheses. OpenNMT-py counts their start symbol too."""
        counted = {"avg": length + 1, "wu": (6 + length) / 6, "none": 1}[self.length_penalty]
        return log_probability / float(counted**self.alpha)


class Evaluation(Record):
    test_set: str = "test"
    name: str | None = Field(default=None, pattern=NAME_PATTERN)
    checkpoint: str = "best"
    controls: Choice | None = None
    decode: Decoding = Decoding()
    score: Scoring = Scoring()

    @field_validator("checkpoint")
    @classmethod
    def _check_checkpoint(cls, name: str) -> str:
        if not regex.fullmatch("best|last|(step|epoch)_[1-9][0-9]*", name):
            raise ValueError(f"write best, last, step_800 or epoch_2, not '{name}'.")
        return name


class Experiment(Record):
    name: str = Field(pattern=NAME_PATTERN)
    description: str = ""
    profile: Profile
    language: Language | None = None
    direction: Direction = "embellish"
    seed: int = Field(default=1, ge=0, lt=2**31)
    data: Data
    masking: Masking = Masking()
    parsing: Parsing = Parsing()
    controls: Controls = Controls()
    subwords: Subwords = Subwords()
    onmt: dict[str, Any] = {}
    pretrained: Pretrained | None = None
    train: Training
    decode: Decoding = Decoding()
    guard: Guard = Guard()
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

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        if self.pretrained and self.onmt:
            raise ValueError(
                "'onmt' and 'pretrained' are two engines. To fine-tune a model, name a recipe "
                "for one, as in recipe=t5_small, and give no 'onmt' options."
            )
        if self.data.filters.drop_new_entities is True and self.masking.annotator == "none":
            raise ValueError(
                "data.filters.drop_new_entities: true goes by what masking finds, and masking is "
                "off. Set it to rules, natasha or false."
            )
        if self.needs_parser and not self.parser.annotator:
            raise ValueError(
                "DepTreeDepth and data.augment.pruned need a parser. "
                "Set parsing.annotator to stanza, spacy or natasha."
            )
        for evaluation in self.evaluations:
            self.train.check_will_keep(evaluation.checkpoint)
            if isinstance(evaluation.controls, dict):
                self.controls.check(evaluation.controls)
            elif evaluation.controls and not self.controls.tokens:
                raise ValueError("an evaluation sets 'controls', but controls.tokens is empty.")
        return self

    @property
    def stand_in(self) -> str | None:
        """What to say when a profile trains from nothing in place of a pretrained model."""
        model, _ = self.changes_from_paper.get("pretrained.model", (None, None))
        if self.pretrained or not model:
            return None
        return f"a small OpenNMT-py model in place of {model}"

    @property
    def is_guarded(self) -> bool:
        return self.decode.guard or any(e.decode.guard for e in self.evaluations)

    @property
    def needs_parser(self) -> bool:
        return "DepTreeDepth" in self.controls.tokens or self.data.augment.pruned > 0

    @property
    def parser(self) -> Parsing:
        """Unless another is named, the annotator that masks also parses."""
        if self.parsing.annotator or self.masking.annotator in ("none", "rules"):
            return self.parsing
        model = self.parsing.model or self.masking.model
        return Parsing(annotator=self.masking.annotator, model=model)

    def as_file(self) -> dict[str, Any]:
        """Every setting, in a form whose evaluations still inherit what is overridden."""
        settings = self.plain()
        for evaluation in settings["evaluations"]:
            for section in INHERITED:
                own = evaluation[section].items()
                evaluation[section] = {k: v for k, v in own if v != settings[section][k]}
        return settings
