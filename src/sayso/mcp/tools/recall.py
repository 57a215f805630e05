"""Tools for context and learning."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from sayso.core.inputs import Name, Summary, Text
from sayso.core.recall_records import Context, Prompt
from sayso.mcp.reply import DEFAULT_BUDGET, Reply, compose, listing, receipt
from sayso.mcp.tool import Effect, Tool, tool
from sayso.mcp.tools.arguments import Budget, Entity, Everywhere, Source, Trust

if TYPE_CHECKING:
    from sayso import Sayso

Thread = Annotated[Name, Field(description="Also show where this stored conversation stands")]

# A reply's envelope and escapes take their part of its budget.
_BLOCK_SHARE = 0.8


@tool(Effect.READS)
def context(
    memory: "Sayso", message: Prompt, thread: Thread | None = None, budget: Budget = 1200
) -> Reply:
    """Recall what bears on a message. Call it with the user's words before you answer or start
    work. It returns only relevant memory, each item with id, author, date and trust."""
    empty = "Nothing stored bears on that. If you need a particular thing, try search."
    return _fitted(partial(memory.context, message, thread=thread), budget, empty)


@tool(Effect.READS)
def brief(
    memory: "Sayso",
    task: Prompt = "",
    thread: Thread | None = None,
    budget: Budget = DEFAULT_BUDGET,
) -> Reply:
    """Open a piece of work: the owner's directives, identity, constraints and preferences, and
    what bears on the task."""
    return _fitted(
        partial(memory.brief, task, thread=thread), budget, "Nothing is stored for that."
    )


@tool(Effect.REPLACES)
def ingest(
    memory: "Sayso",
    entity: Entity,
    text: Text,
    source: Source | None = None,
    trust: Trust | None = None,
    everywhere: Everywhere = False,
) -> Reply:
    """Store raw text about one entity, and learn its facts from it. Returns what now stands."""
    learned = memory.ingest(entity, text, source=source, trust=trust, everywhere=everywhere)
    return listing(
        [each.memory for each in learned.receipts],
        budget=DEFAULT_BUDGET,
        resume=lambda _: "get_facts in place of ingest",
        empty="The text is stored, and nothing new was learned from it.",
        warnings=learned.warnings,
    )


@tool(Effect.ADDS)
def feedback(
    memory: "Sayso", id: Name, outcome: Literal["worked", "failed"], note: Summary | None = None
) -> Reply:
    """Record how following a stored procedure turned out, so that later recall shows it."""
    return receipt(memory.feedback(id, outcome, note=note))


@tool(Effect.ADDS)
def compact_thread(memory: "Sayso", thread: Name) -> Reply:
    """Bring a conversation's summary up to date. Its turns all stay."""
    return receipt(memory.threads.compact(thread))


def _fitted(recall: Callable[..., Context], budget: int, empty: str) -> Reply:
    room = int(budget * _BLOCK_SHARE)
    while True:
        block = recall(budget=room)
        more = (
            f"{block.omitted} more did not fit: raise budget, or search." if block.omitted else None
        )
        text = compose([block.text or empty], {}, warnings=block.warnings, more=more, room=40).text
        if (reply := Reply(text)).tokens <= budget or not block.text:
            return reply
        room = max(min(room, block.tokens) * budget // reply.tokens - 10, 0)


ADVANCED: list[Tool] = [brief, ingest, feedback, compact_thread]
