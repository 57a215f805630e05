"""A folder of text files for a model, kept as versioned documents. Nothing touches the disk."""

import posixpath
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from sayso.core import limits
from sayso.core.enums import Outcome
from sayso.core.errors import Forbidden, InvalidInput, NotFound, VersionConflict
from sayso.core.paging import every
from sayso.core.records import Document, Receipt
from sayso.mcp.quoting import named

if TYPE_CHECKING:
    from sayso import Sayso

ROOT = "/memories"

# A document cannot be blank and a file can, so what a blank one holds is in its metadata.
_BLANK = "blank_file"
_PLACEHOLDER = "(empty)"
_LISTED_DEPTH = 2


class MemoryFiles:
    """Each method returns what to tell the model, or raises a `SaysoError`."""

    def __init__(self, memory: Callable[[], "Sayso"], *, private: bool) -> None:
        self._memory = memory
        self._private = private

    def view(self, path: str, view_range: Sequence[int] | None = None) -> str:
        path = _checked(path)
        if not (found := self._find(path)):
            return self._listing(path)
        document, text = self._read(found)
        lines = list(enumerate(text.split("\n"), 1))
        if view_range:
            first, last = view_range if len(view_range) == 2 else (0, 0)
            if not 1 <= first <= len(lines) or (last < first and last != -1):
                raise InvalidInput(f"view_range: must be [first, last] within 1 to {len(lines)}")
            lines = lines[first - 1 : None if last == -1 else last]
        by = f"written by {named(document.author)}, trust {document.trust:g}"
        by += "".join(f", flagged: {flag}" for flag in document.flags)
        numbered = (f"{number:>6}\t{line}" for number, line in lines)
        return "\n".join([f"Here's the content of {path} ({by}) with line numbers:", *numbered])

    def create(self, path: str, file_text: str) -> str:
        path = self._vacant(path)
        receipt = self._memory().documents.put(
            _title(path), path=path, if_version=0, private=self._private, **_content(file_text, {})
        )
        return _told(f"File created successfully at: {path}", receipt)

    def str_replace(self, path: str, old_str: str, new_str: str = "") -> str:
        def replaced(text: str) -> str:
            if (count := text.count(old_str)) != 1:
                raise InvalidInput(
                    f"old_str: must occur once in the file, and occurs {count} times"
                )
            return text.replace(old_str, new_str)

        return self._edit(path, replaced)

    def insert(self, path: str, insert_line: int, insert_text: str) -> str:
        def inserted(text: str) -> str:
            lines = text.removesuffix("\n").split("\n") if text else []
            if not 0 <= insert_line <= len(lines):
                raise InvalidInput(f"insert_line: must be from 0 to {len(lines)}")
            lines.insert(insert_line, insert_text.removesuffix("\n"))
            return "\n".join(lines) + "\n"

        return self._edit(path, inserted)

    def delete(self, path: str) -> str:
        if (path := _checked(path)) == ROOT:
            raise InvalidInput(f"path: {ROOT} itself cannot be deleted")
        self._trash(self._existing(path))
        return f"Successfully deleted {path}"

    def rename(self, old_path: str, new_path: str) -> str:
        old_path, new_path = _checked(old_path), self._vacant(new_path)
        if _is_within(new_path, old_path):
            raise InvalidInput("new_path: is inside old_path")
        moves = [
            (each, _checked(new_path + (each.path or "").removeprefix(old_path)))
            for each in self._existing(old_path)
        ]
        move = self._memory().update
        receipts = [move(each.id, path=path, title=_title(path)) for each, path in moves]
        return _told(f"Successfully renamed {old_path} to {new_path}", *receipts)

    def clear(self) -> str:
        self._trash(self._under(ROOT))
        return "All memory files are deleted."

    def _edit(self, path: str, edited: Callable[[str], str]) -> str:
        """If somebody else edits meanwhile, start again from their text, and lose neither."""
        path = _checked(path)
        while True:
            if not (found := self._find(path)):
                raise NotFound(f"The file {path} does not exist.")
            document, text = self._read(found)
            with suppress(VersionConflict):
                receipt = self._memory().documents.put(
                    id=document.id,
                    if_version=document.version,
                    # The rest of the file is no more trustworthy for having been edited.
                    trust=document.trust,
                    **_content(edited(text), document.metadata),
                )
                return _told(f"The file {path} has been edited.", receipt)

    def _listing(self, folder: str) -> str:
        sizes = Counter({folder: 0})
        for document in self._under(ROOT) if folder == ROOT else self._existing(folder):
            steps = (document.path or "").removeprefix(f"{folder}/").split("/")
            size = len(document.metadata[_BLANK]) if _is_blank(document) else document.length
            sizes[folder] += size
            for depth in range(1, min(len(steps), _LISTED_DEPTH) + 1):
                ending = "/" if depth < len(steps) else ""
                sizes["/".join([folder, *steps[:depth]]) + ending] += size
        rows = (f"{size}B\t{path}" for path, size in sorted(sizes.items()))
        heading = (
            f"Here're the files and directories up to {_LISTED_DEPTH} levels deep in {folder}:"
        )
        return "\n".join([heading, *rows])

    def _trash(self, documents: list[Document]) -> None:
        if documents and (held := self._memory().forget_many([d.id for d in documents]).held):
            paths = ", ".join(each.path or "" for each in documents if each.id in held)
            raise Forbidden(f"Deleting waits for the owner's approval, so these remain: {paths}")

    def _read(self, found: Document) -> tuple[Document, str]:
        document = self._memory().documents.get(found.id)
        return document, document.metadata[_BLANK] if _is_blank(document) else document.text

    def _vacant(self, path: str) -> str:
        path, files = _checked(path), self._under(ROOT)
        for taken in (ROOT, *(each.path or "" for each in files)):
            if _is_within(taken, path):
                raise InvalidInput(f"{path} already exists. View it, and edit or delete it.")
            if taken != ROOT and _is_within(path, taken):
                raise InvalidInput(f"{taken} is a file, and so cannot hold {path}.")
        return path

    def _existing(self, path: str) -> list[Document]:
        if not (found := self._under(path)):
            raise NotFound(f"The path {path} does not exist.")
        return found

    def _find(self, path: str) -> Document | None:
        return next(iter(self._memory().documents.files(path, private=self._private)), None)

    def _under(self, path: str) -> list[Document]:
        files = every(partial(self._memory().documents.files, private=self._private))
        return [each for each in files if _is_within(each.path or "", path)]


def _checked(path: str) -> str:
    plain = posixpath.normpath(unicodedata.normalize("NFC", path.strip()))
    if not (_is_within(plain, ROOT) and plain.isprintable() and len(plain) <= limits.TITLE):
        raise InvalidInput(f"path: must be a plain path within {ROOT}, not {path!r:.80}")
    return plain


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _title(path: str) -> str:
    return path.removeprefix(f"{ROOT}/")


def _content(text: str, metadata: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in metadata.items() if name != _BLANK}
    if text.strip():
        return {"text": text, "metadata": kept}
    return {"text": _PLACEHOLDER, "metadata": kept | {_BLANK: text}}


def _is_blank(document: Document) -> bool:
    return document.text == _PLACEHOLDER and isinstance(document.metadata.get(_BLANK), str)


def _told(success: str, *receipts: Receipt) -> str:
    for receipt in receipts:
        if receipt.outcome is Outcome.HELD:
            raise Forbidden(f"The change is held for the owner; do not repeat it. {receipt.reason}")
    return "\n".join([success, *(warning for each in receipts for warning in each.warnings)])
