import json

import pytest

from harness import UserError
from harness.config.schema import Masking
from harness.text.chain import MentionFinder, TextChain
from tests.support import awkward_lines

PEOPLE, PLACES, FIRMS = ["Mira Holt", "Tomas", "Ada"], ["Oslo", "New Delhi"], ["Acme", "Globex"]
LINES = ["Mira Holt  left Acme in New Delhi.", "", "Tomas left Globex in Oslo."]
EXPECTED = [
    [("Mira Holt", "PERSON"), ("Acme", "ORGANIZATION"), ("New Delhi", "LOCATION")],
    [],
    [("Tomas", "PERSON"), ("Globex", "ORGANIZATION"), ("Oslo", "LOCATION")],
]


def found(masking, lines):
    mentions = MentionFinder(masking, "en")(lines)
    texts = [" ".join(line.split()) for line in lines]
    return [[(t[a:b], tag) for a, b, tag in own] for t, own in zip(texts, mentions, strict=True)]


@pytest.fixture(scope="module")
def stanza_models(tmp_path_factory):
    """A real Stanza tagger that has learned twelve sentences by heart."""
    from stanza.models import ner_tagger

    def tagged(text, label):
        marks = ["B", "I"] if label else []
        return [
            {"text": word, "ner": f"{marks[n > 0]}-{label}" if label else "O"}
            for n, word in enumerate(text.split())
        ]

    folder = tmp_path_factory.mktemp("stanza")
    sentences = [
        [(who, "PERSON"), ("left", ""), (firm, "ORG"), ("in", ""), (where, "GPE"), (".", "")]
        for who in PEOPLE
        for firm in FIRMS
        for where in PLACES
    ]
    data = folder / "ner.json"
    data.write_text(json.dumps([[t for part in s for t in tagged(*part)] for s in sentences]))
    options = (
        "--shorthand en_tiny --no_pretrain --no_char --hidden_dim 32 --word_emb_dim 32 "
        "--num_layers 1 --dropout 0 --word_dropout 0 --optim adam --lr 0.01 --max_steps 100 "
        "--eval_interval 100 --cpu --save_name tiny.pt"
    )
    files = ["--train_file", data, "--eval_file", data, "--save_dir", folder / "en" / "ner"]
    ner_tagger.main([*options.split(), *map(str, files)])
    packages = {"default": {"tokenize": "tiny", "ner": "tiny"}}
    (folder / "resources.json").write_text(json.dumps({"en": {"packages": packages}}))
    return str(folder)


def test_stanza(stanza_models):
    masking = Masking(annotator="stanza", model=stanza_models)
    assert found(masking, LINES) == EXPECTED
    mentions = MentionFinder(masking, "en")(LINES)[0]
    tokens, _ = TextChain().encode(LINES[0], mentions)
    assert tokens == ["PERSON@1", "left", "ORGANIZATION@1", "in", "LOCATION@1", "￭."]


def test_stanza_gives_one_result_for_each_line_whatever_it_holds(stanza_models):
    lines = awkward_lines(200)
    find = MentionFinder(Masking(annotator="stanza", model=stanza_models), "en")
    for line, mentions in zip(lines, find(lines), strict=True):
        assert TextChain().decode(*TextChain().encode(line, mentions)) == " ".join(line.split())
    assert find([""]) == [[]]


def test_spacy(tmp_path):
    import spacy

    nlp = spacy.blank("en")
    names = {"PERSON": PEOPLE, "GPE": PLACES, "ORG": FIRMS, "DATE": ["left"]}
    patterns = [{"label": label, "pattern": name} for label in names for name in names[label]]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(tmp_path / "model")
    masking = Masking(annotator="spacy", model=str(tmp_path / "model"))
    assert found(masking, [*LINES, "in 1990"]) == [*EXPECTED, [("1990", "NUMBER")]]


@pytest.mark.parametrize("annotator", ["stanza", "spacy"])
def test_a_missing_model_is_refused_and_never_replaced(annotator, tmp_path):
    with pytest.raises(UserError, match=r"masking\.model"):
        MentionFinder(Masking(annotator=annotator, model=str(tmp_path / "nothing")), "en")
