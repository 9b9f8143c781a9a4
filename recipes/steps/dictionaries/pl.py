"""Polish, from the Grammatical Dictionary of Polish (SGJP) in Morfeusz."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice, product

from recipes.steps.dictionaries.sources import Entry, cell, frequencies

WORDS = 200_000  # the commonest, whose lexemes are listed
AUXILIARIES = "być", "bywać", "zostać", "zostawać"
_FINITE = "VerbForm=Fin|Voice=Act"
KINDS = {
    "subst": ("NOUN", ""),
    "ger": ("NOUN", "VerbForm=Vnoun"),
    "adj": ("ADJ", ""),
    "pact": ("ADJ", "VerbForm=Part|Voice=Act"),
    "ppas": ("ADJ", "VerbForm=Part|Voice=Pass"),
    "adv": ("ADV", ""),
    "fin": ("VERB", f"Mood=Ind|{_FINITE}"),
    "bedzie": ("VERB", "Mood=Ind|Tense=Fut|VerbForm=Fin"),
    "praet": ("VERB", f"Mood=Ind|Tense=Past|{_FINITE}"),
    "impt": ("VERB", f"Mood=Imp|{_FINITE}"),
    "imps": ("VERB", f"Mood=Ind|Person=0|Tense=Past|{_FINITE}"),
    "inf": ("VERB", "VerbForm=Inf|Voice=Act"),
    "pcon": ("VERB", "Tense=Pres|VerbForm=Conv|Voice=Act"),
    "pant": ("VERB", "Tense=Past|VerbForm=Conv|Voice=Act"),
    "winien": ("VERB", f"Mood=Ind|Tense=Pres|VerbType=Mod|{_FINITE}"),
    "aglt": ("AUX", ""),
    "ppron12": ("PRON", "PronType=Prs"),
    "ppron3": ("PRON", "PronType=Prs"),
    "siebie": ("PRON", "PronType=Prs|Reflex=Yes"),
    "num": ("NUM", "NumForm=Word"),
    "prep": ("ADP", ""),
}
# SGJP files these under the words that they decline like. In UD they are pronouns or determiners.
_POSSESSIVE = "Poss=Yes|PronType=Prs"
PRONOMINAL = {
    lemma: features
    for features, lemmas in {
        "PronType=Dem": "ten tamten taki ów tenże tyle to",
        "PronType=Ind": "jakiś któryś czyjś pewien niektóry jakikolwiek którykolwiek kilka wiele "
        "kilkanaście kilkadziesiąt kilkaset parę oba niewiele ktoś coś ktokolwiek cokolwiek",
        "PronType=Neg": "żaden nikt nic",
        "PronType=Tot": "każdy wszystek wszelki wszystko",
        "": "który jaki czyj ile kto co",  # relative or interrogative, as the sentence has it
        f"{_POSSESSIVE}|Reflex=Yes": "swój",
        f"{_POSSESSIVE}|Number[psor]=Sing|Person=1": "mój",
        f"{_POSSESSIVE}|Number[psor]=Sing|Person=2": "twój",
        f"{_POSSESSIVE}|Number[psor]=Plur|Person=1": "nasz",
        f"{_POSSESSIVE}|Number[psor]=Plur|Person=2": "wasz",
    }.items()
    for lemma in lemmas.split()
}
FEATURES = {
    **{case: f"Case={case.title()}" for case in ("nom", "gen", "dat", "acc", "loc", "voc")},
    "inst": "Case=Ins", "sg": "Number=Sing", "pl": "Number=Plur", "f": "Gender=Fem",
    "n": "Gender=Neut", "m1": "Animacy=Hum|Gender=Masc", "m2": "Animacy=Nhum|Gender=Masc",
    "m3": "Animacy=Inan|Gender=Masc", "pri": "Person=1", "sec": "Person=2", "ter": "Person=3",
    "perf": "Aspect=Perf", "imperf": "Aspect=Imp", "pos": "Degree=Pos", "com": "Degree=Cmp",
    "sup": "Degree=Sup", "aff": "Polarity=Pos", "neg": "Polarity=Neg", "ptan": "Number=Ptan",
}  # fmt: skip
_PLACE = "nazwa_geograficzna"
_RARE = {"daw.", "przest.", "arch.", "gwar.", "rzad.", "daw._dziś_gwar."}
_RIVALRY = 100  # times as common as a lemma, another takes the forms that they share


def entries() -> Iterator[Entry]:
    """Without readings such as "pliki" of "plika", which is far rarer than "plik"."""
    found, known = list(_all_entries()), frequencies("pl")
    lemmas = defaultdict(set)
    for form, lemma, _, _ in found:
        lemmas[form.lower()].add(lemma.lower())
    weights: defaultdict[str, float] = defaultdict(float)
    for form, own in lemmas.items():  # a shared form counts only for the lemma that it spells
        weights[min(own) if len(own) == 1 else form] += known.get(form, 0)
    for form, lemma, upos, feats in found:
        if max(weights[each] for each in lemmas[form.lower()]) <= _RIVALRY * weights[lemma.lower()]:
            yield form, lemma, upos, feats


def _all_entries() -> Iterator[Entry]:
    import morfeusz2

    morfeusz = morfeusz2.Morfeusz()
    wanted, place_names = defaultdict(set), set()
    for word in islice(frequencies("pl"), WORDS):
        # In lower case, a name is found only if it is no other word too, as "Poznaniu" is.
        names = morfeusz.analyse(word.title())
        analyses = morfeusz.analyse(word)
        if any(_PLACE in each[2][3] for each in names):
            place_names.add(word.title())
            analyses += names  # a surname such as "Nowak" too, or the place would take its forms
        for _, _, (form, lexeme, tag, _, labels) in analyses:
            is_rare = _RARE.intersection(",".join(labels).split(","))
            is_whole = form.lower() == word and word.isalpha()
            if is_whole and tag.split(":")[0] in KINDS and not is_rare:
                wanted[lexeme].add(_block(tag))
    for lexeme, blocks in wanted.items():
        lemma = lexeme.partition(":")[0]
        for form, own, tag, kinds, _ in morfeusz.generate(lexeme):
            # "Krakowie" is in Kraków, though it could be several men called Krak.
            if form in place_names and _PLACE not in kinds and ":pl:" in tag:
                continue
            if own == lexeme and tag.split(":")[0] in KINDS and _block(tag) in blocks:
                yield from ((form, lemma, *pair) for pair in _readings(lemma, tag))


def _readings(lemma: str, tag: str) -> Iterable[tuple[str, str]]:
    """Each UPOS with each cell."""
    upos, cells = KINDS[tag.split(":")[0]][0], _cells(tag)
    if lemma in PRONOMINAL and upos in ("NOUN", "ADJ", "NUM"):
        bare = (re.sub(r"(Degree|NumForm)=\w+", "", each) for each in cells)
        upos = "PRON" if upos == "NOUN" else "DET"
        return ((upos, cell(each, PRONOMINAL[lemma])) for each in bare)
    if upos == "VERB" and lemma in AUXILIARIES:
        return product([upos, "AUX"], cells)
    return product(["PROPN" if upos == "NOUN" and lemma[0].isupper() else upos], cells)


def _block(tag: str) -> tuple[str, ...]:
    """A part of a paradigm that is listed only if one of its forms is common."""
    return tuple(
        each for each in tag.split(":") if each in ("ger", "pact", "ppas", "neg", "com", "sup")
    )


@cache
def _cells(tag: str) -> list[str]:
    """A tag such as "subst:sg:nom.acc:m3" stands for several."""
    kind, *fields = (tag.replace(":pl:", ":ptan:") if tag.endswith(":pt") else tag).split(":")
    cells = []
    for values in product(*(field.split(".") for field in fields)):
        tense = ("Tense=Fut" if "perf" in values else "Tense=Pres") if kind == "fin" else ""
        if "voc" not in values or kind == "subst":
            cells.append(cell(KINDS[kind][1], tense, *(FEATURES.get(each, "") for each in values)))
    return [""] if kind in ("adv", "prep") else cells
