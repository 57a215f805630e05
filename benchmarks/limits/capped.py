"""Running work in a child process that may take only so much memory and time. Needs Linux."""

import gc
import multiprocessing
import re
import resource
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

MEMORY_BYTES = 3 * 10**9
CPU_SECONDS = 60

Work = Callable[[], object]


class Cost(NamedTuple):
    """`megabytes` is how far the resident memory rose. `error` is what ended the work, if any."""

    seconds: float
    megabytes: float
    error: BaseException | None = None


def cost_of(prepare: Callable[[], Work]) -> Cost:
    """Prepare the work in an empty folder, and measure the work alone."""
    forking = multiprocessing.get_context("fork")
    results, sender = forking.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder, chdir(folder), results:
        child = forking.Process(target=_measure, args=(prepare, sender))
        child.start()
        sender.close()
        try:
            return results.recv()
        except EOFError:
            return Cost(CPU_SECONDS, 0, RuntimeError("it was stopped, or could not be prepared"))
        finally:
            child.join()


def _measure(prepare: Callable[[], Work], sender: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    work, error = prepare(), None
    gc.collect()
    gc.freeze()  # What was inherited or prepared is not the work's to collect.
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before, start = _peak_megabytes(), time.process_time()
    try:
        work()
    except Exception as raised:  # noqa: BLE001
        error = raised
    sender.send(Cost(time.process_time() - start, _peak_megabytes() - before, error))


def _peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000
