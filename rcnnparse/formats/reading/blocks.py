"""Cut text into sentences, holding no more than one in memory."""

import io
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rcnnparse.formats.reading.dialect import Dialect
from rcnnparse.formats.reading.scanning import tidy_blocks


class Block(NamedTuple):
    """A sentence's text, or a line. One too large to hold comes in pieces, and is never parsed."""

    line: int
    text: str
    first: bool = True
    last: bool = True


def is_oversized(lines: list[str], max_words: int) -> bool:
    """Whether a block is larger than words, ranges and comments could sensibly make it."""
    max_lines = 2 * max_words + 10_000
    return len(lines) > max_lines or sum(map(len, lines)) > 1024 * max_lines


def split_lines(chunks: Iterable[str], longest: int = 0) -> Iterator[Block | None]:
    """Each with its end. One of more than `longest` characters may come in pieces."""
    number, held, first = 1, "", True
    for chunk in chunks:
        if not chunk:
            yield None
        for piece in io.StringIO(chunk, newline=""):
            held += piece
            if (last := held[-1] in "\r\n") or len(held) > longest:
                yield Block(number, held, first, last)
                number, held, first = number + last, "", last
    if held:
        yield Block(number, held, first)


def split_blocks(chunks: Iterable[str], dialect: Dialect, max_words: int) -> Iterator[Block | None]:
    """The sentences, and None wherever the input might block."""
    if dialect.is_linear:
        for block in split_lines(chunks):
            if not (block and block.first and block.last and block.text.isspace()):
                yield block
        return
    start = 1
    held: list[str] = []  # the lines from `start` on
    preamble = 0  # how many of them are known to be comments or blank
    first, mid_line = True, False
    for chunk in chunks:
        if not chunk:
            yield None
            continue
        position = 0
        while True:
            if first and not held:
                blocks, position = tidy_blocks(chunk, position)
                for text, lines in blocks:
                    yield Block(start, text)
                    start += lines + 1
            if (end := chunk.find("\n", position)) < 0:
                break
            line, position = chunk[position:end], end + 1
            if mid_line or (line and not line.isspace()):
                held.append(line)
                mid_line = False
            elif first and not held:
                start += 1
            elif first and dialect.has_ids and all(map(dialect.is_comment, held[preamble:][::-1])):
                # Comments with no words, such as a title, go with the next sentence.
                held.append("")
                preamble = len(held)
            else:
                held.append("")
                yield Block(start, "\n".join(held), first)
                start += len(held)
                held, preamble, first = [], 0, True
        unfinished = chunk[position:]
        mid_line = bool(unfinished)
        if mid_line or is_oversized(held, max_words):
            yield Block(start, "\n".join([*held, unfinished]), first, last=False)
            start += len(held)
            held, preamble, first = [], 0, False
    if held or not first:
        yield Block(start, "\n".join([*held, ""]), first)
