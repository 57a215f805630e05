"""The items of an RSS, Atom or JSON feed."""

import calendar
import io
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sayso.core.characters import storable
from sayso.core.errors import InvalidInput
from sayso.core.times import to_utc
from sayso.formats.html import to_markdown

_LONGEST_BODY = 4_000
_LONGEST_TITLE = 300
_WEB_LINK = re.compile(r"https?://[^\s\x00-\x1f\x7f-\x9f]{1,1900}", re.IGNORECASE)


class Item(NamedTuple):
    """`key` tells it from the feed's other items: its id, else its link, else its words."""

    key: str
    text: str
    link: str | None
    at: datetime | None


def items_in(content: bytes, content_type: str, url: str) -> list[Item]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return _xml_items(content, content_type, url)
    if not (isinstance(document, dict) and isinstance(document.get("items"), list)):
        raise InvalidInput("That is JSON, but not a JSON Feed: it has no list of items.")
    return [_json_item(each) for each in document["items"] if isinstance(each, dict)]


def _json_item(given: dict[str, Any]) -> Item:
    def first(*names: str) -> str:
        return next((given[n] for n in names if given.get(n) and isinstance(given[n], str)), "")

    at = None
    with suppress(ValueError, OverflowError):
        at = to_utc(first("date_published", "date_modified"))
    body = first("content_text") or _plain(first("content_html")) or first("summary")
    key = str(given["id"]) if isinstance(given.get("id"), str | int) else ""
    return _item(key, first("title"), body, first("url", "external_url"), at)


def _xml_items(content: bytes, content_type: str, url: str) -> list[Item]:
    import feedparser

    # Given bytes or text, feedparser would first try them as a file's name or as an address.
    headers = {"content-type": content_type or "application/xml", "content-location": url}
    try:
        parsed = feedparser.parse(io.BytesIO(content), response_headers=headers)
    except (ValueError, OverflowError, RecursionError):
        raise InvalidInput("The feed is damaged, and could not be parsed.") from None
    if not parsed.get("version"):
        raise InvalidInput("That is not an RSS, Atom or JSON feed. Is it the feed's own address?")
    return [_xml_item(entry) for entry in parsed.entries]


def _xml_item(entry: Any) -> Item:
    def words(detail: Any) -> str:
        value = str(detail.get("value", "")) if detail else ""
        return _plain(value) if value and "html" in detail.get("type", "") else value

    at = None
    if moment := entry.get("published_parsed") or dict.get(entry, "updated_parsed"):
        with suppress(ValueError, OverflowError, OSError):
            at = datetime.fromtimestamp(calendar.timegm(moment), UTC)
    body = words(next(iter(entry.get("content", ())), None)) or words(entry.get("summary_detail"))
    title = words(entry.get("title_detail"))
    return _item(entry.get("id", ""), title, body, entry.get("link", ""), at)


def _plain(html: str) -> str:
    with suppress(InvalidInput):
        return to_markdown(storable(html, ""))[0].strip() if html else ""
    return ""


def _item(key: str, title: str, body: str, link: str, at: datetime | None) -> Item:
    key, title, body, link = (storable(s, "").strip() for s in (key, title, body, link))
    title = " ".join(title.split())
    is_excerpt = " ".join(body.split()).startswith(title.removesuffix("…"))
    parts = ["" if is_excerpt else _cut(title, _LONGEST_TITLE), _cut(body, _LONGEST_BODY)]
    text = "\n\n".join(filter(None, parts))
    return Item(key or link or text, text, link if _WEB_LINK.fullmatch(link) else None, at)


def _cut(text: str, length: int) -> str:
    """Cut between words, since masking would not know half a secret."""
    return text if len(text) <= length else f"{text[:length].rsplit(None, 1)[0]} …"
