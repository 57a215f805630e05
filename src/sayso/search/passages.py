"""A memory's passages: giving them terms and vectors, and keeping their rows in step with it."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntFlag
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from sqlalchemy import bindparam

from sayso.core.enums import Kind
from sayso.core.errors import Unavailable
from sayso.core.names import digest, to_json
from sayso.journal.ledger import Ledger, Snapshot, of_tenant
from sayso.providers.embedding import Model, estimate_tokens
from sayso.search.block import Array
from sayso.search.cutting import Part, Source, cut, sentences
from sayso.search.dates import tells_time
from sayso.search.terms import terms
from sayso.store.prepared import Prepared
from sayso.store.tables import Row, as_rows, passages

# One sentence barely moves the vector of a long passage. So in a long text each sentence is
# embedded too, and one that its passage's vector misses is kept as a passage of its own.
_ASIDE_COSINE = 0.35
# So is one that has nothing to do with the sentences around it, which would drown it.
_UNRELATED_COSINE = 0.15
_LONG_TEXT_CHARACTERS = 1_200

# A number, or a name in the middle of a clause, where it is not that of the person spoken to.
_SPECIFIC = re.compile(r'\d| [a-z]++ ["“]?[A-Z][a-zA-Z]')

_PARTS_PER_CALL = 512
_COPIED = ("labels", "trust", "at", "recorded_at", "expires_at")

_OF_MEMORY = (
    passages.c.tenant == bindparam("of_tenant"),
    passages.c.memory_id == bindparam("of_memory"),
)
_REFRESH = Prepared(passages.update().where(*_OF_MEMORY), ["seq", *_COPIED])
_REMOVE = Prepared(passages.delete().where(*_OF_MEMORY))
_STORED = (
    of_tenant(passages).where(passages.c.memory_id == bindparam("id")).order_by(passages.c.ordinal)
)


class Mark(IntFlag):
    TURN = 1
    QUESTION = 2
    TELLS_TIME = 4
    ASIDE = 8
    SPECIFIC = 16


@dataclass(frozen=True, slots=True)
class Passage:
    """`fingerprint` names what was embedded; an aside has that of the passage that it is in."""

    start: int
    stop: int
    terms: bytes
    marks: int
    fingerprint: str | None = None
    headings: str | None = None
    model: str | None = None
    vector: bytes | None = None


_FIELDS = tuple(Passage.__dataclass_fields__)
_values_of = attrgetter(*_FIELDS)

# By fingerprint: a passage that has its vector, and then its asides.
Embedded = dict[str, list[Passage]]


def source_of(memory: Row) -> Source:
    is_document = memory["kind"] == Kind.DOCUMENT
    return Source(memory["text"], json.loads(memory["details"])["title"] if is_document else None)


def stored_vectors(snapshot: Snapshot, memory_id: str) -> Embedded:
    """Return what an edit of a memory can reuse."""
    found: Embedded = {}
    group: list[Passage] = []
    for row in as_rows(passages, snapshot.execute(_STORED, id=memory_id).all()):
        passage = Passage(**{name: row[name] for name in _FIELDS})
        if passage.marks & Mark.ASIDE:
            group.append(passage)
        else:
            group = [passage]
            if passage.fingerprint and passage.vector:
                found[passage.fingerprint] = group
    return found


def embedded(
    model: Model, sources: Iterable[Source], reusable: Mapping[str, list[Passage]]
) -> dict[Source, list[Passage]]:
    """Cut each source by the model's tokens, and embed the parts that are not reusable."""
    parts = {source: cut(source, model.token_counter()) for source in dict.fromkeys(sources)}
    ready = {name: group for name, group in reusable.items() if model.made(group[0].model)}
    missing = {
        _fingerprint(part): (part, len(source.text) > _LONG_TEXT_CHARACTERS and len(found) > 1)
        for source, found in parts.items()
        for part in found
    }
    pending = [job for name, job in missing.items() if name not in ready]
    for first in range(0, len(pending), _PARTS_PER_CALL):
        ready |= _embed(model, pending[first : first + _PARTS_PER_CALL])
    return {
        source: [each for part in found for each in _placed(ready[_fingerprint(part)], part)]
        for source, found in parts.items()
    }


def _embed(model: Model, jobs: list[tuple[Part, bool]]) -> Embedded:
    name, vectors = model.embed([part.searched for part, _ in jobs])
    done: Embedded = {}
    inner: list[tuple[Part, Array, Part]] = []
    for (part, is_in_long_text), vector, packed in zip(
        jobs, vectors, _packed(vectors), strict=True
    ):
        done[_fingerprint(part)] = [_passage(part, name, packed)]
        found = list(sentences(part.text, model.token_counter())) if is_in_long_text else []
        inner += [(part, vector, sentence) for sentence in found if len(found) > 1]
    if inner:
        space, own_vectors = model.embed([sentence.text for _, _, sentence in inner])
        if space != name:
            raise Unavailable(f"The embedding model gave vectors of two kinds: {name}, {space}.")
        missed = _missed(own_vectors, inner)
        for (part, _, sentence), packed, is_missed in zip(
            inner, _packed(own_vectors), missed, strict=True
        ):
            if is_missed:
                aside = _passage(replace(sentence, start=part.start + sentence.start), name, packed)
                done[_fingerprint(part)].append(
                    replace(aside, marks=aside.marks | Mark.ASIDE.value)
                )
    return done


