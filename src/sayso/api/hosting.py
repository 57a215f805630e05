"""A store as a server holds it: callers come from keys, and learn nothing of the machine."""

import logging
import os
import re
from dataclasses import replace
from typing import Any, Self

from sayso.api.following import Follower
from sayso.api.handle import Sayso
from sayso.api.operation import LocalBackend, Namespace, Operation
from sayso.api.throttle import DEFAULT_RATE_LIMIT, Throttle
from sayso.core.enums import Role
from sayso.core.errors import Unavailable
from sayso.core.records import Key, NewKey, Overview
from sayso.governance import keys
from sayso.governance.caller import OWNER_NAME, Caller
from sayso.journal.chain import STORE_WIDE
from sayso.memory.session import Session, Store
from sayso.settings import DEFAULT_TENANT, load_settings
from sayso.stores import open_store

_STORE_IS_DOWN = "The store cannot be used just now. The server's log has the cause."

# A URL, or an absolute path, which may hold spaces if it is quoted.
_PLACE = re.compile(
    r"""\b\w+://\S+ | (?<=['"])(?:~?/|[A-Za-z]:\\)[^'"]+ | (?<![\w.])(?:~?/|[A-Za-z]:\\)\S+""",
    re.VERBOSE,
)

_log = logging.getLogger(__name__)


class Host:
    """`rate_limit` is the requests a minute for a key that has no limit of its own."""

    def __init__(self, store: Store, *, rate_limit: int = DEFAULT_RATE_LIMIT) -> None:
        self.store = store
        self._throttle = Throttle(store.journal.clock, rate_limit)

    @classmethod
    def open(
        cls, store: str | os.PathLike[str] | None = None, *, rate_limit: int = DEFAULT_RATE_LIMIT
    ) -> Self:
        """Open a folder or a database, named as for `sayso.open`."""
        return cls(open_store(load_settings(store)), rate_limit=rate_limit)

    @property
    def location(self) -> str:
        """The store's folder or address, with no password."""
        return self.store.journal.database.name

    def close(self) -> None:
        self.store.close()

    def admit(self, token: str) -> tuple[Caller, Key]:
        """Find whose token this is. The database is asked each time, so revocation is immediate."""
        try:
            return keys.authenticate(self.store.journal, token)
        except Unavailable as error:
            raise _discreet_error(error, self.store) from None

    def charge(self, key: Key) -> None:
        """Count one request against the key, or raise `RateLimited`."""
        self._throttle.charge(key)

    def handle(self, caller: Caller) -> Sayso:
        return Sayso(_HostedBackend(Session(self.store, caller)))

    def follower(self, caller: Caller, options: object) -> Follower:
        try:
            return Follower(Session(self.store, caller), options)
        except Unavailable as error:
            raise _discreet_error(error, self.store) from None

    def first_key(self) -> NewKey | None:
        """Make the owner's key, unless the store has ever had one."""
        owner = Caller(tenant=DEFAULT_TENANT, name=OWNER_NAME, role=Role.OWNER)
        return keys.create_first(self.store.journal, owner)

    def is_ready(self) -> bool:
        """Tell whether the database answers. Without a model, keyword search still works."""
        try:
            with self.store.journal.read(STORE_WIDE) as snapshot:
                snapshot.head()
        except Unavailable as error:
            _log_cause(error)
            return False
        return True

    def load_model(self) -> None:
        """Load the model now, so that the first request need not wait for it."""
        try:
            if self.store.model.description is not None:
                self.store.model.token_counter()
        except Unavailable as error:
            _log_cause(error)


class _HostedBackend(LocalBackend):
    def run(self, operation: Operation, namespace: Namespace, arguments: dict[str, Any]) -> Any:
        store = self.session.store
        if self.session.caller.is_owner:
            return super().run(operation, namespace, arguments)
        try:
            result = super().run(operation, namespace, arguments)
        except Unavailable as error:
            raise _discreet_error(error, store) from None
        for record in result if type(result) is list else [result]:
            if warnings := getattr(record, "warnings", None):
                warnings[:] = [_discreet(warning, store) for warning in warnings]
        if isinstance(result, Overview) and result.model:
            return replace(result, model=_discreet(result.model, store))
        return result


def _discreet_error(error: Unavailable, store: Store) -> Unavailable:
    _log_cause(error)
    return Unavailable(_discreet(str(error), store))


def _discreet(message: str, store: Store) -> str:
    if store.journal.database.name in message:
        # The driver's own words follow, and may give the address in any form.
        return _STORE_IS_DOWN
    model = store.model.description
    if model and _PLACE.match(model):
        message = message.replace(model, "(hidden)")
    return _PLACE.sub("(hidden)", message)


def _log_cause(error: Unavailable) -> None:
    # A driver puts the rows concerned on the lines after the first.
    _log.warning("%s", str(error).partition("\n")[0])
