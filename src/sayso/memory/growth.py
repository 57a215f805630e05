"""How the readable memories have come to be, day by day."""

from collections import Counter

from sayso.core.enums import Kind
from sayso.core.insight_records import Growth
from sayso.core.times import DAY, to_datetime
from sayso.memory.counting import readable_counts
from sayso.memory.view import View


def growth(view: View, days: int) -> Growth:
    counts, added = dict.fromkeys(map(str, Kind), 0), Counter[str]()
    for kind, _, count, day in readable_counts(view, by_day=True):
        counts[kind] += count
        if day is not None and day > view.now // DAY - days:
            added[to_datetime(day * DAY).date().isoformat()] += count
    return Growth(counts=counts, added=dict(sorted(added.items())))
