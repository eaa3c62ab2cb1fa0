"""The routes of the HTTP server."""

import asyncio
import queue
from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.requests import ClientDisconnect

from harness.report.html import render
from harness.rewriting.results import RewrittenLine, RewrittenText
from harness.serving.batching import Batcher
from harness.serving.requests import read_request
from harness.support.errors import RunError, UserError
from harness.text.edits import differences

# The page may call only its own server, and no other page may put it in a frame.
PAGE_POLICY = "default-src 'unsafe-inline' data:; connect-src 'self'; frame-ancestors 'none'"
# An error may quote the value that was wrong, which can be as long as the request.
MAX_ERROR_CHARACTERS = 500


def create_app(batcher: Batcher, description: dict[str, Any], hosts: Sequence[str]) -> FastAPI:
    """`description` says what the model can be asked for, and `hosts` are the server's names."""
    # Without a schema there are no documentation pages, whose scripts come from another host.
    app = FastAPI(openapi_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    page = render("harness.serving", "page.html", **description)

    @app.get("/")
    async def show_page() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": PAGE_POLICY})

    @app.get("/health")
    async def health() -> Response:
        return JSONResponse({"status": "ok", "waiting": batcher.waiting, **description})

    @app.post("/rewrite")
    async def rewrite(request: Request) -> Response:
        try:
            future = batcher.submit(await read_request(request))
            results = await _unless_disconnected(request, asyncio.wrap_future(future))
        except UserError as error:
            raise HTTPException(422, str(error)[:MAX_ERROR_CHARACTERS]) from None
        except RunError as error:
            raise HTTPException(500, str(error)) from None
        except queue.Full:
            raise HTTPException(503, "Too many requests are waiting. Try again later.") from None
        except ClientDisconnect:
            return Response(status_code=400)
        return JSONResponse({"results": list(map(_text_record, results))})

    return app


async def _unless_disconnected(
    request: Request, results: asyncio.Future[list[RewrittenText]]
) -> list[RewrittenText]:
    """Waits for the results, or cancels the request if its caller hangs up first."""
    disconnect: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    await asyncio.wait([results, disconnect], return_when=asyncio.FIRST_COMPLETED)
    disconnect.cancel()
    if results.cancel():
        raise ClientDisconnect
    return results.result()


def _text_record(text: RewrittenText) -> dict[str, Any]:
    return _record(text) | {"units": list(map(_unit_record, text.units))}


def _unit_record(unit: RewrittenLine) -> dict[str, Any]:
    return _record(unit) | {"reason": unit.reason, "changes": differences(unit.source, unit.output)}


def _record(result: RewrittenText | RewrittenLine) -> dict[str, Any]:
    return {"source": result.source, "output": result.output, "incident": result.incident}
