"""The schema of decoding: the search, sampling, and the choice among candidates."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from harness.config.records import Plugins, Record, as_list

Input = TypeVar("Input")
# An input of more subwords than this may have an output twice as long, whatever `max_length` is.
LONG_INPUT = 100
# `batch_size` counts sentences of up to this many hypotheses, which is the default beam.
ROWS_PER_LINE = 5
# torch's and CTranslate2's names for the precisions of 16 bits.
HALF_DTYPES = {"bf16": "bfloat16", "fp16": "float16"}


class Decoding(Record):
    beam_size: PositiveInt = 5
    """The number of hypotheses that beam search keeps at each step. 1 is greedy decoding."""
    beam_margin: PositiveFloat | None = 3
    """When only the best output is wanted, [the guided decoder](performance.md#decoding) drops a
    hypothesis whose log-probability is this far below the likeliest one's. `null` drops none."""
    n_best: PositiveInt = 1
    """The number of candidates kept for each input. With masking, a candidate that has a
    placeholder which its input lacks is skipped. With `n_best: 1`, minimum Bayes risk, the guard
    and your own rerankers still choose among `beam_size` candidates."""
    choose: Literal["likeliest", "obedient", "mbr"] = "likeliest"
    """`likeliest` ranks the candidates by the model's score, `obedient` by their closeness to the
    requested control values, and `mbr` by [minimum Bayes risk](decoding.md#minimum-bayes-risk)."""
    mbr_metric: Literal["chrf", "bleu", "sari"] = "chrf"
    """With `choose: mbr`, the metric that scores each candidate against the others."""
    rerankers: Plugins = ()
    """[Your own rerankers](extending.md#a-reranker), each as `module:object`. They run in turn,
    after `choose` and before the guard."""
    guard: bool = False
    """Take the first candidate that passes [the guard's checks](guard.md), and leave the input
    unchanged if none does."""
    revisions: NonNegativeInt = 0
    """How often a prompted or decoder-only model is [told why its answer
    failed](prompted.md#revisions), and asked again. An answer fails if the guard stops it, or if it
    misses the target level."""
    ensemble: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """For `evaluate` and `rewrite`: other finished runs of OpenNMT-py with the same vocabulary,
    which [decode together](decoding.md#ensembles) with this one."""
    sample: bool = False
    """[Draw `n_best` outputs at random](decoding.md#sampling) from the model's distribution,
    instead of beam search."""
    temperature: PositiveFloat = 1
    """When sampling, the logits are divided by this. A lower one gives safer outputs."""
    top_k: NonNegativeInt = 0
    """When sampling, draw only among this many likeliest subwords. 0 sets no limit."""
    top_p: float = Field(default=1, gt=0, le=1)
    """When sampling, draw only among the likeliest subwords that hold this share of the
    probability."""
    seed: NonNegativeInt = 1
    """The random seed of sampling."""
    batch_size: PositiveInt = 32
    """The number of sentences decoded together. With more than 5 hypotheses for each, a batch has
    [fewer](decoding.md#batches-and-memory), and it is halved if memory runs out."""
    max_length: PositiveInt = 250
    """The most subwords in an output, except that an input of over 100 subwords may always have
    twice its own number. An output that reaches the limit is counted as
    [`cut_short`](rewriting.md#lines-that-a-model-cannot-rewrite)."""
    length_penalty: Literal["avg", "wu", "none"] = "avg"
    """How a hypothesis's log-probability is normalised for its length: divided by the length, by
    the formula of Wu et al. (2016), or not at all."""
    alpha: float = Field(default=1.0, ge=0)
    """The exponent of the length penalty. A higher one favours longer outputs."""
    block_ngram_repeat: NonNegativeInt = 0
    """Forbid an output to repeat any sequence of this many subwords. 0 forbids nothing."""
    decoder: Literal["auto", "guided", "ctranslate2", "stock"] = "auto"
    """The implementation of the search. `auto` takes [the fastest that fits the
    model](performance.md#decoding), and `stock` is OpenNMT-py's or transformers' own. `guided` uses
    the input as a draft of the output, for T5, BART and mBART on the CPU, and elsewhere means
    `auto`."""
    precision: Literal["fp32", "bf16", "fp16", "int8"] = "fp32"
    """The [number format](decoding.md#precision) while decoding. `bf16` and `fp16` are meant for a
    GPU, and apply to the guard's models too. `int8` needs CTranslate2."""

    def without_rerankers(self) -> "Decoding":
        """Gives the settings that generate the candidates, and leave them in the model's order."""
        needs_a_choice = (self.guard or self.rerankers or self.choose == "mbr") and self.n_best == 1
        plain = {"choose": "likeliest", "mbr_metric": "chrf", "rerankers": (), "guard": False}
        n_best = self.beam_size if needs_a_choice else self.n_best
        return self.model_copy(update=plain | {"n_best": n_best, "revisions": 0})

    @model_validator(mode="after")
    def _beam_holds_the_candidates(self) -> Self:
        if self.n_best > self.beam_size and not self.sample:
            raise ValueError("n_best above beam_size crashes OpenNMT-py. Lower n_best.")
        if self.choose == "obedient" and self.n_best == 1:
            raise ValueError("choose: obedient needs candidates to choose from. Raise n_best.")
        if self.choose == "mbr" and self.without_rerankers().n_best < 3:
            raise ValueError("choose: mbr needs at least 3 candidates. Raise n_best and beam_size.")
        if self.precision == "int8" and self.decoder in ("guided", "stock"):
            raise ValueError("only CTranslate2 decodes in int8. Leave 'decoder' at auto.")
        return self

    @property
    def lines_per_batch(self) -> int:
        """Bounds the rows of a batch, since memory grows with the hypotheses and not the lines."""
        rows = self.n_best if self.sample else self.beam_size
        return max(1, self.batch_size * ROWS_PER_LINE // max(rows, ROWS_PER_LINE))

    def output_limit(self, input_length: int) -> int:
        """Gives the most subwords in the output for an input of this many subwords."""
        return max(self.max_length, 2 * input_length if input_length > LONG_INPUT else 0)

    def split_by_limit(
        self, inputs: Iterable[Input], length_of: Callable[[Input], int]
    ) -> list[list[Input]]:
        """Keeps the long inputs apart, since a batch has the limit of its longest input."""
        groups = defaultdict(list)
        for one in inputs:
            groups[self.output_limit(length_of(one)) > self.max_length].append(one)
        return list(groups.values())

    def length_normaliser(self, length: int) -> float:
        """Gives the divisor of a log-probability. As in OpenNMT-py, the start symbol counts."""
        counted = {"avg": length + 1, "wu": (6 + length) / 6, "none": 1}[self.length_penalty]
        return float(counted**self.alpha)
