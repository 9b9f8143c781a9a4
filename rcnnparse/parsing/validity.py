"""Makes tags, labels, lemmas and features agree with each other and with the tree.

Every tree is checked in one compiled pass. The few that fail are repaired one by one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from rcnnparse.model.grammar import Grammar
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.parsing import universal
from rcnnparse.parsing.analysis import Analysis, Cells, Words
from rcnnparse.parsing.checker import Checker, ClosedClass
from rcnnparse.parsing.encoded import Encoded
from rcnnparse.parsing.repair import Repair
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.rules import Fault, Mark
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.labels import LOG_CHANCE

# Makes the perceptron's scores roughly log-probabilities.
_TAG_UNIT = np.float32(1 / 28)
# What the label of a word counts for if its head is surely wrong.
_LEAST_WEIGHT = np.float32(0.05)

# As plain numbers, which combine several times faster than an enum's members.
_UPOS_GIVEN, _XPOS_GIVEN = int(Mark.UPOS_GIVEN), int(Mark.XPOS_GIVEN)
_FEATS_ARE_OPEN, _STANDS_ALONE = int(Mark.FEATS_ARE_OPEN), int(Mark.STANDS_ALONE)


class Mended(NamedTuple):
    """By the tree's number in its batch, for the trees that needed anything."""

    words: dict[int, Words]
    costs: dict[int, float]  # the log-probability given up; infinite if a fault is left


@dataclass(slots=True)
class _Suspect:
    """A tree that failed the check. Its arrays are views of the batch's, and its `words` copies."""

    number: int
    sentence: int
    request: Request
    heads: Array
    classes: Array
    label_scores: Array
    faults: list[int]
    marks: Array
    words: Words
    open_lemmas: list[bool]
    open_feats: list[bool]


