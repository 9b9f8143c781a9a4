"""A grammar and UD's universal rules, as tables over one model's tags and relation classes."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.wordforms import plain
from rcnnparse.model.inventory import Inventory
from rcnnparse.text.plain import plain_spelling
from rcnnparse.ud import guidelines
from rcnnparse.ud.grammar import Grammar
from rcnnparse.ud.rules import Fault, Mark, Rules, Trait
from rcnnparse.ud.word_flags import cell_marks

_TAG_NUMBERS = {tag: number for number, tag in enumerate(guidelines.TAGS, 1)}
_TRAITS = {
    Trait.RIGHTWARD: guidelines.RIGHTWARD,
    Trait.IS_OBJECT: {"obj"},
    Trait.IS_OBLIQUE: {"obl"},
    Trait.IS_NOMINAL: guidelines.NOMINAL,
    Trait.IS_COPULA: {"cop"},
    Trait.IS_FIXED: {"fixed"},
    Trait.IS_GOESWITH: {"goeswith"},
    Trait.IS_ADVERBIAL: {"advmod"},
    Trait.IS_PUNCTUATION: {"punct"},
    Trait.IS_DETERMINER: {"det"},
    Trait.FITS_POSSESSIVE: guidelines.UNDER_POSSESSIVE,
}
_OTHER_TAG = 1  # the bit of a tag that is missing or not UD's, which goes with any relation
# How alike a misspelling and a known form must be, by difflib's ratio.
_SIMILAR = 0.7
_LONGEST_FORM = 100


class ClosedClass:
    """The words that may be auxiliaries, or copulas. With no lemmas listed, any word may."""

    def __init__(self, forms_by_lemma: Mapping[str, Sequence[str]]) -> None:
        self._lemmas = {*forms_by_lemma, "_"} if forms_by_lemma else None
        self.forms = {
            plain(form): lemma
            for lemma, forms in reversed(list(forms_by_lemma.items()))
            for form in forms
        }

    def __contains__(self, lemma: str) -> bool:
        return self._lemmas is None or lemma in self._lemmas

    def lemma_of(self, word: str) -> str | None:
        """That of the same form, or of one spelled much like it."""
        form = plain(plain_spelling(word).lower())
        if form in self.forms:
            return self.forms[form]
        # Misspellings keep their first letter: "wil" is "will", but "dare" is not "are".
        alike = _most_alike(form[:_LONGEST_FORM], tuple(f for f in self.forms if f[:1] == form[:1]))
        return self.forms[alike[0]] if alike else None


class Checker:
    """`rules` has one class more than the model: `unknown`, for a label that it lacks."""

    def __init__(self, inventory: Inventory, grammar: Grammar) -> None:
        self.grammar = grammar
        self.auxiliaries = ClosedClass(grammar.auxiliaries)
        self.copulas = ClosedClass(grammar.copulas)
        self.unknown = len(inventory.labels)
        labels = (*inventory.labels, "")
        self.relations = [guidelines.relation_of(label) for label in labels]
        self.is_relation = {r: np.array(self.relations) == r for r in ("fixed", "goeswith")}
        refused = {
            relation: guidelines.RELATIONS - guidelines.children_of(relation)
            for relation in {*self.relations} & guidelines.RELATIONS
        }
        rows = {
            head: bytes(child not in refused.get(head, ()) for child in self.relations)
            for head in {*self.relations}
        }
        self.rules = Rules(
            [self._class(label) for label in labels],
            b"".join(map(rows.__getitem__, self.relations)),
            [_TAG_NUMBERS.get(tag, 0) for tag in inventory.columns[0].names],
            {
                "auxiliary": _bits(["AUX"]),
                "nominal": _bits(guidelines.NOMINAL_TAGS),
                "negating": _bits(["ADV", "PART"]),
                "proper": _bits(["PROPN"]),
                "with_typo": _bits(grammar.typo_tags),
            },
            marks_fixed=bool(grammar.external_tags),
            marks_only_fixed=not grammar.loose_external_tags,
        )
        self._lemma_marks = {
            lemma: Mark.MAY_BE_AUXILIARY * (lemma in self.auxiliaries)
            | Mark.MAY_BE_COPULA * (lemma in self.copulas)
            for lemma in ("", "_", *grammar.auxiliaries, *grammar.copulas)
        }

    def marks(self, lemmas: Sequence[str], feats: Sequence[str]) -> Array:
        """What each word's lemma and features tell the rules, as [words]."""
        return cell_marks(list(lemmas), list(feats), self._lemma_marks, _feature_marks)

    def enforces(self, fault: Fault, relation: str) -> bool:
        exempt = self.grammar.exemptions.get(fault.name.lower(), ())
        return relation in guidelines.RELATIONS and relation not in exempt

    def fits(self, tag: str, relation: str) -> bool:
        return tag in guidelines.tags_of(relation) or not self.enforces(Fault.TAG, relation)

    def external_tags(self, upos: str, relation: str) -> list[str]:
        """The values of ExtPos for the head of a fixed expression, the likeliest first."""
        seen = self.grammar.external_tags.get(upos, ())
        fitting = [tag for tag in seen if tag != "PROPN" and self.fits(tag, relation)]
        return sorted(fitting, key=lambda tag: tag != guidelines.USUAL_TAGS.get(relation))

    def _class(self, label: str) -> dict[str, int]:
        relation = guidelines.relation_of(label)
        traits: int = sum(trait for trait, relations in _TRAITS.items() if relation in relations)
        if relation in guidelines.SUBJECTS:
            traits |= Trait.IS_OUTER_SUBJECT if label.endswith(":outer") else Trait.IS_SUBJECT
        tags = _bits(guidelines.tags_of(relation)) | _OTHER_TAG
        rescued = (tag for tag in self.grammar.external_tags if self.external_tags(tag, relation))
        return {
            "traits": traits,
            "tags": tags,
            "fixed_tags": tags & ~_bits(["PROPN"]) | _bits(rescued),
            "enforced": sum(fault for fault in Fault if self.enforces(fault, relation)),
        }


def _bits(tags: Iterable[str]) -> int:
    return sum(1 << _TAG_NUMBERS[tag] for tag in tags if tag in _TAG_NUMBERS)


@lru_cache(maxsize=1024)
def _most_alike(form: str, known: tuple[str, ...]) -> list[str]:
    return get_close_matches(form, known, 1, _SIMILAR)


@lru_cache(maxsize=8192)
def _feature_marks(feats: str) -> int:
    return int(
        _TAG_NUMBERS.get(guidelines.external_tag(feats) or "", 0)
        | Mark.NEGATIVE * ("Polarity=Neg" in feats)
        | Mark.POSSESSIVE * ("Poss=Yes" in feats)
        | Mark.TYPO * ("Typo=Yes" in feats)
    )
