"""The schema of an experiment. `docs/reference.md` is generated from it."""

from typing import Annotated, Any, Literal, Self

import regex
from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from harness.config.controls import Choice, Controls, ParserName
from harness.config.decoding import Decoding
from harness.config.filters import Filters
from harness.config.guard import Guard
from harness.config.manifest import Direction, Language, Manifest
from harness.config.records import Record, as_list
from harness.config.scoring import Scoring

Profile = Literal["demo", "cpu", "paper"]
TrackerName = Literal["mlflow", "wandb"]
Trackers = Annotated[tuple[TrackerName, ...], BeforeValidator(as_list)]
# Names become file names.
NAME_PATTERN = r"^\w[\w.-]*$"
# An evaluation inherits these sections of its experiment, key by key.
INHERITED = ("decode", "score")


class Augmentation(Record):
    """Synthetic training pairs, which are made from the sentences of the real ones."""

    copies: float = Field(default=0, ge=0, le=1)
    """The share of distinct training sentences that are also added as [a pair with
    themselves](data.md#made-up-pairs)."""
    pruned: float = Field(default=0, ge=0, le=10)
    """How many pairs are added for each training sentence by dropping some of its optional phrases.
    It needs a parser."""
    reversed: bool = False
    """Also train on a pair [with its sides swapped](data.md#made-up-pairs), if it says the same in
    commoner words. This teaches a simplifier what a `WordRank` above 1 means."""


class Data(Record):
    corpus: Manifest | str | None = None
    """The [corpus](data.md) to train on: a shipped one's name, a manifest's path, or a manifest
    written in place. An experiment that trains nothing may leave it out."""
    teacher: str | None = None
    """An experiment, a run or an exported model that [writes the targets](distilling.md) for the
    corpus's training sources. By default, the corpus's own targets are used."""
    valid: str = "valid"
    """The validation set: a split of that corpus, or of another, as `asset_valid`."""
    seed: NonNegativeInt = 1
    """The random seed for augmentation, and for drawing validation and test sets from a corpus
    that has none."""
    filters: Filters = Filters()
    augment: Augmentation = Augmentation()


class Masking(Record):
    annotator: Literal["none", "rules", "spacy", "stanza", "natasha"] = "rules"
    """The tagger that finds names and numbers, which are then [replaced by
    placeholders](experiments.md#masking)."""
    model: str | None = None
    """The name or folder of spaCy's model, or Stanza's folder of models. By default, the library's
    usual model for the language."""
    patterns: dict[str, str] = {}
    """Further text to mask: a regular expression for each tag of your own, as `{DOSE: '[0-9]+
    mg'}`."""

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

    @property
    def toolkit(self) -> ParserName | None:
        """The library whose neural tagger finds the names, if any does."""
        return None if self.annotator in ("none", "rules") else self.annotator


class Parsing(Record):
    annotator: ParserName | None = None
    """The dependency parser for `DepTreeDepth`, `data.augment.pruned` and `editing`. By default,
    `masking.annotator`."""
    model: str | None = None
    """The name or folder of spaCy's parser, or Stanza's folder of models. By default,
    `masking.model`."""


class Subwords(Record):
    size: PositiveInt = 8000
    """The most subwords that byte-pair encoding learns; a small corpus gets fewer. A pretrained
    model keeps its own vocabulary."""


