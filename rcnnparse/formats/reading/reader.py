"""Stream the sentences of a file."""

import os
import re
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import TypeVar

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.blocks import split_blocks
from rcnnparse.formats.reading.dialect import sniff
from rcnnparse.formats.reading.rows import Raw
from rcnnparse.limits import MAX_WORDS
from rcnnparse.sentence import Meta, Sentence, Skipped
from rcnnparse.streams import batched
from rcnnparse.textfiles import Progress, display_name, read_text

_NEW_DOCUMENT = re.compile(r"^#[ \t]*newdoc\b(?:[ \t]+id[ \t]*=(.*))?", re.MULTILINE)
FIELD = re.compile(r"^#[ \t]*meta::([^=\n]*[^=\s])[ \t]*=(.*)", re.MULTILINE)

Item = TypeVar("Item")


def read(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
) -> Iterator[Sentence]:
    """Lazily read the sentences of a file, or of standard input for "-".

    The format (conllu, conllx, conll2009, malt or word-tag), gzip and byte order marks are
    detected from the content; "tokens", an untagged sentence a line, must be asked for. Bad input
    raises InputError, naming the file and line.
    """
    chunks = opened(path, encoding, max_words)
    yield from sentences_of(items_in(chunks, display_name(path), format, encoding, max_words))


def sentences_of(items: Iterable[Raw | Skipped | None]) -> Iterator[Sentence]:
    return filter(None, map(Raw.parse, unskipped(items)))


def unskipped(items: Iterable[Item | Skipped | None]) -> Iterator[Item]:
    """A reader's good items. The first bad one raises."""
    for item in items:
        if isinstance(item, Skipped):
            raise item.error
        if item is not None:
            yield item


def read_batches(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
    words: int = 2000,
    progress: Progress | None = None,
) -> Iterator[list[Raw | Skipped]]:
    """Unparsed sentences, in batches that end at `words` words or when the next read might block.

    A sentence too large to hold is a `Skipped`; only a fault of the whole file raises.
    """
    chunks = opened(path, encoding, max_words, progress)
    items = items_in(chunks, display_name(path), format, encoding, max_words)
    return batched(items, rough_words, words)


def rough_words(item: Raw | Sentence | Skipped) -> int:
    """An item's size. Very long rows count for more, which bounds a batch's memory."""
    if isinstance(item, Sentence):
        return len(item)
    if isinstance(item, Skipped):
        return item.rough_words
    text = item.block.text
    return max(1, text.count(" " if item.dialect.is_linear else "\n"), len(text) // 256)


def opened(
    path: str | os.PathLike[str],
    encoding: str | None,
    max_words: int,
    progress: Progress | None = None,
) -> Iterator[str]:
    """`read_text`, once a caller's arguments are checked."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path to read, not {type(path).__name__}")
    if not isinstance(max_words, Real) or not max_words >= 1:
        raise InputError(f"max_words must be at least 1, not {max_words!r}")
    return read_text(path, encoding, progress)


def items_in(
    chunks: Iterator[str], file: str, format: str | None, encoding: str | None, max_words: int
) -> Iterator[Raw | Skipped | None]:
    """Sentences, with None wherever the next read might block."""
    dialect, chunks = sniff(chunks, file, format, encoding)
    error = doc_id = None
    meta: Meta = ()
    for block in split_blocks(chunks, dialect, max_words):
        if block is None:
            yield None
        elif block.first and block.last:
            if "newdoc" in block.text and (match := _NEW_DOCUMENT.search(block.text)):
                doc_id = (match[1] or "").strip() or None
                meta = tuple((name, value.strip()) for name, value in FIELD.findall(block.text))
            yield Raw(block, dialect, file, max_words, doc_id, meta)
        else:
            if block.first:
                try:
                    Raw(block, dialect, file, max_words).parse()
                except InputError as caught:
                    error = InputError(*caught.args)
            assert error is not None  # the first piece of a cut block never parses
            yield Skipped(error, block.text, block.first, block.last)
