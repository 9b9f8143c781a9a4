"""Draw a dependency tree as an arc diagram."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence, Set
from html import escape

_WORD_SIZE, _SMALL_SIZE = 15, 11  # font sizes
_MARGIN, _GAP, _LEVEL_HEIGHT, _CORNER = 16, 22, 24, 9
_FOOT = 7  # an arc leaves its head this far from where the head's own arc arrives
_INK, _TAG, _ARC, _MARKED = "#1f2328", "#656d76", "#3563a8", "#cf222e"
_ILLEGAL_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def draw(
    tokens: Sequence[str],
    tags: Sequence[str],
    heads: Sequence[int],
    labels: Sequence[str],
    marked: Set[int] = frozenset(),
) -> str:
    """A self-contained SVG. The arcs into the `marked` words, counted from 1, are highlighted.

    It has its own background, to be legible on dark pages, and no ids or style sheet, so that
    many can share one page.
    """
    tags, labels = (["" if text == "_" else text for text in texts] for texts in (tags, labels))
    centres, width = _centres(tokens, tags, heads, labels)
    levels = _levels(heads)
    root_level = max(levels.values(), default=0) + 1
    floor = _MARGIN + root_level * _LEVEL_HEIGHT + 6
    height = floor + 2 * _MARGIN + (18 if any(tags) else 2)

    arcs: list[str] = []
    marked_arcs: list[str] = []  # drawn over the others
    texts = []
    for word, (token, tag, head, label) in enumerate(
        zip(tokens, tags, heads, labels, strict=True), 1
    ):
        x = centres[word]
        colour = _MARKED if word in marked else _ARC
        top = floor - levels.get(word, root_level) * _LEVEL_HEIGHT
        start = centres[head] + (_FOOT if word > head else -_FOOT) if head else x
        layer = marked_arcs if word in marked else arcs
        layer.append(_arc(start, x, floor, top, colour, bold=word in marked))
        if label:
            texts.append(_label(label, (start + x) // 2, top, colour))
        texts.append(_text(token, x, floor + 18, _WORD_SIZE, _MARKED if word in marked else _INK))
        if tag:
            texts.append(_text(tag, x, floor + 35, _SMALL_SIZE, _TAG))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" font-family="Helvetica, Arial, sans-serif" '
        f'text-anchor="middle"><title>{_as_text(" ".join(tokens))}</title>'
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>'
        f"{''.join(arcs + marked_arcs + texts)}</svg>"
    )


def _spans(heads: Sequence[int]) -> list[tuple[int, int, int]]:
    """Each arc's left end, right end and dependent, shortest first."""
    spans = [(min(word, head), max(word, head), word) for word, head in enumerate(heads, 1) if head]
    return sorted(spans, key=lambda span: span[1] - span[0])


def _levels(heads: Sequence[int]) -> dict[int, int]:
    """The height of the arc into each word: just above every shorter arc that it overlaps."""
    skyline = [0] * (len(heads) + 1)  # over the gap after each word
    levels = {}
    for left, right, word in _spans(heads):
        levels[word] = max(skyline[left:right], default=0) + 1
        skyline[left:right] = [levels[word]] * (right - left)
    return levels


def _centres(
    tokens: Sequence[str], tags: Sequence[str], heads: Sequence[int], labels: Sequence[str]
) -> tuple[list[int], int]:
    """Where each word goes, indexed from 1, so that every label fits its arc; and the width."""
    arcs_ending_at: dict[int, list[tuple[int, int]]] = {}
    for left, right, word in _spans(heads):
        arcs_ending_at.setdefault(right, []).append((left, word))
    centres, edge = [0], _MARGIN - _GAP
    for word, (token, tag) in enumerate(zip(tokens, tags, strict=True), 1):
        root_label = "" if heads[word - 1] else labels[word - 1]
        small = max(_width(tag, _SMALL_SIZE), _width(root_label, _SMALL_SIZE))
        half = max(_width(token, _WORD_SIZE), small) // 2
        centre = edge + _GAP + half
        for left, dependent in arcs_ending_at.get(word, ()):
            room = _width(labels[dependent - 1], _SMALL_SIZE) + 2 * _CORNER + 2 * _FOOT
            centre = max(centre, centres[left] + room)
        centres.append(centre)
        edge = centre + half
    return centres, max(edge, _MARGIN) + _MARGIN


def _width(text: str, size: int) -> int:
    """An estimate: the reader's fonts are unknown."""
    ems = 0.0
    for char in text:
        if unicodedata.east_asian_width(char) in "WF" or char in "mwMW@%":
            ems += 1.0
        elif unicodedata.category(char) not in ("Mn", "Cf"):
            ems += 0.72 if char.isupper() else 0.56
    return round(ems * size)


def _arc(start: int, end: int, floor: int, top: int, colour: str, *, bold: bool) -> str:
    if start == end:  # from the root
        path = f"M{end} {top}"
    else:
        turn, below = (_CORNER if end > start else -_CORNER), top + _CORNER
        path = (
            f"M{start} {floor}V{below}Q{start} {top} {start + turn} {top}"
            f"H{end - turn}Q{end} {top} {end} {below}"
        )
    return (
        f'<path d="{path}V{floor - 6}" fill="none" stroke="{colour}" '
        f'stroke-width="{2.2 if bold else 1.2}"/>'
        f'<path d="M{end} {floor}l-3.5 -8h7z" fill="{colour}"/>'
    )


def _label(label: str, x: int, y: int, colour: str) -> str:
    width = _width(label, _SMALL_SIZE) + 4
    patch = f'<rect x="{x - width // 2}" y="{y - 7}" width="{width}" height="14" fill="#fff"/>'
    return patch + _text(label, x, y + 4, _SMALL_SIZE, colour)


def _text(text: str, x: int, y: int, size: int, colour: str) -> str:
    return f'<text x="{x}" y="{y}" font-size="{size}" fill="{colour}">{_as_text(text)}</text>'


def _as_text(text: str) -> str:
    return escape(_ILLEGAL_IN_XML.sub("\ufffd", text))