class Validator:
    def __init__(self, model: Model, grammar: Grammar) -> None:
        self.model, self.checker = model, Checker(model.inventory, grammar)

    def mend(
        self,
        requests: Sequence[Request],
        encoded: Encoded,
        analysis: Analysis,
        cells: Cells,
        search: Search,
    ) -> Mended:
        """Changes `analysis.classes` in place. Heads stay, and so does whatever was given."""
        mended = Mended({}, {})
        suspects = self._suspects(requests, analysis, cells)
        if not suspects:
            return mended
        changes, retagged = [], []
        scores = self._tag_scores(encoded, [suspect.sentence for suspect in suspects], search)
        for suspect, tag_scores in zip(suspects, scores, strict=True):
            classes, upos = suspect.classes.tolist(), suspect.words.tags[:, 0].tolist()
            mended.costs[suspect.number] = self._repair(suspect, tag_scores)
            mended.words[suspect.number] = suspect.words
            with_new_tag = _differences(upos, suspect.words.tags[:, 0].tolist())
            changes.append(with_new_tag + _differences(classes, suspect.classes.tolist()))
            if with_new_tag:
                retagged.append((suspect, with_new_tag))
        if retagged:
            self._predict_anew(encoded, retagged, search)
        for suspect, changed in zip(suspects, changes, strict=True):
            self._fit_cells(suspect, changed)
        return mended

    def _suspects(
        self, requests: Sequence[Request], analysis: Analysis, cells: Cells
    ) -> list[_Suspect]:
        written, batch = analysis.written, analysis.written.batch
        marks = self.checker.marks(cells.lemmas, cells.feats)
        faults, places = self.checker.rules.faults(written, analysis.classes, marks)
        suspects = []
        for number, sentence, entry, word in places:
            request = requests[sentence]
            entries = slice(entry, entry + len(request.tokens))
            words = slice(word, word + len(request.tokens))
            suspects.append(
                _Suspect(
                    number,
                    sentence,
                    request,
                    written.heads[entries],
                    analysis.classes[entries],
                    _weighed(analysis, entries),
                    faults[entries].tolist(),
                    marks[words],
                    Words(batch.tags[words].copy(), cells.lemmas[words], cells.feats[words]),
                    *cells.open_cells(sentence),
                )
            )
        return suspects

    def _tag_scores(self, encoded: Encoded, sentences: list[int], search: Search) -> list[Array]:
        batch, rows = encoded.batch, None if self.model.base_tags else encoded.rows
        scores = None if rows is None else self.model.network.tag_scores(rows)
        if scores is None:
            batch = batch.select(np.array(sentences))
            scores = self.model.tagger.scores(batch).astype(np.float32) * _TAG_UNIT
            sentences = list(range(batch.size))
        offsets = batch.offsets.tolist()
        return [scores[offsets[sentence] : offsets[sentence + 1]] for sentence in sentences]

    def _repair(self, suspect: _Suspect, tag_scores: Array) -> float:
        classes, marks = suspect.classes.copy(), self._marks(suspect)
        for word, label in suspect.request.labels.items():
            marks[word - 1] |= Mark.LABEL_GIVEN
            if self.checker.relations[classes[word - 1]] != universal.relation_of(label):
                classes[word - 1] = self.checker.unknown
        cost, faults_left = Repair(
            self.checker.rules,
            self.model.tagset,
            suspect.heads,
            classes,
            suspect.words.tags,
            np.array(marks, np.uint16),
            suspect.label_scores,
            tag_scores,
        ).run()
        np.copyto(suspect.classes, classes, where=classes != self.checker.unknown)
        return np.inf if faults_left else cost

    def _marks(self, suspect: _Suspect) -> list[int]:
        """The check took every cell as it stood. This adds what was given, and what may change."""
        request, words = suspect.request, suspect.words
        spaces = request.source.spaces_after() if request.source else [True] * len(request.tokens)
        marks = [
            mark
            | (_UPOS_GIVEN if upos else 0)
            | (_XPOS_GIVEN if xpos else 0)
            | (_FEATS_ARE_OPEN if open_feats else 0)
            | (0 if spaced and (open_lemma or lemma == "_") else _STANDS_ALONE)
            | (0 if open_feats or feats == "_" else _STANDS_ALONE)
            for mark, upos, xpos, spaced, lemma, feats, open_lemma, open_feats in zip(
                suspect.marks.tolist(),
                *request.tags,
                [False, *spaces[:-1]],
                words.lemmas,
                words.feats,
                suspect.open_lemmas,
                suspect.open_feats,
                strict=True,
            )
        ]
        for closed, fault, mark in (
            (self.checker.auxiliaries, int(Fault.AUXILIARY), int(Mark.MAY_BE_AUXILIARY)),
            (self.checker.copulas, int(Fault.COPULA), int(Mark.MAY_BE_COPULA)),
        ):
            for i, token in enumerate(request.tokens):
                is_candidate = suspect.faults[i] & fault or token.lower() in closed.forms
                if is_candidate and suspect.open_lemmas[i] and closed.lemma_of(token):
                    marks[i] |= mark
        return marks

    def _predict_anew(
        self, encoded: Encoded, retagged: list[tuple[_Suspect, list[int]]], search: Search
    ) -> None:
        """The lemmas and features of words whose tags have changed."""
        model, suspects = self.model, [suspect for suspect, _ in retagged]
        part = replace(encoded, steering=None).select(np.array([s.sentence for s in suspects]))
        lemmas, feats = model.morphology.predict(
            list(chain.from_iterable(suspect.request.tokens for suspect in suspects)),
            part.batch.with_tags(np.concatenate([suspect.words.tags for suspect in suspects])),
            model.network,
            None if self.model.base_tags else part.rows,
        )
        for (suspect, changed), start in zip(retagged, part.batch.offsets.tolist(), strict=False):
            for i in changed:
                if feats and suspect.open_feats[i]:
                    suspect.words.feats[i] = feats[start + i]
                if lemmas and suspect.open_lemmas[i]:
                    # The old lemma may be what allowed the word to become an auxiliary.
                    closed = self._closed_class(suspect, i)
                    old, new = suspect.words.lemmas[i], lemmas[start + i]
                    keeps_old = closed is not None and old in closed and new not in closed
                    suspect.words.lemmas[i] = old if keeps_old else new

    def _closed_class(self, suspect: _Suspect, i: int) -> ClosedClass | None:
        if self.checker.relations[suspect.classes[i]] == "cop":
            return self.checker.copulas
        return self.checker.auxiliaries if self._upos(suspect, i) == "AUX" else None

    def _upos(self, suspect: _Suspect, i: int) -> str:
        return self.model.inventory.columns[0].names[suspect.words.tags[i, 0]]

    def _fit_cells(self, suspect: _Suspect, changed: list[int]) -> None:
        """Sets the lemmas and features that follow from the tree, around each fault and change."""
        heads, (_, lemmas, feats) = suspect.heads.tolist(), suspect.words
        relations = list(map(self.checker.relations.__getitem__, suspect.classes.tolist()))
        arcs = set(zip(heads, relations, strict=True))
        touched = {*changed, *(i for i, faults in enumerate(suspect.faults) if faults)}
        for i in touched | {heads[i] - 1 for i in touched if heads[i]}:
            is_blank = relations[i] == "goeswith" and self.checker.enforces(Fault.TAG, "goeswith")
            closed = self._closed_class(suspect, i)
            if suspect.open_lemmas[i] and is_blank:
                lemmas[i] = "_"
            elif suspect.open_lemmas[i] and closed is not None and lemmas[i] not in closed:
                lemmas[i] = closed.lemma_of(suspect.request.tokens[i]) or lemmas[i]
            if suspect.open_feats[i] and is_blank:
                feats[i] = "_"
            elif suspect.open_feats[i]:
                upos, heads_fixed = self._upos(suspect, i), (i + 1, "fixed") in arcs
                feats[i] = self._with_external_tag(feats[i], upos, relations[i], heads_fixed)
                if (i + 1, "goeswith") in arcs and upos in self.checker.grammar.typo_tags:
                    feats[i] = universal.with_feature(feats[i], "Typo", "Yes")

    def _with_external_tag(self, feats: str, upos: str, relation: str, heads_fixed: bool) -> str:
        tag = universal.external_tag(feats)
        if heads_fixed:
            options = self.checker.external_tags(upos, relation)
            fitted = tag if tag in options else next(iter(options), None)
        else:
            is_loose = self.checker.grammar.loose_external_tags
            fitted = tag if tag and is_loose and self.checker.fits(tag, relation) else None
        return feats if fitted == tag else universal.with_feature(feats, "ExtPos", fitted)


def _weighed(analysis: Analysis, entries: slice) -> Array:
    """A fault is often the sign of a wrong head, and that word's label is the one to give up."""
    scores = analysis.label_scores[entries]
    if analysis.beliefs is None:
        return scores
    return scores * (_LEAST_WEIGHT + np.exp(analysis.beliefs[entries, LOG_CHANCE, None]))


def _differences(old: list[int], new: list[int]) -> list[int]:
    return [] if old == new else [i for i, value in enumerate(old) if value != new[i]]
