"""Real processes, made cheaply by forking one that has everything loaded.

No store may be open in a process while it forks.
"""

import ctypes
import faulthandler
import json
import multiprocessing
import os
import signal
import struct
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from typing import NamedTuple

import sayso
from benchmarks.faults.promises import require

LIBC = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG = 1
_CLEAN_UP_SECONDS = 60


@contextmanager
def forked(work: Callable[[], object], ending: int = signal.SIGKILL) -> Iterator[BaseProcess]:
    """The process is sent `ending` when the block ends, or when its parent does."""

    def run() -> None:
        LIBC.prctl(_PR_SET_PDEATHSIG, ending)
        work()

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    try:
        yield process
    finally:
        _send(process, ending)
        process.join(_CLEAN_UP_SECONDS)
        process.kill()
        process.join()


def _send(child: BaseProcess, number: int) -> None:
    """An id stays the child's until its status has been read."""
    if child.exitcode is None:
        os.kill(child.pid, number)


def run_apart(work: Callable[[], object], status: int = 0) -> None:
    with forked(work) as process:
        process.join()
    require(process.exitcode == status, f"a process ended with status {process.exitcode}")


def obey_file_modes() -> None:
    """Give up root's capabilities, if it has them, in this thread and those that it starts."""
    version, this_thread, none = 0x20080522, 0, bytes(24)
    header = ctypes.create_string_buffer(struct.pack("Ii", version, this_thread))
    require(LIBC.capset(header, none) == 0, "capabilities cannot be given up")


def die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


class Death(NamedTuple):
    """`stack` is where the process was when it was killed, or None if it had finished."""

    stack: str | None
    seconds: float


def kill_during(work: Callable[[Callable[[], None]], None], delay: float) -> Death:
    """Kill `work` this long after it calls its argument.

    It is first frozen, by a signal whose handler is in C, prints the stack and runs no Python.
    """
    ours, theirs = multiprocessing.Pipe(duplex=False)

    def victim() -> None:
        # The kernel drops SIGTSTP in a process group that has no parent outside it.
        os.setpgid(0, 0)
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        faulthandler.register(signal.SIGTSTP, stack, all_threads=False, chain=True)
        work(lambda: theirs.send(time.monotonic()))
        theirs.send(time.monotonic())
        # It never closes its store, so even work that has finished meets a crash.
        signal.pause()

    with tempfile.TemporaryFile("w+") as stack, ours, forked(victim) as process:
        theirs.close()
        started = ours.recv()
        if ours.poll(max(started + delay - time.monotonic(), 0)):
            return Death(None, ours.recv() - started)
        _send(process, signal.SIGTSTP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        process.kill()
        process.join()
        require(process.exitcode == -signal.SIGKILL, f"it ended by itself: {process.exitcode}")
        stack.seek(0)
        return Death(stack.read(), delay)


class Served(NamedTuple):
    url: str
    process: BaseProcess

    @property
    def port(self) -> int:
        return int(self.url.rpartition(":")[2])


@contextmanager
def serving(store: str, port: int = 0) -> Iterator[Served]:
    """Run `sayso serve` on loopback."""
    from sayso.__main__ import main

    ours, theirs = os.pipe()

    def serve() -> None:
        sys.stdout = os.fdopen(theirs, "w", buffering=1)
        sys.argv = ["sayso", "--json", "serve", f"--store={store}", f"--port={port}"]
        sys.argv += ["--sync-every=0", "--rate-limit=10000000", "--log-level=error"]
        main()

    with forked(serve) as process, os.fdopen(ours) as greeting:
        os.close(theirs)
        yield Served(json.loads(greeting.readline())["url"], process)


def token_for(store: str, name: str, role: str = "agent") -> str:
    with sayso.open(store, owner=True) as owner:
        return owner.keys.create(name, role=role).token
