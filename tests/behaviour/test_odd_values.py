"""Values that databases, JSON and UTF-8 disagree about, in each argument of each operation."""

import copy
import math
import os
from operator import attrgetter

import pytest

import sayso
from sayso.api.operation import OPERATIONS
from sayso.api.wire import alternatives
from sayso.core import limits

NEVER_STORED = ["a\0b", "a\ud800b", math.nan, math.inf, -math.inf, 10**5000]
NUMBERS = [2**31, 2**53, 2**63, -(2**63) - 1, 10**400, 1e308, -1, 0]
TIMES = ["0001-01-01", "9999-12-31T23:59:59.999999"]
TEXTS = ["\uffff\U0010ffff", "%_\\'\"", "9" * 15, "²"]

# These would wait, or leave the machine, if their arguments were accepted.
ONLY_CHECKED = {"messages.wait", "peers.discover", "peers.link", "peers.sync", "feeds.poll"}
# Only a signature says whether these are sound, and they are never stored.
SIGNED = {("peers.exchange", "body"), ("verify", "anchor"), ("report", "anchor")}
# All the operations take minutes, and are tried when SAYSO_TEST_EVERY_OPERATION is set.
USUALLY_TRIED = {"remember", "facts.set", "facts.get", "search", "tasks.create", "changes"}
QUESTIONS = {"query", "message", "task", "seen"}

PLAIN = {"string": "a/b", "integer": 1, "number": 1, "boolean": False, "object": {}, "array": []}
BY_NAME = {
    "public_key": "0" * 64,
    "url": "http://127.0.0.1:1/",
    "type": "build.done",
    "name": "ana",
    "to": "ana",
    "agent": "ana",
    "section": "Use",
}


def plain(name, field, root):
    shape = alternatives(field, root)[-1]
    if "enum" in shape:
        return shape["enum"][0]
    return BY_NAME.get(name, PLAIN[shape.get("type", "string")])


def required(shape, root):
    return {n: plain(n, shape["properties"][n], root) for n in shape.get("required", ())}


def oddities(field, root):
    """Yield values of a field that each hold one odd thing, and whether that can be stored."""
    shape = alternatives(field, root)[-1]
    kind = shape.get("type")
    yield from ((each, False) for each in NEVER_STORED)
    if "properties" in shape:
        for name, inner in shape["properties"].items():
            for value, may_pass in oddities(inner, root):
                yield {**required(shape, root), name: value}, may_pass
    elif kind == "array":
        yield from (([each], may_pass) for each, may_pass in oddities(shape["items"], root))
    elif kind in ("object", None):
        yield from (({"k": [each]}, False) for each in NEVER_STORED)
        yield from (({each: 1}, False) for each in NEVER_STORED)
        yield {"k": NUMBERS + TEXTS}, True
    elif kind != "boolean":
        odd = TIMES if shape.get("format") == "date-time" else TEXTS
        yield from ((each, True) for each in (odd if kind == "string" else NUMBERS))


def calls(operation, ids):
    schema = operation.arguments.json_schema()
    usual = required(schema, schema)
    if "id" in usual:
        usual["id"] = ids.get(operation.name.partition(".")[0], ids["notes"])
    for name, field in schema["properties"].items():
        is_question = name in QUESTIONS and field_is_query(field, schema)
        for value, may_pass in oddities(field, schema):
            may_pass |= (operation.name, name) in SIGNED or (is_question and isinstance(value, str))
            yield name, {**copy.deepcopy(usual), name: value}, may_pass


def field_is_query(field, root):
    return "minLength" not in alternatives(field, root)[-1]


def furnish(owner):
    owner.facts.set("a/b", "a/b", 1)
    owner.threads.append("a/b", "Hello")
    return {
        "notes": owner.remember("Pumps need oil.").memory.id,
        "documents": owner.documents.put("Manual", "# Use\n\nGently.").memory.id,
        "tasks": owner.tasks.create("Oil the pump").id,
        "checkpoints": owner.checkpoints.save("Oiling").id,
    }


def test_what_cannot_be_stored_is_refused_by_name_before_any_store_sees_it():
    for operation in OPERATIONS.values():
        for name, arguments, may_pass in calls(operation, {"notes": "x"}):
            if not may_pass:
                with pytest.raises(sayso.InvalidInput, match=f"^{name}"):
                    operation.checked((), arguments)


@pytest.mark.slow
def test_what_passes_the_checks_gets_an_answer_or_a_refusal_and_leaves_the_store_sound(connect):
    crashes = []
    is_all = os.environ.get("SAYSO_TEST_EVERY_OPERATION")
    names = OPERATIONS.keys() - ONLY_CHECKED if is_all else USUALLY_TRIED
    for operation in map(OPERATIONS.get, sorted(names)):
        owner = connect(owner=True, tenant=operation.name)
        connect(agent="ana", tenant=operation.name).agents.register()
        for name, arguments, may_pass in calls(operation, furnish(owner)):
            try:
                if may_pass:
                    attrgetter(operation.name)(owner)(**arguments)
            except (sayso.InvalidInput, sayso.NotFound, sayso.Forbidden, sayso.VersionConflict):
                pass
            except Exception as error:  # noqa: BLE001
                crashes.append(f"{operation.name}, {name}: {error!r:.200}")
        if operation.stores_text:
            owner.browse(limit=1000), owner.search("a b"), owner.brief(), owner.changes()
            assert owner.verify(all_tenants=False).ok, operation.name
    assert not crashes, "\n".join(crashes)


def test_odd_values_come_back_exactly_and_are_found_and_moved(connect, tmp_path):
    owner = connect(owner=True)
    values = [*NUMBERS, *TEXTS, 2**53 + 1, 2**64, 5e-324, -0.0, 1e22, 0.1 + 0.2]
    for number, value in enumerate(values):
        owner.facts.set("odd/value", f"k{number}", value, metadata={"v": value})
        owner.activity.emit("odd", {"v": value})
    owner.export(tmp_path / "all.jsonl")
    copy = connect(owner=True, tenant="copy")
    copy.import_archive(tmp_path / "all.jsonl")
    for memory in (owner, copy):
        for number, value in enumerate(values):
            fact = memory.facts.get("odd/value", f"k{number}")
            assert repr((fact.value, fact.metadata["v"])) == repr((value, value))
            assert fact.id in [each.id for each in memory.browse(metadata={"v": value})]
        assert memory.verify().ok
    assert repr([each.payload["v"] for each in owner.activity.events()]) == repr(values)


def test_the_widest_filter_is_answered(owner):
    wide = {"k": list(range(limits.FILTER_VALUES))}
    note = owner.remember("Pumps need oil.", metadata=wide).memory
    owner.remember("Pumps need air.", metadata={"k": wide["k"][1:]})
    assert [each.id for each in owner.browse(metadata=wide)] == [note.id]
    assert [hit.memory.id for hit in owner.search("pumps", metadata=wide)] == [note.id]
