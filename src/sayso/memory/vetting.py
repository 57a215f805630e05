"""What the owner's rules and screening make of a write, before it is decided."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import orjson
from sqlalchemy import bindparam, func

from sayso.core import trust
from sayso.core.enums import NoteType, RuleKind
from sayso.core.names import to_json
from sayso.governance.screening import screen
from sayso.journal.ledger import of_tenant
from sayso.memory.rows import completed, strings_in
from sayso.memory.view import View
from sayso.store.tables import Row, journal

DIRECTIVE = "A directive needs the owner's approval."
MORE_TRUSTED = "That has higher trust than you."

# Details that are derived from the text, or are not words.
_UNSCREENED = ("links", "sha256", "review_status", "type", "role")

_BEFORE_WINDOW = (
    of_tenant(journal, journal.c.seq)
    .where(journal.c.at < bindparam("since"))
    .order_by(journal.c.seq.desc())
    .limit(1)
    .correlate(None)
)
_RECENT = of_tenant(journal, func.count()).where(
    journal.c.seq > func.coalesce(_BEFORE_WINDOW.scalar_subquery(), 0),
    journal.c.actor == bindparam("actor"),
)


class Vetted(NamedTuple):
    """The row with the trust and flags that it may have, and why it must wait, if it must."""

    row: dict[str, Any]
    hold: str | None


class Vetter:
    """`suspected` has what a model said of texts, before the transaction began."""

    def __init__(self, view: View, suspected: Mapping[str, str]) -> None:
        self._view = view
        self.suspected = suspected
        self._recent: dict[int, int] = {}

    def vet(self, row: Row, *, own_trust: int | None = None, old: Row | None = None) -> Vetted:
        """`old` is what an edit starts from, and `own_trust` what its writer has."""
        vetted: dict[str, Any] = {**row, "flags": None}
        hold, rules = None, self._view.rules
        if rules:
            labelled = completed(row)
            rules.require_allowed(labelled)
            vetted["trust"] = min(row["trust"], rules.trust_cap(labelled))
            hold = self.review(labelled) or (old and rules.approval(old)) or None
        if vetted["trust"] < trust.USER and (found := self._finding(row, old)):
            is_external = (vetted["trust"] if own_trust is None else own_trust) <= trust.EXTERNAL
            if is_external:
                hold = f"This external text {found}."
            vetted |= {"trust": min(vetted["trust"], trust.EXTERNAL), "flags": to_json([found])}
        return Vetted(vetted, DIRECTIVE if needs_approval(vetted) else hold)

    def review(self, labelled: Row) -> str | None:
        """Return why the rules hold a change to this memory or link, if they do."""
        view = self._view
        if view.caller.is_owner or not view.rules:
            return None
        return self._flood() or view.rules.approval(labelled)

    def _finding(self, row: Row, old: Row | None) -> str | None:
        found = self.suspected.get(row["text"]) or screen("\n".join(_words(row)))
        if not found and old and old["flags"] and old["text"] == row["text"]:
            # A model's finding cannot be shed by retagging.
            return str(json.loads(old["flags"])[0]) if not screen("\n".join(_words(old))) else None
        return found

    def _flood(self) -> str | None:
        view, reason = self._view, None
        for rule in view.rules.of_kind(RuleKind.FLOOD_LIMIT):
            writes, seconds = rule.parameters["writes"], rule.parameters["seconds"]
            if seconds not in self._recent:
                since, actor = view.now - seconds * 1_000_000, view.principals.own_id
                counted = view.snapshot.execute(_RECENT, since=since, actor=actor)
                self._recent[seconds] = counted.scalar()
            if self._recent[seconds] >= writes:
                reason = f"The owner's rules allow {writes:,} writes in {seconds:,} seconds."
        self._recent = {seconds: count + 1 for seconds, count in self._recent.items()}
        return reason


def needs_approval(row: Row) -> bool:
    """Tell whether a row is a standing instruction with less than the user's trust."""
    if row["trust"] >= trust.USER or NoteType.DIRECTIVE not in row["details"]:
        return False
    return bool(json.loads(row["details"]).get("type") == NoteType.DIRECTIVE)


def _words(row: Row) -> Iterator[str]:
    """Yield all of a memory that could reach a prompt."""
    yield row["text"]
    details = orjson.loads(row["details"])
    described = [value for name, value in details.items() if name not in _UNSCREENED]
    spelled = [row[name] for name in ("tags", "metadata", "projects") if '"' in row[name]]
    yield from strings_in([row["source"], *described, *map(json.loads, spelled)])
