"""Brings an older release, or a treebank that lacks subtypes, to the bundled models' conventions.

de  Relative clauses are `acl:relcl`.
it  Passives, relative clauses, names and determiners have the subtypes of ISDT.
ja  Lemmas are UniDic's.
no  The relative "som" is an SCONJ and a `mark`.
ru  Of a word that is wrongly split, the first part has Typo=Yes, and the rest are X.
sv  The articles "den" and "de" have the lemma "den".
zh  Words that are a `mark` are SCONJ.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from rcnnparse.ud.guidelines import with_feature

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, LABEL = range(8)
Words = list[list[str]]  # a sentence's, each as its ten cells
_UNACCUSATIVE = """
accadere andare apparire arrivare aumentare avvenire bastare cadere cambiare capitare cominciare
costare crescere crollare diminuire divenire diventare durare emergere entrare esistere esplodere
essere evadere finire fuggire giungere iniziare insorgere intervenire mancare morire nascere parere
partire passare pervenire piacere restare rientrare rimanere risultare ritornare riuscire salire
scadere scappare scendere scomparire scoppiare sembrare servire sfuggire sorgere sparire stare
succedere tornare uscire venire
""".split()  # noqa: SIM905


def _mark_relative_clauses(words: Words, is_relative: Callable[[list[str]], bool]) -> None:
    """The relative word stands in the clause's first phrase, perhaps after a preposition."""
    heads = {word[ID]: word[HEAD] for word in words}

    def is_under(word: str, top: str) -> bool:
        return word == top or (word in heads and is_under(heads[word], top))

    for clause in (word for word in words if word[LABEL] == "acl"):
        own = (word for word in words if is_under(word[ID], clause[ID]))
        first = next((w for w in own if not _may_lead(w)), clause)
        if is_relative(first):
            clause[LABEL] = "acl:relcl"


def _may_lead(word: list[str]) -> bool:
    is_italian_article = word[LEMMA] == "il"  # as in "il quale"
    return word[UPOS] in ("PUNCT", "ADP", "CCONJ") or is_italian_article


def german(words: Words) -> None:
    def is_relative(word: list[str]) -> bool:
        is_adverb = word[FORM] in ("wo", "woher", "wohin")
        return word[XPOS] in ("PRELS", "PRELAT") or "Rel" in word[FEATS] or is_adverb

    _mark_relative_clauses(words, is_relative)


def italian(words: Words) -> None:
    _mark_relative_clauses(
        words, lambda word: "Rel" in word[FEATS] or word[FORM] in ("dove", "ove")
    )
    for word in words:
        children = [child for child in words if child[HEAD] == word[ID]]
        if word[LABEL] == "det" and "Poss=Yes" in word[FEATS]:
            word[LABEL] = "det:poss"
        elif word[LABEL] == "flat" and word[UPOS] == "PROPN":
            word[LABEL] = "flat:name"
        determiners = [child for child in children if child[LABEL].startswith("det")]
        if len(determiners) > 1 and determiners[0][LEMMA] in ("tutto", "entrambi"):
            determiners[0][LABEL] = "det:predet"
        if "VerbForm=Part" in word[FEATS]:
            _mark_italian_passive(word, children, words)


def _mark_italian_passive(verb: list[str], children: Words, words: Words) -> None:
    """With "essere", a participle is also the perfect of a reflexive or unaccusative verb."""
    auxiliaries = [child for child in children if child[LABEL] == "aux"]
    last = auxiliaries[-1][LEMMA] if auxiliaries else None
    is_perfect = verb[LEMMA] in _UNACCUSATIVE or any(c[LABEL] in ("expl", "obj") for c in children)
    if is_passive := last in ("venire", "andare") or (last == "essere" and not is_perfect):
        auxiliaries[-1][LABEL] = "aux:pass"
    is_agentive = is_passive or not (auxiliaries or is_perfect)
    agents = {child[HEAD] for child in words if child[LEMMA] == "da"}
    for child in children:
        if is_passive and child[LABEL] in ("nsubj", "csubj"):
            child[LABEL] += ":pass"
        elif child[LABEL] == "obl" and child[ID] in agents and is_agentive:
            child[LABEL] = "obl:agent"


@cache
def _unidic() -> Any:
    import fugashi

    return fugashi.Tagger()


def japanese(words: Words) -> None:
    lemmas, start = {}, 0
    for token in _unidic()("".join(word[FORM] for word in words)):
        start += len(token.white_space)
        lemmas[start, token.surface] = (token.feature.lemma or "").partition("-")[0]
        start += len(token.surface)
    start = 0
    for word in words:
        if word[UPOS] not in ("PROPN", "NUM", "PUNCT", "SYM"):
            word[LEMMA] = lemmas.get((start, word[FORM])) or word[LEMMA]
        start += len(word[FORM])


def norwegian(words: Words) -> None:
    for word in words:
        if word[FORM].lower() == "som" and word[UPOS] == "PRON":
            word[UPOS], word[FEATS], word[LABEL] = "SCONJ", "_", "mark"


def russian(words: Words) -> None:
    for part in (word for word in words if word[LABEL] == "goeswith"):
        first = words[int(part[HEAD]) - 1]
        first[FEATS] = with_feature(first[FEATS], "Typo", "Yes")
        part[LEMMA], part[UPOS], part[FEATS] = "_", "X", "_"


def swedish(words: Words) -> None:
    for word in words:
        if word[FORM].lower() in ("den", "det", "de") and word[LEMMA] == "en":
            word[LEMMA] = "de" if word[FORM].lower() == "de" else "den"


def chinese(words: Words) -> None:
    for word in words:
        if word[UPOS] in ("ADV", "PART") and word[LABEL].startswith("mark"):
            word[UPOS] = "SCONJ"


UPDATES: dict[str, Callable[[Words], None]] = {
    "de": german,
    "it": italian,
    "ja": japanese,
    "no": norwegian,
    "ru": russian,
    "sv": swedish,
    "zh": chinese,
}


def updated(language: str, text: str) -> str:
    """A CoNLL-U file's text."""
    sentences = []
    for sentence in text.strip("\n").split("\n\n"):
        lines = [line.split("\t") for line in sentence.split("\n")]
        UPDATES[language]([cells for cells in lines if cells[ID].isdigit()])
        sentences.append("\n".join(map("\t".join, lines)) + "\n\n")
    return "".join(sentences)
