"""Learn a tokenizer from a treebank."""

import random
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from rcnnparse.arrays import Array, Tensors, grouped
from rcnnparse.lang.codes import language_code
from rcnnparse.sentence import Sentence
from rcnnparse.text.cleanup.hyphenation import word_list
from rcnnparse.text.tokenization import multiwords, segmenter, sentence_ends
from rcnnparse.text.tokenization.classifier import Classifier
from rcnnparse.text.tokenization.multiwords import Expander
from rcnnparse.text.tokenization.tokens import Tokens
from rcnnparse.text.tokenization.trained import variants_of
from rcnnparse.text.tokenization.whole_tokens import finder
from rcnnparse.text.tokenizer import Tokenizer, rule_tokenizer
from rcnnparse.training.tokenizer import counts
from rcnnparse.training.tokenizer.corpus import Spacing, Written, passages, retyped
from rcnnparse.training.tokenizer.fitting import UNIT, fit

_MOST_DEV_TOKENS = 30_000
_SAMPLE_TOKENS = 4_000  # by which a further treebank is judged
_PASSAGE = 12  # sentences, at most, so that training also sees texts start and end
_THRESHOLDS = [0, UNIT // 2, -UNIT // 2, UNIT]
_GAIN = 1.0  # in F1 on dev, which is often small, for a threshold other than the first
# Treebanks run headings and posts into their prose, where users' text has line breaks. So an end
# with no final mark must be surer.
_CAUTION = UNIT
_PROSE = 0.75  # the share of its sentences, at least, that end in a final mark
_INVISIBLE = re.compile(r"[\x01-\x1f\x7f-\x9f\u200b\ufeff]")

Scores = dict[str, float]
Settings = Mapping[str, Any]


class Budget(NamedTuple):
    """How many weights each classifier may have, and how many words are kept for line ends."""

    joins: int
    multiwords: int
    ends: int
    words: int
    tokens: int = 400_000  # to learn from: more would add time and size, and next to no accuracy


FULL = Budget(150_000, 100_000, 40_000, 80_000)
SMALL = Budget(25_000, 10_000, 5_000, 0, 200_000)  # for each of many languages in one file


def train_tokenizer(
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    language: str | None,
    seed: int,
    more_words: Sequence[str] = (),
    budget: Budget = FULL,
    further: Sequence[Sequence[Sentence]] = (),
) -> tuple[Tokenizer | None, Scores]:
    """The tokenizer, if the treebank gives one, and its F1 on dev for `words` and `sentences`.

    Both are percentages. They are missing if dev is empty or does not tell how it was written.
    `more_words` of the language, commonest first, help to join words across a line end. They help
    to find the words too, in a script with no spaces or where most multiword tokens are rare.
    Each of the `further` treebanks is learnt from as well, if it has the conventions of `train`.
    """
    code = language and language_code(language)
    written, rules = _written(train, code, budget.tokens), rule_tokenizer(code)
    if not written:
        return None, {}
    spacing = Spacing.of(written)
    if not spacing.is_known or (rules and spacing.touching < 0.01):
        return rules, {}
    held_out = list(passages([spacing.as_read(s) for s in _written(dev, code, _MOST_DEV_TOKENS)]))
    learner = _Learner(code, spacing, held_out, more_words, budget, seed)
    if further and (room := budget.tokens - sum(len(s.tokens) for s in written)) > 0:
        written = _distinct(written + learner.compatible(written, further, room))
    candidates = [learner.trained(written)]
    if rules:
        candidates = [*learner.with_rules(rules, written), *candidates]
    if not held_out:
        return candidates[0], {}
    scored = [(tokenizer, score(tokenizer, held_out)) for tokenizer in candidates]
    # A wrong word costs the parser far more than its share of wrong sentences does.
    return max(scored, key=lambda pair: 8 * pair[1]["words"] + pair[1]["sentences"])


def score(tokenizer: Tokenizer, texts: Sequence[Tokens]) -> Scores:
    """F1 for words and sentences. A word with no place of its own is known by its token's."""
    tallies = {"words": [0, 0], "sentences": [0, 0]}
    for passage in texts:
        tokens = tokenizer.tokenize(passage.text)
        for name, units_of in (("words", _words), ("sentences", _sentences)):
            gold, found = units_of(passage), units_of(tokens)
            tallies[name][0] += 2 * (gold & found).total()
            tallies[name][1] += gold.total() + found.total()
    return {name: round(100 * right / total, 2) for name, (right, total) in tallies.items()}


def _words(tokens: Tokens) -> Counter[Any]:
    found: list[Any] = []
    for start, end in tokens.spans():
        if not (words := tokens.words.get(start)):
            found.append((start, end))
        elif sum(map(len, words)) == end - start:
            found += set(pairwise(accumulate(map(len, words), initial=start)))
        else:
            found += [(start, word.lower()) for word in words]
    return Counter(found)


def _sentences(tokens: Tokens) -> Counter[Any]:
    return Counter(pairwise([0, *_sentence_ends(tokens)]))


def _sentence_ends(tokens: Tokens) -> list[int]:
    spans = tokens.spans()
    return [*(spans[index - 1][1] for index, _ in tokens.sentence_starts()[1:]), len(tokens.text)]


def _sample(sentences: Sequence[Sentence], most: float) -> Sequence[Sentence]:
    """All the sentences, or about so many tokens in stretches from all over the treebank."""
    share = most / max(1, sum(map(len, sentences)))
    return [sentence for index, sentence in enumerate(sentences) if index % 200 < 200 * share]


def _written(sentences: Sequence[Sentence], language: str | None, most: float) -> list[Written]:
    found = [written for written in map(Written.of, _sample(sentences, most)) if written.tokens]
    variants = variants_of(language)
    return [written.translated(variants) for written in found] if variants else found


def _distinct(sentences: list[Written]) -> list[Written]:
    """A copy in another fold would make every word seem known. Copies may differ in a few marks."""
    keys = ((len(s.tokens), *(token.form for token in s.tokens[:4])) for s in sentences)
    return list(dict(zip(keys, sentences, strict=True)).values())


@dataclass(frozen=True)
class _Learner:
    language: str | None
    spacing: Spacing
    held_out: list[Tokens]
    more_words: Sequence[str]
    budget: Budget
    seed: int

    def compatible(
        self, written: list[Written], further: Sequence[Sequence[Sentence]], most: int
    ) -> list[Written]:
        """From the treebanks of prose that a tokenizer of `written` splits about as well as dev."""
        first = self.trained(written)
        errors = 100 - score(first, self.held_out)["words"] if self.held_out else 0
        chosen: list[Sentence] = []
        for treebank in further:
            sample = _written(treebank, self.language, _SAMPLE_TOKENS)
            if sample and (found := Spacing.of(sample)).touching > 0.01 and found.marked > _PROSE:
                scores = score(first, list(passages([self.spacing.as_read(s) for s in sample])))
                if 100 - scores["words"] < 1.5 * errors + 0.7:
                    chosen += treebank
        return _written(chosen, self.language, most)

    def with_rules(self, rules: Tokenizer, written: list[Written]) -> list[Tokenizer]:
        """The language's tokenizer of rules, without and with trained sentence ends."""
        generator, words = random.Random(self.seed), self._words(written)
        texts = passages([self.spacing.varied(s, generator) for s in written], _PASSAGE, True)
        tensors = self._ends(list(texts), rules.core.judged) | words
        # The rules leave to a model only what is rare in edited text, where eagerness would harm.
        cautious = [threshold for threshold in _THRESHOLDS if threshold >= 0]
        return [Tokenizer(rules.settings, words), self._tuned(rules.settings, tensors, cautious)]

    def trained(self, written: list[Written]) -> Tokenizer:
        generator, language, seed = random.Random(self.seed), self.language, self.seed
        varied = [retyped(self.spacing.varied(s, generator), generator) for s in written]
        texts = list(passages(varied, _PASSAGE))
        keeps_invisible = any(_INVISIBLE.search(passage.text) for passage in texts + self.held_out)
        tensors = {"habits": counts.joins_in_doubt(texts), **self._words(written)}
        wholes = counts.kept_whole(texts + self.held_out, language)
        atomiser = segmenter.Atomiser(tensors["habits"], finder(wholes, language), keeps_invisible)
        atoms = [atomiser.atoms(passage.text) for passage in texts]
        for passage, text in zip(texts, atoms, strict=True):
            text.mark_ends({end for _, end in passage.spans()})
        words = self.more_words if self.spacing.is_unspaced_script else ()
        listed = [segmenter.word_key(atomiser.atoms(word)) for word in words]
        most, fewest = self.budget.joins, 1 if tensors["habits"].size else self._fewest(texts)
        joins = fit(atoms, segmenter.observe, segmenter.add_examples, seed, most, fewest, listed)
        classifier = Classifier(joins)

        def judged(text: str) -> Tokens:
            tokens = segmenter.segment(atomiser.atoms(text), classifier)
            sentence_ends.suggest(tokens)
            return tokens

        tensors |= grouped("joins", joins) | self._ends(texts, judged)
        splits_by_rules = counts.follows_rules(texts, language)
        # Rules find the unseen ones, where edits would also split words that look like them.
        if edits := counts.multiword_edits(texts, not splits_by_rules):
            expander, most = Expander(edits), self.budget.multiwords
            listed = list(
                map(multiwords.word_key, self.more_words if _is_open_class(texts) else ())
            )
            fitted = fit(texts, expander.observe, expander.add_examples, seed, most, listed=listed)
            tensors |= grouped("multiwords", fitted)
        settings = counts.line_cues(written) | {
            "kind": "trained",
            "language": language,
            "wholes": wholes,
            "multiwords": edits,
            "keeps_invisible": keeps_invisible,
            "keeps_stops": counts.has_stops(written),
            "caution": _CAUTION * (self.spacing.marked > _PROSE),
            "is_punctuated": self.spacing.marked > 0.25,
            "trusts_stops": True,
            "splits_by_rules": splits_by_rules,
            "folds_variants": bool(variants_of(language)),
        }
        return self._tuned(settings, tensors, _THRESHOLDS)

    def _fewest(self, texts: list[Tokens]) -> int:
        """How often a word must occur to be counted. A small budget has no room for rare ones."""
        return 1 if self.budget.words else 1 + sum(map(len, texts)) // 60_000

    def _words(self, written: list[Written]) -> dict[str, Array]:
        texts, most = (passage.text for passage in passages(written)), self.budget.words
        return {"words": word_list(texts, self.more_words, most)} if most else {}

    def _ends(self, texts: list[Tokens], judged: Callable[[str], Tokens]) -> dict[str, Array]:
        tokens = [judged(passage.text) for passage in texts]
        for passage, text in zip(texts, tokens, strict=True):
            text.mark_ends(set(_sentence_ends(passage)))
        observe, add_examples = sentence_ends.observe, sentence_ends.add_examples
        most, fewest = self.budget.ends, self._fewest(tokens) + 1
        return grouped("ends", fit(tokens, observe, add_examples, self.seed, most, fewest))

    def _tuned(self, settings: Settings, tensors: Tensors, thresholds: list[int]) -> Tokenizer:
        """With the threshold for sentence ends that is best on dev, or the first."""
        options = [Tokenizer({**settings, "threshold": value}, tensors) for value in thresholds]
        if not self.held_out:
            return options[0]
        first, *others = (score(option, self.held_out)["sentences"] for option in options)
        return options[int(np.argmax([first + _GAIN, *others]))]


def _is_open_class(texts: list[Tokens]) -> bool:
    """Whether many tokens have several words and are rare, as Hebrew's prefixes make them."""
    kinds = {words for passage in texts for words in passage.words.values()}
    return len(kinds) > 0.05 * sum(map(len, texts))
