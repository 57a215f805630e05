"""`sayso tasks`."""

from functools import partial
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli.commands import command, group
from sayso.cli.invocation import Invocation
from sayso.cli.team_display import show_steps, show_task, show_tasks
from sayso.core.errors import NotFound
from sayso.core.paging import pages
from sayso.core.team_records import Priority, TaskStatus

_Title = Annotated[str, typer.Argument(metavar="TITLE", help="What is to be done.")]
_Note = Annotated[str | None, typer.Argument(metavar="[TEXT]", help="Text, or - for stdin.")]
_Description = Annotated[str | None, arg.text_option("TEXT", "The details, or - for stdin.")]
_Expected = Annotated[str | None, arg.text_option("TEXT", "What counts as done.", "--expect")]
_Priority = Annotated[str | None, arg.text_option("LEVEL", f"{', '.join(Priority)}.")]
_Due = Annotated[str | None, arg.text_option("TIME", "When it is due, in ISO 8601.")]
_Lease = Annotated[float | None, typer.Option(metavar="SECONDS", help="How long the claim lasts.")]
_Attempt = Annotated[int | None, typer.Option(metavar="N", help="Fail unless it is this claim.")]

_in_full = partial(show_task, in_full=True)


def register(app: typer.Typer) -> None:
    tasks = group(app, "tasks", "Share out work: create, claim and complete tasks.")
    command(tasks, "list")(list_tasks)
    command(tasks, "next")(claim_next)
    for body in (create, show, history, update, assign, comment, claim, renew, release):
        command(tasks)(body)
    for body in (complete, fail, cancel, reopen):
        command(tasks)(body)


def create(
    run: Invocation,
    title: _Title,
    description: _Description = None,
    expected: _Expected = None,
    to: Annotated[str | None, arg.text_option("NAME", "Assign it to this agent.")] = None,
    priority: _Priority = None,
    due: _Due = None,
    tags: arg.Tags = None,
    everywhere: arg.Everywhere = False,
    request_id: arg.RequestId = None,
) -> None:
    """Add a task.

    Examples:
      sayso tasks create "Fix the login redirect" --to coder --priority high --due 2027-03-01
    """
    details = arg.given(
        description=_text(description),
        expected_outcome=expected,
        priority=priority,
        due_at=due,
        tags=tags,
    )
    task = run.memory.tasks.create(
        title, assignee=to, everywhere=everywhere, request_id=request_id, **details
    )
    run.print(task, show_task)


def list_tasks(
    run: Invocation,
    status: Annotated[str | None, arg.text_option("STATUS", f"{', '.join(TaskStatus)}.")] = None,
    finished: Annotated[bool, typer.Option("--all", help="Finished ones too.")] = False,
    holder: Annotated[
        str | None, arg.text_option("NAME", "Claimed by, or assigned to, this agent.", "--with")
    ] = None,
    author: arg.Author = None,
    priority: _Priority = None,
    tags: arg.Tags = None,
    due_before: Annotated[str | None, arg.text_option("TIME", "Only those due earlier.")] = None,
    limit: arg.Limit = 50,
) -> None:
    """List the unfinished tasks, newest first.

    Examples:
      sayso tasks list --with coder
      sayso tasks list --status failed
    """
    filters = arg.given(
        status=status,
        agent=holder,
        author=author,
        priority=priority,
        tags=tags,
        due_before=due_before,
    )
    fetch = partial(run.memory.tasks.list, unfinished=not (finished or status), **filters)
    run.print(pages(fetch, limit), show_tasks, empty=run.nothing("such tasks"))


def show(run: Invocation, id: arg.Id) -> None:
    """Show a task, and what has been said and done about it.

    Examples:
      sayso tasks show 3f9a01c2
    """
    run.print(run.memory.tasks.get(id), _in_full)
    if not run.json:
        history(run, id)


def history(run: Invocation, id: arg.Id) -> None:
    """List a task's comments and changes.

    Examples:
      sayso tasks history 3f9a01c2 --json
    """
    run.print(pages(partial(run.memory.tasks.history, id)), show_steps)


