"""The work of `harness corpora`: listing, checking and downloading corpora."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.config.documents import available
from harness.corpora.catalogue import Split, load_corpus
from harness.experiments.loading import PROFILES, check_profile, load_experiment, pinned_profile
from harness.rewriting.building import build_chooser
from harness.runs.fetching import fetch_annotators, fetch_checking_models
from harness.runs.teachers import find_teacher
from harness.stages.splits import find_splits, resolve_language
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.systems.kinds import build_system


class SplitCheck(NamedTuple):
    state: Literal["sound", "missing", "damaged"]
    examples: int | None = None
    problem: str | None = None


def describe_corpora(workspace: Workspace) -> dict[str, dict[str, Any]]:
    """Gives each corpus's description, and which of its splits are on this machine."""
    described = {}
    for name in available("corpora"):
        corpus = load_corpus(name)
        lacks = {role: corpus.split(role).missing_files(workspace) for role in corpus.split_names()}
        described[name] = {
            **corpus.manifest.model_dump(include={"description", "language", "licence", "credit"}),
            "here": [role for role, files in lacks.items() if not files],
            "missing": [role for role, files in lacks.items() if files],
        }
    return described


def check_corpora(names: Sequence[str] | None, workspace: Workspace) -> dict[str, SplitCheck]:
    """Verifies and reads each split of these corpora, or of all."""
    splits = {split.name: split for name in names or available("corpora") for split in _given(name)}
    return {name: _check(split, workspace) for name, split in splits.items()}


def fetch_corpus(name: str, workspace: Workspace) -> list[Path]:
    """Downloads the corpus's missing files, and gives the paths of all."""
    return [file.path(workspace) for split in _given(name) for file in split.files]


def fetch_experiment(name: str, profile: str | None, workspace: Workspace) -> list[Path]:
    """Downloads for every profile unless one is named, since another machine may train."""
    chosen = check_profile(profile) if profile else pinned_profile(name)
    files, hub = [], workspace.hub
    for size in [chosen] if chosen else PROFILES:
        experiment = load_experiment(name, size)
        splits = find_splits(experiment)
        files += [file.path(workspace) for split in splits for file in split.files]
        language = resolve_language(experiment, splits)
        system = build_system(experiment, language=language, hub=hub)
        fetch_annotators(system, workspace)
        system.fetch()
        fetch_checking_models(experiment, language, hub)
        if teacher := find_teacher(experiment, workspace)[1]:
            # Its examples are drawn from its own validation set.
            if teacher.stages and (valid := find_splits(teacher.system.experiment).valid):
                files += [file.path(workspace) for file in valid.files]
            fetch_annotators(teacher.system, workspace)
            if not teacher.system.is_trained:
                teacher.system.fetch()
            build_chooser(teacher.system, teacher.decoding)
    return files


def _given(name: str) -> list[Split]:
    corpus = load_corpus(name)
    return [corpus.split(role) for role in corpus.manifest.splits]


def _check(split: Split, workspace: Workspace) -> SplitCheck:
    if split.missing_files(workspace):
        return SplitCheck("missing")
    try:
        return SplitCheck("sound", examples=len(split.read(workspace).examples))
    except UserError as error:
        return SplitCheck("damaged", problem=str(error))
