"""The default guard of an English embellisher, called plainly on each candidate in turn."""

from typing import Any

import torch

from benchmarks.contestants.timing import serve, time_decoding
from harness.config.guard import Guard
from harness.guard.checker import SURPRISE_OF_COLOUR, RewriteChecker
from harness.guard.colour import colour_words_added, without_added_colour
from harness.store.workspace import Workspace
from harness.text.edits import words_changed

GUARD = Guard()


class PlainGuard:
    def __init__(self, device: str) -> None:
        def load(kind: str, key: str) -> tuple[Any, Any]:
            files = Workspace.open().hub.find(GUARD.models_by_key("en", "embellish")[key])
            return files.tokeniser(), files.model(kind, dtype=torch.float32).to(device)

        self._reader = load("AutoModelForCausalLM", "language_model")
        self._judge = load("AutoModelForSequenceClassification", "faithfulness_model")
        self._rules = RewriteChecker(GUARD, "en", "embellish")
        self._limits: Any = GUARD.limits("en", "embellish")

    def __call__(self, lines: list[tuple[str, list[str]]]) -> list[str]:
        return [
            next((text for text in candidates if self._passes(source, text)), source)
            for source, candidates in lines
        ]

    @torch.inference_mode()
    def _passes(self, source: str, output: str) -> bool:
        if self._rules.broken_rule(source, output):
            return False
        limits = self._limits
        allowed = limits.max_surprise + GUARD.surprise_per_word * words_changed(source, output)
        allowed += SURPRISE_OF_COLOUR * colour_words_added(source, output)
        plain = without_added_colour(source, output)
        return bool(
            self._loss(output) - self._loss(source) <= allowed
            and self._entailment(source, plain) >= limits.min_faithfulness
            and self._entailment(output, source) >= limits.min_coverage
        )

    def _loss(self, text: str) -> float:
        tokeniser, model = self._reader
        ids = tokeniser(tokeniser.eos_token + text, return_tensors="pt").input_ids.to(model.device)
        return float(model(ids, labels=ids).loss * (ids.shape[1] - 1))

    def _entailment(self, premise: str, hypothesis: str) -> float:
        tokeniser, model = self._judge
        logits = model(
            **tokeniser(premise, hypothesis, return_tensors="pt").to(model.device)
        ).logits
        return float(logits[0].softmax(dim=0)[model.config.label2id["entailment"]])


def main(device: str, **task: Any) -> dict[str, Any]:
    return time_decoding(PlainGuard(device), **task)


if __name__ == "__main__":
    serve(main)
