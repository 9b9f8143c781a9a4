"""Tables, in memory, as CSV or TSV, and as Parquet. That of trees has a row for each word."""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from rcnnparse.extras import require
from rcnnparse.sentence import Meta
from rcnnparse.tree import Tree, checked_items

Table = Mapping[str, Sequence[Any]]  # each column's cells, by its name
Schema = dict[str, str]  # each column's type as Arrow names it, by its name
Write = Callable[[bytes], object]

TABLE_FORMATS = ("csv", "tsv", "parquet")
COLUMNS = (
    *("doc_id", "sent_id", "id", "form", "lemma", "upos", "xpos", "feats", "head", "label"),
    *("head_form", "head_lemma", "start", "end", "confidence", "language", "token", "head_upos"),
)

_NUMBERS = dict.fromkeys(("id", "head", "start", "end"), "int64") | {"confidence": "float64"}
_DELIMITERS = {"csv": ",", "tsv": "\t"}
_GROUP_ROWS = 1 << 15
# What a spreadsheet would work out. It leaves marks alone, and numbers and the tag "-LRB-".
_FORMULA = re.compile(r"(?![-+][0-9.,]+\Z|-[A-Z]+-\Z)['\s]*(?:=.|[-+@].*[\w(\"])", re.DOTALL)


def to_table(trees: Iterable[Tree | Sequence[Tree]]) -> dict[str, list[Any]]:
    """A dict of columns with a row for each word, as `pandas.DataFrame` takes it.

    An item may also be one text's list of trees, as from `parse_texts`: its number is the `doc_id`.
    """

    def parts() -> Iterator[Table]:
        for number, item in enumerate(checked_items(trees, "to_table", (Tree, list, tuple)), 1):
            if isinstance(item, Tree):
                yield word_rows(item, item.sentence.sent_id or str(number))
                continue
            for place, tree in enumerate(checked_items(item, "to_table"), 1):
                yield word_rows(tree, tree.sentence.sent_id or f"{number}-{place}", str(number))

    return joined(parts(), COLUMNS)


def word_rows(tree: Tree, sent_id: str, doc_id: str | None = None) -> Table:
    """`doc_id` is for a tree that has none."""
    length, spans, sentence = len(tree), tree.spans, tree.sentence
    unknown, written = (None,) * length, list(tree.tokens)
    for first, last, form, *_ in sentence.multiword:
        written[first - 1 : last] = [form] * (last - first + 1)

    def of_heads(column: Sequence[str]) -> list[str | None]:
        return [column[head - 1] if head else None for head in tree.heads]

    columns = (
        *((sentence.doc_id or doc_id,) * length, (sent_id,) * length, list(range(1, length + 1))),
        *(tree.tokens, tree.lemmas, tree.upos, tree.xpos, tree.feats, tree.heads, tree.labels),
        *(of_heads(tree.tokens), of_heads(tree.lemmas)),
        *(zip(*spans, strict=True) if spans else (unknown, unknown)),
        *(tree.confidence or unknown, (tree.language,) * length, written, of_heads(tree.upos)),
    )
    return with_fields(dict(zip(COLUMNS, columns, strict=True)), sentence.meta)


@lru_cache(16)
def word_schema(fields: tuple[str, ...] = ()) -> Schema:
    return {name: _NUMBERS.get(name, "string") for name in (*COLUMNS, *map(field_column, fields))}


def field_column(field: str, taken: Collection[str] = COLUMNS) -> str:
    """The name of a document's field, with a prefix if another column has that name."""
    return f"meta::{field}" if field.lower() in taken or field in taken else field


def with_fields(table: Table, meta: Meta) -> Table:
    fields = {field_column(name, table): [value] * row_count(table) for name, value in meta}
    return {**table, **fields} if fields else table


def row_count(table: Table) -> int:
    return len(next(iter(table.values())))


def joined(parts: Iterable[Table], names: Iterable[str] = ()) -> dict[str, list[Any]]:
    """The rows of all parts, in the columns `names` and any others. A missing cell is None."""
    table: dict[str, list[Any]] = {name: [] for name in names}
    rows = 0
    for part in parts:
        blank = (None,) * row_count(part)
        table |= {name: [None] * rows for name in part if name not in table}
        for name, cells in table.items():
            cells += part.get(name, blank)
        rows += len(blank)
    return table


def format_rows(table: Table, schema: Schema, format: str) -> str:
    """Some rows of a file. For Parquet they are one line, of JSON, that `table_frame` takes."""
    if format == "parquet":
        return json.dumps(table, ensure_ascii=False, check_circular=False) + "\n"
    columns, blank = [], (None,) * row_count(table)
    for name, kind in schema.items():
        cells: Iterable[Any] = table.get(name, blank)
        if kind == "float64":
            cells = [number and round(number, 3) for number in cells]
        columns.append(map(_escaped, cells) if kind == "string" else cells)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=_DELIMITERS[format], lineterminator="\n")
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def widened(rows: bytes, columns: int, format: str) -> bytes:
    """Those of `format_rows`, with so many empty cells more. Parquet's cells go by name."""
    if format == "parquet" or not columns:
        return rows
    end = (_DELIMITERS[format] * columns + "\n").encode()
    return re.sub(rb'("[^"]*")|\n', lambda match: match[1] or end, rows)


@lru_cache(1 << 14)
def _escaped(cell: str | None) -> str | None:
    return "'" + cell if cell and _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    """Without the apostrophe that `format_rows` puts before a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


@contextmanager
def table_frame(write: Write, schema: Schema, format: str) -> Iterator[Write]:
    """A function that takes whole lines of `format_rows`, and hands on the bytes of a file."""
    if format != "parquet":
        header: Table = {name: [name] for name in schema}
        write(format_rows(header, dict.fromkeys(schema, "string"), format).encode())
        yield write
        return
    arrow = require("pyarrow", "parquet", "Parquet")
    types, file = arrow.schema(schema.items()), io.BytesIO()
    parts: list[Table] = []
    rows = 0

    def add(data: bytes) -> None:
        nonlocal rows
        for part in map(json.loads, data.splitlines()):
            parts.append(part)
            rows += row_count(part)
            if rows >= _GROUP_ROWS:
                write_group()

    def write_group() -> None:
        nonlocal parts, rows
        writer.write_table(arrow.table(joined(parts, schema), schema=types))
        write(file.getvalue())
        file.seek(0)
        file.truncate()
        parts, rows = [], 0

    with require("pyarrow.parquet", "parquet", "Parquet").ParquetWriter(file, types) as writer:
        yield add
        if rows:
            write_group()
    write(file.getvalue())  # only after success, so that a pipe cut short is no valid file
