"""Reading and checking the journal."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, cast

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.archives import verify_file
from sayso.cli.commands import command
from sayso.cli.display import counted, when
from sayso.cli.invocation import Invocation
from sayso.cli.signing import show_keys
from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.core.names import short_id
from sayso.core.paging import pages
from sayso.core.records import JournalEntry, Verification
from sayso.core.signing_records import Anchor, Report


def register(app: typer.Typer) -> None:
    command(app)(log)
    command(app)(verify)
    command(app)(anchor)


def log(
    run: Invocation,
    limit: arg.Limit = 50,
    author: arg.Author = None,
    action: Annotated[
        str | None, arg.text_option("NAME", "Such as fact.updated, or either half of that.")
    ] = None,
    subject: Annotated[str | None, arg.text_option("ID", "Only changes to this.")] = None,
    since: arg.Since = None,
    until: arg.Until = None,
    after: Annotated[
        int | None, typer.Option(metavar="SEQ", help="Read on from this entry, oldest first.")
    ] = None,
    store_wide: Annotated[
        bool, typer.Option("--store-wide", help="Read the journal of keys (owner).")
    ] = False,
) -> None:
    """Show who changed what, newest first.

    Examples:
      sayso log --author planner --since 2027-03-01
      sayso log --action trashed
      sayso log --after 120 --limit 0 --json
    """
    fetch = partial(
        run.memory.changes,
        after=after or 0,
        newest_first=after is None,
        store_wide=store_wide,
        author=author,
        action=action,
        subject=subject,
        since=since,
        until=until,
    )
    nothing = "No entries." if store_wide else run.nothing("entries")
    run.print(pages(fetch, limit), _show_entries, empty=nothing)


def verify(
    run: Invocation,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Check this archive, and no store.")
    ] = None,
    key: Annotated[
        str | None, arg.text_option("KEY", "The public key that must have signed FILE.")
    ] = None,
    anchor: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also check against `sayso anchor`'s file.")
    ] = None,
    report: Annotated[
        bool, typer.Option("--report", help="Add the signing keys and counts of memories (owner).")
    ] = False,
) -> None:
    """Check the journal, and every row against it.

    It checks all tenants unless one is named. The status is 1 if anything fails.

    Examples:
      sayso verify
      sayso verify --tenant acme --json
      sayso verify --anchor /mnt/safe/sayso.anchor --report
      sayso verify memory.jsonl.gz --key 3b6a27bc...
    """
    if (anchor or report) if file is not None else key is not None:
        raise InvalidInput("--key is for an archive, and --anchor and --report are for a store.")
    if file is not None:
        verify_file(run, file, key)
        return
    anchored = _read_anchor(anchor) if anchor else None
    is_whole = bool(anchor) or not run.tenant
    result: Verification
    if report:
        result = run.memory.report(all_tenants=is_whole, anchor=anchored)
        run.print(result, _show_report)
    else:
        # With a key, how much can be checked is for the server to say.
        all_tenants = None if is_whole and run.is_remote else is_whole
        result = run.memory.verify(all_tenants=all_tenants, anchor=anchored)
        run.print(result, _show_verification)
    if not result.ok:
        terminal.fail(f"The store failed verification: {counted(len(result.problems), 'problem')}.")


def anchor(
    run: Invocation,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A new file. Default: print it.")
    ] = None,
) -> None:
    """Sign the journal's newest entries, for `sayso verify --anchor` to check later.

    Keep the anchor where those who can write to the store cannot. It holds no secret.

    Examples:
      sayso anchor /mnt/safe/2027-03-01.anchor
      sayso anchor | mail -s "Sayso anchor" auditor@example.com
    """
    made = run.memory.anchor()
    if file is None or str(file) == "-":
        terminal.print_json(made)
        return
    # An older anchor may be the only evidence there is, so it is never overwritten.
    with file.open("x", encoding="utf-8") as output:
        output.write(json.dumps(made, indent=2) + "\n")
    run.print(made, lambda _: terminal.line(f"Anchored the journal in {file}."))


def _read_anchor(file: Path) -> Anchor:
    try:
        with file.open("rb") as opened:
            found = json.loads(opened.read(limits.RECORD))
    except (ValueError, RecursionError):
        found = None
    if not (isinstance(found, dict) and "signature" in found):
        raise InvalidInput(f"anchor: {file} is not a whole anchor, as `sayso anchor` writes one")
    return cast(Anchor, found)


def _show_entries(entries: list[JournalEntry]) -> None:
    rows = (
        (str(e.seq), f"{e.at:%Y-%m-%d %H:%M:%S}Z", e.author, e.action, short_id(e.subject))
        for e in entries
    )
    terminal.table(("Seq", "Time", "Author", "Action", "Subject"), rows)


def _show_verification(report: Verification) -> None:
    terminal.line(
        ("ok: ", "bold green") if report.ok else ("failed: ", "bold red"),
        f"checked {counted(report.entries, 'entry', 'entries')} and {counted(report.rows, 'row')} "
        f"in {counted(report.tenants, 'tenant')}.",
    )
    for problem in report.problems:
        terminal.indented(problem)


def _show_report(report: Report) -> None:
    _show_verification(report)
    tallies = {
        "By status": report.by_status,
        "By kind": report.by_kind,
        "By trust": report.by_trust,
    }
    rows = [("Store", report.store_id), ("Checked", when(report.at))]
    for label, tally in tallies.items():
        rows.append((label, ", ".join(f"{n:,} {name}" for name, n in tally.items()) or "none"))
    rows += [
        ("Trusted, over 90 days old", f"{report.old_and_trusted:,}"),
        ("Open disputes", f"{report.disputes:,}"),
        ("Held for review", f"{report.held:,}"),
    ]
    terminal.line()
    terminal.table(("", ""), rows)
    terminal.line()
    show_keys(report.keys)
