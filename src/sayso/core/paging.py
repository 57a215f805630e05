"""Following the cursor of an operation that takes `limit` and `cursor`."""

import logging
from collections.abc import Callable, Iterator
from typing import TypeVar

from sayso.core import limits
from sayso.core.records import Page

T = TypeVar("T")

_log = logging.getLogger(__name__)


def every(fetch: Callable[..., Page[T]], page_size: int = limits.PAGE) -> Iterator[T]:
    """Fetch each page only when it is wanted. Warnings have no other place, and are logged."""
    cursor = None
    while True:
        page = fetch(limit=page_size, cursor=cursor)
        for warning in page.warnings:
            _log.warning("%s", warning)
        yield from page
        if (cursor := page.next_cursor) is None:
            return


def pages(fetch: Callable[..., Page[T]], limit: int = 0, *, backwards: bool = False) -> Page[T]:
    """Follow a listing's cursor until `limit` records are in hand, or with 0 to its end."""
    found: Page[T] = Page()
    while True:
        size = min(limit - len(found), limits.PAGE) if limit else limits.PAGE
        page = fetch(limit=size, cursor=found.next_cursor)
        start = 0 if backwards else len(found)
        found[start:start] = page
        found.warnings += [each for each in page.warnings if each not in found.warnings]
        found.next_cursor = page.next_cursor
        if page.next_cursor is None or 0 < limit <= len(found):
            return found
