"""Features and lemmas. The tags narrow each word's choices, and a perceptron picks among them.

A context network's scores join the perceptron's.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.choices import Choices, Chooser
from rcnnparse.model.lemmas import Lemmatiser
from rcnnparse.personal import is_personal
from rcnnparse.rerank.arrays import Array, Tensors
from rcnnparse.rerank.networks import Network
from rcnnparse.rerank.vocabulary import Vocabulary

LemmaRule = tuple[str, str, str, str, int]  # the fields of a `lemmas.Rule`

# On the perceptron's scale: the network's scores, and a rule's merit if it makes a known lemma.
NETWORK_WEIGHTS = {"feats": np.float32(30), "lemma": np.float32(15)}
KNOWN_LEMMA = np.float32(200)


class Columns(NamedTuple):
    """An entry for each word, or None for a column that the model does not predict."""

    lemmas: list[str] | None = None
    feats: list[str] | None = None


class Morphology:
    """`classes` lists, for each output that the treebank has, what its numbers stand for.

    "feats" are whole FEATS cells, and go with the tensor `feats_seen`: rows of UPOS, XPOS and cell.
    "lemma" are rules, and go with the `Lemmatiser`'s `lemma_keys`, `lemma_known` and `lemma_open`,
    and with `lemma_lemmas`, the keys of the treebank's lemmas.
    """

    def __init__(
        self, classes: Mapping[str, Any], tensors: Tensors, choosers: Mapping[str, Chooser]
    ) -> None:
        if "lemma" in classes:
            classes = {**classes, "lemma": _without_personal(classes["lemma"])}
        self.classes, self.tensors, self.choosers = classes, tensors, choosers

    def predict(
        self, words: list[str], batch: Batch, network: Network, rows: Array | None
    ) -> Columns:
        """For a batch with its final tags. `rows` are the network's, or None in base mode."""

        def choose(name: str, choices: Choices, priors: Array | None) -> Array:
            scores = None if rows is None else network.choice_scores(name, rows, choices)
            if scores is not None:
                scores *= NETWORK_WEIGHTS[name]
                priors = scores if priors is None else priors + scores
            return self.choosers[name].choose(batch, choices, priors)

        def choose_rule(choices: Choices, lemma_keys: Array) -> Array:
            if len(lemma_keys) == choices.word_count:  # no word has a choice to make
                return choices.classes
            return choose("lemma", choices, KNOWN_LEMMA * (self._lemmas.rows(lemma_keys) > 0))

        lemmas = feats = None
        if "lemma" in self.classes:
            lemmas = self.lemmatiser.lemmatise(words, main_tags(batch), choose_rule)
        if "feats" in self.classes:
            chosen = choose("feats", self.feats_choices(batch), None)
            feats = list(map(self.classes["feats"].__getitem__, chosen.tolist()))
        return Columns(lemmas, feats)

    def check_fit(self, batch: Batch, network: Network, rows: Array) -> None:
        """Try every part on a batch of one word, which may itself leave no choice to make."""
        self.predict(["word"], batch, network, rows)
        for name, classes in self.classes.items():
            count = len(classes)
            every = Choices(np.array([0, count], np.int32), np.arange(count, dtype=np.int32), count)
            self.choosers[name].choose(batch, every, network.choice_scores(name, rows, every))
        if "lemma" in self.classes:
            self._lemmas.rows(np.zeros(1, np.uint32))

    @cached_property
    def lemmatiser(self) -> Lemmatiser:
        parts = (self.tensors[f"lemma_{part}"] for part in ("keys", "known", "open"))
        return Lemmatiser(self.classes["lemma"], *parts)

    @cached_property
    def _lemmas(self) -> Vocabulary:
        return Vocabulary(self.tensors["lemma_lemmas"])

    def feats_choices(self, batch: Batch) -> Choices:
        lists, by_tags = self._feats_lists
        cells = np.ravel_multi_index(tuple(batch.tags.T), by_tags.shape, mode="clip")
        return lists.select(by_tags.take(cells))

    @cached_property
    def _feats_lists(self) -> tuple[Choices, Array]:
        """Lists of cells, and which list each UPOS and XPOS takes.

        A pair takes the cells seen with it, else those seen with its UPOS, else the blank one.
        """
        seen = self.tensors["feats_seen"]
        if seen.min() < 0 or seen[:, :2].max(axis=0).prod(dtype=float) > 1e7:
            raise ValueError("the features' tags are out of range")
        cells: dict[tuple[int, ...], dict[int, None]] = {(): {0: None}}
        for width in (1, 2):
            for *tags, cell in seen.tolist():
                cells.setdefault(tuple(tags[:width]), {})[cell] = None
        # The last row and column are for tags that were never seen with features.
        by_tags = np.zeros(seen[:, :2].max(axis=0) + 2, np.int32)
        for number, key in enumerate(cells):
            by_tags[key] = number
        starts = np.cumsum([0, *map(len, cells.values())], dtype=np.int32)
        flat = np.array([cell for each in cells.values() for cell in each], np.int32)
        return Choices(starts, flat, len(self.classes["feats"])), by_tags


def spells_personal(rule: LemmaRule) -> bool:
    return is_personal("\n".join(rule[:4]))


def _without_personal(rules: Sequence[Sequence[Any]]) -> list[LemmaRule]:
    """A stored model may have such rules. Each becomes one that fits no word, as the weights go by
    the rules' numbers, and the network's by which rules share an edit."""
    kept: list[LemmaRule] = list(map(tuple, rules))  # type: ignore[arg-type]
    edits: dict[tuple[str, ...], int] = {}
    for number, rule in enumerate(kept):
        if spells_personal(rule):
            mark = "\t" * (1 + edits.setdefault(rule[:4], len(edits)))
            kept[number] = ("\n" + mark, "", "", "", rule[4])
    return kept


NO_MORPHOLOGY = Morphology({}, {}, {})


def main_tags(batch: Batch) -> Array:
    """The tags that lemma rules go by: the UPOS, or the XPOS where there is none."""
    upos, xpos = batch.tags.T
    return np.where(upos, upos, -xpos)
