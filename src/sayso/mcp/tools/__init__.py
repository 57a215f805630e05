"""The tools, by set. Each uses the public API alone, so it works on any store, local or remote."""

from collections.abc import Collection, Iterable

from sayso.core.errors import InvalidInput
from sayso.mcp.tool import Tool
from sayso.mcp.tools import documents, facts, memories, oversight, recall, team, threads

DEFAULT_SET = "memory"

TOOL_SETS: dict[str, list[Tool]] = {
    DEFAULT_SET: [
        recall.context,
        memories.search,
        memories.remember,
        facts.set_fact,
        facts.get_facts,
        memories.get,
        memories.update,
        memories.forget,
        facts.relate,
        documents.save_document,
        documents.read_document,
        oversight.help,
    ],
    "advanced": [
        memories.browse,
        facts.disputes,
        facts.withdraw,
        facts.unrelate,
        facts.alias,
        facts.unalias,
        *documents.ADVANCED,
        threads.append_turn,
        threads.read_thread,
        threads.list_threads,
        oversight.changes,
        oversight.held,
        oversight.why,
        oversight.status,
        *recall.ADVANCED,
    ],
    "team": team.TOOLS,
}


def choose_tools(set_names: Iterable[str]) -> dict[str, Tool]:
    """Return the tools of these sets by name, after those of the default set."""
    names = [DEFAULT_SET, *checked_sets(set_names, TOOL_SETS)]
    return {tool.name: tool for name in names for tool in TOOL_SETS[name]}


def checked_sets(set_names: Iterable[str], known: Collection[str]) -> list[str]:
    names = [name.strip() for name in set_names if name.strip()]
    for name in names:
        if name not in known:
            raise InvalidInput(
                f"tools: there is no set {name!r:.60}; the sets are {', '.join(known)}"
            )
    return names
