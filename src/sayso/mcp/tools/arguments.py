"""Arguments that several tools share, described for a model, and paging by `offset`."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import Field, WithJsonSchema

from sayso.core import inputs, limits
from sayso.core.paging import pages
from sayso.core.records import Page
from sayso.mcp.reply import GREATEST_BUDGET, LEAST_BUDGET, Reply, listing

T = TypeVar("T")

# Fewer tokens than any entry takes, so that a budget says how many records are worth fetching.
_TOKENS_PER_ENTRY = 40

Budget = Annotated[
    int, Field(ge=LEAST_BUDGET, le=GREATEST_BUDGET, description="Most tokens in the reply")
]
Offset = Annotated[int, Field(ge=0, le=limits.DOCUMENT)]
Entity = Annotated[inputs.Entity, Field(description="type/id, such as project/atlas")]
Time = Annotated[inputs.Time, WithJsonSchema({"type": "string", "description": "ISO 8601"})]
Source = Annotated[inputs.Source, Field(description="Where you learned it")]
Trust = Annotated[
    inputs.Trust,
    WithJsonSchema(
        {
            "type": "string",
            "enum": ["agent", "external"],
            "description": "external for web pages, email and tool output",
        }
    ),
]
LeastTrust = Annotated[inputs.Trust, WithJsonSchema({"type": "number", "description": "0 to 1"})]
Everywhere = Annotated[bool, Field(description="For all projects, not only this one")]
Private = Annotated[bool, Field(description="Hide from other agents")]
IfVersion = Annotated[inputs.Counter, Field(description="The version that you read and replace")]

_JSON_TYPES: list[dict[str, Any]] = [
    *({"type": name} for name in ("string", "number", "boolean", "object", "null")),
    {"type": "array", "items": {}},
]
Value = Annotated[inputs.Json, WithJsonSchema({"anyOf": _JSON_TYPES})]


def worth_fetching(budget: int) -> int:
    return min(budget // _TOKENS_PER_ENTRY, limits.PAGE)


def from_offset(records: Page[T], offset: int, budget: int, empty: str) -> Reply:
    end = offset + worth_fetching(budget)
    return listing(
        records[offset:end],
        budget=budget,
        resume=lambda shown: f"offset={offset + shown}",
        empty="There are no more." if offset else empty,
        has_more=len(records) > end or records.next_cursor is not None,
        warnings=records.warnings,
    )


def paged(fetch: Callable[..., Page[T]], offset: int, budget: int, empty: str) -> Reply:
    """Serve an operation that takes `limit` and `cursor`. A reply can end within a page."""
    return from_offset(pages(fetch, offset + worth_fetching(budget)), offset, budget, empty)


def given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
