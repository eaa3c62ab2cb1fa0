"""Loads a model, opens the port, and serves until the process is stopped."""

import logging
import os
import socket
from collections.abc import Callable
from ipaddress import ip_address
from threading import Thread
from typing import NoReturn

import uvicorn

from harness.rewriting.model import Model
from harness.serving.app import create_app
from harness.serving.batching import Batcher
from harness.support.errors import UserError

log = logging.getLogger(__name__)

LOCAL_NAMES = ("localhost", "127.0.0.1", "[::1]")
WARM_UP_TEXT = "The old man walked slowly to the river."


def serve(load_model: Callable[[], Model], name: str, host: str, port: int) -> NoReturn:
    """The model stays in the thread that loaded it, where Ctrl-C can interrupt it."""
    _listen(host, port).close()  # Refuses a port that is in use before the slow loading.
    model = load_model()
    # A model reads its weights, or first calls its server, only when it is given a text.
    model.results([WARM_UP_TEXT])
    description = {
        "model": name,
        "levels": model.levels,
        "strengths": model.strengths,
        "controls": model.controls,
    }
    listener, batcher = _listen(host, port), Batcher(model)
    address, port = listener.getsockname()[:2]
    url_host = f"[{address}]" if ":" in address else address
    if ip_address(address).is_loopback:
        # Another site could otherwise reach this server by pointing its own name at this machine.
        hosts = [*LOCAL_NAMES, host, url_host]
    else:
        hosts = ["*"]
        log.warning(
            "There is no authentication or encryption: anyone who can reach this port can use the "
            "model. Leave out --host to serve this machine only."
        )
    config = uvicorn.Config(
        create_app(batcher, description, hosts), log_config=None, access_log=False
    )
    Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
    log.info("Serving %s at http://%s:%d (Ctrl-C stops it).", name, url_host, port)
    batcher.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise UserError(f"'{host}' names no machine. Give --host an address of this one.") from None
    except OSError as error:
        raise UserError(
            f"Cannot serve on port {port} of {host}: {os.strerror(error.errno or 0).lower()}. "
            "Choose another --port or --host."
        ) from None
