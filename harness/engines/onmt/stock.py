"""OpenNMT-py, imported so that its last release works quietly on any torch since 2.2."""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.config.documents import dump_yaml
from harness.engines.onmt import safe_loading
from harness.files import write_text

warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.", FutureWarning)
# It imports these for transforms that we never use, which takes a second.
_UNUSED = {"spacy", "fasttext", "ahocorasick"} - sys.modules.keys()
sys.modules.update({name: ModuleType(name) for name in _UNUSED})

import onmt.bin.build_vocab  # noqa: E402
import onmt.bin.train  # noqa: E402
import onmt.bin.translate  # noqa: E402

for _name in _UNUSED:
    del sys.modules[_name]

__all__ = ["onmt", "parse_options"]

safe_loading.allow_options()


def parse_options(command: str, configuration: dict[str, Any]) -> argparse.Namespace:
    """What the stock command would make of this YAML, except that unknown keys are an error."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "options.yaml")
        write_text(path, dump_yaml(configuration))
        parser = getattr(onmt.bin, command)._get_parser()
        options: argparse.Namespace = parser.parse_args(["-config", str(path)])
    options.config = None  # It would end up in the checkpoints.
    return options
