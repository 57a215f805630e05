"""Making tenants again as an archive has them, under this store's key, in one transaction."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Table
from sqlalchemy.exc import DataError, IntegrityError

from sayso.archive import signers
from sayso.archive.lines import Line
from sayso.archive.rows import from_later_release, stored, travelling
from sayso.archive.vectors import VectorReader
from sayso.core.archive_records import Archive
from sayso.core.enums import Status
from sayso.core.errors import InvalidInput, Unavailable
from sayso.core.governance_records import Rule
from sayso.core.times import to_micros
from sayso.governance.contradictions import stances_of
from sayso.governance.keys import open_entry
from sayso.governance.principals import SYSTEM_ID, Principals
from sayso.governance.rulebook import in_force
from sayso.governance.rules import check_parameters
from sayso.journal.carrying import CARRIED
from sayso.journal.chain import STORE_WIDE
from sayso.journal.heads import Noted
from sayso.journal.ledger import Ledger, Snapshot, of_tenant
from sayso.journal.replay import RESEALED
from sayso.memory.conflicts import is_comparable
from sayso.memory.rows import completed, place_of
from sayso.memory.session import Session
from sayso.memory.topics import Topics, placed
from sayso.memory.view import View
from sayso.search.passages import PassageWriter, add_passages, leave_tombstone
from sayso.store import tables
from sayso.store.tables import Row, memories, tenants

# The entry that follows an archive's own. Its subject is the archive's digest.
RESTORED = "archive.restored"

# Here the other store's reseal is history, and `verify` must not take it for one of ours.
_ONCE_RESEALED = "journal.once_resealed"

_ROWS_PER_STEP = 1_000
_CHARACTERS_PER_STEP = 16_000_000

_RULES = TypeAdapter(list[Rule])
_ANY_TENANT = tenants.select().where(tenants.c.tenant != STORE_WIDE).limit(1)

# What reading a value of the wrong shape raises, pydantic's and JSON's errors among them.
MALFORMED = (
    RecursionError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    AssertionError,
    ArithmeticError,
)


def is_empty(snapshot: Snapshot) -> bool:
    """Keys and store-wide rules do not count: a server has a key before it has anything else."""
    return snapshot.connection.execute(_ANY_TENANT).first() is None


def restore(
    session: Session,
    archive: Archive,
    header: Line,
    lines: Iterable[tuple[str, Line]],
    places: Mapping[str, str],
    *,
    into_empty_store: bool,
) -> None:
    """`places` has the archive's tenants that are to be restored, each with its name here."""
    journal, owner, noted = session.store.journal, session.caller, {}
    database, first = journal.database, next(iter(places.values()))
    is_alone = into_empty_store or len(places) > 1
    begin = database.write_alone if is_alone else partial(database.write, first)
    with journal.keeper.keyed(begin) as (connection, keys), _refusing("its header"):
        now = to_micros(journal.clock())

        def ledger_of(tenant: str) -> Ledger:
            return Ledger(connection, tenant, keys.keyring, now)

        if into_empty_store and not is_empty(ledger_of(STORE_WIDE)):
            raise _overtaken()
        # Rules for a whole store must not come to bind the tenants that were here before.
        shared = _checked_rules(_RULES.validate_python(header.get("rules", [])), all_tenants=True)
        inherited = [] if into_empty_store else [replace(r, all_tenants=False) for r in shared]
        chains = []
        for name, section in groupby(lines, key=lambda each: each[0]):
            if name in places:
                chain = next(section)[1]["chain"]
                tenant = _Tenant(session, ledger_of(places[name]), archive, inherited)
                noted[places[name]] = tenant.take(line for _, line in section)
                chains.append(f"{chain} {noted[places[name]].chain}")
        database.exclude(connection, STORE_WIDE)
        record = ledger_of(STORE_WIDE)
        if archive.public_key != keys.identity.public_key:
            signers.accept(record, owner, archive.public_key)
        open_entry(record, owner, RESTORED, archive.sha256)
        if into_empty_store:
            _add_rules(record, shared)
        actor = Principals(record, owner).own_id
        for both in chains:
            record.open_entry(actor, signers.RESTORED, both)
        noted[STORE_WIDE] = Noted(record.finish(), record.chain_id())
        old = journal.heads and journal.heads.read(STORE_WIDE)
        if old and not record.has_entry(old.head):  # It is evidence of a cut tail.
            del noted[STORE_WIDE]
    if journal.heads:
        for name, head in noted.items():
            journal.heads.write(name, head)


