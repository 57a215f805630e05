"""Conversations as JSON Lines, one turn a line, or as one JSON array of the same objects."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sayso.core.errors import InvalidInput
from sayso.core.names import canonical_json, digest, fold
from sayso.core.validation import validated
from sayso.exchange.found import BadLine, Found, PlacedTurn
from sayso.exchange.readers.records import TURN, Reading, checked_name, checked_tenant
from sayso.formats.json_records import object_in


def turns(reading: Reading) -> Iterator[Found]:
    """Yield a turn or a fault for each line that is not blank.

    A turn's `external_id` is its content and how often that has come so far. So it is the same in
    each run, whatever is mended around it, and the same words said twice are still two turns.
    """
    occurrences: Counter[str] = Counter()
    for number, record in reading.records():
        try:
            placed = _turn(reading, object_in(record), str(record))
        except InvalidInput as error:
            yield BadLine(line=number, cause=str(error))
            continue
        content = digest(canonical_json({**placed.turn, "at": str(placed.turn.get("at"))}))
        in_thread = digest(placed.tenant or "", fold(placed.thread), content)
        occurrences[in_thread] += 1
        placed.turn["external_id"] = f"{content}-{occurrences[in_thread]}"
        yield placed


def _turn(reading: Reading, fields: dict[str, Any], line: str) -> PlacedTurn:
    thread_from = "session" if _is_blank(fields.get("thread")) else "thread"
    thread = checked_name(thread_from, _spelled(line, fields, thread_from) or reading.thread)
    tenant = None
    if (tenant_from := reading.tenant_from) is not None:
        tenant = checked_tenant(tenant_from, _spelled(line, fields, tenant_from))
    own = {name: _spelled(line, fields, name) for name in ("text", "speaker", "role", "at")}
    taken = {*own, "thread", thread_from}
    turn = {name: value for name, value in own.items() if value is not None}
    turn["role"] = turn.get("role", "user").strip().lower()
    if isinstance(fields.get("at"), int | float):
        raise InvalidInput("at: must be an ISO 8601 time, such as 2027-03-01T09:30Z, not a number")
    if "text" in fields and "text" not in turn:
        raise InvalidInput("text: is empty")
    metadata = {name: value for name, value in fields.items() if name not in taken}
    checked = validated(TURN, {**turn, "metadata": metadata})
    return PlacedTurn(tenant=tenant, thread=thread, turn=checked)


def _spelled(line: str, fields: dict[str, Any], name: str) -> str | None:
    """Return a field as text. A number keeps its spelling: session 1.10 is not session 1.1."""
    value = fields.get(name)
    if _is_blank(value):
        return None
    if type(value) in (int, float):
        value = json.loads(line, strict=False, parse_int=str, parse_float=str)[name]
    if not isinstance(value, str):
        raise InvalidInput(f"{name}: must be text, not {json.dumps(value):.60}")
    return value


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
