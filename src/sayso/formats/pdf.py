"""The text of a PDF, under a heading for each page."""

import io
import logging
import re
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.formats.html import as_prose

if TYPE_CHECKING:
    from pypdf import PageObject

_LIGATURE = re.compile("[\ufb00-\ufb06]")
_PAGES_LISTED = 10

# Without a handler, each flaw that pypdf works around would be printed.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def to_markdown(content: bytes, warnings: list[str]) -> str:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    try:
        given = PdfReader(io.BytesIO(content)).pages
        _check_size(given)
        pages, scanned = _texts(given)
    except InvalidInput:
        raise
    except FileNotDecryptedError:
        raise InvalidInput("is encrypted. Save a copy without the password") from None
    except Exception as error:  # A broken file can fail anywhere in the parser.
        raise InvalidInput(f"is damaged, or is not a PDF ({error!s:.100})") from error
    if not pages:
        raise InvalidInput("has no text: it may be scanned. Run it through OCR first")
    if scanned:
        listed = ", ".join(map(str, scanned[:_PAGES_LISTED])) + "…" * (len(scanned) > _PAGES_LISTED)
        warnings.append(f"has pages with no text, which may be scanned: {listed}")
    return "\n".join(pages)


def _check_size(pages: Sequence["PageObject"]) -> None:
    """Pypdf bounds the work on each page, but a small file can show one heavy page many times."""
    if len(pages) > limits.PDF_PAGES:
        raise InvalidInput(f"is too large: over {limits.PDF_PAGES:,} pages. Split it")
    unpacked = 0
    for page in pages:
        if (drawing := page.get_contents()) is not None:
            unpacked += len(drawing.get_data())
        if unpacked > limits.UNPACKED_BYTES:
            size = limits.UNPACKED_BYTES // limits.MIB
            raise InvalidInput(f"is too large: its pages unpack to over {size} MiB. Split it")


def _texts(given: Sequence["PageObject"]) -> tuple[list[str], list[int]]:
    """Return the text of the pages that have any, and the numbers of those with only pictures."""
    pages, scanned, length = [], [], 0
    for number, page in enumerate(given, start=1):
        lines = (line.strip() for line in page.extract_text().splitlines())
        text = _LIGATURE.sub(
            lambda found: unicodedata.normalize("NFKC", found[0]), "\n".join(lines)
        )
        if text.strip():
            pages.append(f"## Page {number}\n\n{as_prose(text.strip())}\n")
            length += len(pages[-1])
        elif len(page.images):
            scanned.append(number)
        if length > limits.DOCUMENT:
            break
    return pages, scanned
