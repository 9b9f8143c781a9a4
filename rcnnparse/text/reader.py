"""Split a string, or stream a file, into sentences."""

import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain

from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_LINE_BYTES, MAX_WORDS
from rcnnparse.sentence import Sentence, Skipped
from rcnnparse.streams import batched
from rcnnparse.text.building import Builder
from rcnnparse.text.characters import NOT_TEXT
from rcnnparse.text.cleanup.html_document import PROLOGUE, is_html, mask_html
from rcnnparse.text.cleanup.layout import Cues
from rcnnparse.text.cleanup.markup import mask_markup, with_whole_markup
from rcnnparse.text.spacing import MAX_SPACE, line_ends, with_lf
from rcnnparse.text.splitter import Splitter, Tokenize
from rcnnparse.textfiles import Progress, check_characters, display_name, read_text

_MAX_PAGE = 1 << 26  # characters of an HTML document, which is read whole


def split_string(
    tokenize: Tokenize, cues: Cues, text: str, max_words: int, file: str, line: int
) -> Iterator[Sentence]:
    """Sentences from which the text can be rebuilt exactly, a paragraph at a time."""
    if not isinstance(text, str):
        raise InputError(f"expected the text as a str, not {type(text).__name__}")
    _check_limit(max_words)
    text = str.__str__(text)  # compiled code takes no subclass, such as numpy's
    bare = mask_html(text) if is_html(text) else mask_markup(text)
    # Most documents are one clean line.
    if bare is text and text.isprintable() and text[:1] not in ("", " "):
        tokens, builder = tokenize(text), Builder(file, max_words, False)
        found = builder.sentences(tokens, text, len(tokens), 0, line, "", True, "")
        if len(sentences := [each for each in found if isinstance(each, Sentence)]) == len(found):
            yield from sentences
            return
    if match := NOT_TEXT.search(text):
        cause = "NUL character" if match[0] == "\0" else "a lone surrogate, which is not text"
        line += line_ends(text[: match.start()])
        raise InputError(f"{file}:{line}: {cause}")
    splitter = Splitter(tokenize, cues, max_words, file, line)
    for item in chain(splitter.feed(text, bare), splitter.finish()):
        if isinstance(item, Skipped):
            raise item.error
        yield item


def read_batches(
    tokenize: Tokenize,
    cues: Cues,
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
    words: int = 2000,
    progress: Progress | None = None,
    html: bool = False,
) -> Iterator[list[Sentence | Skipped]]:
    """Sentences, good and bad. A batch ends early wherever the next read might block."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path to read, not {type(path).__name__}")
    _check_limit(max_words)
    file = display_name(path)
    splitter = Splitter(tokenize, cues, max_words, file, is_file=True, encoding=encoding)

    def items() -> Iterator[Sentence | Skipped | None]:
        chunks = read_text(path, encoding, progress, keep_line_ends=True)
        try:
            start = ""
            for chunk in chunks:
                start += chunk
                if len(start) > MAX_SPACE or not PROLOGUE.fullmatch(start):
                    break
            chunks = chain([start], chunks)
            if html or is_html(start):
                page = _whole_page(chunks, file, encoding)
                yield from splitter.feed(page, mask_html(page))
            else:
                yield from _split_chunks(with_whole_markup(chunks), splitter, file)
        except InputError:
            yield from splitter.flush()
            raise
        yield from splitter.finish()

    return batched(items(), _size, words)


def _size(item: Sentence | Skipped) -> int:
    """Very long tokens and runs of white space count for more, which bounds a batch's memory."""
    if isinstance(item, Skipped):
        return item.rough_words
    return max(len(item), (len(item.comments[-1]) + len(item.misc[0])) // 64)


def _whole_page(chunks: Iterable[str], file: str, encoding: str | None) -> str:
    page = io.StringIO(newline="")
    for chunk in chunks:
        page.write(chunk)
        if page.tell() > _MAX_PAGE:
            raise InputError(f"{file}: an HTML document of more than {_MAX_PAGE:,} characters")
    check_characters(with_lf(page.getvalue()), file, 1, encoding)
    return page.getvalue()


def _split_chunks(
    chunks: Iterable[str], splitter: Splitter, file: str
) -> Iterator[Sentence | Skipped | None]:
    overlong = None  # the error of the line being passed over
    for chunk in chunks:
        if not chunk:
            yield from splitter.flush()
            yield None
            continue
        if chunk[-1] not in "\n\r" and len(chunk) <= MAX_LINE_BYTES:  # the last line has no end
            chunk += "\n"
        if not overlong and len(chunk.encode(errors="replace")) <= MAX_LINE_BYTES:
            yield from splitter.feed(chunk, mask_markup(chunk))
            continue
        for line in io.StringIO(chunk, newline=""):
            is_whole = line[-1] in "\n\r"
            if not overlong and len(line.rstrip("\n\r").encode(errors="replace")) <= MAX_LINE_BYTES:
                yield from splitter.feed(line, mask_markup(line))
                continue
            yield from splitter.end_paragraph()
            yield from splitter.flush()
            error = overlong or InputError(
                f"{file}:{splitter.number}: line longer than {MAX_LINE_BYTES >> 20} MiB"
            )
            yield Skipped(error, with_lf(line), first=not overlong, last=is_whole)
            splitter.pass_over(line)
            overlong = None if is_whole else error
    if overlong:
        yield Skipped(overlong, "\n", first=False)


def _check_limit(max_words: int) -> None:
    if max_words < 1:
        raise InputError(f"max_words must be at least 1, not {max_words}")
