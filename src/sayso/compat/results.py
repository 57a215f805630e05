"""What the translations share: searching, aliases, and spelling results as JSON."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sayso.core import limits
from sayso.core.errors import Unavailable
from sayso.core.records import AnyMemory, Hit, Page

if TYPE_CHECKING:
    from sayso import Sayso

Json = dict[str, Any]

_log = logging.getLogger(__name__)


def best(
    search: Callable[..., Page[Hit]],
    limit: int,
    wanted: Callable[[AnyMemory], bool] | None = None,
) -> Page[Hit]:
    """Search with a filter that Sayso lacks. Scores become shares of the best one, from 0 to 1."""
    found = search(limit=limit)
    if wanted and len(found) == limit and not all(wanted(hit.memory) for hit in found):
        found = search(limit=limits.PAGE)
    kept = [hit for hit in found if wanted is None or wanted(hit.memory)][:limit]
    top = max((hit.score for hit in kept), default=0)

    def share(score: float) -> float:
        return round(min(max(score / top, 0), 1), 3) if top > 0 else 0

    scaled = (
        replace(hit, score=share(hit.score), why={n: share(v) for n, v in hit.why.items()})
        for hit in kept
    )
    return Page(scaled, warnings=found.warnings)


def bare(page: Page[Any]) -> Page[Any]:
    """A bare array has no place for warnings, and must not be empty for an unspoken reason."""
    if page.warnings and not page:
        raise Unavailable(" ".join(page.warnings))
    for warning in page.warnings:
        _log.warning("%s", warning)
    return page


def with_warnings(result: Json, warnings: list[str]) -> Json:
    return result | {"warnings": warnings} if warnings else result


def as_json(result: object) -> str:
    return json.dumps(result, ensure_ascii=False, indent=2, default=datetime.isoformat)


def names_of(memory: "Sayso", entity: str) -> list[str]:
    """Return an entity's name, and then those that aliases join to it."""
    ends = (end for each in memory.graph.aliases(entity) for end in (each.source, each.target))
    return list(dict.fromkeys([entity, *ends]))
