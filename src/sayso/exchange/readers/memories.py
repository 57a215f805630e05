"""What mem0, the MCP reference server, Jeli and Cerefox keep."""

import hashlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from sayso.core import limits, trust
from sayso.core.enums import NoteType
from sayso.core.errors import InvalidInput
from sayso.exchange.found import Caution, Found, Skipped
from sayso.exchange.readers.records import (
    Reading,
    Record,
    each_record,
    item,
    moment,
    one_line,
    present,
    tenant_of,
    texts_of,
)

_MEM0_LABELS = ("user_id", "agent_id", "run_id", "app_id", "actor_id", "role", "attributed_to")
_MEM0_DEFAULT_PAGE = 20

_JELI_TYPES = {
    "identity": NoteType.IDENTITY,
    "preference": NoteType.PREFERENCE,
    "procedural": NoteType.PROCEDURE,
    "semantic": NoteType.KNOWLEDGE,
    "episodic": NoteType.EPISODE,
    "transient": NoteType.TRANSIENT,
}
_JELI_FLAGS = ("injection_flagged", "llm_injection_flagged")


def mem0(reading: Reading) -> Iterator[Found]:
    users: set[str] = set()
    count = 0

    def read(memory: Record) -> Iterator[Found]:
        nonlocal count
        count += 1
        labels = present({name: memory.get(name) for name in _MEM0_LABELS})
        metadata = {**(memory.get("metadata") or {}), **labels}
        user = one_line(labels.get("user_id"), limits.NAME - len("user:"))
        users.update([user] if user and len(users) < 2 else [])
        tags = [one_line(each) for each in memory.get("categories") or ()]
        yield item(
            "note",
            tenant=tenant_of(reading, metadata),
            text=memory.get("memory"),
            at=moment(memory.get("created_at")),
            expires_at=moment(memory.get("expiration_date")),
            # Two users may have said the same, which is one note: it then has both tags.
            tags=[each for each in [user and f"user:{user}", *tags] if each],
            metadata=metadata | _origin(memory, "id", "updated_at"),
            external_id=one_line(memory.get("id")),
        )

    yield from each_record(reading, read)
    if len(users) > 1 and reading.tenant_from is None:
        yield Caution(
            "These are several users' memories, and one tenant's readers see them all. To keep "
            "each user apart, import with --tenant-from user_id."
        )
    if count == _MEM0_DEFAULT_PAGE:
        yield Caution("There are just 20 memories, as many as mem0 gives unless `top_k` is raised.")


def mcp_memory(reading: Reading) -> Iterator[Found]:
    entities: dict[str, str] = {}
    waiting: list[Record] = []

    def entity_named(name: str) -> str:
        return entities.get(name) or f"entity/{one_line(name)}"

    def relation(line: Record) -> Found:
        start, end = entity_named(line["from"]), entity_named(line["to"])
        return item("relation", entity=start, relation=one_line(line["relationType"]), target=end)

    def read(line: Record) -> Iterator[Found]:
        if "entities" in line:  # What the tool `read_graph` returns.
            for each in (*line["entities"], *line.get("relations", ())):
                yield from read(each)
        elif "relationType" in line:
            found = relation(line)
            if line["from"] in entities and line["to"] in entities:
                yield found
            else:
                waiting.append(line)
        else:
            if not (name := one_line(line.get("name"))):
                raise InvalidInput("name: is required")
            kind = one_line(line.get("entityType"), 90) or "entity"
            entity = entities[line["name"]] = f"{kind.replace('/', '-')}/{name}"
            yield item("fact", entity=entity, key="type", value=kind)
            observations = line.get("observations") or ()
            for said in [observations] if isinstance(observations, str) else observations:
                if texts_of(said):
                    yield item("note", text=f"{name}: {said}", metadata={"entity": entity})
                else:
                    yield Skipped("an observation with no text")

    yield from each_record(reading, read)
    yield from map(relation, waiting)


def jeli(reading: Reading) -> Iterator[Found]:
    return each_record(reading, partial(_jeli_line, reading))


def _jeli_line(reading: Reading, line: Record) -> Iterator[Found]:
    if "exporter" in line:
        if (version := str(line.get("schema_version"))).partition(".")[0] != "1":
            yield Caution(f"This Jeli export has the schema {version:.20}, and is read as 1.0.")
        return
    text, metadata = line["content"], line.get("metadata") or {}
    own_hash = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
    if line.get("redacted") or text == "[REDACTED]":
        yield Skipped("it was redacted")
    elif line.get("superseded_by") or line.get("valid_until"):
        yield Skipped("it was superseded or retired")
    elif (line.get("content_hash") or own_hash).lower() != own_hash:
        yield Skipped("its text does not match its hash")
    else:
        is_flagged = any(map(metadata.get, _JELI_FLAGS))
        yield item(
            "note",
            tenant=tenant_of(reading, metadata | line),
            text=text,
            type=_JELI_TYPES.get(line.get("memory_type", ""), NoteType.EPISODE),
            trust=trust.to_fraction(trust.EXTERNAL) if is_flagged else line.get("trust_score"),
            at=moment(line.get("created_at")),
            metadata=metadata | _origin(line, "id", "created_by", "source_agent"),
            external_id=one_line(line.get("id")),
        )


def cerefox(reading: Reading) -> Iterator[Found]:
    return each_record(reading, _cerefox_document)


def _cerefox_document(document: Record) -> Iterator[Found]:
    chunks = [each for each in document.get("chunks") or () if not each.get("version_id")]
    chunks.sort(key=lambda each: int(each.get("chunk_index") or 0))
    text = texts_of([each.get("content") for each in chunks])
    if document.get("deleted_at") or not text:
        yield Skipped("it was in the trash" if text else "an empty document")
        return
    origin = _origin(document, "id", "source", "updated_at")
    yield item(
        "document",
        title=one_line(document.get("title"), limits.TITLE) or "Untitled",
        text=text,
        path=one_line(document.get("source_path"), limits.SOURCE),
        at=moment(document.get("created_at")),
        metadata=(document.get("metadata") or {}) | origin,
    )


def _origin(record: Record, *names: str) -> dict[str, Any]:
    found = present({name: record.get(name) for name in names})
    return {"imported_from": found} if found else {}
