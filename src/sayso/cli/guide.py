"""`sayso docs`."""

from typing import Annotated

import typer

from sayso import guide
from sayso.cli.commands import command
from sayso.cli.invocation import Invocation


def register(app: typer.Typer) -> None:
    command(app)(docs)


def docs(
    run: Invocation,
    topic: Annotated[str | None, typer.Argument(metavar="TOPIC", help="Default: all.")] = None,
    topics: Annotated[bool, typer.Option("--list", help="List the topics.")] = False,
) -> None:
    """Print the guide for agents, whole or one topic.

    Examples:
      sayso docs --list
      sayso docs documents
    """
    if topics:
        run.print(guide.topics(), lambda names: print("\n".join(names)))
    else:
        run.print({"topic": topic, "text": guide.read(topic)}, lambda page: print(page["text"]))
