"""`sayso maintain`, `sayso maintenance`, `sayso merges` and `sayso due`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.confirming import DryRun
from sayso.cli.display import show_preview, show_previews, show_receipt, when
from sayso.cli.invocation import Invocation
from sayso.core.names import short_id
from sayso.core.paging import pages
from sayso.core.upkeep_records import (
    DueMemory,
    Health,
    MergeProposal,
    UpkeepReport,
    UpkeepRun,
    UpkeepStep,
)

_LISTED = 20
_NO_MODEL = typer.Option("--no-model", help="Ask no language model.")
_ALL_TENANTS = typer.Option("--all-tenants", help="Go through every tenant.")


def register(app: typer.Typer) -> None:
    command(app)(maintain)
    maintenance = group(app, "maintenance", list_runs)
    command(maintenance, "list")(list_runs)
    command(maintenance, "show")(show_run)
    command(maintenance, "undo")(undo_run)
    merges = group(app, "merges", list_merges)
    command(merges, "list")(list_merges)
    command(merges)(accept)
    command(merges)(dismiss)
    command(merges, "undo")(undo_merge)
    due = group(app, "due", list_due)
    command(due, "list")(list_due)
    command(due)(confirm)


def maintain(
    run: Invocation,
    dry_run: DryRun = False,
    no_model: Annotated[bool, _NO_MODEL] = False,
    all_tenants: Annotated[bool, _ALL_TENANTS] = False,
) -> None:
    """Archive what has expired or faded, promote notes, and propose merges (owner).

    It reaches every project of the tenant, and can be undone. A server does this by itself.

    Examples:
      sayso maintain --dry-run
      sayso maintain --owner --all-tenants
    """
    options = {"dry_run": dry_run, "use_model": not no_model}
    if not all_tenants:
        run.print(run.memory.maintain(**options), partial(_show_report, most=_LISTED))
        return
    reports: dict[str, UpkeepReport] = {}
    for tenant in pages(run.memory.tenants.list):
        reports[tenant] = run.memory.using(tenant=tenant).maintain(**options)
        for warning in reports[tenant].warnings:
            terminal.warn(f"{tenant}: {warning}")
    run.print(reports, _show_tenants, empty="No tenants.")


def list_runs(run: Invocation, limit: arg.Limit = 20) -> None:
    """List the archivist's runs with their health metrics, and undo one (owner).

    Examples:
      sayso maintenance
      sayso maintenance show 3f9a01c2
    """
    run.print(pages(run.memory.maintenance.list, limit), _show_runs, empty="No runs.")


def show_run(run: Invocation, id: arg.Id) -> None:
    """Show all that a run did.

    Examples:
      sayso maintenance show 3f9a01c2
    """
    run.print(run.memory.maintenance.get(id), _show_report)


def undo_run(run: Invocation, id: arg.Id) -> None:
    """Reverse a run. The archivist then leaves those memories alone.

    Examples:
      sayso maintenance undo 3f9a01c2
    """
    run.print(run.memory.maintenance.undo(id), _show_summary)


def list_merges(run: Invocation, limit: arg.Limit = 20) -> None:
    """List and decide the merges that the archivist proposes (owner).

    Examples:
      sayso merges
      sayso merges accept 3f9a01c2
    """
    run.print(pages(run.memory.merges.list, limit), _show_merges, empty="No proposed merges.")


def accept(
    run: Invocation,
    id: arg.Id,
    keep: Annotated[str | None, arg.text_option("ID", "The note whose words stay.")] = None,
) -> None:
    """Put one note in the place of near-duplicates. By default it has the longest one's words.

    Examples:
      sayso merges accept 3f9a01c2 --keep 77b0e4d1
    """
    run.print(run.memory.merges.accept(id, keep=keep), show_receipt)


def dismiss(run: Invocation, id: arg.Id) -> None:
    """Keep the notes apart.

    Examples:
      sayso merges dismiss 3f9a01c2
    """
    run.say(run.memory.merges.dismiss(id), "They stay apart.")


def undo_merge(run: Invocation, id: arg.Id) -> None:
    """Bring back the notes that a merged note replaced, given the merged note's id.

    Examples:
      sayso merges undo 3f9a01c2
    """
    run.print(run.memory.merges.undo(id), show_previews)


def list_due(run: Invocation, limit: arg.Limit = 20) -> None:
    """List what nobody has confirmed for a long time, and confirm it.

    Examples:
      sayso due
      sayso due confirm 3f9a01c2
    """
    run.print(pages(run.memory.due.list, limit), _show_due, empty="Nothing is due.")


def confirm(run: Invocation, id: arg.Id, request_id: arg.RequestId = None) -> None:
    """Say that a fact or a note still holds.

    Examples:
      sayso due confirm 3f9a01c2
    """
    run.print(run.memory.due.confirm(id, request_id=request_id), show_receipt)


def _deeds(run: UpkeepRun) -> str:
    def spelled(kind: str, count: int) -> str:
        return f"{count:,} {' '.join(reversed(kind.split('_')))}"

    return ", ".join(spelled(*each) for each in run.counts.items() if each[1]) or "nothing to do"


def _show_summary(run: UpkeepRun) -> None:
    state = "preview" if run.dry_run else "undone" if run.undone else "maintained"
    terminal.line((f"{state}: ", "bold yellow" if run.dry_run else "bold green"), f"{_deeds(run)}.")


def _show_report(report: UpkeepReport, most: int | None = None) -> None:
    _show_summary(report)
    rows = (
        ((short_id(each.id), "cyan"), each.action, each.reason, " ".join(each.text.split())[:60])
        for each in report.actions[:most]
    )
    if report.actions:
        terminal.table(("Id", "Action", "Why", "Text"), rows)
    if most and len(report.actions) > most:
        terminal.remark(f"And {len(report.actions) - most:,} more, which --json lists.")
    if report.health:
        terminal.line(", ".join(f"{name.lower()} {show(report.health)}" for name, show in _HEALTH))
    for hint in _hints(report):
        terminal.remark(hint)


def _hints(report: UpkeepReport) -> Iterator[str]:
    if report.more:
        yield "There is more to do than one run takes on. Run it again."
    if report.actions and not (report.dry_run or report.undone):
        if report.counts[UpkeepStep.PROPOSED]:
            yield "To decide on the proposals: sayso merges"
        yield f"To undo this: sayso maintenance undo {short_id(report.id)}"


_HEALTH: tuple[tuple[str, Callable[[Health], str]], ...] = (
    ("Active", lambda health: f"{health.active:,}"),
    ("Growth", lambda health: f"{health.net_growth:+,}"),
    ("Used", lambda health: f"{health.utilization_rate:.0%}"),
    ("Regrets", lambda health: f"{health.decay_regret_count:,}"),
    ("Merges", lambda health: f"{health.merge_count:,}"),
    ("Syntheses", lambda health: f"{health.synthesis_count:,}"),
    ("Disputes", lambda health: f"{health.contradiction_count:,}"),
)


def _show_runs(runs: list[UpkeepRun]) -> None:
    def row(run: UpkeepRun) -> list[terminal.Span]:
        metrics = (show(run.health) if run.health else "-" for _, show in _HEALTH)
        deeds = "undone" if run.undone else _deeds(run)
        return [(short_id(run.id), "cyan"), when(run.recorded_at), *metrics, deeds]

    terminal.table(("Id", "Time", *(name for name, _ in _HEALTH), "Did"), map(row, runs))


def _show_tenants(reports: dict[str, UpkeepReport]) -> None:
    rows = (
        (tenant, "preview" if each.dry_run else short_id(each.id), _deeds(each))
        for tenant, each in reports.items()
    )
    terminal.table(("Tenant", "Run", "Did"), rows)
    if any(each.more for each in reports.values()):
        terminal.remark("There is more to do than one run takes on. Run it again.")


def _show_merges(proposals: list[MergeProposal]) -> None:
    for proposal in proposals:
        terminal.line(
            (f"merge {short_id(proposal.id)}", "bold"), f"  {proposal.similarity:.0%} alike"
        )
        for note in proposal.notes:
            show_preview(note)
        terminal.line()


def _show_due(listed: list[DueMemory]) -> None:
    rows = (
        (
            (short_id(each.memory.id), "cyan"),
            when(each.confirmed_at),
            each.memory.author,
            " ".join(each.memory.text.split())[:80],
        )
        for each in listed
    )
    terminal.table(("Id", "Last confirmed", "Author", "Text"), rows)
