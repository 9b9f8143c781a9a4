"""A second opinion on the lemmas of unknown words, from simplemma's dictionaries.

They have no tags, and conventions of their own. So they mostly vote among the model's own rules.
"""

from functools import lru_cache

from rcnnparse.arrays import Array
from rcnnparse.decoders.choices import Choices
from rcnnparse.extras import require
from rcnnparse.morphology.conventions import NO_CONVENTIONS, Conventions
from rcnnparse.morphology.lemmas import Forms, Lemmatiser, main_tag

# On the perceptron's scale, for a rule that makes simplemma's lemma, and one that it has at all.
SUGGESTED, LISTED = 300, 100
_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}


def simplemma_code(language: str) -> str | None:
    """Its name for the language, if it has a dictionary of it."""
    module = require("simplemma.strategies.dictionaries.dictionary_factory", "accurate", "Lemmas")
    code = _CODES.get(language, language)
    return code if code in module.SUPPORTED_LANGUAGES else None


class Simplemma:
    def __init__(self, code: str, conventions: Conventions = NO_CONVENTIONS) -> None:
        strategies = require("simplemma.strategies", "accurate", "This model")
        # This kind keeps a dictionary packed, in a few tens of megabytes.
        packed = strategies.dictionaries.LOW_MEMORY_DICTIONARY_FACTORY
        lookup = strategies.DictionaryLookupStrategy(packed)

        def lemma_of(form: str) -> str:
            lemma = lookup.get_lemma(conventions.written_case(form), code)
            return conventions.simple_case(lemma or "")

        self.lemma_of = lru_cache(1 << 16)(lemma_of)

    def vote(
        self, lemmatiser: Lemmatiser, forms: Forms, tags: Array, unknown: list[int],
        choices: Choices, priors: Array,
    ) -> dict[int, str]:  # fmt: skip
        """Adds to the `priors` of the unknown words' choices. Returns, by word, the lemmas that
        should replace them all: if no rule makes a word of the language, or none makes a lemma
        of the word's tag, as simplemma's is."""
        replacements = {}
        for word in unknown:
            own, form = slice(*choices.starts[word : word + 2]), forms.plain[word]
            rules, suggestion = choices.classes[own], self.lemma_of(form)
            made = [each.lower() for each in lemmatiser.apply(Forms([form] * len(rules)), rules)]
            votes = [
                SUGGESTED * (lemma == suggestion.lower())
                or LISTED * (self.lemma_of(lemma).lower() == lemma)
                for lemma in made
            ]
            priors[own] += votes
            if suggestion and SUGGESTED not in votes:
                tag = main_tag(*tags[word])
                is_lemma = [lemmatiser.is_lemma(each, tag) for each in (suggestion.lower(), *made)]
                if not any(votes) or (is_lemma[0] and not any(is_lemma[1:])):
                    replacements[word] = suggestion
        return replacements
