"""llama.cpp's server, which this starts on a free local port, with SmolLM2's weights in fp16."""

import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import requests

from benchmarks.contestants.timing import CPU_TIME, now, serve, time_decoding
from harness.support.machine import usable_threads

COMMAND = "llama-server"
# As many requests at a time as the harness sends to a server by default.
SLOTS = 4
TOKENS_IN_A_SLOT = 1024
TIMEOUT = 1800


def main(gguf: str, max_length: int, warm_up: list[Any], **task: Any) -> dict[str, Any]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    session, address = requests.Session(), f"http://127.0.0.1:{port}"
    session.trust_env = False  # No proxy.

    def ask(messages: list[Any]) -> tuple[str, bool]:
        body = {"messages": messages, "temperature": 0, "max_tokens": max_length}
        reply = session.post(f"{address}/v1/chat/completions", json=body, timeout=TIMEOUT)
        reply.raise_for_status()
        (choice,) = reply.json()["choices"]
        return choice["message"]["content"], choice["finish_reason"] == "length"

    def is_ready() -> bool:
        with suppress(requests.ConnectionError):
            return session.get(f"{address}/health", timeout=TIMEOUT).ok
        return False

    options = f"--host 127.0.0.1 --port {port} -np {SLOTS} -c {SLOTS * TOKENS_IN_A_SLOT}"
    command = [COMMAND, "-m", gguf, "-t", str(usable_threads()), *options.split()]
    with subprocess.Popen(command) as server, ThreadPoolExecutor(SLOTS) as pool:
        try:
            while not is_ready():
                if server.poll() is not None:
                    raise RuntimeError(f"{COMMAND} ended with the status {server.returncode}.")
                time.sleep(0.5)
            clock = partial(_cpu_time, server.pid) if CPU_TIME in os.environ else now
            # Each slot keeps the start of the prompts for itself, so each is warmed up.
            return time_decoding(
                lambda lines: list(pool.map(ask, lines)),
                warm_up=warm_up * SLOTS,
                clock=clock,
                **task,
            )
        finally:
            server.kill()


def _cpu_time(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    serve(main)
