"""`sayso documents`."""

import sys
from functools import partial
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import said_by, show_receipt, value_text, when
from sayso.cli.invocation import Invocation
from sayso.cli.naming import Which, id_of
from sayso.core.enums import ReviewStatus
from sayso.core.errors import InvalidInput
from sayso.core.names import short_id
from sayso.core.paging import pages
from sayso.core.records import Diff, Document, DocumentLink, Section

_HEADING_HELP = "A heading's wording, path (A > B) or #anchor."
_Section = Annotated[str | None, arg.text_option("HEADING", _HEADING_HELP, "--section")]
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def register(app: typer.Typer) -> None:
    documents = group(app, "documents", "Read and edit documents. `sayso add` brings them in.")
    command(documents, "list")(list_documents)
    command(documents, "projects")(document_projects)
    for body in (show, outline, versions, diff, revert, append, section, approve, links, backlinks):
        command(documents)(body)


def list_documents(
    run: Invocation,
    limit: arg.Limit = 50,
    pending: Annotated[bool, typer.Option("--pending", help="Only those to review.")] = False,
    title: Annotated[str | None, arg.text_option("TEXT", "Only with this title.")] = None,
    changed_since: Annotated[str | None, arg.text_option("TIME", "Only changed since.")] = None,
    tags: arg.Tags = None,
    metadata: arg.Metadata = None,
    author: arg.Author = None,
    since: arg.Since = None,
    until: arg.Until = None,
) -> None:
    """List documents, newest first.

    Examples:
      sayso documents list --meta type=adr --changed-since 2027-01-01
      sayso documents list --pending
    """
    fetch = partial(
        run.memory.documents.list,
        review_status=ReviewStatus.PENDING_REVIEW if pending else None,
        title=title,
        changed_since=changed_since,
        tags=tags,
        metadata=arg.metadata_of(metadata),
        author=author,
        since=since,
        until=until,
    )
    run.print(pages(fetch, limit), _show_documents, empty=run.nothing("documents"))


def show(
    run: Invocation,
    id: Which,
    section: _Section = None,
    version: Annotated[int | None, typer.Option(metavar="N", help="An earlier version.")] = None,
) -> None:
    """Print a document's text. Into a file or a pipe, it goes exactly as it was written.

    Examples:
      sayso documents show docs/setup.md --section "Setup > Linux"
      sayso documents show 3f9a01c2 --version 1 > old.md
    """
    found = run.memory.documents.get(id_of(run, id), version=version, section=section)
    run.print(found, lambda _: _print_exactly(found.text))


def outline(run: Invocation, id: Which) -> None:
    """List a document's headings.

    Examples:
      sayso documents outline 3f9a01c2
    """
    run.print(
        run.memory.documents.outline(id_of(run, id)), _show_sections, empty="It has no headings."
    )


def versions(run: Invocation, id: Which) -> None:
    """List a document's versions, oldest first.

    Examples:
      sayso documents versions 3f9a01c2
    """
    run.print(run.memory.documents.versions(id_of(run, id)), _show_versions)


def diff(
    run: Invocation,
    id: Which,
    old: Annotated[int | None, typer.Argument(help="Default: the one before NEW.")] = None,
    new: Annotated[int | None, typer.Argument(help="Default: the current one.")] = None,
) -> None:
    """Compare two versions.

    Examples:
      sayso documents diff 3f9a01c2
      sayso documents diff 3f9a01c2 1 3
    """
    run.print(run.memory.documents.diff(id_of(run, id), old, new), _show_diff)


def revert(
    run: Invocation,
    id: Which,
    version: Annotated[int, typer.Argument(help="The version to bring back.")],
    if_version: arg.IfVersion = None,
) -> None:
    """Add a version that is like an earlier one.

    Examples:
      sayso documents revert 3f9a01c2 2
    """
    run.print(
        run.memory.documents.revert(id_of(run, id), version, if_version=if_version), show_receipt
    )


def append(
    run: Invocation,
    id: Which,
    text: arg.Text,
    section: _Section = None,
    if_version: arg.IfVersion = None,
    trust: arg.Trust = None,
) -> None:
    """Add text at the end of a document, or of one section.

    Examples:
      sayso documents append 3f9a01c2 "The cache was full." --section Incidents
    """
    receipt = run.memory.documents.append(
        id_of(run, id), arg.text_of(text), section=section, if_version=if_version, trust=trust
    )
    run.print(receipt, show_receipt)


