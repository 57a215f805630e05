"""Which names are one entity. An alias moves no facts: reads look under every joined name."""

from collections.abc import Callable, Iterable

from sqlalchemy import bindparam, func, union_all

from sayso.core.conditions import holds
from sayso.journal.ledger import Snapshot, of_tenant
from sayso.memory.rows import entity_label
from sayso.memory.view import View
from sayso.store.prepared import Prepared, is_among
from sayso.store.tables import Row, links

ALIAS = "alias"
RELATION = "relation"

_TOUCHING = Prepared(
    union_all(
        *(
            of_tenant(links).where(
                links.c.kind == bindparam("kind"),
                is_among(end, "labels"),
                # Spelled so that no planner reads every link by the index of identities.
                func.length(links.c.identity) > 0,
            )
            for end in (links.c.source_label, links.c.target_label)
        )
    )
)


def links_touching(snapshot: Snapshot, kind: str, labels: Iterable[str]) -> list[Row]:
    """Return, oldest first and ungated, the active links with either end among the entities."""
    rows = snapshot.rows(links, _TOUCHING, kind=kind, labels=list(labels))
    found = {row["id"]: row for row in rows}
    return sorted(found.values(), key=lambda row: row["seq"])


class Aliases:
    """Entities are given by label. `accept` says which aliases count: by default, the readable."""

    def __init__(self, view: View, accept: Callable[[Row], bool] | None = None) -> None:
        self._snapshot = view.snapshot
        self._accept = accept or (lambda row: holds(view.gate.readable_links, row))
        self._groups: dict[str, set[str]] = {}
        self._searched: set[str] = set()
        self.rows: dict[str, Row] = {}

    def load(self, labels: Iterable[str]) -> set[str]:
        """Return the entities together with all that are joined to them."""
        labels = set(labels)
        frontier = labels - self._searched
        while frontier:
            self._searched |= frontier
            rows = [*filter(self._accept, links_touching(self._snapshot, ALIAS, frontier))]
            frontier = set()
            for row in rows:
                self.rows[row["id"]] = row
                joined = self._members(row["source_label"]) | self._members(row["target_label"])
                self._groups.update(dict.fromkeys(joined, joined))
                frontier |= joined - self._searched
        return {member for label in labels for member in self._members(label)}

    def group(self, entity: str) -> set[str]:
        return self.load([entity_label(entity)])

    def representative(self, label: str) -> str:
        return min(self.load([label]))

    def canonical(self, entity: str) -> str:
        """Follow aliases to the name that they lead to."""
        self.group(entity)
        targets = {row["source_label"]: row["target"] for row in self.rows.values()}
        while (label := entity_label(entity)) in targets:
            entity = targets.pop(label)
        return entity

    def _members(self, label: str) -> set[str]:
        return self._groups.get(label) or {label}
