"""Works out what one edit makes of a sentence, and what its reviewer should be told."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.review import fields
from rcnnparse.review.editing import arcs, comments, enhanced, misc, segmentation, side_effects
from rcnnparse.review.editing.scheme import Scheme, cell_of
from rcnnparse.review.editing.side_effects import Was, note
from rcnnparse.review.fields import ARC, TAGS, Draft, Objection, column, heads_of, named
from rcnnparse.review.judging.assessment import Assessment, Assessor, as_parsed
from rcnnparse.review.reparser import Reparser
from rcnnparse.sentence import ACCEPTED, EDITED, GIVEN_ARCS, PINS, Sentence, misc_value
from rcnnparse.ud.enhanced.markers import Markers, learn_markers, markers_for
from rcnnparse.ud.guidelines import with_feature

# These are true of how a word is written, whatever its part of speech.
_OF_SPELLING = ("Abbr", "Foreign", "Style", "Typo")
# An edit that newly fails one of these tests of the validator is most likely a slip.
_SLIPS = re.compile(r"unknown-u(pos|deprel)|invalid-.*|feature-(value-)?unknown|0-is-not-root")
_ADVICE = {
    "invalid-word-with-space": " A word broken in two takes the label goeswith.",
    "0-is-not-root": " Attach the word to its head first.",
}


@dataclass(frozen=True)
class Edit:
    """`action` is a field of PINS, or one of those in `Corrector.corrected` and `Session`."""

    action: str
    word: int = 0
    value: str = ""
    reparse: bool | None = None  # by default, only a parser's tree is parsed again
    insist: bool = False  # overrule an `Objection`


class Correction(NamedTuple):
    assessments: list[Assessment]
    was: Was  # of the first of them
    notes: list[str]


class Corrector:
    """`sample` is of the file's sentences, whose own conventions count."""

    def __init__(self, pipeline: Pipeline, sample: Sequence[Sentence]) -> None:
        self.reparser, self._sample = Reparser(pipeline), sample
        self.assessor = Assessor(self.reparser, sample)
        self.scheme = Scheme(pipeline.model, sample)

    def renewed(self, old: Assessment) -> Sentence:
        """With this model's tree. Nobody has looked at that, so it gets no status."""
        return self._with_graph(Draft.of(old.sentence, old.renewed or old.sentence))

    def corrected(self, edit: Edit, old: Assessment, *following: Assessment) -> Correction:
        """`following` is the sentence to join."""
        sentence, word, before = old.sentence, edit.word, [old, *following]
        reparse = all(each.by_parser for each in before) if edit.reparse is None else edit.reparse
        reparse &= not any(each.sentence.is_accepted for each in before)
        match edit.action:
            case "reopen" if not sentence.is_accepted:
                raise InputError("This sentence has not been accepted.")
            case "accept" | "reopen":
                status = ACCEPTED if edit.action == "accept" else EDITED
                checked = as_parsed(sentence, None, None).with_status(status)
                return Correction(self.assessor.assessed([checked]), {}, [])
            case "tree":
                drafts, reparse = [self._other_tree(old, int(edit.value))], False
            case "join-sentence":
                drafts = [segmentation.join_sentences(*(each.sentence for each in before))]
                reparse &= all(each.by_parser == old.by_parser for each in following)
            case _ if not 1 <= word <= len(sentence):
                raise InputError(f"There is no word {word}: the sentence has {len(sentence)}.")
            case "split-sentence":
                drafts = segmentation.split_sentence(sentence, word)
            case "join-word":
                drafts = [segmentation.join_words(sentence, word)]
            case "split-word" | "split-token":
                drafts = [self._split(edit, sentence)]
            case _:
                drafts = [Draft.of(sentence, self._word_changed(edit, old))]
                # These tell the parser nothing new about the tree, so they do not change it.
                is_spelling = (edit.action, edit.value) == ("label", "goeswith")
                reparse &= edit.action not in ("confirm", "lemma", "feats") and not is_spelling
        parsed = [self._parsed(edit, before, draft, reparse) for draft in drafts]
        correction = self._finished(edit, before, parsed)
        if not edit.insist:
            _object_to_slips(before, correction.assessments)
        return correction

    def _other_tree(self, old: Assessment, index: int) -> Draft:
        trees = self.reparser.other_trees(old.sentence, old.held)
        if not 0 <= index < len(trees):
            raise InputError("This sentence has no such other tree.")
        new = trees[index]
        rows = zip(old.sentence.pins(), old.sentence.head_cells, new.head_cells, strict=True)
        new = new.with_pins([pins | {"head"} if was != now else pins for pins, was, now in rows])
        return Draft.of(old.sentence, new)

    def _split(self, edit: Edit, sentence: Sentence) -> Draft:
        """The part that the parser puts nearest the root takes the word's place in the tree."""
        forms = _forms(edit.value, sentence.tokens[edit.word - 1])
        asked = sentence, edit.word, forms, edit.action == "split-token"
        trial = segmentation.split_word(*asked).sentence
        [tree] = self.reparser.trees([trial], [[frozenset()] * len(trial)])
        depths = [len(fields.path_up(tree.heads, edit.word + part)) for part in range(len(forms))]
        return segmentation.split_word(*asked, main=depths.index(min(depths)))

    def _word_changed(self, edit: Edit, old: Assessment) -> Sentence:
        sentence, word, field = old.sentence, edit.word, edit.action
        if field == "confirm":
            return fields.pinned(sentence, word, ARC | {"upos"} if word in old.disputes else ARC)
        if field == "unpin":
            pins = frozenset([edit.value] if edit.value else PINS)
            if not sentence.pins()[word - 1] & pins:
                raise InputError(f"{named(sentence, word)} has no pin to take out.")
            return fields.unpinned(sentence, word, pins)
        if field == "head":
            return arcs.with_head(sentence, word, int(edit.value), edit.insist)
        value = self.scheme.cell(field, edit.value)
        if field == "label":
            return arcs.with_label(sentence, word, value, self.scheme.root_label, edit.insist)
        return fields.pinned(fields.with_cells(sentence, word, **{field: value}), word, {field})

    def _parsed(self, edit: Edit, before: list[Assessment], draft: Draft, reparse: bool) -> Draft:
        """Without `reparse`, only blank arcs and fresh words are filled in."""
        sentence, old, word = draft.sentence, before[0].sentence, edit.word
        held = [TAGS | ARC & filled for filled in fields.filled_fields(sentence)]
        if reparse:
            held = _held_in_reparse(before, draft, is_moved=edit.action == "head")
        # A new part of speech outdates the rest of what was said of the word.
        is_retagged = reparse and edit.action in ("upos", "xpos")
        is_retagged = is_retagged and word in side_effects.between(old, sentence)
        unused = {field for field in TAGS if set(column(old, field)) == {"_"}}
        for each in {*draft.fresh, *[word] * is_retagged}:
            held[each - 1] = held[each - 1] - TAGS | sentence.pins()[each - 1] | unused
        if any(each != set(PINS) for each in held):
            sentence = self.reparser.reparsed(sentence, held)
        if is_retagged:
            sentence = _with_spelling(old, sentence, word)
        root = heads_of(sentence).index(0) + 1
        if draft.sentence.head_cells[root - 1] != "0":  # a new root may still hold its old label
            sentence = fields.with_cells(sentence, root, label=self.scheme.root_label)
        return draft._replace(sentence=sentence)

    def _with_graph(self, draft: Draft) -> Sentence:
        olds = [sentence for sentence, _ in draft.origins]
        if not any(each.has_enhanced for each in olds):
            return draft.sentence
        return enhanced.mended(draft, learn_markers(olds, self._markers))

    @cached_property
    def _markers(self) -> Markers:
        model = self.reparser.pipeline.model
        graphs = [each for each in self._sample if each.deps and fields.is_complete(each)]
        known = (each for each, _ in self.assessor.filled(graphs))
        return learn_markers(known, markers_for(model.language, model.markers))

    def _finished(self, edit: Edit, before: list[Assessment], drafts: list[Draft]) -> Correction:
        """Gives the new sentences their graph, status and confidences, and lists side effects."""
        olds, by_parser = [each.sentence for each in before], all(b.by_parser for b in before)
        news = [draft.sentence for draft in drafts]
        changes = list(map(side_effects.differences, drafts))
        is_of_word = edit.action in (*PINS, "confirm", "unpin")
        stays_accepted = olds[0].is_accepted and is_of_word and changes[0].keys() <= {edit.word}
        after, notes = [], list[str]()
        for part, (draft, was) in enumerate(zip(drafts, changes, strict=True)):
            new = self._with_graph(draft).with_status(ACCEPTED if stays_accepted else EDITED)
            after.append(self._recorded(new, was, by_parser))
            others = {word: dict(cells) for word, cells in was.items()}
            others.get(edit.word, {}).pop(edit.action, None)
            where = " in the second half" * part
            notes += note("New", side_effects.fresh_words(draft))
            notes += note(f"Also changed{where}", side_effects.listed(others, new))
            notes += note(f"In the enhanced graph{where}", side_effects.in_graph(news[part], new))
            if part:  # the page shows the first half's faults
                notes += note(f"Not valid UD{where}", [f.message[:-1] for f in after[-1].faults])
        if len(olds) != len(news):
            notes += comments.notes(olds, news)
        if olds[0].tokens != news[0].tokens:
            notes += misc.notes(olds, news)
        if edit.value not in (self.scheme.learnt.get(edit.action) or [edit.value]):
            notes.append("The model does not know this value. It is kept all the same.")
        if not stays_accepted and any(each.is_accepted for each in olds):
            notes.append("It is no longer accepted.")
        return Correction(after, changes[0], notes)

    def _recorded(self, sentence: Sentence, was: Was, by_parser: bool) -> Assessment:
        """A parser's tree gets new confidences. Any other only loses those of the changed arcs."""
        if by_parser:
            [new] = self.assessor.assessed([sentence.with_chances(None, None)], by_parser=True)
            return new._replace(sentence=as_parsed(sentence, new.of_heads, new.of_arcs))
        of_heads, of_arcs = (
            [None if ARC & was.get(word, {}).keys() else c for word, c in enumerate(chances, 1)]
            for chances in sentence.chances()
        )
        sentence = as_parsed(sentence, of_heads, of_arcs)
        if set(of_heads) != {None}:
            sentence = replace(sentence, comments=(*sentence.comments, GIVEN_ARCS))
        return self.assessor.assessed([sentence])[0]