def section(
    run: Invocation,
    id: Which,
    heading: Annotated[str, typer.Argument(metavar="HEADING", help=_HEADING_HELP)],
    text: arg.Text,
    if_version: arg.IfVersion = None,
    trust: arg.Trust = None,
) -> None:
    """Replace all that is under a heading.

    Examples:
      sayso documents section 3f9a01c2 "Setup > Linux" - < linux.md
    """
    receipt = run.memory.documents.replace_section(
        id_of(run, id), heading, arg.text_of(text), if_version=if_version, trust=trust
    )
    run.print(receipt, show_receipt)


def approve(
    run: Invocation,
    id: Which,
    undo: Annotated[bool, typer.Option("--undo", help="Send it back for review.")] = False,
    if_version: arg.IfVersion = None,
) -> None:
    """Mark a document as reviewed (owner).

    Examples:
      sayso documents approve 3f9a01c2 --if-version 2
    """
    status = ReviewStatus.PENDING_REVIEW if undo else ReviewStatus.APPROVED
    run.print(
        run.memory.documents.review(id_of(run, id), status, if_version=if_version), show_receipt
    )


def document_projects(
    run: Invocation,
    id: Which,
    add: Annotated[str | None, arg.text_option("NAME", "One more project.")] = None,
    only: Annotated[
        list[str] | None, arg.text_option("NAME", "Exactly these projects. Repeatable.", "--set")
    ] = None,
    everywhere: Annotated[bool, typer.Option("--global", "-g", help="Share it with all.")] = False,
) -> None:
    """Show or change the projects that a document is in.

    Examples:
      sayso documents projects 3f9a01c2 --add borealis
      sayso documents projects 3f9a01c2 --set atlas --set borealis
    """
    documents = run.memory.documents
    if sum([add is not None, bool(only), everywhere]) > 1:
        raise InvalidInput("Give only one of --add, --set and --global.")
    if add is not None:
        run.print(documents.add_project(id_of(run, id), add), show_receipt)
    elif only or everywhere:
        run.print(documents.set_projects(id_of(run, id), only or []), show_receipt)
    else:
        names = documents.get(id_of(run, id)).projects
        run.print(names, lambda _: terminal.line("\n".join(names)), empty="All projects share it.")


def links(run: Invocation, id: Which) -> None:
    """List a document's links, and where each leads.

    Examples:
      sayso documents links 3f9a01c2
    """
    run.print(
        run.memory.documents.links(id_of(run, id)), _show_links, empty="It links to no document."
    )


def backlinks(run: Invocation, id: Which) -> None:
    """List the links that lead to a document.

    Examples:
      sayso documents backlinks 3f9a01c2
    """
    run.print(
        run.memory.documents.backlinks(id_of(run, id)),
        _show_backlinks,
        empty="Nothing links to it.",
    )


def _print_exactly(text: str) -> None:
    if sys.stdout.isatty():
        terminal.line(text.rstrip("\r\n"))
    else:
        sys.stdout.buffer.write(text.encode())


def _show_documents(documents: list[Document]) -> None:
    terminal.table(
        ("Id", "Title", "Version", "Changed", "Review", "Path"),
        (
            (
                (short_id(each.id), "cyan"),
                each.title,
                str(each.version),
                when(each.recorded_at),
                each.review_status,
                each.path or "",
            )
            for each in documents
        ),
    )


def _show_versions(documents: list[Document]) -> None:
    terminal.table(
        ("Version", "Written", "By", "Characters", "Title"),
        (
            (str(d.version), when(d.recorded_at), said_by(d), f"{d.length:,}", d.title)
            for d in documents
        ),
    )


def _show_sections(sections: list[Section]) -> None:
    terminal.table(
        ("Section", "Anchor", "Characters"),
        ((each.path, f"#{each.anchor}", f"{each.length:,}") for each in sections),
    )


def _show_diff(difference: Diff) -> None:
    for name, (old, new) in difference.fields.items():
        terminal.line((f"{name}: ", "bold"), f"{value_text(old)} → {value_text(new)}")
    for line in difference.text.split("\n")[:-1]:
        terminal.line((line.removesuffix("\r"), _DIFF_STYLES.get(line[:1], "")))
    if not (difference.fields or difference.text):
        terminal.remark("They are the same.")


def _written(link: DocumentLink) -> str:
    return link.target + (f"#{link.anchor}" if link.anchor else "")


def _show_links(found: list[DocumentLink]) -> None:
    terminal.table(
        ("Link", "Id", "Leads to"),
        (
            (
                _written(link),
                (" ".join(map(short_id, link.candidates)), "cyan"),
                link.title or ("several documents" if link.candidates else "no document", "yellow"),
            )
            for link in found
        ),
    )


def _show_backlinks(found: list[DocumentLink]) -> None:
    terminal.table(
        ("Id", "From", "Link"),
        (((short_id(link.source), "cyan"), link.source_title, _written(link)) for link in found),
    )
