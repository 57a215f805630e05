"""The archivist inside a server. Of the servers on one store, the holder of a lease does the work.

A tenant is looked at when it has been used, or when something in it comes to an end. Both are
found by an index, so an idle tenant costs nothing.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, select

from sayso.core.enums import Role
from sayso.core.errors import SaysoError, Unavailable
from sayso.core.names import new_id
from sayso.core.times import to_micros
from sayso.governance.caller import SYSTEM_NAME, Caller
from sayso.journal.ledger import STORE_WIDE, chunks
from sayso.memory.session import Session, Store
from sayso.store.activity_tables import calls
from sayso.store.tables import tenants
from sayso.store.upkeep_tables import lease, schedule
from sayso.upkeep.run import Run

_SECOND = 10**6
LEASE = 600 * _SECOND
# Use is buffered before it is written, and servers' clocks differ a little.
_LATE = 600 * _SECOND
_CLOCK_SLACK = 86_400 * _SECOND
_TICK_SECONDS = 60
_STOP_SECONDS = 5
# A round of many tenants shares the interpreter with requests, and would take half of its time.
_REST_PER_WORK = 4
_LONGEST_REST_SECONDS = 10

_NAME = "archivist"
_THE_LEASE = lease.c.name == _NAME

_log = logging.getLogger(__name__)


class Runner:
    """`every` is the least time between two runs over one tenant, in seconds."""

    def __init__(self, store: Store, every: float) -> None:
        self._store, self._database = store, store.journal.database
        self._every = round(every * _SECOND)
        self._id = new_id()
        self._stopping = threading.Event()

    @contextmanager
    def in_background(self) -> Iterator[None]:
        thread = threading.Thread(target=self._keep_ticking, name="sayso-archivist", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            # A run that is cut off has lost nothing, and its lease runs out.
            thread.join(_STOP_SECONDS)

    def tick(self, *, rest: float = 0) -> list[str]:
        """Maintain the tenants that are due, if this is the runner, and return their names.

        After each, wait `rest` times as long as it took.
        """
        started, done = self._now(), []
        if self._look_for_use():
            while not self._stopping.is_set() and (tenant := self._claim(started)):
                began = time.monotonic()
                done += [tenant] * self._maintain(tenant)
                self._stopping.wait(min(rest * (time.monotonic() - began), _LONGEST_REST_SECONDS))
        return done

    def release(self) -> None:
        with self._database.write(STORE_WIDE) as connection:
            own = lease.update().where(_THE_LEASE, lease.c.holder == self._id)
            connection.execute(own.values(held_until=0))

    def _keep_ticking(self) -> None:
        has_ticked = False
        while not self._stopping.wait(min(_TICK_SECONDS, self._every / _SECOND)):
            has_ticked = True
            with _logged():
                self.tick(rest=_REST_PER_WORK)
        with suppress(Unavailable):
            if has_ticked:
                self.release()

    def _look_for_use(self) -> bool:
        with self._database.read() as connection:
            held = connection.execute(select(lease).where(_THE_LEASE)).first()
        if held and held.seen_to > self._now() + _CLOCK_SLACK:
            self._forget_times()
            held = None
        if held and held.holder != self._id and held.held_until > self._now():
            return False
        now = self._now()
        used = self._used_since(held.seen_to - _LATE) if held else self._every_tenant(now)
        with self._database.write(STORE_WIDE) as connection:
            if not self._renew(connection):
                return False
            for some in chunks(used):
                self._wake(connection, {tenant: used[tenant] for tenant in some})
            connection.execute(lease.update().where(_THE_LEASE).values(seen_to=now))
        return True

    def _forget_times(self) -> None:
        """The clock has been put back, and the times that it gave may be years away."""
        with self._database.write(STORE_WIDE) as connection:
            connection.execute(lease.delete().where(_THE_LEASE))
            connection.execute(schedule.delete())

    def _used_since(self, since: int) -> dict[str, int]:
        query = select(calls.c.tenant, calls.c.last_at).where(calls.c.last_at > since)
        with self._store.activity.reading() as connection:
            return dict(connection.execute(query.order_by(calls.c.last_at)).all())

    def _every_tenant(self, now: int) -> dict[str, int]:
        """Only the first runner that a store ever has goes through them all."""
        with self._database.read() as connection:
            return dict.fromkeys(connection.scalars(select(tenants.c.tenant)), now)

    def _wake(self, connection: Connection, used: dict[str, int]) -> None:
        name = tenants.c.tenant
        query = select(name, schedule.c.due_at, schedule.c.ran_at).select_from(
            tenants.outerjoin(schedule, schedule.c.tenant == name)
        )
        new = []
        for tenant, due_at, ran_at in connection.execute(
            query.where(name.in_(used), name != STORE_WIDE)
        ).all():
            if due_at is None:
                new.append({"tenant": tenant, "due_at": 0, "ran_at": 0})
            elif used[tenant] > ran_at and due_at > ran_at + self._every:
                _put(connection, tenant, due_at=ran_at + self._every)
        if new:
            connection.execute(schedule.insert(), new)

    def _renew(self, connection: Connection) -> bool:
        held = connection.execute(select(lease).where(_THE_LEASE)).first()
        now = self._now()
        if held and held.holder != self._id and held.held_until > now:
            return False
        own = {"holder": self._id, "held_until": now + LEASE}
        if held:
            connection.execute(lease.update().where(_THE_LEASE).values(own))
        else:
            connection.execute(lease.insert().values(name=_NAME, seen_to=0, **own))
        return True

    def _claim(self, due_by: int) -> str | None:
        """Put the next tenant off by one interval, which is also its retry if the run fails."""
        query = select(schedule.c.tenant).where(schedule.c.due_at <= due_by)
        with self._database.read() as connection:
            tenant: str | None = connection.scalar(query.order_by(schedule.c.due_at).limit(1))
        if tenant is None:
            return None
        with self._database.write(STORE_WIDE) as connection:
            if not self._renew(connection):
                return None
            now = self._now()
            _put(connection, tenant, due_at=now + self._every, ran_at=now)
        return tenant

    def _maintain(self, tenant: str) -> bool:
        started = self._now()
        with _logged():
            run = Run(
                Session(self._store, Caller(tenant=tenant, name=SYSTEM_NAME, role=Role.OWNER))
            )
            report = run.carry_out()
            _log.info("The archivist's run %s is done: %s", report.id, report.counts)
            with self._database.write(STORE_WIDE) as connection:
                if not run.has_tenant:
                    # It was erased just as it was put on the schedule.
                    connection.execute(schedule.delete().where(schedule.c.tenant == tenant))
                due_at = self._now() + 1 if report.more else max(run.next_at, started + self._every)
                _put(connection, tenant, due_at=due_at)
            return True
        return False

    def _now(self) -> int:
        return to_micros(self._store.journal.clock())


def _put(connection: Connection, tenant: str, **times: int) -> None:
    connection.execute(schedule.update().where(schedule.c.tenant == tenant).values(times))


@contextmanager
def _logged() -> Iterator[None]:
    """One tenant's failure must stop neither the others nor the server."""
    try:
        yield
    except SaysoError as error:
        # A driver puts the rows concerned on the lines after the first.
        _log.warning("The archivist will try again. %s", str(error).partition("\n")[0])
    except Exception:  # noqa: BLE001
        _log.exception("The archivist failed, and will try again.")
