"""Reading a sweep's file, and listing the settings of each of its runs."""

import os
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_config_path

from harness.config.documents import find_document, is_path, name_of, read_document
from harness.config.records import validate
from harness.config.schema import Profile
from harness.config.sweep import VARIANT, Resources, Sweep, named
from harness.experiments.loading import check_profile
from harness.support.errors import UserError
from harness.support.gpus import FIRST_GPUS_WITH_BF16, survey


class Variant(NamedTuple):
    """One run of a sweep, before it is planned."""

    experiment: str
    # What sets this run apart: its seed, the swept keys, and its experiment if there are several.
    swept: dict[str, Any]
    overrides: dict[str, Any]
    # `swept` with the user's names in place of what they name, if there are any.
    shown: dict[str, Any] | None = None


class LoadedSweep(NamedTuple):
    sweep: Sweep
    profile: Profile
    # The folder of the sweep's file, from which its paths count.
    folder: Path
    variants: Sequence[Variant]


def load_sweep(name: str, profile: str | None, site: Path | None, on_slurm: bool) -> LoadedSweep:
    """Reads the sweep of that name or path. `site` is a file of the cluster's settings."""
    path = find_document("experiments", name)
    document = read_document(path)
    if "base" not in document:
        raise UserError(
            f"{path} is not a sweep: it names no 'base' experiment. See docs/cluster.md."
        )
    for key in sorted(document.keys() & Resources.model_fields.keys()):
        raise UserError(f"{path}: '{key}' belongs under 'resources'.")
    sweep = validate(Sweep, {"name": name_of(path), "select": {}} | document, str(path))
    return resolve_sweep(sweep, profile, site, path, on_slurm)


def resolve_sweep(
    sweep: Sweep, profile: str | None, site: Path | None, path: Path, on_slurm: bool
) -> LoadedSweep:
    """Fills in the site's resources, the profile and the precision, and lists the sweep's runs."""
    if not (profile := profile or sweep.profile):
        raise UserError(f"{path} names no 'profile'. Add one, or give --profile.")
    size = check_profile(profile)
    resources = site_settings(site).under(sweep.resources)
    gpus = int(size == "paper") if resources.gpus is None else resources.gpus
    precision = sweep.precision or _shared_precision(bool(gpus), on_slurm)
    if precision == "fp16" and not gpus:
        raise UserError(f"{path}: precision fp16 needs resources.gpus: 1.")
    settled = {
        "base": tuple(str(path.parent / b) if is_path(b) else b for b in sweep.base),
        "resources": resources.model_copy(update={"gpus": gpus}),
        "precision": precision,
    }
    sweep = sweep.model_copy(update=settled)
    return LoadedSweep(sweep, size, path.parent, list(_expand(sweep)))


def _shared_precision(wants_gpu: bool, on_slurm: bool) -> str | None:
    """A cluster's nodes differ, so one precision is fixed. None leaves each experiment's own."""
    if on_slurm:
        return "bf16" if wants_gpu else "fp32"
    has_bf16 = all(gpu.capability >= FIRST_GPUS_WITH_BF16 for gpu in survey().usable)
    return "bf16" if wants_gpu and has_bf16 else None


def _expand(sweep: Sweep) -> Iterator[Variant]:
    axes = sweep.grid | ({"seed": list(sweep.seeds)} if sweep.seeds else {})
    shared: dict[str, Any] = {"train.precision": sweep.precision} if sweep.precision else {}
    shared |= {} if sweep.track is None else {"track": list(sweep.track)}
    cells = product(*map(named, axes.values()))
    for base, (name, listed), cell in product(sweep.base, named(sweep.runs), cells):
        own = listed | {key: value for key, (_, value) in zip(axes, cell, strict=True)}
        labels = {key: label or value for key, (label, value) in zip(axes, cell, strict=True)}
        name = name or listed.get("name")
        experiment = Path(base).stem if is_path(base) else base
        which = {"experiment": experiment} if len(sweep.base) > 1 else {}
        shown = which | ({VARIANT: name} if name else listed) | labels
        swept = which | own
        yield Variant(
            base, swept, sweep.overrides | own | shared, None if shown == swept else shown
        )


def site_file() -> Path:
    return user_config_path("harness") / "site.yaml"


def site_settings(given: Path | None) -> Resources:
    path = Path(given or os.environ.get("HARNESS_SITE") or site_file())
    if path == site_file() and not path.exists():
        return Resources()
    return validate(Resources, read_document(path), str(path))
