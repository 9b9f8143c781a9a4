"""The file under review. It is always what the page shows: a change is saved, or is not made."""

from __future__ import annotations

import codecs
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from rcnnparse.errors import InputError
from rcnnparse.formats import read
from rcnnparse.formats.atomic import replace_on_success
from rcnnparse.review.annotation import Annotation

_CHUNK_BYTES = 1 << 16
_serial = count(1)


class SaveError(Exception):
    """The file could not be written."""


class FileChanged(SaveError):
    """Another program has written the file."""


@dataclass(eq=False)
class Record:
    """One state of one sentence. A sentence keeps its `key` through changes."""

    annotation: Annotation
    data: bytes  # in the file, with the blank lines that follow
    key: int = field(default_factory=_serial.__next__)
    version: int = field(default_factory=_serial.__next__)


class Document:
    """A UTF-8 CoNLL-U file, cut into sentences that keep their bytes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = path.read_bytes()
        self._saved = bytearray(data)  # changed in place: copying a large file is slow
        mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        lines = data.removeprefix(mark).splitlines(keepends=True)
        sentences = list(read(path))
        if not sentences:
            raise InputError(f"{path}: no sentences to review")
        if self._is_changed():
            raise InputError(f"{path}: another program is writing this file")

        # Comments that follow the last sentence are not part of it.
        last = sentences[-1].word_lines[-1]
        is_comment = (line.lstrip().startswith(b"#") for line in lines[last:])
        end = last + [*is_comment, True].index(True)
        starts = [sentence.line - 1 for sentence in sentences]
        self._opening = len(mark) + sum(map(len, lines[: starts[0]]))
        self._line_end = lines[0][len(lines[0].rstrip(b"\r\n")) :] or b"\n"
        self.records = []
        for sentence, start, stop in zip(sentences, starts, [*starts[1:], end], strict=True):
            own = lines[start:stop]
            rows = [line.decode().rstrip("\r\n") for line in own] if sentence.has_enhanced else ()
            self.records.append(Record(Annotation.of(sentence, rows), b"".join(own)))
        self.by_key = {record.key: record for record in self.records}

    def record_of(self, annotation: Annotation) -> Record:
        return Record(annotation, annotation.to_conllu().encode().replace(b"\n", self._line_end))

    def replace(self, old: Sequence[Record], new: Sequence[Record]) -> None:
        """Put `new` in the place of the neighbours `old`, in the file first."""
        index = self.records.index(old[0])
        start = self._opening + _size(self.records[:index])
        self._save(start, start + _size(old), b"".join(record.data for record in new))
        self.records = [*self.records[:index], *new, *self.records[index + len(old) :]]
        for record in old:
            del self.by_key[record.key]
        self.by_key.update((record.key, record) for record in new)

    def _save(self, start: int, end: int, data: bytes) -> None:
        try:
            with replace_on_success(self.path) as file, memoryview(self._saved) as saved:
                # Released at once: a view that an error kept alive would forbid resizing.
                with saved[:start] as before, saved[end:] as after:
                    file.writelines([before, data, after])
                file.flush()
                os.fsync(file.fileno())
                # After the slow part, so that next to no time passes before the file is replaced.
                if self._is_changed():
                    raise FileChanged(f"{self.path} has been changed by another program.")
        except InputError as error:
            raise SaveError(f"{error}.") from None
        except OSError as error:
            raise SaveError(f"{self.path}: cannot write: {error.strerror or error}.") from None
        self._saved[start:end] = data

    def _is_changed(self) -> bool:
        """By content, since a file's time and size can stay the same."""
        try:
            with self.path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    if not self._saved.startswith(chunk, file.tell() - len(chunk)):
                        return True
                return file.tell() != len(self._saved)
        except FileNotFoundError:
            return False  # so nothing would be overwritten


def _size(records: Sequence[Record]) -> int:
    return sum([len(record.data) for record in records])
