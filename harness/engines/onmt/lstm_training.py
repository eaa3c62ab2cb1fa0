"""The forward pass of an OpenNMT-py LSTM with input feeding, with no work on padding."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from harness.engines.onmt.deferral import deferred_product
from harness.engines.onmt.lstm_step import LstmStep, Memory, State, encode, lstm_cell
from harness.engines.onmt.tensors import Batch


def forward(model: Any, batch: Batch) -> tuple[Tensor, Tensor]:
    """The decoder's output at each real target position, and the word that is due there."""
    # With the longest target first, the rows that are still going are always the first.
    target_lengths, order = batch["tgtlen"].sort(descending=True, stable=True)
    sources, lengths, targets = (batch[key][order] for key in ("src", "srclen", "tgt"))
    inputs, labels = (
        pack_padded_sequence(words, target_lengths, batch_first=True)
        for words in (targets[:, :-1], targets[:, 1:, 0])
    )
    is_simple = not (model.decoder.bidirectional_encoder or model.encoder.use_bridge)
    encoded, state = (_encode if is_simple else encode)(model, sources, lengths)
    return _decode(model.decoder, inputs, encoded, lengths, state), labels.data


def _encode(model: Any, sources: Tensor, lengths: Tensor) -> tuple[Tensor, State]:
    rnn, embedded = model.encoder.rnn, model.encoder.embeddings(sources)
    packed = pack_padded_sequence(embedded, lengths, batch_first=True, enforce_sorted=False)
    below, rows = packed.data, packed.batch_sizes.tolist()
    assert packed.unsorted_indices is not None
    starts = packed.batch_sizes.cumsum(0) - packed.batch_sizes
    last_words = starts[lengths - 1] + packed.unsorted_indices
    hidden, cells = [], []
    for depth, (inward, recurrent, first_bias, second_bias) in enumerate(rnn.all_weights):
        # OpenNMT-py gives both sides one rate.
        below = model.decoder.dropout(below) if depth else below
        product, steps = deferred_product(recurrent), []
        top = cell = below.new_zeros(rows[0], rnn.hidden_size)
        for gates in linear(below, inward, first_bias + second_bias).split(rows):
            top, cell = lstm_cell(gates + product(top[: len(gates)]), cell[: len(gates)])
            steps.append((top, cell))
        below, every_cell = map(torch.cat, zip(*steps, strict=True))
        hidden.append(below[last_words])
        cells.append(every_cell[last_words])
    encoded, _ = pad_packed_sequence(packed._replace(data=below), batch_first=True)
    return encoded, State(hidden, cells, torch.zeros_like(hidden[0]))


def _decode(
    decoder: Any, inputs: PackedSequence, encoded: Tensor, lengths: Tensor, state: State
) -> Tensor:
    step = LstmStep(decoder, deferred_product)
    memory, outputs = step.remember(encoded, lengths), []
    word_gates = step.word_gates(decoder.embeddings(inputs.data[None])[0])
    for gates in word_gates.split(inputs.batch_sizes.tolist()):
        if (going := len(gates)) < len(state.output):
            memory = Memory(*(part[:going] for part in memory))
            hidden, cells = (
                [part[:going] for part in parts] for parts in (state.hidden, state.cells)
            )
            state = State(hidden, cells, state.output[:going])
        state = step(gates, state, partial(_attend, memory))
        outputs.append(state.output)
    return torch.cat(outputs)


def _attend(memory: Memory, queries: Tensor) -> Tensor:
    return memory.read(queries[:, None])[:, 0]
