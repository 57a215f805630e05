"""Under strace, with the model cached and default settings, Sayso opens no connection."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

import sayso
from tests import files
from tests.mcp.test_stdio import HANDSHAKE, SAYSO, lines, request

pytestmark = [pytest.mark.slow, pytest.mark.real_model]

NOTE = "Deploys need a green canary first"
# It shares no word with the note, so an answer shows that the model ran.
QUESTION = "what must pass before we release?"

PROGRAM = f"""
import sayso
with sayso.open(owner=True) as memory:
    memory.threads.append("talk", "I prefer tea")
    memory.context({QUESTION!r}), memory.verify(), memory.export("all.jsonl")
    print(memory.search({QUESTION!r}, mode="semantic")[0].text)
"""


@pytest.fixture(autouse=True)
def furnished(monkeypatch, tmp_path):
    if not shutil.which("strace"):
        (pytest.fail if os.environ.get("SAYSO_TEST_REQUIRE_STRACE") else pytest.skip)("no strace")
    monkeypatch.setenv("SAYSO_STORE", str(tmp_path / "store"))
    with sayso.open(owner=True) as memory:
        memory.remember(NOTE)
        token = memory.keys.create("ana").token
    # The process under test must switch these off for itself.
    for name in [name for name in os.environ if re.search("TELEMETRY|OFFLINE|TRACK", name)]:
        monkeypatch.delenv(name)
    return token


@contextmanager
def traced(*command):
    calls = "trace=connect,sendto,sendmsg,sendmmsg,listen"
    strace = ["strace", "-f", "--seccomp-bpf", "-A", "-o", "trace", "-e", calls]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*strace, *command], start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def output_of(*command, input=b""):
    with traced(*command) as process:
        output = process.communicate(input, timeout=300)[0]
        assert process.returncode == 0
    return output.decode()


def connections():
    """Return each call that connects, or that sends a datagram to an address."""
    trace = Path("trace").read_text()
    return re.findall(r"^\d+ +(?:connect\(|send\w+\(.*sa_family=).*", trace, re.MULTILINE)


def test_a_connection_would_be_seen():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        program = f"import socket; socket.create_connection({listener.getsockname()})"
        output_of(sys.executable, "-c", program)
    assert connections()


def test_python():
    assert NOTE in output_of(sys.executable, "-c", PROGRAM)
    assert connections() == []


def test_the_command_line():
    Path("a.pdf").write_bytes(files.pdf("Pumps need oil"))
    Path("b.docx").write_bytes(files.docx(files.paragraph("Kilns need wood")))
    Path("c.html").write_text('<!doctype html><p>Boats need tar <img src="boat.png">')
    assert "3 created" in output_of(SAYSO, "add", "a.pdf", "b.docx", "c.html")
    assert NOTE in output_of(SAYSO, "search", QUESTION, "--mode", "semantic")
    assert connections() == []


def test_a_hook():
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "Do deploys need a green canary?"}
    assert NOTE in output_of(SAYSO, "hook", input=json.dumps(event).encode())
    assert connections() == []


def test_mcp_over_stdio():
    with traced(SAYSO, "mcp") as server:
        server.stdin.write(lines(*HANDSHAKE, request(1, "search", query=QUESTION)))
        server.stdin.flush()
        assert any(NOTE.encode() in line for line in (server.stdout.readline() for _ in range(2)))
        server.communicate(timeout=300)
    assert connections() == []


def test_the_server_only_listens(furnished):
    with traced(SAYSO, "serve", "--port", "0") as server:
        url = next(m[0] for line in server.stdout if (m := re.search(rb"http://[\d.:]+", line)))
        key = {"Authorization": f"Bearer {furnished}"}
        with httpx2.Client(
            base_url=url.decode(), headers=key, trust_env=False, timeout=300
        ) as http:
            assert NOTE in http.get("/v1/search", params={"query": QUESTION}).text
        os.killpg(server.pid, signal.SIGTERM)
        server.communicate(timeout=300)
    assert " listen(" in Path("trace").read_text()
    assert connections() == []
