"""Times are aware datetimes at the doors and microseconds since 1970 (UTC) inside."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta

Clock = Callable[[], datetime]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

DAY = 86_400 * 10**6

# Later than any datetime, so "never expires" needs no special case in a comparison.
FOREVER = 2**58


def system_clock() -> datetime:
    return datetime.now(UTC)


def to_utc(moment: datetime | date | str) -> datetime:
    """Read a time that names no zone as UTC, and a bare date as its midnight."""
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment.strip())
    elif not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def to_micros(moment: datetime | str) -> int:
    return (to_utc(moment) - _EPOCH) // _MICROSECOND


def optional_micros(moment: datetime | str | None) -> int | None:
    return None if moment is None else to_micros(moment)


def to_datetime(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def optional_datetime(micros: int | None) -> datetime | None:
    return None if micros is None or micros >= FOREVER else to_datetime(micros)
