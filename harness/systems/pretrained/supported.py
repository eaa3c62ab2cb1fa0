"""What each family of fine-tuned models can do. This imports no torch, and needs no network."""

from contextlib import suppress
from pathlib import Path

from harness.config.decoding import Decoding
from harness.config.schema import Experiment
from harness.support.errors import UserError
from harness.support.files import read_json
from harness.support.huggingface import Hub
from harness.systems.decoding.choice import check_decoder


def check_decoding(decoding: Decoding) -> None:
    """Refuses settings that cannot work, before the model is trained."""
    if decoding.length_penalty == "wu":
        raise UserError("transformers has no length penalty 'wu'. Set it to avg or none.")
    check_decoder(decoding)


def check_family(experiment: Experiment, decoding: Decoding, is_decoder_only: bool) -> None:
    """Refuses the settings that only the other family of models can follow."""
    if not is_decoder_only:
        if decoding.revisions:
            raise UserError(
                "decode.revisions needs a prompted model or a decoder-only one, and this is a "
                "sequence-to-sequence model. Leave it out."
            )
    elif decoding.decoder == "ctranslate2" or decoding.precision == "int8":
        raise UserError(
            "A decoder-only model runs in transformers, and not in CTranslate2 or int8. "
            "Leave out decode.decoder, decode.precision and --format ctranslate2."
        )
    elif experiment.train.copy_steps:
        raise UserError("A decoder-only model has no copying phase. Set train.copy_steps=0.")


def is_decoder_only_on_disk(name: str, hub: Hub) -> bool | None:
    """Reads the model's `config.json`. Gives None if that is not on this machine yet."""
    path: object = Path(name, "config.json")
    with suppress(ImportError, OSError, ValueError, AttributeError):  # Loading it will say why.
        if not Path(name).is_dir():
            from huggingface_hub import try_to_load_from_cache

            repository, _, revision = name.partition("@")
            revision = hub.pins.get(name) or revision or "main"
            path = try_to_load_from_cache(repository, "config.json", revision=revision)
        if isinstance(path, str | Path):
            return not read_json(Path(path)).get("is_encoder_decoder")
    return None
