"""The owner's rules and precedents, provenance, revocation and purging."""

from dataclasses import replace
from typing import Annotated, Unpack

from pydantic import Field

from sayso.api.operation import Backend, Namespace, operation
from sayso.core import limits
from sayso.core.conditions import ANYTHING
from sayso.core.enums import Outcome, RuleKind
from sayso.core.errors import InvalidInput, NotFound
from sayso.core.governance_records import Erasure, Precedent, Provenance, Revocation, Rule, Sweep
from sayso.core.inputs import (
    Counter,
    Ids,
    Name,
    RuleKindName,
    RuleParameters,
    Source,
    Summary,
    SweepFilters,
    Time,
)
from sayso.core.names import new_id
from sayso.core.records import Page, Receipt
from sayso.core.times import optional_micros
from sayso.governance import rulebook
from sayso.journal.ledger import of_tenant
from sayso.memory import graph, precedents, provenance, purging, revoking, sweeping
from sayso.memory.change import Change
from sayso.memory.session import Session
from sayso.memory.tracing import Selection
from sayso.store.tables import principals
from sayso.team import retraction

Principals = Annotated[list[Name], Field(max_length=limits.GRANTS)]


class Rules(Namespace):
    @operation("owner", stores_text=True)
    def add(
        self,
        kind: RuleKindName,
        *,
        description: Summary | None = None,
        applies_to: Principals | None = None,
        all_tenants: bool = False,
        **parameters: Unpack[RuleParameters],
    ) -> Rule:
        """Make a rule for everyone in this tenant, or for exactly those in `applies_to`."""
        return rulebook.add(
            self._session.store.journal,
            self._session.caller,
            RuleKind(kind),
            dict(parameters),
            description=description,
            applies_to=applies_to,
            all_tenants=all_tenants,
        )

    @operation("owner")
    def list(self) -> Page[Rule]:
        """Return the rules in force here, those for all tenants first."""
        with self._session.read() as view:
            return view.page(rulebook.in_force(view.snapshot))

    @operation("owner")
    def revoke(self, id: Name) -> Rule:
        """End a rule at once."""
        return rulebook.revoke(self._session.store.journal, self._session.caller, id)

    @operation("owner")
    def reset(self) -> bool:
        """Replace rules that were changed outside Sayso with none. Return whether any were."""
        return bool(rulebook.reset(self._session.store.journal, self._session.caller))


class Precedents(Namespace):
    @operation("owner")
    def list(self) -> Page[Precedent]:
        """Return the rulings that also settle later disputes, oldest first."""
        with self._session.read() as view:
            return precedents.list_precedents(view)

    @operation("owner")
    def overturn(self, id: Name) -> Precedent:
        """End a precedent. What it has settled stays settled."""
        with self._session.write() as change:
            return precedents.overturn(change, id)


class Revocations(Namespace):
    @operation("owner")
    def list(self) -> Page[Revocation]:
        """Return past revocations, newest first."""
        with self._session.read() as view:
            page = revoking.list_revocations(view)
        page[:] = [_with_readers(self._session, report) for report in page]
        return page

    @operation("owner")
    def undo(self, id: Name) -> Revocation:
        """Bring back what a revocation withdrew, beside all that has been written since."""
        with sweeping.writing(self._session.unbound, dry_run=False) as change:
            report = revoking.undo(change, id)
            retraction.reinstate(change, report.id)
        retraction.follow_in_activity(self._session, report)
        return report


