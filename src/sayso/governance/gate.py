"""The one gate: what a caller may read and change within its tenant, as conditions.

Every read applies one of these before any limit, so what is hidden looks like what is absent.
"""

from functools import cached_property

from sayso.core.conditions import (
    ANYTHING,
    SHARED,
    Condition,
    Facet,
    Not,
    Within,
    all_of,
    has,
    holds,
)
from sayso.core.enums import Status
from sayso.core.errors import Forbidden
from sayso.governance.caller import Caller
from sayso.governance.rules import Rules
from sayso.store.tables import Row

ACTIVE = has(Facet.STATUS, Status.ACTIVE)
UNPURGED = Not(has(Facet.STATUS, Status.PURGED))


class Gate:
    def __init__(self, caller: Caller, principal_id: str, now: int, rules: Rules) -> None:
        self._caller = caller
        self._principal_id = principal_id
        self._rules = rules
        self.unexpired = Within("expires_at", low=now + 1)

    @cached_property
    def in_reach(self) -> Condition:
        """In the caller's projects, and not private to someone else."""
        caller = self._caller
        projects = caller.projects if caller.project is None else (caller.project,)
        return all_of(
            ANYTHING if projects is None else has(Facet.PROJECT, SHARED, *projects),
            ANYTHING if caller.is_owner else has(Facet.PRIVATE_TO, SHARED, self._principal_id),
        )

    @cached_property
    def known(self) -> Condition:
        """Memories of whose changes the caller may hear, whatever their status."""
        return all_of(self.in_reach, self._caller.scopes.condition("read"), self.by_rules)

    @cached_property
    def active(self) -> Condition:
        """Memories whose past the caller may read, though they may have expired."""
        return all_of(self.known, ACTIVE)

    @cached_property
    def readable(self) -> Condition:
        """What a default read returns."""
        return all_of(self.known, ACTIVE, self.unexpired)

    @property
    def goes_by_kind_and_place(self) -> bool:
        """Tell whether `active` looks at no more of a memory than what a purge would leave."""
        return self.by_rules is ANYTHING and not self._caller.scopes.name_entities

    @property
    def may_leave(self) -> Condition:
        """Memories that may be sent to a remote model, a peer or a feed."""
        return self._rules.may_leave

    @property
    def max_results(self) -> int | None:
        return self._rules.max_results

    def capped(self, limit: int) -> int:
        return limit if self.max_results is None else min(limit, self.max_results)

    @cached_property
    def by_rules(self) -> Condition:
        """What the owner's rules let this caller see."""
        if self._caller.is_leaving and self.may_leave is not ANYTHING:
            return all_of(self._rules.shown, self.may_leave)
        return self._rules.shown

    @cached_property
    def known_links(self) -> Condition:
        return all_of(self.in_reach, self._caller.scopes.link_condition("read"), self.by_rules)

    @cached_property
    def readable_links(self) -> Condition:
        return all_of(self.known_links, ACTIVE)

    def shown_projects(self, projects: list[str]) -> list[str]:
        """Keep the names of other projects that share a memory from a limited key."""
        limit = self._caller.projects
        return projects if limit is None else [name for name in projects if name in limit]

    def require_write(self, row: Row, projects: list[str], *, link: bool = False) -> None:
        if self.shown_projects(projects) != projects:
            raise Forbidden("projects: that would change a project which this key may not use")
        if not projects:
            self._caller.require_project(None)
        scopes = self._caller.scopes
        if not holds(scopes.link_condition("write") if link else scopes.condition("write"), row):
            raise Forbidden("This key's scopes do not allow it to write that.")
