"""The handle that a model acts through."""

from functools import cached_property
from typing import TYPE_CHECKING

from sayso.core.enums import Role

if TYPE_CHECKING:
    from sayso import Sayso


class ModelsHandle:
    """Gives a handle that is never the owner's. The store is first asked at the first call."""

    def __init__(self, memory: "Sayso", *, remote: bool) -> None:
        self._given = memory.using(remote=remote)

    def __call__(self) -> "Sayso":
        return self._handle

    @cached_property
    def _handle(self) -> "Sayso":
        caller = self._given.status()
        if caller.role != Role.OWNER:
            return self._given
        # Only another name gives up the role. A server refuses that of the owner's key.
        return self._given.using(agent="model" if caller.agent == "agent" else "agent")
