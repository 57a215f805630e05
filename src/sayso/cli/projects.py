"""The projects and metadata keys by which memories are filed."""

from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import counted, value_text
from sayso.cli.invocation import Invocation
from sayso.core.records import MetadataKey, Project


def register(app: typer.Typer) -> None:
    command(group(app, "projects", list_projects))(describe)
    command(app)(metadata_keys)


def list_projects(run: Invocation) -> None:
    """List the projects, with their descriptions and what they hold.

    Examples:
      sayso projects
      sayso projects describe atlas "The billing rewrite"
    """
    run.print(run.memory.projects.list(), _show_projects, empty="No projects yet.")


def describe(
    run: Invocation,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The project.")],
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What it is for. Empty clears it.")],
) -> None:
    """Say what a project is for.

    Examples:
      sayso projects describe atlas "The billing rewrite"
    """
    run.print(run.memory.projects.describe(name, text or None), lambda one: _show_projects([one]))


def metadata_keys(run: Invocation, kinds: arg.Kinds = None) -> None:
    """List the metadata keys in use, with counts and examples.

    Examples:
      sayso metadata-keys --kind document
    """
    keys = run.memory.metadata_keys(kinds=kinds, limit=1000)
    run.print(keys, _show_keys, empty=run.nothing("metadata"))


def _show_projects(projects: list[Project]) -> None:
    def holdings(project: Project) -> str:
        return ", ".join(counted(number, kind) for kind, number in project.counts.items())

    terminal.table(
        ("Project", "Holds", "Description"),
        ((each.name, holdings(each), each.description or "") for each in projects),
    )


def _show_keys(keys: list[MetadataKey]) -> None:
    terminal.table(
        ("Key", "Memories", "Examples"),
        ((k.key, f"{k.count:,}", ", ".join(map(value_text, k.examples))) for k in keys),
    )
