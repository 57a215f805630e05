"""Just past a limit, each door gives the same cause and stores nothing. At the limit, it passes."""

import io
import json
import zipfile
from itertools import repeat

import pytest

import sayso
from sayso.api.operation import OPERATIONS
from sayso.core import limits
from sayso.formats import files as formats
from tests import files
from tests.cli.conftest import cli  # noqa: F401
from tests.mcp.conftest import anyio_backend  # noqa: F401
from tests.mcp.test_stdio import HANDSHAKE, lines, process, request
from tests.mcp.test_tools import tools_of
from tests.web.conftest import me, owner, reader, served, url  # noqa: F401

# ruff: noqa: F811

LONG_NOTE = "x" * (limits.TEXT + 1)
LONG_QUERY = "x" * (limits.QUERY + 1)
TOO_LONG = "text: is longer than 1,000,000 characters"
TOO_DEEP = "value: is nested more than 32 deep"


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


DEEP = nested(limits.JSON_DEPTH + 1)
FACT = {"entity": "a/b", "key": "k"}

# An operation, its arguments at a given size, and the limit of that size.
SIZED = [
    ("remember", lambda n: {"text": "x" * n}, limits.TEXT),
    ("threads.append", lambda n: {"thread": "t", "text": "x" * n}, limits.TEXT),
    ("documents.put", lambda n: {"title": "T", "text": "x" * n}, limits.DOCUMENT),
    ("documents.put", lambda n: {"title": "T" * n, "text": "x"}, limits.TITLE),
    ("context", lambda n: {"message": "x", "seen": "x" * n}, limits.DOCUMENT),
    ("messages.send", lambda n: {"to": "ana", "body": "x" * n}, limits.BODY),
    ("messages.wait", lambda n: {"timeout": n}, limits.WAIT_SECONDS),
    ("facts.set", lambda n: {**FACT, "value": 1, "summary": "x" * n}, limits.SUMMARY),
    ("facts.set", lambda n: {**FACT, "value": 1, "if_version": n}, limits.COUNTER),
    ("facts.set", lambda n: {**FACT, "value": "x" * (n - 2)}, limits.JSON_LENGTH),
    ("facts.set", lambda n: {**FACT, "value": nested(n)}, limits.JSON_DEPTH),
    ("facts.set", lambda n: {**FACT, "value": 1 - 10**n}, limits.DIGITS),
    ("facts.of", lambda n: {"entity": "a/".ljust(n, "x")}, limits.ENTITY),
    ("remember", lambda n: {"text": "x", "source": "x" * n}, limits.SOURCE),
    ("remember", lambda n: {"text": "x", "tags": ["x" * n]}, limits.NAME),
    ("remember", lambda n: {"text": "x", "tags": ["x"] * n}, limits.TAGS),
    ("remember", lambda n: {"text": "x", "derived_from": ["x"] * n}, limits.PARENTS),
    ("remember_many", lambda n: {"items": repeat("x", n)}, limits.BATCH),
    ("search", lambda n: {"query": "x" * n}, limits.QUERY),
    ("browse", lambda n: {"metadata": {"k": [0] * n}}, limits.FILTER_VALUES),
    ("browse", lambda n: {"limit": n}, limits.PAGE),
    ("graph.related", lambda n: {"entity": "a/b", "depth": n}, limits.TRAVERSAL_DEPTH),
]


def test_each_limit_is_exact_and_its_refusal_states_it():
    for name, arguments, limit in SIZED:
        OPERATIONS[name].checked((), arguments(limit))
        with pytest.raises(sayso.InvalidInput, match=rf"^\w+.*: .* {limit:,}\b"):
            OPERATIONS[name].checked((), arguments(limit + 1))


def test_a_value_that_is_circular_or_made_of_shared_parts_is_refused(owner):
    circular, doubled = [], [0]
    circular.append(circular)
    for _ in range(30):
        doubled = [doubled, doubled]
    for value, cause in ((circular, "nested"), (doubled, "longer")):
        with pytest.raises(sayso.InvalidInput, match=cause):
            owner.facts.set(**FACT, value=value)


def test_the_command_line(cli, monkeypatch):
    assert TOO_LONG in cli.error("remember", "-", input=LONG_NOTE)
    assert TOO_DEEP in cli.error("facts", "set", "a/b", "k", json.dumps(DEEP))
    assert "20,000" in cli.error("search", LONG_QUERY)
    assert "depth: must be at most 10" in cli.error("graph", "related", "a/b", "--depth", 11)
    monkeypatch.setattr(limits, "DOCUMENT", 10)
    assert "stdin: is longer than 10" in cli.error("remember", "-", input="x" * 100)
    assert cli.texts() == []


