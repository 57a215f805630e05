"""Sayso as a user gets it: outside the checkout, and with only the base dependencies."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters

from tests.outside import PROJECT
from tests.server.test_serve_command import greeting

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="uses POSIX paths")]

UV = shutil.which("uv", path=PROJECT / ".tools" / "bin") or shutil.which("uv")


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)
    assert done.returncode == status, done.stderr[-3000:]
    return done


class Installed:
    def __init__(self, folder, source):
        self.python, self.sayso = (str(folder / "bin" / name) for name in ("python", "sayso"))
        self.source = source

    def follow(self, advice):
        """Run the command that a message ends with."""
        words = shlex.split(re.search(r": (uv pip .*)", advice)[1])
        run(UV, *words[1:])


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What a commit of the working tree would hold."""
    assert UV, "run the tests through run.py, which brings uv"
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=PROJECT)
    for name in listed.stdout.split("\0"):
        if (PROJECT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, folder / name)
    settings = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=0",
    ]
    for step in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-verify", "-m", "All"]):
        run("git", *settings, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "Zoë's tools"
    source = f"git+{repository.as_uri()}"
    if request.param == "wheel":
        run(UV, "build", "--out-dir", folder.parent, repository)
        (source,) = folder.parent.glob("*.whl")
    run(UV, "venv", "--python", sys.executable, folder, cwd=folder.parent)
    run(UV, "pip", "install", "--python", folder, source, cwd=folder.parent)
    return Installed(folder, source)


@pytest.fixture(autouse=True)
def strict_about_encodings(monkeypatch):
    """Text that is opened with no encoding is read differently on Windows."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PYTHONWARNDEFAULTENCODING", "1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


def test_the_server_the_dashboard_and_mcp_work(installed):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([installed.sayso, "serve", "--port", "0"], **pipes) as server:
        try:
            shown = greeting(server, "/mcp")
            url = re.search(r"http://127.0.0.1:\d+", shown)[0]
            token = re.search(r"=(sayso_\S+)", shown)[1]
            anyio.run(_remember_by_mcp, installed)
            with httpx2.Client(base_url=url, follow_redirects=True, timeout=60) as browser:
                key = {"Authorization": f"Bearer {token}"}
                found = browser.get("/v1/search?query=boat departure&mode=semantic", headers=key)
                assert "The ferry leaves at dawn" in found.text
                _visit_dashboard(browser, installed, url, token)
        finally:
            server.terminate()
        log = server.communicate()[1]
    assert server.returncode == 0
    assert not re.findall(r"/sayso/\S+: EncodingWarning", log)


async def _remember_by_mcp(installed):
    server = StdioServerParameters(command=installed.sayso, args=["mcp"], env=dict(os.environ))
    async with Client(server) as client:
        for tool, arguments in (("remember", {"text": "The ferry leaves at dawn"}), ("help", {})):
            assert not (await client.call_tool(tool, arguments)).is_error


def _visit_dashboard(browser, installed, url, token):
    options = ["--store", url, "--token", token, "--no-browser", "--json"]
    overview = browser.get(json.loads(run(installed.sayso, "ui", *options).stdout)["url"]).text
    linked = set(re.findall(r'(?:href|src)="(/[^"#]*)"', overview))
    assert {Path(each.partition("?")[0]).suffix for each in linked} >= {".css", ".js", ""}
    pages = [browser.get(each.replace("&amp;", "&")).raise_for_status().text for each in linked]
    assert any("The ferry leaves at dawn" in page for page in pages)


@pytest.mark.parametrize("installed", ["wheel"], indirect=True)
def test_a_missing_extra_names_a_command_that_installs_it(installed, monkeypatch, tmp_path):
    monkeypatch.setenv("SAYSO_MODEL", "none")
    for adapter in ("anthropic", "langchain", "langgraph", "openai_agents", "pydantic_ai"):
        refusal = run(installed.python, "-c", f"import sayso.adapters.{adapter}", status=1).stderr
        assert f"the extra `{adapter.replace('_', '-')}`. Install it with: uv pip" in refusal
    asked = {
        "discovery": ["peers", "discover", "--interface", "127.0.0.1"],
        "keyring": ["signing", "rotate", "--to-keyring"],
        "postgres": ["status", "--store", f"postgresql:///sayso?host={tmp_path}"],
    }
    for extra, command in asked.items():
        refusal = run(installed.sayso, *command, "--owner", status=1).stderr
        assert f"the extra `{extra}`" in refusal
    installed.follow(refusal)
    run(installed.python, "-c", "import sayso.store.postgres.database")


def test_the_doctor_says_how_to_upgrade_and_remove_it(installed, monkeypatch):
    monkeypatch.setenv("SAYSO_MODEL", "none")
    report = json.loads(run(installed.sayso, "doctor", "--json").stdout)
    program = Path(report["places"]["program"])
    assert program.is_relative_to(Path(installed.python).parents[1])
    (program / "py.typed").unlink()
    installed.follow(report["upgrade"].replace("WHEEL", shlex.quote(str(installed.source)), 2))
    assert (program / "py.typed").exists()
    installed.follow(report["remove"])
    assert not Path(installed.sayso).exists()
    run(UV, "pip", "install", "--python", installed.python, installed.source)
