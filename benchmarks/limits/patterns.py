"""Find each regular expression in Sayso, and search for texts on which it is slower than linear.

The texts come from the pattern itself: a way to reach each of its repeats, and then more of that.
"""

import ast
import importlib
import pkgutil
import random
import re
import signal
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from re import _parser
from typing import Any, NamedTuple

import regex

import sayso
from sayso.core import limits
from sayso.core.patterns import _Deferred
from sayso.governance.masking import scanning
from sayso.governance.screening import languages, matching
from sayso.recall import attributes, extraction
from sayso.search import terms
from sayso.upkeep import likeness

SOURCE = Path(sayso.__file__).parent
LENGTH = 2_000
GROWTH = 4
# Quadratic time grows sixteenfold, and linear time fourfold.
TOO_MUCH = 9
NOTICEABLE_SECONDS = 0.0004
GIVE_UP_SECONDS = 10
LONG_REPEAT = 300

# These are not linear, and their callers give them no more than so many characters.
BOUNDED = {
    "recall.attributes._CLAUSE": attributes._LONGEST_SENTENCE,
    "recall.attributes._SAID_OF_IT": attributes._LONGEST_SENTENCE,
    "recall.corrections.GIVING_UP": limits.SUMMARY,
    "recall.corrections._AMOUNT": limits.SUMMARY,
    "recall.corrections._GIVEN_UP": limits.SUMMARY,
    "recall.corrections._PREDICATE": limits.SUMMARY,
    "recall.phrasing.OUTPUT": extraction._LONGEST_STATEMENT,
    "recall.phrasing.SETTING": extraction._LONGEST_STATEMENT,
    "search.terms._HUMP": terms._LONGEST_ANALYSED,
    "upkeep.likeness._NAME": likeness._LONGEST,
    "web.pages.audit._FORMULA": limits.NAME,
}
BOUNDED_SECONDS = 0.1

ANCHORED = {"match", "fullmatch"}
METHODS = {*ANCHORED, "search", "sub", "subn", "split", "findall", "finditer"}
SAMPLES = "aA1 \n\t.-_/\\\"'[<#é字"
CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


class Pattern(NamedTuple):
    name: str
    compiled: Any
    is_anchored: bool

    def run(self, text: str) -> object:
        return self.compiled.fullmatch(text) if self.is_anchored else self.compiled.findall(text)


class Repeat(NamedTuple):
    start: str
    unit: str

    def text(self, length: int) -> str:
        return f"{self.start}{self.unit * (length // len(self.unit))}\x01"


def every_pattern() -> list[Pattern]:
    found: dict[tuple[str, bool], Pattern] = {}
    for each in (*_in_source(), *_compiled_on_first_use()):
        found.setdefault((each.compiled.pattern, each.is_anchored), each)
    return list(found.values())


def slow_repeats(pattern: Pattern) -> Iterator[Repeat]:
    if longest := BOUNDED.get(pattern.name):
        texts = ((each, each.text(longest)) for each in repeats(pattern))
        return (each for each, text in texts if seconds(pattern.run, text) > BOUNDED_SECONDS)
    return (each for each in repeats(pattern) if is_superlinear(pattern.run, each, LENGTH))


def is_superlinear(run: Callable[[str], object], repeat: Repeat, length: int) -> bool:
    short = seconds(run, repeat.text(length))
    if short < NOTICEABLE_SECONDS or short >= GIVE_UP_SECONDS:
        return short >= GIVE_UP_SECONDS
    # Twice, since a collection of garbage can fall in either run.
    return all(
        seconds(run, repeat.text(GROWTH * length)) >= min(TOO_MUCH * short, GIVE_UP_SECONDS)
        for _ in range(2)
    )


def seconds(run: Callable[[str], object], text: str) -> float:
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    start = time.thread_time()
    signal.setitimer(signal.ITIMER_PROF, GIVE_UP_SECONDS)
    try:
        run(text)
    except KeyboardInterrupt:
        return GIVE_UP_SECONDS
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.thread_time() - start


def repeats(pattern: Pattern) -> list[Repeat]:
    found = {Repeat("", each): None for each in SAMPLES}
    # Python's own parser knows nothing of Unicode properties.
    source = re.sub(r"\\[pP]\{[^}]*\}|\\X", r"\\w", pattern.compiled.pattern)
    with warnings.catch_warnings(action="ignore"):  # Nor of operations on sets.
        tree = _parser.parse(source.removeprefix("(?V1)"), pattern.compiled.flags & re.VERBOSE)
    for seed in range(3):
        walk = _Walk(random.Random(seed))
        whole = walk.sample(tree, "")
        for start, unit in (*walk.reached, ("", whole[:-1])):
            units = (("", start + unit), ("", f"{start}{unit} "), ("", unit), (start, unit))
            found |= {Repeat(*each): None for each in units if each[1]}
    return list(found)


