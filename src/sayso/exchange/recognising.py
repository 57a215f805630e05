"""The formats that can be imported, and how the start of a file shows which it is in."""

import io
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import BinaryIO

from sayso.exchange.readers import chats, facts, memories, turns
from sayso.exchange.readers.records import Reader
from sayso.formats.decoding import PADDING, decoded
from sayso.formats.json_records import names_in

_HEAD_BYTES = 2**20
_RECORDS_LOOKED_AT = 50
_CHARACTERS_SEARCHED = 4096


@dataclass(frozen=True)
class Format:
    """A record that has all of one of the `signs` is in this format, and so is its file."""

    read: Reader
    signs: tuple[str, ...]
    is_foreign: bool = True
    splits_by_tenant: bool = False
    wrapper: str | None = None


# The first that fits wins.
FORMATS = {
    "turns": Format(turns.turns, ("text",), is_foreign=False, splits_by_tenant=True),
    "facts": Format(facts.records, ("entity key",), is_foreign=False, splits_by_tenant=True),
    "csv": Format(facts.table, (), is_foreign=False, splits_by_tenant=True),
    "chatgpt": Format(chats.chatgpt, ("mapping",)),
    "claude": Format(
        chats.claude,
        ("chat_messages", "conversations_memory", "project_memories", "name docs"),
    ),
    "claude-code": Format(chats.claude_code, ("type sessionId", "type message uuid", "leafUuid")),
    "jeli": Format(
        memories.jeli, ("exporter schema_version", "content memory_type"), splits_by_tenant=True
    ),
    "mem0": Format(memories.mem0, ("results", "memory"), splits_by_tenant=True, wrapper="results"),
    "mcp": Format(memories.mcp_memory, ("entityType", "relationType", "entities")),
    "cerefox": Format(
        memories.cerefox, ("documents version", "documents document_count"), wrapper="documents"
    ),
}

# With its first lines gone it must still be refused as an archive, and not read as turns.
_ARCHIVE_START = re.compile(
    r'\s*\{\s*"(format":\s*"sayso-archive|table":"\w+","row":|tenant":"[^\n]*","chain":)'
    r'|[^\n]*"public_key":"\w{64}","store_id":'
)
_ARCHIVE_RECORDS = ({"table", "row"}, {"sha256", "signature"})
_ARRAY_START = re.compile(r"\[\s*[{\]]")
_EXPORT_LINK = re.compile(r'"https:[^"]*\.zip\b|"export_url"')


class Looks:
    """What a file seems to hold. The file must be seekable, and is left at its start."""

    def __init__(self, name: str, file: BinaryIO, encoding: str | None = None) -> None:
        start = file.read(_HEAD_BYTES)
        file.seek(0)
        if len(start) == _HEAD_BYTES:  # It may end inside a character.
            start = start.rstrip(bytes(range(128, 256)))
        with decoded(io.BytesIO(start), encoding) as text:
            self._head = text.read().lstrip(PADDING)
        self._name = name
        self._lines = list(islice(io.StringIO(self._head, newline=""), _RECORDS_LOOKED_AT))
        self._is_json = self._head.startswith(("{", "["))

    @property
    def is_archive(self) -> bool:
        records = (*self._first_records, *self._on_lines)
        is_rewritten = any(names in _ARCHIVE_RECORDS for names in records)
        return is_rewritten or bool(_ARCHIVE_START.match(self._head[:_CHARACTERS_SEARCHED]))

    @property
    def has_text_above_json(self) -> bool:
        """Whether a comment or a code fence stands above a value that is spread over lines."""
        is_spread = any(line.strip() in ("{", "[") for line in self._lines)
        return is_spread and not (self._is_json or any(self._on_lines))

    @property
    def is_manifest(self) -> bool:
        """Whether it only lists where the files of an export can be downloaded."""
        start = f"{self._name} {self._head[:_CHARACTERS_SEARCHED]}"
        return '"https:' in start.partition("manifest")[2] or bool(_EXPORT_LINK.search(start))

    def format_name(self) -> str | None:
        if not self._is_json and facts.header_in(self._lines):
            return "csv"
        is_whole = self._is_one_value or self._head.startswith("[")
        for names in (*self._first_records, *(() if is_whole else filter(None, self._on_lines))):
            for name, kind in FORMATS.items():
                if any(set(sign.split()) <= names for sign in kind.signs):
                    return name
        return None

    def likeliest_format(self) -> str:
        """For a file with no format's signs, choose the reader that will best say what is wrong."""
        is_table = PurePath(self._name).suffix.lower() in (".csv", ".tsv") and not self._is_json
        return "csv" if is_table and self._head else "turns"

    def wrapper(self, format: str) -> str | None:
        wrapper = FORMATS[format].wrapper
        return wrapper if self._first_records and wrapper in self._first_records[0] else None

    def is_lines(self, format: str) -> bool:
        if format == "turns":  # Any other start is only a first line that is bad.
            return not _ARRAY_START.match(self._head)
        return not (self._head.startswith("[") or self._is_one_value or self.wrapper(format))

    @cached_property
    def _first_records(self) -> list[set[str]]:
        most = _RECORDS_LOOKED_AT if self._head.startswith("[") else 1
        return names_in(self._head, most) if self._is_json else []

    @cached_property
    def _on_lines(self) -> list[set[str]]:
        return [_names_on(line) for line in self._lines]

    @cached_property
    def _is_one_value(self) -> bool:
        """Whether it starts with a record that is spread over lines, or goes on past the head."""
        if not self._head.startswith("{"):
            return False
        return not any(self._on_lines) or self._lines[0].strip() == "{"


def _names_on(line: str) -> set[str]:
    with suppress(ValueError, RecursionError):
        record = json.loads(line.strip(PADDING), strict=False)
        return set(record) if isinstance(record, dict) else set()
    return set()
