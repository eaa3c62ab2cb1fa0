"""Starting and stopping `harness serve`."""

import signal
import socket
import sys
from pathlib import Path

import pytest

from tests.chat_server import chat_server
from tests.serving.process import answer, experiment, outputs, prompting, serving
from tests.support import wait_until, write


def test_it_serves_this_machine_with_a_model_that_has_already_worked(server):
    assert f"at {server.url} " in server.log and "authentication" not in server.log
    (_, loaded), (_, warm_up), *_ = server.calls()
    assert loaded == "loaded" and "river" in warm_up[0]


def test_on_every_address_it_warns_and_answers_to_any_name(tmp_path):
    with serving(tmp_path, experiment(), "--host", "0.0.0.0") as server:
        assert "There is no authentication" in server.log
        assert answer(server.send("GET", "/health", headers={"Host": "gpu-node"}))[0] == 200


def test_a_run_is_served_with_overrides_and_ctrl_c_stops_a_busy_model(cli, tmp_path):
    run = cli("run", experiment(), "--runs-dir", "elsewhere", "--json").json["run_dir"]
    write("refusing.py", "def short(requests, found):", "    return [[] for _ in found]")
    options = ["decode.rerankers=refusing:short", "--runs-dir", "elsewhere", "--allow-plugins"]
    with serving(tmp_path, Path(run).name, *options) as server:
        assert outputs(server.ask("A big dog.")) == ["A big dog."]
        write("hold")
        held = server.ask("Hold.")
        wait_until(lambda: server.calls()[-1][1] == ["Hold."])
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 130 and "Traceback" not in server.log
        held.close()


def test_a_port_in_use_is_refused_before_the_model_loads(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = cli("serve", experiment(), "--port", port).refusal
    assert f"port {port}" in refusal and "already in use" in refusal and "--port" in refusal
    assert not Path("calls.jsonl").exists()


def test_the_port_is_closed_until_the_model_works_and_one_that_cannot_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    write(
        "probing.py",
        "import socket, harness",
        "class Probe:",
        "    def generate(self, requests, decoding):",
        f"        socket.create_server(('127.0.0.1', {port})).close()",
        "        raise harness.UserError('The port is free, and the weights are missing.')",
    )
    probing = experiment(generator="probing:Probe")
    assert "The port is free" in cli("serve", probing, "--port", port).refusal


def test_a_prompt_that_needs_a_level_must_have_a_default(cli):
    with chat_server() as chat:
        refusal = cli("serve", prompting(chat, "{level}: {source}"), "--port", 0).refusal
    assert "prompted.level=B1" in refusal


def test_a_host_that_is_no_name_is_refused(cli):
    assert "--host" in cli("serve", experiment(), "--host", "a..b", "--port", 0).refusal


@pytest.mark.parametrize("package", ["fastapi", "uvicorn"])
def test_without_the_extra_it_says_how_to_install_it(cli, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    assert "pip install '.[serve]'" in cli("serve", experiment(), "--port", 0).refusal
