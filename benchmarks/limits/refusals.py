"""What it costs to refuse far more than a limit allows, at each door.

    python3 run.py python -m benchmarks.limits.refusals [WORD...]

It prints a Markdown table. The status is 1 if an input was not refused for the right cause, or
took over 10 CPU seconds or 1,000 MB. A client's work is counted with its server's.
"""

import gzip
import io
import itertools
import os
import sys
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, redirect_stderr, suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

import httpx2
from pypdf import PdfWriter
from pypdf.generic import NameObject, StreamObject

import sayso
from benchmarks.limits.capped import Cost, Work, cost_of
from sayso.__main__ import main as command_line
from sayso.api.wire import UPLOAD_PATH
from sayso.core.times import system_clock
from sayso.settings import load_settings
from sayso.stores import open_store
from tests import files
from tests.fakes import WordEmbedder
from tests.server.serving import serving

TOO_MUCH = Cost(seconds=10, megabytes=1_000)
MEGABYTE = 10**6

# What a child opens stays open until the child ends.
_open = ExitStack()


class Said(Exception):
    """What a door answered."""


def python(operation: str, *arguments: object) -> Work:
    memory = sayso.open("store", owner=True, embedder=WordEmbedder())
    return partial(attrgetter(operation)(memory), *arguments)


def command(*arguments: str, stdin: Iterable[bytes] = ()) -> Work:
    """Run the command line in this process, with a real pipe as its input."""

    def feed() -> None:
        with suppress(BrokenPipeError), os.fdopen(writer, "wb") as pipe:
            pipe.writelines(stdin)

    def run() -> None:
        threading.Thread(target=feed, daemon=True).start()
        with redirect_stderr(sys.stdout), suppress(SystemExit):
            command_line()
        sys.stdout.flush()
        raise Said(Path("output").read_text())

    reader, writer = os.pipe()
    os.dup2(reader, 0)
    os.dup2(os.open("output", os.O_WRONLY | os.O_CREAT), 1)
    sys.stdin, sys.argv = os.fdopen(0), ["sayso", *arguments]
    os.environ |= {"SAYSO_STORE": "store", "SAYSO_MODEL": "none", "SAYSO_HOME": "home"}
    return run


def given(verb: str, name: str, content: bytes, *, size: int = 0) -> Work:
    """Save a file for a command. With a `size`, NUL bytes that take no room on disk follow."""
    Path(name).write_bytes(content)
    os.truncate(name, max(size, len(content)))
    return command(verb, name, "--owner")


def client() -> tuple[httpx2.Client, str]:
    store = open_store(load_settings("store"), WordEmbedder(), system_clock)
    token = sayso.open("store", owner=True).keys.create("owner", role="owner").token
    url = _open.enter_context(serving(store))
    return httpx2.Client(base_url=url, trust_env=False, timeout=600), token


def request(path: str, body: Iterable[bytes], media_type: str = "application/json") -> Work:
    http, token = client()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": media_type}
    headers["Accept"] = "application/json, text/event-stream"
    return partial(_answer, http, path, headers, body)


def form(path: str, body: Iterable[bytes], media_type: str) -> Work:
    http, token = client()
    http.post("/sign-in", data={"key": token})
    return partial(_answer, http, path, {"Content-Type": media_type}, body)


def _answer(http: httpx2.Client, path: str, headers: dict, body: Iterable[bytes]) -> None:
    raise Said(http.post(path, content=iter(body), headers=headers).text)


