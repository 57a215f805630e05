"""Which lines two versions of a text share. Difflib alone is quadratic, or worse, in their number.

Long versions are first pinned together at the lines that each has just once, as in a patience
diff. Difflib then gets only the short stretches in between.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

Lines = Sequence[str]

_PAIRS_FOR_DIFFLIB = 40_000
# A line that recurs may be the only one of its kind in a stretch, so stretches are pinned again.
_ROUNDS = 4


class Alignment(SequenceMatcher[str]):
    """Gives opcodes as difflib does. A long stretch with nothing to pin counts as replaced."""

    def __init__(self, old: Lines, new: Lines) -> None:
        super().__init__()
        self._runs: list[Match] = []
        for i, j in _shared(old, new, 0, 0, _ROUNDS):
            last = self._runs[-1] if self._runs else None
            if last and (last.a + last.size, last.b + last.size) == (i, j):
                self._runs[-1] = Match(last.a, last.b, last.size + 1)
            else:
                self._runs.append(Match(i, j, 1))
        self._runs.append(Match(len(old), len(new), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._runs


def unified_diff(old: Lines, new: Lines, old_name: str, new_name: str) -> Iterator[str]:
    for number, group in enumerate(Alignment(old, new).get_grouped_opcodes()):
        if number == 0:
            yield from (f"--- {old_name}\n", f"+++ {new_name}\n")
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@\n"
        for change, start, stop, new_start, new_stop in group:
            yield from (f"{' ' if change == 'equal' else '-'}{line}" for line in old[start:stop])
            if change != "equal":
                yield from (f"+{line}" for line in new[new_start:new_stop])


def _span(start: int, stop: int) -> str:
    length = stop - start
    return str(stop) if length == 1 else f"{start + bool(length)},{length}"


def _shared(old: Lines, new: Lines, i: int, j: int, rounds: int) -> Iterator[tuple[int, int]]:
    """Yield the places of shared lines in order, where the stretches start at `i` and `j`."""
    if not (old and new):
        return
    if len(old) * len(new) <= _PAIRS_FOR_DIFFLIB:
        for run in SequenceMatcher(None, old, new).get_matching_blocks():
            yield from ((i + run.a + step, j + run.b + step) for step in range(run.size))
        return
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    yield from ((i + step, j + step) for step in range(head))
    if rounds:
        a = b = head
        for x, y in _pins(old[head:old_end], new[head:new_end]):
            yield from _shared(old[a : head + x], new[b : head + y], i + a, j + b, rounds - 1)
            yield i + head + x, j + head + y
            a, b = head + x + 1, head + y + 1
        yield from _shared(old[a:old_end], new[b:new_end], i + a, j + b, rounds - 1)
    yield from ((i + old_end + step, j + new_end + step) for step in range(tail))


def _alike(old: Lines, new: Lines) -> int:
    differing = (n for n, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _pins(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """Return the longest series of lines that each side has once, and both in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: y for y, line in enumerate(new) if in_new[line] == 1 and in_old[line] == 1}
    ends: list[int] = []
    earlier: dict[int, tuple[int, int | None]] = {}
    for x, line in enumerate(old):
        if (y := places.get(line)) is not None:
            length = bisect_left(ends, y)
            earlier[y] = x, ends[length - 1] if length else None
            ends[length : length + 1] = [y]
    pins = []
    y = ends[-1] if ends else None
    while y is not None:
        x, before = earlier[y]
        pins.append((x, y))
        y = before
    return pins[::-1]
