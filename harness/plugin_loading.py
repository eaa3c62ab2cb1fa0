"""Importing the user's own code, which is named as `module:object`.

The module is a file or a package in the working folder, or an installed package.
"""

import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.errors import UserError, suggest
from harness.files import copy_file

# A run and an exported model keep copies of their plug-ins' source files in this subfolder.
PLUGINS_FOLDER = "plugins"


def is_plugin(name: str) -> bool:
    return ":" in name


def short_name(name: str) -> str:
    """Gives `commas` for `mine:commas`, and a built-in name as it is."""
    return name.rpartition(":")[2]


def check_reference(reference: str) -> str:
    """Raises a ValueError unless the text has the form `module:object`. It imports nothing."""
    module, _, name = reference.partition(":")
    if module.endswith(".py") or not all(map(str.isidentifier, [*module.split("."), name])):
        raise ValueError(f"name a plug-in as module:object, as in mine:commas, not '{reference}'.")
    return reference


def load_plugin(reference: str, kind: Any, expected: str, folder: Path | None = None) -> Any:
    """Imports the object, which must be an instance of `kind`; `expected` says so in words.

    A source file in `folder` is preferred to one in the working folder.
    """
    module_name, _, name = reference.partition(":")
    if path := _own_file(reference, folder):
        module = _run_source(path, path.read_bytes())
    else:
        _installed_file(reference)
        module = importlib.import_module(module_name)
    if not hasattr(module, name):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise UserError(f"{module.__file__} has no '{name}'. {suggest(name, public)}")
    if not isinstance(plugin := getattr(module, name), kind):
        raise UserError(f"{reference} must be {expected}. See docs/extending.md.")
    return plugin


def source_hash(reference: str) -> str:
    """Identifies the plug-in's source file, so that editing it changes the keys of its stages."""
    path = _own_file(reference) or _installed_file(reference)
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def copy_sources(references: Iterable[str], destination: Path, folder: Path | None = None) -> None:
    """Copies the plug-ins that are single files. A package must be installed where it is used."""
    for path in filter(None, (_own_file(reference, folder) for reference in references)):
        copy_file(path, destination / PLUGINS_FOLDER / path.name)


def _own_file(reference: str, folder: Path | None = None) -> Path | None:
    try:
        name = check_reference(reference).partition(":")[0]
    except ValueError as error:
        raise UserError(f"Cannot import it: {error}") from None
    # The plug-in may import its neighbours, and the `harness` script does not search here.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    candidates = (base.absolute() / f"{name}.py" for base in (folder, Path.cwd()) if base)
    return next(filter(Path.is_file, candidates), None)


def _installed_file(reference: str) -> Path:
    name = reference.partition(":")[0]
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError:
        spec = None
    if not (spec and spec.has_location and spec.origin):
        raise UserError(f"{reference}: there is no {name}.py in {Path.cwd()}, and no such package.")
    return Path(spec.origin)


@cache
def _run_source(path: Path, source: bytes) -> ModuleType:
    """Unlike `import`, this sees an edit made in a notebook, and tells two mine.py files apart."""
    module = ModuleType(f"{path.stem}_{hashlib.sha256(source).hexdigest()[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec"), vars(module))
    return module
