"""Each tenant's newest entry, noted outside the database so that a cut tail shows.

A head file may lag the journal and never leads it. Once the journal no longer holds the noted
entry, the file stops moving: it is the evidence.
"""

import logging
import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sayso.core.names import digest

_LONGEST_FILE = 256
_PATHS_KEPT = 256

_log = logging.getLogger(__name__)


class Head(NamedTuple):
    seq: int
    mac: bytes


GENESIS = Head(0, b"")


class Noted(NamedTuple):
    """`chain` tells a tenant from an erased one of the same name."""

    head: Head
    chain: str


class HeadFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = lru_cache(maxsize=_PATHS_KEPT)(lambda tenant: folder / self.name_of(tenant))

    def read(self, tenant: str) -> Noted | None:
        """Return None for a file that is missing or damaged; the next write makes it anew."""
        return _read(self._path(tenant))

    def read_all(self) -> dict[str, Noted]:
        """Return what the readable files say, by their names."""
        return {path.name: noted for path in self._folder.glob("*.head") if (noted := _read(path))}

    def write(self, tenant: str, noted: Noted) -> None:
        fields = f"{noted.head.seq:020}", noted.head.mac.hex(), noted.chain
        line = f"{' '.join(fields)} {_check(*fields)}\n".encode()
        try:
            # In place and of fixed length: a rename would cost as much as the commit itself.
            with open(self._path(tenant), "wb", buffering=0, opener=self._open_in_place) as file:
                file.write(line)
                if file.seek(0, os.SEEK_END) > len(line):
                    file.truncate(len(line))
        except OSError as error:
            # The change is committed, so its caller must not be told that it failed.
            _log.warning("Could not note the journal's head: %s", error)

    def remove(self, name: str) -> None:
        try:
            (self._folder / name).unlink(missing_ok=True)
        except OSError as error:
            _log.warning("Could not remove a head file: %s", error)

    @staticmethod
    def name_of(tenant: str) -> str:
        return f"{digest(tenant)}.head"

    def _open_in_place(self, path: str, flags: int) -> int:
        try:
            return os.open(path, flags & ~os.O_TRUNC, 0o600)
        except FileNotFoundError:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            return os.open(path, flags & ~os.O_TRUNC, 0o600)


def _read(path: Path) -> Noted | None:
    try:
        with path.open("rb", buffering=0) as file:
            seq, mac, chain, check = file.read(_LONGEST_FILE).decode("ascii").split()
        noted = Noted(Head(int(seq), bytes.fromhex(mac)), chain)
    except (OSError, ValueError):
        return None
    return noted if check == _check(seq, mac, chain) else None


def _check(*fields: str) -> str:
    return digest(*fields, size=4)
