"""The one way to load a Hugging Face model: quietly, at one commit, and with none of its code."""

import importlib.util
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.support.errors import UserError
from harness.support.files import digest
from harness.support.identity import model_identity
from harness.support.machine import NEWER_TORCH, has_current_torch, installed_version, torch_version
from harness.support.pins import Pins
from harness.support.workarounds import accept_autocast_device

log = logging.getLogger(__name__)

_ENVIRONMENT = {
    # On a GPU it would download kernels from the hub, which an offline job cannot.
    "USE_HUB_KERNELS": "0",
    # Given a .bin checkpoint, it would start a thread that asks the hub to convert it.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
}
# transformers takes the first of these formats that a model has.
_WEIGHTS = (".safetensors", ".bin")
_COMMIT = re.compile("[0-9a-f]{40}")


def import_transformers(needed_by: str = "A pretrained model", also: str = "transformers") -> Any:
    """Gives the module. An error names `needed_by` if it, or the package `also`, is missing."""
    for package in ("transformers", also):
        if importlib.util.find_spec(package) is None:
            extra = "pretrained" if also == "transformers" else "meaning"
            raise UserError(
                f"{needed_by} needs {package}. Install the harness with its extra, as in "
                f"`pip install '.[{extra}]'`."
            )
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if torch_version() < (2, 4):
        accept_autocast_device()
    return transformers


@dataclass(frozen=True)
class ModelFiles:
    """One version of a model. Two are equal if they hold the same, so they can key a cache."""

    name: str
    # The commit of a model on the hub, or the checksum of a folder.
    version: str
    offline: bool = field(compare=False)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of every `from_pretrained`."""
        revision = {"revision": self.version} if _COMMIT.fullmatch(self.version) else {}
        return {"local_files_only": self.offline, "trust_remote_code": False, **revision}

    @property
    def weight_options(self) -> dict[str, Any]:
        """An old torch cannot read .bin weights safely, and config.json could name a kernel."""
        formats = {} if has_current_torch() else {"use_safetensors": True}
        return self.options | formats | {"attn_implementation": None}

    def config(self) -> Any:
        return self._load("AutoConfig", **self.options)

    def tokeniser(self) -> Any:
        return self._load("AutoTokenizer", **self.options)

    def model(self, kind: str, config: Any = None, **options: Any) -> Any:
        """`kind` names one of transformers' classes, such as AutoModelForCausalLM."""
        return self._load(kind, config=config or self.config(), **self.weight_options, **options)

    def _load(self, kind: str, **options: Any) -> Any:
        transformers = import_transformers(f"'{self.name}'")
        with explaining(self.name):
            return getattr(transformers, kind).from_pretrained(self.name, **options)


@dataclass(frozen=True)
class Hub:
    """Finds models by name. With `pins`, a name keeps the commit that it had when first used."""

    offline: bool = False
    pins: Pins = field(default_factory=Pins)
    # The judges' servers that the user chose, and that may therefore have the text and the API key.
    named_servers: frozenset[str] = frozenset()

    def find(self, name: str | Path) -> ModelFiles:
        """`name` is a folder, or a model on the hub as `owner/model` or `owner/model@revision`."""
        if Path(name).is_dir():
            return ModelFiles(str(name), digest(model_identity(name)), offline=True)
        repository, _, revision = (name := str(name)).partition("@")
        commit = self.pins.get(name) or self.pins.keep(name, self._look_up(repository, revision))
        return ModelFiles(repository, commit, self.offline)

    def _look_up(self, repository: str, revision: str) -> str:
        """Without a revision, a model that has been downloaded already is taken as it is."""
        import_transformers(f"'{repository}'")
        from huggingface_hub import hf_hub_download

        def snapshot(offline: bool) -> Path:
            path = hf_hub_download(
                repository, "config.json", revision=revision or None, local_files_only=offline
            )
            return Path(path).parent

        folder = None
        with explaining(repository):
            with suppress(FileNotFoundError):
                folder = None if revision else snapshot(offline=True)
            folder = folder or snapshot(self.offline)
        if not (self.offline or any(path.suffix in _WEIGHTS for path in folder.iterdir())):
            _announce_download(repository, folder)
        return folder.name


def _announce_download(repository: str, snapshot: Path) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, model_info

    size, commit = "of unknown size", snapshot.name
    with suppress(Exception):  # If the hub is out of reach, the download itself will say so.
        names = [f.rfilename for f in model_info(repository, revision=commit).siblings or []]
        found = ([n for n in names if n.endswith(kind) and "/" not in n] for kind in _WEIGHTS)
        urls = (hf_hub_url(repository, n, revision=commit) for n in next(filter(None, found)))
        size = f"{sum(get_hf_file_metadata(url).size or 0 for url in urls) / 1e9:.2f} GB"
    log.info("Downloading %s, %s, to %s.", repository, size, snapshot.parents[2])


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Turns a library's failure to load a model into a message with the remedy."""
    try:
        yield
    except (OSError, ValueError) as error:
        said = str(error).strip().partition("\n")[0]
        if "custom code" in said:
            cause = "it needs Python code of its own, which the harness never runs."
        elif "safetensors" in str(error) and not has_current_torch():
            cause = (
                f"it has no .safetensors weights here, and torch {installed_version('torch')} "
                f"cannot read others safely. {NEWER_TORCH}"
            )
        elif "does not recognize this architecture" in said:
            cause = f"transformers {installed_version('transformers')} is too old. {NEWER_TORCH}"
        else:
            cause = (
                f"{said} Check the name. For a machine with no internet, first run "
                "`harness corpora fetch --for EXPERIMENT` on one that has it."
            )
        raise UserError(f"Cannot load '{name}': {cause}") from None
