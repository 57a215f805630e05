"""What a question or a passage says about time. The words are English; digits work anywhere."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sayso.core.times import to_datetime, to_micros

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?:19|20)\d\d"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_THEN_YEAR = rf"(?:\.?,?\s{{0,2}}(?:of\s)?(?P<year>{_YEAR}))"
_LEAD = r"(?:in|during|of|since|early|late|mid|last|this|around|before|after|by)[\s-]"

# Most exact first: each takes its text out of the question.
_DATES = [
    re.compile(rf"(?<![\w.-])(?:{pattern})(?!\w)", re.IGNORECASE)
    for pattern in (
        rf"(?P<year>{_YEAR})[-/](?P<month>[01]?\d)(?:[-/](?P<day>[0-3]?\d))?",
        rf"(?P<day>[0-3]?\d)(?P<mark>[./-])(?P<month>[0-3]?\d)(?P=mark)(?P<year>{_YEAR})",
        rf"{_DAY}\s(?:of\s)?(?P<month>{_MONTH}){_THEN_YEAR}?",
        rf"(?P<month>{_MONTH})\.?\s(?:the\s)?{_DAY}{_THEN_YEAR}?",
        rf"(?P<month>{_MONTH}){_THEN_YEAR}",
        rf"{_LEAD}(?P<month>{_MONTH})",
        rf"(?:{_LEAD}|(?:spring|summer|autumn|fall|winter|year)\s)(?P<year>{_YEAR})",
    )
]
_MAY_NAME_DATE = re.compile(rf"\d|\b(?:{'|'.join(_MONTHS)})", re.IGNORECASE)
_RELATIVE = re.compile(r"\b(today|yesterday|(?:last|this) week)\b", re.IGNORECASE)

_ASKS_WHEN = re.compile(
    r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date|time)\b", re.IGNORECASE
)
_TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:last|next|this|past|other) (?:night|morning|day|week|weekend|month|year|spring|summer"
    r"|autumn|fall|winter|mon|tue|tues|wed|thu|thurs|fri|sat|sun)|days|weeks|months|years"
    rf"|(?!may|mar\b)(?:{_MONTH})|in may|{_YEAR}|\d\d?:\d\d|\d\d? ?[ap]m)\b"
)


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to `stop`, in microseconds."""

    start: int
    stop: int


@dataclass(frozen=True, slots=True)
class NamedDate:
    """A date as a question gave it. With no `year` it comes round every year."""

    words: str
    year: int | None
    month: int | None
    day: int | None
    days: int = 1

    def periods(self, earliest: int, latest: int) -> Iterator[Period]:
        first, last = to_datetime(earliest).year, to_datetime(latest).year
        for year in [self.year] if self.year else range(max(first, last - 50), last + 1):
            with suppress(ValueError, OverflowError):  # No such day, in this year or in any.
                yield self._period(year)

    def _period(self, year: int) -> Period:
        start = datetime(year, self.month or 1, self.day or 1, tzinfo=UTC)
        if self.day:
            stop = start + timedelta(days=self.days)
        elif self.month:
            stop = (start + timedelta(days=31)).replace(day=1)
        else:
            stop = start.replace(year=year + 1)
        return Period(to_micros(start), to_micros(stop))


def named_dates(query: str, now: int) -> list[NamedDate]:
    found: list[NamedDate] = []
    for pattern in _DATES if _MAY_NAME_DATE.search(query) else ():
        found += [date for match in pattern.finditer(query) for date in _readings(match)]
        query = pattern.sub(" ", query)
    today = to_datetime(now)
    for words in _RELATIVE.findall(query.lower()):
        back, days = {
            "today": (0, 1),
            "yesterday": (1, 1),
            "this week": (today.weekday(), 7),
            "last week": (today.weekday() + 7, 7),
        }[words]
        start = today - timedelta(days=back)
        found.append(NamedDate(words, start.year, start.month, start.day, days))
    return found[:8]


def asks_when(query: str) -> bool:
    return bool(_ASKS_WHEN.search(query))


def tells_time(text: str) -> bool:
    return bool(_TELLS_TIME.search(text.lower()))


def _readings(match: re.Match[str]) -> list[NamedDate]:
    parts = match.groupdict()
    year, day = (int(parts[name]) if parts.get(name) else None for name in ("year", "day"))
    month = None
    if written := parts.get("month"):
        month = int(written) if written.isdigit() else _MONTHS.index(written[:3].casefold()) + 1
    readings = [NamedDate(match[0], year, month, day)]
    # 01/02/2024 is January to some and February to others; a dotted date is always day first.
    if parts.get("mark") in ("/", "-"):
        readings.append(NamedDate(match[0], year, day, month))
    return readings
