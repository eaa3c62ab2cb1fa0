"""The schema that names a language model, and says how to reach it."""

from pathlib import Path
from typing import ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from harness.config.records import Record

API_KEY_VARIABLE = "OPENAI_API_KEY"
# These decide how a server is asked, and not what it answers.
CONNECTION_KEYS = ("concurrency", "timeout", "retries")


class ModelAccess(Record):
    # Where these keys stand in an experiment, for messages.
    section: ClassVar[str] = "prompted"

    model: str = Field(min_length=1)
    """The [model to prompt](prompted.md): a Hugging Face name or a folder, or with `server` the
    name that the server knows it by. Nothing is trained."""
    server: str | None = None
    """The address of an [OpenAI-compatible server](prompted.md#a-server), as
    `http://localhost:8000/v1`. By default, the model is loaded with transformers."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """The number format of a model that transformers loads. `auto` is bf16 on Ampere and later
    GPUs and on processors that have it, fp16 for a decoder-only model on older GPUs, and otherwise
    fp32."""
    request: dict[str, JsonValue] = {}
    """Further fields for each request to a server, as `{min_p: 0}`. `null` leaves a field out."""
    concurrency: PositiveInt = 4
    """The most requests that wait for a server's answer at one time."""
    timeout: PositiveFloat = 120
    """The number of seconds to wait for a server's answer, and for a server that is still loading,
    cannot be reached or has set a rate limit."""
    retries: NonNegativeInt = 4
    """How often a request is repeated after a time-out, an error of the server or an answer that
    broke off. Then the command stops, and keeps the answers that it has. With 0, it does not wait
    for a busy server either."""

    @field_validator("server")
    @classmethod
    def _check_server(cls, address: str | None) -> str | None:
        if address is None:
            return None
        parts = urlsplit(address)
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                "the address is stored with the run, so it may hold no password or query. "
                f"Put the API key in the environment variable {API_KEY_VARIABLE}."
            )
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("write a whole address, as http://localhost:8000/v1.")
        return address.rstrip("/")

    @field_validator("request")
    @classmethod
    def _check_request(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in sorted(fields.keys() & {"model", "messages", "stream", "n"}):
            raise ValueError(f"the harness sets '{name}' itself. Leave it out.")
        return fields

    @property
    def how_to_name_server(self) -> str:
        """What a user adds to a command, to trust the server of a saved run."""
        return f"{self.section}.server={self.server}"

    @property
    def model_name(self) -> str:
        """The model as a report names it: a folder goes by its last part."""
        return Path(self.model).name if Path(self.model).is_absolute() else self.model
