"""Codes of languages, and a test that input is plainly not in a model's language."""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from rcnnparse.rerank.arrays import Tensors
from rcnnparse.sentence import Sentence
from rcnnparse.text.characters import FINAL_MARKS, script_of
from rcnnparse.text.plain import composed, plain_spelling

_SAMPLE = 400  # tokens that are looked at
_KEPT_WORDS = 8000
_COMMON_WORDS = 50
# A smaller vocabulary is one topic's, and misses most words of its own language too.
_FEWEST_KEPT = 2000
# Less input than this proves nothing.
_FEWEST_LETTERS = 20
_FEWEST_WORDS = 12
_FEWEST_DISTINCT = 5
_LONGEST_SENTENCE = 80  # tokens, on average, in prose
# The longer and older codes of the bundled languages.
_OTHER_CODES = """
    afr:af ara:ar bel:be ces:cs cym:cy dan:da deu:de ell:el eng:en fas:fa fin:fi fra:fr gle:ga
    heb:he iw:he hin:hi hrv:hr hye:hy ind:id ita:it jpn:ja kor:ko lit:lt nld:nl nor:no nob:no nb:no
    nn:no pol:pl por:pt ron:ro rus:ru slk:sk slv:sl spa:es srp:sr swe:sv tha:th tur:tr ukr:uk
    vie:vi zho:zh
"""
_TWO_LETTERS = dict(pair.split(":") for pair in _OTHER_CODES.split())


def language_code(tag: str) -> str:
    """The language alone, however its tag is written: "pt" for "pt-BR", "PT_br" or "por"."""
    code = re.split("[-_.]", tag)[0].lower()
    return _TWO_LETTERS.get(code, code)


class LanguageProfile:
    """A treebank's scripts and frequent words, as hashes, and how much of its text they cover."""

    def __init__(self, tensors: Tensors) -> None:
        scripts, words, rates = tensors["scripts"], tensors["words"], tensors["rates"]
        if scripts.ndim != 1 or words.ndim != 1 or rates.shape != (2,):
            raise ValueError("the language profile has the wrong shape")
        self.tensors = tensors

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> LanguageProfile:
        tokens = [token for sentence in sentences for token in sentence.tokens]
        scripts = _scripts(tokens)
        words = _plain_words(tokens)
        ranked = _most_frequent(words)
        # What new text can expect: the last tenth, against the words of the rest.
        cut = len(words) * 9 // 10
        known = set(_most_frequent(words[:cut]))
        samples = [set(words[at : at + _SAMPLE]) for at in range(cut, len(words), _SAMPLE)]
        known_rate = sum(len(s & known) for s in samples) / max(1, sum(map(len, samples)))
        common = set(ranked[:_COMMON_WORDS])
        common_rate = sum(word in common for word in words) / max(1, len(words))
        usual = sorted(name for name, count in scripts.items() if count > scripts.total() / 20)
        return cls(
            {
                "scripts": np.array([_hashed(name) for name in usual], np.uint32),
                "words": np.array(ranked, np.uint32),
                "rates": np.array([known_rate, common_rate], np.float32),
            }
        )

    def is_foreign(self, tokens: Sequence[str]) -> bool:
        """Whether the first tokens of an input leave no doubt that it is in another language."""
        tokens = tokens[:_SAMPLE]
        return self._has_other_script(tokens) or self._has_other_words(tokens)

    def _has_other_script(self, tokens: Sequence[str]) -> bool:
        usual = self.tensors["scripts"].tolist()
        scripts = _scripts(token[:100] for token in tokens)
        other = sum(count for name, count in scripts.items() if _hashed(name) not in usual)
        return bool(usual) and other >= _FEWEST_LETTERS and other > 0.7 * scripts.total()

    def _has_other_words(self, tokens: Sequence[str]) -> bool:
        ranked = self.tensors["words"].tolist()
        words = _plain_words(tokens)
        distinct = set(words)
        if len(words) < _FEWEST_WORDS or len(distinct) < _FEWEST_DISTINCT:
            return False
        # Code, commands, tables and lists of names are no language's prose.
        is_prose = len(words) >= 0.45 * len(tokens) and _has_sentences(tokens)
        if not is_prose or len(ranked) < _FEWEST_KEPT:
            return False
        known_rate, common_rate = self.tensors["rates"].tolist()
        common = set(ranked[:_COMMON_WORDS])
        return len(distinct.intersection(ranked)) < 0.4 * known_rate * len(distinct) and sum(
            word in common for word in words
        ) < 0.3 * common_rate * len(words)


def _has_sentences(tokens: Sequence[str]) -> bool:
    ends = sum(
        token != "" and token[-1] in FINAL_MARKS and not following[:1].islower()
        for token, following in pairwise([*tokens, ""])
    )
    return ends * _LONGEST_SENTENCE >= len(tokens)


def _scripts(tokens: Iterable[str]) -> Counter[str]:
    scripts: Counter[str] = Counter()
    for written, count in Counter(composed(" ".join(tokens))).items():
        for letter in filter(str.isalpha, unicodedata.normalize("NFKC", written)):
            scripts[script_of(letter)] += count
    return scripts


def _plain_words(tokens: Iterable[str]) -> list[int]:
    """The hashes of the words with no capital or digit: names are the same in any language."""
    forms = (plain_spelling(token) for token in tokens)
    return [_hashed(form) for form in forms if form.isalpha() and form == form.lower()]


def _most_frequent(words: Iterable[int]) -> list[int]:
    return [word for word, _ in Counter(words).most_common(_KEPT_WORDS)]


def _hashed(text: str) -> int:
    return zlib.crc32(text.encode())
