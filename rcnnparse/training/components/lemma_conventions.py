"""Finds a treebank's `Conventions`, and takes them out of its lemmas."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from rcnnparse.morphology.conventions import Conventions, before_apostrophe, is_typographic_mark
from rcnnparse.sentence import Sentence
from rcnnparse.text.plain import plain_spelling

PARTICLE = "compound:prt"
_MARKED_COMPOUND = re.compile(r"[^\W_]{2}([#_])[^\W\d_]{2}")
_LONGEST_LINK = 3  # letters between a compound's parts, as the "en" in "paddenstoelenteelt"


def learn_conventions(sentences: Sequence[Sentence]) -> Conventions:
    pairs = [
        (form, lemma)
        for sentence in sentences
        for form, lemma in zip(sentence.tokens, sentence.lemmas, strict=True)
        if lemma not in ("", "_")
    ]
    dotless_i, cyrillic_i = (
        50 * sum(letter in form for form, _ in pairs) > len(pairs) for letter in "ı\u0456"
    )
    cut = [
        lemma.lower() == stem.lower()
        for form, lemma in pairs
        if ("'" in form or "’" in form) and (stem := before_apostrophe(form))
    ]
    cuts_at_apostrophe = 200 * sum(cut) > len(pairs) and sum(cut) > 0.7 * len(cut)
    marks = Counter(
        found[1]
        for form, lemma in pairs
        if (found := _MARKED_COMPOUND.search(lemma)) and form.isalpha()
    )
    joiner = next((mark for mark, count in marks.most_common(1) if 100 * count > len(pairs)), "")
    joined = [
        sentence.lemmas[verb].startswith(particle + joiner)
        for sentence in (sentences if joiner else ())
        for verb, particle in _particles(sentence)
        if sentence.lemmas[verb]
    ]
    kept = [lemma == form for form, lemma in pairs if is_typographic_mark(form)]
    return Conventions(
        dotless_i, cuts_at_apostrophe, joiner, _mostly(joined), _mostly(kept), cyrillic_i
    )


def _mostly(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def lemma_parts(sentence: Sentence, conventions: Conventions) -> list[list[str]]:
    """Each word's lemma as the parts of a compound, without a particle that stands apart."""
    lemmas = [conventions.simple_case(plain_spelling(lemma)) for lemma in sentence.lemmas]
    joiner = conventions.joiner
    for verb, particle in _particles(sentence) if conventions.joins_particles else ():
        lemmas[verb] = lemmas[verb].removeprefix(particle + joiner)
    return [
        parts if joiner and joiner not in form and all(parts := lemma.split(joiner)) else [lemma]
        for form, lemma in zip(sentence.tokens, lemmas, strict=True)
    ]


def compound_of(form: str, parts: list[str], upos: str | None) -> str:
    """The lemma as a dictionary spells it: "kuorma-auto" for "kuorma#auto"."""
    start, last = "".join(parts[:-1]), parts[-1]
    if start and upos != "VERB":  # what stands inside a verb, as in "meegenomen", is inflection
        for shift in sorted(range(-1, _LONGEST_LINK + len(parts)), key=abs):
            if form.lower().startswith(last[:2].lower(), len(start) + shift):
                written = form[: len(start) + shift]
                return (written.lower() if start.islower() else written) + last
    return start + last


def _particles(sentence: Sentence) -> Iterator[tuple[int, str]]:
    """Each with the index of its verb."""
    arcs = zip(sentence.tokens, sentence.head_cells, sentence.label_cells, strict=True)
    for form, head, label in arcs:
        if label == PARTICLE and head.isdigit() and head != "0":
            yield int(head) - 1, form.lower()
