"""The threads in which a server runs calls."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

_THREADS = 32
_AT_ONCE = 2
_PATIENCE_SECONDS = 0.02

R = TypeVar("R")


class Workers:
    """Starts few calls at once, since threads that contend for the interpreter waste its time.

    A call that takes long is probably waiting, for a model or a lock, and gives up its turn.
    """

    def __init__(self) -> None:
        self._threads = CapacityLimiter(_THREADS)
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def run(self, call: Callable[[], R]) -> R:
        await self._turns.acquire()
        has_turn = True

        def give_up_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                self._turns.release()

        timer = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, give_up_turn)
        try:
            return await to_thread.run_sync(call, limiter=self._threads)
        finally:
            timer.cancel()
            give_up_turn()
