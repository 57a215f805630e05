"""`sayso add`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command
from sayso.cli.display import counted
from sayso.cli.invocation import Invocation
from sayso.core.errors import InvalidInput
from sayso.core.names import short_id

if TYPE_CHECKING:
    from sayso.api.uploads import UploadOptions
    from sayso.exchange.adding import AddReport, FileResult

_COUNTED = ("created", "updated", "unchanged", "held", "rejected", "trashed", "skipped", "failed")


def register(app: typer.Typer) -> None:
    command(app)(add)


def add(
    run: Invocation,
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files and folders, or - for stdin.")
    ],
    prune: Annotated[
        bool, typer.Option("--prune", help="Trash the documents of files that left these folders.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    include: Annotated[
        list[str] | None, arg.text_option("PATTERN", "In folders, only these. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, arg.text_option("PATTERN", "In folders, not these. Repeatable.")
    ] = None,
    title: Annotated[str | None, arg.text_option("TEXT", "For one file: its title.")] = None,
    id: Annotated[
        str | None, arg.text_option("ID", "For one file: the document to replace.", "--id")
    ] = None,
    if_version: arg.IfVersion = None,
    name: Annotated[
        str | None, arg.text_option("FILE", "For stdin: a file name, which gives the format.")
    ] = None,
    encoding: Annotated[str | None, arg.text_option("NAME", "Such as cp1252.")] = None,
    everywhere: arg.Everywhere = False,
    private: arg.Private = False,
    source: arg.Source = None,
    trust: arg.Trust = None,
    tags: arg.Tags = None,
    metadata: arg.Metadata = None,
) -> None:
    """Add Markdown, text, HTML, PDF and DOCX files as documents.

    Running it again updates only what changed. In folders it honours .gitignore and passes over
    hidden files. A file that cannot be read is named and makes the status 1, and the rest go on.

    Examples:
      sayso add docs/ README.md --prune
      sayso add handbook.pdf --tag hr --global
      git log -20 | sayso add - --title "Recent changes"
    """
    from sayso.exchange.adding import Adding

    has_folder = any(Path(path).is_dir() for path in paths)
    if (title or id or if_version is not None) and (has_folder or len(paths) > 1):
        raise InvalidInput("--title, --id and --if-version are for one file at a time.")
    if prune and not has_folder:
        raise InvalidInput("prune: needs a folder that exists, to look for missing files in.")
    if "" in paths or (name and "-" not in paths):
        raise InvalidInput("PATH: is empty" if "" in paths else "name: is only for stdin (-)")
    options: UploadOptions = {
        "title": title,
        "id": id,
        "if_version": if_version,
        "encoding": encoding,
        "everywhere": everywhere,
        "private": private,
        "source": source,
        "trust": trust,
        "tags": tags,
        "metadata": arg.metadata_of(metadata),
    }
    adding = Adding(run.memory, options, dry_run=dry_run, on_result=_tell_trouble)
    if "-" in paths:
        adding.add_stream(sys.stdin.buffer, name)
    with terminal.progress("Adding") as advance:
        named = (Path(path) for path in paths if path != "-")
        found = [each for path in named for each in adding.find(path, include or (), exclude or ())]
        for done, each in enumerate(found):
            advance(done, len(found), "files")
            adding.add_file(each)
        if prune:
            adding.prune()
    run.print(adding.report, _show_report)
    if adding.report.failed:
        terminal.fail(f"{counted(adding.report.failed, 'file')} could not be added.")


def _tell_trouble(result: "FileResult") -> None:
    if result.cause:
        say = terminal.complain if result.outcome == "failed" else terminal.warn
        say(f"{result.file}: {result.cause}")


def _show_report(report: "AddReport") -> None:
    changed = [each for each in report.files if each.outcome != "unchanged" and not each.cause]
    if changed:
        terminal.table(
            ("", "", ""),
            ((each.outcome, (short_id(each.id or ""), "cyan"), each.file) for each in changed),
        )
    counts = [f"{number:,} {name}" for name in _COUNTED if (number := getattr(report, name))]
    summary = ", ".join(counts) or "No documents were found"
    if report.ignored:
        summary += f"; passed over {counted(report.ignored, 'other file')}"
    terminal.line(f"{summary}{'. Nothing was stored (dry run)' * report.dry_run}.")
