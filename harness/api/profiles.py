"""Choosing a profile from what this machine has, and saying why."""

import logging
from collections.abc import Callable

from harness.config.loading import check_profile, pinned_profile
from harness.config.schema import Experiment, Profile
from harness.corpora.archive import Archive
from harness.gpus import has_gpu, survey
from harness.pipeline.plan import find_splits

log = logging.getLogger(__name__)


def choose_profile(
    name: str, asked: str | None, load: Callable[[Profile], Experiment], archive: Archive
) -> tuple[Profile, str]:
    """The profile, and a line that tells the user which, why, and how to get the next size."""
    if problem := survey().problem:
        log.warning("The GPU cannot be used: %s", problem)
    pinned = pinned_profile(name)
    if profile := (check_profile(asked) if asked else pinned):
        return profile, f"Profile {profile}, as {'asked' if asked else 'the file says'}."
    if has_gpu():
        return (
            "paper",
            "Profile paper: this machine has a GPU. For a quick look, add --profile demo.",
        )
    if find_splits(load("cpu")).are_here(archive):
        return "cpu", (
            "Profile cpu: there is no usable GPU, and the data is here. "
            "The paper's size is --profile paper, which wants a GPU."
        )
    return "demo", (
        "Profile demo (synthetic data): there is no usable GPU, and no real corpus is here. "
        "Add --profile cpu to download one and train for up to an hour a model."
    )
