"""Whole runs against a mock server."""

import json
import shutil
import socket
from pathlib import Path

import pytest

import harness
from harness.language_models import retrying
from harness.runs.run import Run
from tests.chat_server import chat_server, completion, last_line_in_capitals
from tests.support import modules_imported_by, write

KEY = "sk-not-to-be-stored"
ONE_AT_A_TIME = "prompted.concurrency=1"


@pytest.fixture(autouse=True)
def no_report(request, monkeypatch):
    """Drawing it takes most of a run's time, so only one test does."""
    if "report" not in request.node.name:
        monkeypatch.setattr("harness.report.runs.write_report", lambda *_, **__: None)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(retrying, "LONGEST_PAUSE", 0.01)


def finished(outcome):
    return Run(Path(outcome.json["run_dir"]))


def test_a_run_is_cached_and_has_a_report(cli, server, experiment):
    server.seconds = 0.05
    run = finished(cli("run", experiment(server=server.url, concurrency=3, shots=2), "--json"))
    assert run.outputs("boats_test") == [f"THE TEST VESSEL {n} DEPARTED." for n in range(6)]
    assert server.busiest == 3
    assert "prompted: mock, 2-shot" in (run.folder / "report.html").read_text()
    assert len(run.answers_file("boats_test").read_text().splitlines()) == 6
    imported = modules_imported_by("run", "asked.yaml", "prompted.timeout=5", "--json")
    assert len(server.bodies) == 6 and not imported & {"torch", "openai"}


def test_bad_answers_are_counted_and_lines_stay_in_place(cli, server, experiment):
    server.script += [
        completion("One.\n\nTwo \ud83d.", score=None),
        completion(None, refusal="No."),
        completion("Say this in easy words: the boat"),
        completion("The bo", "length"),
        completion(""),
        (400, {"error": {"message": "the request exceeds the available context size"}}),
    ]
    run = finished(cli("run", experiment(server=server.url), ONE_AT_A_TIME, "--json"))
    sources = run.test_set("boats_test").sources
    assert run.outputs("boats_test") == ["One. Two ?.", *sources[1:3], "The bo", "", sources[5]]
    counted = {name: n for name, n in run.results.incidents["boats_test"].items() if n}
    assert counted == dict.fromkeys(["refused", "echoed", "cut_short", "empty", "too_long"], 1)


def test_passing_faults_are_retried(cli, server, experiment):
    server.script += [(429, {}), (503, {}), "stall", completion("At last."), "hang up"]
    outcome = cli("run", experiment(server=server.url, timeout=0.3), ONE_AT_A_TIME, "--json")
    assert finished(outcome).outputs("boats_test")[0] == "At last."
    assert len(server.bodies) == 6 + 4


def test_a_failed_run_keeps_its_answers(cli, server, experiment):
    server.script += [completion("First."), completion("Second."), *[(500, "Down.")] * 3]
    failed = cli("run", experiment(server=server.url, retries=2), ONE_AT_A_TIME)
    assert failed.status == 1 and "answered 500: Down." in failed.err
    assert len(server.bodies) == 5
    assert cli("gc").status == 0
    run = finished(cli("run", "asked.yaml", "--json"))
    assert run.outputs("boats_test")[:2] == ["First.", "Second."]
    assert len(server.bodies) == 5 + 4


@pytest.mark.parametrize(
    ("reply", "status", "advice"),
    [
        ((401, {"error": f"Bad key {KEY}"}), 2, "OPENAI_API_KEY"),
        ((404, {}), 2, "prompted.model"),
        ((400, {"error": "no logprobs"}), 2, "prompted.request.logprobs=null"),
        ((400, {"error": "max_tokens is too large: 250"}), 2, "Lower decode.max_length"),
        ((429, {"error": {"code": "insufficient_quota"}}), 1, "insufficient_quota"),
        ((429, {}, {"Retry-After": 3600}), 1, "raise prompted.timeout"),
        ((200, "<html>Welcome</html>"), 1, "no chat completion"),
        ((200, {"choices": []}), 1, "no chat completion"),
    ],
)
def test_a_lasting_fault_stops_the_run(cli, server, experiment, monkeypatch, reply, status, advice):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.script.append(reply)
    outcome = cli("run", experiment(server=server.url), ONE_AT_A_TIME)
    assert (outcome.status, len(server.bodies)) == (status, 1)
    assert advice in outcome.err and KEY not in outcome.err


