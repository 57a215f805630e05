"""What a key may touch: `resource:action`, and for facts `resource:action:type/id` or `type/*`.

Nothing is allowed unless a scope allows it, and `deny` beats every allowance.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sayso.core.conditions import ANYTHING, Condition, Facet, Not, all_of, any_of, has
from sayso.core.enums import Kind
from sayso.core.errors import InvalidInput
from sayso.core.names import fold

Action = Literal["read", "write"]

RESOURCE_OF = {
    Kind.FACT: "facts",
    Kind.NOTE: "notes",
    Kind.DOCUMENT: "documents",
    Kind.TURN: "threads",
}
_RESOURCES = (*RESOURCE_OF.values(), "team", "journal", "metrics", "*")
_ACTIONS = ("read", "write", "deny", "*")


@dataclass(frozen=True, slots=True)
class _Scope:
    resource: str
    action: str
    entities: str | None = None


@dataclass(frozen=True, slots=True)
class Scopes:
    _scopes: tuple[_Scope, ...]

    @classmethod
    def parse(cls, scopes: Iterable[str]) -> "Scopes":
        return cls(tuple(_parse(scope) for scope in scopes))

    def allow_some(self, resource: str, action: Action) -> bool:
        """Tell whether any of the resource is open. `condition` says which part."""
        denied = any(scope.entities is None for scope in self._matching(resource, "deny"))
        return not denied and bool(self._matching(resource, action, "*"))

    @property
    def allow_erasing(self) -> bool:
        """Only the scope `erase` itself grants this, and no wildcard."""
        return _ERASE in self._scopes

    @property
    def allow_reading(self) -> bool:
        return any(self.allow_some(resource, "read") for resource in RESOURCE_OF.values())

    @property
    def name_entities(self) -> bool:
        return any(scope.entities for scope in self._scopes)

    def condition(self, action: Action) -> Condition:
        """Select the memories on which the action is allowed."""
        if self == UNRESTRICTED:
            return ANYTHING
        return any_of(
            *(
                all_of(has(Facet.KIND, kind), self._part(resource, action))
                for kind, resource in RESOURCE_OF.items()
            )
        )

    def link_condition(self, action: Action) -> Condition:
        """Select the relations and aliases whose two ends are both allowed."""
        target = self._part("facts", action, Facet.TARGET, Facet.TARGET_TYPE)
        return all_of(self._part("facts", action), target)

    def _part(
        self,
        resource: str,
        action: Action,
        exact: Facet = Facet.ENTITY,
        by_type: Facet = Facet.ENTITY_TYPE,
    ) -> Condition:
        def covered(*actions: str) -> Condition:
            patterns = (scope.entities for scope in self._matching(resource, *actions))
            return any_of(*(_entities(pattern, exact, by_type) for pattern in patterns))

        return all_of(covered(action, "*"), Not(covered("deny")))

    def _matching(self, resource: str, *actions: str) -> list[_Scope]:
        return [s for s in self._scopes if s.resource in (resource, "*") and s.action in actions]


UNRESTRICTED = Scopes((_Scope("*", "*"),))
_ERASE = _Scope("tenant", "erase")


def _entities(pattern: str | None, exact: Facet, by_type: Facet) -> Condition:
    if pattern is None:
        return ANYTHING
    return has(by_type, pattern[:-2]) if pattern.endswith("/*") else has(exact, pattern)


def _parse(scope: str) -> _Scope:
    if scope == "erase":
        return _ERASE
    resource, _, rest = ("*:*" if scope == "*" else scope).partition(":")
    action, narrowed, pattern = rest.partition(":")
    if resource not in _RESOURCES or action not in _ACTIONS:
        raise InvalidInput(
            f"scopes: {scope!r} must be erase or resource:action, where the resource is one of "
            f"{', '.join(_RESOURCES)} and the action one of {', '.join(_ACTIONS)}"
        )
    if not narrowed:
        return _Scope(resource, action)
    kind, _, name = (part.strip() for part in fold(pattern).partition("/"))
    if resource != "facts" or not (kind and name) or "*" in kind or ("*" in name and name != "*"):
        raise InvalidInput(
            f"scopes: in {scope!r}, only facts can be narrowed, by type/id or type/*"
        )
    return _Scope(resource, action, f"{kind}/{name}")
