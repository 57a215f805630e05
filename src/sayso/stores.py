"""Putting a store together from its database, journal, models and index."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sayso.activity.recorder import Recorder
from sayso.core.errors import InvalidInput, Unavailable
from sayso.core.protocols import Embedder, LanguageModel
from sayso.core.times import Clock, system_clock
from sayso.journal.chain import Journal
from sayso.journal.key_sources import key_source
from sayso.memory.session import Store
from sayso.providers.embedding import choose_model
from sayso.providers.language import choose_llm
from sayso.providers.user_code import choose_redaction
from sayso.search.local_index import LocalIndex
from sayso.search.pool import Index
from sayso.settings import POSTGRES_SCHEMES, THROWAWAY_STORE, Settings
from sayso.settings.addresses import is_folder
from sayso.settings.installation import missing_extra
from sayso.store.database import Database
from sayso.store.sqlite import FILE_NAME, INDEX, SqliteDatabase, ThrowawayDatabase


def open_store(
    settings: Settings,
    embedder: Embedder | None = None,
    clock: Clock = system_clock,
    *,
    llm: LanguageModel | None = None,
    redact: Callable[[str], str] | None = None,
) -> Store:
    model = choose_model(settings, embedder)
    llm = choose_llm(settings, llm)
    redact = choose_redaction(settings, redact)
    source, database = key_source(settings), open_database(settings)
    try:
        journal = Journal(database, clock, source)
    except BaseException:
        database.close()
        raise
    return Store(journal, model, _index(journal, settings), Recorder(journal), llm, redact)


def open_database(settings: Settings) -> Database:
    """Open the database alone, which needs no signing key."""
    in_postgres = settings.store.startswith(POSTGRES_SCHEMES)
    return (_postgres_database if in_postgres else _folder_database)(settings)


def has_store(folder: Path) -> bool:
    return os.access(folder / FILE_NAME, os.F_OK)


def _index(journal: Journal, settings: Settings) -> Index:
    if folder := journal.database.folder:
        return LocalIndex(journal, folder / INDEX)
    from sayso.search.database_index import DatabaseIndex
    from sayso.search.residents import Residents
    from sayso.store.postgres.database import PostgresDatabase
    from sayso.store.postgres.finder import Finder

    assert isinstance(journal.database, PostgresDatabase)
    residents = Residents(journal, settings.search_memory_mib * 2**20)
    return DatabaseIndex(residents, partial(Finder, vector_schema=journal.database.vector_schema))


def _folder_database(settings: Settings) -> SqliteDatabase:
    if settings.store == THROWAWAY_STORE:
        return ThrowawayDatabase(_back_up)
    if not settings.store.strip() or not is_folder(settings.store) or "\0" in settings.store:
        raise InvalidInput(f"store: must be a folder, a postgresql:// URL, or {THROWAWAY_STORE}")
    folder = Path(settings.store).expanduser().absolute()
    _keep_out_of_git(folder)
    return SqliteDatabase(folder, _back_up)


def _back_up(folder: Path, file: Path) -> None:
    from sayso.archive.backup import back_up_before_migration

    back_up_before_migration(folder, file)


def _keep_out_of_git(folder: Path) -> None:
    """A store holds its signing key. A folder that holds anything else is not ours to hide."""
    # The database names the cause if the folder cannot be used.
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / ".gitignore").write_bytes(b"*\n")


def _postgres_database(settings: Settings) -> Database:
    try:
        from sayso.store.postgres.address import parse_address
        from sayso.store.postgres.database import PostgresDatabase
    except ImportError as error:
        raise Unavailable(missing_extra("postgres", "A store in PostgreSQL")) from error
    return PostgresDatabase(parse_address(settings.store, settings.schema))
