"""Reads the body of `POST /rewrite`, and refuses one that is oversized or malformed."""

import json
from codecs import BOM_UTF8
from typing import Self

from fastapi import HTTPException, Request
from pydantic import ConfigDict, Field, model_validator
from pydantic_core import from_json

from harness.config.controls import AskedValues
from harness.config.records import Record, validate
from harness.support.errors import UserError

MAX_TEXTS = 1000
MAX_CHARACTERS = 100_000
# This has room for that many characters, even if JSON escapes each of them.
MAX_BODY_BYTES = 2_000_000


class RewriteRequest(Record):
    model_config = ConfigDict(strict=True)

    texts: list[str] = Field(fail_fast=True)
    level: str | None = None
    strength: str | None = None
    controls: AskedValues | None = None
    paragraphs: bool = False

    @model_validator(mode="after")
    def _texts_are_lines(self) -> Self:
        for number, text in enumerate(self.texts, 1):
            if not self.paragraphs and ("\n" in text or "\r" in text):
                raise ValueError(
                    f"text {number} has a line break. Send one sentence in each text, or set "
                    "paragraphs to true."
                )
        return self

    @property
    def options(self) -> str:
        """All but the texts, in a form that is equal for requests that can share a batch."""
        return json.dumps(self.model_dump(exclude={"texts"}), sort_keys=True)


async def read_request(request: Request) -> RewriteRequest:
    # A browser lets a page send other content types to any server, without asking that server.
    content_type = request.headers.get("content-type", "").partition(";")[0]
    if content_type.strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    try:
        fields = from_json((await _read_body(request)).removeprefix(BOM_UTF8))
    except ValueError as error:
        raise HTTPException(400, f"The request is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(fields, dict):
        raise UserError('The request must be an object, as in {"texts": ["A sentence."]}.')
    asked = validate(RewriteRequest, fields, "The request")
    _check_size(len(asked.texts), MAX_TEXTS, "texts")
    _check_size(sum(map(len, asked.texts)), MAX_CHARACTERS, "characters")
    return asked


async def _read_body(request: Request) -> bytearray:
    """Stops reading at the limit. Starlette's own limit gives an error that does not name it."""
    _check_size(int(request.headers.get("content-length", 0)), MAX_BODY_BYTES, "bytes")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        _check_size(len(body), MAX_BODY_BYTES, "bytes")
    return body


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise HTTPException(413, f"The request is over the limit of {limit:,} {unit}. Split it.")
