"""Cerefox's MCP tools, worded as its remote server words them.

Its projects are labels, so reads span every project that the caller may use.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib.resources import files
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from sayso.compat.results import as_json, best
from sayso.core import markdown
from sayso.core.enums import Outcome
from sayso.core.errors import InvalidInput, NotFound, SaysoError
from sayso.core.inputs import DocumentText, Metadata, Name, ProjectNames, Source, Text, Title
from sayso.core.names import fold
from sayso.core.paging import every
from sayso.core.records import AnyMemory, Document, Fact, Hit, JournalEntry, Receipt
from sayso.mcp.quoting import named, one_line, quoted
from sayso.mcp.reply import Reply
from sayso.mcp.tool import Effect, tool
from sayso.mcp.tools.arguments import Time

if TYPE_CHECKING:
    from sayso import Sayso

_MOST_BYTES = 200_000
_MOST_ENTRIES = 200
_SEPARATOR = "\n\n---\n\n"
_FLAGGED = "flagged as a possible injection"
_OPERATIONS = {
    "document.created": "create",
    "document.trashed": "delete",
    "document.purged": "delete",
    "document.restored": "restore",
    "document.reviewed": "status-change",
}
# A stored line that could pass for the heading of another result.
_HEADING = re.compile(r"^(?=[ \t]*#+ .*\[id: )", re.MULTILINE)

Declared = Annotated[str, Field(description="Ignored: the connection decides who you are")] | None
Count = Annotated[int, Field(ge=1, le=1_000)]
Bytes = Annotated[int, Field(ge=1)]


def _failure(error: SaysoError) -> Reply:
    return Reply(str(error), is_error=True)


@tool(Effect.READS, _failure)
def cerefox_search(
    memory: "Sayso",
    query: Text,
    match_count: Count = 5,
    project_name: Name | None = None,
    metadata_filter: Metadata | None = None,
    max_bytes: Bytes = _MOST_BYTES,
    requestor: Declared = None,
) -> Reply:
    """Search the knowledge base by meaning and by words. A small document comes back whole, and a
    large one as its matching passages."""
    project = project_name and _existing_project(memory, project_name)
    search = partial(memory.using(project=project or "").search, query, metadata=metadata_filter)
    hits = best(search, match_count, lambda found: not project or project in found.projects)
    return _results([*map(_hit, hits)], max_bytes, "No results found.", hits.warnings)


@tool(Effect.REPLACES, _failure)
def cerefox_ingest(
    memory: "Sayso",
    title: Title,
    content: DocumentText,
    document_id: Name | None = None,
    update_if_exists: bool = False,
    project_name: Name | None = None,
    project_names: ProjectNames | None = None,
    metadata: Metadata | None = None,
    source: Source = "agent",
    author: Declared = None,
) -> Reply:
    """Save a Markdown document. To update one, give its document_id, or update_if_exists to match
    by title. project_name adds a project, and project_names sets them all."""
    chosen = project_names if project_names is not None else project_name and [project_name]
    projects = _spelled(memory, chosen) if isinstance(chosen, list) else None
    old = _document(memory, document_id) if document_id else None
    if update_if_exists and not old:
        old = _namesake(memory, title, projects)
    if old and projects and project_names is None:
        projects = [*old.projects, *projects]
    receipt = (_anywhere(memory) if old or projects else memory).documents.put(
        title,
        content,
        id=old.id if old else None,
        projects=projects,
        metadata=metadata,
        source=source,
    )
    note = " Note: update_if_exists flag was overridden by document_id."
    return _told(
        receipt, _ingested(receipt) + (note if document_id and not update_if_exists else "")
    )


@tool(Effect.READS, _failure)
def cerefox_get_document(
    memory: "Sayso", document_id: Name, version_id: Name | None = None, requestor: Declared = None
) -> Reply:
    """Read a whole document, or with version_id an earlier version of it."""
    number = (version_id or "").rpartition("@")[2].removeprefix("v")
    if version_id and not number.isdecimal():
        return Reply("Document not found.")
    try:
        found = _anywhere(memory).get(document_id, version=int(number) if version_id else None)
    except NotFound:
        return Reply("Document not found.")
    state = "archived version" if version_id else "current"
    return Reply(f"# {_title(found)} ({state}){_caution(found)}\n\n{found.text}")


@tool(Effect.READS, _failure)
def cerefox_list_versions(memory: "Sayso", document_id: Name, requestor: Declared = None) -> Reply:
    """List a document's earlier versions, newest first."""
    lines = [
        f"v{each.version} | {each.recorded_at:%Y-%m-%d} | {each.source or 'agent'} | "
        f"{_chunks(each.text)} chunks / {len(each.text):,} chars | id: {each.id}@{each.version}"
        for each in reversed(_anywhere(memory).history(_document(memory, document_id).id)[:-1])
    ]
    if not lines:
        return Reply("No archived versions found for this document.")
    return Reply("\n".join(["Archived versions (newest first):", "", *lines]))


