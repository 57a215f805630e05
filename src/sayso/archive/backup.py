"""A folder store as one stream, and the way back: a gzipped tar, which may be encrypted."""

import gzip
import os
import re
import shutil
import tarfile
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, cast

from sayso.archive import encryption
from sayso.core.archive_records import Backup
from sayso.core.errors import InvalidInput, Unavailable
from sayso.formats.expanding import GZIP, expanded
from sayso.journal.chain import Journal
from sayso.journal.key_sources import KEY_FILE
from sayso.store.copying import copy_database, store_id_in
from sayso.store.sqlite import FILE_NAME
from sayso.store.sqlite_faults import is_damage

_ACTIVITY = "activity.db"
_DATABASES = (FILE_NAME, _ACTIVITY)
_MEMBER = re.compile(
    "|".join([*map(re.escape, (*_DATABASES, KEY_FILE)), r"heads/[0-9a-f]{32}\.head"])
)
_KEY_ELSEWHERE = "The signing key is not in the backup, since it is kept outside the store."


def back_up(journal: Journal, sink: IO[bytes], passphrase: str | None) -> Backup:
    if (folder := journal.database.folder) is None:
        raise InvalidInput(
            "store: only a folder is backed up so. For PostgreSQL, use pg_dump or `sayso export`."
        )
    if passphrase is not None:
        encryption.require_strong(passphrase)
    with tempfile.TemporaryDirectory(prefix="sayso-") as name:
        copy, keys = Path(name), journal.keeper.current()
        _copy(folder, copy)
        if journal.keeper.current().register.key_id != keys.register.key_id:
            raise Unavailable("The signing key was changed during the backup. Run it again.")
        cipher = None if passphrase is None else encryption.Encrypting(sink, passphrase)
        _pack(copy, cast(IO[bytes], cipher or sink))
        if cipher:
            cipher.finish()
        return _described(journal.store_id, copy, encrypted=bool(cipher))


def back_up_before_migration(folder: Path, file: Path) -> None:
    """The file appears whole or not at all. The caller keeps other writers out."""
    # Beside the file, so that a purge reaches what a crash leaves behind.
    stage = file.with_name("unfinished")
    copy, packed = stage / "store", stage / file.name
    shutil.rmtree(stage, ignore_errors=True)
    try:
        file.parent.mkdir(mode=0o700, exist_ok=True)
        copy.mkdir(parents=True)
        _copy(folder, copy)
        packed.touch(mode=0o600)
        with packed.open("wb") as sink:
            _pack(copy, sink)
            sink.flush()
            os.fsync(sink.fileno())
        packed.replace(file)
    except (OSError, Unavailable) as error:
        raise Unavailable(
            f"The store at {folder} has an older format, and is backed up before it is migrated. "
            f"That failed, so it was left as it was: {error}"
        ) from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def restore(source: IO[bytes], folder: Path, passphrase: str | None) -> Backup:
    """The folder appears whole or not at all."""
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"folder: {folder} is a file. Name a new or empty folder.")
    if folder.exists() and any(folder.iterdir()):
        raise InvalidInput(f"folder: {folder} is not empty. Name a new one, or move it away.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stage = Path(tempfile.mkdtemp(prefix=".sayso-", dir=folder.parent))
        stack.callback(shutil.rmtree, stage, ignore_errors=True)
        packed = stack.enter_context(tempfile.TemporaryFile())
        start = source.read(len(encryption.MAGIC))
        if start == encryption.MAGIC:
            if passphrase is None:
                raise InvalidInput("passphrase: is required, since the backup is encrypted")
            encryption.decrypt(source, packed, passphrase)
        elif start.startswith(GZIP):
            packed.write(start)
            shutil.copyfileobj(source, packed)
        else:
            raise InvalidInput("The file is not a backup, as `sayso backup` writes one.")
        packed.seek(0)
        _unpack(packed, stage)
        store_id = store_id_in(stage / FILE_NAME)
        (stage / ".gitignore").write_bytes(b"*\n")
        with suppress(FileNotFoundError):
            folder.rmdir()
        stage.rename(folder)
    return _described(store_id, folder, encrypted=start == encryption.MAGIC)


def _copy(folder: Path, copy: Path) -> None:
    # Heads first, since they may lag the journal and must not lead it.
    (copy / "heads").mkdir()
    for file in (*folder.glob("heads/*.head"), folder / KEY_FILE):
        with suppress(FileNotFoundError):
            shutil.copyfile(file, copy / file.relative_to(folder))
    copy_database(folder / FILE_NAME, copy / FILE_NAME)
    if (folder / _ACTIVITY).exists():
        try:
            copy_database(folder / _ACTIVITY, copy / _ACTIVITY)
        except Unavailable as error:
            # It holds no memories, so damage to it must not keep them from being backed up.
            if not is_damage(error.__cause__):
                raise
            (copy / _ACTIVITY).unlink(missing_ok=True)


def _pack(copy: Path, sink: IO[bytes]) -> None:
    with (
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=sink) as compressed,
        tarfile.open(fileobj=compressed, mode="w|") as tar,
    ):
        for file in sorted(filter(Path.is_file, copy.rglob("*"))):
            member = tarfile.TarInfo(file.relative_to(copy).as_posix())
            status = file.stat()
            member.size, member.mtime, member.mode = status.st_size, int(status.st_mtime), 0o600
            with file.open("rb") as content:
                tar.addfile(member, content)


def _unpack(packed: IO[bytes], stage: Path) -> None:
    """Only a store's own files are taken, so no name or link in the tar can lead outside."""
    (stage / "heads").mkdir(mode=0o700)
    stream = expanded(packed)
    try:
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                if not (member.isfile() and not member.sparse and _MEMBER.fullmatch(member.name)):
                    raise InvalidInput(f"The backup holds {member.name!r:.80}, as no store does.")
                with (stage / member.name).open("wb") as file:
                    shutil.copyfileobj(cast(IO[bytes], tar.extractfile(member)), file)
                    file.flush()
                    os.fsync(file.fileno())
                (stage / member.name).chmod(0o600)
    except tarfile.TarError as error:
        raise InvalidInput(f"The file is not a whole backup: {error}") from None
    # The checksum comes last.
    while stream.read(2**20):
        pass


def _described(store_id: str, folder: Path, *, encrypted: bool) -> Backup:
    has_key = (folder / KEY_FILE).exists()
    warnings = [] if has_key else [_KEY_ELSEWHERE]
    return Backup(store_id=store_id, encrypted=encrypted, has_key=has_key, warnings=warnings)
