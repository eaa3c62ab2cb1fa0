"""Loading models and tokenisers with transformers, from the hub or a folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.support.errors import UserError, suggest
from harness.support.huggingface import Hub, import_transformers
from harness.systems.pretrained.settings import Pretrained
from harness.systems.training.precision import DTYPES

transformers = import_transformers()
ON_DISK = Hub(offline=True)


def load_tokeniser(name: str | Path, hub: Hub = ON_DISK) -> Any:
    return hub.find(name).tokeniser()


def load_model(name: str | Path, hub: Hub = ON_DISK, **settings: Any) -> Any:
    """Loads a model in fp32. `settings` replace those of its configuration."""
    return load_any_model(name, hub, settings, "fp32")


def load_any_model(
    name: str | Path, hub: Hub, settings: Mapping[str, Any], precision: str | None
) -> Any:
    """A decoder-only model comes in `precision`, or else as it is stored. Others come in fp32."""
    files = hub.find(name)
    config = files.config()
    for key in settings.keys() - config.to_dict().keys():
        advice = suggest(key, config.to_dict())
        raise UserError(f"pretrained.config: '{name}' has no setting '{key}'. {advice}")
    config.update(dict(settings))
    if config.is_encoder_decoder:
        return files.model("AutoModelForSeq2SeqLM", config).float()
    kind = type(config)
    # transformers would make a causal model of BERT, which then sees the tokens that it predicts.
    is_an_encoder = kind in transformers.MODEL_FOR_MASKED_LM_MAPPING
    if is_an_encoder or kind not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        raise UserError(
            f"'{name}' is neither a sequence-to-sequence model nor a decoder-only one. "
            "Check pretrained.model."
        )
    return files.model("AutoModelForCausalLM", config, dtype=DTYPES.get(precision or "", "auto"))


def set_language(tokeniser: Any, settings: Pretrained, language: str) -> None:
    """Sets a multilingual tokeniser's language, which would otherwise be English."""
    if not hasattr(tokeniser, "src_lang"):
        if settings.language_code:
            raise UserError(f"{settings.model} has no language codes. Remove the language_code.")
        return
    codes = list(getattr(tokeniser, "lang_code_to_id", None) or tokeniser.all_special_tokens)
    fitting = [code for code in codes if code.partition("_")[0] == language]
    code = settings.language_code or (fitting[0] if len(fitting) == 1 else language)
    if code not in codes:
        raise UserError(
            f"{settings.model} has no language code '{code}'. "
            f"Set pretrained.language_code. {suggest(code, codes)}"
        )
    tokeniser.src_lang = tokeniser.tgt_lang = code
