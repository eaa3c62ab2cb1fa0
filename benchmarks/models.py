"""The models and data that the rows need. What has to be made is cached among the user's runs."""

from pathlib import Path
from typing import Any

import harness
from harness.config.decoding import Decoding
from harness.config.manifest import Direction
from harness.config.schema import Experiment
from harness.corpora.catalogue import find_split
from harness.experiments.loading import load_experiment
from harness.runs.finding import find_run
from harness.runs.saved import SavedModel, is_exported, open_model
from harness.stages.plan import make_plan
from harness.store.workspace import Workspace
from harness.systems.protocol import Folders

STAND_IN_STEPS = 30
# bart-base copies its input from the start, and a wide beam varies that as an embellisher would.
BART_STAND_IN_STEPS = 2
# As `controlled_embellishment` searches for its guard.
EMBELLISHERS_SEARCH = Decoding(beam_size=16, n_best=16, max_length=100)


def t5_experiment(pairs: int, valid_pairs: int) -> dict[str, Any]:
    """An experiment that fine-tunes t5-small on the first pairs of `wiki_pairs`."""
    valid = [{"include": "turkcorpus_test", "first": valid_pairs}]
    splits = {"train": [{"include": "wiki_pairs_train", "first": pairs}], "valid": valid}
    return {
        "name": "benchmark_t5",
        "recipe": "t5_small",
        "data": {
            "corpus": {"language": "en", "splits": splits | {"test": valid}},
            "valid": "valid",
            "filters": {"drop_new_entities": False},
        },
        "controls.tokens": [],
        "controls.values": {},
        "decode": {"beam_size": 1, "n_best": 1, "choose": "likeliest", "length_penalty": "avg"},
        "decode.guard": False,
        "evaluations": ["test"],
        "score.baselines": [],
    }


def named_or_stand_in(name: str | None, kind: str) -> Path:
    """Gives the folder of a model. A stand-in trains in a minute or so."""
    if name:
        return (
            Path(name).absolute()
            if is_exported(name)
            else find_run(name, Workspace.open().runs_dir).folder
        )
    if kind == "bart":
        brief = dict.fromkeys(["train.steps", "train.validate_every"], BART_STAND_IN_STEPS)
        settings = t5_experiment(200, 2) | brief | {"name": "benchmark_bart", "recipe": "bart"}
        settings |= {"direction": "embellish", "score.metrics": ["sari"]}
        return harness.run("controlled_simplification", settings, profile="cpu").run_dir
    if kind != "t5":
        return harness.run(f"{kind}_baseline", profile="demo").run_dir
    brief = dict.fromkeys(["train.steps", "train.validate_every"], STAND_IN_STEPS)
    settings = t5_experiment(1500, 8) | brief | {"pretrained.warmup_steps": 5}
    return harness.run("controlled_simplification", settings, profile="cpu").run_dir


def open_folder(folder: Path) -> SavedModel:
    return open_model(folder, None, Workspace.open())


def prepare(experiment: Experiment) -> Folders:
    """Builds the experiment's data and vocabulary, and trains nothing."""
    plan = make_plan(experiment, Workspace.open())
    assert plan.train
    plan.system.fetch()
    for stage in plan.pending_preparation():
        stage.ensure()
    return plan.train.folders


def wiki_pairs() -> Folders:
    return prepare(load_experiment("lstm_baseline", "cpu"))


def sentences(model: SavedModel, count: int) -> list[str]:
    """Distinct inputs of the kind that the model rewrites, which it was not trained on."""
    experiment = model.system.experiment
    # The demo has too few others, and to a model of its grammar all sentences are alike.
    name = "demo_train" if experiment.profile == "demo" else "turkcorpus_valid"
    return sentences_of(name, experiment.direction, count)


def sentences_of(split_name: str, direction: Direction, count: int) -> list[str]:
    split = find_split(split_name)
    examples, is_swapped = split.read(Workspace.open()).examples, split.is_swapped_for(direction)
    inputs = (example.references[0] if is_swapped else example.source for example in examples)
    return list(dict.fromkeys(inputs))[:count]


def search_settings(decoding: Decoding) -> dict[str, Any]:
    """The keys of `decode` that make a model search as its peer does, and choose nothing after."""
    keys = "beam_size n_best choose guard batch_size max_length length_penalty alpha decoder"
    return decoding.model_dump(include=set(keys.split()))
