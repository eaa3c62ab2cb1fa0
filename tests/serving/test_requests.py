"""What a caller gets from a real server, for good requests and for bad ones."""

import json

import pytest

from harness.serving.requests import MAX_BODY_BYTES, MAX_CHARACTERS, MAX_TEXTS
from harness.text.unicode import composed
from tests.serving.process import JSON, answer, outputs
from tests.support import awkward_lines


def test_each_text_gets_its_output_its_changes_and_the_reason_for_none(server):
    status, body = answer(server.ask("A big dog.", "", "A big secret."))
    changed, blank, refused = body["results"]
    record = {"source": "A big dog.", "output": "A enormous dog.", "incident": None}
    changes = [["=", "A "], ["-", "big "], ["+", "enormous "], ["=", "dog."]]
    assert status == 200 and blank["output"] == ""
    assert changed == record | {"units": [record | {"reason": None, "changes": changes}]}
    assert (refused["output"], refused["incident"]) == ("A big secret.", "refused")
    assert "refused" in refused["units"][0]["reason"]


def test_paragraphs_keep_their_markup(server):
    text = "- A *big* dog.\r\n\r\n```\r\nbig\r\n```\r\n"
    assert outputs(server.ask(text, paragraphs=True)) == [text.replace("big", "enormous", 1)]


@pytest.mark.parametrize("paragraphs", [False, True])
def test_result_n_belongs_to_text_n_whatever_it_holds(server, paragraphs):
    texts = list(map(composed, awkward_lines(200)))
    _, body = answer(server.ask(*texts, paragraphs=paragraphs))
    assert [result["source"] for result in body["results"]] == texts


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "CEFRgrade 3 NbChars 1"),
        ({"level": None, "strength": None, "controls": None}, "CEFRgrade 3 NbChars 1"),
        ({"level": "A2"}, "CEFRgrade 1 NbChars 1"),
        ({"strength": "bold"}, "CEFRgrade 3 NbChars 1.5"),
        ({"strength": "bold", "level": "A2"}, "CEFRgrade 1 NbChars 1.5"),
        ({"strength": "bold", "controls": {"NbChars": 2}}, "CEFRgrade 3 NbChars 2"),
        ({"controls": {"CEFRgrade": "B1"}}, "CEFRgrade 2 NbChars 1"),
    ],
)
def test_options_reach_the_model(server, options, expected):
    assert outputs(server.ask("options", **options)) == [expected]


