"""Tools for notes, and for what all kinds of memory share."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.core.inputs import Counter, KindName, Name, NoteTypeName, Query, Tags, Text
from sayso.core.records import Memory
from sayso.mcp.entries import piece_of
from sayso.mcp.reply import DEFAULT_BUDGET, Reply, compose, largest, listing, receipt
from sayso.mcp.tool import Effect, tool
from sayso.mcp.tools.arguments import (
    Budget,
    Entity,
    Everywhere,
    IfVersion,
    LeastTrust,
    Offset,
    Private,
    Source,
    Time,
    Trust,
    given,
    paged,
)

if TYPE_CHECKING:
    from sayso import Sayso


@tool(Effect.ADDS)
def remember(
    memory: "Sayso",
    text: Text,
    type: NoteTypeName | None = None,
    tags: Tags | None = None,
    source: Source | None = None,
    trust: Trust | None = None,
    expires_at: Time | None = None,
    private: Private = False,
    everywhere: Everywhere = False,
) -> Reply:
    """Store a decision, preference, lesson or procedure for later sessions and other agents.
    One point a note, clear without this conversation.
    """
    return receipt(
        memory.remember(
            text,
            type=type,
            tags=tags,
            source=source,
            trust=trust,
            expires_at=expires_at,
            private=private,
            everywhere=everywhere,
        )
    )


@tool(Effect.READS)
def search(
    memory: "Sayso",
    query: Query,
    kinds: list[KindName] | None = None,
    tags: Tags | None = None,
    author: Name | None = None,
    since: Time | None = None,
    until: Time | None = None,
    min_trust: LeastTrust | None = None,
    limit: Annotated[int, Field(ge=1, le=limits.PAGE)] = 10,
    offset: Annotated[int, Field(ge=0, lt=limits.PAGE)] = 0,
    budget: Budget = DEFAULT_BUDGET,
    rerank: Annotated[bool, Field(description="Slower, better order")] = False,
) -> Reply:
    """Find what you, other agents and the user have stored, by meaning and by words, best first.
    Use it before a task, and before asking the user.
    """
    end = offset + limit
    hits = memory.search(
        query,
        # One beyond the limit shows whether more exists.
        limit=min(end + 1, limits.PAGE),
        rerank=rerank,
        kinds=kinds,
        tags=tags,
        author=author,
        since=since,
        until=until,
        min_trust=min_trust,
    )
    return listing(
        hits[offset:end],
        budget=budget,
        resume=lambda shown: f"offset={offset + shown}",
        empty="Nothing found. Try other words or fewer filters.",
        has_more=len(hits) > end,
        warnings=hits.warnings,
    )


@tool(Effect.READS)
def get(
    memory: "Sayso",
    id: Name,
    version: Counter | None = None,
    offset: Annotated[Offset, Field(description="The character to start from")] = 0,
    budget: Budget = DEFAULT_BUDGET,
) -> Reply:
    """Read one memory in full, such as a result marked cut. A long one comes in pieces."""
    return in_pieces(memory.get(id, version=version), offset, budget)


def in_pieces(found: Memory, offset: int, budget: int) -> Reply:
    length = len(found.text)
    if offset >= length:
        raise InvalidInput(f"offset: the text has only {length} characters")

    def build(size: int) -> Reply:
        entry, more = piece_of(found, offset, size), None
        if offset + size < length:
            # With the version, the pieces belong together even if somebody edits it meanwhile.
            more = f"More exists: call again with offset={offset + size}, version={found.version}."
        return compose([entry.text], {"memory": entry.data}, more=more)

    return largest(build, 3 * budget, budget)


@tool(Effect.REPLACES)
def update(
    memory: "Sayso",
    id: Name,
    text: Text | None = None,
    tags: Tags | None = None,
    source: Source | None = None,
    trust: Trust | None = None,
    expires_at: Time | None = None,
    if_version: IfVersion | None = None,
) -> Reply:
    """Correct a note. Each argument replaces that part whole; the old version is kept."""
    parts = {"text": text, "tags": tags, "source": source, "trust": trust, "expires_at": expires_at}
    if not (edit := given(**parts)):
        raise InvalidInput(f"Give at least one of {', '.join(parts)}")
    return receipt(memory.update(id, if_version=if_version, **edit))


@tool(Effect.REPLACES)
def forget(memory: "Sayso", id: Name) -> Reply:
    """Move a wrong or unwanted memory to the trash. The owner can restore it."""
    return receipt(memory.forget(id))


@tool(Effect.READS)
def browse(
    memory: "Sayso",
    kinds: list[KindName] | None = None,
    type: NoteTypeName | None = None,
    tags: Tags | None = None,
    author: Name | None = None,
    entity: Entity | None = None,
    offset: Offset = 0,
    budget: Budget = DEFAULT_BUDGET,
) -> Reply:
    """List memories without a query, newest first."""
    fetch = partial(memory.browse, kinds=kinds, type=type, tags=tags, author=author, entity=entity)
    return paged(fetch, offset, budget, "Nothing stored matches.")
