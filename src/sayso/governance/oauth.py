"""What OAuth must remember between steps, kept so that any server can take the next one.

A record is found by a secret of which only the hash is stored. One that has expired, or whose
seal is broken, is as if absent, and absence never grants anything.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import delete, func, select

from sayso.core.names import to_json
from sayso.core.times import FOREVER
from sayso.governance.keys import hashed
from sayso.journal.chain import STORE_WIDE, Journal
from sayso.journal.ledger import Snapshot
from sayso.store.oauth_tables import oauth_records

_column = oauth_records.c


class RecordKind(StrEnum):
    # A client that has registered, and that the owner has not yet approved.
    APPLICANT = "applicant"
    CLIENT = "client"
    CODE = "code"
    SPENT_CODE = "spent_code"
    ACCESS = "access"
    GRANT = "grant"
    SIGN_IN = "sign_in"
    # Traded, once, for a sign-in.
    LINK = "link"


@dataclass(frozen=True)
class Record:
    kind: RecordKind
    holder: str
    details: dict[str, Any]


class Records:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._keyring = snapshot.keyring
        self._execute = snapshot.connection.execute

    def find(self, secret: str, *kinds: RecordKind) -> Record | None:
        query = select(oauth_records).where(_column.id == hashed(secret), _column.kind.in_(kinds))
        for row in self._snapshot.rows(oauth_records, query):
            if row["expires_at"] > self._snapshot.now:
                return Record(RecordKind(row["kind"]), row["holder"], json.loads(row["details"]))
        return None

    def put(self, secret: str, record: Record, life: timedelta | None) -> None:
        """Store a record in place of any that the secret found before."""
        row = {
            "id": hashed(secret),
            "kind": record.kind.value,
            "holder": record.holder,
            "details": to_json(record.details),
            "expires_at": FOREVER if life is None else self._in(life),
            "key_id": self._keyring.key_id,
        }
        self.remove(secret)
        seal = self._keyring.seal(oauth_records.name, row)
        self._execute(oauth_records.insert(), {**row, "seal": seal})

    def remove(self, secret: str) -> None:
        self._execute(delete(oauth_records).where(_column.id == hashed(secret)))

    def count_outliving(self, kind: RecordKind, time: timedelta) -> int:
        query = select(func.count()).where(
            _column.kind == kind, _column.expires_at > self._in(time)
        )
        return self._execute(query).scalar_one()

    def keep_newest(self, kind: RecordKind, count: int) -> None:
        newest_first = select(_column.id).where(_column.kind == kind)
        older = newest_first.order_by(_column.expires_at.desc()).offset(count)
        self._execute(delete(oauth_records).where(_column.id.in_(older)))

    def remove_expired(self) -> list[str]:
        """Return the keys that nobody can use any more, since their code or grant has lapsed."""
        expired = _column.expires_at <= self._snapshot.now
        is_last_way_in = _column.kind.in_([RecordKind.CODE, RecordKind.GRANT])
        lapsed = self._snapshot.rows(
            oauth_records, select(oauth_records).where(is_last_way_in, expired)
        )
        # Naming every kind lets the index serve.
        self._execute(delete(oauth_records).where(_column.kind.in_(list(RecordKind)), expired))
        return [row["holder"] for row in lapsed]

    def _in(self, time: timedelta) -> int:
        return self._snapshot.now + time // timedelta(microseconds=1)


@contextmanager
def reading(journal: Journal) -> Iterator[Records]:
    with journal.read(STORE_WIDE) as snapshot:
        yield Records(snapshot)


@contextmanager
def writing(journal: Journal) -> Iterator[Records]:
    """One writer at a time across all servers, which is what makes a code single-use."""
    with journal.write(STORE_WIDE) as ledger:
        yield Records(ledger)
