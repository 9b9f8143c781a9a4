"""`match` and `Match`."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType

from rcnnparse.matching.batches import ANCHOR_FORM, Batch
from rcnnparse.matching.search import Search, Tell
from rcnnparse.matching.sources import batches_in, batches_of
from rcnnparse.tree import Tree, checked_items
from rcnnparse.words import Word


class _Anchor(Word):
    """Grew's node 0, the head of the root."""

    form, phrase, feats = ANCHOR_FORM, "", MappingProxyType[str, str]({})
    lemma = upos = xpos = label = "_"
    head = confidence = span = phrase_span = None


@dataclass(frozen=True, slots=True, repr=False)
class Match:
    """One way in which a pattern fits a tree. `match["V"]` is the word that node V stands for."""

    tree: Tree
    _ids: Mapping[str, int]

    def __getitem__(self, node: str) -> Word:
        id = self._ids[node]
        return self.tree.words[id - 1] if id else _Anchor(self.tree._view(), -1)

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __hash__(self) -> int:
        return hash((self.tree, *self._ids.values()))

    def __repr__(self) -> str:
        return f"<Match{''.join(f' {node}={self[node].form!r}' for node in self)}>"


def match(pattern: str, source: str | os.PathLike[str] | Iterable[Tree]) -> Iterator[Match]:
    """Lazily, each match of a request in Grew's language, in a file, a folder or some trees.

    A mistake in the pattern raises InputError at once. A label or feature that the source never
    has gets a warning at the end.
    """
    search = Search(pattern)
    if isinstance(source, str | os.PathLike):
        batches = batches_in([source])
    else:
        batches = batches_of(checked_items(source, "match"))
    return matches_in(search, batches, lambda note: warnings.warn(note, stacklevel=4))


def matches_in(search: Search, batches: Iterable[Batch], tell: Tell) -> Iterator[Match]:
    """The matches in one sentence share their tree."""
    for batch, parts in search.run(batches, tell):
        last = None
        for rows in (rows for found in parts for rows in found):
            if (sentence := batch.sentence[rows[0]]) != last:
                tree, last = batch.tree(sentence), sentence
            ids = (rows - batch.anchors[sentence]).tolist()
            yield Match(tree, dict(zip(search.request.pattern.nodes, ids, strict=False)))
