"""What a scenario works with: seeded dice, a folder, new stores, and its figures."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any
from uuid import uuid4

import sayso
from benchmarks.faults.promises import Promises
from benchmarks.faults.writes import Write

FOLDER, POSTGRES = "folder", "PostgreSQL"


@dataclass
class Trial:
    """`count` is how many faults to cause. `postgres` is a server's URL, or None for folders."""

    dice: Random
    folder: Path
    count: int
    postgres: str | None = None
    figures: Counter[str] = field(default_factory=Counter)
    remark: str = ""

    def path(self) -> Path:
        return self.folder / uuid4().hex

    def new_store(self) -> str:
        """Name a store that does not exist yet."""
        return f"{self.postgres}?schema=s{uuid4().hex}" if self.postgres else str(self.path())

    def new_promises(self) -> Promises:
        return Promises(self.path(), self.figures)

    def fill(self, memory: sayso.Sayso, promises: Promises, writes: int = 4) -> None:
        for _ in range(writes):
            promises.write(memory, Write.random(self.dice))

    def fold_index(self, memory: sayso.Sayso, promises: Promises, store: str) -> int:
        """Add long documents until a search writes the index to files. Return how many."""
        for documents in range(1, 100):
            self.add_passages(memory, promises)
            memory.search("anything")
            if any(path.is_file() for path in Path(store, "index").rglob("*")):
                return documents
        raise RuntimeError("The index was never written to files.")

    def add_passages(self, memory: sayso.Sayso, promises: Promises) -> None:
        promises.write(memory, Write.random(self.dice, "document", size=520))


def owner_of(store: str, **options: Any) -> sayso.Sayso:
    return sayso.open(store, owner=True, **options)


def check(store: str, promises: Promises, **options: Any) -> None:
    with owner_of(store, **options) as owner:
        promises.check(owner)
