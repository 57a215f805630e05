"""Reading what was compressed, up to a size that no honest file passes."""

import gzip
import io
import zlib
from typing import IO, Any, BinaryIO, cast
from zipfile import BadZipFile

from sayso.core import limits
from sayso.core.errors import InvalidInput

GZIP = b"\x1f\x8b"


def most_from(compressed_bytes: int) -> int:
    return limits.UNPACKED_BYTES + limits.EXPANSION * compressed_bytes


class _Metered(io.RawIOBase):
    """Counts what is read. With `packed`, it stops where that has expanded too far."""

    def __init__(self, source: IO[bytes] | io.BufferedIOBase, packed: "_Metered | None") -> None:
        self._source = source
        self._packed = packed
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            chunk = self._source.read(len(buffer))
        except (EOFError, zlib.error, gzip.BadGzipFile, BadZipFile) as error:
            raise InvalidInput(f"The compressed file is cut short or damaged: {error}") from None
        self.count += len(chunk)
        if self._packed and self.count > most_from(self._packed.count):
            raise InvalidInput(
                f"The file expands to over {limits.EXPANSION} times its size. If you trust it, "
                "unpack it yourself first."
            )
        buffer[: len(chunk)] = chunk
        return len(chunk)


def expanded(source: IO[bytes], *, gunzip: bool = True) -> BinaryIO:
    """Return a stream's bytes, unpacked if they are gzip. Closing it leaves `source` open."""
    packed = _Metered(source, None)
    buffered = io.BufferedReader(packed, 2**16)
    if gunzip and buffered.peek(len(GZIP)).startswith(GZIP):
        buffered = io.BufferedReader(_Metered(gzip.GzipFile(fileobj=buffered), packed), 2**16)
    return cast(BinaryIO, buffered)
