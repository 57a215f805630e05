"""`sayso threads`."""

from functools import partial
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import show_memories, show_receipt, when
from sayso.cli.invocation import Invocation
from sayso.cli.recall import Preset
from sayso.core.enums import TurnRole
from sayso.core.paging import pages
from sayso.core.records import Thread

Name = Annotated[str, typer.Argument(metavar="THREAD", help="The conversation's name.")]


def register(app: typer.Typer) -> None:
    threads = group(app, "threads", "Add to conversations, and read them.")
    command(threads)(append)
    command(threads)(read)
    command(threads)(compact)
    command(threads)(summary)
    command(threads, "list")(list_threads)


def append(
    run: Invocation,
    thread: Name,
    text: arg.Text,
    speaker: Annotated[str | None, arg.text_option("NAME", "Who said it.")] = None,
    role: Annotated[str, arg.text_option("ROLE", f"{', '.join(TurnRole)}.", "--role")] = "user",
    external_id: Annotated[str | None, arg.text_option("ID", "A thread takes it once.")] = None,
    learn: Annotated[
        str, arg.text_option("LEVEL", "cautious, balanced, eager or off.")
    ] = "balanced",
    preset: Preset = "chat",
    everywhere: arg.Everywhere = False,
    private: arg.Private = False,
    source: arg.Source = None,
    trust: arg.Trust = None,
    tags: arg.Tags = None,
    metadata: arg.Metadata = None,
    at: arg.At = None,
    expires_at: arg.ExpiresAt = None,
    request_id: arg.RequestId = None,
) -> None:
    """Add a turn to a conversation, and learn what it states.

    Examples:
      sayso threads append standup "The boiler is fixed" --speaker Ada
    """
    receipt = run.memory.threads.append(
        thread,
        arg.text_of(text),
        speaker=speaker,
        role=role,
        external_id=external_id,
        everywhere=everywhere,
        private=private,
        source=source,
        trust=trust,
        tags=tags,
        metadata=arg.metadata_of(metadata),
        at=at,
        expires_at=expires_at,
        request_id=request_id,
        **arg.given(learn=learn != "off" and learn, preset=preset),
    )
    run.print(receipt, show_receipt)


def read(
    run: Invocation,
    thread: Name,
    latest: Annotated[bool, typer.Option("--latest", help="Read the last turns.")] = False,
    limit: arg.Limit = 100,
) -> None:
    """Show a conversation's turns in order.

    Examples:
      sayso threads read standup --latest -n 20
    """
    fetch = partial(run.memory.threads.read, thread, latest=latest)
    run.print(pages(fetch, limit, backwards=latest), show_memories, empty=run.nothing("turns"))


def compact(run: Invocation, thread: Name, preset: Preset = "chat") -> None:
    """Bring a conversation's summary up to date. Its turns all stay.

    Examples:
      sayso threads compact standup
    """
    run.print(run.memory.threads.compact(thread, **arg.given(preset=preset)), show_receipt)


def summary(run: Invocation, thread: Name) -> None:
    """Show a conversation's running summary.

    Examples:
      sayso threads summary standup
    """
    empty = "There is no summary. `sayso threads compact` writes one."
    run.print(
        run.memory.threads.summary(thread),
        lambda note: show_memories([note] if note else []),
        empty=empty,
    )


def list_threads(run: Invocation, limit: arg.Limit = 100) -> None:
    """List conversations, the latest first.

    Examples:
      sayso threads list
    """
    threads = pages(run.memory.threads.list, limit)
    run.print(threads, _show_threads, empty=run.nothing("threads"))


def _show_threads(threads: list[Thread]) -> None:
    rows = ((t.name, f"{t.turns:,}", when(t.last_at), ", ".join(t.projects)) for t in threads)
    terminal.table(("Thread", "Turns", "Last turn", "Project"), rows)
