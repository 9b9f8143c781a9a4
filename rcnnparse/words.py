"""A tree's words as objects, made only when they are asked for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import NamedTuple

from rcnnparse.sentence import Sentence, is_spaced
from rcnnparse.text.tokenization.tokens import word_spans
from rcnnparse.ud.phrases import base_noun_phrases, subtree_edges

Span = tuple[int, int]


class Word:
    """One word of a tree. A missing lemma, tag or label is "_"."""

    __slots__ = ("_index", "_words")

    def __init__(self, words: Words, index: int) -> None:
        self._words, self._index = words, index

    @property
    def id(self) -> int:
        """Its number in the sentence, from 1."""
        return self._index + 1

    @property
    def form(self) -> str:
        return self._words.sentence.tokens[self._index]

    @property
    def lemma(self) -> str:
        return self._words.sentence.lemmas[self._index]

    @property
    def upos(self) -> str:
        return self._words.sentence.upos[self._index] or "_"

    @property
    def xpos(self) -> str:
        return self._words.sentence.xpos[self._index] or "_"

    @property
    def feats(self) -> Mapping[str, str]:
        """Such as {"Number": "Sing"}."""
        return _features(self._words.sentence.feats[self._index])

    @property
    def label(self) -> str:
        """Its relation to its head."""
        return self._words.sentence.label_cells[self._index]

    @property
    def confidence(self) -> float | None:
        """The probability that its head is right."""
        chances = self._words.confidence
        return chances[self._index] if chances else None

    @property
    def head(self) -> Word | None:
        head = self._words.heads[self._index]
        return self._words.all[head - 1] if head else None

    @property
    def children(self) -> tuple[Word, ...]:
        return self._words.children[self.id]

    @property
    def subtree(self) -> tuple[Word, ...]:
        """The word and all below it, in the order of the sentence."""
        found = [self]
        for word in found:
            found += word.children
        return tuple(sorted(found, key=lambda word: word._index))

    @property
    def span(self) -> Span | None:
        """For raw text, its start and end in the string that was parsed."""
        return self._words.span(self._index, self._index)

    @property
    def phrase(self) -> str:
        """The text from the first word of its subtree to the last."""
        return self._words.text(*self._words.edges[self._index])

    @property
    def phrase_span(self) -> Span | None:
        return self._words.span(*self._words.edges[self._index])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Word):
            return NotImplemented
        return self._index == other._index and self._words.sentence is other._words.sentence

    def __hash__(self) -> int:
        return hash((id(self._words.sentence), self._index))

    def __reduce__(self) -> tuple[object, ...]:
        return _word_of, (self._words.sentence, self._words.confidence, self._index)

    def __str__(self) -> str:
        return self.form

    def __repr__(self) -> str:
        return f"<Word {self.id} {self.form!r} {self.upos} {self.label}>"


class NounPhrase(NamedTuple):
    text: str
    span: Span | None
    head: Word


class Words:
    """What the words of one tree share."""

    def __init__(self, sentence: Sentence, confidence: tuple[float, ...] | None) -> None:
        self.sentence, self.confidence = sentence, confidence
        self.heads = tuple(map(int, sentence.head_cells))
        self.all = tuple([Word(self, index) for index in range(len(sentence))])

    @cached_property
    def children(self) -> list[tuple[Word, ...]]:
        """By the head's id, so the roots come first."""
        children: list[list[Word]] = [[] for _ in range(len(self.all) + 1)]
        for word, head in zip(self.all, self.heads, strict=True):
            children[head].append(word)
        return list(map(tuple, children))

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        return list(zip(*subtree_edges(self.heads), strict=True))

    def noun_phrases(self) -> list[NounPhrase]:
        upos, labels = [tag or "_" for tag in self.sentence.upos], self.sentence.label_cells
        return [
            NounPhrase(self.text(first, last), self.span(first, last), self.all[noun])
            for first, noun, last in base_noun_phrases(upos, self.heads, labels)
        ]

    def span(self, first: int, last: int) -> Span | None:
        spans = self.sentence.spans
        return (spans[first][0], spans[last][1]) if spans else None

    def text(self, first: int, last: int) -> str:
        text, places = self._layout
        return text[places[first][0] : places[last][1]]

    @cached_property
    def _layout(self) -> tuple[str, list[Span]]:
        """The sentence's text, and each word's place in it."""
        text, spans = self.sentence.written or self.sentence.text, self.sentence.spans
        if spans and len(text) == spans[-1][1] - (start := spans[0][0]):
            return text, [(first - start, last - start) for first, last in spans]
        pieces, places, start = [], [], 0
        for token in self.sentence.surface_tokens():
            words = self.sentence.tokens[token.first - 1 : token.last]
            places += word_spans(token.form, words, start, start + len(token.form))
            pieces.append(token.form + " " * is_spaced(token.misc))
            start += len(pieces[-1])
        return "".join(pieces), places


@lru_cache(4096)
def _features(cell: str) -> Mapping[str, str]:
    items = () if cell == "_" else cell.split("|")
    return MappingProxyType({name: value for name, _, value in (i.partition("=") for i in items)})


def _word_of(sentence: Sentence, confidence: tuple[float, ...] | None, index: int) -> Word:
    return Words(sentence, confidence).all[index]
