"""The state of a store: its tenants, its counts and its vectors."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command
from sayso.cli.display import counted
from sayso.cli.invocation import Invocation
from sayso.core.paging import pages
from sayso.core.records import Overview, Reindexed

if TYPE_CHECKING:
    from sayso import Sayso

_STEP = 128


def register(app: typer.Typer) -> None:
    for body in (status, tenants, reindex):
        command(app)(body)


def status(run: Invocation) -> None:
    """Say who and where you are, and count what you see.

    Examples:
      sayso status
    """
    overview, settings = run.memory.status(), run.settings
    here = {
        "store": run.store_name,
        "store_alias": settings.alias,
        "binding": settings.binding and str(settings.binding),
        # A server has its own, which this user's settings say nothing of.
        "llm": None if run.is_remote else _switched_on(settings.llm),
        "redact": _switched_on(settings.redact),
    }
    run.print({**vars(overview), **here}, lambda _: _show_overview(overview, here))


def tenants(run: Invocation, limit: arg.Limit = 1000) -> None:
    """List the tenants.

    Examples:
      sayso tenants --limit 0
    """
    names = pages(run.memory.tenants.list, limit)
    run.print(names, lambda _: terminal.line("\n".join(names)), empty="No tenants yet.")


def reindex(run: Invocation) -> None:
    """Embed what lacks the current model's vectors.

    It covers all tenants unless one is named. Stop it at any time: the next run goes on from there.

    Examples:
      sayso reindex
      SAYSO_MODEL=./my-model sayso reindex --tenant acme
    """
    names = [] if run.tenant else pages(run.memory.tenants.list)
    steps = list(embed_all(run.memory, names))
    total = Reindexed(
        model=steps[-1].model,
        embedded=sum(step.embedded for step in steps),
        remaining=sum(step.remaining for step in steps if not step.embedded),
    )
    summary = f"Embedded {counted(total.embedded, 'memory', 'memories')} with {total.model}."
    run.say(total, summary)


def embed_all(memory: "Sayso", tenants: Sequence[str]) -> Iterator[Reindexed]:
    """Embed the tenants, or else the handle's own, with a progress bar. Yield each step."""
    names: Sequence[str | None] = tenants or [None]
    with terminal.progress("Embedding") as advance:
        for number, name in enumerate(names, start=1):
            handle, done = memory.using(tenant=name), 0
            place = f"tenant {number:,} of {len(names):,}" if len(names) > 1 else ""
            while True:
                yield (step := handle.reindex(limit=_STEP))
                if not step.embedded:
                    break
                done += step.embedded
                advance(done, done + step.remaining, place)


def _switched_on(choice: str | None) -> str | None:
    return choice if choice and choice.lower() != "none" else None


def _show_overview(overview: Overview, here: dict[str, Any]) -> None:
    counts = ", ".join(counted(number, kind) for kind, number in overview.counts.items() if number)
    rows = [
        ("Store", " ".join(filter(None, (here["store_alias"], here["store"])))),
        ("Bound by", here["binding"]),
        ("Tenant", overview.tenant),
        ("Project", overview.project or "none: reading all, and writing for all"),
        ("Acting as", f"{overview.agent} ({overview.role})"),
        ("Model", overview.model or "none: search is by keyword only"),
        ("Language model", here["llm"]),
        ("Redaction", here["redact"]),
        ("Memories", counts or "none"),
    ]
    to_do = (
        ("Not embedded", overview.unembedded, "reindex"),
        ("Disputes", overview.disputes, "resolve"),
        ("Held changes", overview.held, "review"),
    )
    rows += [(label, f"{count:,} (sayso {cure})") for label, count, cure in to_do if count]
    terminal.table(("", ""), (((label, "dim"), value) for label, value in rows if value))
