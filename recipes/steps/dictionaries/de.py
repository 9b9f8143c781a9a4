"""German: Wiktionary's nouns, and the verbs and adjectives whose forms all occur in text."""

import csv
import re
from collections.abc import Iterator

from recipes.steps.dictionaries.sources import (
    PERSONS,
    Entry,
    Lexeme,
    cell,
    commonest,
    conjugations,
    finite_forms,
    frequencies,
    package_file,
    verb_lexeme,
)

TENSES = {
    "present": "Mood=Ind|Tense=Pres",
    "preterite": "Mood=Ind|Tense=Past",
    "konjunktiv1": "Mood=Sub|Tense=Pres",
    "konjunktiv2": "Mood=Sub|Tense=Past",
}
AUXILIARIES = ["sein", "haben", "werden", "können", "müssen", "dürfen", "sollen", "wollen", "mögen"]
CASES = {"nominativ": "Nom", "genitiv": "Gen", "dativ": "Dat", "akkusativ": "Acc"}
GENDERS = {"m": "Gender=Masc", "f": "Gender=Fem", "n": "Gender=Neut"}
ENDINGS = "e", "em", "en", "er", "es"
# The frequency list spells "ß" as "ss". It stands after a long vowel, at the end of a stem.
_SHARP_S = re.compile(
    r"(ei|ie|[aäe]u|sto|gr[oöü]|[bs]ü|spa|m[aä]|blö)ss(?=(e[lr]?n|ig(en)?|lich)?$)"
)
_DERIVED = re.compile(r"(ig|ch|t|e[nr]|nd|al|iv|ar|os|ell)e$")
_PLAIN_VOWELS = str.maketrans("äöü", "aou")


def entries() -> Iterator[Entry]:
    for form, case in ("du", "Nom"), ("dich", "Acc"), ("dir", "Dat"):
        yield form, "du", "PRON", f"Case={case}|Number=Sing|Person=2|PronType=Prs"
    yield "euch", "ihr", "PRON", "Number=Plur|Person=2|PronType=Prs"
    yield "jemanden", "jemand", "PRON", ""
    yield "niemanden", "niemand", "PRON", ""
    words = [_SHARP_S.sub(r"\1ß", word) for word in list(frequencies("de"))[:150_000]]
    yield from commonest("de", _without_rare_doubles(list(_nouns())), 40_000)
    yield from commonest("de", _verbs(words), 7_000, 3)
    yield from commonest("de", _adjectives(words), 5_000, 2)


def _occur(word: str, forms: list[str], share: float) -> bool:
    """Whether each form has at least this share of the word's frequency."""
    known = frequencies("de")
    least = share * known.get(word.casefold(), 1)
    return all(known.get(form.casefold(), 0) >= least for form in forms)


def _nouns() -> Iterator[Lexeme]:
    with package_file("german-nouns", "nouns.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["pos"] != "Substantiv" or not row["lemma"].isalpha():
                continue
            lexeme = []
            for column, form in row.items():
                if form.isalpha() and column.startswith(tuple(CASES)):
                    case, number, *variant = column.rstrip("*").split()
                    gender = GENDERS.get(row.get(" ".join(["genus", *variant]), ""), "")
                    number = "Number=Sing" if number == "singular" else "Number=Plur"
                    feats = cell(f"Case={CASES[case]}", gender, number)
                    lexeme.append((form, row["lemma"], "NOUN", feats))
            yield lexeme


def _without_rare_doubles(nouns: list[Lexeme]) -> Iterator[Lexeme]:
    """Without a noun such as the tool "Körner", which is far oftener the plural of "Korn"."""
    singulars = {
        form: lemma
        for noun in nouns
        for form, lemma, _, _ in noun
        if not form.startswith(lemma[:-1])
    }
    for noun in filter(None, nouns):
        lemma = noun[0][1]
        if (
            lemma not in singulars
            or not lemma.endswith("er")
            or _occur(singulars[lemma], [lemma + "s"], 0.1)
        ):
            yield noun


def _verbs(words: list[str]) -> Iterator[Lexeme]:
    for verb in conjugations(
        "de", (word for word in words if word.endswith(("en", "ln", "rn", "tun", "sein")))
    ):
        lemma = verb.infinitive
        telling = [_joined(verb.present[2]), _joined(verb.preterite[2]), verb.past_participle]
        if not _occur(lemma, telling, 0.002):
            continue
        is_separable = " " in verb.present[0]
        commands = [] if is_separable else [PERSONS[1], PERSONS[4]]
        forms = [(_joined(form), feats) for form, feats in finite_forms(verb, TENSES, commands)]
        forms += [(lemma, "VerbForm=Inf"), (verb.zu_infinitive, "VerbForm=Inf")]
        forms.append((verb.past_participle, "VerbForm=Part"))
        if commands and verb.imperative[0]:
            forms.append((lemma, "Mood=Imp|Person=2|Polite=Form|VerbForm=Fin"))
            if verb.present[0] == verb.imperative[0] + "e":  # "sage" beside "sag"
                forms.append((verb.present[0], cell("Mood=Imp|VerbForm=Fin", PERSONS[1])))
        lexeme = verb_lexeme(lemma, forms, AUXILIARIES)
        yield [
            *lexeme,
            (verb.past_participle, lemma, "ADJ", ""),
            (lemma, lemma.title(), "NOUN", ""),
        ]


def _joined(form: str) -> str:
    """As at the end of a clause: "aufgibt" for "gibt auf"."""
    verb, _, particle = form.partition(" ")
    return particle + verb


def _adjectives(words: list[str]) -> Iterator[Lexeme]:
    def declined(word: str) -> list[str]:
        return [
            re.sub(r"e$|(?<=[bk])e(?=l$)|(?<=[ae]u)e(?=r$)", "", word) + each for each in ENDINGS
        ]

    known = frequencies("de")
    found = set()
    for word in words:
        if len(word) > 2 and _occur(word, declined(word)[:3], 0.001):
            # "leise" is a lemma, as "leis" is rare beside it. "Östliche" never is.
            is_rare = 20 * known.get(word[:-1].casefold(), 0) < known[word.casefold()]
            is_declined = word.endswith("e") and (not is_rare or _DERIVED.search(word))
            found.add(word[:-1] if is_declined else word)
    lexemes: dict[str, Lexeme] = {}
    for word in sorted(found, key=lambda word: (len(word), word)):
        stem = re.sub("(er|e?st)$", "", word)
        bases = (stem, stem + "e", stem.translate(_PLAIN_VOWELS))
        lemma = next((base for base in bases if base in lexemes), word)
        own = lexemes.setdefault(lemma, [])
        own += [(form, lemma, "ADJ", "") for form in (word, *declined(word))]
        own.append((word, lemma, "ADV", ""))
    return iter(lexemes.values())
