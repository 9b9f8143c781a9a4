"""Stream the sentences of a file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats.blocks import Block, split_blocks
from rcnnparse.formats.dialect import sniff
from rcnnparse.formats.rows import parse_block
from rcnnparse.formats.source import Progress, display_name, read_text
from rcnnparse.limits import MAX_WORDS
from rcnnparse.sentence import Sentence


class Skipped(NamedTuple):
    """A sentence that could not be read or parsed, as its raw text.

    One too large to hold comes in pieces that share an error. Report and count only the `first`.
    """

    error: InputError
    text: str
    first: bool = True
    last: bool = True


def read(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
) -> Iterator[Sentence]:
    """Lazily read the sentences of a file, or of standard input for "-".

    The format (conllu, conllx, conll2009, malt or word-tag), gzip and byte order marks are
    detected from the content. Bad input raises InputError, naming the file and line.
    """
    for item in _read_items(path, format, encoding, max_words, False, None):
        if isinstance(item, Sentence):
            yield item


def read_batches(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
    words: int = 2000,
    skip_bad: bool = False,
    progress: Progress | None = None,
) -> Iterator[list[Sentence | Skipped]]:
    """Like `read`, in batches that end at `words` words or when the next read might block.

    `progress` is called with the bytes consumed and the total, which is None for a pipe.
    With `skip_bad`, a bad sentence is a `Skipped`; a fault of the whole file still raises.
    """
    return in_batches(_read_items(path, format, encoding, max_words, skip_bad, progress), words)


def in_batches(
    items: Iterator[Sentence | Skipped | None], words: int
) -> Iterator[list[Sentence | Skipped]]:
    """Group items into batches of about `words` words. None ends a batch early."""
    batch: list[Sentence | Skipped] = []
    size = 0
    try:
        for item in items:
            if item is not None:
                batch.append(item)
                # A word's row is about 64 characters.
                size += len(item) if isinstance(item, Sentence) else 1 + len(item.text) // 64
            if batch and (item is None or size >= words):
                yield batch
                batch, size = [], 0
    except InputError:
        if batch:  # what comes out before an error must not depend on the batching
            yield batch
        raise
    if batch:
        yield batch


def _read_items(
    path: str | os.PathLike[str],
    format: str | None,
    encoding: str | None,
    max_words: int,
    skip_bad: bool,
    progress: Progress | None,
) -> Iterator[Sentence | Skipped | None]:
    """Sentences, with None wherever the next read might block."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path to read, not {type(path).__name__}")
    if max_words < 1:
        raise InputError(f"max_words must be at least 1, not {max_words}")
    file = display_name(path)
    dialect, chunks = sniff(read_text(path, encoding, progress), file, format, encoding)

    def parse(block: Block) -> Sentence | Skipped | None:
        try:
            return parse_block(block, dialect, file, max_words)
        except InputError as error:
            if not skip_bad:
                raise
            return Skipped(InputError(*error.args), block.text, last=block.last)

    item = None
    for block in split_blocks(chunks, dialect, max_words):
        if block is None:
            yield None
        elif block.first:
            item = parse(block)
            yield item
        else:
            assert isinstance(item, Skipped)  # the first piece of a cut block never parses
            yield Skipped(item.error, block.text, first=False, last=block.last)
