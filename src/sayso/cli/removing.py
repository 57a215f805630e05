"""Trashing, restoring, purging, and erasing a tenant."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command
from sayso.cli.confirming import DryRun, Yes, confirm
from sayso.cli.display import counted, outcome_line, show_previews, show_receipt
from sayso.cli.filters import Filters
from sayso.cli.invocation import Invocation
from sayso.core.errors import InvalidInput, NotFound
from sayso.core.governance_records import Sweep

Ids = Annotated[
    list[str] | None, typer.Argument(metavar="ID...", help="Ids, or their last eight characters.")
]
InStatus = Annotated[
    str | None, arg.text_option("STATUS", "Only these, such as trashed.", "--status")
]


def register(app: typer.Typer) -> None:
    for body in (forget, restore, purge, erase):
        command(app)(body)


def forget(
    run: Invocation,
    ids: Ids = None,
    *,
    filters: Filters,
    dry_run: DryRun = False,
    yes: Yes = False,
    request_id: arg.RequestId = None,
) -> None:
    """Move memories to the trash, by id or by filter.

    Examples:
      sayso forget 3f9a01c2
      sayso forget --tag scratch --until 2027-01-01 --dry-run
    """
    chosen = filters.given()
    if ids and len(ids) == 1 and not (chosen or dry_run):
        run.print(run.memory.forget(ids[0], request_id=request_id), show_receipt)
        return
    if request_id is not None:
        raise InvalidInput("request-id: is for one ID, with no filter and no --dry-run")
    asks = bool(chosen) and terminal.has_person() and not yes
    _sweep(run, partial(run.memory.forget_many, ids or None, **chosen), "trashed", dry_run, asks)


def restore(run: Invocation, id: arg.Id, request_id: arg.RequestId = None) -> None:
    """Bring back a memory that was trashed, archived or superseded (owner).

    Examples:
      sayso browse --status trashed
      sayso restore 3f9a01c2
    """
    run.print(run.memory.restore(id, request_id=request_id), show_receipt)


def purge(
    run: Invocation,
    ids: Ids = None,
    status: InStatus = None,
    *,
    filters: Filters,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Destroy memories for good, with all that derives from them (owner).

    Backups and exports keep what they have.

    Examples:
      sayso purge 3f9a01c2
      sayso purge --status trashed --all-projects
      sayso purge --entity person/ada --dry-run
    """
    chosen = filters.given() | arg.given(status=status)
    act = partial(run.memory.purge_many, ids or None, **chosen)
    if not ids or len(ids) > 1 or chosen or dry_run:
        _sweep(run, act, "purged", dry_run, asks=not yes)
        return
    if not yes:
        try:
            _show_sweep("purged", act(dry_run=True))
        except NotFound:
            terminal.remark("No memory has that id. A relation, a task or a message may.")
        confirm("Destroy it for good?")
    receipt = run.memory.purge(ids[0])
    run.print(receipt, lambda _: outcome_line(receipt.outcome, receipt.reason))


def erase(
    run: Invocation,
    name: Annotated[str, typer.Argument(metavar="TENANT", help="The tenant to erase.")],
    yes: Yes = False,
) -> None:
    """Destroy a whole tenant for good (owner).

    Examples:
      sayso erase user-1042
    """
    if not yes:
        confirm("All of this tenant's memories, history and keys will be destroyed.", (name,))
    receipt = run.memory.tenants.erase(name)
    run.print(receipt, lambda _: outcome_line(receipt.outcome, receipt.reason))


def _sweep(
    run: Invocation, act: Callable[..., Sweep], verb: str, dry_run: bool, asks: bool
) -> None:
    agreed: dict[str, Any] = {}
    if asks and not dry_run:
        preview = act(dry_run=True)
        if preview.count:
            _show_sweep(verb, preview)
            confirm("Go on?")
        # More may have been written while the person was reading.
        agreed["if_count"] = preview.count
    run.print(act(dry_run=dry_run, **agreed), partial(_show_sweep, verb))


def _show_sweep(verb: str, swept: Sweep) -> None:
    if swept.dry_run:
        show_previews(swept.sample)
    parts = [counted(swept.count - len(swept.held), "memory", "memories")]
    parts += [f"{len(swept.derived):,} derived or copied from them"] * bool(swept.derived)
    held = f" {len(swept.held):,} held for the owner's review." * bool(swept.held)
    heading = (
        (f"would be {verb}: ", "bold yellow") if swept.dry_run else (f"{verb}: ", "bold green")
    )
    terminal.line(heading, f"{', and '.join(parts)}.{held}")
