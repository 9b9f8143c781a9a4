"""What the model and the validator make of a sentence, and whether a parser made its tree."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.review.fields import (
    ARC,
    TAGS,
    Fields,
    column,
    filled_fields,
    is_complete,
    with_cells,
)
from rcnnparse.review.judging.validation import Fault, Validator
from rcnnparse.review.reparser import Reparser, adopted
from rcnnparse.sentence import GIVEN_ARCS, Sentence
from rcnnparse.tree import Tree
from rcnnparse.ud import guidelines

Chances = Sequence[float | None]

# A file is the model's own work if the model gives back nearly all of its longest trees, which no
# treebank comes near. A few short trees would prove nothing.
_TRIED, _LEAST_WORDS, _LEAST_SHARE = 30, 100, 0.95


class Dispute(NamedTuple):
    upos: str  # the model's choice
    chance: float  # that the file's tag is right


class Assessment(NamedTuple):
    sentence: Sentence  # with the blanks of an unfinished tree filled
    of_heads: Chances
    of_arcs: Chances  # that head and label are both right
    disputes: dict[int, Dispute]
    faults: list[Fault]
    by_parser: bool
    given_tags: Fields  # those that a person may have given, which outlast re-parsing
    renewed: Sentence | None  # this model's tree, in place of another model's untouched one

    @property
    def held(self) -> Fields:
        return [a | b for a, b in zip(self.sentence.pins(), self.given_tags, strict=True)]

    @property
    def chances(self) -> list[float]:
        pairs = zip(self.of_arcs, self.of_heads, strict=True)
        return [next(each for each in (*pair, 1.0) if each is not None) for pair in pairs]

    @property
    def rank(self) -> float:
        """The chance of the most doubtful arc or tag. A fault makes it negative, to come first."""
        least = min([*self.chances, *(dispute.chance for dispute in self.disputes.values())])
        return least - 2 * bool(self.faults)


class Assessor:
    """`sample` is of the file's sentences. Threads may share it."""

    def __init__(self, reparser: Reparser, sample: Sequence[Sentence] = ()) -> None:
        self.reparser, model = reparser, reparser.pipeline.model
        self._validator = model.grammar and Validator(model.language, sample)
        untouched = (each for each in sample if is_complete(each) and _is_untouched(each))
        tried = sorted(untouched, key=len)[-_TRIED:]
        parses = list(zip(tried, self._parses(tried), strict=True))
        same = sum(_is_same(sentence, trees[-1]) for sentence, trees in parses)
        is_enough = sum(map(len, tried)) >= _LEAST_WORDS
        self._made_the_trees = is_enough and same >= _LEAST_SHARE * len(tried)
        self._made_the_confidences = 2 * sum(_has_confidences_of(*p) for p in parses) > len(tried)

    def filled(self, sentences: Sequence[Sentence]) -> list[tuple[Sentence, list[Fault]]]:
        """Whole trees, each with a fault if arcs of the file had to be left out."""
        results = list(map(self._consistent, sentences))
        unfinished = {i: each for i, (each, _) in enumerate(results) if not is_complete(each)}
        held = list(map(filled_fields, unfinished.values()))
        trees = self.reparser.trees(list(unfinished.values()), held)
        for (index, given), fields, tree in zip(unfinished.items(), held, trees, strict=True):
            whole = adopted(given, tree, fields)
            if set(given.head_cells) == {"_"}:
                whole = as_parsed(whole, tree.confidence, tree.label_confidence)
            results[index] = whole, results[index][1]
        return results

    def assessed(self, sentences: Sequence[Sentence], by_parser: bool = False) -> list[Assessment]:
        """`by_parser` says that they are a parser's work, whether or not that shows."""
        filled = self.filled(sentences)
        whole = [sentence for sentence, _ in filled]
        parses, results = self._parses(whole), []
        rows = zip(filled, parses, self.reparser.judged(whole), strict=True)
        for (sentence, faults), trees, judged in rows:
            is_parsed = by_parser or self._is_by_parser(sentence, trees)
            results.append(
                Assessment(
                    sentence,
                    *(_chances(sentence, trees[-1], judged) if is_parsed else _confidences(judged)),
                    self._disputes(sentence, trees[0]),
                    faults + (self._validator.faults(sentence) if self._validator else []),
                    is_parsed,
                    _other_tags(sentence, trees[0]) if is_parsed else [TAGS] * len(sentence),
                    _renewed(sentence, trees[-1]) if is_parsed else None,
                )
            )
        return results

    def _consistent(self, sentence: Sentence) -> tuple[Sentence, list[Fault]]:
        """Leaves out each arc that contradicts the earlier ones, so that a tree can be drawn."""
        held = [ARC] * len(sentence)
        try:
            self.reparser.request(sentence, held)
            return sentence, []
        except InputError as error:
            cause = f"In the file, {error}"
        cells = ("_",) * len(sentence)
        kept = blank = replace(sentence, head_cells=cells, label_cells=cells)
        for word, arc in enumerate(zip(sentence.head_cells, sentence.label_cells, strict=True), 1):
            with suppress(InputError):
                self.reparser.request(
                    more := with_cells(kept, word, head=arc[0], label=arc[1]), held
                )
                kept = more
        if 2 * kept.head_cells.count("_") >= len(sentence):  # they were mere placeholders
            kept = blank
        left_out = [word for word, head in enumerate(kept.head_cells, 1) if head == "_"]
        pins = [each - ARC if n in left_out else each for n, each in enumerate(kept.pins(), 1)]
        message = f"{cause}. The parser has attached word {', '.join(map(str, left_out))} anew."
        return kept.with_pins(pins), [Fault(min(left_out, default=0), "non-tree", message)]

    def _parses(self, sentences: Sequence[Sentence]) -> list[list[Tree]]:
        """The tree from the words and the pins; and, if that differs, the one from the tags too."""
        pins = [sentence.pins() for sentence in sentences]
        parses = [[tree] for tree in self.reparser.trees(sentences, pins)]
        again = [i for i, each in enumerate(sentences) if not _is_same(each, parses[i][0])]
        held = [[each | TAGS for each in pins[index]] for index in again]
        tagged = self.reparser.trees([sentences[index] for index in again], held)
        for index, tree in zip(again, tagged, strict=True):
            parses[index].append(tree)
        return parses

    def _disputes(self, sentence: Sentence, tree: Tree) -> dict[int, Dispute]:
        """For each UPOS that is not the model's, unless it is a tag of UD that the model lacks."""
        pipeline = self.reparser.pipeline
        known = pipeline.model.inventory.upos
        disputed = {
            index: (tag, own)
            for index, (tag, own) in enumerate(zip(sentence.upos, tree.upos, strict=True))
            if tag and own in known and tag != own and (tag in known or tag not in guidelines.TAGS)
        }
        if not disputed or sentence.is_accepted:
            return {}
        request = pipeline.requests.from_tokens(sentence.tokens)
        chances = pipeline.engine.upos_chances([request], pipeline.search).tolist()
        return {
            index + 1: Dispute(own, chances[index][known.index(tag)] if tag in known else 0.0)
            for index, (tag, own) in disputed.items()
        }

    def _is_by_parser(self, sentence: Sentence, trees: list[Tree]) -> bool:
        if sentence.is_accepted or GIVEN_ARCS in sentence.comments:
            return False
        recorded, is_same = sentence.chances()[0], _is_same(sentence, trees[-1])
        if None in recorded or (set(recorded) == {1} and not sentence.status):  # 1 is for kept arcs
            return is_same and self._made_the_trees and not sentence.status
        # Where this model wrote the confidences, another tree is a person's correction.
        is_corrected = self._made_the_confidences or _has_confidences_of(sentence, trees)
        return is_same or bool(sentence.status) or not is_corrected


