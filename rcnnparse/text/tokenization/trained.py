"""Classifiers, corrected by those of the language's rules that its treebank agrees with."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rcnnparse.arrays import Tensors, within
from rcnnparse.lang.loader import lists
from rcnnparse.text.cleanup.layout import Cues
from rcnnparse.text.tokenization import segmenter, sentence_ends
from rcnnparse.text.tokenization.abbreviations import Abbreviations
from rcnnparse.text.tokenization.classifier import Classifier
from rcnnparse.text.tokenization.multiword_rules import MultiwordRules
from rcnnparse.text.tokenization.multiwords import Expander
from rcnnparse.text.tokenization.tokens import Tokens
from rcnnparse.text.tokenization.whole_tokens import finder

Step = Callable[[Tokens], None]  # which changes the tokens in place

_LISTS = ("abbreviations", "titles", "starters", "dangling")
_SWITCHES = (
    "keeps_invisible",
    "keeps_stops",
    "trusts_stops",
    "is_punctuated",
    "splits_by_rules",
    "folds_variants",
)


class TrainedCore:
    def __init__(self, settings: Mapping[str, Any], tensors: Tensors) -> None:
        for names, kind in ((_LISTS, list), (_SWITCHES, bool)):
            if not all(isinstance(settings[name], kind) for name in names):
                raise TypeError("the tokenizer's settings are damaged")
        self._settings, language = settings, settings["language"]
        self._variants = variants_of(language) if settings["folds_variants"] else {}
        self._atomiser = segmenter.Atomiser(
            tensors["habits"], finder(settings["wholes"], language), settings["keeps_invisible"]
        )
        self._joins = Classifier(within(tensors, "joins"))
        self._expansion: list[Step] = []
        if edits := settings["multiwords"]:
            classifier = Classifier(within(tensors, "multiwords"))
            self._expansion.append(partial(Expander(edits).expand, classifier))

    def judged(self, text: str) -> Tokens:
        folded = text.translate(self._variants) if self._variants else text
        tokens = segmenter.segment(self._atomiser.atoms(folded), self._joins)
        sentence_ends.suggest(tokens)
        tokens.respell(text)
        return tokens

    def last_steps(self, cues: Cues) -> list[Step]:
        settings, language = self._settings, self._settings["language"]
        steps = list(self._expansion)
        if settings["splits_by_rules"]:
            steps.append(MultiwordRules(language).mend)
        if any(lists(language, "tokenizer").values()):
            switches = settings["keeps_stops"], settings["trusts_stops"]
            steps.append(Abbreviations(language, cues, *switches).mend)
        return steps


def variants_of(language: str | None) -> dict[int, int]:
    """For a language with two scripts, what turns each letter of one into the other's."""
    return {ord(pair[0]): ord(pair[1]) for pair in lists(language, "variants")["variants"]}
