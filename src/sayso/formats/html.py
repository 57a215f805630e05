"""A web page's own content, without its menus and scripts, as Markdown."""

import codecs
import re
import textwrap
import warnings
from functools import cache
from typing import Any

from sayso.core import limits
from sayso.core.characters import storable
from sayso.core.errors import InvalidInput

_FURNITURE = (
    "title, script, style, template, noscript, svg, nav, [role=navigation], [role=search], "
    "a.headerlink, button:not([aria-expanded], :is(h1, h2, h3, h4, h5, h6, dt) > *), [hidden]"
)
# Markdownify would run the words of these into their neighbours'.
_BLOCKS = "address, aside, button, details, fieldset, footer, form, header, legend, summary"
# Marks that are left on elements for the converter. No page can spell an upper-case attribute.
_BLANK, _NUMBER, _HEADS = "data-Blank", "data-Number", "data-Heads"
_MOST_COLUMNS_SPANNED = 50
_STARTS_A_BLOCK = re.compile(r"^( {0,3})(#{1,6}(?= |$)|```|~~~|<|=+$|-+$)", re.MULTILINE)


def as_prose(text: str) -> str:
    """Keep text that was never Markdown from opening a heading, a fence or raw HTML."""
    return _STARTS_A_BLOCK.sub(r"\1\\\2", text)


def declared_encoding(content: bytes) -> str | None:
    """Return the code page that a page names, unless an editor has since saved it as Unicode."""
    from bs4.dammit import EncodingDetector

    name = EncodingDetector.find_declared_encoding(content, is_html=True)
    is_utf8 = not content.isascii() and content.decode(errors="ignore").encode() == content
    try:
        codec = codecs.lookup(name or "").name
        b"a".decode(codec, "replace")  # Python also has codecs that are not for text.
    except (LookupError, ValueError):
        return None
    if is_utf8 or codec.startswith("utf"):
        return None
    # Browsers read both of these as the Windows page.
    return "cp1252" if codec in ("ascii", "iso8859-1") else codec


def check_tags(markup: str | bytes) -> None:
    """Refuse, before it is parsed, HTML or XML whose tree would fill the memory."""
    start: Any = "<" if isinstance(markup, str) else b"<"
    if markup.count(start) > limits.MARKUP_TAGS:
        raise InvalidInput(f"is too large: over {limits.MARKUP_TAGS:,} tags. Split it")


def to_markdown(page: str) -> tuple[str, str | None]:
    """Return the text and the title."""
    from bs4 import BeautifulSoup, ParserRejectedMarkup, UnusualUsageWarning

    check_tags(page)
    warnings.filterwarnings("ignore", category=UnusualUsageWarning)
    try:
        # Python's own parser nests each `<p>` that is left open, and is quadratic in open tags.
        soup = BeautifulSoup(re.sub(r"\A\s*<\?xml[^>]*>", "", storable(page)), "lxml")
        titles = [each.get_text().strip() for each in (soup.title, soup.h1) if each]
        _unfold(soup)
        for element in soup.select(_FURNITURE):
            _blank(element)
        for element in soup.select(_BLOCKS):
            element.name = "div"
        _number(soup)
        main = [each for each in soup.select("main, [role=main]") if not each.has_attr(_BLANK)]
        content = main[0] if len(main) == 1 and main[0].get_text().strip() else soup
        text = _converter().convert_soup(content).strip()
    except (ParserRejectedMarkup, RecursionError):
        raise InvalidInput("is damaged: its HTML is malformed, or nested too deep") from None
    return f"{text}\n", next(filter(None, titles), None)


def _unfold(soup: Any) -> None:
    """Show what a reader can open: the answers of an accordion, and the other tabs."""
    openers = soup.select("[aria-controls]")
    opened = {name for each in openers for name in each["aria-controls"].split()}
    for element in soup.select("[hidden]"):
        is_folded = element["hidden"] == "until-found" or element.get("role") == "tabpanel"
        if is_folded or element.get("id") in opened:
            del element["hidden"]


def _blank(element: Any) -> None:
    """Removing it instead would search through all its siblings."""
    element.clear()
    element.attrs = {_BLANK: ""}


def _number(soup: Any) -> None:
    """Count items and rows once. Markdownify would count them again from each one."""
    for listing in soup.find_all("ol"):
        items = (li for li in listing.find_all("li", recursive=False) if not li.has_attr(_BLANK))
        for number, item in enumerate(items, start=_count(listing, "start")):
            item[_NUMBER] = str(number)
    headed = set()
    for row in soup.find_all("tr"):
        if not row.has_attr(_BLANK) and (table := id(row.find_parent("table"))) not in headed:
            headed.add(table)
            row[_HEADS] = ""
    for cell in soup.find_all(["td", "th"], colspan=True):
        cell["colspan"] = str(max(1, min(_count(cell, "colspan"), _MOST_COLUMNS_SPANNED)))


def _count(element: Any, attribute: str) -> int:
    written = element.get(attribute, "")
    return int(written) if re.fullmatch("[0-9]{1,9}", written) else 1


@cache
def _converter() -> Any:
    from markdownify import ATX, MarkdownConverter

    base: Any = MarkdownConverter

    class Converter(base):  # type: ignore[misc]
        def process_tag(self, node: Any, parent_tags: set[str] | None = None) -> str:
            return "" if node.has_attr(_BLANK) else str(super().process_tag(node, parent_tags))

        def convert_li(self, el: Any, text: str, parent_tags: set[str]) -> str:
            bullet = f"{el[_NUMBER]}. " if el.has_attr(_NUMBER) else "- "
            indented = textwrap.indent(text.strip(), " " * len(bullet))
            return f"{bullet}{indented.lstrip()}\n" if indented else "\n"

        def convert_tr(self, el: Any, text: str, parent_tags: set[str]) -> str:
            if not el.has_attr(_HEADS):
                return f"|{text}\n"
            cells = (each for each in el.find_all(["td", "th"]) if not each.has_attr(_BLANK))
            return f"|{text}\n|{' --- |' * sum(_count(cell, 'colspan') for cell in cells)}\n"

        def escape(self, text: str, parent_tags: set[str]) -> str:
            """Leave `snake_case` as it is, so that it can be searched for."""
            return text.replace("|", r"\|") if parent_tags & {"td", "th"} else as_prose(text)

        def convert_img(self, el: Any, text: str, parent_tags: set[str]) -> str:
            return str(el.get("alt") or "")

        def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            code = text.strip("\n")
            return f"\n\n{fence}\n{code}\n{fence}\n\n" if code else ""

    return Converter(heading_style=ATX)
