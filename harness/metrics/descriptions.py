"""How each metric is shown to a reader: its printed name, its direction and its definition."""

from typing import Literal, NamedTuple

from harness.config.manifest import Direction

Better = Literal["higher", "lower"]
ARROWS: dict[Better, str] = {"higher": "↑", "lower": "↓"}


class Description(NamedTuple):
    label: str
    # None where neither is better in itself, as for the length of the output.
    better: Better | None
    definition: str
    decimals: int = 3

    @property
    def heading(self) -> str:
        """The printed name with an arrow towards the better values, as in 'SARI ↑'."""
        return f"{self.label} {ARROWS[self.better]}" if self.better else self.label


_IN_POINTS = {
    "sari": Description(
        "SARI",
        "higher",
        "How well the words added, kept and deleted match the references' edits, from 0 to 100.",
    ),
    "sari_add": Description("SARI add", "higher", "The part of SARI for added n-grams."),
    "sari_keep": Description("SARI keep", "higher", "The part of SARI for kept n-grams."),
    "sari_del": Description("SARI delete", "higher", "The part of SARI for deleted n-grams."),
    "d_sari": Description(
        "D-SARI",
        "higher",
        "SARI for documents, with penalties for missing the references' length and sentence count.",
    ),
    "bleu": Description(
        "BLEU", "higher", "Overlap of word n-grams with the references, from 0 to 100."
    ),
    "bleu_source": Description(
        "BLEU vs. input", None, "Overlap of word n-grams with the input. Copying scores 100."
    ),
    "chrf": Description(
        "chrF", "higher", "Overlap of character n-grams with the references, from 0 to 100."
    ),
}
# The directions are those of simplification.
_READABILITY = {
    "fres": Description("FRES", "higher", "Flesch reading ease. A higher score is an easier text."),
    "fkgl": Description(
        "FKGL", "lower", "Flesch-Kincaid grade level, from the lengths of sentences and words."
    ),
    "smog": Description("SMOG", "lower", "A school grade, from the long words in each sentence."),
    "fkgl_easse": Description(
        "FKGL (EASSE)", "lower", "Flesch-Kincaid grade level, with punctuation counted as words."
    ),
}
_SHIFT_DIRECTIONS: dict[str, Better | None] = {"harder": "lower", "same": None, "easier": "higher"}
_READABILITY_SHIFTS = {
    f"{scale.lower()}_{shift}": Description(
        f"{scale} {shift}",
        better,
        f"The share of outputs that {scale} rates "
        f"{'the same as' if shift == 'same' else f'{shift} than'} their input.",
    )
    for scale in ("FRES", "FKGL", "SMOG")
    for shift, better in _SHIFT_DIRECTIONS.items()
}
_SIMPLICITY = {
    "sle": Description(
        "SLE", "higher", "How simple the output is by a trained model, from about 0 to 4."
    ),
    "sle_delta": Description("SLE gain", "higher", "The output's SLE minus the input's."),
    "judge_simplicity": Description(
        "Judged simplicity",
        "higher",
        "How far a language model agrees, from 1 to 5, that the output is easier than its input.",
    ),
}
_OTHERS = {
    "bertscore_p": Description(
        "BERTScore P",
        "higher",
        "How closely each token of the output matches one of a reference, by a neural encoder.",
    ),
    "bertscore_r": Description(
        "BERTScore R",
        "higher",
        "How closely each token of a reference matches one of the output, by a neural encoder.",
    ),
    "bertscore_f1": Description(
        "BERTScore F1",
        "higher",
        "How closely the tokens of the output and a reference match, by a neural encoder.",
    ),
    "cefr_rmse": Description(
        "CEFR RMSE",
        "lower",
        "The root mean squared distance, in levels, between the graded and the target CEFR level.",
    ),
    "cefr_adjacent_accuracy": Description(
        "CEFR adjacent accuracy",
        "higher",
        "The share of outputs that are graded within one level of their target CEFR level.",
    ),
    "compression_ratio": Description(
        "Length ratio", None, "The output's length in characters, divided by the input's."
    ),
    "levenshtein_similarity": Description(
        "Levenshtein similarity", None, "How little the input's characters changed. A copy has 1."
    ),
    "exact_copies": Description("Copies", None, "The share of outputs that equal their input."),
    "additions_proportion": Description(
        "Words added", None, "The words added, as a share of the longer of input and output."
    ),
    "deletions_proportion": Description(
        "Words deleted", None, "The words deleted, as a share of the longer of input and output."
    ),
    "sentence_splits": Description(
        "Sentence splits", None, "The output's number of sentences, divided by the input's."
    ),
    "sentence_splits_easse": Description(
        "Sentence splits (EASSE)",
        None,
        "The output's number of sentences over the input's, where every full stop ends one.",
    ),
    "entities_kept": Description(
        "Entities kept", "higher", "The share of the input's names and numbers that the output has."
    ),
    "entities_invented": Description(
        "Entities invented",
        "lower",
        "The share of the output's names and numbers that the input lacks.",
    ),
    "repetition": Description(
        "Repetition", "lower", "The share of outputs that repeat a phrase when the input does not."
    ),
    "meaning": Description(
        "Meaning", "higher", "The cosine of the sentence embeddings of the input and the output."
    ),
    "faithfulness": Description(
        "Faithfulness",
        "higher",
        "The probability, by an NLI model, that the output states nothing that its input does not.",
    ),
    "coverage": Description(
        "Coverage",
        "higher",
        "The probability, by an NLI model, that a sentence of the input follows from the output.",
    ),
    "meaningbert": Description(
        "MeaningBERT",
        "higher",
        "How much of the input's meaning the output keeps, from 0 to 100, by a trained model.",
        decimals=2,
    ),
    "judge_fluency": Description(
        "Judged fluency",
        "higher",
        "How far a language model agrees, from 1 to 5, that the output reads naturally.",
    ),
    "judge_meaning": Description(
        "Judged meaning",
        "higher",
        "How far a language model agrees, from 1 to 5, that the output keeps its input's meaning.",
    ),
    "useful_rewrites": Description(
        "Useful rewrites",
        "higher",
        "The share of outputs that changed in difficulty as asked, and pass the guard's checks.",
    ),
    "commonest_edit": Description(
        "Commonest edit",
        "lower",
        "The share of the useful rewrites that make the most frequent edit.",
    ),
}
_DESCRIPTIONS = {
    **{name: about._replace(decimals=2) for name, about in (_IN_POINTS | _READABILITY).items()},
    **_READABILITY_SHIFTS,
    **_SIMPLICITY,
    **_OTHERS,
}
_OPPOSITES: dict[Better | None, Better] = {"higher": "lower", "lower": "higher"}


def describe_metric(name: str, direction: Direction | None = None) -> Description:
    """Describes a built-in metric or a plug-in. `direction` says which readability is better."""
    if name not in _DESCRIPTIONS:
        return Description(name, None, "A metric from a plug-in, which its signature names.")
    about = _DESCRIPTIONS[name]
    if direction != "simplify" and name in _READABILITY | _READABILITY_SHIFTS | _SIMPLICITY:
        return about._replace(better=_OPPOSITES.get(about.better) if direction else None)
    return about
