"""Opening a file, a zip or a folder, and handing each file in it to its reader."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import BinaryIO, cast

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.exchange.found import BadLine, Caution, Found, Opened, Skipped
from sayso.exchange.readers.records import Reading
from sayso.exchange.recognising import FORMATS, Looks
from sayso.formats.decoding import decoded
from sayso.formats.expanding import GZIP, expanded, most_from

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
_RECORDS_BETWEEN_REPORTS = 200


@dataclass(frozen=True, kw_only=True)
class Options:
    """`progress` is told how many of a file's bytes have been read, and of how many."""

    format: str | None = None
    encoding: str | None = None
    thread: str | None = None
    tenant_from: str | None = None
    day_first: bool | None = None
    progress: Callable[[int, int], None] = field(default=lambda *_: None)


@contextmanager
def seekable(source: BinaryIO) -> Iterator[BinaryIO]:
    """Yield a file that can be read twice, and is unpacked if it was gzip."""
    if source.seekable() and source.tell() == 0:
        is_packed = source.read(len(GZIP)) == GZIP
        source.seek(0)
        if not is_packed:
            yield source
            return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(expanded(source), copy)
        copy.seek(0)
        yield cast(BinaryIO, copy)


def read_folder(folder: Path, options: Options) -> Iterator[Found]:
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = path.relative_to(folder).as_posix()
        if skipped := _unwanted(name):
            yield skipped
            continue
        with path.open("rb") as file:
            yield from _read_one(name, file, options, is_member=True)


def read_file(name: str, file: BinaryIO, options: Options, *, is_alone: bool) -> Iterator[Found]:
    """`file` must be seekable. Unless it `is_alone`, its faults name it."""
    is_zip = file.read(4) in _ZIP
    file.seek(0)
    if is_zip:
        return _read_zip(name, file, options)
    return _read_one(name, file, options, is_alone=is_alone)


def _read_zip(name: str, file: BinaryIO, options: Options) -> Iterator[Found]:
    size = file.seek(0, io.SEEK_END)
    try:
        with zipfile.ZipFile(file) as bundle:
            members = sorted(bundle.infolist(), key=lambda each: each.filename)
            if "[Content_Types].xml" in bundle.namelist():
                raise InvalidInput(f"{name} is an Office file. Save it as CSV, or use `sayso add`.")
            # No member is read past the size that it declares.
            if sum(m.file_size for m in members if not _unwanted(m.filename)) > most_from(size):
                raise InvalidInput(
                    f"{name} expands to over {limits.EXPANSION} times its size. If you trust it, "
                    "unpack it and import the folder."
                )
            for member in (each for each in members if not each.is_dir()):
                if skipped := _unwanted(member.filename):
                    yield skipped
                    continue
                if member.flag_bits & 1 or member.compress_type not in (0, zipfile.ZIP_DEFLATED):
                    raise InvalidInput(
                        f"{name} has a password or an unusual compression. Unpack it, and import "
                        "the folder."
                    )
                with bundle.open(member) as packed, tempfile.TemporaryFile() as copy:
                    shutil.copyfileobj(expanded(packed, gunzip=False), copy)
                    copy.seek(0)
                    own = cast(BinaryIO, copy)
                    yield from _read_one(member.filename, own, options, is_member=True)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise InvalidInput(f"{name} is not a whole zip file: {error}") from None


def _unwanted(name: str) -> Skipped | None:
    path = PurePath(name)
    if path.suffix.lower() == ".zip":
        return Skipped("a zip inside another, or in a folder: import it by itself")
    is_wanted = path.suffix.lower() in _SUFFIXES and not path.name.startswith("._")
    return None if is_wanted else Skipped("a file that is not JSON or CSV")


def _read_one(
    name: str, file: BinaryIO, options: Options, *, is_member: bool = False, is_alone: bool = False
) -> Iterator[Found]:
    looks = Looks(name, file, options.encoding)
    if looks.is_archive:
        raise InvalidInput(f"{name} is an archive of Sayso's. Import it by itself.")
    found = looks.format_name()
    if is_member and found != (options.format or found or ""):
        yield Skipped("a file in no format that is imported, such as an account's settings")
        return
    if not (found or options.format) and looks.is_manifest:
        raise InvalidInput(f"{name} only lists an export's zips. Download and import those.")
    if not found and looks.has_text_above_json:
        raise InvalidInput(f"{name} has text above its JSON, such as a code fence. Remove that.")
    chosen = options.format or found or looks.likeliest_format()
    kind = FORMATS[chosen]
    if options.tenant_from and not kind.splits_by_tenant:
        raise InvalidInput(f"tenant_from: a file from {chosen} has no such field. Use --tenant.")
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    with decoded(file, options.encoding) as text:
        if options.encoding is None and not text.encoding.startswith("utf"):
            guess = f"{name} is not UTF-8, and is read as {text.encoding}."
            yield Caution(f"{guess} To choose another code page, give --encoding.")
        yield Opened(name, chosen, kind.is_foreign)
        reading = Reading(
            name=name,
            text=text,
            is_lines=looks.is_lines(chosen),
            wrapper=looks.wrapper(chosen),
            thread=options.thread or PurePath(name.removesuffix(".gz")).stem,
            tenant_from=options.tenant_from,
            day_first=options.day_first,
        )
        for count, each in enumerate(kind.read(reading)):
            if count % _RECORDS_BETWEEN_REPORTS == 0:
                options.progress(file.tell(), size)
            if not is_alone and isinstance(each, BadLine):
                each = replace(each, cause=f"{each.cause} (in {name})")
            yield each
