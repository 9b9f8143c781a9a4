"""The stage that makes tags, labels, lemmas and features agree with each other and with the tree.

Every tree is checked in one compiled pass. The few that fail are repaired one by one.
"""

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.model.model import Model
from rcnnparse.parsing.finishing.draft import Draft
from rcnnparse.parsing.finishing.freedoms import add_freedoms
from rcnnparse.parsing.finishing.inflection import predicted_for
from rcnnparse.rerank.labels import LOG_CHANCE
from rcnnparse.ud import guidelines
from rcnnparse.ud.grammar import ClosedClass
from rcnnparse.ud.repair import Repair
from rcnnparse.ud.rules import Mark, Rules

# What the label of a word counts for if its head is surely wrong.
_LEAST_WEIGHT = np.float32(0.05)


def repaired(model: Model, rules: Rules | None, draft: Draft) -> Draft:
    """Requires every column but `costs` and `chances`. Provides `costs`, and repairs `classes`,
    `lemmas`, `feats` and the tags in `batch`. Nothing that the caller gave changes."""
    if rules is None:
        return draft
    marks = rules.marks(draft.lemmas, draft.feats)
    faults = rules.faults(draft.batch, draft.heads, draft.classes, marks)
    return _Mending(model, rules, draft, marks, faults).run() if faults.any() else draft


class _Mending:
    """Works on its own copies of the columns."""

    def __init__(
        self, model: Model, rules: Rules, draft: Draft, marks: Array, faults: Array
    ) -> None:
        self.model, self.rules, self.grammar, self.before = model, rules, rules.grammar, draft
        self.marks, self.faults, self.offsets = marks, faults, draft.batch.offsets
        self.classes, self.tags = draft.classes.copy(), draft.batch.tags.copy()
        self.lemmas, self.feats = draft.lemmas.copy(), draft.feats.copy()

    def run(self) -> Draft:
        before, costs = self.before, np.zeros(len(self.before.lists))
        suspects = self._trees_with(self.faults)
        sentences = before.lists.first.searchsorted(suspects, "right") - 1
        costs[suspects] = list(map(self._repair, suspects.tolist(), sentences.tolist()))
        draft = before._replace(
            batch=before.batch.with_tags(self.tags),
            classes=self.classes,
            lemmas=self.lemmas,
            feats=self.feats,
            costs=costs,
        )
        retagged = self.tags[:, 0] != before.batch.tags[:, 0]
        is_changed = retagged | (self.classes != before.classes)
        if is_changed.any():
            self._predict_anew(draft, self._trees_with(is_changed), retagged)
        self._fit_cells(is_changed | (self.faults > 0))
        return draft

    def _repair(self, tree: int, sentence: int) -> float:
        draft, rules, request = self.before, self.rules, self.before.requests[tree]
        entries = slice(*self.offsets[tree : tree + 2].tolist())
        classes, marks = self.classes[entries].copy(), self.marks[entries].copy()
        add_freedoms(marks, self.faults[entries], draft, tree, self.grammar)
        for word, label in request.labels.items():
            marks[word - 1] |= int(Mark.LABEL_GIVEN)
            if rules.relations[classes[word - 1]] != guidelines.relation_of(label):
                classes[word - 1] = rules.unknown
        scores = draft.label_scores[entries]
        if draft.beliefs is not None:
            # A fault is often the sign of a wrong head, whose label is then the one to give up.
            scores = scores * (_LEAST_WEIGHT + np.exp(draft.beliefs[entries, LOG_CHANCE, None]))
        cost, faults_left = Repair(
            rules,
            self.model.tagset,
            draft.heads[entries],
            classes,
            self.tags[entries],
            marks,
            scores,
            draft.encoded.tag_scores(sentence),
        ).run()
        np.copyto(self.classes[entries], classes, where=classes != rules.unknown)
        return np.inf if faults_left else cost

    def _trees_with(self, flags: Array) -> Array:
        return np.maximum.reduceat(flags, self.offsets[:-1]).nonzero()[0]

    def _predict_anew(self, draft: Draft, trees: Array, retagged: Array) -> None:
        """The repair leant on the old cells, which stay where the rules can tell new from old."""
        entries = draft.batch.rows_of(trees)
        lemmas, feats = predicted_for(self.model, draft, trees)
        marks = self.rules.marks(lemmas or ["_"] * len(entries), feats or ["_"] * len(entries))
        is_free = retagged[entries] | (marks == self.marks[entries])
        for i, entry in zip(is_free.nonzero()[0].tolist(), entries[is_free].tolist(), strict=True):
            if feats and feats[i] != self.feats[entry] and draft.open_feats[entry]:
                self.feats[entry] = feats[i]
            if lemmas and lemmas[i] != self.lemmas[entry] and draft.open_lemmas[entry]:
                # The old lemma may be what allowed the word to become an auxiliary.
                closed = self._closed_class(entry)
                if closed is None or self.lemmas[entry] not in closed or lemmas[i] in closed:
                    self.lemmas[entry] = lemmas[i]

    def _closed_class(self, entry: int) -> ClosedClass | None:
        if self.rules.relations[self.classes[entry]] == "cop":
            return self.grammar.copula_words
        return self.grammar.auxiliary_words if self._upos(entry) == "AUX" else None

    def _upos(self, entry: int) -> str:
        return self.model.inventory.columns[0].names[self.tags[entry, 0]]

    def _fit_cells(self, touched: Array) -> None:
        """Sets the lemmas and features that follow from the tree, for words and their heads."""
        draft, rules, lemmas, feats = self.before, self.rules, self.lemmas, self.feats
        above = np.repeat(self.offsets[:-1] - 1, draft.batch.lengths) + draft.heads
        fixed, split = (
            set(above[(rules.relations == relation)[self.classes] & (draft.heads > 0)].tolist())
            for relation in ("fixed", "goeswith")
        )
        touched[above[touched & (draft.heads > 0)]] = True
        for i in touched.nonzero()[0].tolist():
            relation, upos = rules.relations[self.classes[i]], self._upos(i)
            is_blank = relation == "goeswith" and self.grammar.enforces("tag", relation)
            closed = self._closed_class(i)
            if draft.open_lemmas[i] and is_blank:
                lemmas[i] = "_"
            elif draft.open_lemmas[i] and closed is not None and lemmas[i] not in closed:
                tree = int(self.offsets.searchsorted(i, "right")) - 1
                token = draft.requests[tree].tokens[i - self.offsets[tree]]
                lemmas[i] = closed.lemma_of(token) or lemmas[i]
            if draft.open_feats[i] and is_blank:
                feats[i] = "_"
            elif draft.open_feats[i]:
                feats[i] = self._with_external_tag(feats[i], upos, relation, i in fixed)
                if i in split and upos in self.grammar.typo_tags:
                    feats[i] = guidelines.with_feature(feats[i], "Typo", "Yes")

    def _with_external_tag(self, feats: str, upos: str, relation: str, heads_fixed: bool) -> str:
        tag = guidelines.external_tag(feats)
        if heads_fixed:
            options = self.grammar.external_tags_of(upos, relation)
            fitted = tag if tag in options else next(iter(options), None)
        else:
            is_loose = self.grammar.loose_external_tags
            fitted = tag if tag and is_loose and self.grammar.fits(tag, relation) else None
        return feats if fitted == tag else guidelines.with_feature(feats, "ExtPos", fitted)
