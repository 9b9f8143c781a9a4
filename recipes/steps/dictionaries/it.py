"""Italian, from Morph-it! as spaCy's lookup tables have it."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator

from recipes.steps.dictionaries.sources import (
    PERSONS,
    Entry,
    Lexeme,
    commonest,
    conjugations,
    finite_forms,
    package_file,
    participles,
    second_persons,
    verb_lexeme,
)

TENSES = {
    "present": "Mood=Ind|Tense=Pres",
    "imperfect": "Mood=Ind|Tense=Imp",
    "past_historic": "Mood=Ind|Tense=Past",
    "future": "Mood=Ind|Tense=Fut",
    "conditional": "Mood=Cnd|Tense=Pres",
    "subjunctive_present": "Mood=Sub|Tense=Pres",
    "subjunctive_imperfect": "Mood=Sub|Tense=Imp",
}
# The others are forms of the subjunctive.
IMPERATIVES = [PERSONS[1] + "|Tense=Pres", None, None, PERSONS[4] + "|Tense=Pres"]
MODALS = ["potere", "dovere", "volere"]  # they have no imperative
AUXILIARIES = [*MODALS, "essere", "avere", "stare", "venire", "andare", "fare", "sapere"]
# A short imperative doubles its clitic's consonant, which the treebanks leave on it: "dim mi".
DOUBLED = {
    "dire": "dim dic dil",
    "dare": "dam dac",
    "fare": "fam fac",
    "stare": "stam",
    "andare": "vac vat",
}


def entries() -> Iterator[Entry]:
    yield from second_persons("tu", "voi")
    infinitives = sorted({*_lemmas("verb").values(), *AUXILIARIES})
    yield from commonest("it", _verbs(infinitives), 3_000, 6)
    command = f"Mood=Imp|{IMPERATIVES[0]}|VerbForm=Fin"
    for lemma, forms in DOUBLED.items():
        yield from ((form, lemma, "VERB", command) for form in forms.split())
    lexemes = defaultdict(list)
    for tag in ("NOUN", "ADJ", "ADV"):
        for form, lemma in _lemmas(tag.lower()).items():
            if form.isalpha() and form.islower() and "issim" not in form:
                lexemes[lemma, tag].append((form, lemma, tag, ""))
    yield from commonest("it", lexemes.values(), 25_000)


def _lemmas(kind: str) -> dict[str, str]:
    table = package_file("spacy-lookups-data", f"data/it_lemma_lookup_{kind}.json.gz")
    return dict(json.loads(gzip.decompress(table.read_bytes())))


def _verbs(infinitives: list[str]) -> Iterator[Lexeme]:
    for verb in conjugations("it", infinitives):
        lemma = verb.infinitive
        forms = list(finite_forms(verb, TENSES, [] if lemma in MODALS else IMPERATIVES))
        forms = [(form.rstrip("'"), feats) for form, feats in forms]  # "fa'" is also "fa"
        before_clitic = lemma[:-1].removesuffix("r") if lemma.endswith("rre") else lemma[:-1]
        forms += [(lemma, "VerbForm=Inf"), (before_clitic, "VerbForm=Inf")]
        forms.append((verb.gerund, "VerbForm=Ger"))
        yield verb_lexeme(lemma, forms, AUXILIARIES) + participles(
            verb, lambda word: [word[:-1] + ending for ending in "oaie"], "Tense=Past"
        )
