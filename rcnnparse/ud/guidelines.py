"""What the guidelines of Universal Dependencies, version 2, say of tags and relations."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


TAGS = (
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN",
    "PUNCT", "SCONJ", "SYM", "VERB", "X",
)  # fmt: skip
RELATIONS = _names(
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse "
    "dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan "
    "parataxis punct reparandum root vocative xcomp"
)

RIGHTWARD = _names("appos conj fixed flat goeswith")
SUBJECTS = _names("csubj nsubj")
# A noun with one of these relations heads no clause, unless it has a copula or a subject.
NOMINAL = _names("dislocated expl iobj nmod nsubj obj obl vocative")
NOMINAL_TAGS = _names("NOUN PRON PROPN")
# A determiner that is possessive may have these children too.
UNDER_POSSESSIVE = _names("acl appos nmod")

# What an expression with one of these relations usually acts as.
USUAL_TAGS = {"advmod": "ADV", "case": "ADP", "cc": "CCONJ", "det": "DET", "mark": "SCONJ"}

_WORD_TAGS = frozenset(TAGS) - {"PUNCT"}
_TAGS_OF = {
    "advmod": _names("ADJ ADV CCONJ DET PART SYM"),
    "aux": _names("AUX"),
    "case": _names("ADP ADV CCONJ INTJ NOUN PART SCONJ SYM VERB X"),
    "cc": _names("ADP ADV CCONJ PART SCONJ SYM X"),
    "cop": _names("AUX DET PRON SYM"),
    "det": _names("DET PRON"),
    "expl": _names("DET PART PRON"),
    "fixed": _WORD_TAGS - {"PROPN"},
    "goeswith": _names("X"),
    "mark": _names("ADP ADV CCONJ PART SCONJ SYM VERB X"),
    "nummod": _names("NOUN NUM SYM"),
    "punct": _names("PUNCT"),
    "root": frozenset(TAGS),
}

# Function words are leaves, but for what may join, mend or set off any word.
_UNDER_ANY = _names("conj goeswith punct reparandum")
_UNDER_CONJUNCTION = _UNDER_ANY | {"fixed"}
_UNDER_AUXILIARY = _UNDER_CONJUNCTION | {"cc"}
_UNDER_MARKER = _UNDER_AUXILIARY | {"advmod", "obl"}
_CHILDREN_OF = {
    "aux": _UNDER_AUXILIARY,
    "case": _UNDER_MARKER,
    "cc": _UNDER_CONJUNCTION,
    "clf": _UNDER_MARKER,
    "cop": _UNDER_AUXILIARY,
    "det": _UNDER_MARKER | _names("case clf compound det discourse flat parataxis"),
    "fixed": _UNDER_ANY,
    "goeswith": _names(""),
    "mark": _UNDER_MARKER,
    "punct": _names("punct"),
}
# What may stand in for an elided predicate, and so have orphans.
_PROMOTED = _names("acl advcl ccomp conj csubj parataxis reparandum root")


def relation_of(label: str) -> str:
    """The label without its subtype."""
    return label.partition(":")[0]


def tags_of(relation: str) -> frozenset[str]:
    """The tags that a word with this relation may have."""
    return _TAGS_OF.get(relation, _WORD_TAGS)


def refused_children(relation: str) -> frozenset[str]:
    """The relations that no child of a word with this relation may have."""
    if relation in _CHILDREN_OF:
        return RELATIONS - _CHILDREN_OF[relation]
    return _names("orphan" if relation in RELATIONS - _PROMOTED else "")


def external_tag(feats: str) -> str | None:
    """The value of ExtPos: the tag that a whole expression acts as, in place of its head's."""
    return feats.partition("ExtPos=")[2].partition("|")[0] or None


def with_feature(feats: str, name: str, value: str | None) -> str:
    """The FEATS cell with one feature set, or taken out."""
    items = [item for item in feats.split("|") if item.partition("=")[0] not in (name, "_")]
    items += [f"{name}={value}"] if value else []
    return "|".join(sorted(items, key=str.lower)) or "_"
