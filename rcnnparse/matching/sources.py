"""Files and trees as batches. A sentence in a file becomes a Tree only when that is asked for."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any

import numpy as np

from rcnnparse.formats.reading.records import is_parquet
from rcnnparse.formats.reading.rows import Raw
from rcnnparse.formats.reading.trees import tree_files, tree_items, tree_of
from rcnnparse.matching.batches import NO_HEAD, Batch, Column
from rcnnparse.matching.parquet import parquet_batches
from rcnnparse.sentence import Sentence, is_number
from rcnnparse.streams import batched
from rcnnparse.tree import Tree

_BATCH_WORDS = 50_000
# Each column's number in CoNLL-U, and its name in a Sentence.
_COLUMNS = {
    "form": (1, "tokens"), "lemma": (2, "lemmas"), "upos": (3, "upos"), "xpos": (4, "xpos"),
    "feats": (5, "feats"), "head": (6, "head_cells"), "label": (7, "label_cells"),
    "misc": (9, "misc"),
}  # fmt: skip
# A sentence's length, its TidyRows or Sentence, its Raw or Tree, and its file's name in a folder.
_Entry = tuple[int, Any, Any, str | None]


def batches_in(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Batch]:
    files = [file for path in paths for file in tree_files(path)]
    for are_parquet, run in groupby(files, lambda file: is_parquet(file[0])):
        if are_parquet:
            yield from chain.from_iterable(parquet_batches(*file) for file in run)
        else:
            for batch in _batches(entry for file in run for entry in _entries(*file)):
                batch.check(~batch.feature("label").array(bool, bool))
                yield batch


def batches_of(items: Iterable[Tree | Sentence]) -> Iterator[Batch]:
    return _batches((len(item), getattr(item, "sentence", item), item, None) for item in items)


def _entries(file: str | os.PathLike[str], name: str | None) -> Iterator[_Entry]:
    for item in tree_items(file, name):
        if type(item) is Raw and (rows := item.tidy_rows()):
            yield rows.length, rows, item, name
        elif tree := tree_of(item, name):
            yield len(tree), tree.sentence, tree, None


def _batches(entries: Iterable[_Entry]) -> Iterator[Batch]:
    """The first ones are small, so that matches come at once from a slow source."""

    def with_breaks() -> Iterator[_Entry | None]:
        for number, entry in enumerate(entries, 1):
            yield entry
            if number in (10, 100, 1000):
                yield None

    return map(_Sentences, batched(with_breaks(), lambda entry: entry[0] + 1, _BATCH_WORDS))


class _Sentences(Batch):
    def __init__(self, entries: list[_Entry]) -> None:
        lengths, self._tables, self._items, self._names = map(list, zip(*entries, strict=True))
        heads = self.cells("head").array(lambda c: int(c) if is_number(c) else NO_HEAD, int)
        super().__init__(np.array(lengths), heads)

    def cells(self, name: str) -> Column:
        number, attribute = _COLUMNS[name]
        columns = (
            getattr(table, attribute) if type(table) is Sentence else table.column(number)
            for table in self._tables
        )
        return Column.of(chain.from_iterable(columns))

    def tree(self, sentence: int) -> Tree:
        if type(self._items[sentence]) is Raw:
            self._items[sentence] = tree_of(self._items[sentence], self._names[sentence])
        return self._items[sentence]

    def _field_at(self, name: str, sentence: int) -> str | None:
        item = self._items[sentence]
        if type(item) is Raw:
            value = dict([("doc_id", item.doc_id), *item.meta]).get(name)
            if value or not (name in ("sent_id", "text", "language") or name in item.block.text):
                return value
        return super()._field_at(name, sentence)