@tool(Effect.READS, _failure)
def cerefox_list_metadata_keys(memory: "Sayso", requestor: Declared = None) -> Reply:
    """List the metadata keys that documents use, each with a count and a few values."""
    rows = [
        {"key": each.key, "doc_count": each.count, "example_values": each.examples}
        for each in _anywhere(memory).metadata_keys(kinds=["document"])
    ]
    return Reply(as_json(rows) if rows else "No metadata keys found across documents.")


@tool(Effect.READS, _failure)
def cerefox_metadata_search(
    memory: "Sayso",
    metadata_filter: Annotated[Metadata, Field(min_length=1)],
    project_name: Name | None = None,
    include_content: bool = False,
    limit: Count = 10,
    updated_since: Time | None = None,
    created_since: Time | None = None,
    max_bytes: Bytes = _MOST_BYTES,
    requestor: Declared = None,
) -> Reply:
    """Find the documents that have all of this metadata, the last changed first."""
    project = project_name and _existing_project(memory, project_name)
    documents = memory.using(project=project or "").documents
    listed = partial(
        documents.list,
        metadata=metadata_filter,
        since=created_since,
        # It also sets the order.
        changed_since=updated_since or "1970-01-01",
    )
    found = (each for each in every(listed, limit) if not project or project in each.projects)
    blocks = [
        _listed(each) + (f"\n\n{_inert(documents.get(each.id).text)}" if include_content else "")
        for each in islice(found, limit)
    ]
    return _results(blocks, max_bytes, "No documents match the metadata filter.", [])


@tool(Effect.READS, _failure)
def cerefox_list_projects(memory: "Sayso", requestor: Declared = None) -> Reply:
    """List the projects. A project's name is its id."""
    lines = [
        f"- {each.name} (id: {each.name})"
        + (f" -- {one_line(each.description)}" if each.description else "")
        for each in memory.projects.list()
    ]
    if not lines:
        return Reply("No projects found.")
    return Reply("\n".join([f"Projects ({len(lines)}):", "", *lines]))


@tool(Effect.READS, _failure)
def cerefox_get_audit_log(
    memory: "Sayso",
    document_id: Name | None = None,
    author: Annotated[Name, Field(description="Only this author's changes")] | None = None,
    operation: Name | None = None,
    since: Time | None = None,
    until: Time | None = None,
    limit: Annotated[int, Field(ge=1)] = 50,
    requestor: Declared = None,
) -> Reply:
    """List changes to documents, newest first. operation is create, update-content,
    update-metadata, delete, restore or status-change."""
    memory, limit = _anywhere(memory), min(limit, _MOST_ENTRIES)
    filters: dict[str, Any] = {"subject": document_id, "author": author, "since": since}
    changes = partial(memory.changes, action="document", newest_first=True, until=until, **filters)
    described = _audited(memory, every(changes, limit))
    lines = [*islice((line for name, line in described if operation in (None, name)), limit)]
    if not lines:
        return Reply("No audit log entries found.")
    return Reply("\n".join([f"Audit log ({len(lines)} entries, newest first):", "", *lines]))


