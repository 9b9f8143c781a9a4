"""Split a string, or stream a file, into sentences."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Iterator

from rcnnparse.errors import InputError
from rcnnparse.formats.reader import Skipped, rough_words
from rcnnparse.formats.source import Progress, check_text, display_name, read_text
from rcnnparse.limits import MAX_LINE_BYTES, MAX_WORDS
from rcnnparse.sentence import Sentence
from rcnnparse.streams import batched
from rcnnparse.text.splitter import Draft, Splitter

_STRING = "<text>"
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def split_text(
    text: str, *, max_words: int = MAX_WORDS, file: str = _STRING, line: int = 1
) -> list[Sentence]:
    """The sentences of English text, from which the text can be rebuilt exactly."""
    if not isinstance(text, str):
        raise InputError(f"expected the text as a str, not {type(text).__name__}")
    _check_limit(max_words)
    splitter = Splitter(max_words)
    return [
        _sentence(draft, file, max_words)
        for draft in _with_final_space(_split_string(text, splitter, file, line), splitter)
        if isinstance(draft, Draft)
    ]


def read_text_batches(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
    words: int = 2000,
    progress: Progress | None = None,
) -> Iterator[list[Sentence | Skipped]]:
    """Like `formats.read_batches`, for English text. Any bad sentence is a `Skipped`."""
    return batched(_read_items(path, encoding, max_words, progress), rough_words, words)


def _read_items(
    path: str | os.PathLike[str], encoding: str | None, max_words: int, progress: Progress | None
) -> Iterator[Sentence | Skipped | None]:
    """Sentences, good and bad, with None wherever the next read might block."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path to read, not {type(path).__name__}")
    _check_limit(max_words)
    file = display_name(path)
    splitter = Splitter(max_words)
    items = _split_chunks(read_text(path, encoding, progress), splitter, file)
    error = None
    for item in _with_final_space(items, splitter):
        if not isinstance(item, Draft):
            yield item
            continue
        if item.first:
            try:
                check_text(item.raw, file, item.tokens[0].line, encoding)
                yield _sentence(item, file, max_words)
                continue
            except InputError as caught:
                error = InputError(*caught.args)
        assert error is not None  # the first of several drafts is never a sentence
        yield Skipped(
            error, item.raw.rstrip() + "\n" if item.last else item.raw, item.first, item.last
        )


def _split_string(text: str, splitter: Splitter, file: str, first: int) -> Iterator[Draft]:
    for number, line in enumerate(io.StringIO(text, newline=""), first):
        if match := _NOT_TEXT.search(line):
            cause = "NUL character" if match[0] == "\0" else "a lone surrogate, which is not text"
            raise InputError(f"{file}:{number}: {cause}")
        yield from splitter.add_line(line, number)
    yield from splitter.end_paragraph()


def _split_chunks(
    chunks: Iterable[str], splitter: Splitter, file: str
) -> Iterator[Draft | Skipped | None]:
    number = 1
    too_long = None  # the error of the line being passed over
    for chunk in chunks:
        if not chunk:
            yield None
        for line in io.StringIO(chunk):
            is_whole = line.endswith("\n")
            if too_long:
                yield Skipped(too_long, line, first=False, last=is_whole)
            elif len(line.removesuffix("\n").encode(errors="replace")) > MAX_LINE_BYTES:
                yield from splitter.end_paragraph()
                too_long = InputError(
                    f"{file}:{number}: line longer than {MAX_LINE_BYTES >> 20} MiB"
                )
                yield Skipped(too_long, line, last=is_whole)
            else:
                yield from splitter.add_line(line, number)
            if is_whole:
                number += 1
                too_long = None
    yield from splitter.end_paragraph()


def _with_final_space(
    items: Iterable[Draft | Skipped | None], splitter: Splitter
) -> Iterator[Draft | Skipped | None]:
    """Hold each draft until the next item, so that the last can take the text's closing space."""
    held = None
    try:
        for item in items:
            if held:
                yield held
            held = item if isinstance(item, Draft) else None
            if held is None:
                yield item
    except InputError:
        if held:
            yield held
        raise
    if held:
        held.tokens[-1].after += splitter.take_space()
        held.ends_text = True
        yield held


def _sentence(draft: Draft, file: str, max_words: int) -> Sentence:
    if draft.last and len(sentence := draft.to_sentence(file)) <= max_words:
        return sentence
    raise InputError(
        f"{file}:{draft.tokens[0].line}: sentence of more than {max_words} words; "
        "--max-words raises the limit"
    )


def _check_limit(max_words: int) -> None:
    if max_words < 1:
        raise InputError(f"max_words must be at least 1, not {max_words}")
