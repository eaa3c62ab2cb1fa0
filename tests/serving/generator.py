"""A plug-in generator that records its calls, and waits, refuses or fails when a text says so."""

import json
import threading
import time
from pathlib import Path

from harness import UserError
from harness.plugins import Candidate

SECRET = "/home/ann/key-1234"


class Recording:
    def __init__(self):
        self.record("loaded")

    def generate(self, requests, decoding):
        sources = [request.source for request in requests]
        self.record(sources)
        while "Hold." in sources and Path("hold").exists():
            time.sleep(0.01)
        if "Crash." in sources:
            raise KeyError(SECRET)
        if "Complain." in sources:
            raise UserError(f"{SECRET} is missing.")
        return [[self.rewrite(request)] for request in requests]

    def rewrite(self, request):
        if "secret" in request.source:
            return Candidate(request.source, None, "refused")
        options = " ".join(f"{name} {value:g}" for name, value in request.controls.items())
        return Candidate(request.source.replace("big", "enormous").replace("options", options))

    def record(self, call):
        with open("calls.jsonl", "a", encoding="utf-8") as file:
            print(json.dumps([threading.get_ident(), call]), file=file)
