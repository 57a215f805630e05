"""Storing turns, and then learning and summarising. The turns are kept whatever else fails."""

from collections.abc import Sequence
from dataclasses import replace

from sayso.core.errors import Unavailable
from sayso.core.inputs import TurnInput
from sayso.core.recall_records import Strictness
from sayso.core.records import Receipt
from sayso.memory import threads
from sayso.memory.session import Session
from sayso.recall import compaction, learning
from sayso.recall.presets import Preset
from sayso.recall.proposals import Reach


def reach_of(learn: bool | Strictness) -> Reach:
    return Reach[learn.upper()] if isinstance(learn, str) else Reach.BALANCED


def capture(
    session: Session,
    thread: str,
    turns: Sequence[TurnInput],
    *,
    learn: bool | Strictness,
    preset: Preset,
    embed: bool,
) -> list[Receipt]:
    receipts, added = threads.extend(session, thread, turns, embed=embed)
    if not (learn and added):
        return receipts
    try:
        warnings = learning.learn(session, added, reach_of(learn), embed=embed)
        # A bulk load leaves the summary to the thread's next turn.
        if embed:
            warnings += compaction.compact_if_due(session, added[-1], preset)
    except Unavailable as error:
        warnings = [f"{error} The turn is stored, but nothing may have been learned from it."]
    last = receipts[-1]
    return [*receipts[:-1], replace(last, warnings=list(dict.fromkeys(last.warnings + warnings)))]
