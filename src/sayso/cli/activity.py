"""`sayso activity`."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import value_text, when
from sayso.cli.invocation import Invocation
from sayso.cli.team_display import show_flag
from sayso.core.paging import pages
from sayso.core.team_records import Event, Grouping, Line, LogLevel, LogLine, RecordedQuery, Usage

_LEVELS = f"{', '.join(LogLevel)}."

_Data = Annotated[list[str] | None, arg.text_option("KEY=VALUE", "Data. Repeatable.", "--data")]


def register(app: typer.Typer) -> None:
    activity = group(app, "activity", "Use statistics, and agents' own events and log lines.")
    for body in (usage, emit, events, log, logs, queries):
        command(activity)(body)


def usage(
    run: Invocation,
    by: Annotated[str, arg.text_option("GROUP", f"{', '.join(Grouping)}.")] = "day",
    since: arg.Since = None,
    reader: Annotated[str | None, arg.text_option("NAME", "Only this agent's.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", metavar="N", help="How many.")] = 30,
) -> None:
    """Count how the store is used. An agent sees only its own use.

    Examples:
      sayso activity usage --by door
      sayso activity usage --by memory --reader coder
    """

    def show(found: Iterable[Usage]) -> None:
        rows = ((each.name, f"{each.count:,}", when(each.last_at)) for each in found)
        terminal.table((by.title(), "Count", "Last"), rows)

    found = run.memory.activity.usage(by=by, since=since, reader=reader, limit=limit)
    run.print(found, show, empty="No use is recorded.")


def emit(
    run: Invocation,
    type: Annotated[str, typer.Argument(metavar="TYPE", help="Such as build.done.")],
    data: _Data = None,
    everywhere: arg.Everywhere = False,
) -> None:
    """Announce something on the event stream.

    Examples:
      sayso activity emit build.done --data green=true
    """
    event = run.memory.activity.emit(type, arg.metadata_of(data), everywhere=everywhere)
    run.print(event, lambda made: _show_events([made]))


def events(
    run: Invocation,
    type: Annotated[str | None, arg.text_option("TYPE", "Only this type.", "--type")] = None,
    author: arg.Author = None,
    after: Annotated[int, typer.Option(metavar="N", help="Only past this number.")] = 0,
    limit: arg.Limit = 50,
) -> None:
    """List the agents' own events, the latest last.

    Examples:
      sayso activity events --type build
    """
    fetch = partial(run.memory.activity.events, after=after, type=type, author=author)
    found = pages(partial(fetch, newest_first=not after), limit)
    found.sort(key=lambda event: event.number)
    run.print(found, _show_events, empty=run.nothing("events"))


def log(
    run: Invocation,
    text: arg.Text,
    level: Annotated[str, arg.text_option("LEVEL", _LEVELS, "--level")] = "info",
    data: _Data = None,
) -> None:
    """Keep a log line for the owner.

    Examples:
      sayso activity log "The registry timed out" --level warning
    """
    line = run.memory.activity.log(arg.text_of(text), level=level, details=arg.metadata_of(data))
    run.print(line, lambda made: _show_logs([made]))


def logs(
    run: Invocation,
    level: Annotated[str | None, arg.text_option("LEVEL", f"At least {_LEVELS}", "--level")] = None,
    author: arg.Author = None,
    since: arg.Since = None,
    limit: arg.Limit = 50,
) -> None:
    """List log lines, newest first. An agent sees only its own.

    Examples:
      sayso activity logs --level error
    """
    fetch = partial(run.memory.activity.logs, level=level, author=author, since=since)
    run.print(pages(fetch, limit), _show_logs, empty=run.nothing("log lines"))


def queries(
    run: Invocation,
    record: Annotated[
        bool | None, typer.Option("--on/--off", help="Start or stop recording their text.")
    ] = None,
    author: arg.Author = None,
    limit: arg.Limit = 50,
) -> None:
    """List what was searched for (owner). Nothing is recorded until you turn that on.

    Examples:
      sayso activity queries --on
      sayso activity queries --author coder
    """
    if record is not None:
        said = f"The text of queries is {'now' if record else 'no longer'} recorded."
        run.say(run.memory.activity.record_queries(record), said)
        return
    found = pages(partial(run.memory.activity.queries, author=author), limit)
    run.print(found, _show_queries, empty="No queries are recorded. --on starts that.")


def _show_line(line: Line, topic: str, flagged: str | None, *texts: str) -> None:
    terminal.line((when(line.at), "dim"), f" {line.author} ", (topic, "bold"))
    show_flag(flagged)
    for text in texts:
        if text != "{}":
            terminal.indented(text)


def _show_events(found: Iterable[Event]) -> None:
    for each in found:
        _show_line(each, f"{each.type} #{each.number}", each.flagged, value_text(each.payload))


def _show_logs(found: Iterable[LogLine]) -> None:
    for each in found:
        _show_line(each, each.level, each.flagged, each.message, value_text(each.details))


def _show_queries(found: Iterable[RecordedQuery]) -> None:
    for each in found:
        _show_line(each, each.operation, None, each.text)
