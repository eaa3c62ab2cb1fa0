import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from harness import UserError
from harness.corpora.catalogue import find_split
from harness.corpora.examples import Example
from harness.store.workspace import Workspace
from harness.systems.examples import PromptExample
from harness.systems.generation import Request
from harness.systems.prompted.prompts import pick_examples
from harness.systems.prompted.settings import Prompted
from harness.text.unicode import squeeze
from tests.local_web import LocalWeb
from tests.support import DATA, needs_data, write

CORPORA = ["medeasi", "cochrane", "dwikipedia", "wikiauto", "wikiauto_docs", "tsar2025"]


def read(name):
    return find_split(name).read(Workspace.open(data_dir=DATA, offline=True))


def write_items(count=200, level="a2"):
    rows = (
        {
            "text_id": f"id{n}",
            "original": f"hard {n}",
            "target_cefr": level,
            "reference": f"easy {n}",
        }
        for n in range(count)
    )
    write("items.jsonl", *map(json.dumps, rows))
    write("plain.tsv", "source\ttarget", "no id\tnone")
    write("mine.yaml", "direction: simplify", "splits: {test: {pairs: items.jsonl, format: tsar}}")


@needs_data
@pytest.mark.parametrize(
    ("name", "size"),
    {
        "cochrane_valid": 411,
        "cochrane_test": 480,
        "dwikipedia_valid": 3000,
        "wikiauto_valid": 5760,
        "wikiauto_docs_valid": 2128,
    }.items(),
)
def test_the_published_files_have_their_checksums_and_sizes(name, size):
    examples = read(name).examples
    assert len(examples) == size
    assert not [t for s, (t,) in examples if "<s>" in s + t or t.startswith("['") or not t]


@needs_data
def test_plaba_is_split_by_question_and_loses_no_pair():
    splits = [read(f"plaba_{role}") for role in ("train", "valid", "test")]
    questions = [{item.id.partition("-")[0] for item in s.items.values()} for s in splits]
    assert list(map(len, questions)) == [60, 8, 7]
    assert len(set.union(*questions)) == 75
    assert sum(len(example.references) for s in splits for example in s.examples) == 9087
    assert len(read("simpa_train").examples) == 4400


@needs_data
def test_the_stories_are_paragraphs_without_their_credits():
    texts = [e.source for role in ("train", "test") for e in read(f"stories_{role}").examples]
    assert "Who can I read to? I can read to myself!" in texts
    assert not [text for text in texts if re.search("#|License|Illustration|Translated", text)]


@needs_data
def test_med_easi_is_recovered_from_the_files_of_bless():
    def published(name):
        rows = map(json.loads, (DATA / "medeasi" / name).read_text().splitlines())
        return [Example(squeeze(r["source"]), (squeeze(r["references"][0]),)) for r in rows]

    assert list(read("medeasi_test").examples) == published("test.jsonl")
    valid = list(read("medeasi_valid").examples)
    assert len(valid) == len(set(valid) & set(published("validation.jsonl"))) == 194


@needs_data
@pytest.mark.parametrize(("name", "paragraphs"), [("tsar2025_valid", 20), ("tsar2025_test", 100)])
def test_each_item_of_tsar_has_its_id_and_level(name, paragraphs):
    items = read(name).items.values()
    assert Counter(item.level for item in items) == {"A2": paragraphs, "B1": paragraphs}
    assert all(item.id.upper().endswith(item.level) for item in items)


def test_the_benchmarks_from_an_empty_cache(cli, monkeypatch):
    monkeypatch.delenv("HARNESS_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with LocalWeb() as web:
        web.publish_corpora(".", CORPORA)
        assert len(cli("corpora", "fetch", *CORPORA, "--json").json["files"]) == len(web.requests)
    splits = cli("corpora", "check", *CORPORA, "--json").json["splits"]
    assert len(splits) == 11 and all(split["examples"] for split in splits.values())


def test_an_item_stays_with_its_example():
    write_items()
    parts = "[{pairs: plain.tsv}, {include: mine_test, sample: 150, every: 2}]"
    write("mixed.yaml", f"splits: {{test: {parts}}}")
    contents = replace(find_split("mixed_test"), smoke_size=50).read(Workspace.open())
    found = {e.source: contents.items.get(n) for n, e in enumerate(contents.examples)}
    assert found.pop("no id") is None and len(found) == 25
    assert all(item == (source.replace("hard ", "id"), "A2") for source, item in found.items())


def test_a_swapped_item_keeps_its_id_and_loses_its_level():
    write_items(1)
    write("back.yaml", "direction: embellish", "splits: {test: [mine_test]}")
    assert find_split("back_test").read(Workspace.open()).items == {0: ("id0", None)}


@pytest.mark.parametrize(("level", "message"), [("A3", "from A1 to C2"), (None, "target_cefr")])
def test_a_wrong_level_is_refused_with_its_line(level, message):
    write_items(1, level)
    with pytest.raises(UserError, match=f"items.jsonl, line 1.*{message}"):
        find_split("mine_test").read(Workspace.open())


def test_a_prompt_never_shows_an_input_its_own_pair_in_other_spacing():
    own, other = PromptExample("Acne ( mild ) heals .", "It heals."), PromptExample("Go.", "Run.")
    settings, request = Prompted.model_construct(shots=2), Request("Acne (mild) heals.", {})
    assert pick_examples([own, other], request, settings, seed=1) == [other]
