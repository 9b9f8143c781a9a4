"""Gold trees as arrays."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.errors import InputError
from rcnnparse.formats import read
from rcnnparse.model.inventory import Inventory, Relation, batch_of
from rcnnparse.parsing.projective import lift
from rcnnparse.rerank.arrays import Array
from rcnnparse.sentence import Sentence

# A lifted arc's relation gets a class of its own only if it can be learnt.
MIN_LIFTED_COUNT = 3


@dataclass(frozen=True)
class GoldTree:
    """A checked sentence with its tree made projective."""

    sentence: Sentence
    heads: Sequence[int]
    relations: list[Relation]


@dataclass(frozen=True)
class Examples:
    """Sentences with a projective head and a class for each word; -1 is an unknown class."""

    batch: Batch
    heads: Array
    classes: Array

    def select(self, sentences: Array) -> Examples:
        rows = self.batch.rows_of(sentences)
        return Examples(self.batch.select(sentences), self.heads[rows], self.classes[rows])

    def with_tags(self, tags: Array) -> Examples:
        return replace(self, batch=self.batch.with_tags(tags))

    def with_vectors(self, vectors: Array | None) -> Examples:
        return replace(self, batch=self.batch.with_vectors(vectors))


def read_gold(path: str | os.PathLike[str], encoding: str | None, format: str | None,
              max_words: int) -> list[GoldTree]:  # fmt: skip
    treebank: list[GoldTree] = []
    for sentence in read(path, encoding=encoding, format=format, max_words=max_words):
        heads, labels = sentence.gold()
        labels = labels or ("_",) * len(heads)
        lifted = lift(heads)
        relations = [
            Relation(label, None if head == new_head else labels[head - 1])
            for label, head, new_head in zip(labels, heads, lifted, strict=True)
        ]
        if treebank and (labels[0] == "_") != (treebank[0].relations[0].label == "_"):
            raise InputError(
                f"{sentence.place}: some sentences have a DEPREL column and some do not"
            )
        treebank.append(GoldTree(sentence, lifted, relations))
    if not treebank:
        raise InputError(f"{path}: the file has no sentences")
    return treebank


def inventory_of(treebank: list[GoldTree]) -> Inventory:
    roots: Counter[Relation] = Counter()
    others: Counter[Relation] = Counter()
    for gold in treebank:
        for head, relation in zip(gold.heads, gold.relations, strict=True):
            (others if head else roots)[relation] += 1
    plain = sorted({Relation(relation.label) for relation in others}) or [Relation("dep")]
    lifted = sorted(
        relation
        for relation, count in others.items()
        if relation.head_label not in (None, "_") and count >= MIN_LIFTED_COUNT
    )
    upos = sorted({tag for gold in treebank for tag in gold.sentence.upos if tag})
    xpos = sorted({tag for gold in treebank for tag in gold.sentence.xpos if tag})
    return Inventory(tuple(upos), tuple(xpos), (roots.most_common(1)[0][0], *plain, *lifted))


def examples_of(treebank: list[GoldTree], inventory: Inventory) -> Examples:
    numbers = {relation: i for i, relation in enumerate(inventory.relations) if i}
    sentences = [gold.sentence for gold in treebank]
    upos = inventory.columns[0].numbers([tag for s in sentences for tag in s.upos])
    xpos = inventory.columns[1].numbers([tag for s in sentences for tag in s.xpos])
    heads = np.fromiter(chain.from_iterable(gold.heads for gold in treebank), np.int32)
    classes = np.array(
        [
            numbers.get(relation) or numbers.get(Relation(relation.label), -1)
            for gold in treebank
            for relation in gold.relations
        ],
        np.int32,
    )
    classes[heads == 0] = 0
    return Examples(batch_of([s.tokens for s in sentences], upos, xpos), heads, classes)


def tagset_of(batch: Batch) -> Tagset:
    """The pairs that occur. A half-tagged word counts only if its tag is never seen otherwise."""
    pairs = np.unique(batch.tags, axis=0)
    whole = ((pairs > 0) == (pairs.max(axis=0) > 0)).all(axis=1)
    for column in range(2):
        tags = pairs[:, column]
        whole |= (tags > 0) & ~np.isin(tags, tags[whole])
    return Tagset(pairs[whole])
