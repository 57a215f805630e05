"""A Markdown text's structure, as offsets into the text itself, which is never rewritten."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from sayso.core import limits
from sayso.core.errors import InvalidInput, NotFound
from sayso.core.names import fold

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

PATH_SEPARATOR = " > "

# A rule that is followed by a blank line opens front matter only if a `name:` comes next.
FRONT_MATTER = re.compile(
    r"\A\ufeff?---[ \t]*\r?\n(?![ \t]*\r?\n(?!\s*[\w-]+:))"
    r"(?P<yaml>(?:[^\n]*\n)*?)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)"
)

LINE_BREAK = re.compile(r"\r\n|\r|\n")
_WIKI_LINK = re.compile(r"!?\[\[([^\[\]\n]{1,300})\]\]")
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\s)|//", re.IGNORECASE)
_EXPLICIT_ANCHOR = re.compile(r"\s?\{ ?#([\w-]+) ?\}$")
_HEADINGS_LISTED = 30
# The parser's time and memory grow faster than a paragraph does, so a long one is read in parts.
_PART_OF_A_PARAGRAPH = re.compile(r".{1,20000}\Z|.{10000,20000}\n|.{10000,20000} |.{1,20000}", re.S)


class Span(NamedTuple):
    start: int
    stop: int


@dataclass(frozen=True)
class Heading:
    """`words` is where its wording stands. Its section runs from `start` to `stop`."""

    level: int
    title: str
    anchor: str
    words: Span
    start: int
    body: int
    stop: int
    parents: tuple["Heading", ...]

    @property
    def path(self) -> str:
        return PATH_SEPARATOR.join(each.title for each in (*self.parents, self))


class LinkSource(NamedTuple):
    """A link to another document, as it was written. An empty `target` is the document itself."""

    target: str
    anchor: str | None
    text: str


@dataclass(frozen=True)
class Outline:
    """`blocks` are the offsets at which paragraphs, lists, fences and headings start.

    `links` has the first distinct ones, up to the limit.
    """

    blocks: list[int]
    headings: list[Heading]
    links: list[LinkSource]

    def section(self, name: str) -> Heading:
        """Find a heading by its wording, its path (`Setup > Linux`) or its anchor."""
        wanted = fold(name.lstrip("# ").strip())
        found = [
            heading
            for heading in self.headings
            if f"{PATH_SEPARATOR}{fold(heading.path)}".endswith(f"{PATH_SEPARATOR}{wanted}")
        ]
        anchored = [heading for heading in self.headings if heading.anchor == wanted]
        if anchored and (not found or name.startswith(f"#{anchored[0].anchor}")):
            return anchored[0]
        found = [each for each in found if fold(each.path) == wanted and len(found) > 1] or found
        if len(found) == 1:
            return found[0]
        listed = (found or self.headings)[:_HEADINGS_LISTED]
        choices = "; ".join(f"{each.path} (#{each.anchor})" for each in listed) or "none"
        if found:
            raise InvalidInput(f"section: {name!r} fits several headings: {choices}")
        raise NotFound(f"section: no heading is {name!r}. The headings are: {choices}")


@lru_cache(maxsize=4)
def outline(text: str) -> Outline:
    """Parse a text. One write asks several times, so the last few results are kept."""
    front_matter = FRONT_MATTER.match(text)
    body = front_matter.end() if front_matter else int(text.startswith("\ufeff"))
    lines = [body, *(found.end() for found in LINE_BREAK.finditer(text, body)), len(text)]
    tokens = _Sieve()
    references: dict[str, Any] = {}
    parser().block.parse(LINE_BREAK.sub("\n", text[body:]), parser(), references, tokens)
    blocks = [lines[token.map[0]] for token in tokens if token.level == 0 and token.map]
    headings = _headings(text, tokens, lines, references)
    links = list(islice(_distinct_links(tokens, references), limits.LINKS))
    return Outline(sorted({0, *blocks}), headings, links)


class _Sieve(list["Token"]):
    """Keeps only the tokens that an outline needs: a long table's would take gigabytes."""

    def append(self, token: "Token") -> None:
        # The parser fills a token in after it has added it.
        if self and not self._needs_last():
            self.pop()
        super().append(token)

    def _needs_last(self) -> bool:
        last = self[-1]
        if last.type == "inline":
            return "[" in last.content or (self[-2].type == "heading_open" and last.level == 1)
        return last.level == 0 and last.nesting >= 0


