"""What a stored row implies: its labels, its identity, and for a fact its fold."""

import hashlib
import json
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import orjson

from sayso.core import limits
from sayso.core.conditions import SHARED, Facet, label, metadata_labels
from sayso.core.enums import PROFILE_TYPES, Kind, NoteType, Status
from sayso.core.markdown import outline
from sayso.core.names import digest, entity_type, fold, short_id, to_json
from sayso.core.records import assembled
from sayso.memory.fold import Claim, FactState, Rival, Span
from sayso.search.speakers import speaker_labels
from sayso.store.tables import Row, memories, versions

# The columns that a version shares with the current state.
CONTENT = tuple(
    str(column.name)
    for column in versions.c
    if column.name in memories.c
    and column.name not in ("tenant", "id", "seq", "salt", "key_id", "seal", "status")
)

_GROUND_RULES = (NoteType.DIRECTIVE, *PROFILE_TYPES)

_DISPUTED = label(Facet.DISPUTED, "yes")
_FROM_TURNS = label(Facet.INHERITED, label(Facet.KIND, Kind.TURN))
_FILE_EXTENSION = re.compile(r"\.(?:md|mdx|markdown|txt|rst|html?|pdf|docx)$")


class Place(NamedTuple):
    """Where a memory lives. The same words in two places are two memories."""

    project: str | None
    private_to: str | None

    def covers(self, other: "Place") -> bool:
        """Tell whether whoever reads in `other` also sees this place."""
        return self.project in (None, other.project) and self.private_to in (None, other.private_to)

    @property
    def narrowness(self) -> tuple[bool, bool]:
        return self.private_to is not None, self.project is not None

    @property
    def columns(self) -> Row:
        return {"projects": to_json(self.projects), "private_to": self.private_to}

    @property
    def projects(self) -> list[str]:
        return [] if self.project is None else [self.project]

    def identity(self, kind: str, *parts: str) -> str:
        return digest(kind, self.project or SHARED, self.private_to or SHARED, *parts)


def place_of(row: Row) -> Place:
    return Place(next(iter(orjson.loads(row["projects"])), None), row["private_to"])


def content_of(row: Row) -> dict[str, Any]:
    return {name: row[name] for name in CONTENT}


def entity_label(entity: str) -> str:
    return label(Facet.ENTITY, fold(entity))


def key_label(key: str) -> str:
    return label(Facet.KEY, fold(key))


def title_label(title: str) -> str:
    return label(Facet.TITLE, fold(title))


def path_label(path: str) -> str:
    return label(Facet.PATH, unicodedata.normalize("NFC", path))


def distinct_tags(tags: Iterable[str]) -> list[str]:
    first_spellings: dict[str, str] = {}
    for tag in tags:
        first_spellings.setdefault(fold(tag), tag)
    return list(first_spellings.values())


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from strings_in(item)


def document_details(text: str) -> dict[str, Any]:
    """Return the details that follow from a document's text."""
    sha256 = hashlib.sha256(text.encode()).hexdigest()
    return {"sha256": sha256, "links": outline(text).links[: limits.LINKS]}


def bare_path(path: str) -> str:
    return _FILE_EXTENSION.sub("", fold(path).replace("\\", "/").rstrip("/"))


def link_names(target: str) -> set[str]:
    """Return the names under which the document that a link means may be found."""
    return {fold(target), bare_path(target), posixpath.basename(bare_path(target))} - {""}


def document_names(row: Row) -> set[str]:
    details, aliases = orjson.loads(row["details"]), json.loads(row["metadata"]).get("aliases")
    folder, name = posixpath.split(bare_path(details["path"] or ""))
    names = {row["id"], details["title"], name}
    if name in ("index", "readme"):
        names.add(posixpath.basename(folder))
    names.update(
        each
        for each in (aliases if isinstance(aliases, list) else [aliases])
        if isinstance(each, str)
    )
    return {fold(each) for each in names if each}


