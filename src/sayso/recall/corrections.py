"""Whether a speaker's new statement takes the place of an earlier one of theirs.

Two statements on one subject usually both hold. So one gives way only if it is denied, named as
the thing given up, or answers the very same question.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from sayso.core import limits
from sayso.recall.phrasing import FROM_NOW_ON, GIVING_UP, ROLE, pattern
from sayso.recall.wording import content, is_negative, plain

# How something is said, as opposed to what it is said of.
_FRAME = content(
    """
    prefer preference rather like love enjoy adore hate dislike stand fan use using want need decide
    decision agree choose chose chosen pick settle going went with switch move migrate replace drop
    push bump raise lower postpone reschedule got
    adopt stick stop start change let actually really now longer anymore day nowadays instead always
    never usually please team eat drink forward allowed update correction sorry meant mind plan
    """
) - content("go")
_GIVEN_UP = pattern(
    r"\b(?:instead of|rather than|, not|and not|over|(?:away )?from(?=.* to )"
    r"|replaced?(?=.* with )) (?P<what>.+?)(?= (?:to|with|for|in|on|now|because|from)\b|[,;!]|\.?$)"
)
_PURPOSE = pattern(r"(?:^| )(?:for|as (?:our|my|the)|when|on|in) (?P<what>.+?)(?=,|$| because\b)")
_CHOICE = pattern(
    r"(?:^|\b(?:i|we|let's|team|project|repo|always|never|don't)\b(?:'\w+)?(?: [\w'’]+){0,3}? )"
    r"(?:(?P<prefer>prefer|rather|(?<=d )like|want)"
    r"|(?P<decide>decided|decision|agreed|chose|picked|settled|go(?:ing)? with)"
    r"|use|using|uses|switch\w*|migrat\w+|(?<!\bi )mov(?:e|ed|ing) to)\b"
)
_LIKING = pattern(r"\b(?:like|love|enjoy|fan of|drink|eat)\b")
_CHANGED = "moved|changed|pushed|bumped|raised|lowered|postponed|rescheduled"
_OCCUPATION = pattern(rf"i(?:'m| am) (?:now )?an? {ROLE}")
_PREDICATE = pattern(
    r"^(?!(?:i|we|you|let)\b)(?P<subject>.+?) (?:now |has |have |was |got )*"
    rf"(?P<verb>is|are|{_CHANGED}|uses|runs|listens|lives|expires|must|starts)\b(?P<rest>.*)"
)
_AMOUNT = pattern(
    r"\S*\d\S*|\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|june|july|august|september|october"
    r"|november|december|one|two|three|four|five|six|seven|eight|nine|ten)\b"
)
_IN_ADDITION = pattern(r"\b(?:also|too|as well|additionally)\b")
_OWN = pattern(r"\b(?:i|we|my|our|let's|use)\b")
_SEVERAL = pattern(r"\b(?:and|or)\b")
_NAME = re.compile(r"(?<=\s)(?!I\b)[A-Z]")

_LONGEST_VALUE = 4
_ALIKE_VALUES = 0.4
_ALIKE_WORDS = 0.45
_MOSTLY_THE_SAME = 0.5


@dataclass(frozen=True)
class Statement:
    """`is_recent` means that it was said within the last few turns of the same thread."""

    text: str
    is_recent: bool = False


class _Parsed:
    def __init__(self, text: str) -> None:
        # No statement is learned longer than this, but one can be edited.
        text = FROM_NOW_ON.sub("", text[: limits.SUMMARY])
        given_up = _GIVEN_UP.search(text)
        self.text = text
        self.kept = text[: given_up.start()] + text[given_up.end() :] if given_up else text
        self.given_up = content(given_up["what"]) - _FRAME if given_up else frozenset()
        self.core = content(re.sub(r"\bgo with\b", "", self.kept)) - _FRAME
        self.is_negative = is_negative(self.kept)
        self.choice = _CHOICE.search(text)
        purposes = " ".join(found["what"] for found in _PURPOSE.finditer(_unsettled(self.kept)))
        self.purpose = content(purposes) - _FRAME
        self.value = self.core - self.purpose
        self.predicate = _PREDICATE.match(self.kept)

    @property
    def value_words(self) -> str:
        return self.words_for(self.value)

    def words_for(self, terms: frozenset[int]) -> str:
        return " ".join(word for word in self.kept.split() if content(word) & terms)

    def verb_is(self, kind: str) -> bool:
        return bool(self.choice and self.choice[kind])


def says_the_same(one: str, other: str) -> bool:
    if plain(one) == plain(other):
        return True
    first, second = _Parsed(one), _Parsed(other)
    return (
        bool(first.core)
        and (first.core, first.is_negative) == (second.core, second.is_negative)
        and bool(first.choice) == bool(second.choice)
        and _in_order(first) == _in_order(second)
    )


def overruled(
    text: str,
    earlier: Sequence[Statement],
    *,
    signalled: bool,
    likeness: Callable[[str, list[str]], Sequence[float]],
) -> list[int]:
    """Return the places of the statements that give way. `signalled` is a change of mind."""
    if _IN_ADDITION.search(text):
        return []
    new, olds = _Parsed(text), [_Parsed(each.text) for each in earlier]
    certain = [place for place, old in enumerate(olds) if _overrules(new, old, signalled)]
    if certain or not signalled or new.given_up:
        return certain
    overlaps = [len(new.core & old.core) / max(len(new.core | old.core), 1) for old in olds]
    if overlaps and max(overlaps) >= _MOSTLY_THE_SAME:
        place = overlaps.index(max(overlaps))
        if not _differ_in_subject(new, olds[place]):
            return [place]
    rivals = [place for place, old in enumerate(olds) if _is_same_choice(new, old)]
    if not rivals:
        return []
    alike = likeness(new.value_words, [olds[place].value_words for place in rivals])
    best, place = max(zip(alike, rivals, strict=True))
    if best >= _ALIKE_VALUES:
        return [place]
    same_sort = [
        place
        for place in rivals
        if bool(_NAME.search(new.kept)) == bool(_NAME.search(olds[place].kept))
        and new.verb_is("prefer") == olds[place].verb_is("prefer")
    ]
    return [place for place in same_sort if earlier[place].is_recent][:1]


def abandoned(what: str, earlier: Sequence[Statement]) -> list[int]:
    """Return the places of the statements that the speaker has, does or uses what they gave up."""
    words = content(what) - _FRAME
    return [
        place
        for place, old in enumerate(_Parsed(each.text) for each in earlier if words)
        if words <= old.core
        and not old.is_negative
        and _OWN.search(old.text)
        and not GIVING_UP.search(old.text)
        # "We use Jest and Cypress" is still half true.
        and not _SEVERAL.search(old.kept)
    ]


def reworded(
    text: str, earlier: Sequence[Statement], likeness: Callable[[str, list[str]], Sequence[float]]
) -> list[int]:
    """Return the place of a statement that differs in one word, for another of its kind."""
    new = _Parsed(text)
    swaps = {
        place: (new.words_for(new.core - old.core), old.words_for(old.core - new.core))
        for place, old in enumerate(_Parsed(each.text) for each in earlier)
        if new.core & old.core
        and len(new.core - old.core) == len(old.core - new.core) == 1
        and not (new.is_negative or old.is_negative or _IN_ADDITION.search(text))
        and not (new.predicate and old.predicate and _differ_in_subject(new, old))
        # One thing chosen for two purposes is no change.
        and not (new.choice and new.value and new.value == old.value)
    }
    alike = (place for place, (to, was) in swaps.items() if likeness(to, [was])[0] >= _ALIKE_WORDS)
    return list(islice(alike, 1))


def _overrules(new: _Parsed, old: _Parsed, signalled: bool) -> bool:
    if not (new.core and old.core) or _differ_in_subject(new, old):
        return False
    if new.is_negative != old.is_negative:
        is_withdrawn = signalled and new.is_negative and _is_taste(old) and new.core <= old.core
        return new.core == old.core or is_withdrawn
    if new.is_negative:
        return False
    if signalled and _OCCUPATION.match(new.text) and _OCCUPATION.match(old.text):
        return not old.core <= new.core
    if new.given_up and new.given_up <= old.core and not new.value <= old.value:
        is_reversed = bool(old.given_up) and old.given_up <= new.core
        is_related = _is_taste(old) or bool(new.core & old.core)
        if is_reversed or (signalled and is_related):
            return True
    if new.predicate and old.predicate:
        return _has_new_value(new.predicate, old.predicate, signalled)
    if signalled and _AMOUNT.search(new.kept) and _AMOUNT.search(old.kept):
        around, before = (content(_AMOUNT.sub("", each.kept)) - _FRAME for each in (new, old))
        if around and around == before:
            return True
    if new.choice and old.choice and new.purpose and new.purpose == old.purpose:
        is_final = any(new.verb_is(kind) and old.verb_is(kind) for kind in ("prefer", "decide"))
        return not new.value <= old.value and not old.value <= new.value and (signalled or is_final)
    return False


def _has_new_value(new: re.Match[str], old: re.Match[str], signalled: bool) -> bool:
    """Both have one subject. "The port is 80" gives way to another number, and not to "open"."""
    if content(new["rest"]) == content(old["rest"]):
        return False
    new_words, old_words = (content(_AMOUNT.sub("", each["rest"])) - _FRAME for each in (new, old))
    if _AMOUNT.search(new["rest"]) and _AMOUNT.search(old["rest"]):
        is_same_measure = new_words == old_words and new["verb"] == old["verb"]
        return is_same_measure or (signalled and (new_words <= old_words or old_words <= new_words))
    is_same_sort = bool(_NAME.search(new["rest"])) == bool(_NAME.search(old["rest"]))
    is_same_verb = new["verb"] == old["verb"] != "must" or new["verb"] in _CHANGED.split("|")
    return signalled and is_same_verb and is_same_sort and len(new_words ^ old_words) <= 3


def _differ_in_subject(new: _Parsed, old: _Parsed) -> bool:
    if new.predicate and old.predicate:
        return content(new.predicate["subject"]) != content(old.predicate["subject"])
    are_choices = _is_taste(new) and _is_taste(old)
    return bool(are_choices and new.purpose and old.purpose and not new.purpose & old.purpose)


def _is_same_choice(new: _Parsed, old: _Parsed) -> bool:
    return (
        bool(new.choice and old.choice)
        and not _SEVERAL.search(old.kept)
        and all(0 < len(each.value) <= _LONGEST_VALUE for each in (new, old))
        and not (new.is_negative or old.is_negative or _differ_in_subject(new, old))
        and not (new.value <= old.value or old.value <= new.value)
    )


def _is_taste(statement: _Parsed) -> bool:
    return bool(statement.choice or _LIKING.search(statement.text))


def _in_order(statement: _Parsed) -> list[frozenset[int]]:
    """Word order matters: "Ana reviews Bo's work" is not "Bo reviews Ana's work"."""
    return [found for word in statement.kept.split() if (found := content(word) & statement.core)]


def _unsettled(text: str) -> str:
    """In "settled on X" and "from now on", what follows is no purpose."""
    return re.sub(r"\b(settled|decided|agreed|standardi[sz]ed|now) on\b", r"\1", text)
