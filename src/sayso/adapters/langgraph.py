"""LangGraph's long-term store. Each item is a fact, with an author and a history."""

import logging
import operator
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from anyio import to_thread

from sayso.core import limits
from sayso.core.enums import Outcome
from sayso.core.errors import Forbidden, InvalidInput, NotFound, VersionConflict
from sayso.core.names import digest
from sayso.core.paging import every
from sayso.core.records import AnyMemory, Fact, Receipt
from sayso.settings.installation import importing_extra

with importing_extra("langgraph"):
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        MatchCondition,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        validate_op_namespace,
    )

if TYPE_CHECKING:
    from sayso import Sayso
    from sayso.core.inputs import Filters

Namespace = tuple[str, ...]

# Shows all of memory, whoever wrote it and however. It cannot be written to.
ALL_MEMORY: Namespace = ("sayso",)

# Names that survive Sayso's folding of case, and have no run long enough to pass for a secret.
_PLAIN = re.compile(r"[a-z0-9]{1,15}(?:[_.-][a-z0-9]{1,15}){0,9}")
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_NOT_APPLIED = (Outcome.HELD, Outcome.DISPUTED, Outcome.REJECTED)

_log = logging.getLogger(__name__)


class SaysoStore(BaseStore):
    """`graph.compile(store=SaysoStore(memory))`.

    Say `remote=False` if the graph's models are on this machine, to see local-only memory too.
    """

    supports_ttl = True

    def __init__(self, memory: "Sayso", *, remote: bool = True) -> None:
        self._memory = memory.using(remote=remote)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads come first, and the last write to a key counts."""
        asked = list(ops)
        for op in asked:
            validate_op_namespace(op)
        results = [None if isinstance(op, PutOp) else self._read(op) for op in asked]
        for put in {(op.namespace, op.key): op for op in asked if isinstance(op, PutOp)}.values():
            self._put(put)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await to_thread.run_sync(self.batch, list(ops))

    def _read(self, op: GetOp | SearchOp | ListNamespacesOp) -> Result:
        if isinstance(op, GetOp):
            return self._get(op)
        return self._search(op) if isinstance(op, SearchOp) else self._namespaces(op)

    def _get(self, op: GetOp) -> Item | None:
        if op.namespace == ALL_MEMORY:
            try:
                found = self._memory.get(op.key)
            except (NotFound, InvalidInput):
                return None
            return Item(**_of_memory(found, found.text))
        fact = self._memory.facts.get(*_address(op.namespace, op.key))
        return Item(**_of_item(fact, op.namespace, op.key)) if fact else None

    def _put(self, op: PutOp) -> None:
        if op.namespace == ALL_MEMORY:
            raise InvalidInput(f"namespace: {ALL_MEMORY} is a view of all memory; choose another")
        address = _address(op.namespace, op.key)
        while True:
            old = self._memory.facts.get(*address)
            try:
                receipt = self._replace(address, old, op)
                break
            except (VersionConflict, NotFound):
                if self._memory.facts.get(*address) == old:
                    raise
        for warning in receipt.warnings if receipt else ():
            _log.warning("%s", warning)
        if receipt and receipt.outcome in _NOT_APPLIED:
            raise Forbidden(f"The change is {receipt.outcome}. {receipt.reason}")

    def _replace(self, address: tuple[str, str], old: Fact | None, op: PutOp) -> Receipt | None:
        if op.value is None:
            return self._memory.forget(old.id) if old else None
        noted = {"labels": _labels(op.namespace), "key": op.key, "indexed": op.index is not False}
        return self._memory.facts.set(
            *address,
            dict(op.value),
            # A put means to replace. Without this, another agent's value would be disputed.
            if_version=old.version if old else 0,
            metadata={"langgraph": {"item": True, **noted}},
            at=old.at if old else None,
            expires_at=None if op.ttl is None else datetime.now(UTC) + timedelta(minutes=op.ttl),
        )

    def _search(self, op: SearchOp) -> list[SearchItem]:
        end, query = op.offset + op.limit, (op.query or "").strip()
        if op.namespace_prefix == ALL_MEMORY:
            return self._search_all_memory(op, query, end)[op.offset :]
        found: dict[tuple[Namespace, str], SearchItem] = {}

        def add(memory: AnyMemory, score: float | None) -> None:
            if isinstance(memory, Fact) and (place := _place(memory)) and place not in found:
                item = SearchItem(**_of_item(memory, *place), score=score)
                if _matches(item.value, op.filter or {}):
                    found[place] = item

        if query:
            filters = _under(op.namespace_prefix, indexed=True)
            for hit in self._memory.search(query, limit=_depth(op, end), **filters):
                add(hit.memory, hit.score)
        if len(found) < end:
            for fact in self._items(op.namespace_prefix):
                add(fact, None)
        return list(found.values())[op.offset : end]

    def _search_all_memory(self, op: SearchOp, query: str, end: int) -> list[SearchItem]:
        items: Iterable[SearchItem]
        if query:
            hits = self._memory.search(query, limit=_depth(op, end))
            items = (SearchItem(**_of_memory(h.memory, h.text), score=h.score) for h in hits)
        else:
            newest = every(self._memory.browse, _depth(op, end))
            items = (SearchItem(**_of_memory(each, each.text)) for each in newest)
        return list(islice((item for item in items if _matches(item.value, op.filter or {})), end))

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((each.path for each in conditions if each.match_type == "prefix"), ())
        fixed = tuple(takewhile(lambda label: label != "*", prefix))
        in_use = {place[0] for place in map(_place, self._items(fixed)) if place}
        chosen = {
            namespace[: op.max_depth]
            for namespace in in_use
            if all(_meets(namespace, condition) for condition in conditions)
        }
        return sorted(chosen)[op.offset : op.offset + op.limit]

    def _items(self, prefix: Namespace) -> list[Fact]:
        """Return them oldest first. Of a project's item and a tenant-wide one, `get` chooses."""
        standing: dict[tuple[str, str], Fact | None] = {}
        for fact in every(partial(self._memory.browse, **_under(prefix))):
            if isinstance(fact, Fact):
                address = fact.entity, fact.key
                standing[address] = (
                    self._memory.facts.get(*address) if address in standing else fact
                )
        return [fact for fact in reversed(standing.values()) if fact]


