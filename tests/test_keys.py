"""A key that moves makes users train again, so each is written out in `stored/keys.json`."""

import pytest
from pydantic import create_model

from harness.config import keys
from harness.config.decoding import Decoding
from harness.config.documents import available, read_document
from harness.config.records import Record
from harness.execution.planning import plan_run
from harness.experiments.loading import PROFILES, load_experiment
from harness.store.workspace import Workspace
from harness.support.files import read_json
from tests.support import ROOT

PINNED = read_json(ROOT / "tests" / "stored" / "keys.json")


def keys_of(experiment):
    plan = plan_run(experiment, Workspace.open())
    return " ".join([plan.run_id, *(stage.key for stage in plan.stages())])


def with_a_new_option(value):
    """The same settings, in a schema in which every section has one more option."""
    if isinstance(value, Record):
        grown = create_model(f"Grown{type(value).__name__}", __base__=type(value), novelty=(int, 3))
        return grown.model_construct(**{name: with_a_new_option(inner) for name, inner in value})
    return tuple(map(with_a_new_option, value)) if isinstance(value, tuple) else value


def test_the_keys_of_every_shipped_experiment():
    files = {name: read_document(path) for name, path in available("experiments").items()}
    names = [name for name, file in files.items() if not {"base", "exhibits"} & file.keys()]
    found = {f"{n} {p}": keys_of(load_experiment(n, p)) for n in names for p in PROFILES}
    assert found == PINNED


@pytest.mark.parametrize(
    "name", ["lstm_baseline demo", "controlled_embellishment cpu", "ru_mbart_depth paper"]
)
def test_a_new_option_moves_no_key_until_it_is_set(name):
    grown = with_a_new_option(load_experiment(*name.split()))
    assert grown.train.novelty == grown.evaluations[0].decode.novelty == 3
    assert keys_of(grown) == PINNED[name]
    changed = grown.model_copy(update={"train": grown.train.model_copy(update={"novelty": 4})})
    assert keys_of(changed) != PINNED[name]


def test_a_changed_default_moves_the_key():
    for field, kind, default in [("beam_size", int, 4), ("rerankers", tuple, ("mine:last",))]:
        later = create_model("Later", __base__=Decoding, **{field: (kind, default)})
        assert keys.key_settings(later()) != keys.key_settings(Decoding())


def test_every_hashed_option_records_the_value_that_leaves_keys_alone():
    def sections(record):
        for inner in record.__subclasses__():
            yield from (inner, *sections(inner))

    known = {section.__name__: section for section in sections(Record)}
    for name in keys.ALWAYS_HASHED:
        section = known[name]
        listed = {*keys.ALWAYS_HASHED[name].split(), *keys.ADDED_LATER.get(name, {})}
        listed |= set(keys.NEVER_HASHED.get(name, "").split())
        assert section.model_fields.keys() - section.__base__.model_fields.keys() == listed
