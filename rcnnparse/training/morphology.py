"""The classes of features and lemmas, and the tables of which word may take which."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from rcnnparse.decoders.batch import Batch
from rcnnparse.model.lemmas import composed, key_of
from rcnnparse.model.morphology import NO_MORPHOLOGY, LemmaRule, Morphology, main_tags
from rcnnparse.rerank.arrays import Array
from rcnnparse.sentence import Sentence
from rcnnparse.training.inventories import MEANT_BLANKS, extended
from rcnnparse.training.lemma_rules import (
    KEEP_FORM,
    NO_LEMMA,
    best_rules,
    leaves_a_stem,
    rules_for,
)


class OutputClasses:
    """Those of a treebank's columns that are not blank, after those of `start`."""

    def __init__(self, sentences: Sequence[Sentence], start: Morphology = NO_MORPHOLOGY) -> None:
        self._start = start
        self.classes: dict[str, Any] = {}
        cells = {cell for sentence in sentences for cell in sentence.feats}
        if cells != {"_"} or "feats" in start.classes:
            self.classes["feats"] = extended(start.classes.get("feats", ["_"]), cells)
        pairs = _lemma_pairs(sentences)
        self._rules = best_rules(pairs)
        blanks = sum(self._rules[pair] == NO_LEMMA for pair in pairs) / len(pairs)
        has_lemmas = any(lemma != "_" for _, lemma in self._rules)
        if has_lemmas or "lemma" in start.classes:
            rules = set(self._rules.values())
            if blanks <= MEANT_BLANKS or start.classes:
                rules.discard(NO_LEMMA)
            known = [tuple(rule) for rule in start.classes.get("lemma", [KEEP_FORM])]
            self.classes["lemma"] = extended(known, rules)

    def numbers(self, sentences: Sequence[Sentence]) -> dict[str, Array]:
        """Each word's class for each output, or -1."""
        found = {}
        if "feats" in self.classes:
            cells = [cell for sentence in sentences for cell in sentence.feats]
            numbers = _numbered(self.classes["feats"]) if set(cells) != {"_"} else {}
            found["feats"] = np.array([numbers.get(cell, -1) for cell in cells], np.int32)
        if "lemma" in self.classes:
            pairs, numbers = _lemma_pairs(sentences), _numbered(self.classes["lemma"])
            by_pair = {
                pair: next((numbers[rule] for rule in self._rules_of(pair) if rule in numbers), -1)
                for pair in set(pairs)
            }
            found["lemma"] = np.array([by_pair[pair] for pair in pairs], np.int32)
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
            columns = _lemma_pairs(sentences), main_tags(batch).tolist(), numbers["lemma"].tolist()
            words = {
                (form.lower(), lemma.lower(), tag, rule)
                for (form, lemma), tag, rule in zip(*columns, strict=True)
            }
            known = [(key_of(form, tag), rule) for form, _, tag, rule in words if rule >= 0]
            opened = [
                (tag, rule)
                for form, _, tag, rule in words
                if rule >= 0 and leaves_a_stem(self.classes["lemma"][rule], form)
            ]
            if "lemma_keys" in old:
                known += zip(old["lemma_keys"].tolist(), old["lemma_known"].tolist(), strict=True)
            lexicon = _union(np.array(known, np.int64).reshape(-1, 2), None)
            tables["lemma_keys"] = lexicon[:, 0].astype(np.uint32)
            tables["lemma_known"] = lexicon[:, 1].astype(np.int32)
            made = {key_of(lemma, tag) for _, lemma, tag, rule in words if rule >= 0} - {0}
            tables["lemma_lemmas"] = _union(np.fromiter(made, np.uint32), old.get("lemma_lemmas"))
            pairs = np.array(opened, np.int32).reshape(-1, 2)
            tables["lemma_open"] = _union(pairs, old.get("lemma_open"))
        return tables

    def _rules_of(self, pair: tuple[str, str]) -> list[LemmaRule]:
        return [self._rules[pair]] if pair in self._rules else rules_for(*pair)


def _lemma_pairs(sentences: Sequence[Sentence]) -> list[tuple[str, str]]:
    forms = composed([form for sentence in sentences for form in sentence.tokens])
    lemmas = composed([lemma for sentence in sentences for lemma in sentence.lemmas])
    return list(zip(forms, lemmas, strict=True))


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
