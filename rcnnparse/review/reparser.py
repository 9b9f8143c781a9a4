"""Asks the parser for trees in which some fields of a sentence are held."""

from collections.abc import Sequence
from typing import Any

from rcnnparse.errors import InputError
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.parsing.request import Request
from rcnnparse.review.fields import ARC, TAGS, Fields, column, with_column
from rcnnparse.sentence import COLUMN_OF, PINS, Sentence
from rcnnparse.tree import Tree

_OTHER_TREES = 5


class Reparser:
    """It keeps nothing between calls, so threads may share it."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        inventory = pipeline.model.inventory
        self._tagsets = {"upos": set(inventory.upos), "xpos": set(inventory.xpos)}

    def trees(self, sentences: Sequence[Sentence], held: Sequence[Fields]) -> list[Tree]:
        return self.pipeline.best(list(map(self.request, sentences, held)))

    def judged(self, sentences: Sequence[Sentence]) -> list[Tree]:
        """Their own trees, with the confidences that `parse --keep-arcs --confidence` gives."""
        requests = (self.request(each, [ARC | TAGS] * len(each)) for each in sentences)
        pairs = zip(requests, sentences, strict=True)
        return self.pipeline.best([r._replace(checked=s.checked()).doubting() for r, s in pairs])

    def reparsed(self, sentence: Sentence, held: Fields) -> Sentence:
        return adopted(sentence, self.trees([sentence], [held])[0], held)

    def other_trees(self, sentence: Sentence, held: Fields) -> list[Sentence]:
        """The best trees, but for one with the sentence's own heads."""
        [trees] = self.pipeline.kbest([self.request(sentence, held)], _OTHER_TREES + 1)
        others = (adopted(sentence, tree, held) for tree in trees)
        return [other for other in others if other.head_cells != sentence.head_cells][:_OTHER_TREES]

    def head_weights(self, sentence: Sentence, held: Fields, word: int) -> dict[int, float]:
        """For the heads that the other held arcs allow."""
        pipeline = self.pipeline
        found = pipeline.engine.head_chances(self.request(sentence, held), word, pipeline.search)
        return {head: weight for head, weight in enumerate(found.tolist()) if weight}

    def request(self, sentence: Sentence, held: Fields) -> Request:
        """Tags that the model lacks are withheld from it; `adopted` puts them back."""
        columns: dict[str, Any] = {
            COLUMN_OF[field]: [
                cell if field in fields and cell in self._tagsets.get(field, [cell]) else "_"
                for cell, fields in zip(column(sentence, field), held, strict=True)
            ]
            for field in set().union(*held)
        }
        given = Sentence.from_words(
            sentence.tokens,
            comments=sentence.comments,
            multiword=sentence.multiword,
            misc=sentence.misc,
            **columns,
        )
        try:
            return self.pipeline.requests.from_sentence(given, keep_arcs=True)
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{given.place}: ")) from None


def adopted(sentence: Sentence, tree: Tree, held: Fields) -> Sentence:
    """With the tree's values where none is held. A column that the model leaves blank stays."""
    for field in PINS:
        guesses = column(tree.sentence, field)
        if set(guesses) != {"_"} or field == "label":
            rows = zip(column(sentence, field), guesses, held, strict=True)
            cells = [cell if field in fields else guess for cell, guess, fields in rows]
            sentence = with_column(sentence, field, cells)
    return sentence
