"""Files of trees: their formats, what surrounds the trees, and `write`."""

import gzip
import io
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import IO, Any

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.dialect import GLOBAL_COLUMNS, columns_comment
from rcnnparse.formats.writing import html, tables
from rcnnparse.formats.writing.atomic import replace_on_success
from rcnnparse.formats.writing.tables import Schema, Table, Write, format_rows, word_schema
from rcnnparse.formats.writing.writer import format_tree
from rcnnparse.sentence import split_comment
from rcnnparse.streams import batched
from rcnnparse.tree import Tree, checked_items

Target = str | os.PathLike[str] | IO[Any]  # a file, "-" for standard output, or an open stream

OUTPUT_FORMATS = ("conllu", "conllx", "jsonl", "csv", "tsv", "parquet", "html", "tikz")

_SUFFIXES = {name: name for name in OUTPUT_FORMATS}
_SUFFIXES.update(conll="conllx", ndjson="jsonl", htm="html", tex="tikz", pq="parquet")
# Suffixes that promise what we do not write. Under those of text, a format may still be asked for.
_OTHER_TEXT = "json xml yaml yml toml md rst dot gv graphml tei vrt ann conll09 conll2009 tab"
_OTHER_FILES = (
    "xz zst zstd bz2 bz lz lz4 lzma br z zip 7z rar tar tgz xlsx xlsm xls ods docx doc odt rtf pdf "
    "svg png jpg jpeg gif eps feather arrow avro orc pkl pickle npy npz h5 hdf5 rds db sqlite spacy"
)
_PART_ROWS = 1 << 11


def write(
    trees: Iterable[Tree], path: Target, *, format: str | None = None, confidence: bool = False
) -> None:
    """Write trees to a file, to standard output for "-", or to an open stream.

    `format` is conllu, conllx, jsonl, csv, tsv, parquet, html or tikz. By default the suffix
    decides, and ".gz" compresses. Text is UTF-8. A file is replaced only if all goes well.
    JSON Lines and tables always have the trees' confidence; `confidence` adds it to CoNLL-U.
    """
    checked = checked_items(trees, "write")
    if path == "-" and sys.stdout and not hasattr(sys.stdout, "buffer"):  # as in a notebook
        path = sys.stdout
    format = output_format(_name_of(path), format)
    if format in tables.TABLE_FORMATS:
        numbered = enumerate(checked, 1)
        parts = (tables.word_rows(tree, tree.sentence.sent_id or str(n)) for n, tree in numbered)
        write_table(parts, word_schema(), path, format)
        return
    with open_output(path, format) as add:
        for number, tree in enumerate(_in_sequence(checked, format), 1):
            text = format_tree(tree, format, number=number, confidence=confidence)
            add(_encoded(text, f"sentence {number}"))


def write_table(parts: Iterable[Table], schema: Schema, path: Target, format: str) -> None:
    """The rows wait in a temporary file, since any part may bring a new column of text."""
    written: list[tuple[int, int]] = []  # each group's bytes and columns
    with open_bytes(path, format) as write, tempfile.SpooledTemporaryFile(1 << 24) as waiting:
        for table in map(tables.joined, batched(parts, tables.row_count, _PART_ROWS)):
            schema = schema | {name: "string" for name in table if name not in schema}
            size = waiting.write(_encoded(format_rows(table, schema, format), "a row"))
            written.append((size, len(schema)))
        waiting.seek(0)
        with framed(write, format, schema) as add:
            for size, width in written:
                add(tables.widened(waiting.read(size), len(schema) - width, format))


def suffix_format(path: str | os.PathLike[str]) -> str | None:
    """The format of ours that a name says, under any ".gz"."""
    return _SUFFIXES.get(_suffix(path))


def names_folder(path: str) -> bool:
    """Whether an output that could be a file or a folder is a folder."""
    suffixes = [*_SUFFIXES, *_OTHER_TEXT.split(), *_OTHER_FILES.split()]
    return os.path.isdir(path) or not (_suffix(path) in suffixes or is_gzipped(path))


def output_format(path: str | os.PathLike[str], format: str | None = None) -> str:
    """The format asked for, else the one that the suffix names, else CoNLL-U."""
    if format is not None and format not in OUTPUT_FORMATS:
        raise InputError(f"unknown output format {format!r}; choose {', '.join(OUTPUT_FORMATS)}")
    suffix, named = _suffix(path), suffix_format(path)
    if suffix in _OTHER_FILES.split() or (suffix in _OTHER_TEXT.split() and format is None):
        raise InputError(
            f"{path}: cannot write .{suffix} files; the suffixes are "
            f"{', '.join('.' + name for name in OUTPUT_FORMATS)}, and .gz after one of text"
        )
    format = format or named or "conllu"
    if (named == "parquet" != format) or (format == "parquet" and is_gzipped(path)):
        raise InputError(f"{path}: {format} does not go with this suffix")
    return format