@cache
def parser() -> "MarkdownIt":
    """CommonMark with tables and `[[wiki links]]`, which come out as ordinary links."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    markdown.inline.ruler.before("link", "wiki_link", _wiki_link)
    return markdown


def anchor_of(title: str) -> str:
    """Spell a heading as GitHub does in a link."""
    return re.sub(r"[^\w\- ]", "", fold(title).strip()).replace(" ", "-")


def _headings(
    text: str, tokens: list["Token"], lines: list[int], references: dict[str, Any]
) -> list[Heading]:
    headings: list[Heading] = []
    open_ones: list[int] = []
    uses: dict[str, int] = {}
    for token, inline in pairwise(tokens):
        if token.type != "heading_open" or token.level != 0 or not token.map:
            continue
        level, start, body = int(token.tag[1]), lines[token.map[0]], lines[token.map[1]]
        while open_ones and headings[open_ones[-1]].level >= level:
            closed = open_ones.pop()
            headings[closed] = replace(headings[closed], stop=start)
        title = _plain(next(_inline(inline, references), []))
        explicit = _EXPLICIT_ANCHOR.search(title[-200:])
        title = title.removesuffix(explicit[0]).rstrip() if explicit else title
        anchor = fold(explicit[1]) if explicit else anchor_of(title)
        uses[anchor] = uses.get(anchor, -1) + 1
        wording = inline.content.partition("\n")[0].removesuffix(explicit[0] if explicit else "")
        first = max(text.find(wording, start, body), start)
        heading = Heading(
            level=level,
            title=title,
            anchor=f"{anchor}-{uses[anchor]}" if uses[anchor] else anchor,
            words=Span(first, first + len(wording.rstrip())),
            start=start,
            body=body,
            stop=len(text),
            parents=tuple(headings[place] for place in open_ones),
        )
        open_ones.append(len(headings))
        headings.append(heading)
    return headings


def _inline(token: "Token", references: dict[str, Any]) -> Iterator[list["Token"]]:
    for part in _PART_OF_A_PARAGRAPH.finditer(token.content):
        yield parser().parseInline(part[0], references)[0].children or []


def _distinct_links(tokens: list["Token"], references: dict[str, Any]) -> Iterator[LinkSource]:
    seen: set[LinkSource] = set()
    for token in tokens:
        if token.type == "inline" and "[" in token.content:
            for link in (each for part in _inline(token, references) for each in _links(part)):
                if link not in seen:
                    seen.add(link)
                    yield link


def _plain(tokens: list["Token"]) -> str:
    words = (
        " " if each.type == "softbreak" else each.content
        for each in tokens
        if each.type != "html_inline"
    )
    return "".join(words).strip()


def _links(tokens: list["Token"]) -> Iterator[LinkSource]:
    opened = 0
    for place, token in enumerate(tokens):
        if token.type == "link_open":
            opened = place
        elif token.type == "link_close" and (link := link_source(tokens[opened])):
            yield link._replace(text=_plain(tokens[opened + 1 : place])[:200])


def link_source(token: "Token") -> LinkSource | None:
    """Read a `link_open` token. None is for a link to the outside."""
    target, _, anchor = str(token.attrs["href"]).partition("#")
    if token.markup != "wiki":
        target, anchor = unquote(target.partition("?")[0]), unquote(anchor)
        if _HAS_SCHEME.match(target):
            return None
    if "\0" in target + anchor or not (target.strip() or anchor):
        return None
    return LinkSource(target.strip()[:1000], anchor.strip()[:300] or None, "")


def _wiki_link(state: "StateInline", silent: bool) -> bool:
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    # `[[1]](url)` is an ordinary link whose text has brackets.
    if not found or state.src.startswith("(", found.end()) or state.linkLevel:
        return False
    if not silent:
        target, _, text = found[1].replace("\\|", "|").partition("|")
        opening = state.push("link_open", "a", 1)
        opening.attrs, opening.markup = {"href": target}, "wiki"
        state.push("text", "", 0).content = text or target
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True
