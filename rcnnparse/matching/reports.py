"""Matches and counts as people read them: concordances, aligned tables and files."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, repeat

import wcwidth

from rcnnparse.drawing.svg import draw, shown_tags
from rcnnparse.formats.writing.html import tree_html
from rcnnparse.formats.writing.outputs import open_output, write, write_table
from rcnnparse.formats.writing.tables import TABLE_FORMATS, Schema, Table, with_fields
from rcnnparse.matching.matches import Match
from rcnnparse.matching.request import Arc, Block
from rcnnparse.sentence import is_spaced

_LEFT, _RIGHT = 32, 48  # terminal columns before the first matched word, and from it on
_OF_WORDS = ("id", "form", "lemma", "upos", "label")
_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def concordance_line(match: Match, mark: Callable[[str], str] = str) -> str:
    """The first matched word is always in one column. The sentence's id comes last."""
    left, middle, right = _marked(match, mark)
    left = wcwidth.rjust(left, _LEFT)
    left = wcwidth.clip(left, (end := wcwidth.width(left)) - _LEFT, end)
    right = wcwidth.clip(right, 0, max(_RIGHT - wcwidth.width(middle), 0))
    name = _plain(match.tree.sentence.sent_id or match.tree.sentence.place)
    return f"{left}{wcwidth.ljust(middle + right, _RIGHT)}  {name}"


def aligned(schema: Schema, table: Table) -> Iterator[str]:
    """The lines of a table, for a terminal."""
    padded = []
    for name, cells in table.items():
        kind = schema[name]
        texts = [name, *(f"{c:.2f}" if kind == "float64" else _plain(str(c)) for c in cells)]
        pad = wcwidth.ljust if kind == "string" else wcwidth.rjust
        padded.append(map(pad, texts, repeat(max(map(wcwidth.width, texts)))))
    return map("  ".join, zip(*padded, strict=True))


def write_matches(matches: Iterable[Match], pattern: Block, path: str, format: str) -> None:
    if format in TABLE_FORMATS:
        names = [f"{node}.{name}" for node in pattern.nodes for name in _OF_WORDS]
        names = ["doc_id", "sent_id", *names, "text", "language"]
        schema = {name: "int64" if name.endswith(".id") else "string" for name in names}
        write_table((_row(match, names) for match in matches), schema, path, format)
    elif format == "html":
        dependents = {arc.dependent for arc in pattern.clauses if isinstance(arc, Arc)}
        with open_output(path, format) as add:
            for match in matches:
                add(_drawn(match, {match[node].id for node in dependents if node}).encode())
    else:
        trees = (next(same).tree for _, same in groupby(matches, lambda match: id(match.tree)))
        write(trees, path, format=format)


def _row(match: Match, names: list[str]) -> Table:
    tree, cells = match.tree, (getattr(match[node], name) for node in match for name in _OF_WORDS)
    ids = tree.sentence.doc_id, tree.sentence.sent_id or tree.sentence.place
    row = zip(names, (*ids, *cells, tree.text, tree.language), strict=True)
    return with_fields({name: [cell] for name, cell in row}, tree.sentence.meta)


def _drawn(match: Match, arcs: set[int]) -> str:
    tree = match.tree
    tags, doubt = shown_tags(tree.upos, tree.xpos), tree.label_confidence or tree.confidence
    drawing = draw(tree.tokens, tags, tree.heads, tree.labels, arcs, confidence=doubt)
    return tree_html(
        tree, number=tree.sentence.place, text="".join(_marked(match)), drawing=drawing
    )


def _marked(match: Match, mark: Callable[[str], str] = str) -> tuple[str, str, str]:
    """The text before, of and after the match. A token with a matched word is in brackets."""
    ids = {match[node].id for node in match}
    pieces: list[str] = []
    places = []
    for first, last, form, _, misc, _ in match.tree.sentence.surface_tokens():
        if is_matched := not ids.isdisjoint(range(first, last + 1)):
            places.append(len(pieces))
        pieces += [mark(f"[{_plain(form)}]") if is_matched else _plain(form), " " * is_spaced(misc)]
    start, end = (places[0], places[-1] + 1) if places else (0, 0)
    return "".join(pieces[:start]), "".join(pieces[start:end]), "".join(pieces[end:-1])


def _plain(text: str) -> str:
    """Without what would steer a terminal."""
    return _CONTROLS.sub("\ufffd", text)
