"""The classes of features and lemmas, and the tables of which word may take which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from rcnnparse.decoders.batch import Batch
from rcnnparse.model.lemmas import key_of
from rcnnparse.model.morphology import NO_MORPHOLOGY, LemmaRule, Morphology, main_tags
from rcnnparse.personal import is_personal
from rcnnparse.rerank.arrays import Array
from rcnnparse.sentence import Sentence
from rcnnparse.training.inventories import MEANT_BLANKS, extended
from rcnnparse.training.lemma_rules import (
    KEEP_FORM,
    NO_LEMMA,
    best_rules,
    leaves_a_stem,
    may_be_stored,
    rules_for,
)
from rcnnparse.training.trusted_lemmas import Trust, Use, uses_in

_HARMLESS_EDIT = 3  # characters, as from "1990's" to "1990s"


class OutputClasses:
    """Those of a treebank's columns that are not blank, after those of `start`.

    A cell that is the empty string is unknown, and teaches nothing.
    """

    def __init__(self, sentences: Sequence[Sentence], start: Morphology = NO_MORPHOLOGY) -> None:
        self._start = start
        self.classes: dict[str, Any] = {}
        cells = {cell for sentence in sentences for cell in sentence.feats if cell}
        if cells - {"_"} or "feats" in start.classes:
            self.classes["feats"] = extended(start.classes.get("feats", ["_"]), cells)
        uses = Counter(use for use in uses_in(sentences) if use.lemma)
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
            uses, numbers = list(uses_in(sentences)), _numbered(self.classes["lemma"])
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

    def tables(self, sentences: Sequence[Sentence], batch: Batch) -> dict[str, Array]:
        """A `Morphology`'s tensors, from the sentences with the tags of their batch."""
        numbers, old = self.numbers(sentences), self._start.tensors
        tables = {}
        if "feats" in numbers:
            seen = np.column_stack([batch.tags, numbers["feats"]])[numbers["feats"] >= 0]
            tables["feats_seen"] = _union(seen, old.get("feats_seen")).astype(np.int32)
        if "lemma" in numbers:
            columns = uses_in(sentences), main_tags(batch).tolist(), numbers["lemma"].tolist()
            words = {
                (use.form.lower(), use.lemma.lower(), tag, rule, use.is_respelt)
                for use, tag, rule in zip(*columns, strict=True)
                if rule >= 0
            }
            known = [(key_of(form, tag), rule) for form, _, tag, rule, _ in words]
            opened = [
                (tag, rule)
                for form, _, tag, rule, is_respelt in words
                if not is_respelt and leaves_a_stem(self.classes["lemma"][rule], form)
            ]
            if "lemma_keys" in old:
                known += zip(old["lemma_keys"].tolist(), old["lemma_known"].tolist(), strict=True)
            lexicon = _union(np.array(known, np.int64).reshape(-1, 2), None)
            tables["lemma_keys"] = lexicon[:, 0].astype(np.uint32)
            tables["lemma_known"] = lexicon[:, 1].astype(np.int32)
            made = {key_of(lemma, tag) for _, lemma, tag, _, _ in words} - {0}
            tables["lemma_lemmas"] = _union(np.fromiter(made, np.uint32), old.get("lemma_lemmas"))
            pairs = np.array(opened, np.int32).reshape(-1, 2)
            tables["lemma_open"] = _union(pairs, old.get("lemma_open"))
        return tables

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


def _union(rows: Array, others: Array | None) -> Array:
    return np.unique(rows if others is None else np.concatenate([rows, others]), axis=0)
