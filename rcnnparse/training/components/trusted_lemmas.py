"""Which of a treebank's lemmas hold for a form in any text, and not just where they stand.

UD gives a typo the lemma of the word that was meant, an abbreviation that of the full word, and
the first piece of a broken word that of the whole. "Pen" must not become "Penn" for everyone.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rcnnparse.morphology.conventions import NO_CONVENTIONS, Conventions
from rcnnparse.morphology.dictionary import Dictionary
from rcnnparse.morphology.lemmas import Rule
from rcnnparse.sentence import Sentence
from rcnnparse.text.plain import plain_spelling
from rcnnparse.training.components.lemma_conventions import compound_of, lemma_parts

FUNCTION_TAGS = frozenset({"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"})
_RESPELT = re.compile(r"\b(?:Typo=Yes|Abbr=Yes|Style=|CorrectForm=)")
_HABIT = 10  # uses that make a respelling, such as "s" for "'s", a word of its own


class Use(NamedTuple):
    """A word of the treebank, with its simple form and lemma: see `Conventions`."""

    form: str
    lemma: str
    upos: str | None
    is_respelt: bool = False  # its lemma is that of another spelling
    is_abbreviation: bool = False
    is_broken: bool = False  # it heads a `goeswith`
    parts: tuple[str, ...] = ()  # of its lemma, if other words show that compounds are marked

    @property
    def entry(self) -> tuple[str, str, str | None]:
        return self.form.lower(), self.lemma.lower(), self.upos


def uses_in(
    sentences: Iterable[Sentence], conventions: Conventions = NO_CONVENTIONS
) -> Iterator[Use]:
    for sentence in sentences:
        arcs = zip(sentence.head_cells, sentence.label_cells, strict=True)
        broken = {head for head, label in arcs if label.startswith("goeswith")}
        forms = map(conventions.simple_form, map(plain_spelling, sentence.tokens))
        lemmas = lemma_parts(sentence, conventions)
        has_marks = any(len(parts) > 1 for parts in lemmas)  # not every treebank of a language does
        columns = zip(forms, lemmas, sentence.upos, sentence.feats, sentence.misc, strict=True)
        for word, (form, parts, upos, feats, misc) in enumerate(columns, 1):
            lemma = compound_of(form, parts, upos) if has_marks else parts[0]
            # Features that are unknown may have held the mark.
            is_respelt = form.lower() != lemma.lower() and bool(
                not feats or _RESPELT.search(f"{feats}|{misc}")
            )
            is_abbreviation = "Abbr=Yes" in feats and "Typo=Yes" not in feats
            marked = tuple(parts) if has_marks else ()
            yield Use(form, lemma, upos, is_respelt, is_abbreviation, str(word) in broken, marked)


class Trust:
    """A respelling counts only where it cannot be taken for a plain word."""

    def __init__(self, uses: Counter[Use]) -> None:
        self._plain_forms: Counter[str] = Counter()
        self._plain_tags: set[tuple[str, str | None]] = set()
        self._plain_entries: set[tuple[str, str, str | None]] = set()
        self._respelt: Counter[tuple[str, str, str | None]] = Counter()
        for use, count in uses.items():
            if use.is_broken or use.lemma == "_":
                continue
            if use.is_respelt:
                self._respelt[use.entry] += count
            else:
                self._plain_forms[use.form.lower()] += count
                self._plain_tags.add((use.form.lower(), use.upos))
                self._plain_entries.add(use.entry)

    def allows(self, use: Use) -> bool:
        if use.is_broken or not use.lemma:
            return False
        if not use.is_respelt or use.entry in self._plain_entries:
            return True
        form, count = use.form.lower(), self._respelt[use.entry]
        # A misspelt noun or verb may well be a right one that the treebank lacks.
        if not (use.is_abbreviation or use.upos in FUNCTION_TAGS):
            return False
        if plain := self._plain_forms[form]:
            return (form, use.upos) not in self._plain_tags and count >= max(_HABIT, plain / 2)
        return count >= (2 if form.isalpha() else 1)


def without_non_words(
    words: Counter[tuple[Use, int, int, int]], dictionary: Dictionary
) -> Counter[tuple[Use, int, int, int]]:
    """From words with their two tags and rule. If the dictionary lists a form with its UPOS, a
    lemma for it that neither source has as a word is a slip, as "bue" for "bueno"."""
    forms: Counter[str] = Counter()
    for (use, *_), count in words.items():
        forms[use.form.lower()] += count

    def is_slip(use: Use, upos: int) -> bool:
        form, lemma = use.form.lower(), use.lemma.lower()
        readings = [each for each in dictionary.readings_of(form) if each[0] == upos]
        # One use of an inflected form as its own lemma does not make it a word.
        is_word = forms[lemma] > (lemma == form and any(cells for _, _, cells in readings))
        if is_word or not readings or lemma[:1] != form[:1]:  # only an ending is easily botched
            return False
        is_offered = any(Rule(*rule).apply(form, form).lower() == lemma for _, rule, _ in readings)
        return not is_offered and all(any(rule[:4]) for _, rule, _ in dictionary.readings_of(lemma))

    return Counter({word: count for word, count in words.items() if not is_slip(*word[:2])})
