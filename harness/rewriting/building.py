"""Putting together a system's generator, rerankers and guard."""

from collections.abc import Callable
from pathlib import Path

from harness.config.decoding import Decoding
from harness.guard.checker import RewriteChecker
from harness.rewriting.guard import CandidateGuard
from harness.rewriting.levels import LevelCheck
from harness.rewriting.rerankers import ControlReranker, MinimumBayesRisk
from harness.rewriting.revising import Reviser
from harness.rewriting.rewriter import Chooser, Rewriter
from harness.support.plugin_loading import load_plugin
from harness.systems.generation import Reranker
from harness.systems.loops import degenerate_last
from harness.systems.system import System


def build_rewriter(
    system: System, checkpoint: str, decoding: Decoding, work_dir: Path | None = None
) -> Rewriter:
    search = decoding.without_rerankers()
    # The guard's models are loaded now, so that a missing one shows before any slow generating.
    chooser, loaded = build_chooser(system, decoding), system.load(checkpoint, search, work_dir)
    levels = LevelCheck(system.language, system.experiment.direction, system.default_level)
    return Rewriter(
        loaded, search, chooser, Reviser(decoding.revisions, levels, loaded.lines_at_once)
    )


def build_chooser(system: System, decoding: Decoding) -> Chooser:
    experiment, rerankers = system.experiment, dict[str, Reranker]()
    if decoding.choose == "obedient":
        rerankers["decode.choose"] = ControlReranker(system.measurer())
    if decoding.choose == "mbr":
        rerankers["decode.choose"] = MinimumBayesRisk(decoding.mbr_metric, system.language)
    if system.avoids_loops:
        rerankers["The check for loops"] = degenerate_last
    for name in decoding.rerankers:
        expected = "a function of the requests and their candidates"
        rerankers[name] = load_plugin(name, Callable, expected, system.plugin_folder)
    checker = RewriteChecker(
        experiment.guard, system.language, experiment.direction, system.hub, decoding.precision
    )
    if decoding.guard:
        checker.load()
    return Chooser(rerankers, CandidateGuard(checker) if decoding.guard else None)
