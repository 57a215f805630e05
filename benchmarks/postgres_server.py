"""A PostgreSQL server of a benchmark's own, on loopback, which it may stop, start and copy."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg

_SCRIPT = Path(__file__).parents[1] / ".ci" / "postgres"

# PostgreSQL refuses to run as root.
USER = "nobody" if os.getuid() == 0 else None


@dataclass(frozen=True)
class Server:
    programs: Path
    data: Path
    password: str
    port: int
    settings: tuple[str, ...]

    @property
    def url(self) -> str:
        return f"postgresql://postgres:{self.password}@127.0.0.1:{self.port}/postgres"

    def sql(self, statement: str) -> list[Any]:
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        settings = " ".join(f"-c {each}" for each in self.settings)
        options = f"-h 127.0.0.1 -p {self.port} -k '' -N 200 {settings}"
        self._run("pg_ctl", "start", "--log", f"{self.data}.log", "--options", options)

    def stop(self, mode: str = "immediate") -> None:
        """`immediate` is a crash, from which the next start recovers. `fast` is a clean stop."""
        self._run("pg_ctl", "stop", "--mode", mode)

    def promote(self) -> None:
        self._run("pg_ctl", "promote")

    @contextmanager
    def standby(self) -> Iterator["Server"]:
        """Run a copy that follows this server. `synchronous_standby_names` makes it synchronous."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        copy = replace(self, data=self.data.with_name(f"standby-{port}"), port=port)
        options = "--write-recovery-conf", "--checkpoint=fast", "--no-sync"
        try:
            copy._run("pg_basebackup", "--dbname", self.url, *options)
            copy.start()
            yield copy
        finally:
            copy._remove(copy.data)

    def _remove(self, folder: Path) -> None:
        with suppress(RuntimeError):  # It may be stopped already.
            self.stop()
        shutil.rmtree(folder, ignore_errors=True)

    def _run(self, program: str, *arguments: str) -> None:
        command = [self.programs / program, "--pgdata", self.data, *arguments]
        done = subprocess.run(command, user=USER, cwd="/", capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{program} {arguments[0]} failed: {done.stderr}")


@contextmanager
def postgres_server(*settings: str) -> Iterator[Server]:
    """Start one with fsync on, and with settings such as `shared_buffers=1GB`."""
    settings = "fsync=on", *settings
    printed = subprocess.check_output([_SCRIPT, "start", *settings], text=True)
    told = dict(line.removeprefix("export ").split("=", 1) for line in printed.splitlines())
    address, folder = urlsplit(told["SAYSO_TEST_POSTGRES"]), Path(told["SAYSO_TEST_POSTGRES_DATA"])
    assert address.password
    assert address.port
    programs = Path(told["SAYSO_TEST_POSTGRES_PROGRAMS"])
    server = Server(programs, folder / "data", address.password, address.port, settings)
    try:
        yield server
    finally:
        server._remove(folder)
