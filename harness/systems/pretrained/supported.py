"""What each family of fine-tuned models can do. Importing this loads no torch."""

from typing import Any

from harness.config.decoding import Decoding
from harness.config.schema import Experiment
from harness.support.errors import UserError
from harness.systems.decoding.choice import check_decoder


def check_decoding(decoding: Decoding) -> None:
    """Refuses settings that cannot work, before the model is trained."""
    if decoding.length_penalty == "wu":
        raise UserError("transformers has no length penalty 'wu'. Set it to avg or none.")
    check_decoder(decoding)


def check_precision(config: Any, key: str, precision: str) -> None:
    """Refuses fp16 for a model that may overflow. T5 clamps its values, so no score shows it."""
    from harness.systems.training.precision import fits_fp16

    if precision == "fp16" and not fits_fp16(config):
        raise UserError(
            f"A model of the type {config.model_type} would overflow in fp16. "
            f"Leave out {key}, or set it to bf16 or fp32."
        )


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
