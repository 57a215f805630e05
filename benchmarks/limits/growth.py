"""CPU time and memory for a large but usual input, and for ten times as much.

    python3 run.py python -m benchmarks.limits.growth [WORD...]

It prints a Markdown table. The status is 1 if a cost grew more than twice as fast as its input.
The embedder is a hash of words, so the figures are Sayso's own, without a model's.
"""

import io
import json
import random
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import sayso
from benchmarks.limits.capped import Cost, Work, cost_of
from sayso.exchange import sources
from sayso.exchange.adding import Adding
from sayso.exchange.importing import store_found
from tests import files
from tests.fakes import WordEmbedder

TIMES = 10
TOO_MUCH = 2 * TIMES
# Less than this is noise, so growth is counted from here.
LEAST = Cost(seconds=0.01, megabytes=4)

Prepare = Callable[[sayso.Sayso, int], Work]
CASES: dict[str, tuple[int, Prepare]] = {}


def case(name: str, usual: int) -> Callable[[Prepare], Prepare]:
    return lambda prepare: CASES.setdefault(name, (usual, prepare))[1]


def sentence(number: int) -> str:
    chance = random.Random(number)
    words = (f"{chance.choice('bdklmnprst')}a{chance.choice('dlmnrst')}o" for _ in range(9))
    return f"The {' '.join(words)} is {number}."


