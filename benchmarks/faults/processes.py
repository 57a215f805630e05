"""Real processes, made cheaply by forking one that has everything loaded.

No folder store may be open in a process while it forks, since SQLite's locks would be confused.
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
from itertools import takewhile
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
        # The id stays the child's until its status has been read.
        if process.exitcode is None:
            os.kill(process.pid, ending)
        process.join(_CLEAN_UP_SECONDS)
        process.kill()
        process.join()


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
    """`stack` is where the process was when it was killed, `seconds` after its work began."""

    stack: str
    seconds: float
    has_finished: bool


def kill_during(work: Callable[[Callable[[], None]], None], delay: float) -> Death:
    """Kill `work` this long after it calls its argument, or when it has finished.

    A timer of its own freezes it first, by a handler in C that prints the stack and runs no Python.
    """
    ours, theirs = multiprocessing.Pipe(duplex=False)

    def victim() -> None:
        # The kernel drops SIGTSTP in a process group that has no parent outside it.
        os.setpgid(0, 0)
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        faulthandler.register(signal.SIGTSTP, stack, all_threads=False, chain=True)
        started: list[float] = []

        def start() -> None:
            started.append(time.monotonic())
            _freeze_after(delay)

        work(start)
        theirs.send(time.monotonic() - started[0])
        signal.raise_signal(signal.SIGTSTP)

    with tempfile.TemporaryFile("w+") as stack, ours, theirs, forked(victim) as process:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        process.kill()
        process.join()
        require(process.exitcode == -signal.SIGKILL, f"it ended by itself: {process.exitcode}")
        stack.seek(0)
        has_finished = ours.poll()
        return Death(stack.read(), ours.recv() if has_finished else delay, has_finished)


def _freeze_after(seconds: float) -> None:
    """Have the kernel send SIGTSTP to this process. A parent that did so would often be late."""
    timer, event = ctypes.c_void_p(), struct.pack("Pii", 0, signal.SIGTSTP, 0).ljust(64, b"\0")
    once = struct.pack("4l", 0, 0, *divmod(int(seconds * 1e9) + 1, 10**9))
    require(LIBC.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)) == 0, "no timer")
    require(LIBC.timer_settime(timer, 0, once, None) == 0, "the timer cannot be set")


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
        said = "".join(takewhile("}\n".__ne__, greeting))
        require(said, "the server did not start")
        yield Served(json.loads(said + "}")["url"], process)


def token_for(store: str, name: str, role: str = "agent") -> str:
    with sayso.open(store, owner=True) as owner:
        return owner.keys.create(name, role=role).token
