"""A disk that fills up: a small tmpfs in a mount namespace, or else a limit on a file's size."""

import ctypes
import os
import resource
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import sayso
from benchmarks.faults.kills import require_no_trace
from benchmarks.faults.load import settle
from benchmarks.faults.processes import LIBC
from benchmarks.faults.promises import Broken, Promises, require
from benchmarks.faults.trial import Trial, check, owner_of
from benchmarks.faults.writes import Write
from benchmarks.postgres_server import USER, postgres_server

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_PRIVATE_AND_RECURSIVE = 0x44000
_MOST_WRITES = 2_000


class Disk:
    """The mount is seen only by this process and its children, and goes when they do."""

    def __init__(self, trial: Trial, mebibytes: int) -> None:
        self.folder, self._bytes = trial.path(), mebibytes * 2**20
        self.folder.mkdir()
        try:
            _mount_tmpfs(self.folder, mebibytes)
            self.is_real, trial.remark = True, "a tmpfs"
        except OSError:
            self.is_real, trial.remark = False, "a limit on file size, since no tmpfs was allowed"

    @contextmanager
    def nearly_full(self, room: int) -> Iterator[None]:
        ballast, limits = self.folder / "ballast", resource.getrlimit(resource.RLIMIT_FSIZE)
        if self.is_real:
            usage = shutil.disk_usage(self.folder)
            require(usage.total == self._bytes, "this is not the tmpfs, so it is not filled")
            ballast.write_bytes(bytes(max(usage.free - room, 0)))
        else:
            largest = max(file.stat().st_size for file in self.folder.rglob("*"))
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest + room, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            ballast.unlink(missing_ok=True)


def _mount_tmpfs(folder: Path, mebibytes: int) -> None:
    def call(function: Callable[..., int], *arguments: object) -> None:
        if function(*arguments):
            raise OSError(ctypes.get_errno(), function.__name__)

    user, group = os.getuid(), os.getgid()
    call(LIBC.unshare, _CLONE_NEWNS | (_CLONE_NEWUSER if user else 0))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    call(LIBC.mount, None, b"/", None, _MS_PRIVATE_AND_RECURSIVE, None)
    call(LIBC.mount, b"tmpfs", bytes(folder), b"tmpfs", 0, f"size={mebibytes}m".encode())


def _write_until_refused(trial: Trial, owner: sayso.Sayso, promises: Promises, cause: str) -> None:
    for _ in range(_MOST_WRITES):
        try:
            promises.write(owner, Write.random(trial.dice))
        except sayso.Unavailable as error:
            require(cause in str(error).lower(), f"the error does not name the cause: {error}")
            trial.figures["faults"] += 1
            return
    raise Broken("the disk never filled")


def folder(trial: Trial) -> None:
    """It fills under an open store, under a closed one, and under a purge, in turn."""
    disk = Disk(trial, 32)
    cause = "full" if disk.is_real else "disk"
    for number in range(trial.count):
        store, promises = str(disk.folder / "store"), trial.new_promises()
        fill_up = partial(_write_until_refused, trial, promises=promises, cause=cause)
        with owner_of(store) as owner:
            promises.write(owner, doomed := Write.random(trial.dice))
            trial.fill(owner, promises)
        if number % 3 == 0:
            with owner_of(store) as owner:
                with disk.nearly_full(trial.dice.randrange(600_000)):
                    fill_up(owner)
                    promises.check(owner)
                settle(owner, promises)
        elif number % 3 == 1:
            with disk.nearly_full(0):
                owner = owner_of(store)
                fill_up(owner)
                promises.check(owner)
            with owner:
                settle(owner, promises)
        else:
            # Often room enough to commit, and too little to rewrite the file afterwards.
            with owner_of(store) as owner, disk.nearly_full(trial.dice.randrange(500_000)):
                with suppress(sayso.Unavailable):
                    promises.purge(owner, doomed)
                is_gone = not owner.browse(metadata={"write": doomed.name})
                require(is_gone == (doomed in promises.purged), "a purge was done, and failed")
                fill_up(owner)
        check(store, promises)
        require_no_trace(store, promises)
        shutil.rmtree(store)


def postgres(trial: Trial) -> None:
    """The tables' disk fills. If the WAL's does, PostgreSQL crashes, which is another fault."""
    disk = Disk(trial, 64)
    if not disk.is_real:
        trial.remark = "SKIPPED, since no tmpfs was allowed"
        return
    (space := disk.folder / "tables").mkdir(mode=0o700)
    if USER:
        shutil.chown(space, USER)
    promises = trial.new_promises()
    with postgres_server() as server:
        server.sql(f"CREATE TABLESPACE small LOCATION '{space}'")
        server.sql("CREATE DATABASE small TABLESPACE small")
        with owner_of(f"{server.url.removesuffix('postgres')}small") as owner:
            for _ in range(trial.count):
                trial.fill(owner, promises)
                with disk.nearly_full(trial.dice.randrange(100_000)):
                    _write_until_refused(trial, owner, promises, "no space left")
                    promises.check(owner)
                settle(owner, promises)