def prose(length: int) -> str:
    return " ".join(map(sentence, range(length // 50 + 1)))[:length]


def manual(sections: int) -> str:
    return "".join(
        f"## Part {n}\n\n{sentence(n)} See [part {n + 1}](#part-{n + 1}).\n\n- {sentence(-n)}\n\n"
        for n in range(sections)
    )


def uploading(memory: sayso.Sayso, name: str, content: str | bytes) -> Work:
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return partial(memory.documents.upload, file, name=name)


def importing(memory: sayso.Sayso, name: str, content: str) -> Work:
    def run() -> None:
        found = sources.read_file(name, file, sources.Options(), is_alone=True)
        report = store_found(memory, found, {}, print)
        assert report.created
        assert not report.failed

    file = io.BytesIO(content.encode())
    return run


@case("A note, characters", 50_000)
def _(memory, size):
    return partial(memory.remember, prose(size))


@case("A note with no spaces, characters", 20_000)
def _(memory, size):
    chance = random.Random(0)
    return partial(
        memory.remember, "".join(chr(0x4E00 + chance.randrange(900)) for _ in range(size))
    )


@case("A turn that is learned from, characters", 20_000)
def _(memory, size):
    return partial(memory.threads.append, "talk", f"I prefer tea. {prose(size)}")


@case("A document, sections", 500)
def _(memory, size):
    return partial(memory.documents.put, "Manual", manual(size))


@case("A document that is one table, rows", 2_000)
def _(memory, size):
    rows = "".join(f"| pump {n} | {n * 7} | ok |\n" for n in range(size))
    return partial(memory.documents.put, "Pumps", f"| Name | Hours | State |\n|-|-|-|\n{rows}")


@case("An edit of a document, sections", 200)
def _(memory, size):
    written = memory.documents.put("Manual", manual(size)).memory
    return partial(memory.documents.put, "Manual", manual(size).replace("7.", "8."), id=written.id)


@case("A comparison of two versions, sections", 200)
def _(memory, size):
    written = memory.documents.put("Manual", manual(size)).memory
    memory.documents.put("Manual", manual(size).replace("7.", "8."), id=written.id)
    return partial(memory.documents.diff, written.id)


@case("An HTML page, items and rows", 500)
def _(memory, size):
    items = "".join(f"<li>{sentence(n)}<br></li><script></script>" for n in range(size))
    rows = "".join(f"<tbody><tr><td>{n}</td><td>ok</td></tr></tbody>" for n in range(size))
    return uploading(memory, "page.html", f"<ol>{items}</ol><table>{rows}</table>")


@case("A Word file, paragraphs", 500)
def _(memory, size):
    return uploading(
        memory, "a.docx", files.docx(*(files.paragraph(sentence(n)) for n in range(size)))
    )


@case("A PDF, pages", 30)
def _(memory, size):
    pages = ("\n".join(sentence(40 * page + n) for n in range(40)) for page in range(size))
    return uploading(memory, "a.pdf", files.pdf(*pages))


@case("A folder, files", 50)
def _(memory, size):
    Path("docs").mkdir()
    for n in range(size):
        Path(f"docs/{n}.md").write_text(f"# Page {n}\n\n{sentence(n)} [Next]({n + 1}.md)")
    adding = Adding(memory, {})
    return lambda: [adding.add_file(each) for each in adding.find(Path("docs"), (), ())]


@case("A fact's value and metadata, keys", 600)
def _(memory, size):
    value = {f"k{n}": n for n in range(size)}
    return partial(memory.facts.set, "a/b", "k", value, metadata=value)


@case("A filter on metadata, keys", 100)
def _(memory, size):
    value = {f"k{n}": n for n in range(size)}
    memory.remember(sentence(1), metadata=value)
    return lambda: (memory.browse(metadata=value)[0], memory.search("the", metadata=value)[0])


@case("Claims on one fact", 100)
def _(memory, size):
    return lambda: [memory.facts.set("a/b", "k", n) for n in range(size)]


@case("Parents of a note", 100)
def _(memory, size):
    parents = [each.memory.id for each in memory.remember_many(map(sentence, range(size)))]
    return partial(memory.remember, "All is well.", derived_from=parents)


@case("A batch, notes", 500)
def _(memory, size):
    return partial(memory.remember_many, list(map(sentence, range(size))))


@case("A batch, turns", 300)
def _(memory, size):
    return partial(memory.threads.extend, "talk", list(map(sentence, range(size))))


@case("A query, characters", 2_000)
def _(memory, size):
    memory.remember_many(map(sentence, range(200)))
    return lambda: (memory.search(prose(size)), memory.context(prose(size)))


@case("A prompt that context reads, characters", 100_000)
def _(memory, size):
    memory.remember_many(map(sentence, range(200)))
    return partial(memory.context, sentence(3), seen=prose(size))


@case("A page of results", 100)
def _(memory, size):
    memory.remember_many(map(sentence, range(1_000)))
    return lambda: (memory.search("the bado", limit=size), memory.browse(limit=size))


@case("A walk of the graph, relations", 200)
def _(memory, size):
    ends = ({"entity": f"n/{n // 3}", "target": f"n/{n + 1}"} for n in range(size))
    memory.import_many([{"kind": "relation", "relation": "has", **each} for each in ends])
    return partial(memory.graph.related, "n/0", depth=10)


@case("An import of turns, lines", 300)
def _(memory, size):
    lines = (json.dumps({"thread": n // 30, "text": sentence(n)}) for n in range(size))
    return importing(memory, "turns.jsonl", "\n".join(lines))


@case("An import of facts, rows", 200)
def _(memory, size):
    rows = "".join(f"pump/{n},hours,{n},2026/03/01\n" for n in range(size))
    return importing(memory, "facts.csv", f"entity,key,value,at\n{rows}")


@case("An import of one record, characters", 2_000_000)
def _(memory, size):
    record = {"memory": sentence(1), "embedding": "0" * size}
    return importing(memory, "mem0.json", json.dumps({"results": [record]}))


@case("An export and its import, notes", 300)
def _(memory, size):
    memory.remember_many(map(sentence, range(size)))
    copy = sayso.open("copy", owner=True, embedder=WordEmbedder())
    return lambda: (memory.export("all.jsonl.gz"), copy.import_archive("all.jsonl.gz"))


def prepared(prepare: Prepare, size: int) -> Work:
    return prepare(sayso.open("store", owner=True, embedder=WordEmbedder()), size)


def warm_up(prepare: Prepare) -> None:
    """Import and compile here, once, so that no child is charged for it."""
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        sayso.open("store", owner=True, embedder=WordEmbedder()) as memory,
    ):
        prepare(memory, 10)()


def main(*words: str) -> int:
    print("| Input | Sizes | CPU seconds | Megabytes | Growth of time, memory |")
    print("|---|---|---|---|---|")
    failures = 0
    for name, (usual, prepare) in CASES.items():
        if words and not any(word in name for word in words):
            continue
        warm_up(prepare)
        small, large = (cost_of(partial(prepared, prepare, n)) for n in (usual, TIMES * usual))
        growth = [large[n] / max(small[n], LEAST[n]) for n in (0, 1)]
        error = small.error or large.error
        failures += bool(error) or max(growth) > TOO_MUCH
        verdict = repr(error) if error else f"{growth[0]:.1f}, {growth[1]:.1f}"
        print(
            f"| {name} | {usual:,} → {TIMES * usual:,} | {small.seconds:.2f} → {large.seconds:.2f}"
            f" | {small.megabytes:.0f} → {large.megabytes:.0f} | {verdict} |",
            flush=True,
        )
    return int(failures > 0)


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:]))
