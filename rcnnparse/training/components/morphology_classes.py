"""The classes of features and lemmas."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.morphology.analyser import NO_MORPHOLOGY, LemmaRule, Morphology
from rcnnparse.personal import is_personal
from rcnnparse.sentence import Sentence
from rcnnparse.training.components.lemma_conventions import learn_conventions
from rcnnparse.training.components.lemma_rules import (
    KEEP_FORM,
    NO_LEMMA,
    best_rules,
    may_be_stored,
    rules_for,
)
from rcnnparse.training.components.trusted_lemmas import Trust, Use, uses_in
from rcnnparse.training.data.inventories import MEANT_BLANKS, extended

_HARMLESS_EDIT = 3  # characters, as from "1990's" to "1990s"


class OutputClasses:
    """Those of a treebank's columns that are not blank, after those of `start`.

    A cell that is the empty string is unknown, and teaches nothing.
    """

    def __init__(self, sentences: Sequence[Sentence], start: Morphology = NO_MORPHOLOGY) -> None:
        self.classes: dict[str, Any] = {}
        cells = {cell for sentence in sentences for cell in sentence.feats if cell}
        if cells - {"_"} or "feats" in start.classes:
            self.classes["feats"] = extended(start.classes.get("feats", ["_"]), cells)
        self.conventions = (
            start.conventions if "lemma" in start.classes else learn_conventions(sentences)
        )
        uses = Counter(use for use in uses_in(sentences, self.conventions) if use.lemma)
        self._trust = Trust(uses)
        trusted = list(filter(self._trust.allows, uses))
        self._rules = best_rules((use.form, use.lemma) for use in trusted)
        rules = {rule for use in trusted for rule in self._rules_of(use)}
        if any(use.lemma != "_" for use in uses) or "lemma" in start.classes:
            blanks = sum(count for use, count in uses.items() if use.lemma == "_" != use.form)
            if blanks <= MEANT_BLANKS * uses.total() or start.classes:
                rules.discard(NO_LEMMA)
            self.classes["lemma"] = extended(start.classes.get("lemma", [KEEP_FORM]), rules)

    def numbers(self, sentences: Sequence[Sentence]) -> dict[str, Array]:
        """Each word's class for each output, or -1."""
        found = {}
        if "feats" in self.classes:
            cells = [cell for sentence in sentences for cell in sentence.feats]
            numbers = _numbered(self.classes["feats"]) if set(cells) - {"_", ""} else {}
            found["feats"] = np.array([numbers.get(cell, -1) for cell in cells], np.int32)
        if "lemma" in self.classes:
            uses = list(uses_in(sentences, self.conventions))
            numbers = _numbered(self.classes["lemma"])
            by_use = {
                use: next((numbers[rule] for rule in self._rules_of(use) if rule in numbers), -1)
                for use in set(uses)
            }
            found["lemma"] = np.array([by_use[use] for use in uses], np.int32)
        return found

    def members(self) -> dict[str, Array]:
        """For the network: a rule is an edit and a case, and a cell is itself and its features."""
        split = {
            "feats": lambda cell: [(cell,), *cell.split("|")],
            "lemma": lambda rule: [rule[:4], rule[4]],
        }
        return {name: _part_numbers(map(split[name], each)) for name, each in self.classes.items()}

    def _rules_of(self, use: Use) -> list[LemmaRule]:
        """None for a lemma that is not to be learnt."""
        pair = use.form, use.lemma
        if not self._trust.allows(use):
            return []
        rules = [self._rules[pair]] if pair in self._rules else rules_for(*pair)
        if any(map(is_personal, pair)):  # even a piece of it may tell
            rules = [rule for rule in rules if len("".join(rule[:4])) <= _HARMLESS_EDIT]
        return [rule for rule in rules if may_be_stored(rule, use.upos)]


def _numbered(classes: Sequence[Any]) -> dict[Any, int]:
    return {each: number for number, each in enumerate(classes)}


def _part_numbers(classes: Iterable[list[Hashable]]) -> Array:
    """Parts count from 1 in order of appearance, so further classes leave their numbers alone."""
    numbers: dict[Hashable, int] = {}
    rows = [[numbers.setdefault(part, len(numbers) + 1) for part in parts] for parts in classes]
    width = max(map(len, rows))
    return np.array([row + [0] * (width - len(row)) for row in rows], np.int32)
