"""Loading models and tokenisers with transformers, from the hub or a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.config.pretrained import Pretrained
from harness.errors import UserError, suggest
from harness.huggingface import import_transformers

transformers = import_transformers()


@contextmanager
def _explaining(name: str | Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load '{name}' as a sequence-to-sequence model: {str(error).splitlines()[0]} "
            "Check pretrained.model, or run `harness corpora fetch --for EXPERIMENT` where there "
            "is internet."
        ) from None


def load_tokeniser(name: str | Path, offline: bool = True) -> Any:
    with _explaining(name):
        return transformers.AutoTokenizer.from_pretrained(name, local_files_only=offline)


def load_model(name: str | Path, offline: bool = True, **settings: Any) -> Any:
    """Loads a model in fp32. `settings` replace those of its configuration."""
    with _explaining(name):
        config = transformers.AutoConfig.from_pretrained(name, local_files_only=offline)
        for key in settings.keys() - config.to_dict().keys():
            advice = suggest(key, config.to_dict())
            raise UserError(f"pretrained.config: '{name}' has no setting '{key}'. {advice}")
        config.update(settings)
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            name, config=config, local_files_only=offline
        )
    return model.float()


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
