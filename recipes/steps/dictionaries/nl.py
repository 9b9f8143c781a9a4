"""Dutch, from OpenTaal's word list for Hunspell."""

import re
from collections.abc import Iterator
from typing import Any

from recipes.steps.dictionaries.sources import (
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
_IRREGULAR_PLURALS = {
    "schip": "schepen", "stad": "steden", "lid": "leden", "ei": "eieren", "kind": "kinderen",
    "lied": "liederen", "kalf": "kalveren", "lam": "lammeren", "rund": "runderen",
    "blad": "bladeren", "volk": "volkeren", "koe": "koeien", "vlo": "vlooien", "smid": "smeden",
}  # fmt: skip
# The conjugator takes these for regular verbs: the past's singular and plural, and the participle.
_IRREGULAR_VERBS = {
    "zeggen": "zei zeiden gezegd", "krijgen": "kreeg kregen gekregen",
    "verlaten": "verliet verlieten verlaten", "verkopen": "verkocht verkochten verkocht",
}  # fmt: skip
_PARTICLES = """aan achter af bij binnen buiten dicht door goed in klaar langs los mee na neer om
onder op open over plaats rond samen schoon tegen terug thuis toe uit vast voor voort vrij weg
bekend bloot deel teleur waar weer"""


def entries() -> Iterator[Entry]:
    affixes, lines = hunspell("nl_NL/nl_NL")
    known, infinitives, lexemes = frequencies("nl"), {*AUXILIARIES, "gaan", "staan", "doen"}, []
    for word, _, marks in (line.split()[0].partition("/") for line in lines if line.strip()):
        if not (word.isalpha() and word[1:].islower() and word.lower() in known):
            continue
        flags = [marks[at : at + 2] for at in range(0, len(marks), 2)]
        if "Vi" in flags:
            infinitives.add(word)
        # Plurals are Z, diminutives Y, and an adjective's endings A.
        for tag, letters in (("NOUN", "ZY"), ("ADJ", "A")):
            own = [flag for flag in flags if flag[0] in letters]
            forms = [form for flag in own for form in suffixed(word, affixes["SFX", flag])]
            if forms and (word.islower() or tag == "ADJ"):  # "Frans" is one, and no name
                lexemes.append([(form, word, tag, "") for form in (word, *forms) if form.isalpha()])
    # Of two words with the same inflected form, as "roos" and "ros" with "rozen", one is enough.
    lemmas = {(plural, "NOUN"): singular for singular, plural in _IRREGULAR_PLURALS.items()}
    entries = commonest("nl", lexemes, 30_000)
    for form, lemma, tag, _ in sorted(entries, key=lambda entry: -known[entry[1].lower()]):
        if form == lemma or lemmas.setdefault((form, tag), lemma) == lemma:
            yield form, lemma, tag, ""
    for lemma, plural in _IRREGULAR_PLURALS.items():  # and their compounds, as "raadsleden"
        starts = (word.removesuffix(plural) for word in known if word.endswith(plural))
        fronts = (each for each in starts if not each or (each[3:] and each + lemma in known))
        yield from ((front + plural, front + lemma, "NOUN", "") for front in fronts)
    candidates = infinitives.union(word for word in known if word.endswith(("en", "aan")))
    verbs = conjugations("nl", sorted(candidates))
    found = list(_verbs({verb.infinitive: verb for verb in verbs}, infinitives))
    # "startten" conjugates like "starten", whose past it is.
    pasts = {e[0] for each in found for e in each if "Tense=Past" in e[3] and e[0] != e[1]}
    lookalikes = {past for past in pasts - infinitives if past.endswith(("ten", "den"))}
    yield from commonest("nl", (each for each in found if each[0][1] not in lookalikes), 8_000, 2)


def _verbs(verbs: dict[str, Any], listed: set[str]) -> Iterator[Lexeme]:
    """Those that the word list marks, and the others whose principal parts are in use."""
    known = frequencies("nl")
    for lemma, verb in verbs.items():
        own = _forms(verb)
        kinds = [own] if lemma in listed or all(own[at][0] in known for at in (2, 4, -1)) else []
        for particle in _PARTICLES.split():  # it is separable if its participle is "opgebeld"
            if lemma.startswith(particle) and (base := verbs.get(lemma[len(particle) :])):
                *joined, (last, feats) = [(particle + form, feats) for form, feats in _forms(base)]
                last = last if last in known else last.replace(particle + "ge", particle, 1)
                if last in known and (lemma in listed or joined[2][0] in known):
                    kinds.append([*joined, (last, feats)])
        if not kinds:
            continue
        forms = max(kinds, key=lambda each: known.get(each[-1][0], 0))
        participle = forms[-1][0]
        yield [*verb_lexeme(lemma, forms, AUXILIARIES), (participle, participle, "ADJ", "")] + [
            (form, lemma, "VERB", "VerbForm=Part") for form in (lemma + "d", lemma + "de")
        ]


def _forms(verb: Any) -> list[tuple[str, str]]:
    """The past participle comes last."""
    finite = [(form, "Number=Sing|Tense=Pres") for form in verb.present[:3]]
    finite += [(verb.infinitive, "Number=Plur|Tense=Pres")]
    given = _IRREGULAR_VERBS.get(verb.infinitive, "").split()
    *past, participle = given or (*verb.past, verb.past_participle)
    finite += zip(past, ("Number=Sing|Tense=Past", "Number=Plur|Tense=Past"), strict=True)
    others = [(verb.infinitive, "VerbForm=Inf"), (participle, "VerbForm=Part")]
    forms = [(form, feats + "|VerbForm=Fin") for form, feats in finite] + others
    # It would write "kopiërt" and "eindiigt".
    return [(re.sub("iër(?!en)", "ieer", f).replace("iig", "ig"), feats) for f, feats in forms]