@pytest.mark.parametrize(
    "broken",
    [
        *(completion("The bo", reason) for reason in ("error", "abort", "tool_calls", None)),
        (200, {"error": {"message": "upstream closed"}}),
    ],
)
def test_an_answer_that_broke_off_is_asked_again_and_never_stored(cli, server, experiment, broken):
    server.reply = lambda _: broken
    failed = cli("run", experiment(server=server.url, retries=2), ONE_AT_A_TIME)
    assert failed.status == 1 and "did not finish its answer" in failed.err
    assert len(server.bodies) == 3
    server.script.append(broken)
    server.reply = last_line_in_capitals
    run = finished(cli("run", "asked.yaml", "--json"))
    assert run.outputs("boats_test") == [f"THE TEST VESSEL {n} DEPARTED." for n in range(6)]


@pytest.mark.parametrize("busy", [(503, {"error": "Loading model"}), (429, {}), "hang up"])
def test_a_busy_server_is_waited_for_beyond_the_retries(cli, server, experiment, busy):
    server.script += [busy] * 12
    outcome = cli("run", experiment(server=server.url, retries=1), ONE_AT_A_TIME, "--json")
    assert len(finished(outcome).outputs("boats_test")) == 6
    assert outcome.err.count("Trying again for 120 seconds") == 1
    server.reply = lambda _: busy
    failed = cli("run", "asked.yaml", "prompted.timeout=0.1", "decode.max_length=9")
    assert failed.status == 1 and "raise prompted.timeout" in failed.err


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (completion("", "length", reasoning_content="Hm"), "before it began any answer"),
        (completion("<think>The user wants", "length"), "before it began any answer"),
        ((400, {"error": "The maximum context length is 200."}), 'length is 200."} Lower decode.'),
    ],
)
def test_a_run_stops_early_if_nothing_is_answered(cli, server, experiment, reply, said):
    server.reply = lambda _: reply
    command = ["run", experiment(server=server.url), "evaluations=[valid]", ONE_AT_A_TIME, "--json"]
    assert said in cli(*command).refusal
    assert len(server.bodies) == 8
    # Once others are answered, such a line comes back unchanged.
    server.script.append(reply)
    server.reply = last_line_in_capitals
    first, second, *_ = finished(cli(*command)).outputs("boats_valid")
    assert (first, second) == ("The valid vessel 0 departed.", "THE VALID VESSEL 1 DEPARTED.")


@pytest.mark.parametrize(
    "listed", [lambda weights: {"id": weights}, lambda weights: {"id": "mock", "root": weights}]
)
def test_a_server_that_lists_another_model_is_noticed(cli, server, experiment, listed):
    server.listing = 200, {"data": [listed("small")]}
    run = finished(cli("run", experiment(server=server.url), "--json"))
    assert run.provenance.models == {f"mock at {server.url}": "small"}
    server.listing = 200, {"data": [listed("large")]}
    for command in (["run", "asked.yaml"], ["evaluate", "asked", "--test-set", "test"]):
        assert "now reports the model 'large'" in cli(*command).refusal
    assert finished(cli("run", "asked.yaml", "prompted.model=large", "--json")).id != run.id
    server.listing = 503, {}
    assert finished(cli("run", "asked.yaml", "--json")).id == run.id


