"""Asks the parser: for a tree around the pins, for its doubts, and for other choices."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from typing import Any

from rcnnparse.errors import InputError
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.parsing.request import Request
from rcnnparse.review.annotation import ARC, NO_HEAD, PINS, TAGS, Annotation, Word
from rcnnparse.sentence import Sentence
from rcnnparse.tree import Tree

# Says which of a word's fields the parser must keep.
Held = Callable[[Word], Set[str]]


def _pinned(word: Word) -> Set[str]:
    return word.pins


def _settled(word: Word) -> Set[str]:
    return word.pins | word.own


def _filled(word: Word) -> Set[str]:
    return {field for field in PINS if getattr(word, field) not in ("_", NO_HEAD)} | _settled(word)


class Reparser:
    """It keeps nothing between calls, so threads may share it."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        inventory = pipeline.model.inventory
        self._known = {
            "upos": set(inventory.upos),
            "xpos": set(inventory.xpos),
            "label": set(inventory.labels),
        }

    def examined(self, annotations: Sequence[Annotation]) -> list[Annotation]:
        """Sentences from a file, with the blanks of an unfinished tree filled, and with doubts.

        A file does not say which of its tags a person gave. So those of a finished tree count as
        its `own`, and outlast re-parsing, where the model would have chosen others.
        """
        sound, requests = zip(*map(self._first_request, annotations), strict=True)
        return list(map(_examined, sound, self.pipeline.best(requests)))

    def reparsed(self, annotations: Sequence[Annotation]) -> list[Annotation]:
        """The best trees around the pins."""
        trees = self.pipeline.best([self._request(each, _settled) for each in annotations])
        return [_adopted(*pair, _settled) for pair in zip(annotations, trees, strict=True)]

    def completed(self, annotation: Annotation) -> Annotation:
        """Nothing moves: only what a change left blank is parsed, and the doubts are renewed."""
        if not annotation.is_complete:
            [tree] = self.pipeline.best([self._request(annotation, _filled)])
            annotation = _adopted(annotation, tree, _filled)
        [tree] = self.pipeline.best([self._request(annotation, _settled)])
        return replace(annotation, words=tuple(map(_weighed, annotation.words, _words_of(tree))))

    def other_trees(self, annotation: Annotation, count: int) -> list[Annotation]:
        """The best trees around the pins, but for the one shown. Each pins the heads it changes."""
        [trees] = self.pipeline.kbest([self._request(annotation, _settled)], count + 1)
        others = []
        for tree in trees:
            other = _adopted(annotation, tree, _settled)
            pinned = {
                number: word._replace(pins=word.pins | {"head"})
                for number, word in enumerate(other.words, 1)
                if word.head != annotation.words[number - 1].head
            }
            if pinned:
                others.append(other.with_words(pinned))
        return others[:count]

    def head_chances(self, annotation: Annotation, number: int) -> dict[int, float]:
        """For the heads that the other pins allow, likeliest first."""
        word = annotation.words[number - 1]
        request, pipeline = self._request(annotation, _settled), self.pipeline
        found = pipeline.engine.head_chances(request, number, pipeline.search)
        weights = {head: weight for head, weight in enumerate(found.tolist()) if weight}
        chances, rest = {}, 1.0
        # The calibrated confidence stands, and the other heads share what it leaves.
        if "head" not in word.pins and word.head_chance is not None:
            chances[word.head], rest = word.head_chance, 1 - word.head_chance
            weights.pop(word.head, None)
        total = sum(weights.values())
        chances.update((head, rest * weight / total) for head, weight in weights.items())
        return dict(sorted(chances.items(), key=lambda item: -item[1]))

    def _first_request(self, annotation: Annotation) -> tuple[Annotation, Request]:
        """Arcs that contradict each other are set aside, or nobody could correct them."""
        try:
            held = _pinned if annotation.is_complete else _filled
            return annotation, self._request(annotation, held)
        except InputError as error:
            words = tuple(word.without_arc() for word in annotation.words)
            annotation = replace(annotation, words=words, fault=f"In the file, {error}")
            return annotation, self._request(annotation, _filled)

    def _request(self, annotation: Annotation, held: Held) -> Request:
        """Tags and labels that the model lacks are withheld from it; `_adopted` puts them back."""
        columns: dict[str, list[Any]] = {field: ["_"] * len(annotation) for field in PINS}
        for index, word in enumerate(annotation.words):
            for field in held(word):
                value = getattr(word, field)
                if field == "label" and value not in self._known[field]:
                    value = value.partition(":")[0]
                if field not in self._known or value in self._known[field]:
                    columns[field][index] = str(value)
        sentence = replace(
            Sentence.from_words(
                annotation.column("form"),
                comments=annotation.comments,
                multiword=annotation.multiword,
                misc=annotation.column("misc"),
            ),
            upos=tuple(None if tag == "_" else tag for tag in columns["upos"]),
            xpos=tuple(None if tag == "_" else tag for tag in columns["xpos"]),
            lemmas=tuple(columns["lemma"]),
            feats=tuple(columns["feats"]),
            head_cells=tuple(columns["head"]),
            label_cells=tuple(columns["label"]),
        )
        try:
            return self.pipeline.requests.from_sentence(sentence, keep_arcs=True)
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{sentence.place}: ")) from None


