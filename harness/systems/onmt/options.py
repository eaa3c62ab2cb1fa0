"""Checking a recipe against OpenNMT-py's options, without importing OpenNMT-py.

Its own commands drop unknown options in silence. `options.json` is a snapshot of its parsers;
`python -m tools.snapshot_onmt_options` writes it.
"""

import logging
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from harness.config.decoding import Decoding
from harness.support.errors import UserError, suggest
from harness.support.files import read_json

log = logging.getLogger(__name__)

SNAPSHOT_FILE = Path(__file__).with_name("options.json")

_TYPES: dict[str, TypeAdapter[Any]] = {t.__name__: TypeAdapter(t) for t in (int, float, bool, str)}
RENAMED = {
    "rnn_size": "hidden_size",
    "enc_rnn_size": "enc_hid_size",
    "dec_rnn_size": "dec_hid_size",
}

# Any value but the default is refused.
_BROKEN = {
    "copy_attn": "its checkpoints neither load nor decode",
    "replace_unk": "it crashes the LSTM and does nothing for a Transformer",
    "world_size": "a failed rank goes unnoticed; use train.devices, or raise accum_count",
    "average_decay": "it saves averaged weights in place of the live ones; use train.average",
    "dropout_steps": "a dropout schedule is lost when training resumes",
    "self_attn_type": "scaled-dot-flash keeps dropout on in validation, and fails on the CPU",
}
_SET_ELSEWHERE = {
    name: instead
    for names, instead in {
        "train_steps single_pass": "Set train.steps or train.epochs",
        "valid_steps save_checkpoint_steps": "Set train.validate_every",
        "early_stopping early_stopping_criteria valid_metrics": (
            "Set train.criterion and train.patience"
        ),
        "keep_checkpoint": "Set train.average",
        "model_dtype apex_opt_level loss_scale": "Set train.precision",
        "seed": "Set seed",
        "gpu_ranks": "Choose a GPU with CUDA_VISIBLE_DEVICES",
        "src_vocab_size tgt_vocab_size src_words_min_frequency tgt_words_min_frequency": (
            "Set subwords.size"
        ),
        "src_seq_length tgt_seq_length src_seq_length_trunc tgt_seq_length_trunc": (
            "Set data.filters.max_subwords"
        ),
        "data transforms src_vocab tgt_vocab share_vocab default_specials decoder_start_token "
        "n_sample n_src_feats save_data dump_transforms bucket_size batch_size_multiple "
        "num_workers model_task lambda_align": "The harness prepares and batches the data itself",
        "train_from reset_optim update_vocab override_opts": (
            "Set train.start_from to a finished run, or to a checkpoint that `harness import` "
            "made a model of. An interrupted run resumes by itself"
        ),
        "save_model save_format lora_layers lora_embedding log_file tensorboard "
        "tensorboard_log_dir": "The harness keeps the checkpoints and logs itself",
    }.items()
    for name in names.split()
}
# Options of onmt_translate, and what takes their place.
_UNDER_DECODE = {
    "random_sampling_topk": "Set decode.sample=true and decode.top_k",
    "random_sampling_topp": "Set decode.sample=true and decode.top_p",
    "random_sampling_temp": "Set decode.sample=true and decode.temperature",
    "model": "To decode with several models, give decode.ensemble to `harness evaluate`",
}
_NETWORK = """encoder_type decoder_type rnn_type layers enc_layers dec_layers hidden_size heads
    enc_hid_size dec_hid_size word_vec_size src_word_vec_size tgt_word_vec_size transformer_ff
    input_feed bridge global_attention position_encoding max_relative_positions layer_norm
    add_qkvbias pos_ffn_activation_fn share_embeddings share_decoder_embeddings""".split()
# Every option that shapes a network, as an imported model may have any of them.
NETWORK_OPTIONS = [
    *_NETWORK,
    *"""position_encoding_type cnn_kernel_width norm_eps context_gate global_attention_function
    relative_positions_buckets rotary_interleave rotary_theta rotary_dim sliding_window num_experts
    num_experts_per_tok multiquery num_kv add_ffnbias parallel_residual shared_layer_norm
    generator_function coverage_attn bridge_extra_node bidir_edges state_dim n_edge_types n_node
    n_steps src_ggnn_size""".split(),
]
_FIXED = {"self_attn_type": "scaled-dot"}


class UnsupportedOptionError(UserError):
    """The option is one that `onmt_train` takes, and that a recipe cannot have."""


@cache
def known_options(command: str) -> dict[str, dict[str, Any]]:
    """For `build_vocab`, `train` or `translate`: each option's type, default and choices."""
    options: dict[str, dict[str, Any]] = read_json(SNAPSHOT_FILE)[command]
    return options


