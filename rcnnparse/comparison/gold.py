"""Gold trees as flat arrays, with `evaluate`'s rules for what counts as right."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import chain

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import FREE
from rcnnparse.evaluation import is_punctuation
from rcnnparse.parsing.pseudo_projective import lift
from rcnnparse.sentence import Sentence
from rcnnparse.tree import Tree
from rcnnparse.ud.guidelines import relation_of


class GoldArrays:
    """`lengths`, `starts` and `words` have an entry for each sentence, the others for each word."""

    def __init__(self, sentences: Sequence[Sentence], punct: bool) -> None:
        self.sentences = sentences
        self._trees = [sentence.gold() for sentence in sentences]
        self.lengths = np.array([len(sentence) for sentence in sentences])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.positions = np.arange(self.lengths.sum()) - self.per_word(self.starts)  # from 0
        self.heads = _flat(heads for heads, _ in self._trees)
        self.relations = _relations(labels or "_" * len(heads) for heads, labels in self._trees)
        tags = [pair for each in sentences for pair in zip(each.upos, each.xpos, strict=True)]
        self.tags = np.array([xpos or upos or "_" for upos, xpos in tags], object)
        self.scored = np.array([punct or not is_punctuation(*pair) for pair in tags])
        self.words = self.per_sentence(self.scored)
        # The form in which `TreeLists.errors` takes heads.
        self.scored_heads = np.where(self.scored, self.heads, FREE).astype(np.int32)

    @cached_property
    def lifted_heads(self) -> Array:
        return _flat(lift(heads) for heads, _ in self._trees)

    @cached_property
    def has_labels(self) -> bool:
        return bool((self.relations[self.scored] != "_").any())

    def right(self, heads: Array) -> Array:
        """Whether each word is scored and has the right head."""
        return heads == self.scored_heads

    def right_labels(self, trees: Sequence[Tree]) -> Array:
        return _relations(tree.labels for tree in trees) == self.relations

    def per_sentence(self, flags: Array) -> Array:
        return np.add.reduceat(flags, self.starts, dtype=np.int64)

    def per_word(self, values: Array) -> Array:
        return np.repeat(values, self.lengths, axis=-1)


def percent(part: float, whole: float) -> float:
    return float(100 * part / whole) if whole else 0.0


def heads_of(trees: Sequence[Tree]) -> Array:
    return _flat(tree.heads for tree in trees)


def _flat(heads: Iterable[Sequence[int]]) -> Array:
    return np.fromiter(chain.from_iterable(heads), np.int32)


def _relations(labels: Iterable[Sequence[str]]) -> Array:
    """Labels without their subtypes."""
    return np.fromiter(map(cache(relation_of), chain.from_iterable(labels)), object)
