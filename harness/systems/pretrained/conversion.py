"""Converting a fine-tuned model for CTranslate2."""

from pathlib import Path
from typing import Any

from harness.support.files import read_json
from harness.systems.decoding.ctranslate2 import SpecialTokens
from harness.systems.pretrained import hub
from harness.systems.pretrained.segmenter import PretrainedSegmenter

# The model types whose converted outputs have been compared with transformers' own.
CONVERTIBLE = ("t5", "bart", "mbart")


def why_unconvertible(checkpoint: Path) -> str | None:
    kind = read_json(checkpoint / "config.json")["model_type"]
    return None if kind in CONVERTIBLE else f"it is checked only for {', '.join(CONVERTIBLE)}"


def convert(checkpoint: Path, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, *_: Any, **__: Any) -> Any:
            model = hub.load_model(checkpoint)
            # True of every mBART and of no BART, and not always stated.
            model.config.normalize_before = model.config.model_type != "bart"
            return model

        def _load(self) -> Any:
            spec = super()._load()
            spec.config.decoder_start_token = None  # It comes as a prefix.
            return spec

    Converter(str(checkpoint)).convert(str(folder))


def special_tokens(checkpoint: Path, segmenter: PretrainedSegmenter) -> SpecialTokens:
    tokeniser, generation = segmenter.tokeniser, read_json(checkpoint / "generation_config.json")
    before, after = map(tokeniser.convert_ids_to_tokens, segmenter.source_frame)
    start = [generation["decoder_start_token_id"], *segmenter.target_frame.before]
    return SpecialTokens(
        before,
        after,
        tokeniser.convert_ids_to_tokens(start),
        tokeniser.eos_token,
        not_text=set(tokeniser.all_special_tokens),
        banned=segmenter.controls,
    )
