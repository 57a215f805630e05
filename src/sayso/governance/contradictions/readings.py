"""Read a statement in up to two ways: as a yes or no, and as giving one value."""

from collections.abc import Iterator

from sayso.governance.contradictions import vocabulary as known
from sayso.governance.contradictions.quantities import read_amount, read_date, subject
from sayso.governance.contradictions.sentences import Word, looks_past, past, stem
from sayso.governance.contradictions.stances import Name, Polarity, Reading

_LONGEST_NAME = 3
_TASTES = frozenset(known.OPPOSITE_TASTES.values())
_MAY_NEGATE = known.NEGATIONS | {"stopped", "quit"}
_MAY_OPPOSE = {*known.OPPOSITE_ORDERS, *known.OPPOSITE_STATES, *known.OPPOSITE_VERBS, "failed"}


def read(statement: list[Word]) -> Iterator[Reading]:
    words = [word.text for word in statement]
    main = next((at for at, word in enumerate(words) if word in known.SUBORDINATORS), len(words))
    negations = [at for at in range(main) if words[at] in _MAY_NEGATE and _negates(words, at)]
    if len(negations) > 1 or main == 0:
        return
    yield _read_polarity(words, main, negations)
    if negations:
        return
    head = words[:main]
    reading = (
        _read_ranking(head) or read_date(head) or read_amount(head) or _read_name(statement[:main])
    )
    if reading:
        yield reading._replace(topic=(*reading.topic, *map(stem, words[main:])))


def _negates(words: list[str], at: int) -> bool:
    word, after = words[at], "".join(words[at + 1 : at + 2])
    if word in ("stopped", "quit"):
        return after.endswith("ing")
    if word == "no":
        # "Users with no licence" and "no 5" deny nothing.
        return at > 0 and words[at - 1] not in known.PREPOSITIONS and not after.isdigit()
    # "Files not in git are lost" has its verb still to come.
    is_attribute = word == "not" and at > 0 and words[at - 1] != "is" and "is" in words[at:]
    return word in known.NEGATIONS and not is_attribute


def _read_polarity(words: list[str], main: int, negations: list[int]) -> Reading:
    kept = [word for at, word in enumerate(words) if at not in negations]
    is_opposite = False
    for at in range(main - len(negations)):
        if kept[at] in _MAY_OPPOSE and (positive := _opposite(kept, at)):
            kept[at], is_opposite = positive, True
            break
    topic = []
    for before, word, after in zip(["", *kept], kept, [*kept[1:], ""], strict=False):
        if (word == "did" and after) or (word == "is" and after == "like"):
            continue
        topic.append(past(word) if before == "did" else stem(word))
    kind = "preference" if "like" in kept or "prefer" in kept else "negation"
    return Reading(kind, ("<yes or no>", *topic), Polarity(is_opposite, bool(negations)))


def _opposite(words: list[str], at: int) -> str | None:
    word = words[at]
    if at == 0:
        return known.OPPOSITE_ORDERS.get(word)
    if words[at - 1] == "is":
        # "Is off on Monday" is no switch, but "is off" is.
        is_switch = word in ("off", "down") and at + 1 < len(words)
        if is_switch and words[at + 1] not in ("in", "for", "by"):
            return None
        return known.OPPOSITE_STATES.get(word) or known.OPPOSITE_VERBS.get(word)
    if word == "failed" and words[at - 1][-1].isdigit():
        return "passed"
    return known.OPPOSITE_VERBS.get(word)


def _read_ranking(words: list[str]) -> Reading | None:
    if "prefer" in words:
        at = words.index("prefer")
        options = words[at + 1 :]
        link = next((word for word in ("over", "than", "to") if word in options[1:-1]), None)
        if link is None:
            return _read_taste(words, at)
        split = options.index(link, 1)
        return _ranked("preference", words[: at + 1], options[:split], options[split + 1 :])
    for at in range(2, len(words) - 2):
        if words[at] in known.COMPARATIVES and (words[at - 1], words[at + 1]) == ("is", "than"):
            return _ranked("value", [words[at]], words[: at - 1], words[at + 2 :])
    return None


def _ranked(kind: str, frame: list[str], winner: list[str], rest: list[str]) -> Reading:
    """`rest` is the loser, and then any setting: "tabs over spaces in Go"."""
    stop = next(
        (at for at, word in enumerate(rest) if at and word in known.PREPOSITIONS), len(rest)
    )
    first, second = (" ".join(stem(word) for word in each) for each in (winner, rest[:stop]))
    topic = ("<ranking>", *map(stem, frame), *sorted((first, second)), *map(stem, rest[stop:]))
    return Reading(kind, topic, Polarity(is_opposite=first > second))


def _read_taste(words: list[str], verb: int) -> Reading | None:
    taste = "".join(words[verb + 1 : verb + 2])
    if taste not in known.OPPOSITE_TASTES and taste not in _TASTES:
        return None
    plain = [*words[: verb + 1], known.OPPOSITE_TASTES.get(taste, taste), *words[verb + 2 :]]
    return Reading("preference", ("<taste>", *map(stem, plain)), Polarity(taste not in _TASTES))


def _read_name(statement: list[Word]) -> Reading | None:
    """Read "Sana lives in Lisbon" or "the default branch is main"."""
    words = [word.text for word in statement]
    for at in range(max(1, len(words) - 1 - _LONGEST_NAME), len(words) - 1):
        before, value = words[:at], statement[at + 1 :]
        is_name = all(word.is_capitalised for word in value)
        if known.SINGLE_RELATIONS.get(before[-1]) == words[at]:
            fits = is_name and len(before) > 1
        else:
            fits = words[at] == "is" and _is_single(subject(before), value, is_name)
        if fits:
            stance = Name(tuple(words[at + 1 :]), is_name)
            return Reading("value", (*subject(before), words[at], "<name>"), stance)
    return None


def _is_single(attribute: tuple[str, ...], value: list[Word], is_name: bool) -> bool:
    if _MODIFIERS.isdisjoint(attribute[-3:-1]):
        return is_name and attribute[-1] in _ATTRIBUTES and not _is_nationality(value[0].text)
    word = value[0].text
    is_remark = word in known.REMARKS or looks_past(word) or word.endswith(("ing", "able", "ly"))
    return is_name or (len(value) == 1 and not is_remark)


def _is_nationality(word: str) -> bool:
    """Tell "her manager is Danish" from "her manager is Dana"."""
    return len(word) > 4 and word.endswith(("ish", "ese", "ian", "can", "man", "nch", "tch"))


_ATTRIBUTES = frozenset(map(stem, known.SINGLE_ATTRIBUTES))
_MODIFIERS = frozenset(map(stem, known.SINGLE_MODIFIERS))
