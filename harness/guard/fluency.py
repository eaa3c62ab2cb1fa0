"""The fluency check: how much a rewrite raises a language model's loss, compared with its input."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from rapidfuzz.distance import Prefix

from harness.metrics.metric import Pairs
from harness.metrics.neural import Loaded, NeuralModel, map_by_length
from harness.support.gpus import torch_device

# This bounds the memory of the logits, which have a number for each entry of the vocabulary.
PREDICTIONS_AT_ONCE = 256

Tokens = tuple[int, ...]


class Window(NamedTuple):
    # The position of the text that it is part of.
    text: int
    tokens: Tokens
    # The tokens before this one are only context.
    start: int


class LanguageModel(NeuralModel):
    def load(self) -> Loaded:
        return self._load_as("AutoModelForCausalLM")

    @cached_property
    def last_inputs(self) -> dict[object, dict[Tokens, list[float]]]:
        """For each number format, the loss of each token of the inputs that were last compared.

        The guard compares an input with one candidate after another.
        """
        return {}


def loss_rises(pairs: Pairs, model: LanguageModel) -> list[float]:
    """Returns each rewrite's total loss minus that of its input, in nats.

    A mean loss per word would reward filler words. A prefix that both texts share has the same loss
    in both, so it is skipped.
    """
    tokeniser, network = loaded = model.load()
    texts = [text for pair in pairs for text in pair]
    encoded = tokeniser(
        texts, add_special_tokens=False, split_special_tokens=True, verbose=False
    ).input_ids
    rows = [(tokeniser.eos_token_id, *ids) for ids in encoded]
    sources, outputs = rows[::2], rows[1::2]
    shared = list(map(Prefix.similarity, sources, outputs))
    known = model.last_inputs.get(dtype := _computing_dtype(network), {})
    new = [source for source in dict.fromkeys(sources) if source not in known]
    found = _token_losses(loaded, [*outputs, *new], shared + [1] * len(new))
    known = known | dict(zip(new, found[len(outputs) :], strict=True))
    model.last_inputs[dtype] = {source: known[source] for source in sources}
    return [
        sum(losses) - sum(known[source][start - 1 :])
        for source, start, losses in zip(sources, shared, found, strict=False)
    ]


def _token_losses(model: Loaded, rows: list[Tokens], starts: list[int]) -> list[list[float]]:
    """Returns the loss of each token of each row, from that row's start on."""
    limit = model.token_limit()
    windows = [w for n, row in enumerate(rows) for w in _windows(n, row, starts[n], limit)]
    found = map_by_length(
        lambda batch: _losses(model.network, [windows[n] for n in batch]),
        [len(w.tokens) for w in windows],
    )
    losses: list[list[float]] = [[] for _ in rows]
    for window, own in zip(windows, found, strict=True):
        losses[window.text][:0] = own
    return losses


def _windows(text: int, row: Tokens, start: int, limit: int) -> Iterator[Window]:
    """Covers the row from `start` on. A window of a long row predicts only its second half.

    Windows are counted from the end, so that a suffix of both texts has the same loss in both.
    """
    end = len(row)
    while end > start:
        first = max(end - limit, 0)
        predicted = max(start, end - limit // 2) if first else start
        yield Window(text, row[first:end], predicted - first)
        end = predicted


def _losses(network: Any, windows: Sequence[Window]) -> list[list[float]]:
    """Returns the loss of each token that each window predicts."""
    import torch
    from torch.nn.functional import cross_entropy, linear
    from torch.nn.utils.rnn import pad_sequence

    network.to(device := torch_device())
    # No word sees a later one, so padding at the end needs no mask.
    ids = pad_sequence([torch.tensor(w.tokens) for w in windows], batch_first=True).to(device)
    spans = [range(window.start, len(window.tokens)) for window in windows]
    at_row = torch.tensor([n for n, span in enumerate(spans) for _ in span], dtype=torch.long)
    at_token = torch.tensor([token for span in spans for token in span], dtype=torch.long)
    with torch.no_grad():
        if network.config.model_type == "gpt2":
            states = network.base_model(ids, use_cache=False).last_hidden_state[
                at_row, at_token - 1
            ]
            weights = network.get_output_embeddings().weight
            if (dtype := _computing_dtype(network)) != torch.float32:
                weights = _centred_output_weights(network, device, dtype)
            logits: Any = (linear(own, weights) for own in states.split(PREDICTIONS_AT_ONCE))
        else:
            every = network(ids, use_cache=False).logits
            logits = every[at_row, at_token - 1].split(PREDICTIONS_AT_ONCE)
        wanted = ids[at_row, at_token].split(PREDICTIONS_AT_ONCE)
        losses = torch.cat(
            [
                cross_entropy(a.float(), b, reduction="none")
                for a, b in zip(logits, wanted, strict=True)
            ]
        )
    return [own.tolist() for own in losses.cpu().split(list(map(len, spans)))]


def _computing_dtype(network: Any) -> Any:
    """Gives the number format of a product, which autocast may have changed."""
    import torch

    probe = torch.ones(1, 1, dtype=network.dtype, device=torch_device())
    return (probe @ probe).dtype


@lru_cache(2)
def _centred_output_weights(network: Any, device: Any, dtype: Any) -> Any:
    """Centres GPT-2's logits, which lie near -100 where bf16 is coarse. No probability changes."""
    weights = network.get_output_embeddings().weight.detach().to(device)
    return (weights - weights.mean(dim=0)).to(dtype)