class Training(Record):
    steps: PositiveInt | None = None
    """The number of training steps, not counting `copy_steps`. Give this or `epochs`."""
    epochs: PositiveInt | None = None
    """The number of passes over the training pairs. Give this or `steps`."""
    copy_steps: NonNegativeInt = 0
    """The number of steps at the start in which the model learns only to copy noisy text, so that
    attention forms early. They are skipped with `start_from`."""
    start_from: str | None = None
    """A finished run in the same runs folder to fine-tune: training starts from its best weights
    and vocabulary. The network, masking and control tokens must be the same. It can also be the
    folder of [an imported model](importing.md#fine-tuning). By default, training starts from
    random weights or from `pretrained.model`."""
    validate_every: PositiveInt | Literal["epoch"] = 1000
    """The number of steps between validations, or `epoch`. Each validation saves a checkpoint."""
    keep_checkpoints: bool = False
    """Keep the checkpoint of every validation, as `step_800` or `epoch_2`, for evaluations to name.
    Otherwise only `best` and `last` are kept."""
    criterion: Literal["perplexity", "accuracy", "sari", "bleu"] = "perplexity"
    """The [validation score](experiments.md#validation) that picks the best checkpoint and decides
    on early stopping."""
    criterion_lines: PositiveInt = 500
    """The most lines of the validation set that each validation decodes for `sari` or `bleu`."""
    patience: PositiveInt | None = None
    """Stop after this many validations without a new best score. By default, training never stops
    early."""
    average: PositiveInt = 1
    """How many of the best checkpoints are averaged to make `best`."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """The number format of training. `auto` is bf16 on Ampere and later GPUs and on processors that
    have it, fp16 on Volta and Turing GPUs [unless the model would
    overflow](fine_tuning.md#precision-and-memory), and otherwise fp32."""
    tuned: bool = True
    """Train OpenNMT-py models with [our faster step](performance.md#training). `false` uses
    OpenNMT-py's own step."""
    devices: PositiveInt = 1
    """How many GPUs [train together](gpus.md#training-on-several-gpus), or without a GPU how many
    processes. They share the recipe's batch. Changing it trains nothing again."""

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.steps and self.epochs:
            raise ValueError("give either 'steps' or 'epochs'.")
        if self.validate_every == "epoch" and self.copy_steps:
            raise ValueError("with copy_steps, give validate_every as a number of steps.")
        return self

    @property
    def scores_outputs(self) -> bool:
        """Whether the criterion is a score of decoded text."""
        return self.criterion in ("sari", "bleu")

    def check_will_keep(self, checkpoint: str) -> None:
        """Raises a ValueError unless this training will save a checkpoint of that name."""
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


class Evaluation(Record):
    test_set: str = "test"
    """The test set to decode and score: a split of the experiment's corpus, or of another, as
    `asset_test`."""
    name: str | None = Field(default=None, pattern=NAME_PATTERN)
    """The evaluation's name in tables and file names. By default, the test set's."""
    checkpoint: str = "best"
    """The checkpoint to decode with: `best`, `last`, or a kept one such as `epoch_2`."""
    controls: Choice | None = None
    """Other [control values](controls.md#choosing-values) for this evaluation, in any form that
    `controls.values` takes. By default, the run's."""
    decode: Decoding = Decoding()
    """Any keys of `decode` that are to differ for this evaluation."""
    score: Scoring = Scoring()
    """Any keys of `score` that are to differ for this evaluation."""

    @field_validator("checkpoint")
    @classmethod
    def _check_checkpoint(cls, name: str) -> str:
        if not regex.fullmatch("best|last|(step|epoch)_[1-9][0-9]*", name):
            raise ValueError(f"write best, last, step_800 or epoch_2, not '{name}'.")
        return name


class Experiment(Record):
    """The shared sections. `systems.kinds` adds one for each kind of system."""

    name: str = Field(pattern=NAME_PATTERN)
    """The name with which each run's id begins. By default, the file's name."""
    description: str = ""
    """One line about the experiment, which `harness list` and the report show."""
    profile: Profile
    """The size to run at when `--profile` is not given. By default, [the largest that the machine
    suits](experiments.md#profiles)."""
    language: Language | None = None
    """The language of the text, as an ISO code. By default, the corpus's, or else `en`."""
    direction: Direction = "embellish"
    """Whether the model is to make text richer or simpler. If a corpus's manifest states the other
    direction, source and target are swapped."""
    seed: int = Field(default=1, ge=0, lt=2**31)
    """The random seed of training, of the search for control values, and of a prompted model's
    examples and samples."""
    data: Data = Data()
    masking: Masking = Masking()
    parsing: Parsing = Parsing()
    controls: Controls = Controls()
    subwords: Subwords = Subwords()
    train: Training = Training()
    decode: Decoding = Decoding()
    guard: Guard = Guard()
    score: Scoring = Scoring()
    evaluations: tuple[Evaluation, ...] = Field(default=(Evaluation(),), min_length=1)
    """What to decode and score. Each entry is a test set's name, or the keys of [an
    evaluation](#evaluations)."""
    track: Trackers = Field(default=(), exclude=True)
    """The [trackers](tracking.md#mlflow-and-weights--biases) that are sent the run's settings,
    curves and scores: `mlflow`, `wandb` or both. It is not stored with the run."""
    changes_from_paper: dict[str, tuple[Any, Any]] = {}
    """Not for you to set: a run's `config.yaml` records here how it differs from the `paper`
    profile."""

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
        if self.data.filters.drop_new_entities is True and self.masking.annotator == "none":
            raise ValueError(
                "data.filters.drop_new_entities: true goes by what masking finds, and masking is "
                "off. Set it to rules, natasha or false."
            )
        for evaluation in self.evaluations:
            self.train.check_will_keep(evaluation.checkpoint)
            if isinstance(evaluation.controls, dict):
                self.controls.check(evaluation.controls)
            elif evaluation.controls and not self.controls.tokens:
                raise ValueError("an evaluation sets 'controls', but controls.tokens is empty.")
        return self

    @property
    def decodings(self) -> list[Decoding]:
        return [self.decode, *(evaluation.decode for evaluation in self.evaluations)]

    @property
    def is_guarded(self) -> bool:
        return any(decoding.guard for decoding in self.decodings)

    @property
    def parser(self) -> Parsing:
        """Unless another is named, the annotator that masks also parses."""
        if self.parsing.annotator or not self.masking.toolkit:
            return self.parsing
        model = self.parsing.model or self.masking.model
        return Parsing(annotator=self.masking.toolkit, model=model)

    def as_file(self) -> dict[str, Any]:
        """The settings, for config.yaml. An evaluation lists only what it does not inherit."""
        settings = self.plain()
        settings["changes_from_paper"] = settings.pop("changes_from_paper")  # It goes last.
        # The provenance records the devices, and another machine must be able to run this file.
        del settings["train"]["devices"]
        settings["changes_from_paper"].pop("train.devices", None)
        for evaluation in settings["evaluations"]:
            for section in INHERITED:
                own = evaluation[section].items()
                evaluation[section] = {k: v for k, v in own if v != settings[section][k]}
        return settings
