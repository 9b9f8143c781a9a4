"""Gather lines of text into sentences, holding only a bounded number of lines."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from rcnnparse.sentence import Multiword, Sentence
from rcnnparse.text.boundaries import ends_before
from rcnnparse.text.layout import Layout, Line, Shape
from rcnnparse.text.tokens import Token, detach_final_stop, split_words, tokenize

_WINDOW_LINES = 32
_WINDOW_TOKENS = 4096
_LOOK_BACK = 8  # tokens; more than `ends_before` reads
_ESCAPES = {" ": r"\s", "\t": r"\t", "\n": r"\n", "\r": r"\r"}


@dataclass(slots=True)
class Draft:
    """A sentence's tokens. One far past the word limit comes in several drafts."""

    before: str
    starts_paragraph: bool
    tokens: list[Token] = field(default_factory=list)
    first: bool = True
    last: bool = True
    ends_text: bool = False

    @property
    def raw(self) -> str:
        """The text from the first token on, with its white space."""
        return "".join(token.form + token.after for token in self.tokens)

    def to_sentence(self, file: str) -> Sentence:
        """The words, with the comments and MISC that let the text be rebuilt."""
        words: list[str] = []
        misc: list[str] = []
        multiword = []
        for token in self.tokens:
            # No mark at the very end: UD forbids SpaceAfter=No before a new paragraph.
            default = "" if self.ends_text and token is self.tokens[-1] else " "
            cell = _spacing("" if words else self.before, token.after, default)
            parts = split_words(token)
            if len(parts) > 1:
                first = len(words) + 1
                multiword.append(Multiword(first, len(words) + len(parts), token.form, misc=cell))
                cell = "_"
            words += parts
            misc += [cell] * len(parts)
        text = "".join(token.form + " " * bool(token.after) for token in self.tokens).rstrip()
        return Sentence.from_words(
            words,
            comments=["# newpar"] * self.starts_paragraph + [f"# text = {text}"],
            multiword=multiword,
            misc=misc,
            file=file,
            line=self.tokens[0].line,
        )


class Splitter:
    """Takes lines, and gives each sentence as soon as no later line can change it."""

    def __init__(self, max_tokens: int) -> None:
        self._max_tokens = max_tokens
        self._space: list[str] = []  # since the last line with a token
        self._waiting: list[Line] = []
        self._shapes: deque[Shape] = deque(maxlen=2 * _WINDOW_LINES)
        self._draft: Draft | None = None
        self._starts_paragraph = True

    def add_line(self, text: str, number: int) -> Iterator[Draft]:
        """Take a line, with its line end."""
        lead, tokens = tokenize(text, number)
        self._space.append(lead)
        if not tokens:
            yield from self.end_paragraph()
            return
        line = Line(self.take_space(), tokens, len(text.rstrip()))
        self._waiting.append(line)
        self._shapes.append(Shape.of(line))
        if line.is_closed:
            yield from self._settle(keep_last=False)
        elif (
            len(self._waiting) >= _WINDOW_LINES
            or sum(len(waiting.tokens) for waiting in self._waiting) > _WINDOW_TOKENS
        ):
            yield from self._settle(keep_last=True)

    def end_paragraph(self) -> Iterator[Draft]:
        """Give all the sentences that are still held."""
        yield from self._settle(keep_last=False)
        self._shapes.clear()
        self._starts_paragraph = True

    def take_space(self) -> str:
        """The white space that no sentence holds yet."""
        space = "".join(self._space)
        self._space.clear()
        return space

    def _settle(self, keep_last: bool) -> Iterator[Draft]:
        """Cut the waiting lines into sentences. The last may wait on, for the line below it."""
        lines = self._waiting
        self._waiting = lines[-1:] if keep_last else []
        if len(lines) > 1:
            layout = Layout(list(self._shapes))
            for above, below in pairwise(lines):
                yield from self._add_tokens(above)
                if not layout.wraps(above, below):
                    yield from self._end_sentence()
        if lines and not keep_last:
            yield from self._add_tokens(lines[-1])
            yield from self._end_sentence()

    def _add_tokens(self, line: Line) -> Iterator[Draft]:
        if self._draft is None:
            self._draft = Draft(line.lead, self._starts_paragraph)
            self._starts_paragraph = False
        else:
            self._draft.tokens[-1].after += line.lead
        for token in line.tokens:
            tokens = self._draft.tokens
            if tokens and ends_before(tokens, token):
                yield from self._end_sentence()
                self._draft = Draft("", False)
            elif len(tokens) > self._max_tokens + _LOOK_BACK:
                yield Draft("", False, tokens[:-_LOOK_BACK], self._draft.first, last=False)
                self._draft = Draft("", False, tokens[-_LOOK_BACK:], first=False)
            self._draft.tokens.append(token)

    def _end_sentence(self) -> Iterator[Draft]:
        assert self._draft is not None
        draft, self._draft = self._draft, None
        detach_final_stop(draft.tokens)
        yield draft


def _spacing(before: str, after: str, default: str) -> str:
    items = []
    if after != default:
        items.append(f"SpacesAfter={_escaped(after)}" if after else "SpaceAfter=No")
    if before:
        items.append(f"SpacesBefore={_escaped(before)}")
    return "|".join(items) or "_"


def _escaped(space: str) -> str:
    return "".join(_ESCAPES.get(character) or f"\\u{ord(character):04X}" for character in space)