def check_recipe(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """Gives the recipe's options with their proper types, or raises a UserError."""
    checked = {name: check_option(name, value) for name, value in recipe.items()}
    _check_combination(with_defaults(checked))
    if checked.get("share_decoder_embeddings") and not _can_tie_output(with_defaults(checked)):
        log.warning("The output layer is not tied: onmt.word_vec_size differs from hidden_size.")
        checked["share_decoder_embeddings"] = False
    return checked | _FIXED


def check_option(name: str, value: Any) -> Any:
    """Gives the value with its proper type, or raises a UserError if a recipe cannot have it."""
    known = known_options("train")
    typed = _typed(name, value, known[name]) if name in known else value
    allowed = _FIXED.get(name, known.get(name, {}).get("default", False))
    if name in _BROKEN and typed != allowed:
        raise UnsupportedOptionError(
            f"onmt.{name} is broken in OpenNMT-py 3.5.1: {_BROKEN[name]}. Remove it."
        )
    if name in _SET_ELSEWHERE:
        raise UnsupportedOptionError(f"onmt.{name} cannot be set here. {_SET_ELSEWHERE[name]}.")
    if name not in known:
        raise UserError(f"Unknown key 'onmt.{name}'. {_advice(name)}")
    return typed


def check_same_network(recipe: Mapping[str, Any], theirs: Mapping[str, Any], run_id: str) -> None:
    ours, wanted = with_defaults(recipe), with_defaults(check_recipe(theirs))
    for name in _NETWORK:
        if ours[name] != wanted[name]:
            raise UserError(
                f"train.start_from: onmt.{name} is {ours[name]}, but {wanted[name]} in {run_id}. "
                "Use that run's recipe, profile and sizes."
            )


def with_defaults(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: spec["default"] for name, spec in known_options("train").items()} | dict(options)


def _advice(name: str) -> str:
    if name in known_options("translate"):
        instead = _UNDER_DECODE.get(name, "The keys under 'decode' have nothing like it")
        if name in Decoding.model_fields:
            instead = f"Set decode.{name}"
        return f"It is an option of translation. {instead}."
    return suggest(RENAMED.get(name, name), known_options("train"))


def _typed(name: str, value: Any, spec: Mapping[str, Any]) -> Any:
    if value is None and spec["default"] is None:
        return None
    values = value if spec["list"] and isinstance(value, list) else [value]
    try:
        typed: list[Any] = [_TYPES[spec["type"]].validate_python(item) for item in values]
    except ValidationError:
        raise UserError(f"onmt.{name} takes {spec['type']} values, not {value!r}.") from None
    for item in typed:
        if spec["choices"] and item not in spec["choices"]:
            advice = suggest(str(item), map(str, spec["choices"]))
            raise UserError(f"onmt.{name} cannot be {item!r}. {advice}")
    return typed if spec["list"] else typed[0]


def _size(options: Mapping[str, Any], of_both_sides: str, of_one_side: str) -> int:
    return int(options[of_both_sides] if options[of_both_sides] > 0 else options[of_one_side])


def _can_tie_output(options: Mapping[str, Any]) -> bool:
    vectors = _size(options, "word_vec_size", "tgt_word_vec_size")
    return vectors == _size(options, "hidden_size", "dec_hid_size")


def _check_combination(options: Mapping[str, Any]) -> None:
    """Refuses options on which OpenNMT-py would crash, before any data is prepared."""
    width = _size(options, "hidden_size", "dec_hid_size")
    vectors = {_size(options, "word_vec_size", f"{side}_word_vec_size") for side in ("src", "tgt")}
    depths = {_size(options, "layers", f"{side}_layers") for side in ("enc", "dec")}
    transformer = options["decoder_type"] == "transformer"
    rates = options["dropout"] + options["attention_dropout"]
    sizes = ("batch_size", "valid_batch_size", "report_every", "heads", "learning_rate")
    mistakes = {
        f"{', '.join(sizes)} must be above 0": any(options[name] <= 0 for name in sizes),
        "learning_rate_decay must be above 0, or training would go on at a rate of zero": (
            options["learning_rate_decay"] <= 0
        ),
        # OpenNMT-py would take its default in silence.
        "layers, hidden_size and word_vec_size must be above 0": any(
            options[name] < 1 and options[name] != -1
            for name in ("layers", "hidden_size", "word_vec_size")
        ),
        "enc_hid_size must equal dec_hid_size": _size(options, "hidden_size", "enc_hid_size")
        != width,
        "a Transformer's word_vec_size must equal its hidden_size": transformer
        and vectors != {width},
        "hidden_size must be a multiple of heads": transformer and width % max(options["heads"], 1),
        "brnn needs an even hidden_size": options["encoder_type"] == "brnn" and width % 2,
        "an RNN needs equal enc_layers and dec_layers": options["decoder_type"] == "rnn"
        and len(depths) > 1,
        "dropout and attention_dropout take one value each, from 0 to below 1": len(rates) != 2
        or not all(0 <= rate < 1 for rate in rates),
        "accum_count takes one value above 0, and no accum_steps": options["accum_steps"] != [0]
        or len(options["accum_count"]) != 1
        or options["accum_count"][0] < 1,
    }
    for message, made in mistakes.items():
        if made:
            raise UserError(f"onmt: {message}.")
