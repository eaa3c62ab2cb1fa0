"""The schema of an experiment. `docs/reference.md` is generated from it."""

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
    """The share of distinct training sentences that also become [a pair with
    themselves](data.md#made-up-pairs)."""
    pruned: float = Field(default=0, ge=0, le=10)
    """How many shortened versions of each training sentence are made up."""


class Data(Record):
    corpus: Manifest | str
    """A [corpus](data.md): a name, a manifest's path, or a manifest in place."""
    valid: str = "valid"
    """A split of that corpus, or of another, as `asset_valid`."""
    seed: NonNegativeInt = 1
    """Of the splits that are cut, and of made-up pairs."""
    filters: Filters = Filters()
    augment: Augmentation = Augmentation()


class Masking(Record):
    annotator: Literal["none", "rules", "spacy", "stanza", "natasha"] = "rules"
    """What finds the names and numbers to [mask](experiments.md#masking)."""
    model: str | None = None
    """spaCy's model, or Stanza's folder of models. By default, the library's usual one."""
    patterns: dict[str, str] = {}
    """A regular expression for each tag of your own."""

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
    """The parser. By default, the annotator that masks."""
    model: str | None = None
    """As `masking.model`."""


class Subwords(Record):
    size: PositiveInt = 8000
    """At most: a small corpus gets fewer. A pretrained model has its own."""


class Training(Record):
    steps: PositiveInt | None = None
    """The length of training, after the copying phase."""
    epochs: PositiveInt | None = None
    """In place of `steps`."""
    copy_steps: NonNegativeInt = 0
    """Steps of copying noisy spans first, which makes attention form early."""
    start_from: str | None = None
    """A finished run in the same runs folder, whose best weights and vocabulary are taken over. The
    network and the control tokens must be the same."""
    validate_every: PositiveInt | Literal["epoch"] = 1000
    """Steps between validations, or `epoch`. Each saves a checkpoint."""
    keep_checkpoints: bool = False
    """Keep every one of them, as `step_800` or `epoch_2`, for evaluations to name."""
    criterion: Literal["perplexity", "accuracy"] = "perplexity"
    """On the validation set. It stops training and picks the checkpoint."""
    patience: PositiveInt | None = None
    """Validations without a new best before training stops."""
    average: PositiveInt = 1
    """How many of the best checkpoints are averaged into `best`."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """`auto` is bf16 from Ampere cards on and on processors that have it, fp16 on Volta and
    Turing, else fp32."""
    tuned: bool = True
    """False takes OpenNMT-py's own training step, in place of [the quicker one](performance.md)."""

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
    """Hypotheses kept at each step."""
    n_best: PositiveInt = 1
    """Candidates to choose from. Any that invents a placeholder is passed over."""
    choose: Literal["likeliest", "obedient"] = "likeliest"
    """`obedient` prefers the candidate whose measured attributes are nearest to the controls."""
    guard: bool = False
    """Take the first candidate that passes [the guard](guard.md), or else give the input back. With
    `n_best` at 1, the whole beam is tried."""
    batch_size: PositiveInt = 32
    """In sentences."""
    max_length: PositiveInt = 250
    """In subwords of output."""
    length_penalty: Literal["avg", "wu", "none"] = "avg"
    """As in OpenNMT-py."""
    alpha: float = Field(default=1.0, ge=0)
    """The strength of the length penalty."""
    block_ngram_repeat: NonNegativeInt = 0
    """No run of so many subwords is written twice."""
    decoder: Literal["auto", "ctranslate2", "stock"] = "auto"
    """`stock` is the toolkit's own. See [performance](performance.md#decoding)."""
    precision: Literal["fp32", "int8"] = "fp32"
    """int8 needs CTranslate2."""

    @property
    def candidates(self) -> int:
        """A guard needs a choice, so with no `n_best` it takes the whole beam."""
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
    """A split of the corpus, or of another, as `asset_test`."""
    name: str | None = Field(default=None, pattern=NAME_PATTERN)
    """By default, the test set's."""
    checkpoint: str = "best"
    """`best`, `last` or a kept one."""
    controls: Choice | None = None
    """[Values](controls.md#choosing-values) laid over the run's, or another way of choosing
    them."""
    decode: Decoding = Decoding()
    """The keys in which it differs from the experiment."""
    score: Scoring = Scoring()
    """The keys in which it differs from the experiment."""

    @field_validator("checkpoint")
    @classmethod
    def _check_checkpoint(cls, name: str) -> str:
        if not regex.fullmatch("best|last|(step|epoch)_[1-9][0-9]*", name):
            raise ValueError(f"write best, last, step_800 or epoch_2, not '{name}'.")
        return name


class Experiment(Record):
    name: str = Field(pattern=NAME_PATTERN)
    """It begins each run's id. By default, the file's name."""
    description: str = ""
    """For `list` and the report."""
    profile: Profile
    """The profile to use without `--profile`."""
    language: Language | None = None
    """Any ISO code. By default the corpus's, or `en`."""
    direction: Direction = "embellish"
    """It turns a corpus round if its manifest has the other."""
    seed: int = Field(default=1, ge=0, lt=2**31)
    """Of training."""
    data: Data
    masking: Masking = Masking()
    parsing: Parsing = Parsing()
    controls: Controls = Controls()
    subwords: Subwords = Subwords()
    onmt: dict[str, Any] = {}
    """OpenNMT-py's training options, over the recipe's."""
    pretrained: Pretrained | None = None
    train: Training
    decode: Decoding = Decoding()
    guard: Guard = Guard()
    score: Scoring = Scoring()
    evaluations: tuple[Evaluation, ...] = Field(default=(Evaluation(),), min_length=1)
    """Test sets, each a name or the keys of [an evaluation](#evaluations)."""
    changes_from_paper: dict[str, tuple[Any, Any]] = {}
    """Written into a run's `config.yaml`, for its report."""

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