@tool(Effect.REPLACES, _failure)
def cerefox_set_document_projects(
    memory: "Sayso", document_id: Name, project_names: ProjectNames, author: Declared = None
) -> Reply:
    """Put a document in exactly these projects. With none, every project sees it."""
    document, projects = _document(memory, document_id), _spelled(memory, project_names)
    receipt = _anywhere(memory).documents.set_projects(document.id, projects)
    now = ", ".join(receipt.memory.projects) or "none"
    return _told(receipt, f'Projects of "{document.title}" (id: {document.id}): {now}.')


@tool(Effect.REPLACES, _failure)
def cerefox_delete_document(
    memory: "Sayso", document_id: Name, author: Declared = None, author_type: Declared = None
) -> Reply:
    """Move a document to the trash, from which the owner can restore it."""
    document = _document(memory, document_id)
    receipt = _anywhere(memory).forget(document.id)
    return _told(receipt, f'Document deleted: "{document.title}" (id: {document.id}).')


@tool(Effect.READS, _failure)
def cerefox_get_help(topic: str = "", requestor: Declared = None) -> Reply:
    """Read how to use this knowledge base, whole or by topic."""
    whole = files("sayso.compat").joinpath("cerefox_help.md").read_text(encoding="utf-8")
    sections = {part.partition("\n")[0]: part for part in whole.split("\n## ")[1:]}
    index = "\n".join(["## Available topics", "", *(f"- {title}" for title in sections)])
    if not topic.strip():
        return Reply(f"{whole}\n{index}")
    found = [f"## {text}" for title, text in sections.items() if fold(topic.strip()) in fold(title)]
    return Reply("\n".join(found).strip() or f"No help topic matched {quoted(topic)}.\n\n{index}")


def _anywhere(memory: "Sayso") -> "Sayso":
    return memory.using(project="")


def _document(memory: "Sayso", document_id: str) -> Document:
    try:
        return _anywhere(memory).documents.get(document_id)
    except NotFound:
        raise NotFound(f"Document not found: {document_id}") from None


def _namesake(memory: "Sayso", title: str, projects: list[str] | None) -> Document | None:
    """Look only where the document is meant to go, so that another project's is left alone."""
    found = (_anywhere(memory) if projects else memory).documents.list(title=title)
    here = [each for each in found if not projects or set(projects) & set(each.projects)]
    if len(here) > 1:
        ids = ", ".join(each.id for each in here)
        raise InvalidInput(f"Several documents have that title. Give one's document_id: {ids}")
    return next(iter(here), None)


def _spelled(memory: "Sayso", names: Sequence[str]) -> list[str]:
    """Cerefox ignores the case of a project's name."""
    known = [each.name for each in memory.projects.list()]
    folded = {fold(name): name for name in known}
    return [name if name in known else folded.get(fold(name), name) for name in names]


def _existing_project(memory: "Sayso", name: str) -> str:
    (spelled,) = _spelled(memory, [name])
    if spelled not in (each.name for each in memory.projects.list()):
        raise NotFound(f"Project not found: {name}")
    return spelled


def _ingested(receipt: Receipt) -> str:
    saved = receipt.memory
    which = f'"{_title(saved)}" (id: {saved.id})'
    if receipt.outcome not in (Outcome.CREATED, Outcome.UPDATED):
        return f"Document already up-to-date: {which}. Content hash unchanged."
    size = f"{_chunks(saved.text)} chunk(s), {len(saved.text)} chars"
    if receipt.outcome is Outcome.UPDATED:
        return f"Document updated: {which}, {size}."
    project = f', project: "{saved.projects[0]}"' if saved.projects else ""
    return f"Document saved: {which}, {size}{project}."


def _told(receipt: Receipt, success: str) -> Reply:
    if receipt.outcome is Outcome.HELD:
        success = f"Held for the owner's review (id: {receipt.memory.id}). {receipt.reason}"
    return Reply("\n".join([success, *(f"Warning: {each}" for each in receipt.warnings)]))


