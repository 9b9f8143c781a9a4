"""Our Parquet tables as batches, of which only the columns that are asked for are read."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from rcnnparse.errors import InputError
from rcnnparse.extras import require
from rcnnparse.formats.reading.records import parquet_errors
from rcnnparse.formats.reading.trees import tree_of, tree_of_rows, word_header
from rcnnparse.formats.writing.tables import field_column
from rcnnparse.matching.batches import Batch, Column
from rcnnparse.textfiles import display_name

_BATCH_WORDS = 500_000


def parquet_batches(path: str | os.PathLike[str], name: str | None) -> Iterator[Batch]:
    """`name` is the file's, in a folder."""
    with open(path, "rb") as stream:
        file, start = _File(stream, display_name(path)), 0
        while start < file.ends[-1]:
            yield (batch := _Rows(file, start, name))
            start = batch.end


class _File:
    def __init__(self, stream: Any, name: str) -> None:
        self.name, parquet = name, require("pyarrow.parquet", "parquet", "Parquet")
        with parquet_errors(self.name):
            about = parquet.read_metadata(stream)
        self.columns = word_header(name, about.schema.to_arrow_schema().names)
        texts = [column for column in self.columns if column in about.schema.names]
        self._table = parquet.ParquetFile(stream, metadata=about, read_dictionary=texts)
        sizes = (about.row_group(group).num_rows for group in range(about.num_row_groups))
        self.ends = np.cumsum([0, *sizes])

    def read(self, column: str, start: int, end: int) -> Any:
        first, last = np.searchsorted(self.ends, [start + 1, min(end, self.ends[-1])])
        with parquet_errors(self.name):
            cells = self._table.read_row_groups(range(first - 1, last), [column], False)[0]
            return cells.slice(start - self.ends[first - 1], end - start).combine_chunks()

    def numbers(self, column: str, start: int, end: int) -> np.ndarray:
        with parquet_errors(self.name):
            return _integers(self.read(column, start, end))


class _Rows(Batch):
    """Whole sentences, from row `start` to about the end of a row group."""

    def __init__(self, file: _File, start: int, name: str | None) -> None:
        self._file, self._start, self._name = file, start, name
        self._arrays: dict[str, Any] = {}
        stop = file.ends[np.searchsorted(file.ends[:-1], start + _BATCH_WORDS)]
        ids = file.numbers("id", start, stop + 1)  # one more, to see whether a sentence ends there
        self._firsts = np.flatnonzero(np.r_[True, ids[1:] == 1, stop == file.ends[-1]])
        if len(self._firsts) == 1:
            raise InputError(f"{file.name}:{start + 1}: no sentence starts in {len(ids):,} rows")
        self.end = start + self._firsts[-1]
        super().__init__(np.diff(self._firsts), file.numbers("head", start, self.end))
        ids = self.with_anchors(ids[: self._firsts[-1]], 0)
        self.check(ids - np.roll(ids, 1) != 1)

    def _array(self, column: str) -> Any:
        if column not in self._arrays:
            self._arrays[column] = self._file.read(column, self._start, self.end)
        return self._arrays[column]

    def cells(self, name: str) -> Column:
        if name not in self._file.columns:
            return Column(np.zeros(self.end - self._start, int), [None])
        cells = self._array(name).dictionary_encode()
        values = [
            None if value in (None, "") else str(value) for value in cells.dictionary.tolist()
        ]
        return Column(_integers(cells.indices), [*values, None])

    def tree(self, sentence: int) -> Any:
        first, end = self._firsts[sentence : sentence + 2].tolist()
        rows = {name: self._array(name)[first:end].tolist() for name in self._file.columns}
        return tree_of(tree_of_rows(rows, self._file.name, self._start + first + 1), self._name)

    def field(self, name: str) -> Column:
        if (column := field_column(name)) not in self._file.columns:
            if name in ("sent_id", "text"):
                return super().field(name)
            column = name if name in ("doc_id", "language") else column
        codes, values = self.cells(column)
        default = self._name if column == "doc_id" else None
        return Column(codes[self._firsts[:-1]], [value or default for value in values])

    def confidence(self, of_labels: bool) -> np.ndarray:
        if "confidence" not in self._file.columns:
            return np.full(self.end - self._start, np.nan)
        return self._array("confidence").cast("float64").to_numpy(zero_copy_only=False)


def _integers(cells: Any) -> np.ndarray:
    """A null is -1. Arrow's own `to_numpy` would spend time on importing pandas."""
    cells = cells.cast("int32").fill_null(-1) if cells.null_count else cells.cast("int32")
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells), 4 * cells.offset)