def test_the_answers_of_two_models_are_never_mixed(cli, server, experiment):
    server.script += [(200, completion("A.")[1] | {"model": f"mock-{date}"}) for date in (1, 1, 2)]
    refusal = cli("run", experiment(server=server.url), ONE_AT_A_TIME).refusal
    assert "'mock-2'" in refusal and "'mock-1'" in refusal
    (answers,) = Path("runs/store").glob("decode-*/answers.jsonl")
    assert len(answers.read_text().splitlines()) == 2


def test_an_answer_may_come_in_parts(server, experiment):
    parts = [{"type": "thinking", "thinking": []}, *({"type": "text", "text": t} for t in "A.")]
    server.reply = lambda _: completion(parts)
    assert harness.load(harness.run(experiment(server=server.url))).rewrite(["An."]) == ["A."]


def test_rewrite_keeps_its_answers_until_it_has_finished(cli, server, experiment):
    harness.run(experiment(server=server.url, retries=0, concurrency=1))
    server.script += [completion("First."), completion("Second."), (500, "Down.")]
    assert "are kept" in cli("rewrite", "asked", "-i", "valid.hard").err
    assert cli("rewrite", "asked", "-i", "valid.hard").out.startswith("First.\nSecond.\nTHE VALID")
    assert len(server.bodies) == 6 + 12 + 1
    assert not [path for path in Path("cache/answers").rglob("*") if path.is_file()]


def test_gc_keeps_the_answers_of_an_interrupted_evaluation(cli, server, experiment):
    harness.run(experiment(server=server.url, retries=0, concurrency=1))
    server.script += [completion("First."), completion("Second."), (500, "Down.")]
    assert cli("evaluate", "asked", "--source", "valid.hard").status == 1
    assert cli("gc", "--json").json["stages"] == []
    assert cli("evaluate", "asked", "--source", "valid.hard").status == 0
    assert len(server.bodies) == 6 + 12 + 1


def test_a_long_input_comes_back_whole_or_unchanged(server, experiment):
    def within_the_limit(body):
        words = body["messages"][-1]["content"].splitlines()[-1].upper().split()
        written = words[: body["max_tokens"]]
        return completion(" ".join(written), "stop" if written == words else "length")

    result, server.reply = harness.run(experiment(server=server.url)), within_the_limit
    long = " ".join(f"word{n}" for n in range(400))
    assert harness.load(result).rewrite([long]) == [long.upper()]
    (line,) = harness.rewrite(result, ["One two three."], {"decode.max_length": 2})
    assert (line.output, line.incident) == ("One two three.", "cut_short")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_no_proxy_stands_before_a_server_on_this_machine(server, experiment, monkeypatch, host):
    with chat_server() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        harness.run(experiment(server=server.url.replace("127.0.0.1", host)))
        assert (len(server.bodies), proxy.headers) == (6, [])


def test_a_server_that_is_down(cli, experiment):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        outcome = cli("run", experiment(server=url, retries=0))
    assert outcome.status == 1 and f"Cannot reach {url}" in outcome.err


def test_a_redirect_is_not_followed(cli, server, experiment):
    with chat_server() as other:
        server.reply = lambda _: (307, "", {"Location": f"{other.url}/chat/completions"})
        assert "307" in cli("run", experiment(server=server.url)).refusal
        assert not other.bodies


def test_a_password_in_the_address_is_refused(cli, server, experiment):
    refusal = cli("run", experiment(server=server.url.replace("//", f"//me:{KEY}@"))).refusal
    assert "OPENAI_API_KEY" in refusal and KEY not in refusal


def test_the_key_is_stored_nowhere_and_goes_only_where_named(cli, server, experiment, monkeypatch):
    def key_was_sent(*arguments):
        assert cli("rewrite", "model", "-i", "test.hard", *arguments).status == 0
        return KEY in str(server.headers[-1])

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    result = harness.run(experiment(server=server.url))
    assert server.headers[-1]["Authorization"] == f"Bearer {KEY}"
    harness.load(result).rewrite(["Hello."])
    assert KEY in str(server.headers[-1])
    assert cli("export", "asked", "-o", "model").status == 0
    assert not [p for p in Path().rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]
    assert not key_was_sent()
    assert key_was_sent(f"prompted.server={server.url}")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/other")
    assert not key_was_sent()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/")
    assert key_was_sent()