def _missed(own_vectors: Array, inner: list[tuple[Part, Array, Part]]) -> list[bool]:
    """Tell, of each sentence, whether its passage's vector stands for it too poorly."""
    cosines = np.vecdot(own_vectors, np.array([vector for _, vector, _ in inner]))
    missed: list[bool] = []
    for _, together in groupby(part for part, _, _ in inner):
        span = slice(len(missed), len(missed) + len(list(together)))
        own = own_vectors[span]
        others = own.sum(axis=0) - own
        is_odd = np.vecdot(own, others) < _UNRELATED_COSINE * np.linalg.norm(others, axis=1)
        missed += ((cosines[span] < _ASIDE_COSINE) | is_odd).tolist()
    return missed


def _placed(group: list[Passage], part: Part) -> list[Passage]:
    """Move a passage and its asides to where their text now stands."""
    shift = part.start - group[0].start
    if not (shift or part.context):
        return group
    shared: dict[str, Any] = {"fingerprint": _fingerprint(part), "headings": to_json(part.headings)}
    return [
        replace(each, start=each.start + shift, stop=each.stop + shift, **shared) for each in group
    ]


def _passage(part: Part, model: str | None = None, vector: bytes | None = None) -> Passage:
    marks = Mark.QUESTION.value if part.text.rstrip().endswith(("?", "？")) else 0
    marks |= Mark.TELLS_TIME.value if tells_time(part.text) else 0
    marks |= Mark.SPECIFIC.value if _SPECIFIC.search(part.text) else 0
    packed_terms = np.array(terms(part.searched), "<u4").tobytes()
    headings = to_json(part.headings) if part.context else None
    stop = part.start + len(part.text)
    return Passage(part.start, stop, packed_terms, marks, None, headings, model, vector)


def _fingerprint(part: Part) -> str:
    return digest(part.searched, size=12)


def _packed(vectors: Array) -> list[bytes]:
    """Keep each vector as int8, which loses nothing that ranking can tell."""
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
    return [each.tobytes() for each in np.rint(vectors * (127 / largest)).astype("i1")]


class PassageWriter:
    """Embeds sources when it is made, ahead of the transaction in which their rows are written.

    `missed` lists the memories whose text turned out to be none of those sources.
    """

    def __init__(self, model: Model, sources: Iterable[Source], reusable: Embedded) -> None:
        self.warnings: list[str] = []
        self.missed: list[str] = []
        self.reusable = reusable
        self._ready: dict[Source, list[Passage]] = {}
        try:
            self._ready = embedded(model, sources, reusable)
        except Unavailable as error:
            self.warnings.append(f"{error} This is stored, and found by keyword until embedded.")

    @property
    def has_embedded(self) -> bool:
        return bool(self._ready)

    def add(self, ledger: Ledger, memory: Row) -> None:
        source = source_of(memory)
        if (ready := self._ready.get(source)) is None:
            ready = [_passage(part) for part in cut(source, estimate_tokens)]
            self.missed.append(memory["id"])
        add_passages(ledger, memory, ready)

    def update(self, ledger: Ledger, old: Row, new: Row) -> None:
        if source_of(new) == source_of(old):
            copied = {name: new[name] for name in _COPIED}
            ledger.change(_REFRESH, [{**_key(ledger, new), "seq": ledger.seq, **copied}])
        else:
            remove_passages(ledger, [old])
            self.add(ledger, new)


def remove_passages(ledger: Ledger, memories: list[Row]) -> None:
    if memories:
        ledger.change(_REMOVE, [_key(ledger, memory) for memory in memories])


def leave_tombstone(ledger: Ledger, purged: Row) -> None:
    """An index learns that a memory has gone from a change to its passages, so one stays."""
    remove_passages(ledger, [purged])
    empty = Passage(0, 0, b"", 0, model="")
    add_passages(ledger, {**purged, "kind": Kind.NOTE}, [empty])


def add_passages(ledger: Ledger, memory: Row, found: list[Passage]) -> None:
    is_turn = memory["kind"] == Kind.TURN
    # A turn's neighbours are the turns around it; another passage's are in its own memory.
    thread = (memory["projects"], memory["private_to"] or "", memory["thread"])
    series = int(digest(*(thread if is_turn else (memory["id"],)), size=8), 16) >> 2
    position = json.loads(memory["details"])["position"] if is_turn else None
    shared = {"tenant": ledger.tenant, "memory_id": memory["id"], "seq": ledger.seq}
    shared |= {"series": series, **{name: memory[name] for name in _COPIED}}
    rows = (
        {
            **shared,
            **dict(zip(_FIELDS, _values_of(passage), strict=True)),
            "ordinal": ordinal,
            "slot": series + (ordinal if position is None else position),
            "marks": passage.marks | (Mark.TURN.value if is_turn else 0),
        }
        for ordinal, passage in enumerate(found)
    )
    ledger.insert_derived(passages, rows)


def _key(ledger: Ledger, memory: Row) -> Row:
    return {"of_tenant": ledger.tenant, "of_memory": memory["id"]}
