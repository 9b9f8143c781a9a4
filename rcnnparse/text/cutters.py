"""The two ways to find tokens and sentence ends in a run of text: English rules, or a model."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import Any, Protocol

from rcnnparse.rerank.arrays import Tensors, within
from rcnnparse.text import ends, segmenter
from rcnnparse.text.characters import is_plain, plain_form
from rcnnparse.text.layout import Cues
from rcnnparse.text.linear import Classifier
from rcnnparse.text.multiwords import Expander
from rcnnparse.text.tokens import Tokens

CUE_LISTS = ("abbreviations", "titles", "starters", "dangling")


class Cutter(Protocol):
    cues: Cues
    has_inner_spaces: bool  # whether a token may hold white space

    def cut(self, text: str) -> Tokens:
        """The tokens, with their words and with the ends of sentences marked."""


class SentenceModel:
    def __init__(self, settings: Mapping[str, Any], tensors: Tensors) -> None:
        self._classifier = Classifier(within(tensors, "ends"))
        self._threshold = settings["threshold"]
        if not isinstance(self._threshold, int) or abs(self._threshold) > 1 << 20:
            raise ValueError("the tokenizer's threshold is out of range")

    def decide(self, tokens: Tokens) -> None:
        ends.decide(tokens, self._classifier, self._threshold)


class EnglishCutter:
    """The rules. A model, if there is one, decides the sentence ends that they leave in doubt."""

    has_inner_spaces = False

    def __init__(self, model: SentenceModel | None) -> None:
        # Imported on use, since that compiles the rules' regular expressions.
        from rcnnparse.text import english, english_ends

        self._english, self._judge = english, english_ends.judge
        self._model = model
        self.cues = _english_cues()

    def judged(self, text: str) -> Tokens:
        """The tokens, each with the rules' verdict."""
        tokens = self._english.cut(text)
        self._judge(tokens)
        return tokens

    def cut(self, text: str) -> Tokens:
        tokens = self.judged(text)
        if self._model:
            self._model.decide(tokens)
        self._english.detach_final_stops(tokens)
        return tokens


class TrainedCutter:
    has_inner_spaces = True

    def __init__(self, settings: Mapping[str, Any], tensors: Tensors) -> None:
        for names, kind in ((CUE_LISTS, list), (("keeps_invisible", "is_punctuated"), bool)):
            if not all(isinstance(settings[name], kind) for name in names):
                raise TypeError("the tokenizer's settings are damaged")
        self._atomiser = segmenter.Atomiser(
            tensors["habits"], settings["wholes"], settings["keeps_invisible"]
        )
        self._joins = Classifier(within(tensors, "joins"))
        self._model = SentenceModel(settings, tensors)
        self._expansion = None
        if rules := settings["multiwords"]:
            self._expansion = Expander(rules), Classifier(within(tensors, "multiwords"))
        abbreviations, titles, starters, dangling = (frozenset(settings[n]) for n in CUE_LISTS)
        self.cues = Cues(abbreviations, titles, starters, dangling, settings["is_punctuated"])

    def cut(self, text: str) -> Tokens:
        if is_plain(text):
            return self._cut_plain(text)
        plain, starts, stops = plain_form(text)
        tokens = self._cut_plain(plain)
        tokens.move_to(text, starts, stops)
        for start, end in tokens.spans():
            if start in tokens.words and unicodedata.is_normalized("NFD", text[start:end]):
                words = tokens.words[start]
                tokens.words[start] = tuple(unicodedata.normalize("NFD", word) for word in words)
        return tokens

    def _cut_plain(self, text: str) -> Tokens:
        tokens = segmenter.segment(self._atomiser.atoms(text), self._joins)
        ends.suggest(tokens)
        self._model.decide(tokens)
        if self._expansion:
            expander, classifier = self._expansion
            expander.expand(tokens, classifier)
        return tokens


@cache
def _english_cues() -> Cues:
    from rcnnparse.text import lexicon

    abbreviations = lexicon.ABBREVIATIONS | {"feat", "var", "fig", "vol"}
    return Cues(abbreviations, lexicon.TITLES, lexicon.STARTERS, lexicon.DANGLING)
