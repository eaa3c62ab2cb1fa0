"""The same training step as OpenNMT-py's, at less cost. `docs/performance.md` has the gains."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from harness.engines.loop import Tally
from harness.engines.onmt import lstm_training, shortcuts, transformer_training
from harness.engines.onmt.dropout import use_quick_dropout
from harness.engines.onmt.tensors import Batch, Layout

Forward = Callable[[Any, Batch], tuple[Tensor, Tensor]]

_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


def choose_forward(options: Namespace, device: torch.device) -> Forward:
    recipe = vars(options)
    if shortcuts.is_plain_transformer(recipe):
        return transformer_training.forward
    # A GPU has fused kernels for these cells, and so has the CPU without input feeding.
    if shortcuts.is_plain_lstm(recipe) and options.input_feed and device.type == "cpu":
        return lstm_training.forward
    return _stock_forward


def _stock_forward(model: Any, batch: Batch) -> tuple[Tensor, Tensor]:
    outputs, _ = model(batch["src"], batch["tgt"], batch["srclen"])
    model.decoder.state.clear()
    target = Layout.of_lengths(batch["tgtlen"], outputs.device)
    return target.rows(outputs), target.rows(batch["tgt"][:, 1:])[:, 0]


class TunedStep:
    def __init__(self, stock: Any, options: Namespace, precision: str) -> None:
        """`stock` is OpenNMT-py's own trainer, whose model and optimiser these are."""
        self._model, self._optimiser = stock.model, stock.optim
        self._smoothing: float = options.label_smoothing
        self._device = next(stock.model.parameters()).device
        self._dtype = _DTYPES.get(precision)
        self._forward = choose_forward(options, self._device)
        if self._device.type == "cpu":
            use_quick_dropout(stock.model)
        else:
            torch.backends.cuda.matmul.allow_tf32 = True
        if options.optim == "adam" and (self._device.type == "cuda" or torch.__version__ >= "2.4"):
            for group in stock.optim._optimizer.param_groups:
                group["fused"] = True

    def __call__(self, batches: Sequence[Batch], normalisation: int) -> Tally:
        self._optimiser.zero_grad(set_to_none=True)
        tally, sums = Tally(), torch.zeros(2, dtype=torch.float64, device=self._device)
        for batch in batches:
            try:
                with torch.autocast(self._device.type, self._dtype, enabled=bool(self._dtype)):
                    outputs, labels = self._forward(self._model, batch)
                    scores = self._model.generator(outputs).float()
                loss = cross_entropy(
                    scores, labels, reduction="sum", label_smoothing=self._smoothing
                )
                self._optimiser.backward(loss / normalisation)
            except torch.cuda.OutOfMemoryError:
                tally.batches_out_of_memory += 1
                continue
            tally.tokens += len(labels)
            sums += torch.stack([loss.detach(), _count_correct(scores.detach(), labels)])
        if tally.tokens:
            self._optimiser.step()
        tally.loss, correct = sums.tolist()
        tally.correct = int(correct)
        return tally


def _count_correct(scores: Tensor, labels: Tensor) -> Tensor:
    # Finding the largest score is vectorised, and finding where it is, is not.
    return (scores.gather(1, labels[:, None])[:, 0] == scores.amax(dim=1)).sum()
