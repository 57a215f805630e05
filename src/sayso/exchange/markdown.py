"""A folder of Markdown that people can read without Sayso. It cannot be imported back whole."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sayso.core import limits
from sayso.core.archive_records import MarkdownExport
from sayso.core.errors import InvalidInput
from sayso.core.names import fold
from sayso.core.records import Document, Fact, Memory, Note, Page, Relation, Turn

if TYPE_CHECKING:
    from sayso.api.handle import Sayso

T = TypeVar("T")

# Three such names and the user's own folder still fit Windows' 260 characters.
_NAME_BYTES = 64
# With the tilde, a name could be another file's short name on Windows.
_FORBIDDEN = re.compile(r'[<>:"/\\|?*~]')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)\d) *(\.|$)")
_MARKUP = re.compile(r"[\\`*\[\]<>|#&]|(?<!\w)_|_(?!\w)")
# What would run, or fetch from elsewhere, when the page is shown.
_ACTIVE = re.compile(r"(?<!\\)(\\*+)(<(?=[A-Za-z/!?])|(?<=!)\[)")


def export_markdown(memory: "Sayso", folder: str | os.PathLike[str]) -> MarkdownExport:
    """Write all that a handle can read, as it now stands, to a folder that is new or empty."""
    root = Path(folder).expanduser()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InvalidInput(f"folder: {root} is not an empty folder. Name a new one.")
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    pages, count = _Pages(root), 0
    for each in pages.every(partial(memory.browse, kinds=["note", "fact", "document"])):
        count += 1
        if isinstance(each, Document):
            whole = memory.documents.get(each.id) if each.partial else each
            pages.write(each, "documents", each.title, _document(whole), key=each.id)
        elif isinstance(each, Fact):
            pages.write(each, "facts", each.entity, _fact(each))
        elif isinstance(each, Note):
            pages.write(each, "notes", each.type, f"{_quoted(each.text)}\n\n{_said(each)}")
    for name in dict.fromkeys(fold(each.name) for each in pages.every(memory.threads.list)):
        for turn in pages.every(partial(memory.threads.read, name)):
            count += 1
            pages.write(turn, "threads", turn.thread, _turn(turn))
    seen: set[str] = set()
    for entity in pages.every(memory.graph.entities):
        for link in (*memory.graph.related(entity), *memory.graph.aliases(entity)):
            if link.id not in seen:
                seen.add(link.id)
                said = f"**{_plain(link.relation)}** {_plain(link.target)} ({_plain(link.author)})"
                pages.write(link, "facts", link.source, said)
    warnings = list(pages.warnings)
    return MarkdownExport(folder=str(root), files=pages.count, memories=count, warnings=warnings)


class _Pages:
    """Gives each name a file or folder of its own, on any file system."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._paths: dict[tuple[Path, str], Path] = {}
        self._taken: set[tuple[Path, str]] = set()
        self._numbers: dict[tuple[Path, str], int] = {}
        self.warnings: dict[str, None] = {}
        self.count = 0

    def every(self, fetch: Callable[..., Page[T]]) -> Iterator[T]:
        cursor = None
        while True:
            page = fetch(limit=limits.PAGE // 5, cursor=cursor)
            self.warnings |= dict.fromkeys(page.warnings)
            yield from page
            if not (cursor := page.next_cursor):
                return

    def write(
        self, of: Memory | Relation, kind: str, name: str, text: str, key: str | None = None
    ) -> None:
        """Add to the page for a name. With a `key`, the page is that memory's alone."""
        for project in of.projects or [""]:
            place = self._root / "shared"
            if project:
                place = self._path(self._root / "projects", project, project, "")
            if isinstance(of, Memory) and of.private:
                place /= "private"
            known_as = key or (fold(name) if kind == "facts" else name)
            is_new = (place / kind, known_as) not in self._paths
            path = self._path(place / kind, known_as, name, ".md")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x" if is_new else "a", encoding="utf-8", newline="") as file:
                heading = f"# {_plain(name)}\n" if is_new else ""
                file.write(text if key else f"{heading}\n{text}\n")
            self.count += is_new

    def _path(self, parent: Path, key: str, name: str, suffix: str) -> Path:
        if (parent, key) not in self._paths:
            stem = chosen = _file_name(name)
            while (parent, _compared(chosen)) in self._taken:
                same = parent, _compared(stem)
                self._numbers[same] = self._numbers.get(same, 1) + 1
                chosen = f"{stem} ({self._numbers[same]})"
            self._taken.add((parent, _compared(chosen)))
            self._paths[parent, key] = parent / f"{chosen}{suffix}"
        return self._paths[parent, key]


def _file_name(name: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFC", name))
    short = _FORBIDDEN.sub("-", printable).encode()[:_NAME_BYTES].decode(errors="ignore")
    bare = short.strip(" .") or "untitled"
    return f"_{bare}" if _DEVICE.match(fold(bare)) else bare


def _compared(name: str) -> str:
    """Windows compares names in upper case, and macOS folded."""
    return fold(name.upper())


def _document(document: Document) -> str:
    about = {
        "title": document.title,
        "id": document.id,
        "author": document.author,
        "source": document.source,
        "trust": document.trust,
        "at": document.at.isoformat(),
        "tags": document.tags,
        "metadata": document.metadata,
    }
    lines = (f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in about.items() if v)
    return f"---\n{''.join(lines)}---\n\n{document.text}"


def _fact(fact: Fact) -> str:
    lines = [f"## {_plain(fact.key)}", _quoted(_spelled(fact.value))]
    lines += [_plain(fact.summary)] if fact.summary else []
    lines.append(_said(fact))
    for rival in fact.rivals:
        lines += [f"{_plain(rival.author)} says instead:", _quoted(_spelled(rival.value))]
    return "\n\n".join(lines)


def _turn(turn: Turn) -> str:
    return f"**{_plain(turn.speaker or turn.role)}**\n\n{_quoted(turn.text)}\n\n{_said(turn)}"


def _said(memory: Memory) -> str:
    parts = [
        memory.author,
        memory.source,
        f"{memory.at:%Y-%m-%d %H:%M}Z",
        f"trust {memory.trust:g}",
    ]
    parts += [f"tags: {', '.join(memory.tags)}" if memory.tags else None, memory.id]
    return f"*{' · '.join(_plain(part) for part in parts if part)}*"


def _spelled(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _quoted(text: str) -> str:
    """Inside a quotation, text cannot pass for a heading or an author's line of ours."""
    harmless = _ACTIVE.sub(r"\1\1\\\2", text)
    return "\n".join(f"> {line}".rstrip() for line in harmless.splitlines()) or ">"
