"""For each topic in each place, the newest notes on it: among them a new one may find its contrary.

A note is listed as `id:stance`, so that those which agree with the new one need not be read.
"""

from collections.abc import Iterable, Mapping
from functools import cache

from sqlalchemy import bindparam

from sayso.journal.ledger import Ledger, of_tenant
from sayso.memory.rows import Place
from sayso.store.prepared import Prepared, is_among, upsert
from sayso.store.tables import topics

# This bounds the work of one write.
_NOTES_PER_TOPIC = 12

_ON_TOPICS = Prepared(
    of_tenant(topics, topics.c.topic, topics.c.notes).where(is_among(topics.c.topic, "topics"))
)
_DROP = Prepared(
    topics.delete().where(
        topics.c.tenant == bindparam("tenant"), topics.c.topic == bindparam("topic")
    )
)


def placed(place: Place, stances: Mapping[str, str]) -> dict[str, str]:
    """Turn a note's stances by topic into its stances by key."""
    return {place.identity("topic", topic)[:20]: stance for topic, stance in stances.items()}


class Topics:
    """One transaction's use of the lists, which `save` writes back. Stances are by key."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lists: dict[str, list[str]] = {}
        self._changed: set[str] = set()

    def load(self, keys: Iterable[str]) -> None:
        if new := {key for key in keys if key not in self._lists}:
            found = dict(self._ledger.fetch(_ON_TOPICS, topics=new))
            self._lists |= {key: found.get(key, "").split() for key in new}

    def differing(self, stances: Mapping[str, str]) -> list[str]:
        """Return the ids of the notes that take another stance on one of these topics."""
        self.load(stances)
        listed = (
            each.partition(":")[0]
            for key, stance in stances.items()
            for each in self._lists[key]
            if not each.endswith(stance)
        )
        return list(dict.fromkeys(listed))

    def add(self, note_id: str, stances: Mapping[str, str]) -> None:
        self.remove(note_id, stances)
        for key, stance in stances.items():
            self._lists[key] = [*self._lists[key], f"{note_id}:{stance}"][-_NOTES_PER_TOPIC:]

    def remove(self, note_id: str, stances: Mapping[str, str]) -> None:
        self.load(stances)
        self._changed.update(stances)
        for key in stances:
            self._lists[key] = [each for each in self._lists[key] if not each.startswith(note_id)]

    def save(self) -> None:
        ledger = self._ledger
        rows = [
            {"tenant": ledger.tenant, "topic": key, "notes": " ".join(self._lists[key])}
            for key in sorted(self._changed)
        ]
        if kept := [row for row in rows if row["notes"]]:
            ledger.change(_setting(ledger.connection.dialect.name), kept)
        if emptied := [row for row in rows if not row["notes"]]:
            ledger.change(_DROP, emptied)


@cache
def _setting(dialect: str) -> Prepared:
    insert = upsert(dialect, topics)
    notes = {"notes": insert.excluded.notes}
    return Prepared(insert.on_conflict_do_update(index_elements=topics.primary_key, set_=notes))