def test_a_sweep_validates_with_the_key_of_its_own_server(cli, server, experiment, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    experiment(server=server.url)
    write("once.yaml", "base: asked.yaml", "profile: cpu", "seeds: [1]")
    (run,) = cli("sweep", "once.yaml", "--json").json["runs"]
    assert run["validation"]
    assert len(server.headers) == 6 + 12
    assert {headers["Authorization"] for headers in server.headers} == {"Bearer secret"}


def test_a_saved_run_sends_nothing_to_a_remote_server_unasked(cli, experiment):
    # A second loopback address stands in for another machine.
    with chat_server("127.0.0.2") as remote:
        harness.run(experiment(server=remote.url))
        remote.bodies.clear()
        for command in (["rewrite", "asked", "-i"], ["evaluate", "asked", "--source"]):
            assert f"prompted.server={remote.url}" in cli(*command, "valid.hard").refusal
            assert not remote.bodies
        assert cli(*command, "valid.hard", f"prompted.server={remote.url}").status == 0
        assert len(remote.bodies) == 12


@pytest.mark.parametrize("draw_per_input", [False, True])
def test_a_run_and_its_export_show_the_same_examples(cli, server, experiment, draw_per_input):
    def conversations():
        asked, server.bodies = sorted(json.dumps(body["messages"]) for body in server.bodies), []
        return asked

    harness.run(experiment(server=server.url, shots=2, draw_per_input=draw_per_input))
    shown = {json.dumps(body["messages"][:-1]) for body in server.bodies}
    assert (len(shown) > 1) == draw_per_input and all("valid boat" in turns for turns in shown)
    original = conversations()
    cli("export", "asked", "-o", "model")
    assert "boats_valid" in Path("model/README.md").read_text().replace("\\", "")
    shutil.rmtree("runs/store")
    Path("valid.easy").unlink()
    for name in ("asked", "model"):
        assert cli("rewrite", name, "-i", "test.hard").status == 0
        assert conversations() == original


def test_evaluate_tells_other_examples_apart_and_reuses_answers(cli, server, experiment):
    first = harness.run(experiment(server=server.url, shots=1)).run_dir
    write("valid.easy", *["Another rewrite."] * 12)
    second = harness.run("asked.yaml").run_dir
    for run in (first, second):
        assert cli("evaluate", run, "--test-set", "test", "--name", "again").status == 0
    assert len(server.bodies) == 12
    for run in (first, second):
        assert cli("evaluate", run, "--source", write("new.txt", "New.")).status == 0
    assert [b["messages"][1]["content"][:7] for b in server.bodies[12:]] == ["The val", "Another"]


def test_samples_are_separate_requests_and_come_best_first(server, experiment):
    result = harness.run(experiment(server=server.url, request={"min_p": 0, "max_tokens": None}))
    assert server.bodies[0].keys() == {"model", "messages", "temperature", "logprobs", "min_p"}
    assert server.bodies[0]["temperature"] == 0
    server.script += [
        completion("Worse.", score=-2),
        completion("As an AI, no."),
        completion("Ok."),
    ]
    sampling = {"sample": True, "temperature": 0.7, "top_k": 20, "top_p": 0.9}
    (line,) = harness.rewrite(result, ["Hello."], {"decode": sampling}, n_best=3)
    assert [candidate[:2] for candidate in line.candidates] == [("Ok.", -1), ("Worse.", -4)]
    sent = server.bodies[6:]
    assert {(b["temperature"], b["top_k"], b["top_p"]) for b in sent} == {(0.7, 20, 0.9)}
    assert len({body["seed"] for body in sent}) == 3


def test_another_reranker_asks_nothing_again(cli, server, experiment):
    texts = {"A ship went.": -0.1, "The boat left.": -1, "The boat left us.": -2}
    server.script += [completion(text, score=score) for text, score in texts.items()]
    command = ["run", experiment(server=server.url), "decode={sample: true, n_best: 3}", "--json"]
    likeliest = finished(cli(*command, ONE_AT_A_TIME))
    agreed = finished(cli(*command, "decode.choose=mbr"))
    assert likeliest.outputs("boats_test")[0] == "A ship went."
    assert agreed.outputs("boats_test")[0].startswith("The boat left")
    assert (
        len(server.bodies) == len(agreed.answers_file("boats_test").read_text().splitlines()) == 18
    )


def test_a_paragraph_goes_in_whole_with_examples_of_its_level(server, experiment):
    experiment(server=server.url, prompt="{level}: {source}", shots=1)
    for split in ("valid", "test"):
        rows = (
            {"text_id": level, "original": f"A {split}. It sank.", "reference": f"For {level}."}
            | {"target_cefr": level.lower()}
            for level in ("A2", "B1")
        )
        write(f"{split}.jsonl", *map(json.dumps, rows))
    parts = (f"  {split}: {{pairs: {split}.jsonl, format: tsar}}" for split in ("valid", "test"))
    write("boats.yaml", "paragraphs: true", "splits:", *parts)
    run = Run(harness.run("asked.yaml").run_dir)
    assert run.outputs("boats_test") == ["A2: A TEST. IT SANK.", "B1: A TEST. IT SANK."]
    assert sorted([m["content"] for m in body["messages"][:2]] for body in server.bodies) == [
        [f"{level}: A valid. It sank.", f"For {level}."] for level in ("A2", "B1")
    ]


def test_a_search_for_controls_resumes_and_examples_have_their_own(cli, server, experiment):
    experiment(server=server.url, prompt="At {NbChars:.0%}:\n{source}", shots=1, retries=0)
    search = ["controls.tokens=NbChars", "controls.values=search", "controls.curve_lines=0"]
    command = ["run", "asked.yaml", *search, "controls.search={trials: 2, lines: 4}", ONE_AT_A_TIME]
    server.script += [completion("A boat."), completion("A boat."), (500, "")]
    assert cli(*command).status == 1
    assert cli(*command).status == 0
    assert len(server.prompts) == len(set(server.prompts)) + 1 == 8 + 6 + 1
    assert cli("rewrite", "asked", "-i", "test.hard", "--control", "NbChars=0.5").status == 0
    example, _, asked = server.bodies[-1]["messages"]
    assert example["content"].startswith("At 80%:") and asked["content"].startswith("At 50%:")


def test_a_smoke_test_leaves_no_run(cli, server, experiment):
    outcome = cli("run", experiment(server=server.url, shots=1), "--smoke", "--json")
    assert list(outcome.json["stages"]) == ["corpus", "annotate", "examples", "decode", "score"]
    assert server.bodies[0]["max_tokens"] == 250 and not Path("runs").exists()


def test_a_sweep_of_seeds_is_one_system(cli, server, experiment):
    experiment(server=server.url, shots=1)
    write("seeds.yaml", "base: asked.yaml", "profile: cpu", "seeds: [1, 2]", "select: false")
    assert cli("sweep", "seeds.yaml").status == 0
    assert len({json.dumps(body["messages"][:-1]) for body in server.bodies}) == 2
    assert "prompted: mock, 1-shot" in cli("compare", "seeds", "--resamples", 10).out


def test_keys_with_no_effect_are_named(cli, server, experiment):
    outcome = cli("run", experiment(server=server.url), "decode.beam_size=3", "--dry-run")
    assert "decode.beam_size has no effect: a server has no beam search" in outcome.err
