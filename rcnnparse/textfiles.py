"""From a path to text, without ever waiting to fill a buffer.

Chunks come as they arrive. An empty chunk says that the next read might block.
"""

import codecs
import gzip
import io
import os
import re
import select
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import chain
from typing import IO, Any

from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_LINE_BYTES

Progress = Callable[[int], object]  # takes the number of bytes read so far

SAFE_LENGTH = MAX_LINE_BYTES // 4  # so many characters cannot hold a line that is too long

_CHUNK_BYTES = 1 << 16
_GZIP = b"\x1f\x8b"
PARQUET = b"PAR1\x15"
_BINARY = re.compile(
    rb"PK\x03\x04|\xfd7zX|BZh\d1AY|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|7z\xbc\xaf|Rar!\x1a|%PDF-"
    rb"|\xd0\xcf\x11\xe0|ARROW1\0|SQLite format 3\0|Obj\x01|\x89(?:PNG|HDF)|\xff\xd8\xff|\x93NUMPY"
    rb"|\x80[\x04\x05]\x95|\x7fELF|\x1f\x8b"
)
# In UTF-16, every other byte of most Latin text is NUL.
_LIKE_UTF16 = re.compile(r"\0(?:[\t\r -~\udc80-\udcff]\0){3}|\0(?:[\t\r -~]\0){1,2}[\n]?\Z")
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # starts with UTF-16's mark, so it comes first
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def _keep_as_surrogates(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + b) for b in error.object[error.start : error.end]), error.end


# Like "surrogateescape", but for UTF-16 too. A bad byte then spoils only its own sentence,
# where `check_text` finds it.
codecs.register_error("rcnnparse.keep", _keep_as_surrogates)


def display_name(path: str | os.PathLike[str]) -> str:
    """The path as messages give it."""
    return "<stdin>" if path == "-" else os.fsdecode(path)


def read_text(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    progress: Progress | None = None,
    keep_line_ends: bool = False,
) -> Iterator[str]:
    """The text of a file, or of standard input for "-", without its byte order mark.

    A chunk is whole lines, but for a line past the limit, which comes in pieces. Every line ends
    with LF. With `keep_line_ends`, each ends as in the file, so the last may have no end, and no
    chunk ends within a CRLF.
    """
    unfinished = ""
    for chunk in _decoded(path, encoding, progress, keep_line_ends):
        end = max(chunk.rfind("\n"), chunk.rfind("\r")) + 1
        if end:
            yield unfinished + chunk[:end]
        elif not chunk:
            yield ""
        unfinished = chunk[end:] if end else unfinished + chunk
        if len(unfinished) > MAX_LINE_BYTES:
            yield unfinished
            unfinished = ""
    if unfinished:
        yield unfinished


def check_text(text: str, file: str, line: int, encoding: str | None) -> None:
    """Refuse NUL, undecodable bytes and over-long lines in text that starts at `line`."""
    check_characters(text, file, line, encoding)
    if len(text) > SAFE_LENGTH:
        for number, row in enumerate(text.encode().split(b"\n"), line):
            if len(row) > MAX_LINE_BYTES:
                raise InputError(f"{file}:{number}: line longer than {MAX_LINE_BYTES >> 20} MiB")


def check_characters(text: str, file: str, line: int, encoding: str | None) -> None:
    """Refuse NUL and undecodable bytes in text that starts at `line`."""

    def error_at(index: int, cause: str) -> InputError:
        number = line + text.count("\n", 0, index)
        return InputError(f"{file}:{number}: {cause}")

    if (index := text.find("\0")) >= 0:
        if _LIKE_UTF16.match(text, index):
            raise error_at(index, "NUL bytes; if this is UTF-16, give --encoding utf-16-le or -be")
        if "\0" in text[index + 1 : index + 16]:
            raise error_at(index, "NUL bytes; the file is binary, or was damaged when written")
        raise error_at(index, "NUL byte")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise error_at(
            error.start,
            f"not {encoding or 'UTF-8'} text (byte 0x{ord(text[error.start]) & 0xFF:02x}); "
            "name the file's encoding with --encoding",
        ) from None


