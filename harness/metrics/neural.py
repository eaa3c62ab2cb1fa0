"""Loading the pretrained models that judge text."""

from functools import cache
from typing import Any, Literal

from harness.errors import UserError
from harness.huggingface import import_transformers

Kind = Literal["AutoModel", "AutoModelForCausalLM", "AutoModelForSequenceClassification"]


@cache
def load(model: str, kind: Kind, offline: bool) -> tuple[Any, Any]:
    """Its tokeniser, and the model. That stays on the CPU until it is used."""
    transformers = import_transformers(f"'{model}'")
    try:
        tokeniser = transformers.AutoTokenizer.from_pretrained(model, local_files_only=offline)
        network = getattr(transformers, kind).from_pretrained(model, local_files_only=offline)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load '{model}', which is to judge the text: {str(error).splitlines()[0]} "
            "Check the name, or load it once on a machine with internet."
        ) from None
    return tokeniser, network
