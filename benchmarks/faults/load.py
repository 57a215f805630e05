"""Threads that keep writing while something fails under them."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

import sayso
from benchmarks.faults.promises import Promises, require
from benchmarks.faults.trial import Trial
from benchmarks.faults.writes import Write

_THREADS = 4
_PATIENCE_SECONDS = 180
_PAUSE_SECONDS = 0.05


@contextmanager
def under_load(
    trial: Trial, memory: sayso.Sayso, promises: Promises
) -> Iterator[Callable[[], None]]:
    """Yield a function that waits until some more writes have been acknowledged.

    Any failure must be `Unavailable`. The write is then left in doubt, for the check to settle.
    """
    stopping, progress, acknowledged = threading.Event(), threading.Condition(), 0
    refusals: deque[str] = deque(maxlen=1)

    def keep_writing(dice: Random) -> None:
        nonlocal acknowledged
        while not stopping.is_set():
            try:
                promises.write(memory, Write.random(dice))
            except sayso.Unavailable as error:
                refusals.append(str(error))
                time.sleep(_PAUSE_SECONDS)
                continue
            with progress:
                acknowledged += 1
                progress.notify()

    def await_writes() -> None:
        with progress:
            # Each thread may have had one on its way from before.
            wanted = acknowledged + _THREADS + trial.dice.randint(1, 8)
            progress.wait_for(
                lambda: acknowledged >= wanted or any(each.done() for each in running),
                _PATIENCE_SECONDS,
            )
        require(acknowledged >= wanted, f"the writes did not resume: {list(refusals)}")
        time.sleep(trial.dice.uniform(0, _PAUSE_SECONDS))

    with ThreadPoolExecutor(_THREADS) as pool:
        running = [pool.submit(keep_writing, Random(trial.dice.random())) for _ in range(_THREADS)]
        try:
            yield await_writes
        finally:
            stopping.set()
            for each in running:
                each.result()


def settle(owner: sayso.Sayso, promises: Promises) -> None:
    """Check, then repeat what was left in doubt, and check that nothing came twice."""
    cut_off = promises.in_doubt
    promises.check(owner)
    promises.retry(owner, cut_off)
    promises.check(owner)
