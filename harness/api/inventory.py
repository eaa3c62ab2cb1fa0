"""Which corpora are on this machine, whether they are sound, and fetching the rest."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.api.fetching import fetch_annotators, fetch_judges
from harness.config.documents import available
from harness.config.loading import PROFILES, check_profile, load_experiment, pinned_profile
from harness.corpora.archive import Archive
from harness.corpora.catalogue import Split, load_corpus
from harness.errors import UserError
from harness.pipeline.plan import engine_for, find_splits, settle_language


class SplitCheck(NamedTuple):
    state: Literal["sound", "missing", "damaged"]
    examples: int | None = None
    problem: str | None = None


def describe_corpora(archive: Archive) -> dict[str, dict[str, Any]]:
    described = {}
    for name in available("corpora"):
        corpus = load_corpus(name)
        lacks = {role: corpus.split(role).missing_files(archive) for role in corpus.split_names()}
        described[name] = {
            **corpus.manifest.model_dump(include={"description", "language", "licence", "credit"}),
            "here": [role for role, files in lacks.items() if not files],
            "missing": [role for role, files in lacks.items() if files],
        }
    return described


def check_corpora(names: Sequence[str] | None, archive: Archive) -> dict[str, SplitCheck]:
    splits = {split.name: split for name in names or available("corpora") for split in _given(name)}
    return {name: _check(split, archive) for name, split in splits.items()}


def fetch_corpus(name: str, archive: Archive) -> list[Path]:
    return [file.path(archive) for split in _given(name) for file in split.files]


def fetch_experiment(name: str, profile: str | None, archive: Archive) -> list[Path]:
    """The machine that fetches is seldom the one that trains, so it does not choose a profile."""
    chosen = check_profile(profile) if profile else pinned_profile(name)
    files = []
    for size in [chosen] if chosen else PROFILES:
        experiment = load_experiment(name, size)
        splits = find_splits(experiment)
        files += [file.path(archive) for split in splits for file in split.files]
        language = settle_language(experiment, splits)
        fetch_annotators(experiment, language, archive)
        engine_for(experiment, language).fetch(archive.offline)
        fetch_judges(experiment, language, archive.offline)
    return files


def _given(name: str) -> list[Split]:
    corpus = load_corpus(name)
    return [corpus.split(role) for role in corpus.manifest.splits]


def _check(split: Split, archive: Archive) -> SplitCheck:
    if split.missing_files(archive):
        return SplitCheck("missing")
    try:
        return SplitCheck("sound", examples=len(split.read(archive).examples))
    except UserError as error:
        return SplitCheck("damaged", problem=str(error))
