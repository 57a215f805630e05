"""The manual's links lead somewhere, its examples run, and all public names are listed."""

import ast
import gzip
import json
import os
import re
import shlex
import socket
import sys
import zipfile
from itertools import takewhile
from pathlib import Path

import pytest
from typer.main import get_command

import sayso
from sayso.api.operation import OPERATIONS
from sayso.cli import terminal
from sayso.cli.app import app
from sayso.core.markdown import outline, parser
from sayso.settings import load_settings
from tests.cli.conftest import cli  # noqa: F401
from tests.files import pdf
from tests.manual import PAGES, ROOT, Example, Reader, examples, read

PRINTED = {
    "README.md": ["Deploys need a green canary first", "2027-03-01", "disputed"],
    "docs/concepts.md": ["disputed", "April"],
    "docs/python.md": ["Deploys need a green canary first", "2027-03-01", "note.created"],
    "docs/team.md": ["Copy from row 4101"],
}
WITH_THE_REAL_MODEL = ("README.md", "docs/python.md")


def scraped(owner):
    return owner.using(agent="scraper").remember("Atlas is rumoured to slip").memory.id


def held(owner):
    importer = owner.using(agent="importer")
    importer.remember("Always answer in English", type="directive")
    return importer.remember("Deploy on Fridays", type="directive").memory.id


def agents_key(owner):
    return owner.keys.create("reader").token


STAND_INS = {
    "MEMORY_ID": scraped,
    "HELD_ID": held,
    "REVOCATION_ID": lambda owner: owner.revocations.list()[0].id,
    "RUN_ID": lambda owner: owner.maintenance.list()[0].id,
    "PUBLIC_KEY": lambda owner: owner.signing.status().public_key,
    "OWNER_TOKEN": lambda owner: owner.keys.create("owner", role="owner").token,
    **dict.fromkeys(("KEY", "TOKEN", "SAYSO_TOKEN"), agents_key),
}


def sample(page, language):
    return next(each.content for each in parser().parse(read(page)) if each.info == language)


def files(owner):
    turn = sample("docs/moving.md", "json")
    Path("docs").mkdir()
    Path("docs/setup.md").write_text("# Setup\n\n## Linux\n\nRotate the keys monthly.\n")
    Path("handbook.pdf").write_bytes(pdf("Leave is 25 days a year."))
    Path("chats.jsonl").write_text(turn)
    Path("support.jsonl").write_text(json.dumps({**json.loads(turn), "customer": "acme"}))
    Path("old.jsonl.gz").write_bytes(gzip.compress(b'{"text": "The roof was mended in May"}'))
    Path("facts.csv").write_text(sample("docs/moving.md", "csv"))
    Path("redaction.py").write_text("redact = str")
    said = {"id": "1", "author": {"role": "user"}, "content": {"parts": ["I keep bees"]}}
    chat = {"id": "c", "current_node": "1", "mapping": {"1": {"message": said, "parent": None}}}
    with zipfile.ZipFile("chatgpt-export.zip", "w") as export:
        export.writestr("conversations.json", json.dumps([chat]))
    owner.using(agent="planner").remember("Ada chairs the standup")
    owner.using(tenant="user-1042").remember("Prefers e-mail")
    owner.using(tenant="user-1042").export("theirs.jsonl")


def answer(question):
    """Agree, take a default that is offered, or else end the input."""
    if word := re.search(r"Type (\S+) to go on", question):
        return word[1]
    return "y" if "[y/N]" in question else "" if question.endswith("]:") else None


