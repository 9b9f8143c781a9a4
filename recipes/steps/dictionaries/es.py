"""Spanish, from the es_ES dictionary for Hunspell."""

from collections.abc import Iterator

from recipes.steps.dictionaries.sources import (
    PERSONS,
    Entry,
    Lexeme,
    commonest,
    conjugations,
    finite_forms,
    hunspell,
    participles,
    second_persons,
    suffixed,
    verb_lexeme,
)

TENSES = {
    "present": "Mood=Ind|Tense=Pres",
    "imperfect": "Mood=Ind|Tense=Imp",
    "preterite": "Mood=Ind|Tense=Past",
    "future": "Mood=Ind|Tense=Fut",
    "conditional": "Mood=Cnd",
    "subjunctive_present": "Mood=Sub|Tense=Pres",
    "subjunctive_imperfect": "Mood=Sub|Tense=Imp",
}
MODALS = ["haber", "poder", "deber", "soler"]  # they have no imperative
AUXILIARIES = [*MODALS, "ser", "estar", "saber", "querer"]
# Agreement with their article would make these masculine.
FEMININE_WITH_EL = "acta agua águila ala alba alma ancla área arma asma aula ave habla hacha hambre"
# Their plural is their singular, and the word list does not tell them from other words in "s".
INVARIABLE = (
    "lunes martes miércoles jueves viernes cumpleaños paraguas parabrisas rascacielos antivirus "
    "crisis análisis tesis hipótesis síntesis dosis énfasis diagnosis virus campus caos atlas"
)


def entries() -> Iterator[Entry]:
    yield from second_persons("tú", "vosotros", ["tú", "tú"])
    for form, lemma in ("os", "tú"), ("contigo", "tú"), ("conmigo", "yo"):
        yield form, lemma, "PRON", ""
    for form in "aquel", "aquella", "aquellos", "aquellas":
        yield from ((form, "aquel", tag, "") for tag in ("DET", "PRON"))
    yield from ((noun, noun, "NOUN", "Gender=Fem|Number=Sing") for noun in FEMININE_WITH_EL.split())
    yield from ((noun, noun, "NOUN", "") for noun in INVARIABLE.split())
    affixes, lines = hunspell("es/es_ES")
    words = [line.strip().partition("/")[::2] for line in lines if line[:1].islower()]
    infinitives = {word for word, flags in words if set(flags) & set("REIXD") or not flags}
    yield from commonest("es", _verbs(sorted(infinitives)), 3_000, 8)
    lexemes = []
    for word, flags in words:
        if "S" not in flags:
            continue
        # The list does not tell nouns from adjectives, but only a noun ends in "o" and has no "a".
        forms = [word, *suffixed(word, affixes["SFX", "S"])]
        lexeme = [(form, word, "NOUN", "") for form in forms]
        feminines = suffixed(word, affixes["SFX", "G"]) if "G" in flags else []
        lexeme += [(form, feminines[0], "NOUN", "") for form in feminines]
        if feminines or not word.endswith(("o", "a", "ón", "dad")) or word.endswith("ista"):
            lexeme += [(form, word, "ADJ", "") for form in forms + feminines]
        lexemes.append(lexeme)
    yield from commonest("es", lexemes, 25_000, 2)


def _verbs(infinitives: list[str]) -> Iterator[Lexeme]:
    for verb in conjugations("es", infinitives):
        lemma = verb.infinitive
        forms = list(finite_forms(verb, TENSES, [] if lemma in MODALS else PERSONS[1:]))
        forms += [  # "cantase" beside "cantara"
            ("se".join(form.rsplit("ra", 1)), feats)
            for form, feats in forms
            if "Mood=Sub" in feats and "Tense=Imp" in feats
        ]
        forms += [(lemma, "VerbForm=Inf"), (verb.gerund, "VerbForm=Ger")]
        yield verb_lexeme(lemma, forms, AUXILIARIES) + participles(
            verb, lambda word: [word[:-1] + ending for ending in ("o", "a", "os", "as")], ""
        )