def many(unit: bytes, megabytes: int, start: bytes = b"", end: bytes = b"") -> Iterable[bytes]:
    block = unit * (MEGABYTE // len(unit))
    return itertools.chain([start], itertools.repeat(block, megabytes), [end])


def endless() -> Iterable[bytes]:
    return itertools.repeat(b"y\n" * 2**16)


def zipped(name: str, content: Iterable[bytes]) -> bytes:
    with (
        zipfile.ZipFile(
            saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=2
        ) as bundle,
        bundle.open(name, "w") as member,
    ):
        member.writelines(content)
    return saved.getvalue()


def one_heavy_page_shown_often() -> bytes:
    writer = PdfWriter(io.BytesIO(files.pdf("a")))
    drawing = StreamObject.initialize_from_dictionary(
        {"__streamdata__": zlib.compress(b"BT ET " * MEGABYTE), "/Length": 0}
    )
    drawing[NameObject("/Filter")] = NameObject("/FlateDecode")
    shared = writer._add_object(drawing)
    for _ in range(1_000):
        writer.add_blank_page()[NameObject("/Contents")] = shared
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def doubled(times: int) -> list:
    return [doubled(times - 1)] * 2 if times else []


MULTIPART, ENCODED = "multipart/form-data; boundary=b", "application/x-www-form-urlencoded"
FIELD = b'--b\r\nContent-Disposition: form-data; name="text"\r\n\r\n'
ARCHIVE = b'{"format":"sayso-archive-1","k":['
UPLOAD = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.md"\r\n\r\n'

# Each has the words that its refusal must hold, and what prepares it.
CASES: dict[str, tuple[str, Callable[[], Work]]] = {
    "Python: a note of 200 MB": (
        "longer than",
        lambda: python("remember", "x" * 200 * MEGABYTE),
    ),
    "Python: an endless batch": (
        "100,000 items",
        lambda: python("remember_many", itertools.repeat("x")),
    ),
    "Python: a value of 2³⁰ shared parts": (
        "longer than",
        lambda: python("facts.set", "a/b", "k", doubled(30)),
    ),
    "Python: an integer of 30 million digits": (
        "digits",
        lambda: python("facts.set", "a/b", "k", 1 << 10**8),
    ),
    "`remember`: endless input": ("longer than", lambda: command("remember", "-", stdin=endless())),
    "`add`: endless input": ("too large", lambda: command("add", "-", stdin=endless())),
    "`add`: a file of 4 GB": ("too large", lambda: given("add", "a.md", b"a", size=4 * 10**9)),
    "`add`: HTML of 20 million tags": ("tags", lambda: given("add", "a.html", b"<br>" * 2 * 10**7)),
    "`add`: HTML nested 100,000 deep": ("deep", lambda: given("add", "a.html", b"<div>" * 10**5)),
    "`add`: a Word file of 15 million tags": (
        "tags",
        lambda: given("add", "a.docx", zipped("word/document.xml", many(b"<w:p/>", 90))),
    ),
    "`add`: a PDF that unpacks to 6 GB": (
        "unpack",
        lambda: given("add", "a.pdf", one_heavy_page_shown_often()),
    ),
    "`import`: a line of 1 GB": (
        "longer than",
        lambda: given("import", "a.jsonl", b'{"text": "', size=10**9),
    ),
    "`import`: an array's item of 1 GB": (
        "longer than",
        lambda: given("import", "a.json", b'[{"text": "', size=10**9),
    ),
    "`import`: a record of 20 million values": (
        "values",
        lambda: given("import", "a.json", b"".join(many(b"{},", 60, b'[{"text":[', b"0]}]"))),
    ),
    "`import`: JSON nested a million deep": (
        "deep",
        lambda: given("import", "a.json", b'[{"mapping":' + b"[" * MEGABYTE),
    ),
    "`import`: gzip that unpacks to 100 GB": (
        "expands",
        lambda: given("import", "a.gz", gzip.compress(b" " * 10 * MEGABYTE) * 10_000),
    ),
    "`import`: a zip that unpacks to 600 MB": (
        "expands",
        lambda: given("import", "a.zip", zipped("a.json", many(b" ", 600))),
    ),
    "`import`: an archive's line of 50 million values": (
        "archive",
        lambda: given("import", "a.jsonl", b"".join(many(b"{},", 150, ARCHIVE, b"0]}"))),
    ),
    "`hook`: endless input": ("longer than", lambda: command("hook", stdin=endless())),
    "`mcp`: a line of 1 GB": ("longer than", lambda: command("mcp", stdin=many(b"x", 1_000))),
    "HTTP: a note of 200 MB": ("larger than", lambda: request("/v1/notes", many(b" ", 200))),
    "HTTP: a batch of 40 million items": (
        "values",
        lambda: request("/v1/notes/batch", many(b"{},", 120, b'{"items":[', b"0]}")),
    ),
    "HTTP: JSON nested ten million deep": ("body:", lambda: request("/v1/notes", many(b"[", 10))),
    "HTTP: an upload of 300 MB": (
        "larger than",
        lambda: request(UPLOAD_PATH, many(b"a", 300, UPLOAD), MULTIPART),
    ),
    "MCP over HTTP: a message of 200 MB": ("large", lambda: request("/mcp", many(b" ", 200))),
    "Dashboard: a document of 100 MB": (
        "exceeded",
        lambda: form("/memories/new", many(b"a", 100, FIELD), MULTIPART),
    ),
    "Dashboard: a percent-encoded field of 60 MB": (
        "exceeded",
        lambda: form("/memories/new", many(b"%C3%A9", 60, b"text="), ENCODED),
    ),
}


def main(*words: str) -> int:
    print("| Input | CPU seconds | Megabytes |\n|---|---|---|", flush=True)
    failures = 0
    for name, (cause, prepare) in CASES.items():
        if words and not any(word in name for word in words):
            continue
        seconds, megabytes, error = cost_of(prepare)
        is_refused = isinstance(error, Said | sayso.InvalidInput) and cause in str(error)
        failures += not is_refused or seconds > TOO_MUCH.seconds or megabytes > TOO_MUCH.megabytes
        fault = "" if is_refused else f" NOT REFUSED: {error!r:.300}"
        print(f"| {name} | {seconds:.2f} | {megabytes:.0f} |{fault}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:]))
