"""`sayso checkpoints`."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import show_preview
from sayso.cli.invocation import Invocation
from sayso.cli.team_display import show_checkpoint, show_steps
from sayso.core.errors import VersionConflict
from sayso.core.names import short_id
from sayso.core.paging import pages
from sayso.core.team_records import Checkpoint, CheckpointStatus, MemoryChange

_Work = Annotated[str, typer.Argument(metavar="WORK", help="The work's name.")]
_Which = Annotated[str, typer.Argument(metavar="WORK", help="The work's name, or an id.")]
_Note = Annotated[str | None, typer.Argument(metavar="[TEXT]", help="A last word.")]
_Step = Annotated[str | None, arg.text_option("TEXT", "Where the work stands.")]
_Next = Annotated[list[str] | None, arg.text_option("TEXT", "A next step. Repeatable.", "--next")]
_Risks = Annotated[list[str] | None, arg.text_option("TEXT", "A risk. Repeatable.", "--risk")]
_Notes = Annotated[str | None, arg.text_option("TEXT", "Anything else, or - for stdin.")]
_Task = Annotated[str | None, arg.text_option("ID", "The task that the work is for.")]
_See = Annotated[list[str] | None, arg.text_option("ID", "A memory to read. Repeatable.", "--see")]


def register(app: typer.Typer) -> None:
    checkpoints = group(app, "checkpoints", "Save where work stands, hand it off, and resume it.")
    command(checkpoints, "list")(list_checkpoints)
    for body in (save, hand_off, show, history, changes, resume, complete, abandon):
        command(checkpoints)(body)


def save(
    run: Invocation,
    work: _Work,
    step: _Step = None,
    next_steps: _Next = None,
    risks: _Risks = None,
    notes: _Notes = None,
    task: _Task = None,
    see: _See = None,
    silence: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Show it as interrupted after this.")
    ] = None,
    private: arg.Private = False,
    everywhere: arg.Everywhere = False,
) -> None:
    """Say where a piece of work stands. What you leave out stays as it was.

    Examples:
      sayso checkpoints save "Login redirect" --step "Reproduced" --next "Fix the cookie"
    """
    progress = arg.given(
        step=step,
        next_steps=next_steps,
        risks=risks,
        notes=notes and arg.text_of(notes),
        task=task,
        memory_ids=see,
        silence=silence,
        private=private or None,
    )
    run.print(run.memory.checkpoints.save(work, everywhere=everywhere, **progress), show_checkpoint)


def hand_off(
    run: Invocation,
    work: _Work,
    to: Annotated[str | None, arg.text_option("NAME", "Who is to carry on.")] = None,
    step: _Step = None,
    next_steps: _Next = None,
    risks: _Risks = None,
    notes: _Notes = None,
    task: _Task = None,
    see: _See = None,
    everywhere: arg.Everywhere = False,
) -> None:
    """Save, and leave the work for another agent or a later session.

    Examples:
      sayso checkpoints hand-off "Login redirect" --to tester --next "Try it in Safari"
    """
    progress = arg.given(
        step=step,
        next_steps=next_steps,
        risks=risks,
        notes=notes and arg.text_of(notes),
        task=task,
        memory_ids=see,
    )
    handed = run.memory.checkpoints.hand_off(work, to=to, everywhere=everywhere, **progress)
    run.print(handed, show_checkpoint)


def list_checkpoints(
    run: Invocation,
    status: Annotated[
        str | None, arg.text_option("STATUS", f"{', '.join(CheckpointStatus)}.")
    ] = None,
    holder: Annotated[str | None, arg.text_option("NAME", "Only this agent's.", "--with")] = None,
    limit: arg.Limit = 50,
) -> None:
    """List the unfinished work.

    Examples:
      sayso checkpoints list --status interrupted
    """
    found = pages(partial(run.memory.checkpoints.list, status=status, agent=holder), limit)
    run.print(found, _show_checkpoints, empty=run.nothing("such work"))


def show(run: Invocation, work: _Which) -> None:
    """Show a checkpoint.

    Examples:
      sayso checkpoints show "Login redirect"
    """
    run.print(run.memory.checkpoints.get(work), show_checkpoint)


def history(run: Invocation, work: _Which) -> None:
    """List a checkpoint's later saves, with what each replaced.

    Examples:
      sayso checkpoints history 3f9a01c2
    """
    found = pages(partial(run.memory.checkpoints.history, work))
    run.print(found, show_steps, empty="It has been saved only once.")


def changes(run: Invocation, work: _Which, limit: arg.Limit = 50) -> None:
    """List the memories that were added, changed or removed since the last save.

    Examples:
      sayso checkpoints changes "Login redirect"
    """
    found = pages(partial(run.memory.checkpoints.changes, work), limit)
    run.print(found, _show_changes, empty="Nothing has changed.")


def resume(
    run: Invocation,
    work: _Which,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Even if another agent still seems to have it.")
    ] = False,
) -> None:
    """Carry on with a piece of work, and claim its task.

    Examples:
      sayso checkpoints resume 3f9a01c2 --agent relief
    """
    try:
        resumed = run.memory.checkpoints.resume(work, take_over=take_over)
    except VersionConflict as error:
        terminal.fail(str(error).replace("take_over", "--take-over"))
    run.print(resumed, show_checkpoint)


def complete(run: Invocation, work: _Which, text: _Note = None) -> None:
    """End your work as done.

    Examples:
      sayso checkpoints complete "Login redirect"
    """
    run.print(run.memory.checkpoints.complete(work, text), show_checkpoint)


def abandon(run: Invocation, work: _Which, text: _Note = None) -> None:
    """Give up your work, and release its task.

    Examples:
      sayso checkpoints abandon "Login redirect" "The page is being rewritten"
    """
    run.print(run.memory.checkpoints.abandon(work, text), show_checkpoint)


def _show_checkpoints(found: Iterable[Checkpoint]) -> None:
    for work in found:
        show_checkpoint(work, in_full=False)


def _show_changes(found: Iterable[MemoryChange]) -> None:
    for each in found:
        terminal.line((each.change, "bold"), f" {each.kind} {short_id(each.id)}")
        if each.memory:
            show_preview(each.memory)
