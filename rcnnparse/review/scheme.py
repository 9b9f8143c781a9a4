"""The tags and labels that a reviewer may choose from, and the checks on what is typed."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from operator import attrgetter

from rcnnparse.errors import InputError
from rcnnparse.model.inventory import Inventory
from rcnnparse.parsing.universal import RELATIONS, TAGS
from rcnnparse.review.annotation import Annotation
from rcnnparse.sentence import excerpt

_UNIVERSAL = {"upos": TAGS, "label": tuple(sorted(RELATIONS))}
_SUBTYPE = re.compile(r"(?<=[a-z]):[a-z]+$")
_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[A-Z0-9][A-Za-z0-9]*(,[A-Z0-9]\w*)*")


class Scheme:
    """Where the model follows Universal Dependencies, what would not validate is refused."""

    def __init__(self, inventory: Inventory, annotations: Iterable[Annotation]) -> None:
        self.root_label = inventory.labels[0]
        self.known = {"upos": inventory.upos, "xpos": inventory.xpos, "label": inventory.labels}
        words = [word for annotation in annotations for word in annotation.words]
        self._closed: set[str] = set()
        self.choices: dict[str, list[str]] = {}  # the file's commonest come first
        for field, known in self.known.items():
            universal = _UNIVERSAL.get(field, ())
            if known and {_SUBTYPE.sub("", name) for name in known} <= set(universal):
                self._closed.add(field)
            used = Counter(map(attrgetter(field), words)).most_common()
            names = [*(name for name, _ in used), *known, *universal * (field in self._closed)]
            self.choices[field] = [name for name in dict.fromkeys(names) if name != "_"]

    def checked(self, field: str, typed: str) -> str:
        """The value as CoNLL-U wants it."""
        value = cell_of(typed) or "_"
        if field == "lemma":
            return value
        if field == "feats":
            return _sorted_features(value, universal="upos" in self._closed)
        if " " in value:
            raise InputError(f"{excerpt(value)} holds a space, which no tag or label may.")
        if value == "_" and (field == "label" or field in self._closed):
            raise InputError(f"Every word needs a {'label' if field == 'label' else 'UPOS'}.")
        choices = self.choices[field]
        main = _SUBTYPE.sub("", value) if field == "label" else value
        if field in self._closed and value not in choices and main not in choices:
            raise InputError(
                f"{excerpt(value)} is not in Universal Dependencies.{_hint(value, choices)}"
            )
        return value


def cell_of(typed: str) -> str:
    """Composed, and with single spaces in place of tabs and line breaks."""
    cell = " ".join(unicodedata.normalize("NFC", typed).split())
    if any(unicodedata.category(char) in ("Cc", "Cs") for char in cell):
        raise InputError(f"{excerpt(typed)} holds a character that is not text.")
    return cell


def _hint(value: str, choices: Sequence[str]) -> str:
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(value.lower(), by_lower_case, 1)
    return f" Did you mean {by_lower_case[close[0]]}?" if close else ""


def _sorted_features(typed: str, universal: bool) -> str:
    features = [feature for feature in re.split("[| ]+", typed) if feature not in ("", "_")]
    if not universal:
        return "|".join(features) or "_"
    values: dict[str, str] = {}
    for feature in features:
        if not (feature.isascii() and _FEATURE.fullmatch(feature)):
            raise InputError(f"{excerpt(feature)} is not a feature such as Number=Plur.")
        name, _, value = feature.partition("=")
        values[name] = ",".join(sorted(set(value.split(",")), key=str.lower))  # the last one wins
    return "|".join(sorted(map("=".join, values.items()), key=str.lower)) or "_"
