"""Decoding validation inputs during training, for sample outputs and for SARI and BLEU."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from harness.config.records import StoredRecord
from harness.config.scoring import Scoring
from harness.systems.protocol import chain_for
from harness.systems.training.batching import by_length
from harness.text.chain import Segmenter
from harness.text.masking import Mention

# The `train` stage writes it, since OpenNMT-py trains in another process.
VALIDATION_FILE = "validation.json"
SAMPLES_FILE = "samples.log"
SAMPLES = 3
OUTPUT_METRICS = ("sari", "bleu")
BATCH_SIZE = 32
# A young model may never end a sentence, so an output is cut at this many times its input's length.
MAX_LENGTH_RATIO, LENGTH_ALLOWANCE = 2, 10

# Takes segmented lines and the most subwords in an output, and gives an output for each line.
GreedyDecoder = Callable[[Sequence[Sequence[str]], int], list[list[str]]]


class ValidationLine(NamedTuple):
    source: str
    mentions: list[Mention]
    control_tokens: list[str]
    references: tuple[str, ...]


class ValidationSet(StoredRecord):
    lines: list[ValidationLine]
    language: str
    controls_as_text: bool
    max_subwords: int

    def rewrite(self, segmenter: Segmenter | None, decode: GreedyDecoder) -> list[str]:
        """As in an evaluation, a line that is too long or gains a placeholder stays unchanged."""

        def decode_batch(batch: Sequence[Sequence[str]]) -> list[list[str]]:
            return decode(batch, MAX_LENGTH_RATIO * max(map(len, batch)) + LENGTH_ALLOWANCE)

        chain, outputs = chain_for(segmenter, self.controls_as_text), []
        encoded = [chain.encode(s, mentions, controls) for s, mentions, controls, _ in self.lines]
        fitting = [tuple(pieces) for pieces, _ in encoded if 0 < len(pieces) <= self.max_subwords]
        found = dict(zip(fitting, by_length(decode_batch, fitting, BATCH_SIZE), strict=True))
        for line, (pieces, restore_map) in zip(self.lines, encoded, strict=True):
            written = found.get(tuple(pieces))
            text = None if written is None else chain.decode(written, restore_map)
            outputs.append(line.source if text is None else text)
        return outputs

    def score(self, outputs: Sequence[str]) -> dict[str, float]:
        """Gives SARI, BLEU and the share of the outputs that are degenerate."""
        from harness.scoring.degenerate import degenerate_share
        from harness.scoring.scorer import Scorer, TestSet

        sources, _, _, references = zip(*self.lines, strict=True)
        test_set = TestSet("validation", self.language, sources, references)
        scores, scored = Scorer(test_set, Scoring(metrics=OUTPUT_METRICS)).score_one(outputs)
        values = {name: scores.metrics[name] or 0.0 for name in OUTPUT_METRICS}
        return values | {"degenerate": degenerate_share(scored.lines, self.language)}

    def log_samples(self, outputs: Sequence[str], point: dict[str, float], path: Path) -> None:
        """Appends one validation's scores, and the outputs for a few evenly spaced lines."""
        scores = [
            f"{name} {point[name]:.2f}" for name in ("perplexity", *OUTPUT_METRICS) if name in point
        ]
        with path.open("a", encoding="utf-8") as file:
            print(f"Step {point['step']}: {', '.join(scores)}", file=file)
            for number in sorted({n * len(outputs) // SAMPLES for n in range(SAMPLES)}):
                source, _, _, references = self.lines[number]
                print(f"  source:    {source}", file=file)
                print(f"  reference: {next(filter(None, references), '')}", file=file)
                print(f"  output:    {outputs[number]}\n", file=file)