class _Walk:
    """Spells a text that a pattern might match, and notes how it came to each long repeat."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self.reached: list[tuple[str, str]] = []

    def sample(self, nodes: Any, before: str) -> str:
        text = ""
        for kind, value in nodes:
            text += self._node(str(kind), value, before + text)
        return text

    def _node(self, kind: str, value: Any, before: str) -> str:
        if kind == "LITERAL":
            return chr(value)
        if kind in ("ANY", "NOT_LITERAL"):
            return self._chance.choice("a ")
        if kind == "IN":
            return self._chance.choice(_members(value))
        if kind in ("BRANCH", "GROUPREF_EXISTS"):
            branches = value[1] if kind == "BRANCH" else filter(None, value[1:])
            return self._chance.choice([self.sample(each, before) for each in branches])
        if kind in ("SUBPATTERN", "ATOMIC_GROUP"):
            return self.sample(value[-1] if kind == "SUBPATTERN" else value, before)
        if kind.startswith("ASSERT"):
            inside = self.sample(value[1], before)
            return inside if kind == "ASSERT" and value[0] < 0 and not before else ""
        if kind.endswith("_REPEAT"):
            least, most, body = value
            unit = self.sample(body, before)
            self.reached += [(before, unit)] * (most > LONG_REPEAT)
            return unit * max(least, self._chance.randrange(2))
        return ""


def _members(items: Any) -> list[str]:
    listed, is_negated = [], False
    for kind, value in items:
        if str(kind) == "NEGATE":
            is_negated = True
        elif str(kind) == "CATEGORY":
            escape = CATEGORIES[str(value).rpartition("_")[2]]
            listed += re.findall(escape.upper() if "NOT" in str(value) else escape, SAMPLES)
        else:
            listed.append(chr(value if str(kind) == "LITERAL" else value[0]))
    return [each for each in SAMPLES if each not in listed] or ["a"] if is_negated else listed


def _in_source() -> Iterator[Pattern]:
    """Yield the patterns that modules and classes hold, and those written where they are used."""
    modules, used_by = {}, defaultdict(set)
    for found in pkgutil.walk_packages([str(SOURCE)], "sayso."):
        with suppress(ImportError):  # An adapter whose framework is not installed.
            module = importlib.import_module(found.name)
            modules[module] = list(_calls(ast.parse(Path(module.__file__).read_bytes())))
    for call in (each for calls in modules.values() for each in calls):
        used_by[ast.unparse(call.func.value).rpartition(".")[2]].add(call.func.attr)
    for module, calls in modules.items():
        place = module.__name__.removeprefix("sayso.")
        for name, value in vars(module).items():
            for compiled in _held_by(value, depth=4):
                is_anchored = bool(used_by[name]) and used_by[name] <= ANCHORED
                yield Pattern(f"{place}.{name}", compiled, is_anchored)
        for call in calls:
            if ast.unparse(call.func.value) in ("re", "regex"):
                with suppress(NameError):  # It is made of the function's own variables.
                    source = eval(ast.unparse(call.args[0]), vars(module))
                    compiled = eval(ast.unparse(call.func.value)).compile(source)
                    yield Pattern(f"{place}:{call.lineno}", compiled, call.func.attr in ANCHORED)


def _calls(tree: ast.AST) -> Iterator[Any]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in METHODS:
            yield node


def _held_by(value: Any, depth: int) -> Iterator[Any]:
    if isinstance(value, _Deferred):
        yield re.compile(value.pattern, value.flags)
    elif isinstance(value, re.Pattern | regex.Pattern):
        yield from [value] if isinstance(value.pattern, str) else []
    elif depth:
        if str(getattr(value, "__module__", "")).startswith("sayso") and hasattr(value, "__dict__"):
            value = dict(vars(value))
        if isinstance(value, dict | list | tuple):
            for each in value.values() if isinstance(value, dict) else value:
                yield from _held_by(each, depth - 1)


def _compiled_on_first_use() -> Iterator[Pattern]:
    for finder in (scanning._KEY_BLOCK, scanning._ISSUED, *scanning._BY_CONTEXT):
        yield Pattern(f"masking {finder.pattern:.30}", re.compile(finder.pattern, re.ASCII), False)
    yield Pattern("masking._UNFILLED", re.compile(scanning._UNFILLED), False)
    yield Pattern("masking._EXPRESSION", re.compile(scanning._EXPRESSION), True)
    for *_, source in (*matching._MARKUP, *languages.UNSPACED, (matching._run_together().pattern,)):
        yield Pattern(f"screening {source:.30}", re.compile(source), False)
    for phrase in {each for phrases in matching._by_opener().values() for each in phrases}:
        yield Pattern(f"screening {phrase.openers:.30}", matching._pattern(phrase), False)
