"""What a treebank's lemmas do that no edit of a word's two ends can, and how to undo it.

The lemmatiser and its dictionary work on *simple* forms and lemmas, which are free of these.
"""

import re
from functools import lru_cache
from itertools import compress
from operator import ne
from typing import NamedTuple

import numpy as np

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.clauses import Clauses, Role
from rcnnparse.decoders.wordforms import plain
from rcnnparse.morphology.lemmas import Forms
from rcnnparse.morphology.speller import JOINER, Speller
from rcnnparse.text.plain import plain_spelling

# Where I is the capital of ı, and İ that of i, this makes `str.lower` and `str.upper` right:
# the barred Ɨ and ɨ stand in for the pair without a dot.
_TO_BARRED, _FROM_BARRED = str.maketrans("İIı", "IƗɨ"), str.maketrans("IƗɨ", "İIı")
_TO_CYRILLIC = str.maketrans("iI", "\u0456\u0406")
_HAS_LATIN_I = re.compile(r"[\u0400-\u04ff]i|[iI][\u0400-\u04ff]|[\u0400-\u042f]I").search
_SUFFIXED = re.compile(r"(.+)['’]([^\W\d]+)")


class Conventions(NamedTuple):
    dotless_i: bool = False  # the lemma of "Irmak" is "ırmak"
    cuts_at_apostrophe: bool = False  # that of "İzmir'de" is "İzmir"
    joiner: str = ""  # between the parts of a compound, as in "pika#juna"
    joins_particles: bool = False  # in "bel je op", that of "bel" is "op_bellen"
    keeps_marks: bool = False  # a typographic mark is its own lemma, and not the plain one
    cyrillic_i: bool = False  # the language has the letter і, for which people type a Latin i

    def forms(self, words: list[str]) -> Forms:
        if self.cyrillic_i:
            words = [each.translate(_TO_CYRILLIC) if _HAS_LATIN_I(each) else each for each in words]
        is_simple = not (self.dotless_i or self.cuts_at_apostrophe)
        return Forms(words if is_simple else list(map(self.simple_form, words)))

    def written_lemmas(self, lemmas: list[str], words: list[str], forms: Forms) -> list[str]:
        if self.dotless_i:
            lemmas = list(map(self.written_case, lemmas))
        if self.keeps_marks:
            for word in compress(range(len(words)), map(ne, words, forms.plain)):
                if is_typographic_mark(words[word]):
                    lemmas[word] = words[word]
        return lemmas

    def simple_form(self, form: str) -> str:
        if self.cuts_at_apostrophe and (stem := before_apostrophe(form)):
            form = stem + "'"  # so that one rule serves every suffix
        return self.simple_case(form)

    def simple_case(self, text: str) -> str:
        return text.translate(_TO_BARRED) if self.dotless_i else text

    def written_case(self, text: str) -> str:
        return text.translate(_FROM_BARRED) if self.dotless_i else text


NO_CONVENTIONS = Conventions()


class Compounds:
    """Puts the joiner between the parts of lemmas."""

    def __init__(self, speller: Speller, conventions: Conventions) -> None:
        self._speller, self._conventions = speller, conventions
        self._marked_lemma = lru_cache(1 << 16)(self._split)

    def marked(self, lemmas: list[str], batch: Batch, clauses: Clauses | None) -> list[str]:
        marked = list(map(self._marked_lemma, lemmas, batch.tags[:, 0].tolist()))
        if self._conventions.joins_particles and clauses is not None:
            places = clauses.columns()
            particles = np.flatnonzero((places["role"] == Role.PARTICLE) & (places["head"] >= 0))
            last_particles = dict(zip(places["head"][particles], particles, strict=True))
            for verb, particle in last_particles.items():
                marked[verb] = lemmas[particle].lower() + self._conventions.joiner + marked[verb]
        return marked

    def _split(self, lemma: str, upos: int) -> str:
        if not (lemma.replace("-", "").isalnum() and lemma[-1].isalpha()):
            return lemma
        return self._speller.spell(lemma, upos).replace(JOINER, self._conventions.joiner)


def before_apostrophe(form: str) -> str | None:
    """The word without a suffix that follows an apostrophe, if it has one. "O'Neil" has none."""
    found = _SUFFIXED.fullmatch(form)
    return found[1] if found and not found[2].istitle() else None


def is_typographic_mark(word: str) -> bool:
    """Whether it is punctuation that has a plainer spelling, as a curly quote has."""
    if word.isalnum():
        return False
    spelling = plain(plain_spelling(word))
    return spelling != word and not any(map(str.isalnum, spelling))
