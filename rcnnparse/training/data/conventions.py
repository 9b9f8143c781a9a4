"""Joins several treebanks under the conventions of the first.

What a later treebank lacks, or annotates in another way as a matter of course, becomes unknown
there: it is not learnt, and the rest of the sentence is.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from rcnnparse.training.data.treebank import UNKNOWN, GoldTree, Treebank
from rcnnparse.training.log import note
from rcnnparse.ud.guidelines import relation_of

# A form's value is another convention if, at its rate in the later treebank, the first would have
# had it this many times, and has it less than a twentieth as often.
EXPECTED_OF_A_FORM, SHORTFALL = 5, 20
# Lemmas or features that differ for more words than this also differ for rare words, unseen.
MOST_DIFFERENT = 0.01


class _Word(NamedTuple):
    form: str
    upos: str | None
    xpos: str | None
    lemma: str
    feats: str
    label: str


@dataclass(frozen=True)
class _Aspect:
    """One thing that is annotated. `value` is None where the word has none."""

    title: str
    value: Callable[[_Word], str | None]
    context: Callable[[_Word], Hashable]  # what, with the form, nearly fixes the value
    is_closed: bool = True  # whether a treebank has all the values that it means to have


def _filled(cell: str) -> str | None:
    return None if cell == "_" else cell


_ASPECTS = {
    "upos": _Aspect("UPOS tags", lambda w: w.upos, lambda w: None),
    "xpos": _Aspect("XPOS tags", lambda w: w.xpos, lambda w: w.upos),
    "lemmas": _Aspect("lemmas", lambda w: _filled(w.lemma), lambda w: w.upos, is_closed=False),
    "feats": _Aspect("features", lambda w: w.feats, lambda w: (w.upos, w.xpos), is_closed=False),
    "relation": _Aspect(
        "relations", lambda w: _filled(relation_of(w.label)), lambda w: w.label == "root"
    ),
    "subtype": _Aspect("subtypes", lambda w: _filled(w.label), lambda w: relation_of(w.label)),
}
_UNKNOWN_CELLS = {"upos": None, "xpos": None, "lemmas": UNKNOWN, "feats": UNKNOWN}


def joined_treebanks(
    train: Sequence[Treebank], dev: Sequence[Treebank], subtypes: Sequence[str] = ()
) -> tuple[list[GoldTree], list[GoldTree]]:
    """The training and dev trees. Each column follows the first training treebank that has it.

    The `subtypes` of relations are learnt from whichever treebanks have them.
    """
    if len(train) == len(dev) == 1:
        return train[0].trees, dev[0].trees
    train_words = [list(_words(treebank.trees)) for treebank in train]
    standards = {
        name: words
        for words in reversed(train_words)
        for name, aspect in _ASPECTS.items()
        if _has(words, aspect)
    }
    train_trees: list[GoldTree] = []
    for treebank, words in zip(train, train_words, strict=True):
        unknown = _unknown(standards, words)
        _allow(subtypes, words, unknown)
        _report(treebank.name, unknown)
        train_trees += _without(treebank.trees, unknown)
    dev_trees = list(dev[0].trees)
    for treebank in dev[1:]:
        dev_trees += _without(treebank.trees, _unknown(standards, list(_words(treebank.trees))))
    return train_trees, dev_trees


def _has(words: list[_Word], aspect: _Aspect) -> bool:
    return any(aspect.value(word) not in (None, "_") for word in words)


def _unknown(standards: dict[str, list[_Word]], words: list[_Word]) -> dict[str, list[bool]]:
    """For each aspect in which another treebank is the standard, which words are not to count."""
    unknown = {
        name: _departures(aspect, standards[name], words)
        if _has(words, aspect)
        else [True] * len(words)
        for name, aspect in _ASPECTS.items()
        if standards.get(name, words) is not words
    }
    if "subtype" in unknown:
        coarser = _coarser_relations(standards["subtype"], words)
        pairs = zip(unknown["subtype"], words, strict=True)
        unknown["subtype"] = [flag or word.label in coarser for flag, word in pairs]
    return unknown


def _allow(subtypes: Sequence[str], words: list[_Word], unknown: dict[str, list[bool]]) -> None:
    """Where a treebank lacks such a subtype, any word with the bare relation may have it."""
    for subtype in subtypes:
        lacks = all(word.label != subtype for word in words)
        labels = subtype, relation_of(subtype)
        pairs = zip(unknown.get("subtype", [False] * len(words)), words, strict=True)
        unknown["subtype"] = [lacks if word.label in labels else flag for flag, word in pairs]


def _words(trees: Iterable[GoldTree]) -> Iterator[_Word]:
    for tree in trees:
        s = tree.sentence
        forms = map(str.lower, s.tokens)
        yield from map(_Word, forms, s.upos, s.xpos, s.lemmas, s.feats, s.label_cells)


def _departures(aspect: _Aspect, standard: list[_Word], words: list[_Word]) -> list[bool]:
    """Whether each word's value is one that the standard would not have given it."""
    theirs, ours = (
        [((word.form, aspect.context(word)), aspect.value(word)) for word in each]
        for each in (standard, words)
    )
    seen = Counter(theirs)
    their_forms, our_forms = (Counter(form for form, _ in each) for each in (theirs, ours))
    habits = {
        pair
        for pair, count in Counter(ours).items()
        if (expected := count * their_forms[pair[0]] / our_forms[pair[0]]) >= EXPECTED_OF_A_FORM
        if count > 1 and seen[pair] * SHORTFALL < expected
    }
    if not aspect.is_closed:
        departs = [pair in habits for pair in ours]
        return [True] * len(words) if sum(departs) > MOST_DIFFERENT * len(words) else departs
    known = {value for _, value in seen}
    foreign = {
        value
        for value, count in Counter(value for _, value in ours).items()
        if value not in known and count * len(standard) >= len(words)
    }
    return [pair in habits or pair[1] in foreign for pair in ours]