def test_an_import_goes_on_past_a_line_that_is_too_large(cli, monkeypatch):
    monkeypatch.setattr(limits, "RECORD", 1_100_000)
    monkeypatch.setattr(limits, "JSON_VALUES", 1_000)
    records = [
        {"text": "first, " * 1_000},
        {"text": LONG_NOTE},
        {"text": "x", "value": DEEP},
        {"text": "x", "unread": "x" * 3_000_000},
        {"text": "x", "values": [0] * 1_000},
        {"text": "last"},
    ]
    report = cli.json(
        "import", "-", "--dry-run", input="\n".join(map(json.dumps, records)), status=1
    )
    assert report["turns"] == 2
    assert {each["line"]: each["cause"] for each in report["problems"]} == {
        2: TOO_LONG,
        3: "metadata: is nested more than 32 deep",
        4: "is longer than 1,100,000 characters",
        5: "holds more than 1,000 values",
    }
    report = cli.json("import", "-", "--dry-run", input=json.dumps(records), status=1)
    assert report["turns"] == 1
    assert "nothing is read from here on" in report["problems"][-1]["cause"]


def test_files_are_measured_before_they_are_parsed(monkeypatch):
    for name, value in {"MARKUP_TAGS": 100, "PDF_PAGES": 2, "UNPACKED_BYTES": 200}.items():
        monkeypatch.setattr(limits, name, value)
    monkeypatch.setattr(limits, "FILE_BYTES", 5_000)
    for name, content, cause in [
        ("a.html", b"<br>" * 101, "100 tags"),
        ("a.docx", files.docx(files.paragraph("a") * 20), "100 tags"),
        ("a.docx", files.docx(files.paragraph("a" * 5_000)), "when unpacked"),
        ("a.pdf", files.pdf("a", "b", "c"), "2 pages"),
        ("a.pdf", files.pdf("a" * 200), "unpack to over"),
    ]:
        with pytest.raises(sayso.InvalidInput, match=cause):
            formats.convert(name, content)
    with zipfile.ZipFile(
        illustrated := io.BytesIO(files.docx(files.paragraph("a"))), "a"
    ) as bundle:
        bundle.writestr("word/embeddings/sheet.xlsx", "<" * 10_000)
    assert formats.convert("a.docx", illustrated.getvalue()).text == "a\n"


def test_http(owner, reader):
    http = reader(None).http
    http.headers["Authorization"] = f"Bearer {owner.keys.create('ana').token}"
    for answer, cause in [
        (http.post("/v1/notes", json={"text": LONG_NOTE}), TOO_LONG),
        (http.post("/v1/facts", json={**FACT, "value": DEEP}), TOO_DEEP),
        (http.post("/v1/notes/batch", json={"items": ["x"] * 100_001}), "100,000 items"),
        (http.get("/v1/search", params={"query": LONG_QUERY}), "20,000"),
        (http.get("/v1/graph/relations?entity=a/b&depth=11"), "at most 10"),
    ]:
        assert answer.status_code == 422
        assert cause in answer.json()["detail"]
    assert owner.browse() == []


@pytest.mark.anyio
async def test_mcp(owner):
    async with tools_of(owner) as tools:
        assert TOO_LONG in await tools.error("remember", text=LONG_NOTE)
        assert TOO_DEEP in await tools.error("set_fact", **FACT, value=DEEP)
        assert "20,000" in await tools.error("search", query=LONG_QUERY)
    assert owner.browse() == []


@pytest.mark.slow
def test_mcp_over_stdio_goes_on_past_a_message_that_is_too_large():
    asked = lines(*HANDSHAKE) + b"x" * (limits.RECORD + 1) + b"\n" + lines(request(1, "help"))
    with process() as server:
        answers = {
            each["id"]: each for each in map(json.loads, server.communicate(asked)[0].splitlines())
        }
    assert "longer than 64,000,000" in answers[None]["error"]["message"]
    assert not answers[1]["result"].get("isError")


def test_the_dashboard(me, owner):
    form = me.open("/memories/new")
    button = form.select("main form button")[-1].get_text().strip()
    assert "1,000,000 characters" in me.submit(form, button, text=LONG_NOTE, status=422).text
    assert "20,000 characters" in me.open(f"/search?q={LONG_QUERY}", status=422).text
    assert owner.browse() == []


def test_a_file_that_a_tool_has_rewritten_is_refused_whole_with_the_cause(cli, tmp_path):
    fenced = f"```json\n{json.dumps({'results': [{'memory': 'Likes tea'}]}, indent=1)}\n```"
    assert "text above its JSON" in cli.error("import", "-", input=fenced)
    cli("remember", "Pumps need oil")
    cli("export", "all.jsonl", "--owner")
    records = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    resorted = "\n".join(json.dumps(each, sort_keys=True) for each in records)
    assert "was edited" in cli.error("import", "-", "--owner", input=resorted)
