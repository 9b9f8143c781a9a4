"""A new model's tags and relations. Those of a model that it starts from keep their numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.model.inventory import Inventory, Relation
from rcnnparse.training.data.treebank import GoldTree
from rcnnparse.ud.guidelines import relation_of

Name = TypeVar("Name", bound=Any)

# A lifted arc's relation gets a class of its own only if it can be learnt.
MIN_LIFTED_COUNT = 3
# Past this share of a column, its blanks are the treebank's custom and not tags that are missing.
MEANT_BLANKS = 0.25


def extended(known: Sequence[Name], found: Iterable[Name]) -> tuple[Name, ...]:
    """The known names, and then the new ones in order."""
    return (*known, *sorted(set(found).difference(known)))


def inventory_of(treebank: list[GoldTree], start: Inventory | None = None) -> Inventory:
    roots: Counter[Relation] = Counter()
    others: Counter[Relation] = Counter()
    for gold in treebank:
        for head, relation in zip(gold.heads, gold.relations, strict=True):
            (others if head else roots)[relation] += 1
    root = max(roots, key=lambda relation: (relation.label != "_", roots[relation]))
    start = start or Inventory((), (), (root,))
    plain = {Relation(relation.label) for relation in others}
    # Unlabelled trees teach a labelled model no relation.
    if len(start.relations) > 1 or len(plain) > 1:
        plain.discard(Relation("_"))
    lifted = (
        relation
        for relation, count in others.items()
        if relation.head_label and "_" not in relation and count >= MIN_LIFTED_COUNT
    )
    relations = extended(extended(start.relations[1:], plain) or [Relation("dep")], lifted)
    sentences = [gold.sentence for gold in treebank]
    tags = {t for s in sentences for t in s.upos if t}, {t for s in sentences for t in s.xpos if t}
    upos, xpos = (
        extended(column.names[1:], (tag for tag in found if column.numbers([tag]) == [0]))
        for column, found in zip(start.columns, tags, strict=True)
    )
    return Inventory(upos, xpos, (start.relations[0], *relations))


def kin_of(inventory: Inventory) -> Array:
    """[classes, classes]: whether two differ in their subtypes alone."""
    kinds = np.array(
        [f"{relation_of(label)} {relation_of(above or '')}" for label, above in inventory.relations]
    )
    return kinds[:, None] == kinds


def tagset_of(batch: Batch, whole: Array, start: Tagset | None = None) -> Tagset:
    """The pairs that occur. One with a missing tag counts only if its other tag needs it.

    `whole` [sentences] marks those whose blanks are the treebank's own.
    """
    pairs = np.unique(batch.tags, axis=0)
    tags = batch.tags[whole.repeat(batch.lengths)]
    tagged = tags[tags.any(axis=1)] if tags.any() else tags
    blanks_are_meant = (tagged == 0).sum(axis=0) > MEANT_BLANKS * len(tagged)
    blanks_are_meant |= ~pairs.any(axis=0)
    if start is not None:  # a column that the new data leaves out is still predicted
        blanks_are_meant = (start.pairs == 0).mean(axis=0) > MEANT_BLANKS
    full = pairs[((pairs > 0) | blanks_are_meant).all(axis=1)]
    kept = full if start is None else np.concatenate([start.pairs, full])
    for column in range(2):
        tags = pairs[:, column]
        kept = np.concatenate([kept, pairs[(tags > 0) & ~np.isin(tags, kept[:, column])]])
    return Tagset(np.unique(kept, axis=0))


def tag_targets(tags: Array, tagset: Tagset) -> Array:
    """The tags [words, 2], with -1 for a blank that stands for a missing one."""
    allowed = np.zeros((tagset.upos_count + 1, tagset.xpos_count + 1), bool)
    allowed[tagset.pairs[:, 0], tagset.pairs[:, 1]] = True
    return np.where((tags > 0) | allowed[tags[:, 0], tags[:, 1], None], tags, -1)
