"""Export, backup, and the keys whose archives are believed."""

import os
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import IO, Annotated, TypeVar

import typer

from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import counted, when
from sayso.cli.invocation import Invocation
from sayso.core.archive_records import Archive, ArchiveImport, Signer
from sayso.core.errors import InvalidInput

T = TypeVar("T")

PASSPHRASE = "SAYSO_BACKUP_PASSPHRASE"

Output = Annotated[str, typer.Argument(metavar="FILE", help="A new file, or - for stdout.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
Key = Annotated[str, typer.Argument(metavar="KEY", help="As `sayso signing` shows it there.")]


class ExportFormat(StrEnum):
    ARCHIVE = "archive"
    MARKDOWN = "markdown"


def register(app: typer.Typer) -> None:
    for body in (export, backup, restore_backup):
        command(app)(body)
    signers = group(app, "signers", list_signers)
    command(signers, "accept")(accept_signer)
    command(signers, "drop")(drop_signer)


def export(
    run: Invocation,
    file: Output,
    format: Annotated[
        ExportFormat, typer.Option(help="With markdown, FILE is a new folder for people to read.")
    ] = ExportFormat.ARCHIVE,
    all_tenants: Annotated[bool, typer.Option("--all-tenants", help="The whole store.")] = False,
    vectors: Annotated[bool, typer.Option(help="Spare a restore from embedding again.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Write a signed archive of the tenant, with all its history (owner).

    `sayso import` restores it, in a folder or in PostgreSQL. It has every project, and no key.

    Examples:
      sayso export memory.jsonl.gz
      sayso export - --all-tenants | sayso import - --store postgresql://db/sayso
      sayso export ./readable --format markdown
    """
    if format is ExportFormat.MARKDOWN:
        if all_tenants or file == "-":
            raise InvalidInput("format: Markdown is of one tenant, and goes to a folder")
        _export_markdown(run, file)
        return
    with terminal.progress("Exporting") as advance:
        archive = run.memory.export(
            _output(file),
            all_tenants=all_tenants,
            vectors=vectors,
            overwrite=overwrite,
            progress=lambda done, total: advance(done, total, "rows"),
        )
    _report(run, file, archive, lambda _: f"Exported {_contents(archive)}.\n{_signed(archive)}")


def _export_markdown(run: Invocation, folder: str) -> None:
    from sayso.exchange.markdown import export_markdown

    done = export_markdown(run.memory.using(project=run.project or ""), folder)
    memories, files = counted(done.memories, "memory", "memories"), counted(done.files, "file")
    run.say(done, f"Wrote {memories} to {files} in {done.folder}.")


def backup(
    run: Invocation,
    file: Output,
    encrypt: Annotated[
        bool, typer.Option("--encrypt", help=f"Ask for a passphrase, unless {PASSPHRASE} has one.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Copy a whole folder store, with its keys, while it is in use (owner).

    It is encrypted whenever SAYSO_BACKUP_PASSPHRASE is set. `sayso restore-backup` is the way back.

    Examples:
      sayso backup /mnt/safe/sayso.backup --encrypt
      sayso backup - --owner | ssh vault 'cat > sayso.backup'
    """
    run.require_owner("back up the store")
    sink, passphrase = _output(file), os.environ.get(PASSPHRASE) or None
    if encrypt and passphrase is None:
        passphrase = _ask("Passphrase:")
        if terminal.has_person() and _ask("Again:") != passphrase:
            raise InvalidInput("passphrase: the two differ")
    done = run.memory.backup(sink, passphrase=passphrase, overwrite=overwrite)
    care = " It is not encrypted, and whoever can read it has the store's signing key."
    summary = "Backed up the store." + (care if done.has_key and not done.encrypted else "")
    _report(run, file, done, lambda _: summary)


def restore_backup(
    run: Invocation,
    file: Annotated[str, typer.Argument(metavar="FILE", help="The backup, or - for stdin.")],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
) -> None:
    """Make a store again from a backup.

    Examples:
      sayso restore-backup /mnt/safe/sayso.backup ./memory
    """
    from sayso.api import archives

    passphrase = os.environ.get(PASSPHRASE) or None
    source = sys.stdin.buffer if file == "-" else file
    try:
        done = archives.restore_backup(source, folder, passphrase=passphrase)
    except InvalidInput as error:
        if not str(error).startswith("passphrase:"):
            raise
        if file == "-":
            raise InvalidInput(f"{error}. Put it in {PASSPHRASE}.") from None
        done = archives.restore_backup(file, folder, passphrase=_ask("Passphrase:"))
    run.say(done, f"Restored the store. Open it with --store {folder}")


def list_signers(run: Invocation) -> None:
    """List the other stores' keys whose archives keep their authors and trust here (owner).

    Examples:
      sayso signers
      sayso signers accept 3b6a27bc...
    """
    run.print(run.memory.signers.list(), _show_signers, empty="No other store's key is accepted.")


def accept_signer(run: Invocation, key: Key) -> None:
    """Believe the archives that a key signs.

    Examples:
      sayso signers accept 3b6a27bc...
    """
    run.say(run.memory.signers.accept(key), "Accepted.")


def drop_signer(run: Invocation, key: Key) -> None:
    """Stop accepting a key. What its archives have brought stays.

    Examples:
      sayso signers drop 3b6a27bc...
    """
    run.say(run.memory.signers.drop(key), "Dropped.")


def verify_file(run: Invocation, file: str, public_key: str | None) -> None:
    from sayso.api.archives import verify_archive

    archive = verify_archive(sys.stdin.buffer if file == "-" else file, public_key=public_key)
    whose = "" if public_key else "\nAnyone can sign a file: compare that key, or give --key."
    summary = f"a whole archive of {_contents(archive)}.\n{_signed(archive)}{whose}"
    result = {"ok": True, **vars(archive)}
    run.print(result, lambda _: terminal.line(("ok: ", "bold green"), summary))


def show_import(report: ArchiveImport) -> None:
    done = []
    for verb, tenants in (("restore", report.restored), ("merge into", report.merged)):
        if tenants:
            done.append(
                f"{verb} {tenants[0] if len(tenants) == 1 else f'{len(tenants):,} tenants'}"
            )
    counts = f"{report.created:,} new, {report.unchanged:,} already there"
    counts += f", {report.held:,} held for review" if report.held else ""
    start = "Nothing was stored (dry run). It would" if report.dry_run else "Read the archive, to"
    terminal.line(f"{start} {' and '.join(done) or 'change no tenant'}: {counts}.")
    show_skipped(report.skipped)


def show_skipped(skipped: dict[str, int]) -> None:
    for reason, count in skipped.items():
        terminal.indented(f"Skipped {count:,}: {reason}")


def _output(file: str) -> str | IO[bytes]:
    if file == "-" and sys.stdout.isatty():
        raise InvalidInput("file: stdout is a terminal. Name a file, or add a pipe.")
    return sys.stdout.buffer if file == "-" else file


def _report(run: Invocation, file: str, result: T, summary: Callable[[T], str]) -> None:
    if file != "-":
        run.print(result, lambda _: terminal.line(summary(result)))
        return
    for warning in getattr(result, "warnings", ()):
        terminal.warn(warning)
    terminal.remark(summary(result))


def _ask(question: str) -> str:
    if not (answer := terminal.ask_secret(question)):
        raise InvalidInput(f"passphrase: none was given. Type one, or put it in {PASSPHRASE}.")
    return answer


def _contents(archive: Archive) -> str:
    tenants = counted(len(archive.tenants), "tenant")
    return f"{counted(archive.memories, 'memory', 'memories')} in {tenants}"


def _signed(archive: Archive) -> str:
    return f"Signed on {when(archive.at)} by the key {archive.public_key}"


def _show_signers(signers: list[Signer]) -> None:
    rows = ((each.public_key, when(each.accepted_at)) for each in signers)
    terminal.table(("Public key", "Accepted"), rows)