def _coarser_relations(standard: list[_Word], words: list[_Word]) -> set[str]:
    """The relations of which the standard tells subtypes apart, and these words never do."""
    theirs, ours = (Counter(word.label for word in each) for each in (standard, words))
    divided = {relation_of(label) for label in ours if ":" in label}
    return {
        relation
        for label, count in theirs.items()
        if (relation := relation_of(label)) != label and relation not in divided
        if count * ours[relation] >= EXPECTED_OF_A_FORM * max(theirs[relation], 1)
    }


def _without(trees: list[GoldTree], unknown: dict[str, list[bool]]) -> Iterator[GoldTree]:
    flags = {name: iter(each) for name, each in unknown.items()}
    for tree in trees:
        sentence = tree.sentence
        hidden = {
            name: {word for word, flag in enumerate(islice(each, len(sentence))) if flag}
            for name, each in flags.items()
        }
        if not any(hidden.values()):
            yield tree
            continue
        changes: dict[str, Any] = {
            column: _blanked(getattr(sentence, column), hidden.get(column), blank)
            for column, blank in _UNKNOWN_CELLS.items()
        }
        vague = hidden.get("subtype", set())
        labels = [
            relation_of(label) if word in vague else label
            for word, label in enumerate(sentence.label_cells)
        ]
        known = _blanked(labels, hidden.get("relation"), "_")
        tree = GoldTree.of(replace(sentence, **changes), tree.true_heads, known)
        yield replace(tree, vague=frozenset(vague), is_whole=False)


def _blanked(cells: Sequence[Any], words: set[int] | None, blank: Any) -> tuple[Any, ...]:
    return tuple(blank if words and word in words else cell for word, cell in enumerate(cells))


def _report(name: str, unknown: dict[str, list[bool]]) -> None:
    counts = [
        f"{'all' if all(flags) else f'{sum(flags):,}'} {_ASPECTS[key].title}"
        for key, flags in unknown.items()
        if any(flags)
    ]
    if counts:
        note(f"{name}: not learnt, as missing or by other conventions: {', '.join(counts)}")
