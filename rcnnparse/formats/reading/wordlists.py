"""Dictionaries and users' lexicons: lines of a form, its lemma and its UPOS, parted by tabs."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.sentence import excerpt
from rcnnparse.text.plain import plain_spelling
from rcnnparse.textfiles import check_text, display_name, read_text

UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"}
    | {"PUNCT", "SCONJ", "SYM", "VERB", "X"}
)
_LAYOUT = "a line is a form, a lemma and a UPOS, parted by tabs"
_are_cells = cache(re.compile(r"(?:[\w\[\]]+=[\w,]+(?:[| ](?!$)|$))+").fullmatch)
_HEADER = re.compile(r"(form|word|token)(\tlemma(\t(upos|pos|tag))?)?", re.IGNORECASE)
# Signs of columns that no tab parts, as in "IL-6,IL-6". A form may be "2,4-D" or "Tyne, Wear".
_OTHER_SEPARATOR = re.compile(
    rf"[,;| ]({'|'.join(sorted(UNIVERSAL_TAGS - {'X'}))})\"?$|\S  +\S"
    r"|^\W*\w.*([^\s\d][,;|]|\d[,;|](?!\d))(?! )|^[^\W\d][,;|]\S"
    r"|^(?=.*[^\W\d])(?P<form>[^,;|]+)[,;|] ?(?i:(?P=form))$"
)


class Entry(NamedTuple):
    form: str
    lemma: str | None
    upos: str | None
    feats: str = ""  # only in a dictionary: the cells that the form may have, parted by spaces


def read_dictionary(path: str | os.PathLike[str], tags: Collection[str]) -> list[Entry]:
    """Entries with all three fields. Those with a universal tag not in `tags` are left out."""
    entries = []
    for place, entry in _entries(path, UNIVERSAL_TAGS.union(tags), has_feats=True):
        if entry.lemma is None or entry.upos is None:
            raise InputError(
                f"{place}: the {'UPOS' if entry.lemma else 'lemma'} is missing; {_LAYOUT}"
            )
        if entry.upos in tags:
            entries.append(entry)
    if not entries:
        raise InputError(f"{display_name(path)}: no entry has a UPOS that the treebank has")
    return entries


@dataclass(frozen=True)
class Lexicon:
    """A user's own words. One written in lower case stands for itself in any capitals."""

    entries: Mapping[str, Entry]

    @classmethod
    def read(cls, path: str | os.PathLike[str], upos: Collection[str]) -> Lexicon:
        entries: dict[str, Entry] = {}
        places: dict[str, str] = {}
        for place, entry in _entries(path, upos):
            if entries.setdefault(entry.form, entry) != entry:
                raise InputError(
                    f"{place}: {excerpt(entry.form)} has another lemma or UPOS at "
                    f"{places[entry.form]}; a form can have only one"
                )
            places.setdefault(entry.form, place)
        return cls(entries)

    @property
    def forms(self) -> frozenset[str]:
        return frozenset(self.entries)

    def matches(self, tokens: Sequence[str]) -> Iterator[tuple[int, Entry]]:
        """The listed words' indexes, with their entries."""
        find = self.entries.get
        for index, form in enumerate(map(_spelled, tokens)):
            if entry := find(form) or find(form.lower()):
                yield index, entry

    def tagged(
        self, tokens: Sequence[str], upos: Sequence[str | None], xpos: Sequence[str | None]
    ) -> Sequence[str | None]:
        """`upos`, with that of each listed word that was given no tag."""
        found = {i: entry.upos for i, entry in self.matches(tokens) if not (upos[i] or xpos[i])}
        return tuple(found.get(i, tag) for i, tag in enumerate(upos)) if found else upos


def _spelled(word: str) -> str:
    return plain_spelling(word).replace("’", "'").replace("\u00a0", " ")


def _entries(
    path: str | os.PathLike[str], tags: Collection[str], has_feats: bool = False
) -> Iterator[tuple[str, Entry]]:
    """Each with its place. Blank lines, comments and a header are passed over."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a word list is given by its path, not as {type(path).__name__}")
    name, text = display_name(path), "".join(read_text(path))
    try:
        check_text(text, name, 1, None)
    except InputError as error:  # these files have no --encoding
        raise InputError(re.sub("; .*--encoding.*", "; save it as UTF-8", str(error))) from None
    spellings = {tag.upper(): tag for tag in tags}
    is_first = True
    for number, line in enumerate(text.split("\n"), 1):
        place, cells = f"{name}:{number}", list(map(_cell, line.rstrip().split("\t")))
        if not any(cells) or line.startswith("# "):
            continue
        is_header = len(cells) > 1 and is_first and _HEADER.fullmatch("\t".join(cells))
        is_first = False
        if is_header:
            continue
        feats = cells.pop() if has_feats and len(cells) == 4 and _are_cells(cells[3]) else ""
        if len(cells) > 3:
            raise InputError(f"{place}: {len(cells)} columns; {_LAYOUT}")
        form, lemma, upos = (*cells, "", "")[:3]
        if not form:
            raise InputError(f"{place}: the form is missing; {_LAYOUT}")
        if len(cells) == 1 and _OTHER_SEPARATOR.search(line.strip()):
            raise InputError(f"{place}: no tab in {excerpt(line)}; {_LAYOUT}")
        if len(cells) == 2 and lemma in UNIVERSAL_TAGS and lemma != form.upper():
            raise InputError(f"{place}: {lemma} is in the lemma's place; put two tabs before it")
        tag = spellings.get(upos.upper())
        if tag is None and upos not in ("", "_"):
            known = ", ".join(sorted(tags)) or "none"
            raise InputError(f"{place}: unknown UPOS {excerpt(upos)}; the tags are {known}")
        plain_lemma = None if lemma in ("", "_") else plain_spelling(lemma)
        yield place, Entry(_spelled(form), plain_lemma, tag, feats)


def _cell(text: str) -> str:
    """Without the spaces around it, and the quotes that a spreadsheet adds."""
    text = text.strip()
    return text[1:-1].replace('""', '"') if len(text) > 1 and text[0] == '"' == text[-1] else text
