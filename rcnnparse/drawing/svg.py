"""Draw a dependency tree as an arc diagram."""

import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from html import escape
from typing import NamedTuple

PAGE_WIDTH = 1100  # a longer sentence goes on in further rows
DOUBTFUL, VERY_DOUBTFUL = 0.9, 0.6  # the confidences below which an arc is dashed, and dotted

_WORD_SIZE, _SMALL_SIZE = 15, 11  # font sizes
_MARGIN, _GAP, _LEVEL_HEIGHT, _CORNER = 14, 18, 22, 8
_BELOW_FLOOR = 54  # room for the word, its tag and its number
_FOOT, _FAN = 6, 20  # arcs leave a head between _FOOT and _FOOT + _FAN from its centre
_EDGE = 26  # room at a row's end, for the number of the word that an arc goes on to
_INK, _GREY, _PAPER = "#1f2328", "#59636e", "#fff"
# The width of a script's wider letters, in ems, as measured in Noto Sans and DejaVu Sans.
_SCRIPT_EMS = {
    "MALAYALAM": 1.2, "TAMIL": 1.1, "MYANMAR": 1.1, "SINHALA": 0.9, "TELUGU": 0.9, "KANNADA": 0.8,
    "ARMENIAN": 0.75, "ETHIOPIC": 0.75, "GEORGIAN": 0.75, "BENGALI": 0.7, "CYRILLIC": 0.7,
    "DEVANAGARI": 0.7, "HEBREW": 0.7, "THAI": 0.65,
}  # fmt: skip
_ILLEGAL_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


class _Style(NamedTuple):
    colour: str = "#3563a8"
    stroke: float = 1.2
    dashes: str = ""
    patch: str = _PAPER  # behind the label
    ink: str = ""  # the label's colour, if it is not the arc's


class _Word(NamedTuple):
    form: str
    tag: str
    head: int
    label: str  # as shown, with its marks
    style: _Style


class _Piece(NamedTuple):
    """The part of the arc into `word` that lies in one row.

    Its ends are places in the row: the words count from 1, between the row's two edges.
    """

    start: int
    end: int
    word: int
    label: str

    @property
    def span(self) -> tuple[int, int]:
        return min(self.start, self.end), max(self.start, self.end)


def shown_tags(upos: Sequence[str | None], xpos: Sequence[str | None]) -> list[str]:
    """Each word's universal tag, or else its other one."""
    pairs = zip(upos, xpos, strict=True)
    return [first if first and first != "_" else second or "_" for first, second in pairs]


def draw(
    tokens: Sequence[str],
    tags: Sequence[str],
    heads: Sequence[int],
    labels: Sequence[str],
    marked: Set[int] = frozenset(),
    *,
    confidence: Sequence[float] | None = None,
    wrong: Set[int] = frozenset(),
    pinned: Set[int] = frozenset(),
    width: int | None = PAGE_WIDTH,
) -> str:
    """A self-contained SVG, in rows of about `width` pixels. Words count from 1.

    No state of an arc shows by colour alone. A doubtful one is dashed and gives its confidence,
    a `marked` one is thick, a `wrong` one has a cross, and a `pinned` one a solid label.

    It has its own background, to be legible on dark pages, and no ids or style sheet, so that
    many can share one page. Each word and arc is a group with a `data-word` number.
    """
    words = []
    for number, (form, tag, head, label) in enumerate(
        zip(tokens, tags, heads, labels, strict=True), 1
    ):
        chance = confidence[number - 1] if confidence else 1.0
        label, style = _styled(label, chance, number in marked, number in wrong, number in pinned)
        words.append(_Word(form, "" if tag == "_" else tag, head, label, style))

    rows = _rows(words, width)
    full_width = max(row.width for row in rows)
    mirrored = is_right_to_left(tokens)
    parts: list[str] = []
    height = 0
    for row in rows:
        if height:
            parts.append(f'<path d="M0 {height}H{full_width}" stroke="#e4e8ec"/>')
        parts += _Pen(row, height, full_width if mirrored else None).row()
        height += row.height
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{full_width}" height="{height}" '
        f'viewBox="0 0 {full_width} {height}" role="img" direction="ltr" text-anchor="middle" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="{_SMALL_SIZE}">'
        f"<title>{_as_text(' '.join(tokens))}</title>"
        f'<rect width="{full_width}" height="{height}" rx="6" fill="{_PAPER}"/>'
        f"{''.join(parts)}</svg>"
    )


def is_right_to_left(tokens: Sequence[str]) -> bool:
    """Whether half of the words are of a script such as Arabic or Hebrew.

    Letters would not do: those scripts' words are short beside the Latin names among them.
    """
    if "".join(tokens).isascii():
        return False
    kinds = [set(map(unicodedata.bidirectional, token)) for token in tokens]
    leftward = sum(not each.isdisjoint(("R", "AL")) for each in kinds)
    return leftward >= max(1, sum("L" in each for each in kinds))


