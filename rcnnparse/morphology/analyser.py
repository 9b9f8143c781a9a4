"""Features and lemmas. The tags narrow each word's choices, and a perceptron picks among them.

It reads the word's place in the tree. A context network's scores join the perceptron's.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rcnnparse.arrays import Array, Tensors
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.choices import Choices, Chooser
from rcnnparse.decoders.clauses import Clauses
from rcnnparse.decoders.weights import Weights
from rcnnparse.lang.loader import lists
from rcnnparse.morphology.agreement import Agreement
from rcnnparse.morphology.conventions import Compounds, Conventions
from rcnnparse.morphology.dictionary import Dictionary
from rcnnparse.morphology.features import CellLists, feature_chooser
from rcnnparse.morphology.imperatives import MOOD, Imperatives
from rcnnparse.morphology.lemmas import Forms, Lemmatiser
from rcnnparse.morphology.simplemma_lookup import Simplemma
from rcnnparse.morphology.speller import Speller
from rcnnparse.personal import is_personal
from rcnnparse.rerank.networks import Network
from rcnnparse.sentence import Sentence

if TYPE_CHECKING:
    from rcnnparse.formats.reading.wordlists import Lexicon

LemmaRule = tuple[str, str, str, str, int]  # the fields of a `lemmas.Rule`

# On the perceptron's scale: the network's scores, and the most that they count against the tree.
NETWORK_WEIGHTS = {"feats": np.float32(30), "lemma": np.float32(15)}
MOST_LEAD = 30
# For a network that has learnt from far more than the perceptrons: a factor, and the most.
TRUSTED = 1.5, 1000
# A form has one lemma within each group, and a small treebank may show it with just one tag.
KINDRED_TAGS = ("AUX", "VERB"), ("DET", "PRON", "NUM")


class Columns(NamedTuple):
    """An entry for each word, or None for a column that the model does not predict."""

    lemmas: list[str] | None = None
    feats: list[str] | None = None


class Morphology:
    """`classes` lists, for each output that the treebank has, what its numbers stand for: "feats"
    are whole FEATS cells, and "lemma" are rules.

    A tensor's name starts with its reader: `feats_` (`CellLists`), `lemma_`, `dictionary_`,
    `speller_` or `compounds_` (a `Speller` too). Each of the others may be missing:

    - `roles` is for `Clauses`. Without it, the choosers were trained without trees.
    - `conventions` is the JSON of the lemmas' `Conventions`.
    - `agreement` is for `Agreement`, and `needs_subjects` for the imperatives.
    - `library` spells the language's code in simplemma, which is asked about unknown words.
    - With `lemma_by_ending`, a word that is unknown with its tag goes by its ending alone, and a
      known one may have the capital of a title.
    - With `trusts_network`, the network's scores count as TRUSTED says.
    """

    lexicon: Lexicon | None = None

    def __init__(
        self, classes: Mapping[str, Any], tensors: Tensors, choosers: Mapping[str, Chooser]
    ) -> None:
        if "lemma" in classes:
            classes = {**classes, "lemma": _without_personal(classes["lemma"])}
        if "roles" in tensors and "feats" in choosers:
            factored = feature_chooser(classes["feats"], choosers["feats"].weights)
            choosers = {**choosers, "feats": factored}
        self.classes, self.tensors, self.choosers = classes, tensors, choosers

    def with_lexicon(self, lexicon: Lexicon) -> Morphology:
        """The same, but that the user's lemmas come first. They are never saved."""
        other = copy(self)
        other.lexicon = lexicon
        return other

    def predict(
        self,
        words: list[str],
        batch: Batch,
        network: Network,
        rows: Array | None,
        heads: Array | None = None,
        classes: Array | None = None,
        hosts: Sequence[range] = (),
        upos: tuple[str, ...] = (),
    ) -> Columns:
        """For a batch with its final tags, and a tree for each sentence: its words' `heads`, and
        the `classes` of their relations. `rows` are the network's, or None in base mode."""
        clauses = None if heads is None or classes is None else self.clauses(batch, heads, classes)
        lemmas = feats = None
        forms = self.conventions.forms(words) if "lemma" in self.classes else None
        if "feats" in self.classes:
            cells = self._cells(forms, batch, network, rows, clauses, hosts)
            feats = list(map(self.classes["feats"].__getitem__, cells.tolist()))
        if forms:
            lemmas = self._simple_lemmas(forms, batch, network, rows, clauses, upos)
            if self.imperatives:
                self.imperatives.mend_lemmas(lemmas, forms, batch, cells)
            if self.conventions.joiner:
                lemmas = self._compounds.marked(lemmas, batch, clauses)
            lemmas = self.conventions.written_lemmas(lemmas, words, forms)
        for word, entry in self.lexicon.matches(words) if self.lexicon else ():
            if entry.lemma:
                lemmas = lemmas or ["_"] * len(words)
                lemmas[word] = entry.lemma
        return Columns(lemmas, feats)

    def _simple_lemmas(
        self, forms: Forms, batch: Batch, network: Network, rows: Array | None,
        clauses: Clauses | None, upos: tuple[str, ...],
    ) -> list[str]:  # fmt: skip
        choices, priors, unknown = self.lemmatiser.choices(forms, batch.tags, kin=_kin(upos))
        offers = {}
        if self.simplemma:
            offers = self.simplemma.vote(
                self.lemmatiser, forms, batch.tags, unknown, choices, priors
            )
        chosen = self._choose("lemma", batch, choices, priors, network, rows, clauses)
        lemmas = self.lemmatiser.apply(forms, chosen)
        for word, lemma in offers.items():
            if lemma[0].isupper() == lemmas[word][0].isupper():  # else a name, to one of them
                lemmas[word] = lemma
        # "ARD" may be "ard" to a treebank, but is never "Ard".
        for word in () if "lemma_by_ending" in self.tensors else unknown:
            if lemmas[word][0].isupper() and _is_acronym(forms.plain, word):
                lemmas[word] = forms.plain[word]
        if self.speller:
            for word, tag in zip(unknown, batch.tags[unknown, 0].tolist(), strict=True):
                lemmas[word] = self.speller.spell(forms.plain[word], tag)
        return lemmas

    def _cells(
        self, forms: Forms | None, batch: Batch, network: Network, rows: Array | None,
        clauses: Clauses | None, hosts: Sequence[range],
    ) -> Array:  # fmt: skip
        analyses = self.analyse(forms, batch)
        choices = self.cell_lists.choices(batch, analyses)
        priors, totals = np.zeros((2, len(choices.classes)), np.float32)
        if self.imperatives and forms and analyses is not None and clauses is not None:
            priors += self.imperatives.cell_votes(forms.plain, batch, clauses, analyses, choices)
        chosen = self._choose("feats", batch, choices, priors, network, rows, clauses, totals)
        if self.agreement and clauses is not None:
            self.agreement.enforce(choices, totals, chosen, clauses, batch.tags)
        if self.imperatives:
            self.imperatives.mend_cells(hosts, choices, totals, chosen)
        return chosen

    def _choose(
        self, name: str, batch: Batch, choices: Choices, priors: Array, network: Network,
        rows: Array | None, clauses: Clauses | None, totals: Array | None = None,
    ) -> Array:  # fmt: skip
        if len(choices.classes) == choices.word_count:  # no word has a choice to make
            return choices.classes
        trust, most_lead = TRUSTED if "trusts_network" in self.tensors else (1, MOST_LEAD)
        scores = None if rows is None else _network_scores(network, name, rows, choices)
        if scores is not None:
            priors += scores * (NETWORK_WEIGHTS[name] * trust)
        return self.choosers[name].choose(batch, choices, priors, clauses, most_lead, totals)

    def analyse(self, forms: Forms | None, batch: Batch) -> Array | None:
        """Each word's analysis in the dictionary, if that has features."""
        if forms and self.dictionary and len(self.dictionary.analyses) > 1:
            return self.dictionary.analyse(forms.lowered, batch.tags)
        return None

    def discourage(
        self, sentences: Sequence[Sequence[str]], tag_scores: Array, upos: Sequence[str],
        hosts: Sequence[range] = (),
    ) -> None:  # fmt: skip
        """Lowers the network's scores for tags that the dictionary does not give a word."""
        if self.dictionary and sentences:
            name, noun = (1 + upos.index(tag) if tag in upos else -1 for tag in ("PROPN", "NOUN"))
            coarse, fine = tag_scores[:, : 1 + len(upos)], tag_scores[:, 1 + len(upos) :]
            usual = self.tensors["lemma_usual"]
            self.lemmatiser.discourage(sentences, coarse, fine, usual, name, noun)
            if self.imperatives:
                self.imperatives.vote_for_tags(sentences, coarse, upos, hosts)

    def hosts(
        self, language: str | None, sentences: Iterable[Sentence | None], batch: Batch
    ) -> list[range]:
        """As `Imperatives.hosts`, where no other finite verb takes enclitics."""
        if self.imperatives and MOOD in lists(language, "tokenizer")["enclitics_mean"]:
            return self.imperatives.hosts(sentences, batch.offsets)
        return []

    def cells_by_upos(self) -> set[tuple[int, str]]:
        """Each UPOS's number with each FEATS cell that it had in training."""
        rows = (row for name in ("seen", "closed") for row in self.part("feats").get(name, ()))
        return {(int(row[0]), self.classes["feats"][row[2]]) for row in rows}

    def clauses(self, batch: Batch, heads: Array, classes: Array) -> Clauses | None:
        roles = self.tensors.get("roles")
        return None if roles is None else Clauses(batch, heads, classes, roles)

    def check_fit(self, batch: Batch, network: Network, rows: Array) -> None:
        """Try every part on a batch of one word, which may itself leave no choice to make."""
        self.predict(["word"], batch, network, rows, *np.zeros((2, 1), np.int32))
        for name, classes in self.classes.items():
            count = len(classes)
            every = Choices(np.array([0, count], np.int32), np.arange(count, dtype=np.int32), count)
            self.choosers[name].choose(batch, every, _network_scores(network, name, rows, every))

    def part(self, name: str) -> dict[str, Array]:
        """One reader's tensors, by their short names."""
        start = len(name) + 1
        return {key[start:]: a for key, a in self.tensors.items() if key[:start] == name + "_"}

    @cached_property
    def cell_lists(self) -> CellLists:
        analysis_count = len(self.dictionary.analyses) if self.dictionary else 1
        return CellLists(self.part("feats"), len(self.classes["feats"]), analysis_count)

    @cached_property
    def agreement(self) -> Agreement | None:
        shared = self.tensors.get("agreement")
        return None if shared is None else Agreement(self.classes["feats"], shared)

    @cached_property
    def imperatives(self) -> Imperatives | None:
        if not (self.dictionary and "feats" in self.classes and len(self.dictionary.analyses) > 1):
            return None
        return Imperatives(self.dictionary, self.classes["feats"], "needs_subjects" in self.tensors)

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions(*json.loads(bytes(self.tensors.get("conventions", b"[]"))))

    @cached_property
    def _compounds(self) -> Compounds:
        return Compounds(speller_of(self.part("compounds")), self.conventions)

    @cached_property
    def lemmatiser(self) -> Lemmatiser:
        tensors = self.part("lemma") | {"known": self.tensors["lemma_known"].astype(np.int32)}
        return Lemmatiser(self.classes["lemma"], tensors, self.dictionary)

    @cached_property
    def dictionary(self) -> Dictionary | None:
        return Dictionary(tensors) if (tensors := self.part("dictionary")) else None

    @cached_property
    def simplemma(self) -> Simplemma | None:
        code = self.tensors.get("library")
        return None if code is None else Simplemma(code.tobytes().decode(), self.conventions)

    @cached_property
    def speller(self) -> Speller | None:
        return speller_of(tensors) if (tensors := self.part("speller")) else None


