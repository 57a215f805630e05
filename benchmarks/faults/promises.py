"""What a store has acknowledged, noted outside it, and the check that it has kept its word."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import sayso
from benchmarks.faults.writes import AGENT, Write

_SEARCH_LIMIT = 100
_NAMES_PER_SEARCH = 12


class Broken(Exception):
    """A promise was not kept."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Broken(otherwise)


class Promises:
    """Any thread or forked process may add to the file, and what it adds outlives a kill."""

    def __init__(self, file: Path, figures: Counter[str]) -> None:
        self._figures = figures
        self._sink = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._file, self._read_to = file, 0
        # None for a write that was begun, and has been neither acknowledged nor found.
        self._ids: dict[Write, list[str] | None] = {}
        self._counted: set[Write] = set()
        self._embedded: set[Write] = set()
        self._purging: set[Write] = set()
        self._purged: set[Write] = set()

    def close(self) -> None:
        os.close(self._sink)

    def write(self, memory: sayso.Sayso, write: Write) -> list:
        self.begin(write)
        receipts = write.perform(memory.using(agent=AGENT, tenant=write.tenant))
        embedded = not any(each.warnings for each in receipts)
        ids = [getattr(each, "memory", each).id for each in receipts]
        self.acknowledge(write, ids, embedded=embedded)
        return receipts

    def begin(self, write: Write) -> None:
        self._note(began=astuple(write))

    def acknowledge(self, write: Write, ids: list[str], *, embedded: bool = False) -> None:
        self._note(acknowledged=astuple(write), ids=ids, embedded=embedded)

    def purge(self, owner: sayso.Sayso, write: Write) -> sayso.Sweep:
        self._note(purging=astuple(write))
        swept = owner.using(tenant=write.tenant).purge_many(metadata={"write": write.name})
        self._note(purged=astuple(write))
        return swept

    @property
    def in_doubt(self) -> list[Write]:
        self._catch_up()
        return [write for write, ids in self._ids.items() if ids is None]

    @property
    def purged(self) -> set[Write]:
        self._catch_up()
        return self._purged

    def retry(self, memory: sayso.Sayso, writes: list[Write]) -> None:
        """Repeat writes whose answer never came. The next check finds any that was made twice."""
        for write in writes:
            self.write(memory, write)

    def check(self, owner: sayso.Sayso, *, by_meaning: bool = True) -> None:
        """Raise `Broken` unless the store has all that it acknowledged, and no part of a write."""
        self._catch_up()
        tenants = {write.tenant for write in self._ids}
        listed = {tenant: _by_write(owner.using(tenant=tenant)) for tenant in tenants}
        kept: dict[str, dict[Write, list[str]]] = defaultdict(dict)
        for write in self._ids:
            memory, found = owner.using(tenant=write.tenant), listed[write.tenant][write.name]
            if write in self._purged or (write in self._purging and not found):
                self._purged.add(write)
                hits = memory.search(write.name, mode="keyword")
                require(not (found or hits), f"{write} is there after its purge")
            elif ids := self._ids[write] or self._settle(write, found):
                self._purging.discard(write)
                _check_kept(memory, write, ids, found)
                kept[write.tenant][write] = ids
                if by_meaning and write in self._embedded:
                    _check_meaning(memory, write, ids)
                    self._embedded.remove(write)
        for tenant, writes in kept.items():
            _check_keywords(owner.using(tenant=tenant), list(writes.items()))
        report = owner.verify()
        require(report.ok, f"verify failed: {report.problems}")

    def _settle(self, write: Write, found: list[sayso.Memory]) -> list[str] | None:
        """What was cut off may be there or not. Once it has been seen, it must stay."""
        require(len(found) in (0, len(write.texts)), f"{write} was cut off, and is there in part")
        self._figures["whole" if found else "absent"] += write not in self._counted
        self._counted.add(write)
        self._ids[write] = [each.id for each in found] or None
        return self._ids[write]

    def _note(self, **event: object) -> None:
        os.write(self._sink, f"\n{json.dumps(event)}\n".encode())

    def _events(self) -> Iterator[dict]:
        with self._file.open("rb") as file:
            file.seek(self._read_to)
            for line in file:
                self._read_to += len(line)
                with suppress(ValueError):  # Blank, or cut off by a kill.
                    yield json.loads(line)

    def _catch_up(self) -> None:
        for event in self._events():
            match event:
                case {"began": fields}:
                    self._ids.setdefault(Write(*fields), None)
                case {"acknowledged": fields, "ids": ids, "embedded": embedded}:
                    write = Write(*fields)
                    require(self._ids[write] in (None, ids), f"a retry of {write} got other ids")
                    self._ids[write] = ids
                    self._figures["acknowledged"] += 1
                    if embedded and write.kind != "document":
                        self._embedded.add(write)
                case {"purging": fields}:
                    self._purging.add(Write(*fields))
                case {"purged": fields}:
                    self._purged.add(Write(*fields))
                    self._figures["acknowledged"] += 1


def _by_write(memory: sayso.Sayso) -> dict[str, list[sayso.Memory]]:
    listed = list(page := memory.browse(limit=1000))
    while page.next_cursor:
        listed += (page := memory.browse(limit=1000, cursor=page.next_cursor))
    found = defaultdict(list)
    for each in sorted(listed, key=lambda each: each.metadata.get("place", 0)):
        if "learned_by" not in each.metadata:
            found[each.metadata.get("write")].append(each)
    return found


def _check_kept(
    memory: sayso.Sayso, write: Write, ids: list[str], listed: list[sayso.Memory]
) -> None:
    require(len(listed) >= len(ids), f"{write} is lost: {len(listed)} of {len(ids)} are left")
    require([each.id for each in listed] == ids, f"{write} is there twice, or under other ids")
    for place, memory_id in enumerate(ids):
        require(write.is_whole(place, memory.get(memory_id)), f"{write} has changed")


def _check_keywords(memory: sayso.Sayso, writes: list[tuple[Write, list[str]]]) -> None:
    """Several are looked for at once, and any that the others crowd out by itself."""

    def found_by(*names: str) -> set[str]:
        hits = memory.search(" ".join(names), mode="keyword", limit=_SEARCH_LIMIT)
        return {hit.memory.id for hit in hits}

    for start in range(0, len(writes), _NAMES_PER_SEARCH):
        some = writes[start : start + _NAMES_PER_SEARCH]
        found = found_by(*(write.name for write, _ in some))
        for write, ids in some:
            is_found = found >= set(ids) or found_by(write.name) >= set(ids)
            require(is_found, f"{write} is not found by keyword")


def _check_meaning(memory: sayso.Sayso, write: Write, ids: list[str]) -> None:
    # The text as it is stored, since a fact's has more than its value.
    hits = memory.search(memory.get(ids[-1]).text, mode="semantic", limit=20)
    require(ids[-1] in [hit.memory.id for hit in hits], f"{write} is not found by meaning")