def _results(blocks: list[str], max_bytes: int, empty: str, warnings: list[str]) -> Reply:
    """Take results whole while they fit, and of the first at least a part."""
    room, text = min(max_bytes, _MOST_BYTES), ""
    for block in blocks:
        longer = f"{text}{_SEPARATOR}{block}" if text else block
        if len(longer.encode()) > room:
            text = text or block.encode()[:room].decode(errors="ignore")
            text += (
                f"\n\n[Results truncated at {len(text.encode())} bytes. "
                "Narrow the query, ask for fewer results, or read one by its id.]"
            )
            break
        text = longer
    return Reply("\n\n".join([text or empty, *(f"Warning: {each}" for each in warnings)]))


def _hit(hit: Hit) -> str:
    found = hit.memory
    heading = f"## {_title(found)} [id: {found.id}] (score: {hit.score:.3f})"
    if hit.partial:
        length = found.length if isinstance(found, Document) else len(found.text)
        heading += f" -- partial ({len(hit.text):,} of {length:,} chars)"
    byline = f"author: {named(found.author)} | trust: {found.trust:g}"
    byline += f" | {_FLAGGED}" if found.flags else ""
    byline += " | disputed" if isinstance(found, Fact) and found.disputed else ""
    return f"{heading}\n{byline}\n\n{_inert(hit.text)}"


def _listed(document: Document) -> str:
    pairs = (f"{k}={v if isinstance(v, str) else quoted(v)}" for k, v in document.metadata.items())
    parts = [
        _inert(one_line(", ".join(pairs))),
        f"projects: {', '.join(document.projects)}" if document.projects else "",
        f"{document.length} chars",
        document.review_status,
        f"updated {document.recorded_at:%Y-%m-%d}",
    ]
    about = " | ".join(filter(None, parts)) + _caution(document)
    return f"## {document.title} [id: {document.id}]\n{about}"


def _caution(found: AnyMemory) -> str:
    return f"\n{_FLAGGED}" if found.flags else ""


def _audited(memory: "Sayso", entries: Iterator[JournalEntry]) -> Iterator[tuple[str, str]]:
    """Yield each entry's operation and line. Titles and sizes come from the versions."""

    @cache
    def versions_of(document_id: str) -> list[Document]:
        try:
            return memory.documents.versions(document_id)
        except NotFound:
            return []

    # Sending the same text again confirms a document, and changes nothing.
    for entry in (each for each in entries if each.action != "document.confirmed"):
        versions, verb = versions_of(entry.subject), entry.action.partition(".")[2]
        then = [each for each in versions if each.recorded_at <= entry.at][-2:]
        operation, size = _OPERATIONS.get(entry.action, verb), ""
        if verb == "updated":
            is_same_text = len(then) == 2 and then[0].sha256 == then[1].sha256
            operation = "update-metadata" if is_same_text else "update-content"
        if then and operation in ("create", "update-content"):
            size = f" | {' -> '.join(str(each.length) for each in then)} chars"
        who = f"{entry.author} ({'user' if entry.author == 'owner' else 'agent'})"
        title = versions[-1].title if versions else "(deleted)"
        what = f"{title}{size} | {verb} {entry.subject}"
        yield operation, f"{entry.at:%Y-%m-%dT%H:%M:%S} | {operation} | {who} | {what}"


def _title(found: AnyMemory) -> str:
    if isinstance(found, Fact):
        return f"{found.entity} {found.key}"
    return found.title if isinstance(found, Document) else found.kind.value.title()


def _chunks(text: str) -> int:
    """How a document is cut for search is not public, so this counts its sections."""
    return max(len(markdown.outline(text).headings), 1)


def _inert(text: str) -> str:
    return _HEADING.sub(r"\\", text)


TOOLS = [
    cerefox_search,
    cerefox_ingest,
    cerefox_get_document,
    cerefox_list_versions,
    cerefox_list_metadata_keys,
    cerefox_metadata_search,
    cerefox_list_projects,
    cerefox_get_audit_log,
    cerefox_set_document_projects,
    cerefox_get_help,
    cerefox_delete_document,
]