class GoverningOperations(Namespace):
    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.rules = Rules(backend)
        self.precedents = Precedents(backend)
        self.revocations = Revocations(backend)

    @operation("read")
    def why(self, id: Name) -> Provenance:
        """Say who wrote a memory and from what, who confirmed or contested it, and so on."""
        session = self._session
        with session.read() as view:
            found = provenance.why(view, id)
        if not session.caller.is_owner:
            return found
        readers = session.store.activity.readers_of(session.caller.tenant, [found.memory.id])
        return replace(found, shown_to=readers)

    @operation("owner")
    def revoke(
        self,
        *,
        author: Name | None = None,
        source: Source | None = None,
        since: Time | None = None,
        until: Time | None = None,
        dry_run: bool = False,
    ) -> Revocation:
        """Withdraw the writes that match all of these, in every project, and all they led to.

        What they displaced comes back, and what the owner confirmed stays.
        """
        if (author, source, since, until) == (None, None, None, None):
            raise InvalidInput("author: give an author, a source, or a time window")
        window = optional_micros(since), optional_micros(until)
        if window[0] is not None and window[1] is not None and window[0] > window[1]:
            raise InvalidInput("since: is later than `until`")
        with sweeping.writing(self._session.unbound, dry_run=dry_run) as change:
            authors = None if author is None else change.principals.ids_named(author)
            revocation_id, selection = new_id(), Selection(authors, source, *window)
            others = _withdraw_team_records(change, selection, revocation_id)
            outcomes = retraction.outcomes_withdrawn(change, revocation_id)
            selection = replace(selection, consequences=tuple(outcomes))
            report = revoking.revoke(change, revocation_id, author, selection, others)
        warnings = [f"Nobody named {author!r} has written in this tenant."] * (authors == [])
        report = replace(report, dry_run=dry_run, warnings=warnings)
        retraction.follow_in_activity(self._session, report)
        return _with_readers(self._session, report)

    @operation("write", stores_text=False)
    def forget_many(
        self,
        ids: Ids | None = None,
        *,
        dry_run: bool = False,
        if_count: Counter | None = None,
        **filters: Unpack[SweepFilters],
    ) -> Sweep:
        """Trash these memories, or all that match. `if_count` fails unless that many do."""
        return sweeping.forget(self._session, ids, filters, if_count, dry_run)

    @operation("owner")
    def purge(self, id: Name) -> Receipt | Erasure:
        """Destroy a memory for good, with all its versions and all that derives from it.

        The id may also be that of a relation, an alias, a task, a message or a checkpoint.
        """
        session = self._session
        with session.read() as view:
            is_memory = bool(view.with_id(id))
        if not is_memory:
            return _purge_other(session, id)
        swept = sweeping.purge(session, [id], {}, None, False, retraction.purge_outcomes)
        with session.read() as view:
            memory = view.record(view.memory(swept.ids[0], view.gate.in_reach))
        also = f", with {len(swept.derived):,} derived from it" if swept.derived else ""
        return Receipt(
            outcome=Outcome.PURGED,
            memory=memory,
            reason=f"Destroyed{also}.",
            warnings=swept.warnings,
        )

    @operation("owner")
    def purge_many(
        self,
        ids: Ids | None = None,
        *,
        dry_run: bool = False,
        if_count: Counter | None = None,
        **filters: Unpack[SweepFilters],
    ) -> Sweep:
        """Purge these memories, or all that match, of any status. See `forget_many`."""
        return sweeping.purge(
            self._session, ids, filters, if_count, dry_run, retraction.purge_outcomes
        )


def _with_readers(session: Session, report: Revocation) -> Revocation:
    tenant, shown = session.caller.tenant, [*report.withdrawn, *report.restored]
    readers = session.store.activity.readers_of(tenant, shown)
    apart = (report.author, session.caller.name)
    return replace(report, shown_to=[name for name in readers if name not in apart])


def _withdraw_team_records(change: Change, selection: Selection, revocation_id: str) -> int:
    if selection.source is not None:
        return 0
    authors = selection.authors
    if authors is None:
        authors = [row["id"] for row in change.ledger.rows(principals, of_tenant(principals))]
    since, until = selection.since, selection.until
    return retraction.withdraw(change, authors, since, until, revocation_id, dry_run=False)


def _purge_other(session: Session, item_id: str) -> Erasure:
    with session.unbound.write() as change:
        outcomes: list[str] = []
        if link := graph.find_link(change, item_id):
            purging.purge_link(change, link)
        else:
            try:
                outcomes = retraction.purge(change, item_id)
            except NotFound:
                raise NotFound(f"Nothing has the id {item_id!r}.") from None
        notes = purging.Purge(change, [change.memory(each, ANYTHING) for each in outcomes])
        notes.carry_out()
        purging.erase_traces(session, change.ledger, notes.ids)
    warnings = purging.wipe(session, session.caller.tenant)
    return Erasure(outcome=Outcome.PURGED, reason="Destroyed.", warnings=warnings)
