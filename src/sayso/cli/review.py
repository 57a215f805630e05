"""`sayso review`: the changes that are held for the owner."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import counted, value_text, when
from sayso.cli.invocation import Invocation
from sayso.core.enums import HoldStatus
from sayso.core.errors import InvalidInput, NotFound, VersionConflict
from sayso.core.names import short_id
from sayso.core.paging import pages
from sayso.core.records import HeldChange

_ANSWERS = ("a", "approve", "r", "reject", "s", "skip", "q", "quit")

HoldIds = Annotated[
    list[str] | None, typer.Argument(metavar="ID...", help="Ids from `sayso review list`.")
]
All = Annotated[bool, typer.Option("--all", help="All that wait.")]
Remark = Annotated[str | None, arg.text_option("TEXT", "A word to the writer.")]


def register(app: typer.Typer) -> None:
    commands = group(app, "review", review)
    command(commands, "list")(list_held)
    command(commands)(approve)
    command(commands)(reject)


def review(run: Invocation) -> None:
    """Approve or reject held changes (owner).

    A change is held when it needs more trust than its author has, or when screening or a rule says
    so. With no command, this shows each one and asks.

    Examples:
      sayso review
      sayso review approve 3f9a01c2
    """
    run.require_owner("review held changes")
    waiting = pages(run.memory.inbox.list)
    decided: list[HeldChange] = []
    for number, held in enumerate(waiting, start=1):
        terminal.remark(f"\nChange {number} of {len(waiting)}")
        _show_held([held], stderr=True)
        answer = _ask_decision()
        if answer == "q":
            break
        if answer != "s":
            decide = run.memory.inbox.approve if answer == "a" else run.memory.inbox.reject
            try:
                decided.append(decide(held.id))
            except (NotFound, VersionConflict) as error:
                terminal.complain(str(error))
    if run.json:
        terminal.print_json(decided)
    summary = f"Decided {len(decided)} of {counted(len(waiting), 'change')}."
    terminal.remark(summary if waiting else run.nothing("held changes"))
    here = run.memory.status().tenant
    if others := [name for name in run.memory.tenants.list(waiting=True, limit=10) if name != here]:
        terminal.remark(f"Changes also wait in other tenants; add --tenant: {', '.join(others)}")


def list_held(
    run: Invocation,
    status: Annotated[
        str, arg.text_option("STATUS", f"{', '.join(HoldStatus)}.", "--status")
    ] = "pending",
    author: arg.Author = None,
    limit: arg.Limit = 100,
) -> None:
    """List held changes. An agent sees its own, and what became of them.

    Examples:
      sayso review list --json
      sayso review list --status rejected
    """
    found = pages(partial(run.memory.inbox.list, status=status, author=author), limit)
    run.print(found, _show_held, empty=run.nothing("held changes"))


def approve(
    run: Invocation,
    ids: HoldIds = None,
    author: arg.Author = None,
    every: All = False,
    remark: Remark = None,
) -> None:
    """Carry out held changes (owner).

    Examples:
      sayso review approve 3f9a01c2
      sayso review approve --author importer
    """
    inbox = run.memory.inbox
    _decide(run, inbox.approve, inbox.approve_many, ids, author, every, remark)


def reject(
    run: Invocation,
    ids: HoldIds = None,
    author: arg.Author = None,
    every: All = False,
    remark: Remark = None,
) -> None:
    """Turn down held changes (owner).

    Examples:
      sayso review reject 3f9a01c2 --remark "We never deploy on Fridays"
      sayso review reject --all
    """
    inbox = run.memory.inbox
    _decide(run, inbox.reject, inbox.reject_many, ids, author, every, remark)


def _decide(
    run: Invocation,
    one: Callable[..., HeldChange],
    many: Callable[..., list[HeldChange]],
    ids: list[str] | None,
    author: str | None,
    every: bool,
    remark: str | None,
) -> None:
    if sum(map(bool, (ids, author, every))) != 1:
        raise InvalidInput("Give one of: the changes' IDs, --author, or --all.")
    if ids and len(ids) == 1:
        run.print(one(ids[0], remark=remark), lambda held: _show_held([held]))
    else:
        decided = many(ids or None, author=author, remark=remark)
        run.print(decided, _show_held, empty=run.nothing("held changes"))


def _ask_decision() -> str:
    while (answer := terminal.ask("[a]pprove, [r]eject, [s]kip, [q]uit:")) is not None:
        if (word := answer.strip().lower()) in _ANSWERS:
            return word[0]
    return "q"


def _show_held(changes: list[HeldChange], *, stderr: bool = False) -> None:
    for held in changes:
        verdict = "" if held.status is HoldStatus.PENDING else f"{held.status}: "
        wish = f"{held.author} asks to {held.action} {short_id(held.subject)}"
        heading = f" {wish} · {when(held.recorded_at)}"
        terminal.line((verdict, "bold"), (short_id(held.id), "cyan"), heading, stderr=stderr)
        terminal.indented((held.remark or held.reason, "yellow"), stderr=stderr)
        if held.current is not None:
            terminal.indented(("current: ", "dim"), value_text(held.current), stderr=stderr)
        for name, value in held.proposal.items():
            terminal.indented((f"new {name}: ", "dim"), value_text(value), stderr=stderr)
