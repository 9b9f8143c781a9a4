"""Treebanks have too few imperatives to teach them, so a sentence's shape votes for one.

Only a form that the dictionary lists as an imperative, or as a second person, gets a vote.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.choices import Choices
from rcnnparse.decoders.clauses import Clauses, Role
from rcnnparse.morphology.dictionary import Dictionary
from rcnnparse.morphology.lemmas import Forms, Rule
from rcnnparse.sentence import Sentence

CELL_VOTE = 200  # for each sign of a command, on the perceptron's scale
TAG_VOTE = 4  # the same, on the network's scale of log-probabilities
CERTAIN = 5  # signs, which an enclitic is worth
MOOD = "Mood=Imp"


class Imperatives:
    def __init__(self, dictionary: Dictionary, cells: Sequence[str], needs_subjects: bool) -> None:
        """`needs_subjects` is for a language whose statements have one."""
        self._dictionary, self._needs_subjects = dictionary, needs_subjects
        self._is_host = lru_cache(1 << 12)(self._starts_as_command)
        self._in_cell = np.array([MOOD in cell for cell in cells])
        self._in_analysis = np.array([MOOD in each for _, each in dictionary.analyses])

    def cell_votes(
        self, words: Sequence[str], batch: Batch, clauses: Clauses, analyses: Array,
        choices: Choices,
    ) -> Array:  # fmt: skip
        """A prior for each choice. The signs, for the verb of a main clause that is no question,
        are: being first, an exclamation mark, and lacking a subject that a statement would need."""
        places = clauses.columns()
        heads, subjects = places["head"], places["subject"]
        votes = np.zeros(len(words), np.float32)
        is_main, is_conjunct = heads < 0, (places["role"] == Role.CONJUNCT) & (heads >= 0)
        may_be_one = self._in_analysis[analyses] & (is_main | is_conjunct)[places["predicate"]]
        for word in np.flatnonzero(may_be_one).tolist():
            predicate, has_subject = places["predicate"][word], subjects[word] >= 0
            if is_conjunct[predicate]:
                votes[word] = 0 if has_subject else votes[heads[predicate]]
            else:
                after = batch.offsets.searchsorted(word, "right")
                sentence = words[batch.offsets[after - 1] : batch.offsets[after]]
                is_first = word - batch.offsets[after - 1] == _first_word(sentence)
                if "VerbForm=Inf" in self._dictionary.analyses[analyses[word]][1]:
                    fits = is_first and has_subject  # "Warten Sie", and not "Datei speichern"
                else:  # what a first verb has for its subject is often a misread object
                    fits = not has_subject or (is_first and self._needs_subjects)
                if fits and "?" not in sentence[-2:]:
                    votes[word] = is_first + 2 * ("!" in sentence[-2:]) + 2 * self._needs_subjects
        return CELL_VOTE * votes.repeat(np.diff(choices.starts)) * self._in_cell[choices.classes]

    def mend_cells(
        self, hosts: Sequence[range], choices: Choices, scores: Array, chosen: Array
    ) -> None:
        """A host of enclitics takes its best imperative cell, whatever else speaks against it."""
        for word, *_ in hosts:
            own = np.arange(*choices.starts[word : word + 2])
            if len(own := own[self._in_cell[choices.classes[own]]]):
                chosen[word] = choices.classes[own[scores[own].argmax()]]

    def mend_lemmas(self, lemmas: list[str], forms: Forms, batch: Batch, cells: Array) -> None:
        """A command gets a lemma that has the form as one: Spanish "di" is "decir", not "dar"."""
        for word in np.flatnonzero(self._in_cell[cells]).tolist():
            fitting = [
                Rule(*rule).apply(forms.plain[word], forms.lowered[word])
                for tag, rule, own in self._dictionary.readings_of(forms.lowered[word])
                if tag == batch.tags[word, 0] and MOOD in own
            ]
            if fitting and lemmas[word] not in fitting:
                lemmas[word] = fitting[0]

    def vote_for_tags(
        self, sentences: Sequence[Sequence[str]], scores: Array, upos: Sequence[str],
        hosts: Sequence[range] = (),
    ) -> None:  # fmt: skip
        """Adds to a first word's `scores` [words, UPOS] for being a verb. The signs are an
        exclamation mark and a determiner or pronoun next. They count twice for a form that can
        only be a verb. A question that seems to have no verb gets a vote for a second person."""
        objects, verbs, closed = (
            [1 + upos.index(tag) for tag in tags if tag in upos]
            for tags in (("DET", "PRON"), ("AUX", "VERB"), ("ADP", "DET", "PRON"))
        )
        for token in hosts:
            scores[token.start, verbs] += CERTAIN * TAG_VOTE
            scores[token.start + 1 : token.stop, objects[-1:]] += CERTAIN * TAG_VOTE
        end = 0
        for words in sentences:
            own, end = scores[end : end + len(words)], end + len(words)
            first = _first_word(words)
            if "?" in words[-2:]:
                if set(own.argmax(1).tolist()).isdisjoint(verbs):
                    for word, row in zip(words, own, strict=True):
                        row[self._tags_with("Person=2|Tense", word)] += 2 * TAG_VOTE
            elif first + 1 < len(words) and (tags := self._tags_with(MOOD, words[first])):
                is_open = own[first].argmax() not in closed  # and not as in "Nada me importa"
                signs = ("!" in words[-2:]) + (is_open and own[first + 1].argmax() in objects)
                is_only_verb = set(self._tags_with("", words[first])) <= set(verbs)
                own[first, tags] += TAG_VOTE * signs * (1 + is_only_verb)

    def hosts(self, sentences: Iterable[Sentence | None], offsets: Array) -> list[range]:
        """In a batch, the words of each multiword token that is an imperative with its clitics."""
        return [
            range(start + token.first - 1, start + token.last)
            for sentence, start in zip(sentences, offsets.tolist(), strict=False)
            if sentence is not None
            for token in sentence.multiword
            if self._is_host(sentence.tokens[token.first - 1], token.form)
        ]

    def _starts_as_command(self, word: str, token: str) -> bool:
        """Whatever their accents. Italian "della" is "di la" too, but does not start with "di"."""
        bare = [normalize("NFD", text).encode("ascii", "ignore") for text in (word, token)]
        return bare[1].startswith(bare[0]) and bool(self._tags_with(MOOD, word))

    def _tags_with(self, features: str, word: str) -> list[int]:
        readings = self._dictionary.readings_of(word.lower())
        return [tag for tag, _, cells in readings if features in cells]


def _first_word(words: Sequence[str]) -> int:
    """After an opening mark, if there is one."""
    return int(bool(words) and not words[0][:1].isalpha())
