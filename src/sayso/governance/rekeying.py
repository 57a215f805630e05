"""The owner's changes of the signing key: rotation, and resealing after a loss.

Each changes the register first, then every tenant, and then the register again. Whichever is
interrupted is finished by running it once more.
"""

from functools import partial

from sayso.core.errors import InvalidInput, Unavailable
from sayso.core.signing_records import SigningKey, SigningStatus
from sayso.core.times import to_datetime, to_micros
from sayso.governance.caller import Caller
from sayso.governance.keys import open_entry
from sayso.governance.principals import SYSTEM_ID
from sayso.journal import carrying
from sayso.journal.chain import STORE_WIDE, Journal
from sayso.journal.key_sources import MAKE_A_KEY, KeySource, ManagedSource, new_secret
from sayso.journal.ledger import Ledger
from sayso.journal.register import Unlocked
from sayso.journal.replay import all_tenants
from sayso.journal.verify import SETTLED, UNFINISHED


def status(journal: Journal) -> SigningStatus:
    register = journal.keeper.current().register
    keys = [
        SigningKey(
            id=key.id,
            state="current" if key.id == register.key_id else "retired" if key.wrapped else "lost",
            since=to_datetime(key.since),
            public_key=key.public_key,
        )
        for key in register.keys
    ]
    return SigningStatus(
        store_id=register.store_id,
        key_id=register.key_id,
        public_key=keys[-1].public_key,
        source=journal.keeper.source.name,
        keys=keys,
        warnings=[UNFINISHED[register.unfinished]] if register.unfinished else [],
    )


def rotate(journal: Journal, owner: Caller, to: KeySource | None = None) -> SigningStatus:
    """Change to a new key, which is kept in `to`, or else where the old one is."""
    keys = journal.keeper.current()
    if (work := keys.register.unfinished) and (to or work == "reseal"):
        raise Unavailable(UNFINISHED[work])
    if not work:
        keys = _switch(journal, owner, keys, to or journal.keeper.source)
    left = sum(carrying.carry(journal, tenant, SYSTEM_ID) for tenant in _tenants(journal))
    finish = partial(_finished, keys, journal.keeper.source)
    journal.change_keys(finish, partial(_record, owner, SETTLED))
    result = status(journal)
    if left:
        result.warnings.append(
            f"Rows that had been changed outside Sayso ({left:,}) were left under the old key, and "
            "are withheld. `sayso verify` names them."
        )
    return result


def reseal(journal: Journal, owner: Caller) -> SigningStatus:
    """Carry out the reseal that `Keeper.take_over` began."""
    keys, tenants = journal.keeper.current(), _tenants(journal)
    for tenant in tenants:
        carrying.reseal(journal, tenant, SYSTEM_ID)
    if journal.heads:
        noted = journal.heads.read_all()
        for name in noted.keys() - set(map(journal.heads.name_of, _tenants(journal))):
            journal.heads.remove(name)
    journal.change_keys(partial(_finished, keys, None), partial(_record, owner, "signing.resealed"))
    return status(journal)


def _switch(journal: Journal, owner: Caller, seen: Unlocked, to: KeySource) -> Unlocked:
    old, store_id = journal.keeper.source, journal.store_id
    secret = new_secret() if isinstance(to, ManagedSource) else _offered_key(seen, to)
    is_moving = type(to) is not type(old)

    def change(keys: Unlocked) -> Unlocked:
        if keys.text != seen.text:
            raise Unavailable("Another process has just changed the signing key. Nothing was done.")
        if isinstance(to, ManagedSource):
            # Kept before it is used, and beside the old one in case this is never committed.
            to.write(store_id, [secret] if is_moving else [keys.secret, secret])
        return keys.rotated(secret, to.name, to_micros(journal.clock()))

    keys = journal.change_keys(change, partial(_record, owner, "signing.rotated"))
    journal.keeper.source = to
    if is_moving and isinstance(old, ManagedSource):
        old.clear(store_id)
    return keys


def _offered_key(keys: Unlocked, source: KeySource) -> bytes:
    offered = source.read(keys.register.store_id)
    if not offered or keys.register.has_had(offered[-1]):
        raise InvalidInput(
            f"There is no new key in {source.name}. Add one after the old key, with a comma or a "
            "line break between them, or name another place, as `sayso signing rotate --help` "
            f"shows. {MAKE_A_KEY}"
        )
    return offered[-1]


def _finished(begun: Unlocked, source: KeySource | None, keys: Unlocked) -> Unlocked:
    if keys.text != begun.text:  # Another process has finished it.
        return keys
    if isinstance(source, ManagedSource):
        source.write(keys.register.store_id, [keys.secret])
    return keys.marked(None)


def _tenants(journal: Journal) -> list[str]:
    with journal.read(STORE_WIDE) as snapshot:
        return list(dict.fromkeys([STORE_WIDE, *all_tenants(snapshot)]))


def _record(owner: Caller, action: str, ledger: Ledger) -> None:
    open_entry(ledger, owner, action, ledger.keyring.key_id)
