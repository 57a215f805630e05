"""Stores that are loaded once and kept. Each measurement gets a fresh copy of one."""

import hashlib
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

from postgres_server import USER, Server, postgres_server
from synthetic import CACHE, Synthetic

import sayso

FOLDER, POSTGRES = DATABASES = "SQLite", "PostgreSQL"

# These stores hold nothing of value, and must open again in a later run.
SIGNING_KEY = hashlib.sha256(b"benchmark").hexdigest()

# The log is held to a size that it reaches early in a soak. By default it grows to 1 GB.
SETTINGS = ("shared_buffers=512MB", "maintenance_work_mem=512MB", "max_wal_size=128MB")

# Old enough that searches pay for fading.
_AGE = timedelta(days=30)

_STORE_CODE = Path(sayso.__file__).parent / "store"
_FORMAT_FILES = (
    *_STORE_CODE.glob("migrations/versions/*.py"),
    _STORE_CODE / "postgres/search_tables.py",
)


@dataclass(frozen=True)
class Shape:
    tenants: int
    memories_each: int


@dataclass(frozen=True)
class Store:
    """`logs` has a pattern for the files of its write-ahead logs."""

    address: str
    folder: Path
    logs: str
    postgres: Server | None = None

    def log_bytes(self) -> int:
        return sum(_size(file) for file in self.folder.glob(self.logs))


def tenant_name(number: int) -> str:
    return f"tenant-{number}"


@contextmanager
def loaded(database: str, shape: Shape, data: Synthetic) -> Iterator[Store]:
    about = [data.questions[0].encode(), *(path.read_bytes() for path in sorted(_FORMAT_FILES))]
    kept = CACHE / f"scale-{hashlib.sha256(b''.join(about)).hexdigest()[:12]}"
    kept /= f"{database}-{shape.tenants}x{shape.memories_each}"
    with (_in_postgres if database == POSTGRES else _in_folder)(kept, shape, data) as store:
        yield store


@contextmanager
def _in_folder(kept: Path, shape: Shape, data: Synthetic) -> Iterator[Store]:
    if not kept.exists():
        with _drafting(kept) as draft, _open(str(draft), data) as memory:
            _fill(memory, shape, data)
    with tempfile.TemporaryDirectory(dir=kept.parent) as temporary:
        folder = shutil.copytree(kept, Path(temporary) / "store")
        yield Store(str(folder), folder, "*-wal")


@contextmanager
def _in_postgres(kept: Path, shape: Shape, data: Synthetic) -> Iterator[Store]:
    if not kept.exists():
        with _drafting(kept) as draft, postgres_server(*SETTINGS, "fsync=off") as server:
            with _open(server.url, data) as memory:
                # The next start builds the search tables again, far sooner than row by row.
                server.sql("DROP TRIGGER search_follow ON sayso.passages")
                _fill(memory, shape, data)
            _open(server.url, data).close()
            server.sql("VACUUM ANALYZE")
            server.stop("fast")
            shutil.copytree(server.data, draft / "data")
            (draft / "password").write_text(server.password)
    with postgres_server(*SETTINGS) as server:
        server.stop()
        shutil.rmtree(server.data)
        shutil.copytree(kept / "data", server.data)
        for path in (server.data, *server.data.rglob("*")) if USER else ():
            shutil.chown(path, USER)
        server = replace(server, password=(kept / "password").read_text())
        server.start()
        yield Store(server.url, server.data, "pg_wal/0*", server)


@contextmanager
def _drafting(kept: Path) -> Iterator[Path]:
    draft, began = kept.with_name(f"{kept.name}-draft"), time.monotonic()
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    draft.rename(kept)
    print(f"Loaded {kept.name} in {time.monotonic() - began:.0f} s", file=sys.stderr)


def _open(address: str, data: Synthetic) -> sayso.Sayso:
    return sayso.open(address, embedder=data, clock=lambda: datetime.now(UTC) - _AGE)


def _fill(memory: sayso.Sayso, shape: Shape, data: Synthetic) -> None:
    for batch in data.batches(shape.tenants * shape.memories_each):
        for number, run in groupby(batch, lambda record: record.number // shape.memories_each):
            memory.using(tenant=tenant_name(number)).remember_many([each.text for each in run])


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
