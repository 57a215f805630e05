"""Turns that wait on disk for the end of the exchange, so that a prompt never waits for a write.

They also outlast a store that is out of reach. Only their user can read the files.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from sayso.core.names import digest
from sayso.settings import home

# After this long, a session's turns are taken to be left over from one that was cut off.
_ABANDONED_SECONDS = 3_600
_KEPT_SECONDS = 30 * 86_400


class Pending:
    """One session's turns, and two empty files that mark what has happened in it."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._prompted = file.with_suffix(".prompted")
        self._compacted = file.with_suffix(".compacted")

    @classmethod
    def of(cls, destination: str, thread: str) -> "Pending":
        return cls(home() / "hooks" / f"{digest(destination)}-{digest(thread)}.jsonl")

    @property
    def has_prompts(self) -> bool:
        """Whether the tool hands over each prompt as it is made."""
        return self._prompted.exists()

    def note_prompt(self) -> None:
        _append(self._prompted, "")
        self._prompted.touch()

    def add(self, turn: dict[str, Any]) -> None:
        with _lock():
            _append(self._file, _line(turn))

    def turns(self) -> list[dict[str, Any]]:
        found = []
        with suppress(FileNotFoundError):
            for line in self._file.read_bytes().splitlines():
                with suppress(ValueError):
                    found.append(json.loads(line))
        return found

    def drop(self, stored: list[dict[str, Any]]) -> None:
        """Keep a prompt that came while the others were being stored."""
        with _lock():
            later = [turn for turn in self.turns() if turn not in stored]
            self._file.unlink(missing_ok=True)
            if later:
                _append(self._file, "".join(map(_line, later)))

    def note_compaction(self) -> None:
        _append(self._compacted, "")

    def take_compaction(self) -> bool:
        noted = self._compacted.exists()
        self._compacted.unlink(missing_ok=True)
        return noted

    def abandoned(self) -> Iterator["Pending"]:
        """Yield the idle sessions with turns for the same place, and delete all very old files."""
        destination = self._file.name.partition("-")[0]
        for file in self._file.parent.glob("*"):
            try:
                status = file.stat()
            except FileNotFoundError:
                continue
            idle = time.time() - status.st_mtime
            if idle > _ABANDONED_SECONDS and status.st_size and file.name.startswith(destination):
                yield Pending(file)
            elif idle > _KEPT_SECONDS:
                file.unlink(missing_ok=True)


def _lock() -> FileLock:
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(home() / "hooks.lock", mode=0o600)


def _line(turn: dict[str, Any]) -> str:
    return f"\n{json.dumps(turn)}"


def _append(file: Path, text: str) -> None:
    for folder in (home(), file.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(file, "ab", opener=partial(os.open, mode=0o600)) as stream:
        stream.write(text.encode())
