"""Activity as a caller may see it. Logs and use are for their own agent and the owner."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import BigInteger, ColumnElement, cast, func, select

from sayso.activity.counts import KEPT_FOR
from sayso.activity.lines import QUERY_TEXT, LineKind
from sayso.core.names import to_json
from sayso.core.records import Page
from sayso.core.team_records import Event, Grouping, LogLevel, LogLine, RecordedQuery, Usage
from sayso.core.times import DAY, to_datetime, to_micros
from sayso.governance.screening import screen
from sayso.memory.change import Change
from sayso.memory.rows import strings_in
from sayso.memory.session import Session
from sayso.store.activity_tables import calls, lines, reads, switches
from sayso.store.database import where
from sayso.store.tables import Row

T = TypeVar("T")

_MEMORIES_PER_STEP = 500


def emit(session: Session, type: str, payload: Row, everywhere: bool) -> Event:
    with session.read() as view:
        position = view.snapshot.head().seq
    line = {
        "topic": type,
        "position": position,
        "project": session.caller.home(everywhere=everywhere),
    }
    return _event(_append(session, LineKind.EVENT, line, "", payload))


def log(session: Session, level: str, message: str, details: Row) -> LogLine:
    line = {"topic": str(level), "project": session.caller.project}
    return _log_line(_append(session, LineKind.LOG, line, message, details))


def events(
    session: Session,
    *,
    after: int,
    type: str | None,
    author: str | None,
    limit: int,
    cursor: str | None = None,
    newest_first: bool = False,
    from_position: int = 0,
) -> Page[Event]:
    criteria = [lines.c.number > after, lines.c.position >= from_position]
    if type is not None:
        is_below = func.substr(lines.c.topic, 1, len(type) + 1) == f"{type}."
        criteria.append((lines.c.topic == type) | is_below)
    page = limit, cursor, newest_first
    return _listed(session, LineKind.EVENT, author, criteria, page, _event)


def newest_event(session: Session) -> int:
    """Return the tenant's highest number, past the gate: for keeping a place, and not to show."""
    query = select(func.max(lines.c.number)).where(
        lines.c.tenant == session.caller.tenant, lines.c.kind == LineKind.EVENT.value
    )
    with session.store.activity.reading(flush=False) as connection:
        return connection.scalar(query) or 0


def logs(
    session: Session,
    *,
    level: str | None,
    author: str | None,
    since: datetime | str | None,
    limit: int,
    cursor: str | None,
) -> Page[LogLine]:
    levels = [each.value for each in LogLevel]
    criteria = [
        lines.c.topic.in_(levels[levels.index(level or LogLevel.DEBUG) :]),
        lines.c.last_at >= (to_micros(since) if since else 0),
        *_own_unless_owner(session, lines.c.agent),
    ]
    return _listed(session, LineKind.LOG, author, criteria, (limit, cursor, True), _log_line)


def queries(
    session: Session, author: str | None, limit: int, cursor: str | None
) -> Page[RecordedQuery]:
    session.store.activity.flush()
    return _listed(session, LineKind.QUERY, author, [], (limit, cursor, True), _query)


def record_queries(change: Change, on: bool) -> None:
    switch = change.ledger.find(switches.c.id, QUERY_TEXT)
    if on and switch is None:
        change.open_entry("activity.turned_on", QUERY_TEXT)
        change.ledger.insert(switches, {"id": QUERY_TEXT, "on_since": change.now})
    elif switch is not None and not on:
        change.open_entry("activity.turned_off", QUERY_TEXT)
        change.ledger.delete(switches, switch)


