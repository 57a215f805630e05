"""Reading files as people save them."""

import codecs
import io
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import BinaryIO, TextIO, cast

from sayso.core import limits
from sayso.core.errors import InvalidInput

# Stands for bytes that are not text. The API refuses it, so damage is never stored.
UNDECODED = "\udcff"

NOT_TEXT = "holds bytes that are not text; mend them, or name the file's encoding"

# Byte order marks and the end-of-file mark of DOS, which joining files leaves between lines.
PADDING = " \t\r\n\xa0\ufeff\x1a"

_SAMPLE_BYTES = 1_000_000
_WIDEST_CHARACTER_BYTES = 4
_WINDOWS_PAGES = [
    f"cp{page}" for page in (1252, 1250, 1251, *range(1253, 1259), 932, 936, 949, 950)
]

# Unlike `surrogateescape`, this also gets past a UTF-16 file that was cut off.
_MARK_BAD_BYTES = "sayso.mark"
codecs.register_error(
    _MARK_BAD_BYTES, lambda error: (UNDECODED, cast(UnicodeDecodeError, error).end)
)


@contextmanager
def decoded(source: BinaryIO, encoding: str | None = None) -> Iterator[io.TextIOWrapper]:
    """Yield the text, with line ends as they are, in `encoding` or else the one that fits."""
    with ExitStack() as stack:
        if not source.seekable():
            copy = cast(BinaryIO, stack.enter_context(tempfile.TemporaryFile()))
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            source = copy
        start = source.tell()
        encoding = encoding or _encoding(source)
        source.seek(start)
        try:
            text = io.TextIOWrapper(source, encoding, _MARK_BAD_BYTES, newline="")
        except LookupError:
            raise InvalidInput(f"encoding: {encoding!r} is not known; try cp1252") from None
        # A reader that is abandoned midway can outlive its file.
        stack.callback(lambda: text.closed or text.detach())
        try:
            yield text
        except UnicodeError as error:
            raise InvalidInput(f"The text is not valid {encoding}: {error}") from None


def read_text(source: BinaryIO, name: str) -> str:
    """Return a whole stream, or refuse it as soon as it is longer than any argument can be."""
    # Room for a byte order mark and a last line end.
    most = (limits.DOCUMENT + 3) * _WIDEST_CHARACTER_BYTES
    if len(content := source.read(most + 1)) > most:
        raise InvalidInput(f"{name}: is longer than {limits.DOCUMENT:,} characters")
    with decoded(io.BytesIO(content)) as text:
        return text.read()


def lines_of(text: TextIO) -> Iterator[str | InvalidInput]:
    """Yield each line, or an error in place of one that is too long to hold in memory."""
    while line := text.readline(limits.RECORD + len("\r\n")):
        if len(line) <= limits.RECORD or len(line.rstrip("\r\n")) <= limits.RECORD:
            yield line
            continue
        yield InvalidInput(f"is longer than {limits.RECORD:,} characters")
        while line and not line.endswith(("\r", "\n")):
            line = text.readline(_SAMPLE_BYTES)


def _encoding(source: BinaryIO) -> str:
    """Guess only where UTF-8 is ruled out: a few damaged lines must not garble all the others."""
    head = source.read(4)
    if (marked := json.detect_encoding(head)) != "utf-8":
        return marked
    source.seek(-len(head), io.SEEK_CUR)
    sample = bytearray()
    text = io.TextIOWrapper(source, "utf-8", "surrogateescape", newline="\n")
    try:
        for line in iter(partial(text.readline, _SAMPLE_BYTES), ""):
            if not line.isascii():
                if (spelled := line.encode(errors="surrogateescape")) == line.encode(
                    errors="ignore"
                ):
                    return "utf-8"
                sample += spelled[: _SAMPLE_BYTES - len(sample)]
    finally:
        text.detach()
    return _code_page(bytes(sample)) if sample else "utf-8"


def _code_page(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    guesses = from_bytes(sample, cp_isolation=_WINDOWS_PAGES)
    # A few accents fit many pages equally well, and the Western one is by far the most used.
    western = [each for each in guesses if "cp1252" in each.could_be_from_charset]
    if western and western[0].chaos <= guesses[0].chaos:
        return "cp1252"
    return guesses[0].encoding if guesses else "utf-8"