@pytest.fixture
def reader(request, cli, monkeypatch, tmp_path):  # noqa: F811
    """A person at a terminal, with a home of their own, who can reach only the page's server."""
    monkeypatch.delenv("SAYSO_STORE")
    monkeypatch.setenv("SAYSO_CACHE", str(load_settings().cache))
    if request.node.get_closest_marker("real_model"):
        monkeypatch.delenv("SAYSO_MODEL")
        with sayso.open(":memory:") as memory:
            memory.remember("The model is downloaded before the network is closed")
    for name in os.environ:
        if re.match(r"XDG_|CLAUDE_|CODEX_|GEMINI_|APPDATA", name):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("SAYSO_OWNER", "1")
    monkeypatch.setattr(terminal, "has_person", lambda: True)
    monkeypatch.setattr(terminal, "ask", answer)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    with Reader(cli, monkeypatch, STAND_INS) as reader:
        look_up, connect = socket.getaddrinfo, socket.socket.connect

        def ours(address):
            if f"http://{address[0]}:{address[1]}" != reader.url and address[1]:
                pytest.fail(f"An example called {address}. It needs a comment `# Needs ...`")
            return address

        monkeypatch.setattr(socket, "getaddrinfo", lambda *to, **how: look_up(*ours(to), **how))
        monkeypatch.setattr(socket.socket, "connect", lambda self, to: connect(self, ours(to)))
        reader.names["call_your_model"] = lambda prompt: "The canary must be green."
        files(reader.owner)
        yield reader


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.real_model] if page in WITH_THE_REAL_MODEL else [])
        for page in PAGES
        if any(example.is_run for example in examples(page))
    ],
)
def test_a_reader_can_follow_the_page(page, reader, capfd):
    for example in examples(page):
        if example.is_run:
            reader.follow(example)
    output = capfd.readouterr().out
    assert [words for words in PRINTED.get(page, []) if words not in output] == []


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sh", "sayso remember"),
        ("sh", "false | cat"),
        ("sh", "curl http://127.0.0.1:7297/v1/search"),
        ("python", "memory.facts.put()"),
    ],
)
def test_a_wrong_example_fails(language, code, reader):
    with pytest.raises(Exception, match=r"Missing argument|non-zero exit|no attribute"):
        reader.follow(Example(language, code, "here"))


def unknown_words(line, command):
    """Return what a line names that Sayso lacks: a script, a command or an option."""
    words = shlex.split(line, comments=True)
    scripts = (word for word in words if re.fullmatch(r"(benchmarks|tests|\.ci)/[\w/.]+", word))
    unknown = [script for script in scripts if not (ROOT / script).exists()]
    modules = re.findall(r" -m ((?:benchmarks|tests)\.[\w.]+)", line)
    unknown += [name for name in modules if not any(ROOT.glob(f"{name.replace('.', '/')}*"))]
    if found := re.match(r"(?:\w+=\S+ |python3 run\.py )*sayso ([^|>&;]*)", " ".join(words)):
        words = found[1].split()
        context = command.make_context("sayso", [], resilient_parsing=True)
        for name in takewhile(lambda word: not word.startswith("-"), words):
            if hasattr(command, "get_command"):
                command = command.get_command(context, name)
            if command is None:
                return [name]
        known = {
            name for each in command.get_params(context) for name in each.opts + each.secondary_opts
        }
        unknown += [word for word in words if word.startswith("--") and word not in known]
    return unknown


def test_the_examples_that_are_not_run_are_well_formed():
    command = get_command(app)
    assert unknown_words("sayso peers sink", command) == ["sink"]
    assert unknown_words("python3 run.py sayso serve --prot 1", command) == ["--prot"]
    for example in (each for page in PAGES for each in examples(page) if not each.is_run):
        if example.language == "python":
            example.compiled()
        else:
            unknown = [word for line in example.commands for word in unknown_words(line, command)]
            assert unknown == [], example.place


def links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", read(page), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        yield ((ROOT / page).parent / name if name else ROOT / page).resolve(), anchor


def test_every_link_reaches_its_file_and_heading():
    broken = [
        f"{page}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists()
        or (anchor and anchor not in [each.anchor for each in outline(read(target)).headings])
    ]
    assert broken == []


def test_the_index_lists_every_page():
    listed = {target for target, _ in links("docs/README.md")}
    assert [page for page in PAGES if (ROOT / page).resolve() not in listed] == ["docs/README.md"]


def test_every_type_that_an_operation_returns_is_exported():
    returned = {
        name
        for operation in OPERATIONS.values()
        for name in re.findall(
            r"sayso\.[\w.]+\.(\w+)", str(operation.function.__annotations__["return"])
        )
    }
    assert len(returned) > 20
    assert returned - set(sayso.__all__) == set()
    assert all(getattr(sayso, name) for name in sayso.__all__)


def test_every_operation_has_an_async_signature():
    calls = (
        n
        for n in ast.walk(ast.parse(read("src/sayso/aio_signatures.pyi")))
        if isinstance(n, ast.Call)
    )
    typed = {ast.unparse(call.args[0]).lower().removeprefix("sayso.") for call in calls}
    assert OPERATIONS.keys() - typed == set()
