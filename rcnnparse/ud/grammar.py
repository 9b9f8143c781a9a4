"""What a Universal Dependencies treebank allows, beyond UD's universal rules and against them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, lru_cache

from rcnnparse.decoders.wordforms import plain
from rcnnparse.text.plain import plain_spelling
from rcnnparse.ud import guidelines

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


@dataclass(frozen=True)
class Grammar:
    """Relations are named without their subtypes."""

    # The universal rules that the treebank does not obey, and for which relations.
    exemptions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Lemmas with their lower-cased forms, the commonest first. Empty if any word may be one.
    auxiliaries: Mapping[str, Sequence[str]] = field(default_factory=dict)
    copulas: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # For each UPOS, the values of ExtPos that it has had, the commonest first.
    external_tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whether ExtPos also stands on words that head no fixed expression.
    loose_external_tags: bool = False
    # The UPOS tags that have had Typo=Yes. Empty if the head of `goeswith` need not have it.
    typo_tags: Sequence[str] = ()

    def __post_init__(self) -> None:
        tables = (self.exemptions, self.auxiliaries, self.copulas, self.external_tags)
        lists = [self.typo_tags, *(names for table in tables for names in table.values())]
        if not all(isinstance(name, str) for names in lists for name in names):
            raise ValueError("the grammar holds something that is not text")

    @cached_property
    def auxiliary_words(self) -> ClosedClass:
        return ClosedClass(self.auxiliaries)

    @cached_property
    def copula_words(self) -> ClosedClass:
        return ClosedClass(self.copulas)

    def enforces(self, rule: str, relation: str) -> bool:
        """`rule` is the name of a `Fault`, in lower case."""
        return relation in guidelines.RELATIONS and relation not in self.exemptions.get(rule, ())

    def fits(self, tag: str, relation: str) -> bool:
        return tag in guidelines.tags_of(relation) or not self.enforces("tag", relation)

    def external_tags_of(self, upos: str, relation: str) -> list[str]:
        """The values of ExtPos for the head of a fixed expression, the likeliest first."""
        seen = self.external_tags.get(upos, ())
        fitting = [tag for tag in seen if tag != "PROPN" and self.fits(tag, relation)]
        return sorted(fitting, key=lambda tag: tag != guidelines.USUAL_TAGS.get(relation))


@lru_cache(maxsize=1024)
def _most_alike(form: str, known: tuple[str, ...]) -> list[str]:
    return get_close_matches(form, known, 1, _SIMILAR)
