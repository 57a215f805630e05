"""What two versions of a text differ in, by line and by word."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from sayso.core.aligning import Alignment
from sayso.web.highlighting import UNSPACED, Pieces

_WORD_OR_NOT = re.compile(rf"[^\W{UNSPACED}]+|.", re.DOTALL)
_CONTEXT_LINES = 3
_MOST_LINES = 2_000
# Comparing takes time with the square of the length.
_LONGEST_COMPARED = 4_000


@dataclass(frozen=True)
class Line:
    change: Literal["same", "removed", "added", "gap"]
    pieces: Pieces


def differences(old: str, new: str) -> list[Line]:
    """Compare two texts by line, and each pair of changed lines by word."""
    before, after = old.splitlines(), new.splitlines()
    lines: list[Line] = []
    for group in Alignment(before, after).get_grouped_opcodes(_CONTEXT_LINES):
        lines += [Line("gap", [("⋯", False)])] if lines else []
        for change, start, stop, new_start, new_stop in group:
            gone, come = before[start:stop], after[new_start:new_stop]
            if change == "equal":
                lines += [Line("same", [(text, False)]) for text in gone]
            elif len(lines) < _MOST_LINES:
                lines += _changed(gone[:_MOST_LINES], come[:_MOST_LINES])
    if len(lines) >= _MOST_LINES:
        lines[_MOST_LINES:] = [Line("gap", [("The rest is not shown.", False)])]
    return lines


def _changed(gone: list[str], come: list[str]) -> list[Line]:
    pairs = [_by_word(old, new) for old, new in zip(gone, come, strict=False)]
    removed = [old for old, _ in pairs] + [[(text, False)] for text in gone[len(pairs) :]]
    added = [new for _, new in pairs] + [[(text, False)] for text in come[len(pairs) :]]
    return [Line("removed", each) for each in removed] + [Line("added", each) for each in added]


def _by_word(old: str, new: str) -> tuple[Pieces, Pieces]:
    if len(old) + len(new) > _LONGEST_COMPARED:
        return [(old, False)], [(new, False)]
    before, after = _WORD_OR_NOT.findall(old), _WORD_OR_NOT.findall(new)
    matcher = SequenceMatcher(str.isspace, before, after)
    if matcher.ratio() < 0.5:
        return [(old, False)], [(new, False)]
    steps = matcher.get_opcodes()
    return (
        [("".join(before[i:j]), change != "equal") for change, i, j, _, _ in steps if j > i],
        [("".join(after[i:j]), change != "equal") for change, _, _, i, j in steps if j > i],
    )
