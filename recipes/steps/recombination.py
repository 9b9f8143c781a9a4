"""Data augmentation by subtree swapping (Dehouck and Gómez-Rodríguez 2020).

A student that has seen all of its text many times learns it by heart. So phrases change places
with others of their kind, and the teacher parses the new sentences. The trees are model-labelled.
"""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from rcnnparse import Parser, Tree, Word, read_trees, write

SWAPPED_SHARE = 0.3  # of the phrases that lie in no swapped one
_PHRASE_HEADS = {"NOUN", "PROPN", "PRON", "VERB", "ADJ", "ADV", "NUM"}
_BOUND = {"root", "fixed", "flat", "compound", "expl", "goeswith"}  # to their place or their head


def label(teacher: str, silver: Path, output: Path, device: str, threads: int) -> None:
    sentences = recombined(list(read_trees(silver)))
    write(Parser.load(teacher, device=device).parse_many(sentences, threads), output)


def recombined(trees: list[Tree]) -> Iterator[list[str]]:
    """The words of a new sentence for each tree, unless nothing in it was swapped."""
    rng, phrases = random.Random(0), defaultdict(list)
    for word in (word for tree in trees for word in tree):
        if kind := _kind(word):
            phrases[kind].append([each.form for each in word.subtree])

    def placed(words: Iterable[Word]) -> Iterator[tuple[int, list[str]]]:
        for word in words:
            if (kind := _kind(word)) and rng.random() < SWAPPED_SHARE:
                yield word.id, rng.choice(phrases[kind])
            else:
                yield word.id, [word.form]
                yield from placed(word.children)

    for tree in trees:
        pieces = sorted(placed(word for word in tree if word.head is None))
        if (forms := [form for _, piece in pieces for form in piece]) != list(tree.tokens):
            yield forms


def _kind(word: Word) -> Hashable:
    """What a phrase shares with those that can stand in for it, or None if it must stay."""
    if word.upos not in _PHRASE_HEADS or word.label.partition(":")[0] in _BOUND or not word.head:
        return None
    has_capital = word.subtree[0].id == 1
    return (
        word.label,
        word.upos,
        *word.feats.items(),
        word.head.upos,
        word.id < word.head.id,
        has_capital,
    )