def update(
    run: Invocation,
    id: arg.Id,
    title: Annotated[str | None, arg.text_option("TEXT", "A new title.")] = None,
    description: _Description = None,
    expected: _Expected = None,
    priority: _Priority = None,
    due: _Due = None,
    tags: arg.Tags = None,
    if_version: arg.IfVersion = None,
) -> None:
    """Edit a task that you created. An empty --description, --expect or --due clears it.

    Examples:
      sayso tasks update 3f9a01c2 --priority urgent --due ""
    """
    clearable = arg.given(description=_text(description), expected_outcome=expected, due_at=due)
    edit = arg.given(title=title, priority=priority, tags=tags)
    edit |= {name: value or None for name, value in clearable.items()}
    run.print(run.memory.tasks.update(id, if_version=if_version, **edit), _in_full)


def assign(
    run: Invocation,
    id: arg.Id,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="None frees it.")] = None,
) -> None:
    """Reserve an open task for an agent.

    Examples:
      sayso tasks assign 3f9a01c2 coder
    """
    run.print(run.memory.tasks.assign(id, name), show_task)


def comment(run: Invocation, id: arg.Id, text: arg.Text) -> None:
    """Comment on a task.

    Examples:
      sayso tasks comment 3f9a01c2 "It only happens in Safari"
    """
    run.print(run.memory.tasks.comment(id, arg.text_of(text)), lambda step: show_steps([step]))


def claim(run: Invocation, id: arg.Id, lease: _Lease = None) -> None:
    """Take an open task, for 30 minutes unless --lease says otherwise.

    Examples:
      sayso tasks claim 3f9a01c2 --agent coder
    """
    run.print(run.memory.tasks.claim(id, **arg.given(lease=lease)), _in_full)


def claim_next(run: Invocation, tags: arg.Tags = None, lease: _Lease = None) -> None:
    """Claim the most urgent open task. If there is none, the status is 1.

    Examples:
      while sayso tasks next --agent coder --json > task.json; do ./work task.json; done
    """
    task = run.memory.tasks.claim_next(**arg.given(tags=tags, lease=lease))
    if task is None:
        raise NotFound(run.nothing("open tasks"))
    run.print(task, _in_full)


def renew(run: Invocation, id: arg.Id, lease: _Lease = None, attempt: _Attempt = None) -> None:
    """Start your lease on a task afresh.

    Examples:
      sayso tasks renew 3f9a01c2 --lease 7200
    """
    run.print(run.memory.tasks.renew(id, lease=lease, attempt=attempt), show_task)


def release(run: Invocation, id: arg.Id, text: _Note = None, attempt: _Attempt = None) -> None:
    """Give a claimed task back.

    Examples:
      sayso tasks release 3f9a01c2 "I have no access to staging"
    """
    run.print(run.memory.tasks.release(id, _text(text), attempt=attempt), show_task)


def complete(run: Invocation, id: arg.Id, text: _Note = None, attempt: _Attempt = None) -> None:
    """Finish a task that you have claimed. Its outcome becomes a memory.

    Examples:
      sayso tasks complete 3f9a01c2 "The cookie needed SameSite=Lax"
    """
    run.print(run.memory.tasks.complete(id, _text(text), attempt=attempt), _in_full)


def fail(run: Invocation, id: arg.Id, text: _Note = None, attempt: _Attempt = None) -> None:
    """End a task that you have claimed as failed. The reason becomes a memory.

    Examples:
      sayso tasks fail 3f9a01c2 "The provider has dropped that API"
    """
    run.print(run.memory.tasks.fail(id, _text(text), attempt=attempt), _in_full)


def cancel(run: Invocation, id: arg.Id, text: _Note = None) -> None:
    """End a task that you created and no longer want.

    Examples:
      sayso tasks cancel 3f9a01c2
    """
    run.print(run.memory.tasks.cancel(id, _text(text)), show_task)


def reopen(run: Invocation, id: arg.Id, text: _Note = None) -> None:
    """Make a finished task open again.

    Examples:
      sayso tasks reopen 3f9a01c2 "It is back"
    """
    run.print(run.memory.tasks.reopen(id, _text(text)), show_task)


def _text(argument: str | None) -> str | None:
    return argument and arg.text_of(argument)
