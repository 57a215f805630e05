"""Bringing a database to this release's schema, and refusing one from a later release."""

import threading
from pathlib import Path

from sqlalchemy import Connection, delete, insert, inspect, select, text

from sayso.core.errors import Unavailable
from sayso.store.prepared import Prepared
from sayso.store.tables import properties

MIGRATIONS = Path(__file__).parent / "migrations"

# Read from the file names, since importing Alembic would slow every start.
REVISIONS = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))

_REVISION_TABLE = "alembic_version"
_REVISION = Prepared(text(f"SELECT max(version_num) FROM {_REVISION_TABLE}"))

# Alembic keeps the running migration in module globals.
_migrating = threading.Lock()


def revision_of(connection: Connection, store_name: str) -> str | None:
    """Return None for a database that has not been set up."""
    if not inspect(connection).has_table(_REVISION_TABLE):
        return None
    return known_revision(connection, store_name)


def known_revision(connection: Connection, store_name: str) -> str:
    """A writer asks too, since a later release may have migrated the store while it was open."""
    revision: str = _REVISION.fetch(connection, {})[0][0]
    if revision not in REVISIONS:
        raise Unavailable(
            f"The store at {store_name} has format {revision}, from a newer release of Sayso "
            f"({read_property(connection, 'release')}). This is Sayso {_release()}, which "
            f"reads formats up to {REVISIONS[-1]}. Upgrade Sayso, and start it again."
        )
    return revision


def is_current(connection: Connection, store_name: str) -> bool:
    return revision_of(connection, store_name) == REVISIONS[-1]


def migrate(connection: Connection) -> None:
    """Run the migrations inside the caller's transaction, which must exclude other writers."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _migrating:
        command.upgrade(config, "head")
    write_property(connection, "release", _release())


def read_property(connection: Connection, name: str) -> str | None:
    value: str | None = connection.scalar(
        select(properties.c.value).where(properties.c.name == name)
    )
    return value


def write_property(connection: Connection, name: str, value: str) -> None:
    connection.execute(delete(properties).where(properties.c.name == name))
    connection.execute(insert(properties).values(name=name, value=value))


def _release() -> str:
    from importlib.metadata import version

    return version("sayso")