def _held_in_reparse(
    before: Sequence[Assessment], draft: Draft, is_moved: bool
) -> list[frozenset[str]]:
    """The pins, the tags that a person may have given, and what the parser would only spoil."""
    sentence, old = draft.sentence, before[0].sentence
    given = {
        numbers.get(word): tags
        for each, (_, numbers) in zip(before, draft.origins, strict=True)
        for word, tags in enumerate(each.given_tags, 1)
    }
    held = [pins | given.get(word, set()) for word, pins in enumerate(sentence.pins(), 1)]
    own_arcs = set(zip(sentence.head_cells, sentence.label_cells, strict=True))
    for index, filled in enumerate(fields.filled_fields(sentence)):
        is_broken = (str(index + 1), "goeswith") in own_arcs  # the parser reads it as two words
        if is_broken or (is_moved and old.head_cells[index] != sentence.head_cells[index]):
            held[index] |= ARC & filled
        if sentence.upos[index] == "PUNCT":
            held[index] |= {"upos"}
    return held


def _object_to_slips(before: Sequence[Assessment], after: Sequence[Assessment]) -> None:
    old = [fault for each in before for fault in each.faults]
    new = [fault for each in after for fault in each.faults if _SLIPS.fullmatch(fault.test)]
    added = Counter(fault.test for fault in new) - Counter(fault.test for fault in old)
    for fault in new:
        if fault.test in added and fault not in old:
            raise Objection(f"Not valid UD: {fault.message}{_ADVICE.get(fault.test, '')}")


def _with_spelling(old: Sentence, new: Sentence, word: int) -> Sentence:
    """A retagged word is still a typo, with the lemma that it was meant to have."""
    feats = new.feats[word - 1]
    for name in _OF_SPELLING:
        if value := misc_value(old.feats[word - 1], name):
            feats = with_feature(feats, name, value)
    lemmas = old.lemmas if "Typo=Yes" in old.feats[word - 1] else new.lemmas
    return fields.with_cells(new, word, feats=feats, lemma=lemmas[word - 1])


def _forms(typed: str, form: str) -> list[str]:
    """Parted by spaces; or by bars, where the words themselves hold spaces."""
    parts = typed.split("|") if "|" in typed and "|" not in form else typed.split()
    for part in parts:
        cell_of(part)  # a check only: the word's own spelling must stay
    return [" ".join(part.split()) for part in parts if part.strip()]
