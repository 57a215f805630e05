"""Notes with the same words, of which a revocation shows that one would have absorbed another.

Two that are live now meet by their identity. One that has expired holds none, but what it added
to a note while both were live would still be there.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sayso.core.enums import Kind, Status
from sayso.journal.ledger import of_tenant
from sayso.memory.change import Change
from sayso.memory.replay import Act, in_order, is_standing, replay
from sayso.memory.rows import active_identity
from sayso.store.tables import Row, memories

_ACTIVE_NOTES = of_tenant(memories, memories.c.id, memories.c.text).where(
    memories.c.kind == Kind.NOTE.value, memories.c.status == Status.ACTIVE.value
)


class Life(NamedTuple):
    """Notes that are one, with all their versions in order."""

    family: list[Row]
    history: list[Row]

    @property
    def sayings(self) -> list[Row]:
        """Return the standing versions in which a writer said the words, first or again."""
        said = (each for each in self.history if each["claim"] or each["step"] == 1)
        return [each for each in said if is_standing(each) and each["act"] != Act.REBUILD]


def wording(row: Row, state: Row | None) -> str | None:
    """Return the identity of an active note, expired or not. Those of peers follow other rules."""
    is_active = state and state["status"] == Status.ACTIVE
    if state and is_active and row["kind"] == Kind.NOTE and not row["ticks"]:
        return active_identity({**row, **state})
    return None


def expired_notes(change: Change, texts: set[str]) -> list[Row]:
    expired = change.ledger.execute(_ACTIVE_NOTES.where(memories.c.expires_at <= change.now))
    ids = [note_id for note_id, text in expired.all() if text.strip() in texts]
    return change.ledger.find_all(memories.c.id, ids)


def joined(lives: Iterable[Life], text: str) -> list[Life]:
    """Join those of which one was said while another was live."""
    done: list[Life] = []
    for life in sorted((each for each in lives if each.sayings), key=_birth):
        # Each could only have been absorbed by the one before, since two are never live at once.
        while done and _overlap(done[-1], life, text):
            earlier = done.pop()
            life = Life(earlier.family + life.family, in_order(earlier.history + life.history))
        done.append(life)
    return done


def _birth(life: Life) -> int:
    return int(life.sayings[0]["clock"])


def _overlap(earlier: Life, later: Life, text: str) -> bool:
    born = later.sayings[0]
    since = (each for each in earlier.sayings if each["clock"] > born["clock"])
    return _absorbs(earlier, born, text) or any(_absorbs(later, each, text) for each in since)


def _absorbs(life: Life, saying: Row, text: str) -> bool:
    then = replay(Kind.NOTE, [v for v in life.history if v["clock"] <= saying["clock"]]).state
    if then is None or not then["status"] == saying["status"] == Status.ACTIVE:
        return False
    return bool(then["expires_at"] > saying["made_at"] and then["text"].strip() == text)