@cache
def _kin(upos: tuple[str, ...]) -> dict[int, tuple[int, ...]]:
    groups = ({1 + upos.index(tag) for tag in group if tag in upos} for group in KINDRED_TAGS)
    return {tag: tuple(sorted(group - {tag})) for group in groups for tag in group}


def _is_acronym(words: list[str], word: int) -> bool:
    """All in capitals, as the words beside it are not."""
    is_capitals = all(map(str.isupper, words[word])) and len(words[word]) > 1
    return is_capitals and sum(map(str.isupper, words[max(word - 1, 0) : word + 2])) == 1


def speller_of(tensors: Tensors) -> Speller:
    weights = Weights(*tensors["shape"].tolist())
    weights.fill(tensors["gaps"], tensors["values"])
    return Speller(tensors, weights)


def _network_scores(network: Network, name: str, rows: Array, choices: Choices) -> Array | None:
    """A class may have come after the network was trained. Such a lemma rule scores as the word's
    best other choice. Such a cell was too rare for the treebank, and scores as the worst."""
    count = len(network.tensors.get(name + "_members", ()))
    if not 0 < count < choices.class_count:
        return network.choice_scores(name, rows, choices)
    is_new = choices.classes >= count
    scores = network.choice_scores(
        name, rows, Choices(choices.starts, choices.classes % count, count)
    )
    if scores is not None and is_new.any():
        pick, blank = (np.maximum, -1000) if name == "lemma" else (np.minimum, 1000)
        scores[is_new] = blank
        others = pick.reduceat(scores, choices.starts[:-1]).repeat(np.diff(choices.starts))
        scores[is_new] = others[is_new]
    return scores


def spells_personal(rule: LemmaRule) -> bool:
    return is_personal("\n".join(rule[:4]))


def _without_personal(rules: Sequence[Sequence[Any]]) -> list[LemmaRule]:
    """A stored model may have such rules. Each becomes one that fits no word, as the weights go by
    the rules' numbers, and the network's by which rules share an edit."""
    kept: list[LemmaRule] = list(map(tuple, rules))
    edits: dict[tuple[str, ...], int] = {}
    for number, rule in enumerate(kept):
        if spells_personal(rule):
            mark = "\t" * (1 + edits.setdefault(rule[:4], len(edits)))
            kept[number] = ("\n" + mark, "", "", "", rule[4])
    return kept


NO_MORPHOLOGY = Morphology({}, {}, {})
