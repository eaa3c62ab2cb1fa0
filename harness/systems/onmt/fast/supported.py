"""Says which OpenNMT-py networks CTranslate2 and our own code can run."""

from collections.abc import Mapping
from typing import Any

from harness.systems.onmt.options import known_options, with_defaults

# CTranslate2's converter ignores these options without a warning.
_NOT_CONVERTED = """layer_norm max_relative_positions multiquery num_kv parallel_residual
    num_experts shared_layer_norm sliding_window pos_ffn_activation_fn generator_function""".split()
_NOT_A_PLAIN_LSTM = """rnn_type coverage_attn lambda_coverage context_gate position_encoding
    global_attention_function generator_function truncated_decoder""".split()
_NOT_A_PLAIN_LOSS = "generator_function lambda_coverage lm_prior_model truncated_decoder".split()


def why_unconvertible(recipe: Mapping[str, Any]) -> str | None:
    """Gives the reason why CTranslate2 cannot run this network, or None if it can."""
    options = with_defaults(recipe)
    if {options["encoder_type"], options["decoder_type"]} != {"transformer"}:
        return "it takes only Transformers"
    if name := _first_set(options, _NOT_CONVERTED):
        return f"it does not support onmt.{name}"
    return None if options["position_encoding"] else "it needs onmt.position_encoding"


def is_plain_lstm(recipe: Mapping[str, Any]) -> bool:
    options = with_defaults(recipe)
    return (
        options["encoder_type"] in ("rnn", "brnn")
        and options["decoder_type"] == "rnn"
        and options["global_attention"] in ("general", "dot")
        and not _first_set(options, _NOT_A_PLAIN_LSTM)
    )


def has_plain_loss(recipe: Mapping[str, Any]) -> bool:
    """Says whether the loss is the cross-entropy of whole targets, and nothing more."""
    return not _first_set(with_defaults(recipe), _NOT_A_PLAIN_LOSS)


def _first_set(options: Mapping[str, Any], names: list[str]) -> str | None:
    """Gives the first of these options that differs from its default."""
    known = known_options("train")
    return next((name for name in names if options[name] != known[name]["default"]), None)
