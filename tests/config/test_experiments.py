import os
from pathlib import Path

import pytest

from harness import UserError
from harness.config.documents import available, dump_yaml, read_document
from harness.experiments import resolving
from harness.experiments.loading import PROFILES, load_experiment, parse_overrides
from tests.support import DATA, needs_data, write

EXPERIMENTS = [
    n
    for n, path in available("experiments").items()
    if not {"base", "exhibits"} & set(read_document(path))
]


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_shipped_experiment_plans_with_no_data(cli, name, profile):
    outcome = cli("run", name, "--profile", profile, "--dry-run", "--json")
    assert set(outcome.json["stages"].values()) == {"pending"}
    if name.startswith(("ru_mbart", "ru_t5")):
        assert ("a small OpenNMT-py model in place of" in outcome.err) == (profile != "paper")
    assert not Path("runs").exists()


def test_a_dry_run_prints_the_yaml_and_the_commands(cli):
    printed = cli("run", "lstm_baseline", "--profile", "paper", "--dry-run", "onmt.dropout=0.4").out
    for expected in ("onmt_build_vocab -config", "onmt_train -config", "onmt_translate -config"):
        assert expected in printed
    assert "hidden_size: 300" in printed and "dropout:\n- 0.4" in printed


def test_later_layers_win():
    write("mine/own.yaml", "extends: lstm_baseline", "train: {epochs: 2}", "onmt: {layers: 2}")
    overrides = parse_overrides(["seed=0", "onmt.dropout=[0.2]", "language=no"])
    experiment = load_experiment("mine/own.yaml", "cpu", overrides)
    assert (experiment.name, experiment.seed, experiment.language) == ("own", 0, "no")
    assert (experiment.train.epochs, experiment.train.steps) == (2, None)
    sizes = [experiment.onmt[key] for key in ("layers", "hidden_size", "encoder_type", "dropout")]
    assert sizes == [2, 300, "brnn", [0.2]]
    assert experiment.changes_from_paper["onmt.input_feed"] == (1, 0)


def test_another_corpus_does_not_inherit_the_filters():
    assert load_experiment("lstm_baseline", "cpu").data.filters.min_similarity > 0
    overrides = {"data.filters.min_tokens": 3, "data.corpus": "wikisplit"}
    filters = load_experiment("lstm_baseline", "cpu", overrides).data.filters
    assert (filters.min_similarity, filters.min_tokens) == (0, 3)


def test_evaluations_inherit_what_they_do_not_set():
    evaluations = ["asset_test", {"name": "greedy", "decode": {"beam_size": 1}}]
    overrides = {"evaluations": evaluations, "decode.max_length": 9}
    first, second = load_experiment("lstm_baseline", "cpu", overrides).evaluations
    assert (first.decode.beam_size, second.decode.beam_size) == (5, 1)
    assert first.decode.max_length == second.decode.max_length == 9


def test_a_runs_config_keeps_its_profile_and_its_account_of_the_paper():
    original = load_experiment("lstm_baseline", "demo")
    write("config.yaml", dump_yaml(original.as_file()))
    assert load_experiment("config.yaml", "demo") == original
    overrides = {"decode.beam_size": 1, "onmt.layers": 3}
    expected = load_experiment("lstm_baseline", "demo", overrides).changes_from_paper
    assert load_experiment("config.yaml", "demo", overrides).changes_from_paper == expected
    with pytest.raises(UserError, match="demo profile alone"):
        load_experiment("config.yaml", "paper")


def test_the_working_folder_hides_a_shipped_name():
    write("experiments/transformer_baseline.yaml", "extends: lstm_baseline", "seed: 7")
    assert load_experiment("transformer_baseline", "demo").seed == 7


def test_the_profile_follows_the_machine(cli, monkeypatch):
    def chosen(*argv):
        outcome = cli("run", "lstm_baseline", "--dry-run", "--json", *argv)
        assert outcome.err.startswith(f"Profile {outcome.json['profile']}")
        return outcome.json["profile"]

    monkeypatch.setattr(resolving, "has_gpu", lambda: False)
    assert chosen() == "demo"
    assert chosen("--pairs", write("p.tsv", "source\ttarget")) == "cpu"
    monkeypatch.setattr(resolving, "has_gpu", lambda: True)
    assert chosen() == "paper"