def usage(
    session: Session, by: Grouping, since: datetime | str | None, reader: str | None, limit: int
) -> Page[Usage]:
    caller, start = session.caller, to_micros(since) if since else 0
    table = reads if by is Grouping.MEMORY else calls
    if by is Grouping.MEMORY:
        name, count, last_at = reads.c.memory_id, reads.c.uses, reads.c.used_at
        criteria = [count > 0, last_at >= start]
    else:
        name = calls.c["agent" if by is Grouping.READER else by.value]
        count, last_at = calls.c.calls, calls.c.last_at
        criteria = [calls.c.day >= start // DAY]
        if caller.project is not None:
            criteria.append(calls.c.project.in_(["", caller.project]))
    criteria += [table.c.tenant == caller.tenant, *_own_unless_owner(session, table.c.agent)]
    if reader is not None:
        criteria.append(table.c.agent == reader)
    total = cast(func.sum(count), BigInteger)
    query = select(name, total, func.max(last_at)).where(*criteria).group_by(name)
    query = query.order_by(name.desc() if by is Grouping.DAY else total.desc(), name)
    with session.store.activity.reading() as connection:
        found = connection.execute(query.limit(None if table is reads else limit)).all()
    if by is Grouping.MEMORY:
        found = _readable(session, list(found), limit)
    return Page(
        Usage(
            name=to_datetime(key * DAY).date().isoformat() if by is Grouping.DAY else key,
            count=times,
            last_at=to_datetime(at),
        )
        for key, times, at in found
    )


def _readable(session: Session, found: list[Any], limit: int) -> list[Any]:
    kept: list[Any] = []
    with session.read() as view:
        for start in range(0, len(found), _MEMORIES_PER_STEP):
            some = found[start : start + _MEMORIES_PER_STEP]
            readable = view.memories_by_id(each[0] for each in some)
            kept += (each for each in some if each[0] in readable)
            if len(kept) >= limit:
                break
    return kept[:limit]


def _own_unless_owner(session: Session, agent: ColumnElement[str]) -> list[ColumnElement[bool]]:
    return [] if session.caller.is_owner else [agent == session.caller.name]


def _append(session: Session, kind: LineKind, fields: Row, text: str, data: Row) -> Row:
    caller, words = session.caller, strings_in([text, data])
    line = {
        "tenant": caller.tenant,
        "kind": kind.value,
        "agent": caller.name,
        "text": text,
        "data": to_json(data),
        "flagged": None if caller.is_owner else screen("\n".join(words)),
        "last_at": to_micros(session.store.journal.clock()),
    }
    return session.store.activity.append({**line, **fields})


def _listed(
    session: Session,
    kind: LineKind,
    author: str | None,
    criteria: list[ColumnElement[bool]],
    page: tuple[int, str | None, bool],
    record: Callable[[Row], T],
) -> Page[T]:
    limit, cursor, newest_first = page
    number = lines.c.number
    with session.read() as view:
        oldest = view.now - KEPT_FOR[lines]
        query = select(lines).where(
            lines.c.tenant == session.caller.tenant,
            lines.c.kind == kind.value,
            lines.c.last_at >= oldest,
            lines.c.withdrawn.is_(None),
            where(view.gate.in_reach, lines),
            *criteria,
        )
    if author is not None:
        query = query.where(lines.c.agent == author)
    if cursor is not None:
        query = query.where(number < int(cursor) if newest_first else number > int(cursor))
    query = query.order_by(number.desc() if newest_first else number).limit(limit + 1)
    with session.store.activity.reading(flush=False) as connection:
        rows = [dict(row) for row in connection.execute(query).mappings()]
    more = str(rows[limit - 1]["number"]) if len(rows) > limit else None
    return Page(map(record, rows[:limit]), next_cursor=more)


def _line(row: Row) -> dict[str, Any]:
    return {
        "number": row["number"],
        "at": to_datetime(row["last_at"]),
        "author": row["agent"],
        "project": row["project"],
    }


def _event(row: Row) -> Event:
    payload = json.loads(row["data"])
    return Event(type=row["topic"], payload=payload, flagged=row["flagged"], **_line(row))


def _log_line(row: Row) -> LogLine:
    return LogLine(
        level=LogLevel(row["topic"]),
        message=row["text"],
        details=json.loads(row["data"]),
        flagged=row["flagged"],
        **_line(row),
    )


def _query(row: Row) -> RecordedQuery:
    return RecordedQuery(operation=row["topic"], text=row["text"], **_line(row))
