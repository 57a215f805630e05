"""Facts as JSON records, or as a table that a spreadsheet saved."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain, islice, product
from typing import Any

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.core.names import digest, fold
from sayso.core.times import to_utc
from sayso.exchange.found import BadLine, Found
from sayso.exchange.readers.records import Reading, Record, each_record, item, present, tenant_of
from sayso.formats.decoding import NOT_TEXT, PADDING, UNDECODED, lines_of

NEEDED = ("entity", "key", "value")

_TIMES = ("valid_from", "at", "expires_at")
_OWN = (*NEEDED, *_TIMES, "summary", "confidence", "source", "tags")
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 50

_AS_TEXT = re.compile(r'="(.*)"|\'([=+@-].*)', re.DOTALL)
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{0,14}[1-9])?", re.ASCII)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_SHARE = re.compile(r"(\d{1,3}(?:[.,]\d+)?(?:[eE][+-]0?\d)?)\s*(%?)")
_YEAR_FIRST = ("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d")
_NAMED_MONTH = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y", "%d-%b-%y")
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def records(reading: Reading) -> Iterator[Found]:
    said: Counter[str] = Counter()
    return each_record(reading, lambda record: [_fact(reading, record, said)])


def table(reading: Reading) -> Iterator[Found]:
    rest = _whole_lines(reading)
    top = list(islice(rest, _LINES_ABOVE_HEADER))
    if not (found := header_in(top)):
        raise InvalidInput(f"{reading.name}: no row names the columns entity, key and value")
    above, delimiter, names = found
    if repeated := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
        raise InvalidInput(f"{reading.name}: the column {repeated[0]:.60} is there twice")
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT))
    lines = chain(top[above + 1 :], rest)
    # Strictly, or a quote that is never closed would swallow the rows after it.
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    said: Counter[str] = Counter()
    while True:
        number = above + rows.line_num + 2
        try:
            if (row := next(rows, None)) is None:
                return
            cells = [cell.strip(PADDING) for cell in row]
            if any(cells) and list(map(_column, cells)) != names:
                yield _fact(reading, _row(reading, names, cells, delimiter), said)
        except InvalidInput as error:
            yield BadLine(line=number, cause=str(error))
        except csv.Error as error:
            cause = f"has a stray quote, and is not read up to line {above + rows.line_num + 1}"
            yield BadLine(line=number, cause=f"{cause}: {error}")


def _whole_lines(reading: Reading) -> Iterator[str]:
    """Past a line that is not read, nothing says whether a quote is open, so the table ends."""
    for line in lines_of(reading.text):
        if isinstance(line, InvalidInput):
            raise InvalidInput(f"{reading.name} has a line that {line}, and is read no further")
        yield line


def header_in(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """Return the header's place among the first lines, its delimiter, and the columns' names."""
    for (place, line), delimiter in product(enumerate(lines[:_LINES_ABOVE_HEADER]), _DELIMITERS):
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if set(NEEDED) <= set(names := [_column(cell) for cell in cells]):
                return place, delimiter, names
    return None


def _column(cell: str) -> str:
    name = " ".join(cell.strip(PADDING).split())
    plain = re.sub("[ -]", "_", name.lower())
    return plain if plain in _OWN else name


def _row(reading: Reading, names: list[str], cells: list[str], delimiter: str) -> Record:
    if UNDECODED in "".join(cells):
        raise InvalidInput(NOT_TEXT)
    if any(cells[len(names) :]):
        raise InvalidInput(f"has more cells than the header; put quotes around any {delimiter!r}")
    record = present({name: cell for name, cell in zip(names, cells, strict=False) if name})
    if "value" in record:
        record["value"] = _value(record["value"], delimiter)
    if "tags" in record:
        record["tags"] = [tag for tag in re.split("[,;]", record["tags"]) if tag.strip()]
    if share := _SHARE.fullmatch(record.get("confidence", "")):
        number = float(share[1].replace(",", "."))
        record["confidence"] = round(number * 100 if number < 1 and not share[2] else number)
    return record


def _value(cell: str, delimiter: str) -> Any:
    """A cell is text, unless it is exactly a number or a truth: 007, 1.10 and 3,5 stay text."""
    if text := _AS_TEXT.fullmatch(cell):
        return text[text.lastindex or 0]
    if cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    # Where semicolons part the cells, a point may group thousands.
    if _NUMBER.fullmatch(cell) and not (delimiter == ";" and _GROUPED.fullmatch(cell)):
        return json.loads(cell)
    return cell.replace("\r\n", "\n")


def _time(name: str, cell: str, day_first: bool | None) -> datetime:
    with suppress(ValueError, OverflowError):
        return to_utc(cell)
    orders = {True: _DAY_FIRST, False: _MONTH_FIRST, None: _DAY_FIRST + _MONTH_FIRST}[day_first]
    readings = set()
    for day, clock in product((*_YEAR_FIRST, *_NAMED_MONTH, "%d.%m.%Y", *orders), _CLOCKS):
        if ("/" in day, "." in day, ":" in clock) == ("/" in cell, "." in cell, ":" in cell):
            with suppress(ValueError):
                readings.add(datetime.strptime(cell, day + clock).replace(tzinfo=UTC))
    if len(readings) > 1:
        raise InvalidInput(
            f"{name}: {cell} can be read two ways; give --day-first or --month-first"
        )
    if not readings:
        raise InvalidInput(f"{name}: must be a date, such as 2027-03-01, not {cell!r:.60}")
    return readings.pop()


def _fact(reading: Reading, record: Record, said: Counter[str]) -> Found:
    own = {name: record[name] for name in _OWN if name in record}
    for name in _TIMES:
        if isinstance(when := own.get(name), str) and when:
            own[name] = _time(name, when.strip(), reading.day_first)
    rest = {name: value for name, value in record.items() if name not in (*_OWN, "metadata")}
    given = record.get("metadata") or {}
    metadata = (given if isinstance(given, dict) else {"metadata": given}) | rest
    tenant = tenant_of(reading, record)
    # A value that comes back later in the file is a new claim, and not the first one again.
    names = [fold(str(own.get(name))) for name in ("entity", "key")]
    content = digest(ascii([tenant, names, own.get("value"), own.get("valid_from")]))
    said[content] += 1
    return item("fact", tenant=tenant, metadata=metadata, external_id=str(said[content]), **own)
