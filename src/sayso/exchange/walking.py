"""Finding the files under a folder as Git would."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from sayso.api.uploads import stored_path
from sayso.formats import files
from sayso.formats.decoding import decoded

# Each folder's rules, outermost first.
_Rules = tuple[tuple[Path, GitIgnoreSpec], ...]

# Hidden files, and the lock files that Word keeps beside an open document.
_PASSED_OVER = (".", "~$")
_DEPENDENCIES = ("node_modules", "__MACOSX")


@dataclass(frozen=True)
class FoundFile:
    """A file to read, or something that cannot be, with the cause."""

    file: Path
    skipped: str | None = None
    failed: str | None = None


class Walk:
    """`include` and `exclude` are patterns as in .gitignore. `ignored` counts other formats."""

    def __init__(self, top: Path, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        self._top = top
        self._include = _spec(include) if include else None
        self._exclude = _spec(exclude)
        self.folders: list[Path] = []
        self.ignored = 0

    def __iter__(self) -> Iterator[FoundFile]:
        waiting = [(self._top, _inherited(self._top))]
        while waiting:
            folder, rules = waiting.pop()
            try:
                rules = (*(() if is_repository(folder) else rules), *_rules_in(folder))
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as error:
                yield FoundFile(Path(error.filename or folder), failed=error.strerror)
                continue
            self.folders.append(folder)
            below = []
            for entry in entries:
                path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
                if self._passes_over(path, is_folder, rules):
                    continue
                if is_folder:
                    below.append((path, rules))
                elif self._wants(path):
                    yield self._found(path)
                elif files.extension(path.name) in files.OTHER_DOCUMENTS:
                    yield FoundFile(path, skipped="is not supported. Save it as DOCX or PDF")
                else:
                    self.ignored += 1
            waiting += reversed(below)

    def _passes_over(self, path: Path, is_folder: bool, rules: _Rules) -> bool:
        return (
            path.name.startswith(_PASSED_OVER)
            or path.name in _DEPENDENCIES
            or _is_ignored(path, is_folder, ((self._top, self._exclude),))
            or _is_ignored(path, is_folder, rules)
        )

    def _wants(self, file: Path) -> bool:
        if self._include is None:
            return files.is_supported(file.name)
        return self._include.match_file(file.relative_to(self._top).as_posix())

    def _found(self, file: Path) -> FoundFile:
        # A link in somebody's repository could otherwise bring in any file of this machine.
        if not Path(os.path.realpath(file)).is_relative_to(self._top):
            return FoundFile(file, skipped="is a link to outside the folder. Name it to add it")
        return FoundFile(file)


def is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def _inherited(top: Path) -> _Rules:
    """Return the rules of the folders above, up to the repository's, unless they ignore `top`."""
    rules: _Rules = ()
    for folder in top.parents if any(map(is_repository, top.parents)) else ():
        rules = (*_rules_in(folder), *rules)
        if is_repository(folder):
            break
    return () if _is_ignored(top, True, rules) else rules


def _rules_in(folder: Path) -> _Rules:
    rules = []
    for file in (folder / ".git" / "info" / "exclude", folder / ".gitignore"):
        if file.is_file():
            with decoded(io.BytesIO(file.read_bytes())) as text:
                rules.append((folder, _spec(text.read().splitlines())))
    return tuple(rules)


def _spec(lines: Sequence[str]) -> GitIgnoreSpec:
    """Git passes over a line that is no pattern."""
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError):
            patterns += GitIgnoreSpec.from_lines([stored_path(line)]).patterns
    return GitIgnoreSpec(patterns)


def _is_ignored(path: Path, is_folder: bool, rules: _Rules) -> bool:
    for folder, spec in reversed(rules):
        relative = stored_path(path.relative_to(folder).as_posix()) + "/" * is_folder
        if (verdict := spec.check_file(relative).include) is not None:
            return verdict
    return False