class _Tenant:
    """The entries keep their numbers, since rows refer to them, and are chained anew."""

    def __init__(
        self, session: Session, ledger: Ledger, archive: Archive, inherited: list[Rule]
    ) -> None:
        if ledger.start.seq:
            raise _overtaken()
        self._owner = replace(session.caller, tenant=ledger.tenant, project=None)
        self._ledger, self._now = ledger, ledger.now
        self._archive, self._inherited = archive, inherited
        self._tables = travelling()
        self._unembedded = PassageWriter(session.store.model, (), {})
        self._vectors = VectorReader()
        self._rules: list[Rule] = []
        self._entries = 0
        self._rows = 0
        self._characters = 0
        self._stances: list[tuple[str, dict[str, str]]] = []
        self._view: View | None = None

    def take(self, lines: Iterator[Line]) -> Noted:
        for name, run in groupby(lines, key=lambda line: line["table"]):
            table = tables.journal if name == tables.journal.name else self._tables.get(name)
            if table is None:
                raise from_later_release(f"the table {name!r:.60}")
            with _refusing(f"a row of {name}"):
                for line in run:
                    self._take(table, stored(table, line["row"]), line)
                self._step()
        with _refusing("a tenant"):
            if not self._entries:
                raise ValueError("it has no journal")
            principals = Principals(self._ledger, self._owner)
            self._ledger.open_entry(principals.own_id, RESTORED, self._archive.sha256)
            principals.enrol(self._ledger)
            _add_rules(self._ledger, self._rules + self._inherited)
            return Noted(self._ledger.finish(), self._ledger.chain_id())

    def _take(self, table: Table, row: dict[str, Any], line: Line) -> None:
        if table is tables.journal:
            self._take_entry(row)
        elif not 0 < row["seq"] <= self._entries:
            raise ValueError("no entry of the journal wrote it")
        elif table is tenants:
            self._rules = _checked_rules(_RULES.validate_json(row["rules"] or "[]"), False)
        else:
            if not self._rows:
                self._ledger.open_entry(SYSTEM_ID, CARRIED, self._ledger.keyring.key_id)
            if table is memories:
                row = self._take_memory(row, line.get("passages"))
            self._seal(table, row)

    def _take_entry(self, entry: Row) -> None:
        ledger = self._ledger
        if entry["seq"] != ledger.seq + 1 or ledger.seq != self._entries:
            raise ValueError("the entries are out of order")
        action = _ONCE_RESEALED if entry["action"] == RESEALED else entry["action"]
        ledger.now = entry["at"]
        ledger.open_entry(entry["actor"], action, entry["subject"])
        self._entries += 1
        if self._entries % _ROWS_PER_STEP == 0:
            self._step()

    def _take_memory(self, row: dict[str, Any], carried: list[Row] | None) -> dict[str, Any]:
        if row["status"] == Status.PURGED:
            leave_tombstone(self._ledger, row)
        else:
            row = completed(row)
            if carried:
                add_passages(self._ledger, row, self._vectors.passages(row, carried))
            else:
                self._unembedded.add(self._ledger, row)
            if is_comparable(row):
                self._stances.append((row["id"], placed(place_of(row), stances_of(row["text"]))))
        # What cannot be made into a record would fail every listing that meets it.
        self._view = self._view or View(self._ledger, self._owner)
        self._view.record({**row, "conflicts": None})
        return row

    def _seal(self, table: Table, row: dict[str, Any]) -> None:
        self._ledger.insert(table, row, seq=row["seq"])
        self._rows += 1
        self._characters += len(row.get("text") or "")
        if self._rows == _ROWS_PER_STEP or self._characters > _CHARACTERS_PER_STEP:
            self._step()

    def _step(self) -> None:
        """Write what is held, and go on with a new ledger in the same transaction."""
        ledger = self._ledger
        topics = Topics(ledger)
        topics.load(key for _, stances in self._stances for key in stances)
        for note_id, stances in self._stances:
            topics.add(note_id, stances)
        topics.save()
        ledger.finish()
        self._ledger = Ledger(ledger.connection, ledger.tenant, ledger.keyring, self._now)
        self._rows, self._characters, self._view = 0, 0, None
        self._stances.clear()
        self._unembedded.missed.clear()


def _checked_rules(rules: list[Rule], all_tenants: bool) -> list[Rule]:
    for rule in rules:
        check_parameters(rule.kind, rule.parameters)
    return [replace(rule, all_tenants=all_tenants) for rule in rules]


def _add_rules(ledger: Ledger, rules: list[Rule]) -> None:
    """Within the open entry, add those that are not in force already."""
    present = in_force(ledger) if ledger.start.seq else []
    said = [(rule.kind, rule.parameters, rule.applies_to) for rule in present]
    if new := [r for r in rules if (r.kind, r.parameters, r.applies_to) not in said]:
        own = [rule for rule in present if rule.all_tenants == (ledger.tenant == STORE_WIDE)]
        (row,) = ledger.rows(tenants, of_tenant(tenants))
        ledger.replace(tenants, row, {"rules": _RULES.dump_json(own + new).decode()})


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except (*MALFORMED, IntegrityError, DataError) as error:
        # Other errors may quote the row.
        cause = str(error) if type(error) is ValueError else "it is malformed, or is there twice"
        raise InvalidInput(
            f"The archive is signed, but {what} is not as Sayso writes it: {cause:.200}. "
            "Nothing was written."
        ) from None


def _overtaken() -> Unavailable:
    return Unavailable("Something else has just been written there, so nothing was restored.")