@needs_data
def test_real_data_on_disk_chooses_the_cpu_profile(cli, monkeypatch):
    monkeypatch.setattr(resolving, "has_gpu", lambda: False)
    assert (
        cli("run", "lstm_baseline", "--dry-run", "--json", "--data-dir", DATA).json["profile"]
        == "cpu"
    )


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("lstm_basline", "Did you mean 'lstm_baseline'?"),
        ("nowhere.yaml", "No such file"),
        ("lstm_baseline --profile gpu", "Choose from: demo, cpu, paper"),
        ("lstm_baseline trian.steps=3", "unknown key 'trian'. Did you mean 'train'?"),
        ("lstm_baseline decode.beam=3", "unknown key 'decode.beam'. Did you mean 'beam_size'?"),
        ("lstm_baseline data.filters.min_token=3", "Did you mean 'min_tokens'?"),
        ("lstm_baseline train.steps=many", "train.steps: input should be a valid integer"),
        ("lstm_baseline evaluations=[]", "evaluations is empty. Give it at least one value"),
        ("lstm_baseline train.steps", "Write key=value"),
        ("lstm_baseline seed=[1", "broken YAML"),
        ("lstm_baseline decode.n_best=9", "n_best above beam_size"),
        ("lstm_baseline evaluations=[aset_test]", "Did you mean 'asset_test'?"),
        ("lstm_baseline evaluations=[test,demo_test]", "Two evaluations are named 'demo_test'"),
        ("lstm_baseline score.metrics=[sary]", "Did you mean 'sari'?"),
        ("lstm_baseline masking.patterns.dose=(", "not a regular expression"),
        ("lstm_baseline language=ru", "demo_train is in 'en'"),
        ("lstm_baseline onmt.rnn_size=300", "Did you mean 'hidden_size'?"),
        ("lstm_baseline onmt.optim=adamm", "Did you mean 'adam'?"),
        ("lstm_baseline onmt.encoder_type=bilstm", "onmt.encoder_type cannot be"),
        ("lstm_baseline onmt.layers=two", "takes int values"),
        ("lstm_baseline onmt.copy_attn=true", "neither load nor decode"),
        ("lstm_baseline onmt.replace_unk=true", "crashes the LSTM"),
        ("lstm_baseline onmt.world_size=2", "raise accum_count"),
        ("lstm_baseline onmt.average_decay=0.1", "use train.average"),
        ("lstm_baseline onmt.dropout_steps=[0,9]", "lost when training resumes"),
        ("lstm_baseline onmt.self_attn_type=scaled-dot-flash", "keeps dropout on"),
        ("lstm_baseline onmt.train_steps=5", "Set train.steps"),
        ("transformer_baseline onmt.heads=7", "multiple of heads"),
        ("lstm_baseline --profile cpu", "is not on this machine, and downloads are off"),
        ("lstm_baseline --data-dir nowhere", "There is no data folder nowhere"),
        ("lstm_baseline --source three", "own_train has no targets. Give them with --target"),
        ("lstm_baseline --source three --target gone", "gone: No such file"),
        ("lstm_baseline --source three --target two", "two has 2 lines, but three has 3"),
        ("lstm_baseline --source three --target three", "too few to cut"),
        ("lstm_baseline --source three --target latin", "latin, line 2: these bytes are not utf-8"),
        ("lstm_baseline --source three --target three --lang de", "capitalises every noun"),
        ("lstm_baseline onmt.layers=0", "must be above 0"),
        (
            "lstm_baseline --pairs two --test-source two --test-refs two evaluations=[valid]",
            "Your test files would not be used",
        ),
        (
            "lstm_baseline --source ten --target ten --valid-source long --valid-refs long",
            "Line 2 of the validation set",
        ),
        ("tabs.yaml", "tabs.yaml, line 2: broken YAML"),
        ("twice.yaml", "twice.yaml, line 3: broken YAML: the key 'seed' appears twice"),
        ("loop", "extends itself"),
    ],
)
def test_bad_input_is_refused_before_any_training(cli, monkeypatch, argv, message):
    monkeypatch.setattr(resolving, "has_gpu", lambda: False)
    write("three", "a", "b", "c")
    write("two", "a", "b")
    write("ten", *"abcdefghij")
    write("long", "a", "b " * 2001)
    write("latin", "a", "été", "c", encoding="latin-1")
    write("tabs.yaml", "train:", "\tsteps: 3")
    write("twice.yaml", "extends: lstm_baseline", "seed: 1", "seed: 2")
    write("loop.yaml", "extends: loop")
    assert message in cli("run", *argv.split()).refusal.replace(os.getcwd() + os.sep, "")
    assert not [*Path("runs").glob("store/train-*"), *Path("runs").glob("*/config.yaml")]


def test_the_papers_lstm_cannot_stop_before_its_learning_rate_has_decayed():
    experiment = load_experiment("lstm_baseline", "paper")
    train = experiment.train
    last_that_is_free = train.copy_steps // train.validate_every * train.validate_every
    earliest_stop = last_that_is_free + train.patience * train.validate_every
    assert train.copy_steps and experiment.onmt["start_decay_steps"] < earliest_stop
