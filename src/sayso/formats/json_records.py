"""The records of a JSON file of any size, one at a time: as lines, or as the items of an array.

A record comes as it is spelled, with the line on which it starts, so that an item is judged
exactly as the same line would be. Streaming parsers give neither.
"""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.formats.decoding import NOT_TEXT, PADDING, UNDECODED, lines_of

# A line's number, and the record that starts there or why it cannot be read.
Spelled = tuple[int, str | InvalidInput]

_CHUNK = 2**16
# What ends this near the end of all that has been read may be a number or a word cut short.
_LONGEST_TOKEN = 16
_MARK = re.compile(f"[^{PADDING},:]")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_DECODER = json.JSONDecoder(strict=False)
_TOO_BIG = "holds a number that is too long, or is nested too deep"


def lines_in(text: TextIO) -> Iterator[Spelled]:
    for number, line in enumerate(lines_of(text), start=1):
        if record := line.strip(PADDING) if isinstance(line, str) else line:
            yield number, record


def items_in(text: TextIO, wrapper: str | None = None) -> Iterator[Spelled]:
    """Yield the values in a file's arrays. With a `wrapper`, those are in that field of objects."""
    cursor = _Cursor(text)
    try:
        for mark in cursor.values():
            if wrapper is None or mark != "{":
                yield cursor.line, cursor.take()
                continue
            for name in cursor.names():
                if name == wrapper and cursor.peek() == "[":
                    yield from ((cursor.line, cursor.take()) for _ in cursor.values(of_one=True))
                else:
                    cursor.take()
    except InvalidInput as error:
        yield cursor.line, error


def names_in(start: str, most: int) -> list[set[str]]:
    """Return the field names of the first objects in a text, which may stop anywhere."""
    cursor = _Cursor(io.StringIO(start))
    found: list[set[str]] = []
    with suppress(InvalidInput):
        for mark in cursor.values():
            if len(found) == most:
                break
            if mark != "{":
                cursor.take()
                continue
            found.append(set())
            for name in cursor.names():
                found[-1].add(name)
                cursor.take()
    return found


def check_values(spelled: str | bytes) -> None:
    """Refuse JSON before it is parsed, if it has so many values that they would fill the memory."""
    if len(spelled) <= limits.JSON_VALUES:
        return
    content = spelled.encode(errors="replace") if isinstance(spelled, str) else spelled
    marks, strings = _STRING.subn(b"", content, count=limits.JSON_VALUES)
    if max(strings, sum(map(marks.count, b",[{"))) >= limits.JSON_VALUES:
        raise InvalidInput(f"holds more than {limits.JSON_VALUES:,} values")


def object_in(record: str | InvalidInput) -> dict[str, Any]:
    if isinstance(record, InvalidInput):
        raise record
    if UNDECODED in record:
        raise InvalidInput(NOT_TEXT)
    check_values(record)
    try:
        fields = json.loads(record, strict=False, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InvalidInput(f"is not JSON: {cause} at column {error.colno}") from None
    except (ValueError, RecursionError):
        raise InvalidInput(_TOO_BIG) from None
    if not isinstance(fields, dict):
        raise InvalidInput('must be one JSON object, such as {"text": "Hello"}')
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidInput(f"{name:.60}: is given twice")
    return fields


class _Cursor:
    """Steps over the marks between values, and leaves each value to Python's own parser."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._held, self._at = "", 0
        self.line = 1

    def values(self, *, of_one: bool = False) -> Iterator[str]:
        """Stop at each value inside arrays or between them, up to the end of the file or of one."""
        depth = 0
        while mark := self.peek():
            if mark not in "[]":
                yield mark
                continue
            self._at += 1
            depth += 1 if mark == "[" else -1
            if of_one and depth == 0:
                return
        if depth > 0:
            raise InvalidInput("the array does not end, so the file may be cut short")

    def names(self) -> Iterator[str]:
        """Stop at the value of each field of the object that starts here."""
        self._at += 1
        while (mark := self.peek()) == '"':
            yield _DECODER.decode(self.take())
        if mark != "}":
            cause = "Expecting a field's name" if mark else "it may be cut short"
            raise InvalidInput(f"is not JSON from here on: {cause}")
        self._at += 1

    def peek(self) -> str:
        """Move to the next bracket or value, and return its first character, if there is one."""
        while not (found := _MARK.search(self._held, self._at)):
            self._move(len(self._held))
            if not self._read_on():
                return ""
        self._move(found.start())
        return found[0]

    def take(self) -> str:
        """Move past the next value, and return it as it is spelled."""
        self.peek()
        while True:
            try:
                stop = _DECODER.raw_decode(self._held, self._at)[1]
            except json.JSONDecodeError as error:
                if (
                    self._is_near_end(error.pos) or "Unterminated" in error.msg
                ) and self._read_on():
                    continue
                cause = error.msg.removesuffix(" at").removesuffix(" starting")
                raise InvalidInput(f"is not JSON from here on: {cause}") from None
            except (ValueError, RecursionError):
                raise InvalidInput(f"{_TOO_BIG}, so nothing is read from here on") from None
            if not (self._is_near_end(stop) and self._read_on()):
                spelled = self._held[self._at : stop]
                self._move(stop)
                return spelled

    def _is_near_end(self, place: int) -> bool:
        return place > len(self._held) - _LONGEST_TOKEN

    def _move(self, to: int) -> None:
        self.line += self._held.count("\n", self._at, to)
        self._at = to

    def _read_on(self) -> bool:
        """Double what is held of a value, so that parsing it again and again stays linear."""
        length = len(self._held) - self._at
        if (room := limits.RECORD + _LONGEST_TOKEN - length) <= 0:
            raise InvalidInput(
                f"is longer than {limits.RECORD:,} characters, so nothing is read from here on"
            )
        if more := self._text.read(min(max(_CHUNK, length), room)):
            self._held, self._at = self._held[self._at :] + more, 0
            check_values(self._held)
        return bool(more)
