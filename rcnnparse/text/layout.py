"""Tell a line break that ends a sentence from one that only wraps it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rcnnparse.text import lexicon
from rcnnparse.text.boundaries import final_mark, is_starter, is_title
from rcnnparse.text.tokens import Token

_BULLETS = frozenset("-*•‣◦–#")
_NARROWEST_MARGIN = 30
_FULL = 0.8  # of the margin: people and proportional fonts wrap unevenly


@dataclass(slots=True)
class Line:
    """A line with at least one token."""

    lead: str  # the white space since the last such line
    tokens: list[Token]
    width: int

    @property
    def is_closed(self) -> bool:
        """Whether it ends a sentence whatever comes next. A quoted question may go on."""
        mark = final_mark(self.tokens)
        return mark.kind == "stop" and (mark is self.tokens[-1] or mark.form == ".")


@dataclass(slots=True)
class Shape:
    """What is kept of a line to judge the layout of its paragraph."""

    width: int
    first_width: int  # of the text before its first space
    is_lower: bool
    is_upper: bool
    is_closed: bool
    has_stop: bool

    @classmethod
    def of(cls, line: Line) -> Shape:
        first_width = 0
        for token in line.tokens:
            first_width += len(token.form)
            if token.after:
                break
        initial = line.tokens[0].form[0]
        has_stop = any(token.kind == "stop" for token in line.tokens)
        return cls(
            line.width, first_width, initial.islower(), initial.isupper(), line.is_closed, has_stop
        )


class Layout:
    """The evidence that some consecutive lines of a paragraph are wrapped at a margin."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        # A line with no space, such as a long link, overruns any margin.
        self.margin = max((s.width for s in shapes if s.first_width < s.width), default=0)
        breaks = list(pairwise(shapes))
        full = sum(self._is_full(above, below) for above, below in breaks)
        runs_on = sum(not above.is_closed and below.is_lower for above, below in breaks)
        self.is_filled = full >= 0.6 * len(breaks) and any(s.has_stop for s in shapes)
        # Where sentences start with capitals, a line that starts without one continues.
        starts = [shapes[0], *(below for above, below in breaks if above.is_closed)]
        self.is_cased = 2 * sum(s.is_upper for s in starts) > len(starts)
        self.runs_on = 3 * runs_on >= len(breaks)

    def wraps(self, above: Line, below: Line) -> bool:
        """Whether the break between two lines is no more than a space."""
        last, first = above.tokens[-1], below.tokens[0]
        if _starts_item(below):
            return False
        if is_title(last) or last.form == "The":
            return True
        if last.form in lexicon.DANGLING:
            return self.is_filled or not is_starter(first)
        is_full = self._is_full(Shape.of(above), Shape.of(below))
        if first.form[0].islower() and first.kind != "link":
            if last.form in ",;" or (is_full and self.is_filled):
                return True
            return self.is_cased and (is_full or self.runs_on)
        if not is_full or is_starter(first):
            return False
        is_prose = self.is_filled and (self.runs_on or self.margin >= _NARROWEST_MARGIN)
        return is_prose or (self.is_cased and self.runs_on)

    def _is_full(self, above: Shape, below: Shape) -> bool:
        return above.width + 1 + below.first_width > _FULL * self.margin


def _starts_item(line: Line) -> bool:
    first, *rest = line.tokens[:2]
    if first.form in _BULLETS:
        return bool(first.after)
    is_count = first.form.isdigit() and len(first.form) < 3
    return is_count and any(mark.form in (".", ")") for mark in rest)