@contextmanager
def open_output(path: Target, format: str, fields: tuple[str, ...] = ()) -> Iterator[Write]:
    """A function that takes formatted trees. A table has a column for each of the `fields`."""
    with open_bytes(path, format) as write, framed(write, format, word_schema(fields)) as add:
        yield add


@contextmanager
def open_bytes(path: Target, format: str, flushes: bool = False) -> Iterator[Write]:
    """A file is replaced on success. With `flushes`, a pipe's reader gets the bytes at once."""
    if not isinstance(path, str | os.PathLike):
        yield _writer_to(path, format)
        return
    with ExitStack() as stack:
        if path != "-":
            file: Any = stack.enter_context(replace_on_success(path))
        elif sys.stdout is None:
            raise InputError("<stdout>: cannot write: it is closed")
        elif format == "parquet" and sys.stdout.isatty():
            raise InputError("Parquet is binary; name a file for it")
        else:
            sys.stdout.flush()
            file = sys.stdout.buffer
        if is_gzipped(path):
            # With no name, time or mark of a flush in it, equal text gives equal bytes.
            file, flushes = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)), False
        yield (lambda data: (file.write(data), file.flush())) if flushes else file.write
        if path == "-":
            file.flush()


@contextmanager
def framed(write: Write, format: str, schema: Schema) -> Iterator[Write]:
    """Puts around the trees or rows what a file of the format has there."""
    if format in tables.TABLE_FORMATS:
        with tables.table_frame(write, schema, format) as add:
            yield add
    elif format == "html":
        write(html.page_start().encode())
        yield write
        write(html.page_end().encode())
    else:
        yield write


def _name_of(path: Target) -> str | os.PathLike[str]:
    if isinstance(path, str | os.PathLike):
        return path
    if not hasattr(path, "write"):
        raise InputError(f"expected a path or an open file to write, not {type(path).__name__}")
    return name if isinstance(name := getattr(path, "name", None), str) else "<stream>"


def _writer_to(stream: Any, format: str) -> Write:
    is_binary = isinstance(stream, io.RawIOBase | io.BufferedIOBase) or (
        "b" in str(getattr(stream, "mode", "")) and not hasattr(stream, "encoding")
    )
    if format == "parquet" and not is_binary:
        raise InputError(f"{_name_of(stream)}: cannot write Parquet to a text stream")

    def write(data: bytes) -> None:
        try:
            stream.write(data if is_binary else data.decode())
        except ValueError as error:  # closed, read-only, or in too narrow an encoding
            raise InputError(f"{_name_of(stream)}: cannot write: {error}") from None

    return write


def _encoded(text: str, place: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        near = text[max(error.start - 20, 0) : error.end]
        raise InputError(f"{place} holds a lone surrogate, not text: {near!r}") from None


def _in_sequence(trees: Iterable[Tree], format: str) -> Iterator[Tree]:
    """With the comments that depend on a tree's place in the file, whichever trees are chosen.

    CoNLL-U Plus names its columns on the first line, and a document's first sentence names it.
    """
    names: tuple[str, ...] = ()
    document: tuple[object, ...] = (None, ())
    for number, tree in enumerate(trees, 1):
        sentence = tree.sentence
        names = sentence.further_names if number == 1 else names
        if format == "conllu" and sentence.further_names != names:
            raise InputError(
                f"sentence {number} has other columns than the first; write them apart"
            )
        if format == "conllu" and names:
            others = [comment for comment in sentence.comments if not GLOBAL_COLUMNS.match(comment)]
            sentence = replace(
                sentence, comments=(*[columns_comment(names)] * (number == 1), *others)
            )
        is_new = document != (document := (sentence.doc_id, sentence.meta))
        start = ("newdoc id", sentence.doc_id) if sentence.doc_id else ("newdoc", "")
        if is_new and start not in map(split_comment, sentence.comments):
            sentence = sentence.starting_document()
        yield tree if sentence is tree.sentence else tree.with_sentence(sentence)


def _suffix(path: str | os.PathLike[str]) -> str:
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1][1:]


def is_gzipped(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".gz")
