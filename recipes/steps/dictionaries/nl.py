"""Dutch, from OpenTaal's word list for Hunspell."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from recipes.steps.dictionaries.sources import (
    Affix,
    Entry,
    Lexeme,
    commonest,
    conjugations,
    frequencies,
    hunspell,
    suffixed,
    verb_lexeme,
)

AUXILIARIES = ["zijn", "hebben", "worden", "zullen", "kunnen", "moeten", "mogen", "willen"]


class Inflection(NamedTuple):
    flags: tuple[str, ...]  # or their first letters
    endings: tuple[str, ...]


# Plurals are Z, and diminutives Y. A flag with C lets a noun into compounds.
_INFLECTIONS = {
    "NOUN": Inflection(("Z", "Y", "Cc", "Cd", "Ce", "Ch"), ("en", "s", "'s", "ën")),
    "ADJ": Inflection(("A",), ("e", "er", "ere", "st", "ste")),
}
_IRREGULAR_PLURALS = {
    "schip": "schepen", "stad": "steden", "lid": "leden", "ei": "eieren", "kind": "kinderen",
    "lied": "liederen", "kalf": "kalveren", "lam": "lammeren", "rund": "runderen",
    "blad": "bladeren", "volk": "volkeren", "koe": "koeien", "vlo": "vlooien", "smid": "smeden",
}  # fmt: skip
# The conjugator takes these for regular verbs: the past's singular and plural, and the participle.
_IRREGULAR_VERBS = {
    "zeggen": "zei zeiden gezegd", "krijgen": "kreeg kregen gekregen",
    "verlaten": "verliet verlieten verlaten", "verkopen": "verkocht verkochten verkocht",
    "wassen": "waste wasten gewassen", "laden": "laadde laadden geladen",
}  # fmt: skip
_PARTICLES = """aan achter af bij binnen buiten dicht door goed in klaar langs los mee na neer om
onder op open over plaats rond samen schoon tegen terug thuis toe uit vast voor voort vrij weg
bekend bloot deel teleur waar weer"""


def entries() -> Iterator[Entry]:
    affixes, lines = hunspell("nl_NL/nl_NL")
    known = frequencies("nl")
    words = [
        (word, re.findall("..", marks))
        for word, _, marks in (line.split()[0].partition("/") for line in lines if line.strip())
        if word.lower() in known
    ]
    # Of two words with the same inflected form, as "roos" and "ros" with "rozen", one is enough.
    lemmas = {(plural, "NOUN"): singular for singular, plural in _IRREGULAR_PLURALS.items()}
    entries = commonest("nl", _nouns_and_adjectives(words, affixes), 30_000)
    for form, lemma, tag, _ in sorted(entries, key=lambda entry: -known[entry[1].lower()]):
        if form == lemma or lemmas.setdefault((form, tag), lemma) == lemma:
            yield form, lemma, tag, ""
    for lemma, plural in _IRREGULAR_PLURALS.items():  # and their compounds, as "raadsleden"
        starts = (word.removesuffix(plural) for word in known if word.endswith(plural))
        fronts = (each for each in starts if not each or (each[3:] and each + lemma in known))
        yield from ((front + plural, front + lemma, "NOUN", "") for front in fronts)
    infinitives = {word for word, flags in words if "Vi" in flags and word.isalpha()}
    infinitives |= {*AUXILIARIES, "gaan", "staan", "doen"}
    candidates = infinitives.union(word for word in known if word.endswith(("en", "aan")))
    verbs = map(Verb.of, conjugations("nl", sorted(candidates)))
    found = list(_verbs({verb.infinitive: verb for verb in verbs}, infinitives))
    # "startten" conjugates like "starten", whose past it is.
    pasts = {verb.past_plural for verb in found if verb.past_plural != verb.infinitive}
    lookalikes = {past for past in pasts - infinitives if past.endswith(("ten", "den"))}
    real = (_lexeme(verb) for verb in found if verb.infinitive not in lookalikes)
    yield from commonest("nl", real, 8_000, 2)


def _nouns_and_adjectives(
    words: list[tuple[str, list[str]]], affixes: Mapping[tuple[str, str], list[Affix]]
) -> Iterator[Lexeme]:
    """From `words` with their flags. The list has many inflected forms as words of their own."""
    forms: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for (word, flags), tag in product(words, _INFLECTIONS):
        # "Frans" is an adjective, and no name.
        if word.isalpha() and word[1:].islower() and (word.islower() or tag == "ADJ"):
            for flag in (flag for flag in flags if flag.startswith(_INFLECTIONS[tag].flags)):
                is_suffix = flag[0] != "C"
                forms[word, tag] += suffixed(word, affixes["SFX", flag]) if is_suffix else []
    explained = {form for (word, _), own in forms.items() if own for form in (word, *own)}
    unexplained = {word for word, _ in words} - explained
    for (word, tag), own in forms.items():
        regular = _regular_forms(word, _INFLECTIONS[tag].endings)
        if not re.search("[aeiou][^aeiou]+[aeiou]", word):  # one syllable: "pols" is no plural
            regular.discard(word + "s")
        own += sorted(regular & unexplained)
        if own:
            yield [(form, word, tag, "") for form in (word, *own) if "-" not in form]


def _regular_forms(word: str, endings: Iterable[str]) -> set[str]:
    """With each way to spell the stem before a vowel: "wet" and "wetten", "duur" and "dure"."""
    voiced = re.sub("f$", "v", re.sub("s$", "z", word))
    stems = {re.sub(r"([aeou])\1([^aeiou])$", r"\1\2", stem) for stem in (word, voiced)}
    stems |= {word.removesuffix("e")}
    stems |= {word + word[-1]} if re.search("(?<![aeiou])[aeiou][^aeiou]$", word) else set()
    return {stem + ending for ending in endings for stem in (stems if ending[0] == "e" else [word])}


class Verb(NamedTuple):
    """Its principal parts."""

    first_person: str
    second_person: str
    third_person: str
    infinitive: str
    past: str
    past_plural: str
    participle: str

    @classmethod
    def of(cls, conjugation: Any) -> Verb:
        given = _IRREGULAR_VERBS.get(conjugation.infinitive, "").split()
        pasts = given or (*conjugation.past, conjugation.past_participle)
        parts = (*conjugation.present[:3], conjugation.infinitive, *pasts)
        # The conjugator would write "kopiërt" and "eindiigt".
        verb = cls(*(re.sub("iër(?!en)", "ieer", part).replace("iig", "ig") for part in parts))
        if not re.search("[aeiou][^aeiou]+e[lnr]en$", verb.infinitive):
            return verb
        # It cannot tell "koesteren", which gives "koesterde", from "noteren".
        unstressed = cls(*(re.sub("ee([lnr](t|d|den?)?)$", r"e\1", part) for part in verb))
        return max(verb, unstressed, key=lambda each: frequencies("nl").get(each.past, 0))

    def after(self, particle: str) -> Verb:
        """As a separable verb. The participle of "opbellen" is "opgebeld"."""
        verb = Verb(*(particle + part for part in self))
        if verb.participle in frequencies("nl"):
            return verb
        return verb._replace(participle=particle + self.participle.removeprefix("ge"))


_SINGULAR = "Number=Sing|Tense=Pres|VerbForm=Fin"
_CELLS = Verb(
    _SINGULAR, _SINGULAR, _SINGULAR, "Number=Plur|Tense=Pres|VerbForm=Fin",
    "Number=Sing|Tense=Past|VerbForm=Fin", "Number=Plur|Tense=Past|VerbForm=Fin", "VerbForm=Part",
)  # fmt: skip


def _verbs(verbs: dict[str, Verb], listed: set[str]) -> Iterator[Verb]:
    """Those that the word list marks, and the others whose principal parts are in use."""
    known = frequencies("nl")
    separable = {
        particle + lemma: verb.after(particle)
        for lemma, verb in verbs.items()
        for particle in _PARTICLES.split()
        if particle + lemma in known
    }
    for lemma in sorted(verbs.keys() | separable.keys()):
        kinds, is_listed = [], lemma in listed
        verb = verbs.get(lemma)
        if verb and (is_listed or known.keys() >= {verb.third_person, verb.past, verb.participle}):
            kinds.append(verb)
        verb = separable.get(lemma)
        if verb and verb.participle in known and (is_listed or verb.third_person in known):
            kinds.append(verb)
        if kinds:
            yield max(kinds, key=lambda each: known.get(each.participle, 0))


def _lexeme(verb: Verb) -> Lexeme:
    lemma, participle = verb.infinitive, verb.participle
    forms = [*zip(verb, _CELLS, strict=True), (lemma, "VerbForm=Inf")]
    inflected = [form for form in _regular_forms(participle, "e") if form in frequencies("nl")]
    participles = [lemma + "d", lemma + "de", *inflected]
    return [
        *verb_lexeme(lemma, forms, AUXILIARIES),
        *((form, participle, "ADJ", "") for form in (participle, *inflected)),
        *((form, lemma, "VERB", "VerbForm=Part") for form in participles),
    ]
