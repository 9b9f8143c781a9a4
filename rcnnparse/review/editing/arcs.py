"""Pins a head or a label. What the choice rules out is left blank, for the parser to fill."""

from rcnnparse.errors import InputError
from rcnnparse.review.fields import (
    Objection,
    heads_of,
    named,
    path_up,
    pinned,
    with_cells,
    with_column,
    without_arc,
)
from rcnnparse.sentence import Sentence
from rcnnparse.ud.guidelines import with_feature


def with_head(sentence: Sentence, word: int, head: int, insist: bool = False) -> Sentence:
    """With `insist`, an arc that is in the way is given up: an unpinned one, if that will do.

    A word that is put under its own dependent leaves its place in the tree to that dependent.
    """
    if not 0 <= head <= len(sentence):
        raise InputError(f"There is no word {head}: the sentence has {len(sentence)}.")
    if head == word:
        raise InputError(f"{named(sentence, word)} cannot be its own head.")
    heads, pins = heads_of(sentence), sentence.pins()
    if obstacles := _obstacles(heads, word, head):
        freed = min(obstacles, key=lambda other: "head" in pins[other - 1])
        if not insist:
            raise Objection(_explained(sentence, word, head, obstacles, freed))
        sentence = without_arc(sentence, freed)
        if head:
            label = sentence.label_cells[word - 1] if heads[word - 1] else "_"
            sentence = with_cells(sentence, freed, head=str(heads[word - 1]), label=label)
    old = heads[word - 1]
    if old != head and ("label" not in pins[word - 1] or 0 in (head, old)):
        sentence = without_arc(sentence, word)
    return pinned(with_cells(sentence, word, head=str(head)), word, {"head"})


def with_label(
    sentence: Sentence, word: int, label: str, root_label: str, insist: bool = False
) -> Sentence:
    """The head stays free to follow the label, unless it is pinned too."""
    if label == root_label:
        sentence = with_head(sentence, word, 0, insist)
    elif label == "goeswith" and word > 1:
        sentence = _as_later_part(sentence, word)
    return pinned(with_cells(sentence, word, label=label), word, {"label"})


def _as_later_part(sentence: Sentence, word: int) -> Sentence:
    """In UD, the first part of a word that is broken in two has all its tags and dependents."""
    labels = sentence.label_cells
    first = max((n for n in range(1, word) if labels[n - 1] != "goeswith"), default=1)
    sentence = with_head(sentence, word, first, insist=True)
    heads = [str(first) if head == str(word) else head for head in sentence.head_cells]
    if set(sentence.feats) != {"_"}:
        feats = with_feature(sentence.feats[first - 1], "Typo", "Yes")
        sentence = with_cells(sentence, first, feats=feats)
    return with_cells(with_column(sentence, "head", heads), word, upos="X", lemma="_", feats="_")


def _obstacles(heads: list[int], word: int, head: int) -> list[int]:
    """The words whose arcs cannot all stay: the other root, or the rest of a cycle."""
    if head == 0:
        return [other for other, each in enumerate(heads, 1) if each == 0 and other != word]
    path = path_up(heads, head)
    return path[: path.index(word)] if word in path else []


def _explained(sentence: Sentence, word: int, head: int, obstacles: list[int], freed: int) -> str:
    first, *others = (named(sentence, each) for each in (*obstacles, word))
    if head == 0:
        cause = f"{others[-1]} would be a second root, beside {first}"
    else:
        chain = ", which depends on ".join(others)
        cause = f"{others[-1]} under {first} would make a cycle, since {first} depends on {chain}"
    pin = "lose its pin and " * ("head" in sentence.pins()[freed - 1])
    return f"{cause}. So {named(sentence, freed)} would {pin}have to move."
