"""Forward passes of OpenNMT-py's encoders that never wait for a GPU.

They take the lengths on the CPU. OpenNMT-py's own read them back from the GPU in each batch.
"""

from typing import Any

from torch import Tensor
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from harness.systems.onmt.stock import onmt
from harness.systems.training.families import on_device


def transformer(encoder: Any, sources: Tensor, lengths: Tensor) -> tuple[Tensor, None, Tensor]:
    width, lengths = sources.shape[1], on_device(lengths.cpu(), sources.device)
    is_padding = onmt.utils.misc.sequence_mask(lengths, width)
    states = encoder.embeddings(sources)
    for layer in encoder.transformer:
        states = layer(states, is_padding[:, None, None].expand(-1, 1, width, width))
    return encoder.layer_norm(states), None, lengths


def lstm(encoder: Any, sources: Tensor, lengths: Tensor) -> tuple[Tensor, Any, Tensor]:
    """Sorts the batch itself, since torch would wait twice to move the order between devices."""
    descending, order = (lengths := lengths.cpu()).sort(descending=True)
    order, back, lengths = (on_device(x, sources.device) for x in (order, order.argsort(), lengths))
    words = encoder.embeddings(sources).index_select(0, order)
    packed, final = encoder.rnn(pack_padded_sequence(words, descending, batch_first=True))
    states = pad_packed_sequence(packed, batch_first=True)[0].index_select(0, back)
    final = tuple(part.index_select(1, back) for part in final)
    return states, encoder._bridge(final) if encoder.use_bridge else final, lengths