def entity_labels(
    entity: str, exact: Facet = Facet.ENTITY, by_type: Facet = Facet.ENTITY_TYPE
) -> list[str]:
    return [label(exact, fold(entity)), label(by_type, entity_type(fold(entity)))]


def note_identity(place: Place, text: str) -> str:
    return place.identity(Kind.NOTE, text.strip())


def pair_digest(one: Row, other: Row) -> str:
    return digest(*sorted((one["text"], other["text"])), size=8)


def fact_identity(place: Place, entity: str, key: str) -> str:
    return place.identity(Kind.FACT, fold(entity), fold(key))


def active_identity(row: Row) -> str | None:
    """Return the identity that a memory holds while it is active."""
    if row["kind"] == Kind.NOTE:
        return note_identity(place_of(row), row["text"])
    if row["kind"] == Kind.FACT:
        details = orjson.loads(row["details"])
        return fact_identity(place_of(row), details["entity"], details["key"])
    identity: str | None = row.get("identity")
    return identity


def completed(row: Row) -> dict[str, Any]:
    """Fill in the columns that follow from the rest."""
    details = orjson.loads(row["details"])
    metadata = {} if row["metadata"] == "{}" else json.loads(row["metadata"])
    lookups: dict[str, str | None] = {}
    if row["kind"] == Kind.FACT:
        lookups = {"entity": entity_label(details["entity"]), "key": key_label(details["key"])}
    elif row["kind"] == Kind.NOTE:
        about = metadata.get("about")
        lookups = {"about": digest(about, size=8) if isinstance(about, str) else None}
    elif row["kind"] == Kind.TURN:
        lookups = {"thread": label(Facet.THREAD, details["thread"])}
    elif row["kind"] == Kind.DOCUMENT:
        path = details["path"]
        linked = {name for target, *_ in details["links"] for name in link_names(target)}
        names = [label(Facet.NAME, name) for name in document_names(row)]
        lookups = {
            "title": title_label(details["title"]),
            "path": path and path_label(path),
            "link_labels": " ".join(
                sorted([*names, *(label(Facet.LINK, name) for name in linked)])
            ),
        }
    labels = " ".join(dict.fromkeys(_labels(row, details, metadata)))
    done = {**row, **lookups, "short_id": short_id(row["id"]), "labels": labels}
    is_active = row["status"] == Status.ACTIVE
    done["ground_rule"] = _ground_rule(row, details) if is_active else None
    done["contested"] = 1 if _DISPUTED in labels else None
    # A turn keeps its external id in the trash, so that importing again does not revive it.
    if not is_active and row["kind"] != Kind.TURN:
        done["identity"] = None
    return done


def tombstone(row: Row) -> dict[str, Any]:
    """Return what a purge leaves: the id, the place, who wrote it and when, and no word of it."""
    kept = ("private_to", "identity") if row["kind"] == Kind.TURN else ("private_to",)
    return {
        **{
            column.name: None
            for column in memories.c
            if column.nullable and column.name not in kept
        },
        **dict.fromkeys(("details", "metadata"), "{}"),
        **dict.fromkeys(("tags", "parents"), "[]"),
        "text": "",
        "status": Status.PURGED.value,
        "labels": outer_labels({**row, "status": Status.PURGED}),
        "at": row["recorded_at"],
    }


def outer_labels(row: Row) -> str:
    """Return the labels of a memory's kind, status and place, which say nothing of its content."""
    labels = [
        label(Facet.KIND, row["kind"]),
        label(Facet.STATUS, row["status"]),
        label(Facet.PRIVATE_TO, row["private_to"] or SHARED),
        *(label(Facet.PROJECT, name) for name in orjson.loads(row["projects"]) or [SHARED]),
    ]
    return " ".join(labels)


