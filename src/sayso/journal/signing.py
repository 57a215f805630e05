"""The store's secret keys, and the two things that they sign: rows and journal entries.

docs/formats.md gives the byte forms. Changing either needs a new format tag and a migration.
"""

import hashlib
import hmac
from collections.abc import Mapping
from operator import itemgetter

import orjson

from sayso.store.tables import Row

SEAL_BYTES = 16

_ROW_FORMAT = "sayso-row-1"
_ENTRY_FORMAT = "sayso-entry-1"
_plain_fields = itemgetter("tenant", "seq", "at", "actor", "action", "subject", "key_id")


class _Signer:
    """HMAC-SHA256. Setting a key up costs more than signing a row, so that is done once."""

    def __init__(self, secret: bytes) -> None:
        self._keyed = hmac.new(secret, digestmod="sha256")

    def sign(self, message: bytes) -> bytes:
        signing = self._keyed.copy()
        signing.update(message)
        return signing.digest()


class Keyring:
    """Signs with the newest of `secrets`, which are by key id, oldest first, and None if lost.

    A row counts only under the newest key, or under `outgoing` while a rotation is under way. So
    whoever has a retired key can make no row that is read.
    """

    def __init__(self, secrets: Mapping[str, bytes | None], outgoing: str | None = None) -> None:
        self._signers = {key_id: _Signer(secret) for key_id, secret in secrets.items() if secret}
        self._generations = {key_id: number for number, key_id in enumerate(secrets)}
        self.key_id = list(secrets)[-1]
        self.outgoing = outgoing
        self._in_use = {self.key_id, outgoing} - {None}

    def generation(self, key_id: str) -> int:
        return self._generations.get(key_id, -1)

    def is_lost(self, key_id: str) -> bool:
        return key_id in self._generations and key_id not in self._signers

    def seal(self, table: str, row: Row) -> bytes:
        return self._seal_over(table, _covered(row))

    def is_sealed(self, table: str, row: Row) -> bool:
        return self.is_seal_of(table, _covered(row), row["seal"])

    def is_seal_of(self, table: str, fields: Row, seal: bytes) -> bool:
        """`fields` is a row without its seal and its nulls."""
        if fields.get("key_id") not in self._in_use:
            return False
        try:
            return hmac.compare_digest(self._seal_over(table, fields), seal)
        except (KeyError, TypeError):  # A value of the wrong type.
            return False

    def _seal_over(self, table: str, fields: Row) -> bytes:
        message = orjson.dumps((_ROW_FORMAT, table, fields), option=orjson.OPT_SORT_KEYS)
        return self._signers[fields["key_id"]].sign(message)[:SEAL_BYTES]

    def mac(self, entry: Row, previous_mac: bytes) -> bytes:
        digests = entry["wrote"].hex(), entry["replaced"].hex(), previous_mac.hex()
        message = orjson.dumps((_ENTRY_FORMAT, *_plain_fields(entry), *digests))
        return self._signers[entry["key_id"]].sign(message)

    def is_chained(self, entry: Row, previous_mac: bytes) -> bool:
        try:
            return hmac.compare_digest(self.mac(entry, previous_mac), entry["mac"])
        except (KeyError, TypeError, AttributeError):
            return False


def _covered(row: Row) -> Row:
    # Leaving out nulls lets a migration add a column without breaking any seal.
    fields = {name: value for name, value in row.items() if value is not None}
    fields.pop("seal", None)
    return fields


def key_id_of(secret: bytes) -> str:
    return hashlib.sha256(b"sayso-key-id" + secret).hexdigest()[:12]


def derived(secret: bytes, purpose: str) -> bytes:
    """Return a key for another use. No purpose starts with `[`, as a row or an entry does."""
    return hmac.digest(secret, purpose.encode(), "sha256")
