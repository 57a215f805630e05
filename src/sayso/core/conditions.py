"""Conditions on memories. The gate and every filter are written once, in these terms.

A stored memory carries labels (fixed-length digests of its kind, project, tags and so on) and
three numbers. `holds` tests one row; the store turns a condition into SQL, and the search index
into a mask, so all of them agree and all apply before any limit.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import repeat
from typing import Any, Literal

from sayso.core.names import canonical_json, digest

LABEL_BYTES = 8
_LABELS_KEPT = 4_096

# The label value of a memory that is in no project, or private to nobody.
SHARED = ""


class Facet(StrEnum):
    KIND = "kind"
    STATUS = "status"
    PROJECT = "project"
    PRIVATE_TO = "private to"
    AUTHOR = "author"
    TAG = "tag"
    METADATA = "metadata"
    NOTE_TYPE = "note type"
    THREAD = "thread"
    SPEAKER = "speaker"
    ENTITY = "entity"
    ENTITY_TYPE = "entity type"
    KEY = "key"
    TARGET = "target"
    TARGET_TYPE = "target type"
    TITLE = "title"
    PATH = "path"
    NAME = "name"
    LINK = "link"
    REVIEW_STATUS = "review status"
    DISPUTED = "disputed"
    CLASSED = "has a content class"
    QUOTE = "quote"
    INHERITED = "inherited"


@dataclass(frozen=True, slots=True)
class Has:
    """The memory has at least one of these labels."""

    labels: frozenset[str]


@dataclass(frozen=True, slots=True)
class Within:
    """One of the memory's numbers lies between two inclusive bounds."""

    field: Literal["trust", "at", "expires_at"]
    low: int | None = None
    high: int | None = None


@dataclass(frozen=True, slots=True)
class Among:
    """The memory has one of these ids."""

    ids: frozenset[str]


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Condition", ...]


Condition = Has | Within | Among | Not | AllOf | AnyOf

ANYTHING = AllOf(())


@lru_cache(maxsize=_LABELS_KEPT)
def label(facet: Facet, value: str) -> str:
    return digest(facet, value, size=LABEL_BYTES)


@lru_cache(maxsize=_LABELS_KEPT)
def has(facet: Facet, *values: str) -> Has:
    return Has(frozenset(label(facet, value) for value in values))


def or_inherited(own: Has) -> Has:
    """Also select what was derived, at any remove, from a memory that has one of the labels."""
    return Has(own.labels | has(Facet.INHERITED, *own.labels).labels)


def all_of(*parts: Condition) -> AllOf:
    """Keep it flat, since a gate is built of many parts that ask nothing."""
    flat: list[Condition] = []
    for part in parts:
        flat += part.parts if isinstance(part, AllOf) else [part]
    return AllOf(tuple(flat))


def any_of(*parts: Condition) -> AnyOf:
    return AnyOf(parts)


def metadata_labels(value: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """Label each leaf with its path. A list's items share its path, so a filter finds any one."""
    if isinstance(value, dict) and (value or not path):
        for key, item in value.items():
            yield from metadata_labels(item, (*path, key))
    elif isinstance(value, list) and value:
        for item in value:
            yield from metadata_labels(item, path)
    else:
        # Not through `label`, whose cache is for names: a value can be long.
        yield digest(Facet.METADATA, canonical_json([*path, value]), size=LABEL_BYTES)


def holds(condition: Condition, row: Mapping[str, Any]) -> bool:
    """Test a stored row, whose `labels` are joined by spaces."""
    # Every row that is read comes this way, and `match` would take four times as long.
    if isinstance(condition, Has):
        return any(map(row["labels"].__contains__, condition.labels))
    if isinstance(condition, AllOf):
        return all(map(holds, condition.parts, repeat(row)))
    if isinstance(condition, Within):
        low, value, high = condition.low, row[condition.field], condition.high
        return (low is None or value >= low) and (high is None or value <= high)
    if isinstance(condition, AnyOf):
        return any(map(holds, condition.parts, repeat(row)))
    if isinstance(condition, Among):
        return row["memory_id" if "ordinal" in row else "id"] in condition.ids
    return not holds(condition.part, row)
