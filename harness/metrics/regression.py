"""MeaningBERT and SLE: Hugging Face models that were trained to predict one number from text.

Each is given the inputs that its authors' code gives it.
"""

from collections.abc import Sequence
from functools import partial

from harness.metrics.metric import Array, Line, Metric, means, only_in
from harness.metrics.neural import Loaded, NeuralModel, map_by_length
from harness.support.errors import UserError
from harness.support.gpus import torch_device

MEANINGBERT, SLE, SLE_DELTA = NAMES = ("meaningbert", "sle", "sle_delta")
MEANINGBERT_TOKENS, SLE_TOKENS = 512, 128
# MeaningBERT's module for `evaluate` gives a copy this score, whatever the model says.
SCORE_OF_A_COPY = 100


class RegressionModel(NeuralModel):
    """A sequence classifier with a single output, whose value is the score."""

    def load(self) -> Loaded:
        config = self.hub.find(self.name).config()
        if config.num_labels != 1:
            raise UserError(
                f"'{self.name}' has {config.num_labels} outputs. Name a regression model, with one."
            )
        if getattr(config, "meaningbert_output_head", "linear") != "linear":
            raise UserError(
                f"'{self.name}' is a later MeaningBERT, whose output is not its score. Name the "
                "first version, or call the authors' scorer from a plug-in."
            )
        return self._load_as("AutoModelForSequenceClassification", "float32")

    def predict(
        self, inputs: Sequence[str | tuple[str, str]], most_tokens: int
    ) -> list[tuple[float, bool]]:
        """Returns the score of each text or pair of texts, and whether it was truncated."""
        tokeniser, network = model = self.load()
        import torch

        network.to(device := torch_device())
        positions = getattr(network.config, "max_position_embeddings", most_tokens)
        limit = most_tokens if most_tokens <= positions else model.token_limit()
        lengths = list(map(len, tokeniser(list(inputs), verbose=False).input_ids))

        def run(batch: Sequence[int]) -> list[tuple[float, bool]]:
            texts = [inputs[position] for position in batch]
            encoded = tokeniser(
                texts, padding=True, truncation=True, max_length=limit, return_tensors="pt"
            )
            with torch.inference_mode():
                scores = network(**encoded.to(device)).logits[:, 0].tolist()
            return [(score, lengths[at] > limit) for score, at in zip(scores, batch, strict=True)]

        return map_by_length(run, [min(length, limit) for length in lengths])


def meaningbert(model: RegressionModel, language: str) -> Metric:
    """Scores how much of the source's meaning the output keeps (Beauchemin et al. 2023)."""

    def count(lines: Sequence[Line]) -> list[list[float]]:
        found = model.predict([(line.source, line.output) for line in lines], MEANINGBERT_TOKENS)
        return [
            [1, SCORE_OF_A_COPY, False] if line.output == line.source else [1, score, is_cut]
            for line, (score, is_cut) in zip(lines, found, strict=True)
        ]

    return Metric(
        count,
        means(MEANINGBERT),
        {"model": model.name, "against": "source", "copy": SCORE_OF_A_COPY},
        unavailable=only_in(["en"], language),
        models=[model],
        warnings=partial(_warnings, "MeaningBERT"),
    )


def sle(model: RegressionModel, language: str) -> Metric:
    """Scores the output's simplicity, and its gain on the source's (Cripwell et al. 2023)."""

    def count(lines: Sequence[Line]) -> list[list[float]]:
        texts = sorted({text for line in lines for text in (line.source, line.output)})
        found = dict(zip(texts, model.predict(texts, SLE_TOKENS), strict=True))
        pairs = ((*found[line.source], *found[line.output]) for line in lines)
        return [[1, after, after - before, a or b] for before, a, after, b in pairs]

    return Metric(
        count,
        means(SLE, SLE_DELTA),
        {"model": model.name, "tokens": SLE_TOKENS},
        unavailable=only_in(["en"], language),
        models=[model],
        warnings=partial(_warnings, "SLE"),
    )


def _warnings(label: str, counts: Array) -> list[str]:
    lines, *_, cut = counts
    warning = f"{label} cut {cut:,.0f} of {lines:,.0f} lines at its model's limit of tokens"
    return [warning] if cut else []
