"""A file of any supported format, as a Markdown document."""

import io
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, BinaryIO

from sayso.core import limits, markdown
from sayso.core.characters import as_name, storable
from sayso.core.errors import InvalidInput
from sayso.formats.decoding import UNDECODED, decoded

_MARKDOWN = {".md", ".markdown", ".mdx", ".mdown", ".mkd"}
_TEXT = {".txt", ".text", ".rst", ".adoc"}
_HTML = {".html", ".htm", ".xhtml"}
_EXTENSIONS = _MARKDOWN | _TEXT | _HTML | {".pdf", ".docx"}

# Formats that people take for documents, and that would be noise if read as text.
OTHER_DOCUMENTS = {".doc", ".odt", ".rtf", ".pages", ".epub", ".ppt", ".pptx", ".xls", ".xlsx"}

# Each conversion of a Windows file adds a return.
_LINE_END = re.compile(r"(?<!\r)\r++\n|\r")


class EmptyFile(InvalidInput):
    """The file holds nothing to store."""


@dataclass(frozen=True, kw_only=True)
class Converted:
    text: str
    title: str
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def is_supported(name: str) -> bool:
    return extension(name) in _EXTENSIONS or name.upper() == "README"


def extension(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def read(source: BinaryIO) -> bytes:
    content = source.read(limits.FILE_BYTES + 1)
    if not isinstance(content, bytes):
        raise InvalidInput("must be opened in binary mode")
    if len(content) > limits.FILE_BYTES:
        raise InvalidInput(f"is too large: over {limits.FILE_BYTES // limits.MIB} MiB. Split it")
    return content


def convert(name: str, content: bytes, encoding: str | None = None) -> Converted:
    """Errors and warnings read on from the file's name, which they leave out."""
    from sayso.formats import front_matter

    warnings: list[str] = []
    text, title = _markdown(extension(name), content, encoding, warnings)
    if not text.strip():
        raise EmptyFile("has no text")
    if len(text) > limits.DOCUMENT:
        raise InvalidInput(f"is too large: over {limits.DOCUMENT:,} characters. Split it")
    try:
        front = front_matter.read(text)
    except InvalidInput as error:
        front = front_matter.FrontMatter()
        warnings.append(f"its front matter is kept as text only, since it {error}")
    if extension(name) in _MARKDOWN | {".docx", ""}:
        title = _first_heading(text)
    titles = (_one_line(each or "") for each in (front.title, title, PurePosixPath(name).stem))
    return Converted(
        text=text,
        title=next(filter(None, titles), "Untitled"),
        tags=front.tags,
        metadata=front.metadata,
        warnings=warnings,
    )


def plain_text(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Return the text, alike however the file was saved, and the encoding that it was read in."""
    with decoded(io.BytesIO(content), encoding) as stream:
        text, used = stream.read(), stream.encoding
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InvalidInput(f"is not text, HTML, PDF or DOCX: line {line} holds a NUL")
    if UNDECODED in text:
        line = text.count("\n", 0, text.index(UNDECODED)) + 1
        raise InvalidInput(f"line {line} is not valid {used}. Mend it, or name the encoding")
    return _LINE_END.sub("\n", text.lstrip("\ufeff").removesuffix("\x1a")), used


def _markdown(
    suffix: str, content: bytes, encoding: str | None, warnings: list[str]
) -> tuple[str, str | None]:
    """Return the text, and the title if the format has a place for one."""
    from sayso.formats import docx, html, pdf

    if not content:
        raise EmptyFile("is empty")
    if suffix in OTHER_DOCUMENTS:
        raise InvalidInput(f"is a {suffix} file, which is not supported. Save it as DOCX or PDF")
    if suffix == ".pdf" or content.startswith(b"%PDF-"):
        return storable(pdf.to_markdown(content, warnings), ""), None
    if suffix == ".docx" or (not suffix and content.startswith(b"PK\3\4")):
        return docx.to_markdown(content), None
    if suffix in _HTML:
        encoding = encoding or html.declared_encoding(content)
    text, used = plain_text(content, encoding)
    if encoding is None and not used.startswith("utf"):
        warnings.append(
            f"is not UTF-8, and was read as {used}. If that is wrong, name the encoding"
        )
    is_page = not suffix and re.match(r"\s*<(!doctype html|html)\b", text, re.IGNORECASE)
    return html.to_markdown(text) if suffix in _HTML or is_page else (text, None)


def _first_heading(text: str) -> str | None:
    headings = markdown.outline(text).headings
    return headings[0].title if headings and headings[0].level == 1 else None


def _one_line(title: str) -> str:
    return as_name(unicodedata.normalize("NFC", title), limits.TITLE)