def _styled(
    label: str, chance: float, marked: bool, wrong: bool, pinned: bool
) -> tuple[str, _Style]:
    label, style = "" if label == "_" else label, _Style()
    if chance < DOUBTFUL:
        label = f"{label} {int(100 * chance)}%".lstrip()
        style = _Style("#b45309", 1.6, "2 3" if chance < VERY_DOUBTFUL else "6 3")
    if wrong:
        return f"× {label}".rstrip(), style._replace(colour="#cf222e", stroke=2.4)
    if pinned:
        return label, style._replace(colour="#1a7f37", stroke=1.6, patch="#1a7f37", ink=_PAPER)
    if marked:
        return label, style._replace(colour="#7c3aed", stroke=2.6, patch="#ede4ff")
    return label, style


class _Row:
    """The layout, from left to right, of the words `first` to `last`."""

    def __init__(self, words: Sequence[_Word], first: int, last: int) -> None:
        self.words, self.first, self.last = words, first, last
        self.far_edge = last - first + 2
        # Shortest first, so that each piece finds those that it must pass over already placed.
        self.pieces = sorted(self._pieces(), key=lambda piece: abs(piece.start - piece.end))
        self.levels = self._levels()
        self.feet = self._feet()
        self.centres, self.width = self._centres()
        self.floor = _MARGIN + max(self.levels.values(), default=0) * _LEVEL_HEIGHT + 6
        self.height = self.floor + _BELOW_FLOOR + _MARGIN // 2

    def is_edge(self, place: int) -> bool:
        return place in (0, self.far_edge)

    def _place(self, word: int) -> int:
        return min(max(word - self.first + 1, 0), self.far_edge)

    def _pieces(self) -> Iterator[_Piece]:
        for number, word in enumerate(self.words, 1):
            start, end = self._place(word.head or number), self._place(number)
            if not self.is_edge(end):
                yield _Piece(start, end, number, word.label)
            elif not self.is_edge(start):
                yield _Piece(start, end, number, "")

    def _levels(self) -> dict[int, int]:
        """Each piece's height: just above all that it overlaps. The root's is above the rest."""
        skyline = [0] * self.far_edge  # over the gap after each place
        levels = {}
        for piece in self.pieces:
            left, right = piece.span
            if left < right:
                levels[piece.word] = max(skyline[left:right]) + 1
                skyline[left:right] = [levels[piece.word]] * (right - left)
        return {piece.word: levels.get(piece.word, max(skyline) + 1) for piece in self.pieces}

    def _feet(self) -> dict[int, int]:
        """How far from its head's centre each piece starts. Higher ones start nearer."""
        fans: dict[tuple[int, bool], list[int]] = {}
        for piece in reversed(self.pieces):
            if piece.start != piece.end and not self.is_edge(piece.start):
                fans.setdefault((piece.start, piece.end > piece.start), []).append(piece.word)
        return {
            word: _FOOT + min(4 * rank, _FAN * rank // len(fan))
            for fan in fans.values()
            for rank, word in enumerate(fan)
        }

    def _centres(self) -> tuple[list[int], int]:
        """Where each place goes, so that every label fits its arc; and the row's width."""
        ending_at: dict[int, list[_Piece]] = {}
        for piece in self.pieces:
            ending_at.setdefault(piece.span[1], []).append(piece)

        def clear_of_labels(place: int, least: int) -> int:
            for piece in ending_at.get(place, ()):
                if piece.start != piece.end:
                    room = _width(piece.label) + 2 * _CORNER + 6 + self.feet.get(piece.word, 0)
                    least = max(least, centres[piece.span[0]] + room)
            return least

        centres = [_EDGE]
        used = _EDGE if self.first > 1 else _MARGIN - _GAP
        for place, word in enumerate(self.words[self.first - 1 : self.last], 1):
            root_label = "" if word.head else word.label
            half = max(_width(word.form, _WORD_SIZE), _width(word.tag), _width(root_label)) // 2
            centres.append(clear_of_labels(place, used + _GAP + half))
            used = centres[-1] + half
        centres.append(clear_of_labels(self.far_edge, max(used, _MARGIN)))
        return centres, centres[-1] + (_EDGE if self.last < len(self.words) else _MARGIN)


def _rows(words: Sequence[_Word], width: int | None) -> list[_Row]:
    """Rows that fit, each cut near its end where the fewest arcs pass."""
    whole = _Row(words, 1, len(words))
    if width is None or whole.width <= width:
        return [whole]
    passing = [0] * (len(words) + 1)  # over the gap after each word
    for piece in whole.pieces:
        for gap in range(*piece.span):
            passing[gap] += 1
    rows, first = [], 1
    while first <= len(words):
        last = first
        while last < len(words) and whole.centres[last + 1] - whole.centres[first] < width:
            last += 1
        while True:
            if last < len(words):
                last = min(range(last, last - (last - first) // 4 - 1, -1), key=passing.__getitem__)
            row = _Row(words, first, last)
            if row.width <= width or last == first:
                break
            last -= 1
        rows.append(row)
        first = last + 1
    return rows


class _Pen:
    """Draws a row with its top at `top`, and from right to left if given a `mirror` width."""

    def __init__(self, row: _Row, top: int, mirror: int | None) -> None:
        self._row, self._floor, self._mirror = row, top + row.floor, mirror

    def row(self) -> list[str]:
        row = self._row
        # Higher arcs come first, so that one that crosses a lower arc passes behind its label.
        pieces = sorted(row.pieces, key=lambda piece: -row.levels[piece.word])
        return [*map(self._arc, pieces), *map(self._word, range(row.first, row.last + 1))]

    def _x(self, x: int) -> int:
        return x if self._mirror is None else self._mirror - x

    def _word(self, number: int) -> str:
        word, floor = self._row.words[number - 1], self._floor
        x = self._x(self._row.centres[number - self._row.first + 1])
        box = max(_width(word.form, _WORD_SIZE), _width(word.tag)) + _GAP - 4
        direction = ' direction="rtl"' if self._mirror else ""
        return (
            f'<g class="word" data-word="{number}" fill="{_GREY}"><rect x="{x - box // 2}" '
            f'y="{floor + 2}" width="{box}" height="{_BELOW_FLOOR - 2}" rx="5" fill="none"/>'
            f'<text class="form" x="{x}" y="{floor + 19}" font-size="{_WORD_SIZE}" '
            f'fill="{_INK}"{direction}>{_as_text(word.form)}</text>'
            f'<text class="tag" x="{x}" y="{floor + 35}">{_as_text(word.tag)}</text>'
            f'<text x="{x}" y="{floor + 49}" font-size="10">{number}</text></g>'
        )

    def _arc(self, piece: _Piece) -> str:
        row, floor = self._row, self._floor
        word = row.words[piece.word - 1]
        style, top = word.style, floor - row.levels[piece.word] * _LEVEL_HEIGHT
        foot = row.feet.get(piece.word, 0) * (1 if piece.end > piece.start else -1)
        start, end = self._x(row.centres[piece.start] + foot), self._x(row.centres[piece.end])
        turn, below = (_CORNER if end > start else -_CORNER), top + _CORNER

        marks = ""
        if piece.start == piece.end:  # from the root
            path = f"M{end} {top}"
        elif row.is_edge(piece.start):
            path = f"M{start} {top}"
            marks += f'<text x="{start - 3 * turn // 2}" y="{top + 4}">{word.head}</text>'
        else:
            path = f"M{start} {floor}V{below}Q{start} {top} {start + turn} {top}"
        if row.is_edge(piece.end):
            path += f"H{end}"
            marks += f'<text x="{end + 3 * turn // 2}" y="{top + 4}">{piece.word}</text>'
        else:
            if piece.start != piece.end:
                path += f"H{end - turn}Q{end} {top} {end} {below}"
            path += f"V{floor - 6}"
            marks += f'<path d="M{end} {floor}l-3.5 -8h7z"/>'
        if piece.label:
            marks += _label(piece.label, (start + end) // 2, top, style)
        dashes = f' stroke-dasharray="{style.dashes}"' if style.dashes else ""
        return (
            f'<g class="arc" data-word="{piece.word}" fill="{style.colour}"><path d="{path}" '
            f'fill="none" stroke="{style.colour}" stroke-width="{style.stroke}"{dashes}/>'
            f"{marks}</g>"
        )


def _label(label: str, x: int, y: int, style: _Style) -> str:
    width = _width(label) + 6
    return (
        f'<rect x="{x - width // 2}" y="{y - 8}" width="{width}" height="16" rx="4" '
        f'fill="{style.patch}"/><text class="label" x="{x}" y="{y + 4}" '
        f'fill="{style.ink or style.colour}">{_as_text(label)}</text>'
    )


def _width(text: str, size: int = _SMALL_SIZE) -> int:
    """An estimate: the reader's fonts are unknown."""
    return round(size * sum(map(_ems, text)))


@lru_cache(maxsize=4096)
def _ems(char: str) -> float:
    # The vowels and finals of decomposed Hangul join the syllable's first letter.
    if unicodedata.category(char) in ("Mn", "Cf") or "\u1160" <= char <= "\u11ff":
        return 0.0
    if unicodedata.east_asian_width(char) in "WF" or char in "mwMW@%—…":
        return 1.0
    if char in "fijlrt.,:;'!| ":
        return 0.34
    usual = _SCRIPT_EMS.get(unicodedata.name(char, "").partition(" ")[0], 0.57)
    return usual + 0.15 * char.isupper()


def _as_text(text: str) -> str:
    return escape(_ILLEGAL_IN_XML.sub("\ufffd", text))