def _address(namespace: Namespace, key: str) -> tuple[str, str]:
    return f"langgraph/{_name('.'.join(namespace))}", _name(key)


def _name(given: str) -> str:
    if _PLAIN.fullmatch(given):
        return given
    hint = re.sub(r"[\W_]+", "-", given)[:12].lower()
    return f"{hint}~{digest(ascii(given), size=10)}"


def _labels(namespace: Namespace) -> dict[str, str]:
    return {str(depth): label for depth, label in enumerate(namespace)}


def _under(prefix: Namespace, **more: bool) -> "Filters":
    wanted: dict[str, Any] = {"item": True, **more}
    if prefix:
        wanted["labels"] = _labels(prefix)
    return {"kinds": ["fact"], "metadata": {"langgraph": wanted}}


def _place(fact: Fact) -> tuple[Namespace, str] | None:
    """Anybody can write metadata, so it counts only if it leads back to this fact."""
    try:
        noted = fact.metadata["langgraph"]
        labels = noted["labels"]
        place = tuple(labels[str(depth)] for depth in range(len(labels))), noted["key"]
        return place if _address(*place) == (fact.entity, fact.key) else None
    except (LookupError, TypeError):
        return None


def _depth(op: SearchOp, end: int) -> int:
    return limits.PAGE if op.filter else min(max(end, 1), limits.PAGE)


def _of_item(fact: Fact, namespace: Namespace, key: str) -> dict[str, Any]:
    # The owner can rule for a value of any shape.
    value = fact.value if isinstance(fact.value, dict) else {"value": fact.value}
    times = {"created_at": fact.at, "updated_at": fact.recorded_at}
    return {"namespace": namespace, "key": key, "value": value, **times}


def _of_memory(memory: AnyMemory, text: str) -> dict[str, Any]:
    value = {
        "text": text,
        "kind": memory.kind.value,
        "author": memory.author,
        "trust": memory.trust,
        **({"flags": memory.flags} if memory.flags else {}),
    }
    times = {"created_at": memory.at, "updated_at": memory.recorded_at}
    return {"namespace": ALL_MEMORY, "key": memory.id, "value": value, **times}


def _meets(namespace: Namespace, condition: MatchCondition) -> bool:
    path = condition.path
    start = 0 if condition.match_type == "prefix" else len(namespace) - len(path)
    return len(path) <= len(namespace) and all(
        wanted in ("*", label) for wanted, label in zip(path, namespace[start:], strict=False)
    )


def _matches(value: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    return all(_fits(value.get(name), each) for name, each in wanted.items())


def _fits(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping):
        if any(name.startswith("$") for name in wanted):
            return all(_compares(value, name, operand) for name, operand in wanted.items())
        return isinstance(value, Mapping) and _matches(value, wanted)
    if isinstance(wanted, list | tuple):
        is_as_long = isinstance(value, list) and len(value) == len(wanted)
        return is_as_long and all(map(_fits, value, wanted))
    return bool(value == wanted)


def _compares(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise ValueError(f"Unsupported operator: {name}")
    try:
        return bool(_ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError):
        # Such as dates. An item that lacks the field does not match.
        are_texts = isinstance(value, str) and isinstance(operand, str)
        return are_texts and bool(_ORDERINGS[name](value, operand))
