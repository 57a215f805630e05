"""Search each regular expression and each parser for input on which it is slower than linear.

    python3 run.py python -m benchmarks.limits.slow_inputs [SEED]

A parser is given each of its pieces over and over, and random series of them. It prints what it
finds, and the status is 1 if that is anything.
"""

import random
import sys
from collections.abc import Iterator
from contextlib import suppress

import sayso
from benchmarks.limits import patterns
from benchmarks.limits.parsers import PARSERS, Parser
from benchmarks.limits.patterns import Repeat

LENGTH = 5_000
SERIES = 30
# Time that grows too fast only up to some bound, such as the length of a part, is still linear.
CONFIRMED_AT = 25_000


def slow_repeats(parser: Parser, chance: random.Random) -> Iterator[Repeat]:
    def run(text: str) -> None:
        with suppress(sayso.SaysoError):
            parser.run(text)

    series = (Repeat(parser.text(chance, 2), parser.text(chance, 3)) for _ in range(SERIES))
    for repeat in (*(Repeat("", piece) for piece in parser.pieces), *series):
        if all(patterns.is_superlinear(run, repeat, length) for length in (LENGTH, CONFIRMED_AT)):
            yield repeat


def main(seed: str = "0") -> int:
    every_pattern, chance = patterns.every_pattern(), random.Random(seed)
    searches = [(each.name, patterns.slow_repeats(each)) for each in every_pattern]
    searches += [(name, slow_repeats(parser, chance)) for name, parser in PARSERS.items()]
    found = 0
    for name, search in searches:
        if repeat := next(search, None):
            found += 1
            print(f"{name}: {repeat.start!a}, and then {repeat.unit!a} many times", flush=True)
    print(f"{found} slow among {len(every_pattern)} patterns and {len(PARSERS)} parsers")
    return int(found > 0)


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:]))
