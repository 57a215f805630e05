"""`sayso messages`."""

from functools import partial
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import counted
from sayso.cli.invocation import Invocation
from sayso.cli.team_display import show_messages
from sayso.core.paging import pages


def register(app: typer.Typer) -> None:
    messages = group(app, "messages", "Send and read messages between agents.")
    for body in (send, inbox, wait, read, show):
        command(messages)(body)
    command(messages, "list")(list_messages)


def send(
    run: Invocation,
    to: Annotated[str, typer.Argument(metavar="TO", help="An agent, project:NAME or everyone.")],
    text: arg.Text,
    subject: Annotated[str | None, arg.text_option("TEXT", "A subject line.")] = None,
    reply_to: Annotated[str | None, arg.text_option("ID", "The message that it answers.")] = None,
    everywhere: arg.Everywhere = False,
    request_id: arg.RequestId = None,
) -> None:
    """Send a message. One to an agent stays in this project, unless it is --global.

    Examples:
      sayso messages send coder "The schema is frozen until Friday"
      sayso messages send project:atlas "Standup in five"
    """
    message = run.memory.messages.send(
        to,
        arg.text_of(text),
        subject=subject,
        reply_to=reply_to,
        everywhere=everywhere,
        request_id=request_id,
    )
    run.print(message, lambda sent: show_messages([sent]))


def inbox(run: Invocation, limit: arg.Limit = 50) -> None:
    """List your unread messages, oldest first. `sayso messages read` marks them.

    Examples:
      sayso messages inbox --agent coder
    """
    found = pages(run.memory.messages.inbox, limit)
    run.print(found, show_messages, empty=run.nothing("unread messages"))


def wait(
    run: Invocation,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="At most 60.")] = 30,
) -> None:
    """Show your unread messages as soon as there is one.

    Examples:
      sayso messages wait --timeout 60 --json
    """
    run.print(run.memory.messages.wait(timeout), show_messages, empty="No message came.")


def read(
    run: Invocation,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Default: all.")
    ] = None,
) -> None:
    """Mark messages as read.

    Examples:
      sayso messages read 3f9a01c2
    """
    marked = run.memory.messages.mark_read(ids or None)
    run.print(marked, lambda count: terminal.line(f"Marked {counted(count, 'message')} as read."))


def show(run: Invocation, id: arg.Id) -> None:
    """Show a message, and to its sender, who has read it.

    Examples:
      sayso messages show 3f9a01c2
    """
    run.print(run.memory.messages.get(id), lambda message: show_messages([message]))


def list_messages(run: Invocation, author: arg.Author = None, limit: arg.Limit = 50) -> None:
    """List all the messages that you may see, newest first.

    Examples:
      sayso messages list --author planner
    """
    found = pages(partial(run.memory.messages.list, author=author), limit)
    run.print(found, show_messages, empty=run.nothing("messages"))
