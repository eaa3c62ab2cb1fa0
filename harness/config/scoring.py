"""The schema of the `score` section: which metrics to compute, and with which models."""

import shlex
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from harness.config.language_model import ModelAccess
from harness.config.records import Record, as_list, validate
from harness.support.plugin_loading import check_reference, is_plugin

SariVariant = Literal["easse", "deletion_precision", "paper", "legacy", "rsse"]
MEANING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Below this cosine under that model, human raters find that the meaning is lost.
MEANING_LOST_BELOW = 0.92
ENGLISH_NLI_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_NLI_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
MEANINGBERT_MODEL = "davebulaval/MeaningBERT"
SLE_MODEL = "liamcripwell/sle-base"


def nli_model_for(language: str) -> str:
    return ENGLISH_NLI_MODEL if language == "en" else MULTILINGUAL_NLI_MODEL


def _names(value: object) -> object:
    """Accepts one name, a list of names, or names separated by commas."""
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list | tuple):
        return value
    names = [name for entry in entries for name in str(entry).replace(",", " ").split()]
    return [check_reference(name) if is_plugin(name) else name.lower() for name in names]


class JudgeSettings(ModelAccess):
    section: ClassVar[str] = "score.judge"

    @property
    def how_to_name_server(self) -> str:
        flags = shlex.join(["--judge", self.model, "--judge-server", str(self.server)])
        return f"{flags} (for `evaluate`, {super().how_to_name_server})"


class Scoring(Record):
    metrics: Annotated[tuple[str, ...], BeforeValidator(_names)] = Field(
        default=("default",), min_length=1
    )
    """The [metrics](metrics.md) to compute: their names, `default` for all that need no neural
    model, or [your own](extending.md#a-metric) as `module:object`."""
    sari: SariVariant = "easse"
    """Which [published variant of SARI](metrics.md) to compute."""
    cased: bool = False
    """Whether letter case counts in BLEU and in EASSE's features, such as `exact_copies`."""
    scorer: Literal["harness", "easse"] = "harness"
    """With `easse`, SARI, BLEU and FKGL come from the EASSE library, which must be installed."""
    meaning_model: str = MEANING_MODEL
    """The sentence encoder for `meaning` and `useful_rewrites`: a Hugging Face name or a folder."""
    language_model: str | None = None
    """The language model that checks fluency for `useful_rewrites`: a Hugging Face name or a
    folder. By default, [a small GPT of the experiment's language](guard.md#the-checks)."""
    faithfulness_model: str | None = None
    """The natural language inference model for `faithfulness` and `coverage`: a Hugging Face name
    or a folder. By default, [an English or a multilingual one](metrics.md#faithfulness)."""
    cefr_models: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """Classifiers that grade the outputs for [`cefr_rmse`](metrics.md#target-levels): Hugging Face
    names or folders. The most confident one decides. By default, the built-in grader."""
    bertscore_model: str | None = None
    """The encoder for [`bertscore`](metrics.md#bertscore): a Hugging Face name or a folder. By
    default, RoBERTa large for English, and multilingual BERT for other languages."""
    bertscore_layer: PositiveInt | None = None
    """The encoder layer that BERTScore compares. By default, the layer that BERTScore's authors
    chose for the encoder. With any other encoder you must set it."""
    meaningbert_model: str = MEANINGBERT_MODEL
    """The regression model for [`meaningbert`](metrics.md#meaningbert-and-sle): a Hugging Face name
    or a folder."""
    sle_model: str = SLE_MODEL
    """The regression model for [`sle` and `sle_delta`](metrics.md#meaningbert-and-sle): a Hugging
    Face name or a folder."""
    judge: JudgeSettings | None = None
    baselines: Annotated[
        tuple[Literal["same_length", "unrelated"], ...], BeforeValidator(_names)
    ] = ()
    """Trivial systems to score besides copying: `same_length` cuts each input to the length of the
    system's output, and `unrelated` answers with another line's input."""

    @property
    def judge_server(self) -> str | None:
        return self.judge.server if self.judge else None


def scoring_settings(base: Scoring | None = None, **given: Any) -> Scoring:
    """Overrides the base settings with each `given` setting that is not None."""
    chosen = {key: value for key, value in given.items() if value is not None}
    return validate(Scoring, (base or Scoring()).plain() | chosen, "The options")