def _decoded(
    path: str | os.PathLike[str], encoding: str | None, progress: Progress | None, keeps_ends: bool
) -> Iterator[str]:
    chunks = _read_bytes(path, progress)
    head = next(chunks)
    if encoding is None:
        marked = (codec for mark, codec in _BYTE_ORDER_MARKS.items() if head.startswith(mark))
        encoding = next(marked, "utf-8")
    try:
        "a".encode(encoding)  # also refuses codecs that are not for text, such as "hex"
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{display_name(path)}: unknown encoding {encoding!r}") from None
    decoder = codecs.getincrementaldecoder(encoding)("rcnnparse.keep")
    newlines, last = io.IncrementalNewlineDecoder(None, translate=not keeps_ends), ""
    try:
        for data in chain([head], chunks, [None]):
            text = decoder.decode(data or b"", final=data is None)
            new = text if last else text.removeprefix("\ufeff")
            # A CR that is translated ends its line at once: waiting for an LF would stall a pipe.
            new = new.removeprefix("\n") if last == "\r" and not keeps_ends else new
            if (new := newlines.decode(new, final=data is None or not keeps_ends)) or data == b"":
                yield new
            last = text[-1:] or last
    except UnicodeError as error:
        raise InputError(f"{display_name(path)}: not {encoding} text: {error}") from None
    if not keeps_ends and last not in ("", "\r", "\n"):
        yield "\n"


def _read_bytes(path: str | os.PathLike[str], progress: Progress | None) -> Iterator[bytes]:
    """A file's bytes, unpacked. There is always a first chunk, long enough for any signature."""
    name = display_name(path)
    if path == "-" and sys.stdin is None:
        raise InputError("<stdin>: cannot read: it is closed")
    if "\0" in name:
        raise InputError(f"{name!r}: cannot read: no file's name holds NUL")
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            stream: Any = _Stream(file, progress)
            if is_gzip := stream.head.startswith(_GZIP):
                stream = _Stream(gzip.GzipFile(fileobj=stream), None)
            if stream.head.startswith(PARQUET):
                raise InputError(
                    f"{name}: Parquet, not text; to parse its texts, give --text --from parquet"
                )
            if _BINARY.match(stream.head):
                raise InputError(
                    f"{name}: a binary file, not text; unpack it or save it as text first"
                )
            is_pipe = not os.path.isfile(0 if path == "-" else path)
            for chunk in chain([stream.read()], iter(stream.read, b"")):
                yield chunk
                # Compressed bytes that are waiting need not unpack to anything yet.
                if is_pipe and (is_gzip or not _is_ready(file)):
                    yield b""
    except EOFError:
        raise InputError(f"{name}: the gzip data is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise InputError(f"{name}: the gzip data is damaged") from None
    except OSError as error:
        raise InputError(f"{name}: cannot read: {error.strerror or error}") from None


class _Stream:
    """A file whose start can be looked at, and whose reads do not wait to be filled."""

    def __init__(self, file: Any, progress: Progress | None) -> None:
        self._file, self._progress, self._done, self.head = file, progress, 0, b""
        # A short first line must not stall a pipe.
        while len(self.head) < 4 and b"\n" not in self.head and (more := file.read1(_CHUNK_BYTES)):
            self.head += more

    def read(self, size: int = _CHUNK_BYTES) -> bytes:
        data, self.head = self.head[:size] or self._file.read1(size), self.head[size:]
        self._done += len(data)
        if self._progress:
            self._progress(self._done)
        return data


def _is_ready(file: IO[bytes]) -> bool:
    try:
        return bool(select.select([file], [], [], 0)[0])
    except (OSError, ValueError):  # Windows cannot tell for a pipe
        return False
