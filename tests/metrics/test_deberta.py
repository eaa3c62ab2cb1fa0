"""Our forward pass of DeBERTa-v3, against transformers' own."""

import random

import pytest
import torch
import transformers

from harness.metrics.deberta import deberta_logits, is_deberta_v3

V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "position_buckets": 8,
    "max_position_embeddings": 32,
}


def tiny_deberta(**changes):
    sizes = {"hidden_size": 16, "pooler_hidden_size": 16, "intermediate_size": 24, "vocab_size": 50}
    sizes |= {"num_hidden_layers": 3, "num_attention_heads": 2, "initializer_range": 0.5}
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(num_labels=3, **sizes, **V3 | changes)
    return transformers.DebertaV2ForSequenceClassification(config).eval()


@pytest.mark.parametrize("buckets", [8, -1])
def test_the_logits_are_those_of_transformers(models, buckets):
    """The longer inputs have distances that share a bucket."""
    network, rng = tiny_deberta(position_buckets=buckets), random.Random(1)
    inputs = [rng.choices(range(1, 50), k=length) for length in (7, 1, 30, 2, 19)]
    with torch.no_grad():
        expected = torch.cat([network(torch.tensor([ids])).logits for ids in inputs])
    assert is_deberta_v3(network)
    torch.testing.assert_close(deberta_logits(network, inputs), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "change",
    [
        {"position_biased_input": True},
        {"type_vocab_size": 2},
        {"conv_kernel_size": 3},
        {"embedding_size": 8},
        {"share_att_key": False},
        {"relative_attention": False},
        {"pos_att_type": ["c2p"]},
    ],
)
def test_another_architecture_is_left_to_transformers(models, change):
    assert not is_deberta_v3(tiny_deberta(**change))