def _ground_rule(row: Row, details: Row) -> str | None:
    """Return the type under which a brief shows the memory, if it does."""
    if row["kind"] == Kind.NOTE:
        return details["type"] if details["type"] in _GROUND_RULES else None
    is_learned = row["kind"] == Kind.FACT and "learned_as" in row["metadata"]
    learned_as = json.loads(row["metadata"]).get("learned_as") if is_learned else None
    return learned_as if learned_as in PROFILE_TYPES else None


def _labels(row: Row, details: Row, metadata: Row) -> Iterator[str]:
    yield from _selectable(row, details)
    yield label(Facet.STATUS, row["status"])
    yield label(Facet.PRIVATE_TO, row["private_to"] or SHARED)
    yield label(Facet.AUTHOR, row["author"])
    if row["projects"] == "[]":
        yield label(Facet.PROJECT, SHARED)
    yield from metadata_labels(metadata)
    if "content_class" in metadata:
        yield label(Facet.CLASSED, "yes")
    if row.get("lineage"):
        yield from json.loads(row["lineage"])
        # What Sayso took from turns, and nobody has changed or contested since.
        is_learned = _FROM_TURNS in row["lineage"] and "learned_by" in metadata
        if is_learned and row["version"] == 1 and not (row.get("state") and load_state(row).rivals):
            yield label(Facet.QUOTE, "yes")
    if row["kind"] == Kind.TURN:
        yield label(Facet.THREAD, details["thread"])
        yield from speaker_labels(details["speaker"] or "")
    elif row["kind"] == Kind.DOCUMENT:
        yield label(Facet.REVIEW_STATUS, details["review_status"])
    elif row.get("state") and any(each.contested for each in load_state(row).rivals.values()):
        yield _DISPUTED


def _selectable(row: Row, details: Row) -> Iterator[str]:
    """Yield the labels that an owner's rule can select by."""
    yield label(Facet.KIND, row["kind"])
    yield from (label(Facet.PROJECT, name) for name in orjson.loads(row["projects"]))
    yield from (label(Facet.TAG, fold(tag)) for tag in orjson.loads(row["tags"]))
    if "content_class" in row["metadata"]:
        yield from metadata_labels(
            {"content_class": json.loads(row["metadata"]).get("content_class")}
        )
    if row["kind"] == Kind.NOTE:
        yield label(Facet.NOTE_TYPE, details["type"])
    elif row["kind"] == Kind.FACT:
        yield from entity_labels(details["entity"])
        yield key_label(details["key"])


def lineage_of(parents: list[Row]) -> str | None:
    """Return the labels by which a rule on these parents also finds what derives from them."""
    inherited: set[str] = set()
    for parent in parents:
        own = _selectable(parent, json.loads(parent["details"]))
        inherited.update(label(Facet.INHERITED, each) for each in own)
        inherited.update(json.loads(parent["lineage"] or "[]"))
    return to_json(sorted(inherited)) if inherited else None


def dump_claim(claim: Claim) -> str:
    return to_json(vars(claim))


def load_claim(version: Row) -> Claim:
    return Claim(**json.loads(version["claim"]))


def dump_state(state: FactState) -> str:
    """Leave out the past, so that a write costs the same however long the history."""
    span = state.current
    return to_json(
        {
            "current": span and {**vars(span), "claim": vars(span.claim)},
            "rivals": [[vars(claim), contested] for claim, contested in state.rivals.values()],
            "versions": state.versions,
            "peak_trust": state.peak_trust,
        }
    )


def load_state(row: Row) -> FactState:
    saved = json.loads(row["state"])
    span = saved["current"]
    span.update(claim=assembled(Claim, span["claim"]), supporters=tuple(span["supporters"]))
    rivals = (Rival(assembled(Claim, claim), contested) for claim, contested in saved["rivals"])
    return FactState(
        current=assembled(Span, span),
        rivals={rival.claim.author: rival for rival in rivals},
        versions=saved["versions"],
        peak_trust=saved["peak_trust"],
    )
