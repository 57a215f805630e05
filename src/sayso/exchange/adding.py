"""Bringing files and folders into a store as documents, and keeping them up to date."""

import glob
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from sayso.api import uploads
from sayso.core.enums import Outcome
from sayso.core.errors import InvalidInput, NotFound, VersionConflict
from sayso.core.paging import every
from sayso.exchange.naming import Names
from sayso.exchange.walking import FoundFile, Walk
from sayso.formats import files

if TYPE_CHECKING:
    from sayso.api.handle import Sayso

FAILED = "failed"
SKIPPED = "skipped"

# What marks a document as one that pruning may trash.
_FROM_DISK = "add"


@dataclass(frozen=True, kw_only=True)
class FileResult:
    """`outcome` is a receipt's, or `skipped` or `failed` with a `cause`."""

    file: str
    outcome: str
    id: str | None = None
    cause: str | None = None


@dataclass(kw_only=True)
class AddReport:
    """`ignored` counts the files of other formats in the folders, which `files` does not list."""

    dry_run: bool
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    held: int = 0
    rejected: int = 0
    trashed: int = 0
    skipped: int = 0
    failed: int = 0
    ignored: int = 0
    files: list[FileResult] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Adding:
    """One run. A file that cannot be added is reported, and the others go on."""

    def __init__(
        self,
        memory: "Sayso",
        options: uploads.UploadOptions,
        *,
        dry_run: bool = False,
        on_result: Callable[[FileResult], None] = lambda result: None,
    ) -> None:
        self.report = AddReport(dry_run=dry_run)
        self._memory = memory
        self._options = options
        self._on_result = on_result
        self._names = Names(None if options.get("everywhere") else memory.status().project)
        self._seen: dict[str, Path] = {}
        self._walked: list[Path] = []
        self._emptied: set[str] = set()

    def find(self, path: Path, include: Sequence[str], exclude: Sequence[str]) -> list[FoundFile]:
        """A file that is named is read whatever its extension, and even if Git ignores it."""
        if not os.path.lexists(path) and (matches := sorted(glob.glob(str(path), recursive=True))):  # noqa: PTH207
            # Windows' shells leave patterns to the program.
            return [each for match in matches for each in self.find(Path(match), include, exclude)]
        if not path.is_dir():
            return [FoundFile(Path(os.path.realpath(path.parent), path.name))]
        walk = Walk(path.resolve(), include, exclude)
        found = list(walk)
        self._walked += walk.folders
        self.report.ignored += walk.ignored
        return found

    def add_file(self, found: FoundFile) -> None:
        file, path = found.file, self._names.of_file(found.file)
        if path in self._seen:
            if self._seen[path] != file:
                self._note(_shown(file), SKIPPED, cause=f"has the name of {self._seen[path]}")
            return
        self._seen[path] = file
        if cause := found.failed or found.skipped:
            self._note(_shown(file), FAILED if found.failed else SKIPPED, cause=cause)
            return
        with self._reporting(_shown(file)):
            # Opening a pipe would wait for ever.
            if not stat.S_ISREG(file.stat().st_mode):
                raise InvalidInput("is not a regular file. To read a pipe, give -")
            with file.open("rb") as source:
                content = files.read(source)
            try:
                self._store(_shown(file), file.name, content, path, _FROM_DISK)
            except files.EmptyFile:
                self._emptied.add(path)
                raise

    def add_stream(self, source: BinaryIO, name: str | None) -> None:
        """Only with a `name` does it replace an earlier document."""
        with self._reporting(name or "stdin"):
            path = name and uploads.stored_path(name)
            self._store(name or "stdin", name or "stdin", files.read(source), path, "stdin")

    def prune(self) -> None:
        """Trash what was added from the walked folders, if its file is surely gone or empty."""
        folders = {self._names.of_folder(folder): folder for folder in reversed(self._walked)}
        listing = partial(
            self._memory.documents.files,
            everywhere=self._options.get("everywhere", False),
            private=self._options.get("private", False),
        )
        for document in list(every(listing)):
            file = _file_of(document.path or "", folders)
            if file is None or uploads.origin(document).get("via") != _FROM_DISK:
                continue
            if document.path in self._emptied or (
                document.path not in self._seen and _is_gone(file)
            ):
                with self._reporting(_shown(file)):
                    outcome = Outcome.TRASHED
                    if not self.report.dry_run:
                        outcome = self._memory.forget(document.id).outcome
                    self._note(_shown(file), outcome, document.id)

    def _store(self, shown: str, name: str, content: bytes, path: str | None, via: str) -> None:
        documents, options = self._memory.documents, self._options.copy()
        if not options.get("id"):
            options["path"] = path
        planned = uploads.plan(documents, name, content, options, via=via)
        self.report.warnings += [f"{shown}: {each}" for each in planned.warnings]
        if not planned.arguments or self.report.dry_run:
            change = Outcome.UPDATED if planned.old else Outcome.CREATED
            outcome = change if planned.arguments else Outcome.UNCHANGED
            self._note(shown, outcome, planned.old.id if planned.old else None)
            return
        receipt = documents.put(**planned.arguments)
        self.report.warnings += [w for w in receipt.warnings if w not in self.report.warnings]
        applied = receipt.outcome not in (Outcome.HELD, Outcome.REJECTED)
        self._note(shown, receipt.outcome, receipt.memory.id, None if applied else receipt.reason)

    @contextmanager
    def _reporting(self, shown: str) -> Iterator[None]:
        try:
            yield
        except files.EmptyFile as error:
            self._note(shown, SKIPPED, cause=str(error))
        except (InvalidInput, NotFound, VersionConflict) as error:
            self._note(shown, FAILED, cause=str(error))
        except BrokenPipeError:
            raise
        except OSError as error:
            self._note(shown, FAILED, cause=error.strerror or str(error))

    def _note(
        self, file: str, outcome: str, id: str | None = None, cause: str | None = None
    ) -> None:
        result = FileResult(file=file, outcome=str(outcome), id=id, cause=cause)
        vars(self.report)[result.outcome] += 1
        self.report.files.append(result)
        self._on_result(result)


def _shown(file: Path) -> str:
    here = Path.cwd()
    return uploads.stored_path(str(file.relative_to(here) if file.is_relative_to(here) else file))


def _file_of(path: str, folders: dict[str, Path]) -> Path | None:
    """Return where a document's file would be, if that is under one of the folders."""
    end = len(path)
    while (end := path.rfind("/", 0, end)) >= 0:
        if folder := folders.get(path[: end + 1]):
            return folder / path[end + 1 :]
    return None


def _is_gone(file: Path) -> bool:
    """A file that is now ignored, or in a folder that cannot be read, is not gone."""
    try:
        file.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
