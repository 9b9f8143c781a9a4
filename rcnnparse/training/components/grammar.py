"""Reads off a treebank which trees, tags and features it allows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.model.inventory import Inventory, batch_of
from rcnnparse.personal import is_personal
from rcnnparse.sentence import Sentence
from rcnnparse.training.components.trusted_lemmas import Trust, uses_in
from rcnnparse.ud import guidelines
from rcnnparse.ud.grammar import Grammar
from rcnnparse.ud.guidelines import relation_of
from rcnnparse.ud.rules import Fault, Rules

# A treebank is taken to follow a convention that it breaks in no more than this share of cases.
TOLERANCE = 0.01

Lists = Mapping[str, Sequence[str]]


def learn_grammar(
    sentences: Sequence[Sentence], inventory: Inventory, start: Grammar | None,
    slips: float = TOLERANCE,
) -> Grammar | None:  # fmt: skip
    """None unless the gold `sentences` are in UD version 2. What `start` allowed stays allowed.

    A rule of UD holds unless more than the share `slips` of its cases break it.
    """
    labels = _column(sentences, "label_cells")
    relations = list(map(relation_of, labels))
    foreign = sum(relation not in guidelines.RELATIONS for relation in relations)
    if "root" not in labels or foreign > TOLERANCE * len(labels) / 10:
        return None
    before = start or Grammar()
    uses = list(uses_in(sentences))
    trust = Trust(Counter(uses))
    function_words = [
        (use, relation)
        for use, relation in zip(uses, relations, strict=True)
        if (use.upos == "AUX" or relation == "cop")
        and trust.allows(use)
        and not is_personal(f"{use.form} {use.lemma}")
    ]
    auxiliaries = [(use.lemma, use.form.lower()) for use, _ in function_words if use.upos == "AUX"]
    copulas = [(use.lemma, use.form.lower()) for use, kind in function_words if kind == "cop"]
    tags = (use.upos or "_" for use in uses)
    words = list(zip(tags, _column(sentences, "feats"), strict=True))
    external = [(upos, tag) for upos, feats in words if (tag := guidelines.external_tag(feats))]
    on_fixed = sum("ExtPos" in feats for feats in _feats_above(sentences, "fixed"))
    above_goeswith = _feats_above(sentences, "goeswith")
    unmarked = sum("Typo=Yes" not in feats for feats in above_goeswith)
    typo_tags = {upos for upos, feats in words if "Typo=Yes" in feats}
    marks_typos = unmarked <= TOLERANCE * len(above_goeswith)
    grammar = Grammar(
        {},
        _closed_class(auxiliaries, before.auxiliaries, slips),
        _closed_class(copulas, before.copulas, slips),
        _grouped(external, before.external_tags),
        before.loose_external_tags or on_fixed < 0.9 * len(external),
        sorted({*typo_tags, *before.typo_tags}) if marks_typos else [],
    )
    exemptions = _grouped(_habits(sentences, inventory, grammar, slips), before.exemptions)
    return replace(grammar, exemptions=exemptions)


def _habits(
    sentences: Sequence[Sentence], inventory: Inventory, grammar: Grammar, slips: float
) -> Iterator[tuple[str, str]]:
    """Each rule with each relation for which the treebank breaks it as a matter of course."""
    faults, relations, above = _faults(sentences, inventory, grammar)
    totals = Counter(relations.tolist())
    for fault in Fault:
        blamed = above if fault == Fault.CHILD else relations
        for relation, count in Counter(blamed[faults & fault > 0].tolist()).items():
            if fault != Fault.UNFITTED and count > slips * totals[relation]:
                yield fault.name.lower(), relation


def has_forbidden_child(
    sentences: Sequence[Sentence], inventory: Inventory, grammar: Grammar
) -> Array:
    """For each gold tree, whether a function word has a dependent that the grammar forbids."""
    starts = np.cumsum([0, *map(len, sentences[:-1])])
    return np.maximum.reduceat(_faults(sentences, inventory, grammar)[0] & Fault.CHILD, starts) > 0


def _faults(
    sentences: Sequence[Sentence], inventory: Inventory, grammar: Grammar
) -> tuple[Array, Array, Array]:
    """Each gold word's faults, its relation, and its head's."""
    rules = Rules(inventory.labels, inventory.upos, grammar)
    upos = inventory.columns[0].numbers(_column(sentences, "upos"))
    batch = batch_of([sentence.tokens for sentence in sentences], upos, [0] * len(upos))
    heads = np.array(list(map(int, _column(sentences, "head_cells"))), np.int32)
    numbers = {label: number for number, label in enumerate(inventory.labels)}
    classes = [numbers.get(label, rules.unknown) for label in _column(sentences, "label_cells")]
    marks = rules.marks(_column(sentences, "lemmas"), _column(sentences, "feats"))
    faults = rules.faults(batch, heads, np.array(classes, np.int32), marks)
    relations = rules.relations[classes]
    return faults, relations, relations[np.repeat(batch.offsets[:-1], batch.lengths) + heads - 1]


def _column(sentences: Sequence[Sentence], name: str) -> list[Any]:
    return [cell for sentence in sentences for cell in getattr(sentence, name)]


def _feats_above(sentences: Sequence[Sentence], relation: str) -> list[str]:
    """The features of each word that has a child with this relation."""
    found: list[str] = []
    for sentence in sentences:
        arcs = zip(sentence.head_cells, sentence.label_cells, strict=True)
        heads = {int(head) for head, label in arcs if label == relation}
        found += (sentence.feats[head - 1] for head in heads)
    return found


def _closed_class(uses: list[tuple[str, str]], known: Lists, slips: float) -> Lists:
    """Lemmas with their forms, or nothing if further text would often bring a new lemma.

    The share of lemmas seen just once estimates how often (Good 1953).
    """
    uses = [(lemma, form) for lemma, form in uses if lemma != "_"]
    if not uses:
        return known
    counts = Counter(lemma for lemma, _ in uses)
    new = sum(count == 1 and lemma not in known for lemma, count in counts.items())
    is_closed = new + (not known) <= 2 * slips * len(uses)
    return _grouped(uses, known) if is_closed else {}


def _grouped(pairs: Iterable[tuple[str, str]], known: Lists) -> Lists:
    """Each first member with its second ones, by the pairs' frequency, and then the `known`."""
    new = [pair for pair, _ in Counter(pairs).most_common()]
    old = [(key, value) for key, values in known.items() for value in values]
    groups: dict[str, list[str]] = {}
    for key, value in dict.fromkeys(new + old):
        groups.setdefault(key, []).append(value)
    return groups
