"""Choosing a profile from what this machine has, and saying why."""

from collections.abc import Callable

from harness.config.loading import check_profile, pinned_profile
from harness.config.schema import Experiment, Profile
from harness.corpora.archive import Archive
from harness.machine import has_gpu
from harness.pipeline.plan import find_splits


def choose_profile(
    name: str, asked: str | None, load: Callable[[Profile], Experiment], archive: Archive
) -> tuple[Profile, str]:
    """The profile, and a line that tells the user which, why, and how to get the next size."""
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
            "Profile cpu: there is no GPU, and the data is here. "
            "The paper's size is --profile paper, which wants a GPU."
        )
    return "demo", (
        "Profile demo (synthetic data): there is no GPU, and no real corpus is here. "
        "Add --profile cpu to download one and train for up to an hour a model."
    )
