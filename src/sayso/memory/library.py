"""Reading documents: listings, sections, versions, diffs, and the links between them."""

import json
import posixpath
from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import or_

from sayso.core import markdown
from sayso.core.aligning import unified_diff
from sayso.core.conditions import SHARED, Condition, Facet, all_of, has, label
from sayso.core.enums import Kind
from sayso.core.errors import NotFound
from sayso.core.inputs import BrowseFilters
from sayso.core.names import fold
from sayso.core.records import Diff, Document, DocumentLink, Page, Section
from sayso.journal.ledger import chunks, of_tenant
from sayso.memory import browsing
from sayso.memory.documents import document
from sayso.memory.rows import bare_path, document_names, link_names, path_label
from sayso.memory.view import View
from sayso.store.database import where
from sayso.store.tables import Row, memories

_PREVIEW_CHARACTERS = 300

# One query can hold only so many alternatives.
_LABELS_PER_QUERY = 200

_DIFFED = ("title", "path", "projects", "tags", "metadata", "source")


def get(view: View, document_id: str, version: int | None, section: str | None) -> Document:
    found = browsing.get(view, document(view, document_id)["id"], version)
    assert isinstance(found, Document)
    if section is None:
        return found
    heading = markdown.outline(found.text).section(section)
    return showing(found, found.text[heading.start : heading.stop])


def showing(found: Document, text: str) -> Document:
    return replace(found, text=text, partial=text != found.text)


def list_documents(
    view: View, filters: BrowseFilters, limit: int, cursor: str | None
) -> Page[Document]:
    page = browsing.browse(view, {**filters, "kinds": [Kind.DOCUMENT]}, limit=limit, cursor=cursor)
    return view.page(_previews(page), page.next_cursor)


def destination(
    view: View, projects: list[str] | None, *, everywhere: bool, private: bool
) -> Condition:
    if projects is None:
        projects = [view.caller.home(everywhere=everywhere) or SHARED]
    return all_of(
        has(Facet.PROJECT, *(projects or [SHARED])),
        has(Facet.PRIVATE_TO, view.principals.own_id if private else SHARED),
    )


def files(
    view: View, path: str | None, place: Condition, limit: int, cursor: str | None
) -> Page[Document]:
    page = view.list_memories(
        all_of(view.gate.readable, place),
        memories.c.path.is_not(None) if path is None else memories.c.path == path_label(path),
        descending=True,
        limit=limit,
        cursor=cursor,
    )
    return view.page(_previews(page), page.next_cursor)


def versions(view: View, document_id: str) -> Page[Document]:
    return view.page(_previews(browsing.history(view, document(view, document_id)["id"])))


def outline(view: View, document_id: str) -> Page[Section]:
    return view.page(
        Section(path=each.path, level=each.level, anchor=each.anchor, length=each.stop - each.start)
        for each in markdown.outline(document(view, document_id)["text"]).headings
    )


def diff(view: View, document_id: str, old_version: int | None, new_version: int | None) -> Diff:
    new = get(view, document_id, new_version, None)
    if old_version is None and new.version == 1:
        raise NotFound("version: there is none before the first")
    old = get(view, document_id, new.version - 1 if old_version is None else old_version, None)
    lines = unified_diff(
        old.text.splitlines(keepends=True),
        new.text.splitlines(keepends=True),
        f"version {old.version}",
        f"version {new.version}",
    )
    changed = ((name, getattr(old, name), getattr(new, name)) for name in _DIFFED)
    return Diff(
        old_version=old.version,
        new_version=new.version,
        text="".join(line if line.endswith("\n") else f"{line}\n" for line in lines),
        fields={name: [before, after] for name, before, after in changed if before != after},
    )


def links(view: View, document_id: str) -> Page[DocumentLink]:
    row = document(view, document_id)
    written = _written(row)
    names = {name for link in written for name in link_names(link.target)}
    targets = _labelled(view, Facet.NAME, names)
    return view.page(_resolved(row, link, targets) for link in written)


def backlinks(view: View, document_id: str) -> Page[DocumentLink]:
    row = document(view, document_id)
    own_names = document_names(row)
    # Others that answer to these names may be what a link really means.
    targets = _labelled(view, Facet.NAME, own_names)
    found = (
        _resolved(source, link, targets)
        for source in _labelled(view, Facet.LINK, own_names)
        for link in _written(source)
        if source["id"] != row["id"] and own_names & link_names(link.target)
    )
    return view.page(link for link in found if link.document == row["id"])


def _previews(found: Iterable[object]) -> list[Document]:
    documents = (each for each in found if isinstance(each, Document))
    return [showing(each, each.text[:_PREVIEW_CHARACTERS]) for each in documents]


def _written(row: Row) -> list[markdown.LinkSource]:
    return [markdown.LinkSource(*link) for link in json.loads(row["details"])["links"]]


def _labelled(view: View, facet: Facet, names: Iterable[str]) -> list[Row]:
    found: dict[str, Row] = {}
    for some in chunks(names, _LABELS_PER_QUERY):
        query = of_tenant(memories).where(
            memories.c.title.is_not(None),
            or_(*(memories.c.link_labels.contains(label(facet, name)) for name in some)),
            where(view.gate.readable, memories),
        )
        for row in view.snapshot.rows(memories, query):
            about = json.loads(row["details"])
            found[row["id"]] = {**row, "text": "", "about": about, "names": document_names(row)}
    return sorted(found.values(), key=lambda row: row["created_seq"])


def _resolved(source: Row, link: markdown.LinkSource, documents: list[Row]) -> DocumentLink:
    about = json.loads(source["details"])
    best: list[Row] = [{**source, "about": about}]
    if link.target:
        names, projects = link_names(link.target), set(json.loads(source["projects"]))
        ranked = [
            ((closeness, not projects.isdisjoint(json.loads(row["projects"]))), row)
            for row in documents
            if names & row["names"] and (closeness := _closeness(about["path"], link.target, row))
        ]
        top = max((rank for rank, _ in ranked), default=None)
        best = [row for rank, row in ranked if rank == top]
    return DocumentLink(
        source=source["id"],
        source_title=about["title"],
        target=link.target,
        anchor=link.anchor,
        text=link.text,
        document=best[0]["id"] if len(best) == 1 else None,
        title=best[0]["about"]["title"] if len(best) == 1 else None,
        candidates=[row["id"] for row in best],
    )


def _closeness(from_path: str | None, target: str, row: Row) -> int:
    """Rank the ways in which a link can name a document. 0 is none."""
    wanted, path = bare_path(target), bare_path(row["about"]["path"] or "")
    relative = posixpath.normpath(posixpath.join(posixpath.dirname(fold(from_path or "")), wanted))
    folder, name = posixpath.split(path)
    paths = [path, folder] if name in ("index", "readme") else [path]
    ways = [
        fold(target) == row["id"],
        relative == path,
        bool(path) and relative in paths,
        any(f"/{each}".endswith(f"/{wanted.lstrip('/')}") for each in paths if each),
        fold(row["about"]["title"]) in (fold(target), wanted),
        "/" not in wanted and wanted in row["names"],
    ]
    return len(ways) - ways.index(True) if any(ways) else 0
