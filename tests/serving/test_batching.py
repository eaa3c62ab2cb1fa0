"""Callers that arrive while the model works. Each of these also needs /health to answer then."""

import pytest

from harness.serving.batching import MAX_WAITING
from tests.chat_server import chat_server
from tests.serving.generator import SECRET
from tests.serving.process import JSON, answer, outputs, prompting, serving
from tests.support import wait_until


def test_callers_with_the_same_options_share_one_call_of_the_model(server):
    with server.busy() as batches:
        first = server.queue("A big one.", "Two.", controls={"NbChars": 2, "CEFRgrade": 1})
        other = server.queue("options", strength="bold")
        empty = server.queue(controls={"NbChars": 2, "CEFRgrade": 1})
        last = server.queue("options", controls={"CEFRgrade": 1, "NbChars": 2.0})
    assert batches == [["A big one.", "Two.", "options"], ["options"]]
    assert list(map(outputs, [first, other, empty, last])) == [
        ["A enormous one.", "Two."],
        ["CEFRgrade 3 NbChars 1.5"],
        [],
        ["CEFRgrade 1 NbChars 2"],
    ]
    threads, calls = zip(*server.calls(), strict=True)
    assert len(set(threads)) == 1 and calls.count("loaded") == 1


@pytest.mark.parametrize("text", ["Crash.", "Complain."])
def test_a_failure_reaches_only_its_own_caller_and_its_cause_only_the_log(server, text):
    logged = len(server.log)
    with server.busy():
        before, failing, after = (server.queue(own) for own in ["One.", text, "Three."])
        mistaken = server.queue("Four.", strength="huge")
    assert (outputs(before), outputs(after), answer(mistaken)[0]) == (["One."], ["Three."], 422)
    status, error = answer(failing)
    assert status == 500 and SECRET not in error["detail"] and SECRET in server.log[logged:]


def test_the_model_does_not_work_for_a_caller_that_has_hung_up(server):
    logged = server.log
    with server.busy() as batches:
        server.queue("Gone.").close()
        server.send("POST", "/rewrite", headers={"Content-Length": 9} | JSON).close()
        patient = server.queue("Still here.")
    assert batches == [["Still here."]] and outputs(patient) == ["Still here."]
    assert server.log == logged


def test_a_full_queue_refuses_the_next_caller_and_serves_the_others(server):
    with server.busy():
        waiting = [server.ask(f"Line {number}.") for number in range(MAX_WAITING)]
        wait_until(lambda: server.health()["waiting"] == MAX_WAITING)
        assert answer(server.ask("One more."))[0] == 503
    assert list(map(outputs, waiting)) == [[f"Line {number}."] for number in range(MAX_WAITING)]


def test_a_prompt_holds_no_other_text_and_no_answer_stays_on_disk(tmp_path):
    prompt = "Context: {before?}\n{source}"
    with chat_server() as chat, serving(tmp_path, prompting(chat, prompt)) as server:
        for paragraphs in (False, True):
            asked = server.ask("Ann left.", "Bob came.", paragraphs=paragraphs)
            assert outputs(asked) == ["ANN LEFT.", "BOB CAME."]
        chat.reply = lambda _: (401, {"error": {"message": f"Bad key {SECRET}"}})
        status, error = answer(server.ask("Cy stayed."))
    assert not any("Ann" in str(body) and "Bob" in str(body) for body in chat.bodies)
    assert status == 500 and SECRET not in str(error) and chat.url not in str(error)
    assert [path.is_dir() for path in tmp_path.glob("cache/answers/**/*")] == [True]
