"""Turn lines into sentences, holding no more text than the next decision needs.

Lines that only wrap are gathered into a run, which the tokenizer sees as one text. A `bare` text
is the written one with its markup masked.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.sentence import Sentence, Skipped
from rcnnparse.text.building import Builder
from rcnnparse.text.characters import NOT_TEXT, SPACES
from rcnnparse.text.cleanup.layout import Cues, Layout, Shape
from rcnnparse.text.spacing import MAX_SPACE, is_too_long, line_ends, most_bytes, with_lf
from rcnnparse.text.tokenization.tokens import Tokens
from rcnnparse.textfiles import check_text

Tokenize = Callable[[str], Tokens]

_WINDOW_LINES = 32
_WINDOW_CHARACTERS = 1 << 15
_LONG_RUN = 1 << 13  # characters, past which a run gives up its finished sentences
_LOOK_AHEAD = 8  # tokens that must follow a sentence end before it is trusted

_BREAKS = r"\n\r\x0b\u2028\u2029"
_LINE = re.compile(rf"([^{SPACES}][^{_BREAKS}]*)(?:\r\n|[{_BREAKS}])?")
_BREAK = re.compile(f"[{_BREAKS}]")
_INVISIBLE = "\u200b\ufeff" + "".join(map(chr, [*range(1, 33), *range(0x7F, 0xA1)]))
# A paragraph of one line needs no layout.
_WHOLE_PARAGRAPH = Shape(0, 0, "", "", "", True, True)


class Line(NamedTuple):
    """A line with at least one token."""

    lead: str  # the white space since the last such line
    text: str  # with its line end
    bare: str  # both, with markup masked
    offset: int
    number: int
    shape: Shape


@dataclass(slots=True)
class Run:
    """Lines that belong together, from their first token on."""

    before: str
    offset: int
    number: int
    starts_paragraph: bool
    pieces: list[tuple[str, str]] = field(default_factory=list)  # as written, and masked
    size: int = 0
    limit: int = _LONG_RUN
    is_finished: bool = False
    has_words: bool = False  # as a table's rule has not
    table_rules: list[tuple[int, int]] = field(default_factory=list)  # by offsets in the input


class Splitter:
    """Takes text, and gives each sentence as soon as no later line can change it."""

    def __init__(
        self,
        tokenize: Tokenize,
        cues: Cues,
        max_words: int,
        file: str,
        number: int = 1,
        *,
        is_file: bool = False,
        encoding: str | None = None,
    ) -> None:
        self._tokenize, self._cues, self._max_words, self._file = tokenize, cues, max_words, file
        self._is_file, self._encoding = is_file, encoding
        self._builder = Builder(file, max_words, is_file)
        self._paragraph_ends = ("\n", "\r") if is_file else ("\n", "\r", "")  # a string comes whole
        self._offset = 0
        self.number = number  # of the next line
        self._space = ""  # since the last line with a token
        self._waiting: list[Line] = []
        self._shapes: deque[Shape] = deque(maxlen=2 * _WINDOW_LINES)
        self._run: Run | None = None
        self._starts_paragraph = True
        self._refusal: InputError | None = None  # of a sentence that is still going on

    def feed(self, text: str, bare: str) -> Iterator[Sentence | Skipped]:
        """Take whole lines, as they were written and with their markup masked."""
        done = 0
        for match in _LINE.finditer(bare):
            start, indent = match.start(), 0
            if start > done:
                yield from self._add_space(text[done:start], bare[done:start])
                indent = len(self._space) - 1 - max(map(self._space.rfind, "\n\r"))
            if self._run and self._run.is_finished:
                yield from self.flush()
            bare_line, done = bare[done : match.end()], match.end()
            whole, ends_paragraph = text[start:done], bare[done - 1] == "\u2029"
            is_last = ends_paragraph or bare[done : done + 1] in self._paragraph_ends
            if is_last and not self._shapes:
                shape = _WHOLE_PARAGRAPH
            else:
                body = match[1].rstrip().rstrip(_INVISIBLE).rstrip() or match[1][0]
                shape = Shape.of(body, indent, self._cues)
            offset = self._offset + start
            self._waiting.append(Line(self._space, whole, bare_line, offset, self.number, shape))
            self._shapes.append(shape)
            self._space = ""
            self.number += whole[-1] in "\n\r" if bare is text else line_ends(whole)
            if ends_paragraph:
                yield from self.end_paragraph()
            elif shape.is_closed:
                yield from self._settle(keep_last=False)
            elif (
                len(self._waiting) >= _WINDOW_LINES
                or self._offset + done - self._waiting[0].offset > _WINDOW_CHARACTERS
            ):
                yield from self._settle(keep_last=True)
        if done < len(text):
            yield from self._add_space(text[done:], bare[done:])
        self._offset += len(text)

    def pass_over(self, text: str) -> None:
        """Count a piece of a line that is not to be split."""
        self._offset += len(text)
        self.number += text[-1] in "\n\r"

    def end_paragraph(self) -> Iterator[Sentence | Skipped]:
        yield from self._settle(keep_last=False)
        self._shapes.clear()
        self._starts_paragraph = True

    def flush(self, closing: str | None = None) -> Iterator[Sentence | Skipped]:
        """Give the finished sentences. They wait so that the last can take the closing space."""
        if self._run and self._run.is_finished:
            run, self._run = self._run, None
            yield from self._cut(run, closing)

    def finish(self) -> Iterator[Sentence | Skipped]:
        yield from self.end_paragraph()
        yield from self.flush(self._space)

    def _add_space(self, space: str, bare: str) -> Iterator[Sentence | Skipped]:
        """Take the white space from the start of a line on."""
        self.number += line_ends(space)
        if _BREAK.search(bare):
            yield from self.end_paragraph()
        elif self._waiting:  # inside a run, where offsets depend on all of it
            self._space = space
            return
        self._space = (self._space + space)[: 2 * MAX_SPACE]  # a file's CRLF is recorded as one

    def _settle(self, keep_last: bool) -> Iterator[Sentence | Skipped]:
        """Gather the waiting lines into runs. The last may wait on, for the line below it."""
        lines = self._waiting
        self._waiting = lines[-1:] if keep_last else []
        if len(lines) > 1:
            layout = Layout(list(self._shapes), self._cues)
            for above, below in pairwise(lines):
                run = self._extend_run(above)
                if run.has_words and not layout.wraps(above.shape, below.shape):
                    run.is_finished = True
                    yield from self.flush()
                elif run.size > run.limit:
                    self._run = None
                    yield from self._cut(run, None)
        if lines and not keep_last:
            self._extend_run(lines[-1]).is_finished = True

    def _extend_run(self, line: Line) -> Run:
        if self._run is None:
            self._run = Run(line.lead, line.offset, line.number, self._starts_paragraph)
            self._starts_paragraph = False
        run = self._run
        text = line.lead + line.text if run.pieces else line.text
        run.pieces.append((text, line.bare[-len(text) :]))
        end = line.offset + len(line.text)
        run.size = end - run.offset
        if line.shape.is_table_rule or (run.table_rules and not run.has_words):
            run.table_rules.append((line.offset, end))
        run.has_words |= not line.shape.is_table_rule
        return run

    def _cut(self, run: Run, closing: str | None) -> Iterator[Sentence | Skipped]:
        """Give a run's sentences. The last of an unfinished run becomes the run that goes on."""
        text, bare = map("".join, zip(*run.pieces, strict=True))
        tokens = self._tokenize(bare)
        for start, end in run.table_rules:
            tokens.keep_together(start - run.offset, end - run.offset)
        starts, stop, goes_on = tokens.sentence_starts(), len(tokens), False
        if not run.is_finished:
            trusted = [start for start in starts if start[0] <= max(0, stop - _LOOK_AHEAD)]
            index, at = trusted[-1]
            last_index, last_at = starts[-1]
            most = self._max_words
            goes_on = stop - last_index > most or is_too_long(text[last_at:], most)
            if not goes_on:
                stop = index
                self._run = self._rest(run, text, bare, at)
        found = self._builder.sentences(
            tokens, text, stop, run.offset, run.number, run.before, run.starts_paragraph, closing
        )
        is_clean = not (self._is_file and NOT_TEXT.search(text))
        for index, item in enumerate(found):
            if is_clean and isinstance(item, Sentence) and not self._refusal:
                yield item
                continue
            end = starts[index + 1][1] if index + 1 < len(starts) else len(text)
            is_last = not goes_on or index + 1 < len(found)
            yield self._checked(item, with_lf(text[starts[index][1] : end]), is_last)

    def _rest(self, run: Run, text: str, bare: str, at: int) -> Run:
        """The part of a run from `at` on, to which more lines will be added."""
        number = run.number + line_ends(text[:at])
        rest = Run("", run.offset + at, number, False) if at else replace(run)
        rest.pieces, rest.has_words = [(text[at:], bare[at:])], True
        rest.table_rules = [rule for rule in run.table_rules if rule[1] > rest.offset]
        rest.limit = _LONG_RUN + 2 * (len(text) - at)  # so that cutting again takes linear time
        return rest

    def _checked(self, item: Sentence | int, text: str, is_last: bool) -> Sentence | Skipped:
        """The sentence, or a piece of a refused one. A number is the line of an overlong one."""
        error = self._refusal
        is_first, line = error is None, item if isinstance(item, int) else item.line
        if error is None and self._is_file:
            try:
                check_text(text, self._file, line, self._encoding)
            except InputError as caught:
                error = InputError(*caught.args)
        if error is None:
            if isinstance(item, Sentence) and is_last:
                return item
            error = self._too_long(text, line)
        self._refusal = None if is_last else error
        return Skipped(error, text.rstrip() + "\n" if is_last else text, is_first, is_last)

    def _too_long(self, text: str, line: int) -> InputError:
        limit = f"{self._max_words} words"
        if is_too_long(text, self._max_words):
            limit = f"{most_bytes(self._max_words) // 1000} KB"
        cause = f"sentence of more than {limit}; --max-words raises the limit"
        return InputError(f"{self._file}:{line}: {cause}")
