"""Finding and reading memories of any kind."""

from functools import partial
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command
from sayso.cli.display import show_details, show_memories, show_memory, show_previews
from sayso.cli.filters import Filters
from sayso.cli.invocation import Invocation
from sayso.core.enums import SearchMode, Status
from sayso.core.paging import pages
from sayso.core.records import Hit


def register(app: typer.Typer) -> None:
    for body in (search, show, history, browse):
        command(app)(body)


def search(
    run: Invocation,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="Any text, or - for stdin.")],
    limit: Annotated[int, typer.Option("--limit", "-n", metavar="N", help="How many.")] = 10,
    mode: Annotated[str, arg.text_option("MODE", f"{', '.join(SearchMode)}.", "--mode")] = "hybrid",
    budget: Annotated[int | None, typer.Option(metavar="TOKENS", help="For all the text.")] = None,
    rerank: Annotated[bool, typer.Option("--rerank", help="Slower, in a better order.")] = False,
    why: Annotated[bool, typer.Option("--why", help="Show what each score is made of.")] = False,
    *,
    filters: Filters,
) -> None:
    """Find memories by words and by meaning.

    Examples:
      sayso search "what must pass before we ship?"
      sayso search canary --kind note --since 2027-01-01 --all-projects
      sayso search QX-7741 --mode keyword --json
    """
    hits = run.memory.search(
        arg.text_of(" ".join(query)),
        limit=limit,
        mode=mode,
        budget=budget,
        rerank=rerank,
        **filters.given(),
    )
    run.print(hits, partial(_show_hits, why=why), empty=run.nothing("matches"))


def show(
    run: Invocation,
    id: arg.Id,
    version: Annotated[int | None, typer.Option(metavar="N", help="An earlier version.")] = None,
) -> None:
    """Show one memory in full.

    Examples:
      sayso show 3f9a01c2
      sayso show 3f9a01c2 --version 1
    """
    run.print(run.memory.get(id, version=version), show_details)


def history(run: Invocation, id: arg.Id) -> None:
    """Show every version of a memory, oldest first.

    Examples:
      sayso history 3f9a01c2
    """
    run.print(run.memory.history(id), show_memories)


def browse(
    run: Invocation,
    limit: arg.Limit = 50,
    status: Annotated[
        str, arg.text_option("STATUS", f"{', '.join(Status)}.", "--status")
    ] = "active",
    expired: Annotated[bool, typer.Option("--expired", help="List what has expired.")] = False,
    *,
    filters: Filters,
) -> None:
    """List memories, newest first.

    Only the owner may list what has expired or is not active.

    Examples:
      sayso browse --kind note --author planner
      sayso browse --status trashed
    """
    fetch = partial(run.memory.browse, status=status, expired=expired, **filters.given())
    run.print(pages(fetch, limit), show_previews, empty=run.nothing("memories"))


def _show_hits(hits: list[Hit], *, why: bool) -> None:
    for hit in hits:
        place = f"Under: {' > '.join(hit.headings)}\n" if hit.headings else ""
        show_memory(hit.memory, (place, "bold"), hit.text)
        if why:
            parts = ", ".join(f"{name} {share:.3f}" for name, share in hit.why.items())
            terminal.indented((f"score {hit.score:.3f}: {parts}", "dim"))