def test_health_says_what_the_model_can_be_asked_for(server):
    assert server.health() == {
        "status": "ok",
        "waiting": 0,
        "model": "recording.yaml",
        "levels": ["A1", "A2", "B1", "B2", "C1", "C2"],
        "strengths": ["light", "bold"],
        "controls": {"CEFRgrade": 3, "NbChars": 1},
    }


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not valid JSON"),
        (b'{"texts": ["a"', 400, "not valid JSON"),
        (b'{"texts": ["caf\xe9"]}', 400, "UTF-8"),
        (rb'{"texts": ["\udc00"]}', 400, "surrogate"),
        (rb'{"texts": [], "\ud800": 1}', 400, "hex escape"),
        (b"[" * 5000, 400, "recursion"),
        (b'["a"]', 422, "must be an object"),
        (b"{}", 422, "'texts' is missing"),
        (b'{"text": "a"}', 422, "Did you mean 'texts'?"),
        (b'{"texts": "%s"}' % (b"a" * 5000), 422, "texts: input should be a valid list"),
        (b'{"texts": ["a", 1]}', 422, "texts.1: input should be a valid string"),
        (rb'{"texts": ["a", "b\nc"]}', 422, "text 2 has a line break"),
        (rb'{"texts": ["b\rc"]}', 422, "text 1 has a line break"),
        (b'{"texts": [], "paragraphs": "no"}', 422, "paragraphs: input should be a valid boolean"),
        (b'{"texts": [], "controls": {"NbChars": NaN}}', 422, "finite number"),
        (b'{"texts": [], "controls": {"NbChars": 1e999}}', 422, "finite number"),
        (b'{"texts": [], "controls": {"NbChars": "nan"}}', 422, "valid number"),
        (b'{"texts": [], "controls": {"NbChars": true}}', 422, "valid number"),
        (b'{"texts": ["a"], "controls": {"NbChars": 9}}', 422, "from 0 to 2"),
        (b'{"texts": ["a"], "controls": {"mine:Rhyme": 1}}', 422, "not trained with Rhyme"),
        (b'{"texts": ["a"], "level": "Z9"}', 422, "Z9"),
        (b'{"texts": ["a"], "strength": "huge"}', 422, "Choose from light, bold"),
        (b'{"texts": ["a"], "input": "notes.txt"}', 422, "unknown key 'input'"),
        (b'{"texts": ["a"], "prompted.server": "x"}', 422, "unknown key 'prompted.server'"),
        (b'{"texts": ["a"], "decode": {"rerankers": ["a:b"]}}', 422, "unknown key 'decode'"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_malformed_request_is_refused_with_the_cause(server, body, status, cause):
    before = server.calls()
    given, error = answer(server.send("POST", "/rewrite", body))
    assert given == status and cause in error["detail"] and len(error["detail"]) <= 500
    assert str(server.folder) not in error["detail"] and server.calls() == before


def test_the_limits_on_texts_and_characters(server):
    largest = ["😀" * (MAX_CHARACTERS // MAX_TEXTS)] * MAX_TEXTS
    assert outputs(server.ask(*largest)) == largest
    for texts, limit in [([*largest, ""], "1,000 texts"), ([*largest[1:], "a" * 101], "100,000 c")]:
        status, error = answer(server.ask(*texts))
        assert status == 413 and limit in error["detail"]


@pytest.mark.parametrize("is_chunked", [False, True])
def test_an_oversized_body_is_refused_before_it_ends(server, is_chunked):
    size = MAX_BODY_BYTES + 1
    framing = {"Transfer-Encoding": "chunked"} if is_chunked else {"Content-Length": size}
    connection = server.send("POST", "/rewrite", headers=JSON | framing)
    if is_chunked:
        connection.send(b"%x\r\n%s\r\n" % (size, b" " * size))
    status, error = answer(connection)
    assert status == 413 and "2,000,000 bytes" in error["detail"]


def test_a_client_that_sends_all_of_an_oversized_body_still_reads_the_cause(server):
    status, error = answer(server.ask("a" * 5 * MAX_BODY_BYTES))
    assert status == 413 and "2,000,000 bytes" in error["detail"]


def test_a_chunked_body_with_a_byte_order_mark_is_read(server):
    chunks = iter([b'\xef\xbb\xbf{"texts": ["\xd0', b'\xb4\xd0\xb0"]}'])
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert outputs(server.send("POST", "/rewrite", chunks, headers)) == ["да"]


@pytest.mark.parametrize(
    "content_type",
    [None, "text/plain", "application/x-www-form-urlencoded", "text/plain; application/json"],
)
def test_the_content_types_that_any_web_page_may_send_are_refused(server, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    status, error = answer(server.send("POST", "/rewrite", json.dumps({"texts": []}), headers))
    assert status == 415 and "application/json" in error["detail"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9", 200), ("[::1]:9", 200), ("a.example", 400), ("localhost.a.example", 400)],
)
def test_a_local_server_answers_only_to_the_names_of_this_machine(server, host, status):
    assert answer(server.send("GET", "/health", headers={"Host": host}))[0] == status


@pytest.mark.parametrize("path", ["/docs", "/redoc", "/openapi.json"])
def test_there_are_no_pages_that_load_scripts_from_another_host(server, path):
    assert answer(server.send("GET", path))[0] == 404
