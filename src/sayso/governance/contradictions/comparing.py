"""Compare notes by their readings. Only readings of one topic are compared, so that an index of
topics finds every contradiction."""

from itertools import islice

from sayso.core.names import digest
from sayso.governance.contradictions.readings import read
from sayso.governance.contradictions.sentences import statements
from sayso.governance.contradictions.stances import Reading

MOST_TOPICS = 4


def contradiction(one: str, other: str) -> str | None:
    """Return "negation", "preference", "number", "date" or "value" if the notes contradict."""
    ours, theirs = _readings(one), _readings(other)
    for reading in ours:
        rivals = [each for each in theirs if each.topic == reading.topic]
        if rivals and all(reading.stance.excludes(rival.stance) for rival in rivals):
            alike = (each for each in ours if each.topic == reading.topic)
            if all(each.stance.excludes(rival.stance) for each in alike for rival in rivals):
                return reading.kind
    return None


def stances_of(text: str) -> dict[str, str]:
    """Return up to four topics, each with its stance, as digests. Contraries differ on one."""
    said: dict[str, str] = {}
    for reading in _readings(text):
        topic = digest(*reading.topic, size=8)
        said[topic] = digest(said.get(topic, ""), repr(reading.stance), size=4)
    return said


def _readings(text: str) -> list[Reading]:
    readings = (reading for words in statements(text) for reading in read(words))
    return list(islice(readings, MOST_TOPICS))
