"""What a process keeps in memory of the tenants that it has searched lately."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from cachetools import TTLCache

from sayso.core.times import Clock

TENANTS_KEPT = 1_000

# An index learns of another process's purge only when it is next searched, so none stays for ever.
IDLE_SECONDS = 600

T = TypeVar("T")


class TenantCache(Generic[T]):
    """Bounded in bytes and in tenants. Whichever was used longest ago goes first."""

    def __init__(
        self, clock: Clock, most_bytes: int, new: Callable[[], T], size: Callable[[T], int]
    ) -> None:
        def weight(value: T) -> int:
            return min(max(size(value), most_bytes // TENANTS_KEPT), most_bytes)

        self._new = new
        self._kept: TTLCache[str, T] = TTLCache(
            most_bytes, IDLE_SECONDS, lambda: clock().timestamp(), weight
        )
        self._lock = threading.Lock()

    def use(self, tenant: str) -> T:
        with self._lock:
            value = self._kept[tenant] = self._kept.get(tenant) or self._new()
        return value

    def replace(self, tenant: str, old: T, new: T) -> None:
        """Do nothing if `old` has been discarded meanwhile."""
        with self._lock:
            if self._kept.get(tenant) is old:
                self._kept[tenant] = new

    def discard(self, tenant: str) -> None:
        with self._lock:
            self._kept.pop(tenant, None)

    def release_idle(self) -> None:
        with self._lock:
            self._kept.expire()

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
