"""The archive as a file: JSON Lines between a header and a signature. See docs/formats.md."""

import codecs
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

import orjson
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from sayso.core.archive_inputs import PublicKey
from sayso.core.archive_records import Archive
from sayso.core.errors import InvalidInput
from sayso.core.inputs import Name, Time
from sayso.core.times import to_utc
from sayso.core.validation import validated
from sayso.formats.expanding import expanded
from sayso.formats.json_records import check_values
from sayso.journal.identity import Identity, is_signed

FORMAT = "sayso-archive-1"

Line = dict[str, Any]

# The longest document, with every character escaped, and its vectors.
_LONGEST_LINE = 192 * 2**20
_LATER_FORMAT = re.compile(r"sayso-archive-\d{1,4}")


class _Header(TypedDict):
    store_id: Name
    public_key: PublicKey
    at: Time


_HEADER = TypeAdapter(_Header)
_NAME = TypeAdapter(Name)


class _Tally:
    """What the lines so far add up to. Line ends are left out, since tools change them."""

    def __init__(self) -> None:
        self.header: Line = {}
        self.tenants: dict[str, None] = {}
        self.rows: Counter[str] = Counter()
        self.digest = hashlib.sha256()

    def add(self, line: Line, spelled: bytes) -> None:
        self.digest.update(spelled)
        self.digest.update(b"\n")
        if not self.header:
            self.header = line
        elif "table" in line:
            self.rows[line["table"]] += 1
        else:
            self.tenants[line["tenant"]] = None

    def archive(self) -> Archive:
        return Archive(
            store_id=self.header["store_id"],
            public_key=self.header["public_key"],
            at=to_utc(self.header["at"]),
            sha256=self.digest.hexdigest(),
            tenants=list(self.tenants),
            memories=self.rows["memories"],
            rows=dict(self.rows),
        )


class Writer:
    def __init__(self, sink: IO[bytes], identity: Identity, header: Line) -> None:
        self._sink = sink
        self._identity = identity
        self._tally = _Tally()
        self.write({"format": FORMAT, "public_key": identity.public_key, **header})

    def write(self, line: Line) -> None:
        spelled = orjson.dumps(line)
        self._tally.add(line, spelled)
        self._sink.write(spelled + b"\n")

    def sign(self) -> Archive:
        archive = self._tally.archive()
        signature = self._identity.sign(FORMAT, archive.sha256.encode())
        self._sink.write(orjson.dumps({"sha256": archive.sha256, "signature": signature}) + b"\n")
        return archive


def check(source: IO[bytes], copy: IO[bytes] | None = None) -> Archive:
    """Refuse an archive that is not as its key signed it. `copy` gets the very bytes checked."""
    tally = _Tally()
    ending: Line | None = None
    for number, spelled in _spelled_lines(source):
        if ending is not None:
            raise _edited(f"line {number:,} follows its signature")
        line = _parsed(spelled)
        if not tally.header:
            _check_header(line)
        elif line and line.keys() == {"sha256", "signature"}:
            ending = line
        elif not (line and _is_in_place(line, tally)):
            raise InvalidInput(
                f"The archive was cut short or edited: line {number:,} is not one of its lines."
            )
        if line and ending is None:
            tally.add(line, spelled)
        if copy:
            copy.write(spelled + b"\n")
    if not tally.header:
        raise InvalidInput("The file is empty, and so is not an archive.")
    if ending is None:
        raise InvalidInput("The archive was cut short: it does not end with its signature.")
    archive = tally.archive()
    if ending["sha256"] != archive.sha256:
        raise _edited("its lines are not the ones that were signed")
    if not is_signed(archive.public_key, FORMAT, archive.sha256.encode(), str(ending["signature"])):
        raise _edited("its signature is not that of its key")
    return archive


def header_of(copy: IO[bytes]) -> Line:
    copy.seek(0)
    header: Line = orjson.loads(copy.readline())
    return header


def body_of(copy: IO[bytes]) -> Iterator[tuple[str, Line]]:
    """Yield the lines of a checked copy, each with the tenant whose section it opens or is in."""
    header_of(copy)
    tenant = ""
    for line in map(orjson.loads, copy):
        if line.keys() != {"sha256", "signature"}:
            tenant = tenant if "table" in line else line["tenant"]
            yield tenant, line


def _spelled_lines(source: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    stream, number = expanded(source), 0
    while line := stream.readline(_LONGEST_LINE):
        number += 1
        if len(line) == _LONGEST_LINE:
            raise InvalidInput(f"Line {number:,} is too long to be one of an archive's.")
        if line := (line.removeprefix(codecs.BOM_UTF8) if number == 1 else line).rstrip(b"\r\n"):
            yield number, line


def _parsed(spelled: bytes) -> Line | None:
    try:
        check_values(spelled)
        line = orjson.loads(spelled)
    except (InvalidInput, orjson.JSONDecodeError):
        return None
    return line if isinstance(line, dict) else None


def _check_header(line: Line | None) -> None:
    found = str(line and line.get("format"))
    if found != FORMAT:
        raise InvalidInput(
            f"The archive has the format {found}, from a newer release. Upgrade Sayso to read it."
            if _LATER_FORMAT.fullmatch(found)
            else "The file does not start as an archive from `sayso export` does, in UTF-8."
        )
    try:
        validated(_HEADER, line)
    except InvalidInput as error:
        raise _edited(f"in its header, {error}") from None


def _is_in_place(line: Line, tally: _Tally) -> bool:
    if "table" in line:
        is_row = isinstance(line["table"], str) and isinstance(line.get("row"), dict)
        return is_row and bool(tally.tenants)
    try:
        name = validated(_NAME, line.get("tenant"))
    except InvalidInput:
        return False
    is_new = name == line["tenant"] and name not in tally.tenants
    return is_new and isinstance(line.get("chain"), str) and line["chain"].isalnum()


def _edited(how: str) -> InvalidInput:
    return InvalidInput(f"The archive was edited or damaged: {how}.")