def as_parsed(sentence: Sentence, of_heads: Chances | None, of_arcs: Chances | None) -> Sentence:
    """With confidences, and without the comment that says that its arcs were given."""
    comments = tuple(comment for comment in sentence.comments if comment != GIVEN_ARCS)
    return replace(sentence, comments=comments).with_chances(of_heads, of_arcs)


def _is_untouched(sentence: Sentence) -> bool:
    return not sentence.status and not any(sentence.pins())


def _is_same(sentence: Sentence, tree: Tree) -> bool:
    return (sentence.head_cells, sentence.label_cells) == (tree.sentence.head_cells, tree.labels)


def _has_confidences_of(sentence: Sentence, trees: Sequence[Tree]) -> bool:
    written = [tuple(round(chance, 3) for chance in tree.confidence or ()) for tree in trees]
    return sentence.chances()[0] in written


def _other_tags(sentence: Sentence, tree: Tree) -> Fields:
    """A file does not say which tags `parse` was given. Any that is not the model's may be."""
    pairs = {field: (column(sentence, field), column(tree.sentence, field)) for field in TAGS}
    return [
        {field for field, (cells, guesses) in pairs.items() if cells[index] != guesses[index]}
        for index in range(len(sentence))
    ]


def _renewed(sentence: Sentence, tree: Tree) -> Sentence | None:
    if not _is_untouched(sentence) or _is_same(sentence, tree):
        return None
    return as_parsed(adopted(sentence, tree, [TAGS] * len(sentence)), *_confidences(tree))


def _confidences(tree: Tree) -> tuple[Chances, Chances]:
    unknown = (None,) * len(tree)
    return tree.confidence or unknown, tree.label_confidence or unknown


def _chances(sentence: Sentence, tree: Tree, judged: Tree) -> tuple[Chances, Chances]:
    """For a parser's work. If the model has the same tree, the recorded confidences stand."""
    if not _is_same(sentence, tree):
        return _confidences(judged)
    return _confidences(tree) if None in sentence.chances()[0] else sentence.chances()
