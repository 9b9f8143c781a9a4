"""What becomes of the MISC column when words or sentences are split or joined."""

import re
from collections.abc import Mapping, Sequence

from rcnnparse.errors import InputError
from rcnnparse.sentence import Sentence, excerpt, misc_items, misc_of

_AFTER = ("SpaceAfter=", "SpacesAfter=")
OF_TOKENS = (*_AFTER, "SpacesBefore=", "NewPar=", "TokenRange=")  # not of a token's words
_RANGE = re.compile(r"(?:^|\|)TokenRange=([0-9]+):([0-9]+)")
# Each of their comma-separated values starts with the number of a word.
_NAMING_WORDS = ("CxnElt", "CopyOf", "CopiedFrom")
_NUMBERED = re.compile(r"([0-9]+)(:.*|)")


def renumbered(cell: str, numbers: Mapping[int, int]) -> str:
    """A value that names a word with no new number is dropped."""

    def moved(value: str) -> str:
        if not (found := _NUMBERED.fullmatch(value)):
            return value
        return f"{numbers[int(found[1])]}{found[2]}" if int(found[1]) in numbers else ""

    items = []
    for item in misc_items(cell):
        name, _, values = item.partition("=")
        if name not in _NAMING_WORDS:
            items.append(item)
        elif kept := ",".join(filter(None, map(moved, values.split(",")))):
            items.append(f"{name}={kept}")
    return misc_of(items)


def notes(before: Sequence[Sentence], after: Sequence[Sentence]) -> list[str]:
    """On each attribute that holds, or may hold, the numbers of words."""
    old, new, found = _numbered(before), _numbered(after), []
    for name in dict.fromkeys(old):
        if name not in _NAMING_WORDS:
            found.append(f"If {name}= in MISC holds word numbers, they may now be wrong.")
        elif lost := old.count(name) - new.count(name):
            found.append(f"{name}= was renumbered, and lost {lost} of its links between words.")
        else:
            found.append(f"{name}= was renumbered.")
    return found


def _numbered(sentences: Sequence[Sentence]) -> list[str]:
    """An attribute's name for each of its values that could be the number of a word."""
    return [
        name
        for sentence in sentences
        for item in misc_items("|".join(sentence.misc))
        for name, _, values in [item.partition("=")]
        for found in map(_NUMBERED.fullmatch, values.split(","))
        if found and 0 < int(found[1]) <= len(sentence) and not item.startswith(OF_TOKENS)
    ]


def split(form: str, misc: str, forms: Sequence[str]) -> list[str]:
    """A cell for each of the tokens that spell `form`."""
    match = re.fullmatch(r"\s*".join(f"({re.escape(part)})" for part in forms), form)
    if not match:
        raise InputError(
            f"{excerpt(' '.join(forms))} does not spell {excerpt(form)}, "
            "so these can only be the words of one multiword token."
        )
    items, span = misc_items(misc), _RANGE.search(misc)
    cells = []
    for part in range(1, len(forms) + 1):
        own = [i for i in items if part == 1 and not i.startswith((*_AFTER, "TokenRange="))]
        if part == len(forms):
            own += (item for item in items if item.startswith(_AFTER))
        elif match.end(part) == match.start(part + 1):
            own.append("SpaceAfter=No")
        if span and int(span[2]) - int(span[1]) == len(form):
            start, end = (int(span[1]) + offset for offset in match.span(part))
            own.append(f"TokenRange={start}:{end}")
        cells.append(misc_of(own))
    return cells


def joined(*cells: str) -> str:
    """The space after it is the last cell's. Of any other attribute, the first value stays."""
    items = [
        item for cell in cells[:-1] for item in misc_items(cell) if not item.startswith(_AFTER)
    ]
    by_name: dict[str, str] = {}
    for item in items + misc_items(cells[-1]):
        by_name.setdefault(item.partition("=")[0], item)
    if spans := _RANGE.findall("|".join(cells)):
        start, end = min(int(span[0]) for span in spans), max(int(span[1]) for span in spans)
        by_name["TokenRange"] = f"TokenRange={start}:{end}"
    return misc_of(by_name.values())
