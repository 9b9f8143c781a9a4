"""The tags, labels and features that a reviewer is offered, and the tidying of what is typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from rcnnparse.errors import InputError
from rcnnparse.model.model import Model
from rcnnparse.review.fields import column
from rcnnparse.sentence import Sentence, excerpt, misc_items
from rcnnparse.ud.guidelines import RELATIONS, TAGS

_UNIVERSAL = {"upos": TAGS, "label": sorted(RELATIONS)}


class Scheme:
    """What the model knows, and what `sample`, of the file's sentences, uses."""

    def __init__(self, model: Model, sample: Sequence[Sentence]) -> None:
        inventory, self._is_ud = model.inventory, model.grammar is not None
        self.root_label = inventory.labels[0]
        self.learnt = {"upos": inventory.upos, "xpos": inventory.xpos, "label": inventory.labels}
        self.choices: dict[str, list[str]] = {}  # the file's commonest come first
        for field, learnt in self.learnt.items():
            used = Counter(cell for each in sample for cell in column(each, field)).most_common()
            names = [*dict(used), *learnt, *(_UNIVERSAL.get(field, ()) if self._is_ud else ())]
            self.choices[field] = [name for name in dict.fromkeys(names) if name != "_"]

        seen = {pair for s in sample for pair in zip(column(s, "upos"), s.feats, strict=True)}
        tags, features = inventory.columns[0].names, defaultdict[str, set[str]](set)
        for upos, cell in seen | {(tags[n], cell) for n, cell in model.morphology.cells_by_upos()}:
            for name, equals, values in (item.partition("=") for item in misc_items(cell)):
                features[upos].update(name + equals + value for value in values.split(","))
        self.features = {upos: sorted(each) for upos, each in features.items()}

    def cell(self, field: str, typed: str) -> str:
        """The value as CoNLL-U wants it."""
        value = cell_of(typed) or "_"
        if field == "feats":
            items = [item for item in re.split("[| ]+", value) if item not in ("", "_")]
            return "|".join(_in_ud_order(items) if self._is_ud else items) or "_"
        if " " in value and field != "lemma":
            raise InputError(f"{excerpt(value)} holds a space, which no tag or label may.")
        if value == "_" and field == "label":
            raise InputError("Every word needs a label.")
        return value


def cell_of(typed: str) -> str:
    """Composed, and with single spaces in place of tabs and line breaks."""
    cell = " ".join(unicodedata.normalize("NFC", typed).split())
    if any(unicodedata.category(char) in ("Cc", "Cs") for char in cell):
        raise InputError(f"{excerpt(typed)} holds a character that is not text.")
    return cell


def _in_ud_order(features: Sequence[str]) -> list[str]:
    """Of two features with one name, the later stays."""
    by_name = {
        name: name + equals + ",".join(sorted(set(values.split(",")), key=str.lower))
        for name, equals, values in (feature.partition("=") for feature in features)
    }
    return sorted(by_name.values(), key=str.lower)
