"""Find secrets by their shape or by what stands before them."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sayso.governance.masking.issued import SHAPES
from sayso.governance.masking.judging import (
    LONGEST_VALUE,
    PASSWORD,
    is_jumbled,
    is_stand_in,
    kind_of_name,
    looks_secret,
)


class Masked(NamedTuple):
    """Text without its secrets, and their kinds, each once."""

    text: str
    kinds: tuple[str, ...]


class _Finder(NamedTuple):
    """A pattern with a group `secret`. It runs only if the lowered text holds one of `clues`."""

    clues: tuple[str, ...]
    pattern: str
    kind: Callable[[re.Match[str]], str | None]


def mask(text: str) -> Masked:
    """Replace each secret with a marker such as `[masked GitHub token]`. Idempotent."""
    kinds: dict[str, None] = {}
    # A marker can give its neighbour the boundary that it lacked.
    for _ in range(_MOST_PASSES):
        before, text = text, _mask_once(text, kinds)
        if text == before:
            break
    return Masked(text, tuple(kinds))


def _mask_once(text: str, kinds: dict[str, None]) -> str:
    lowered = text.lower()
    if "private" in lowered:
        text = _replace(text, _KEY_BLOCK, kinds)
    if _LONG_RUN.search(text):
        text = _replace(text, _ISSUED, kinds)
    for finder in _BY_CONTEXT:
        if any(map(lowered.__contains__, finder.clues)):
            text = _replace(text, finder, kinds)
    return text


def _replace(text: str, finder: _Finder, kinds: dict[str, None]) -> str:
    pattern = _compiled(finder.pattern)
    pieces = []
    copied = position = 0
    while match := pattern.search(text, position):
        start, position = match.span("secret")
        if _MARKER not in match["secret"] and (kind := finder.kind(match)):
            pieces += [text[copied:start], f"{_MARKER} {kind}]"]
            kinds[kind] = None
            copied = position
        elif position - start < _SHORT_VALUE:
            # What was taken for a value may be the name of the next one.
            position = max(start, match.start() + 1)
    return "".join([*pieces, text[copied:]])


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _issuer(match: re.Match[str]) -> str | None:
    token = match["secret"]
    if _compiled(_UNFILLED).search(token) or _is_inside_encoded_data(match):
        return None
    return next(kind for kind, group in _GROUPS.items() if match[group])


def _is_inside_encoded_data(match: re.Match[str]) -> bool:
    """URL-safe base64 has `-` and `_`, after which a short prefix turns up by chance."""
    before = match.string[max(match.start() - _ENCODED_RUN, 0) : match.start()]
    return bool(_compiled(rf"[\w-]{{{_ENCODED_RUN}}}").fullmatch(before)) and is_jumbled(before)


def _in_url(match: re.Match[str]) -> str | None:
    return None if is_stand_in(match["secret"].replace("/", "+")) else PASSWORD


def _in_header(match: re.Match[str]) -> str | None:
    return "credentials" if looks_secret(match["secret"]) else None


def _assigned(match: re.Match[str]) -> str | None:
    name, value = match["name"], match["secret"]
    kind = kind_of_name(name)
    if kind is None:
        return None
    is_literal = match["quote"] or (name.isupper() and match["sign"] == "=")
    may_be_code = not is_literal or match["quote"] == "`"
    if may_be_code and _is_code(value, match.string[match.end() : match.end() + 1]):
        return None
    if kind == PASSWORD:
        # Between quotes or in an environment file, even a plain word is the password.
        plain = r"[a-z][\w -]{11,}" if "phrase" in name.lower() else r"[A-Za-z]{6,}"
        is_word = is_literal and _compiled(plain).fullmatch(value)
        return kind if looks_secret(value) or (is_word and not is_stand_in(value)) else None
    if name.lower() in ("token", "secret") and not _is_unbroken(value):
        return None
    is_word = name.isupper() and is_literal and _compiled(r"[a-z]{12,}").fullmatch(value)
    is_secret = looks_secret(value) or (is_word and not is_stand_in(value))
    return kind if len(value) >= _SHORTEST_KEY and is_secret else None


def _is_unbroken(value: str) -> bool:
    """Tell a random value from a name such as `prod-db-2024`, where a vague word precedes it."""
    return _compiled(r"[^\s_.-]{12}").search(value) is not None


def _is_code(value: str, following: str) -> bool:
    if is_jumbled(value):
        return False
    return following == "(" or _compiled(_EXPRESSION).match(value) is not None


_MARKER = "[masked"
_MOST_PASSES = 5
_SHORT_VALUE = 100
_ENCODED_RUN = 100
_SHORTEST_KEY = 8
_LONG_RUN = re.compile(r"[\w-]{20}", re.ASCII)
_UNFILLED = (
    r"(?i)[-_.](?:x{8,}+|0{16,}+)$|^[a-z]{4}x{16}|x{20}|[-_](?:your|example|placeholder)[-_]"
)
_EXPRESSION = r"""(?x)
      [&*!@:]{0,2}[A-Za-z_$]\w*+ (?: (?:\??\.|::|->)[A-Za-z_]\w*+ )+ (?:$|[\[<(!?])
    | [&*]?[A-Za-z_]\w*+[\[<(]
    | [&*]?_*+[a-z][a-z0-9]*+(?:_[a-z][a-z0-9]*+)+$
    | [&*]?[A-Za-z][a-z]*+\d*+(?:[A-Z][a-z]++\d{0,3}+)*[A-Z][a-z]++[?!]?$
    | [&*_]*+(?:[a-z]*(?:key|token|secret)\d?|[a-z]++)[?*]?$
"""

# A key's lines may be quoted, commented, indented or joined by an escaped line break.
_GAP = r"""(?>(?:[\s"',>#*]++|\\++[rn]?+|\+(?=\s))+)"""
_BASE64 = r"[A-Za-z0-9+/=]"
_ARMOUR = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_BLOCK = _Finder(
    (),
    rf"(?P<secret>-{{4,5}} ?BEGIN {_ARMOUR}"
    rf"(?:{_GAP}?(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}}+){{0,4}}"
    rf"{_GAP}?(?:(?={_BASE64}{{16}}|MII\w)(?>(?:{_BASE64}++|{_GAP}|\.)*)-{{4,5}} ?END {_ARMOUR}"
    rf"|{_BASE64}{{20,}}+(?:{_GAP}(?:{_BASE64}{{20,}}+|[A-Za-z0-9+/]++=++))*)"
    rf"|Private-Lines: \d++(?:\s++{_BASE64}{{20,}}+)+(?:\s++[A-Za-z0-9+/]++=++)?)",
    lambda _: "private key",
)

_GROUPS = {kind: f"shape{number}" for number, kind in enumerate(SHAPES)}
_ISSUED = _Finder(
    (),
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?=[\w.:/+-]{20})(?P<secret>"
    + "|".join(f"(?P<{_GROUPS[kind]}>{shape})" for kind, shape in SHAPES.items())
    + ")",
    _issuer,
)

# An unquoted value ends before closing punctuation, and before the next field of a query string.
_UNQUOTED = (
    r"""[^\s"'`,;()\\&\x80-\U0010ffff]|[À-ɏ]|[()](?=[\w!@#$%^&*+])"""
    r"""|[&,;](?=[^\s"'`=]{1,100}+(?!=))"""
)
_VALUE = (
    r"""(?:[bru]?\\?(?P<quote>["'`]))?(?P<secret>(?(quote)"""
    rf"""(?>(?:(?!\\?(?P=quote))[^\n]){{4,{LONGEST_VALUE}}})(?=\\?(?P=quote))"""
    rf"""|(?![=>\[{{<])(?:(?![.:*\]}}>]++(?:[\s,;)"']|$)|</)(?:{_UNQUOTED})){{4,{LONGEST_VALUE}}}))"""
)
_NAMES = ("pass", "pw", "secret", "token", "key", "credential")
_HAS_NAME = rf"(?=[\w.-]{{0,60}}?(?i:{'|'.join(_NAMES)}))"
_NAME = rf"(?P<name>(?:(?i:api|access|secret|private|license) )?{_HAS_NAME}[\w.-]{{2,80}}+)"
_SIGN = (
    r"""(?:\\?["'`])?\]?\*{0,2}(?:: ?(?:str|string|String)(?= ?=))?"""
    r"[ \t]{0,20}+(?::=|=>|[=:]|：)(?:\*\*)?[ \t]{0,20}+"
    r"|>(?=[^<\s]{4,200}+</)"
    r"|(?: (?:for|of|to|on)(?: [\w.@'-]{1,40}+){1,4}?)? (?:is(?: now)?|was|(?:re)?set to):? "
)

_BY_CONTEXT = (
    _Finder(
        ("://",),
        r"""://(?!git@)[^\s:/"'<>\[?#]{0,200}+:(?!\d{1,5}[/?#,)\]])"""
        r"""(?P<secret>[^\s/"`]{1,300}|[A-Za-z0-9+/=]{1,300}+)@(?!sha256:|v?\d+\.\d+\b(?!\.\d+\.))"""
        r"[\w\[$<{/]",
        _in_url,
    ),
    _Finder(
        ("curl ",),
        r"""(?<!\S)(?:-u|--user)[ =]["']?[\w.@-]{1,100}+:(?!\d+\s)(?P<secret>[^\s"'`]{3,300}+)""",
        _in_url,
    ),
    _Finder(
        ("authorization", "bearer "),
        r"""(?i)(?:authorization\\?["']?\]? ?[:=,] ?\\?["']?"""
        r"(?:(?:bearer|basic|token|apikey|api-key|key|bot|negotiate) |(?=[\w+/=-]{20}))"
        r"|\bbearer (?=[\w.~+/-]{20}))"
        r"(?P<secret>(?>[\w~+/-]++(?:[.:|][\w~+/-]++)*)=*+)(?![(.]\.|\()",
        _in_header,
    ),
    _Finder(
        ("sig=", "signature="),
        r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature)=(?P<secret>[\w%+/=]{40,}+)",
        lambda _: "URL signature",
    ),
    _Finder(
        _NAMES,
        rf"(?:(?<![\w.-])|(?<=\\n))(?P<flag>--)?{_NAME}(?P<sign>{_SIGN}|(?(flag) |(?!))){_VALUE}",
        _assigned,
    ),
)