def _words_of(tree: Tree) -> list[Word]:
    unknown = (None,) * len(tree)
    columns = tree.tokens, tree.lemmas, tree.upos, tree.xpos, tree.feats, tree.heads, tree.labels
    chances = tree.confidence or unknown, tree.label_confidence or unknown
    return [
        Word(*cells)._replace(head_chance=head_chance, label_chance=label_chance)
        for *cells, head_chance, label_chance in zip(*columns, *chances, strict=True)
    ]


def _examined(annotation: Annotation, tree: Tree) -> Annotation:
    words = annotation.words
    if not annotation.is_complete:
        marked = (word._replace(own=TAGS & _filled(word) - word.pins) for word in words)
        filled = _adopted(replace(annotation, words=tuple(marked)), tree, _filled, all_columns=True)
        return replace(filled, examined=True)
    examined = []
    for word, guess in zip(words, _words_of(tree), strict=True):
        own = {field for field in TAGS if getattr(word, field) != getattr(guess, field)}
        word = word._replace(own=frozenset(own - {"upos"} if word.upos == "_" else own))
        examined.append(_weighed(word, guess) if word.head_chance is None else word)
    return replace(annotation, words=tuple(examined), examined=True)


def _adopted(
    annotation: Annotation, tree: Tree, held: Held, all_columns: bool = False
) -> Annotation:
    """The tree's values where none is held.

    A column that the model leaves blank stays as it was; so does one that the file leaves blank,
    unless `all_columns`.
    """
    guesses = _words_of(tree)
    fields = set(ARC)
    for field in TAGS:
        is_wanted = all_columns or field == "upos" or set(annotation.column(field)) != {"_"}
        if is_wanted and any(getattr(guess, field) != "_" for guess in guesses):
            fields.add(field)
    words = []
    for word, guess in zip(annotation.words, guesses, strict=True):
        taken = {field: getattr(guess, field) for field in fields - held(word)}
        words.append(_weighed(word._replace(**taken), guess))
    return replace(annotation, words=tuple(words))


def _weighed(word: Word, guess: Word) -> Word:
    """The word with the chances of its own arc, which need not be the one that the model chose."""
    head, both = guess.head_chance, guess.label_chance
    if head is None:
        return word._replace(head_chance=None, label_chance=None)
    # Any other choice has at most what the model's leaves, and is no likelier than the model's.
    if word.head != guess.head:
        head = min(head, 1 - head)
        both = both and head
    elif both is not None and word.label != guess.label:
        both = max(0.0, min(both, head - both))
    if "head" in word.pins:
        head = 1.0
    if both is not None and "label" in word.pins:
        both = head
    return word._replace(head_chance=head, label_chance=both)
