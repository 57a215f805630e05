"""`memory.documents` and `memory.projects`."""

import io
import os
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, Unpack

from sayso.api import uploads
from sayso.api.operation import Namespace, operation
from sayso.core import splicing
from sayso.core.errors import InvalidInput
from sayso.core.inputs import (
    BrowseFilters,
    Common,
    Counter,
    Cursor,
    DocumentInput,
    DocumentText,
    Limit,
    Name,
    ProjectNames,
    ReviewStatusName,
    Source,
    Summary,
    Title,
    Trust,
)
from sayso.core.records import Diff, Document, DocumentLink, Page, Project, Receipt, Section
from sayso.formats.files import read
from sayso.memory import catalogue, documents, library


class Documents(Namespace):
    @operation("documents:write")
    def put(
        self,
        title: Title | None = None,
        text: DocumentText | None = None,
        *,
        id: Name | None = None,
        if_version: Counter | None = None,
        update_if_exists: bool = False,
        path: Source | None = None,
        projects: ProjectNames | None = None,
        **common: Unpack[Common],
    ) -> Receipt:
        """Save a Markdown document, or update one: by `id`, or with `update_if_exists`.

        `update_if_exists` matches by `path` if one is given and otherwise by title, in the place
        where the document would be saved. What an update leaves out stays as it was.
        """
        given: DocumentInput = {
            "title": title,
            "text": text,
            "id": id,
            "if_version": if_version,
            "update_if_exists": update_if_exists,
            "path": path,
            "projects": projects,
            **common,
        }
        return documents.put(self._session, given)

    def upload(
        self,
        file: str | os.PathLike[str] | bytes | BinaryIO,
        *,
        name: str | None = None,
        **options: Unpack[uploads.UploadOptions],
    ) -> Receipt:
        """Save a Markdown, text, HTML, PDF or DOCX file, or update the document made from it.

        `name` gives the format. A file on disk is known again by its whole path, and any other by
        `name`, unless `path` or `id` says which document it is.
        """
        if isinstance(file, str | os.PathLike):
            try:
                opened = Path(file).open("rb")  # noqa: SIM115
            except OSError as error:
                raise InvalidInput(f"{os.fspath(file)}: {error.strerror}") from error
            with opened:
                return self.upload(opened, name=name, **options)
        source = io.BytesIO(file) if isinstance(file, bytes) else file
        on_disk = getattr(source, "name", None)
        known_as = name or (Path(on_disk).resolve().as_posix() if isinstance(on_disk, str) else "")
        if not known_as:
            raise InvalidInput("name: is required for bytes, such as name='report.pdf'")
        if not (options.get("path") or options.get("id")):
            options["path"] = uploads.stored_path(known_as)
        name = PureWindowsPath(known_as).name
        try:
            planned = uploads.plan(self, name, read(source), options, via="upload")
        except InvalidInput as error:
            raise InvalidInput(f"{uploads.stored_path(name)}: {error}") from None
        return uploads.carry_out(self, planned)

    @operation("documents:write")
    def append(
        self,
        id: Name,
        text: DocumentText,
        *,
        section: Title | None = None,
        if_version: Counter | None = None,
        trust: Trust | None = None,
        request_id: Name | None = None,
    ) -> Receipt:
        """Add text at the end of a document, or of one of its sections."""
        request = {
            "id": id,
            "text": text,
            "section": section,
            "if_version": if_version,
            "trust": trust,
            "request_id": request_id,
        }
        return documents.splice(
            self._session,
            "documents.append",
            request,
            lambda old: splicing.append(old, section, text),
        )

    @operation("documents:write")
    def replace_section(
        self,
        id: Name,
        section: Title,
        text: DocumentText,
        *,
        if_version: Counter | None = None,
        trust: Trust | None = None,
        request_id: Name | None = None,
    ) -> Receipt:
        """Replace all that is under a heading, named by wording, path (`A > B`) or anchor."""
        request = {
            "id": id,
            "text": text,
            "section": section,
            "if_version": if_version,
            "trust": trust,
            "request_id": request_id,
        }
        return documents.splice(
            self._session,
            "documents.replace_section",
            request,
            lambda old: splicing.replace_section(old, section, text),
        )

    @operation("documents:write")
    def revert(
        self,
        id: Name,
        version: Counter,
        *,
        if_version: Counter | None = None,
        request_id: Name | None = None,
    ) -> Receipt:
        """Add a version with the text, title, tags and metadata of an earlier one."""
        request = {"id": id, "version": version, "if_version": if_version, "request_id": request_id}
        return documents.revert(self._session, request)

    @operation("documents:write")
    def add_project(self, id: Name, project: Name, *, request_id: Name | None = None) -> Receipt:
        """Put a document in one more project. A tenant-wide one is then in that project alone."""
        with self._session.write() as change:
            return change.once(
                "documents.add_project",
                {"id": id, "project": project, "request_id": request_id},
                lambda: documents.set_projects(change, id, lambda old: [*old, project], None),
            )

    @operation("documents:write")
    def set_projects(
        self,
        id: Name,
        projects: ProjectNames,
        *,
        if_version: Counter | None = None,
        request_id: Name | None = None,
    ) -> Receipt:
        """Put a document in exactly these projects. With none, it is tenant-wide."""
        with self._session.write() as change:
            return change.once(
                "documents.set_projects",
                {
                    "id": id,
                    "projects": projects,
                    "if_version": if_version,
                    "request_id": request_id,
                },
                lambda: documents.set_projects(change, id, lambda _: projects, if_version),
            )

    @operation("owner")
    def review(
        self, id: Name, status: ReviewStatusName = "approved", *, if_version: Counter | None = None
    ) -> Receipt:
        """Approve a document, or send it back to `pending_review`. Its trust does not change."""
        with self._session.write() as change:
            return documents.review(change, id, status, if_version)

    @operation("documents:read")
    def get(
        self, id: Name, *, version: Counter | None = None, section: Title | None = None
    ) -> Document:
        """Return a document exactly as it was written, or one section of it."""
        with self._session.read() as view:
            return library.get(view, id, version, section)

    @operation("documents:read")
    def outline(self, id: Name) -> Page[Section]:
        """Return a document's headings."""
        with self._session.read() as view:
            return library.outline(view, id)

    @operation("documents:read")
    def versions(self, id: Name) -> Page[Document]:
        """Return every version, oldest first, each with only the start of its text."""
        with self._session.read() as view:
            return library.versions(view, id)

    @operation("documents:read")
    def diff(
        self, id: Name, old_version: Counter | None = None, new_version: Counter | None = None
    ) -> Diff:
        """Compare two versions: by default, the current one with the one before it."""
        with self._session.read() as view:
            return library.diff(view, id, old_version, new_version)

    @operation("documents:read")
    def links(self, id: Name) -> Page[DocumentLink]:
        """Return a document's links to other documents, each with the one that it leads to."""
        with self._session.read() as view:
            return library.links(view, id)

    @operation("documents:read")
    def backlinks(self, id: Name) -> Page[DocumentLink]:
        """Return the links in other documents that lead to this one."""
        with self._session.read() as view:
            return library.backlinks(view, id)

    @operation("documents:read")
    def files(
        self,
        path: Source | None = None,
        *,
        projects: ProjectNames | None = None,
        everywhere: bool = False,
        private: bool = False,
        limit: Limit = 50,
        cursor: Cursor | None = None,
    ) -> Page[Document]:
        """List the documents with this path, or with any, where such a write would put them."""
        with self._session.read() as view:
            place = library.destination(view, projects, everywhere=everywhere, private=private)
            return library.files(view, path, place, limit, cursor)

    @operation("documents:read")
    def list(
        self, *, limit: Limit = 50, cursor: Cursor | None = None, **filters: Unpack[BrowseFilters]
    ) -> Page[Document]:
        """List documents as `browse` does, each with only the start of its text."""
        with self._session.read() as view:
            return library.list_documents(view, filters, limit, cursor)


class Projects(Namespace):
    @operation("documents:write")
    def describe(self, name: Name, description: Summary | None) -> Project:
        """Say what a project is for. A project needs no description in order to be used."""
        with self._session.unbound.write() as change:
            return catalogue.describe_project(change, name, description)

    @operation("read")
    def list(self) -> Page[Project]:
        """Return all the projects that the caller may use, whichever one its handle is bound to."""
        with self._session.unbound.read() as view:
            return catalogue.list_projects(view)
