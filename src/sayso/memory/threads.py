"""Conversations. The same words said twice are two turns."""

import json
from collections.abc import Sequence
from functools import partial
from typing import cast

from sqlalchemy import bindparam, func

from sayso.core.conditions import Facet, holds, label
from sayso.core.enums import Kind, Outcome, TurnRole
from sayso.core.inputs import TurnInput
from sayso.core.records import Page, Receipt, Thread, Turn
from sayso.core.times import to_datetime
from sayso.journal.ledger import of_tenant
from sayso.memory.change import Change
from sayso.memory.rows import Place, place_of
from sayso.memory.session import Session
from sayso.memory.view import View
from sayso.store.database import where
from sayso.store.prepared import Prepared
from sayso.store.tables import memories

_NEWEST = Prepared(
    of_tenant(memories)
    .where(
        memories.c.thread == bindparam("thread"),
        memories.c.projects == bindparam("projects"),
        memories.c.private_to.is_not_distinct_from(bindparam("private_to")),
    )
    .order_by(memories.c.created_seq.desc())
    .limit(1)
)


def extend(
    session: Session, thread: str, turns: Sequence[TurnInput], *, embed: bool = True
) -> tuple[list[Receipt], list[Turn]]:
    """Return the receipts, and the turns that are new: a retry has receipts, and adds none."""
    with session.write([turn["text"] for turn in turns], embed=embed) as change:
        appender = Appender(change, thread)
        change.ledger.expect(memories.c.identity, [*filter(None, map(appender.identity, turns))])
        change.expect_requests(turns)
        receipts = [
            change.once("append", {**turn, "thread": thread}, partial(appender.append, turn))
            for turn in turns
        ]
        return receipts, appender.added


class Appender:
    def __init__(self, change: Change, thread: str) -> None:
        self._change = change
        self._thread = thread
        self._next_position: dict[Place, int] = {}
        self.added: list[Turn] = []

    def identity(self, turn: TurnInput) -> str | None:
        if external_id := turn.get("external_id"):
            return self._change.destination(turn).identity(Kind.TURN, self._thread, external_id)
        return None

    def append(self, turn: TurnInput) -> Receipt:
        change, identity = self._change, self.identity(turn)
        place = change.destination(turn)
        if place not in self._next_position:
            self._next_position[place] = self._count(place)
        details = {
            "thread": self._thread,
            "position": self._next_position[place],
            "speaker": turn.get("speaker"),
            "role": turn.get("role", TurnRole.USER),
        }
        if details["role"] == TurnRole.TOOL and turn.get("trust") is None:
            turn = {**turn, "trust": "external"}
        draft = change.draft(Kind.TURN, turn["text"], details, turn)
        if identity and (first := change.holder(identity)):
            if not holds(change.gate.readable, first):
                first = {**draft, "id": first["id"], "status": first["status"]}
            return change.receipt(Outcome.UNCHANGED, first, "The thread already has this turn.")
        row = change.create({**draft, "identity": identity})
        self._next_position[place] += 1
        receipt = change.receipt(Outcome.CREATED, row, "Added to the thread.")
        self.added.append(cast(Turn, receipt.memory))
        return receipt

    def _count(self, place: Place) -> int:
        thread = label(Facet.THREAD, self._thread)
        rows = self._change.ledger.rows(memories, _NEWEST, thread=thread, **place.columns)
        return int(json.loads(rows[0]["details"])["position"]) + 1 if rows else 0


def read(view: View, thread: str, *, latest: bool, limit: int, cursor: str | None) -> Page[Turn]:
    page = view.list_memories(
        view.gate.readable,
        memories.c.thread == label(Facet.THREAD, thread),
        descending=latest,
        limit=limit,
        cursor=cursor,
    )
    turns = [turn for turn in page if isinstance(turn, Turn)]
    return view.page(reversed(turns) if latest else turns, page.next_cursor)


def between(view: View, beside: Turn, first: int, last: int) -> list[Turn]:
    """Return the turns at these positions, in the same thread and place as another."""
    if not (anchor := view.memories_by_id([beside.id]).get(beside.id)):
        return []
    query = (
        of_tenant(memories)
        .where(memories.c.thread == anchor["thread"])
        .where(memories.c.created_seq <= anchor["created_seq"])
        .filter_by(**place_of(anchor).columns)
        .order_by(memories.c.created_seq.desc())
        .offset(max(beside.position - last, 0))
        .limit(max(min(last, beside.position) - first + 1, 0))
    )
    rows = [row for row in view.snapshot.rows(memories, query) if holds(view.gate.readable, row)]
    turns = [turn for turn in view.records(rows[::-1]) if isinstance(turn, Turn)]
    return [turn for turn in turns if first <= turn.position <= last]


def list_threads(view: View, *, limit: int, cursor: str | None) -> Page[Thread]:
    newest = func.max(memories.c.created_seq)
    query = (
        of_tenant(memories, newest, func.count(), func.max(memories.c.at))
        .where(memories.c.thread.is_not(None), where(view.gate.readable, memories))
        .group_by(memories.c.thread, memories.c.projects)
        .order_by(newest.desc())
    )
    if cursor is not None:
        query = query.having(newest < int(cursor))
    found = view.snapshot.execute(query.limit(limit + 1)).all()
    rows = view.snapshot.find_all(memories.c.created_seq, [seq for seq, _, _ in found[:limit]])
    last_turns = {row["created_seq"]: row for row in rows}
    threads = [
        Thread(
            name=json.loads(row["details"])["thread"],
            projects=json.loads(row["projects"]),
            turns=turns,
            last_at=to_datetime(last_at),
        )
        for seq, turns, last_at in found[:limit]
        if (row := last_turns.get(seq))
    ]
    return view.page(threads, str(found[limit - 1][0]) if len(found) > limit else None)
