"""The register of a store's signing keys, which the database holds and the newest key signs.

It carries the retired keys, wrapped, so that the newest is the only one that anybody must keep.
"""

import hmac
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import orjson
from sqlalchemy import Connection, select

from sayso.journal.signing import Keyring, derived, key_id_of
from sayso.store.prepared import Prepared
from sayso.store.schema import write_property
from sayso.store.tables import properties

if TYPE_CHECKING:
    from sayso.journal.identity import Identity

Work = Literal["rotation", "reseal"]

_PROPERTY = "signing"
_READ = Prepared(select(properties.c.value).where(properties.c.name == _PROPERTY))


@dataclass(frozen=True)
class Registered:
    """`wrapped` is a retired key, encrypted with the newest. It is None if that key is lost."""

    id: str
    public_key: str
    since: int
    wrapped: str | None = None


@dataclass(frozen=True)
class Register:
    """`source` is where the newest key was put, as a hint for whoever lacks it."""

    store_id: str
    revision: int = 0
    keys: tuple[Registered, ...] = ()
    source: str = ""
    unfinished: Work | None = None

    @property
    def key_id(self) -> str:
        return self.keys[-1].id

    def has_had(self, secret: bytes) -> bool:
        return key_id_of(secret) in [key.id for key in self.keys]


@dataclass(frozen=True)
class Unlocked:
    """A register with its newest key."""

    register: Register
    secret: bytes = field(repr=False)

    @cached_property
    def text(self) -> str:
        body = orjson.dumps(self.register)
        mac = hmac.digest(derived(self.secret, "sayso-register-1"), body, "sha256")
        return f"{mac.hex()} {body.decode()}"

    @cached_property
    def keyring(self) -> Keyring:
        is_rotating = self.register.unfinished == "rotation"
        return Keyring(self.secrets, self.register.keys[-2].id if is_rotating else None)

    @cached_property
    def identity(self) -> "Identity":
        return _identity(self.secret)

    def marked(self, unfinished: Work | None) -> "Unlocked":
        revision = self.register.revision + 1
        return Unlocked(
            replace(self.register, revision=revision, unfinished=unfinished), self.secret
        )

    def rotated(self, secret: bytes, source: str, now: int) -> "Unlocked":
        retired = tuple(
            replace(key, wrapped=_wrap(secret, old) if (old := self.secrets[key.id]) else None)
            for key in self.register.keys
        )
        return _with_key(replace(self.register, keys=retired), secret, source, now, "rotation")

    def save(self, connection: Connection) -> None:
        write_property(connection, _PROPERTY, self.text)

    @cached_property
    def secrets(self) -> dict[str, bytes | None]:
        secrets = {
            key.id: _unwrap(self.secret, key.wrapped) if key.wrapped else None
            for key in self.register.keys
        }
        return secrets | {self.register.key_id: self.secret}


def first(store_id: str, secret: bytes, source: str, now: int) -> Unlocked:
    return _with_key(Register(store_id), secret, source, now, None)


def after_loss(register: Register, secret: bytes, source: str, now: int) -> Unlocked:
    """Keep the earlier keys' public halves, by which older anchors are known."""
    lost = [replace(key, wrapped=None) for key in register.keys if key.id != key_id_of(secret)]
    return _with_key(replace(register, keys=tuple(lost)), secret, source, now, "reseal")


def stored_text(connection: Connection) -> str | None:
    found = _READ.fetch(connection, {})
    return found[0][0] if found else None


def parse(text: str | None) -> Register | None:
    """Return what a register claims. It is true only if its `Unlocked` has the same text."""
    try:
        fields = orjson.loads((text or "").partition(" ")[2])
        register = Register(**fields | {"keys": tuple(Registered(**key) for key in fields["keys"])})
    except (ValueError, TypeError, KeyError):
        return None
    return register if register.keys and isinstance(register.revision, int) else None


def _with_key(
    register: Register, secret: bytes, source: str, now: int, unfinished: Work | None
) -> Unlocked:
    key = Registered(key_id_of(secret), _identity(secret).public_key, now)
    extended = replace(register, keys=(*register.keys, key), source=source)
    return Unlocked(extended, secret).marked(unfinished)


# Opening a store that has only ever had one key needs none of `cryptography`.


def _identity(secret: bytes) -> "Identity":
    from sayso.journal.identity import Identity

    return Identity(secret)


def _wrap(secret: bytes, retired: bytes) -> str:
    from cryptography.hazmat.primitives.keywrap import aes_key_wrap_with_padding

    return aes_key_wrap_with_padding(derived(secret, "sayso-wrap-1"), retired).hex()


def _unwrap(secret: bytes, wrapped: str) -> bytes:
    from cryptography.hazmat.primitives.keywrap import aes_key_unwrap_with_padding

    return aes_key_unwrap_with_padding(derived(secret, "sayso-wrap-1"), bytes.fromhex(wrapped))
