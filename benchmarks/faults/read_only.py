"""A folder that may not be written to."""

import signal
from functools import partial
from pathlib import Path

import sayso
from benchmarks.faults.load import settle
from benchmarks.faults.processes import die, obey_file_modes, run_apart
from benchmarks.faults.promises import Broken, Promises, require
from benchmarks.faults.trial import Trial, owner_of
from benchmarks.faults.writes import Write


def folder(trial: Trial) -> None:
    """The store was closed or its writer killed; its files are read-only, or only its folders."""
    obey_file_modes()
    for number in range(trial.count):
        store, promises = trial.new_store(), trial.new_promises()
        was_killed, files_too = number % 2 == 1, number % 4 < 2
        earlier = [Write.random(trial.dice) for _ in range(5)]
        write = partial(_write, store, promises, earlier, was_killed)
        run_apart(write, -signal.SIGKILL if was_killed else 0)
        _set_modes(store, 0o500, 0o400 if files_too else 0o600)
        trial.figures["faults"] += 1
        with owner_of(store) as owner:
            promises.check(owner)
            require(owner.context("bala cora").warnings == [], "a read warned")
            # With its log left open to writing, SQLite has all that it needs.
            if files_too or not was_killed:
                _require_refusal(owner, promises, Write.random(trial.dice))
            _set_modes(store, 0o700, 0o600)
            settle(owner, promises)


def _write(store: str, promises: Promises, writes: list[Write], is_killed: bool) -> None:
    with owner_of(store) as owner:
        for write in writes:
            promises.write(owner, write)
        if is_killed:
            die()


def _set_modes(store: str, of_folders: int, of_files: int) -> None:
    for path in [Path(store), *Path(store).rglob("*")]:
        path.chmod(of_folders if path.is_dir() else of_files)


def _require_refusal(owner: sayso.Sayso, promises: Promises, write: Write) -> None:
    try:
        promises.write(owner, write)
    except sayso.Unavailable as error:
        require("read-only" in str(error), f"the error does not name the cause: {error}")
    else:
        raise Broken("a write to a read-only store was acknowledged")
