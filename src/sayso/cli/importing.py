"""`sayso import`."""

import sys
from collections.abc import Generator
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.archives import show_import, show_skipped
from sayso.cli.commands import command
from sayso.cli.display import counted
from sayso.cli.invocation import Invocation
from sayso.cli.upkeep import embed_all
from sayso.core.errors import InvalidInput, Unavailable
from sayso.exchange.found import BadLine, BadRecord, Found
from sayso.exchange.importing import ImportReport, store_found

if TYPE_CHECKING:
    from sayso.core.inputs import Common
    from sayso.exchange.sources import Options


def register(app: typer.Typer) -> None:
    command(app, "import")(import_files)


def import_files(
    run: Invocation,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Files, zips or folders, or - for stdin.")
    ],
    format: Annotated[
        str | None, arg.text_option("NAME", "Such as chatgpt or csv. Default: what it looks like.")
    ] = None,
    tenant_from: Annotated[
        str | None, arg.text_option("FIELD", "Put each line in the tenant that this field names.")
    ] = None,
    thread: Annotated[
        str | None, arg.text_option("NAME", "For lines that name none. Default: the file's name.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check and count.")] = False,
    learn: Annotated[bool, typer.Option(help="Learn notes and facts from the turns.")] = True,
    encoding: Annotated[str | None, arg.text_option("NAME", "Such as cp1252.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How a CSV means 01/02/2027.")
    ] = None,
    accept_key: Annotated[
        str | None, arg.text_option("KEY", "Believe an archive that this key signed (owner).")
    ] = None,
    everywhere: arg.Everywhere = False,
    private: arg.Private = False,
    source: arg.Source = None,
    trust: arg.Trust = None,
    tags: arg.Tags = None,
) -> None:
    """Import conversations, facts, another product's export, or an archive.

    In JSON Lines, each line is a turn: `text`, and optionally `thread` (or `session`), `speaker`,
    `role` and `at`. Facts, there or in CSV, have `entity`, `key` and `value`. Other fields become
    metadata. What comes from ChatGPT, Claude, Claude Code, mem0, the MCP memory server, Jeli or
    Cerefox has external trust, unless you give --trust. Bad lines are reported and make the status
    1, and the rest are imported. Running it again duplicates nothing.

    Examples:
      sayso import chats.jsonl
      sayso import support.jsonl --tenant-from customer --dry-run
      sayso import chatgpt-export.zip --global
      sayso import memory.jsonl.gz --store postgresql://db/sayso
    """
    from sayso.exchange import sources
    from sayso.exchange.recognising import FORMATS, Looks

    if format not in (None, "archive", *FORMATS):
        raise InvalidInput(f"format: must be one of archive, {', '.join(FORMATS)}")
    common: Common = {"everywhere": everywhere, "private": private, "trust": trust, "tags": tags}
    common["source"] = source
    with ExitStack() as stack:
        only = None if files[1:] or Path(files[0]).is_dir() else _opened(stack, files[0])
        if only and (format == "archive" or Looks(files[0], only).is_archive):
            if (
                tenant_from
                or private
                or source
                or tags
                or trust is not None
                or run.typed("project")
            ):
                raise InvalidInput(
                    "An archive says for itself where its memories go, and with what trust. Leave "
                    "out --tenant-from, --project, --private, --source, --trust and --tag."
                )
            _import_archive(run, only, accept_key, dry_run)
            return
        if accept_key or format == "archive":
            raise InvalidInput("file: must be one archive, for --accept-key or --format archive")
        for name in files if not only else ():
            if name != "-":
                Path(name).stat()  # A name that is mistyped stops it before anything is stored.
        memory = None if dry_run else run.memory
        advance = stack.enter_context(terminal.progress("Reading"))
        options = sources.Options(
            format=format,
            encoding=encoding,
            thread=thread,
            tenant_from=tenant_from,
            day_first=day_first,
            progress=lambda done, total: advance(done, total, "bytes"),
        )
        found = stack.enter_context(closing(_found(files, only, options)))
        report = store_found(memory, found, common, _complain, learn=learn)
    if report.turns and not dry_run:
        report.embedded = _embed(run, report.tenants, report.warnings)
    if not (report.turns or report.items or report.failed or report.skipped):
        report.warnings.append(f"{_name(files[0])} is empty.")
    run.print(report, _show_report)
    if report.failed:
        unit = "record" if isinstance(report.problems[0], BadRecord) else "line"
        cure = "Mend the file and import it again: nothing will be duplicated."
        terminal.fail(f"{counted(report.failed, unit)} could not be read. {cure}")
    if report.skipped and not report.formats:
        terminal.fail("No file there is in a format that can be imported.")


def _name(file: str) -> str:
    return "stdin" if file == "-" else Path(file).name


def _opened(stack: ExitStack, file: str) -> BinaryIO:
    from sayso.exchange.sources import seekable

    raw = stack.enter_context(
        nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb")  # noqa: SIM115
    )
    return stack.enter_context(seekable(raw))


def _found(
    files: list[str], only: BinaryIO | None, options: "Options"
) -> Generator[Found, None, None]:
    from sayso.exchange import sources

    for file in files:
        with ExitStack() as stack:
            if Path(file).is_dir():
                yield from sources.read_folder(Path(file), options)
            else:
                binary = only or _opened(stack, file)
                yield from sources.read_file(_name(file), binary, options, is_alone=bool(only))


def _import_archive(run: Invocation, file: BinaryIO, accept_key: str | None, dry_run: bool) -> None:
    with terminal.progress("Importing") as advance:
        report = run.memory.import_archive(
            file,
            tenant=run.tenant,
            accept_key=accept_key,
            dry_run=dry_run,
            progress=lambda done, total: advance(done, total, "rows"),
        )
    if report.restored and not dry_run:
        _embed(run, report.restored, report.warnings)
    run.print(report, show_import)


def _complain(bad: BadLine) -> None:
    terminal.complain(
        f"{'record' if isinstance(bad, BadRecord) else 'line'} {bad.line}: {bad.cause}"
    )


def _embed(run: Invocation, tenants: list[str], warnings: list[str]) -> int:
    embedded = 0
    try:
        for step in embed_all(run.memory, tenants):
            embedded += step.embedded
    except Unavailable as error:
        warnings.append(
            f"{str(error).rstrip('.')}. All is stored and found by keyword; "
            "`sayso reindex` will embed what lacks vectors."
        )
    return embedded


def _show_report(report: ImportReport) -> None:
    read = [counted(count, kind) for kind, count in report.items.items()]
    if report.turns or not read:
        read.insert(0, f"{counted(report.turns, 'turn')} in {counted(report.threads, 'thread')}")
    place = f" of {counted(len(report.tenants), 'tenant')}" if report.tenants else ""
    done = f"{report.created:,} new, {report.unchanged:,} already there"
    done += f", {report.held:,} held for review" if report.held else ""
    done += f", {report.embedded:,} embedded" if report.turns else ""
    result = "nothing was stored (dry run)" if report.dry_run else done
    terminal.line(f"Read {', '.join(read)}{place}: {result}.")
    show_skipped(report.skipped)
