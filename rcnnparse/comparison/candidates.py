"""Other ways to pick from a run's lists than the run's own."""

from collections.abc import Sequence

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.comparison.gold import GoldArrays
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.search import Search
from rcnnparse.parsing.finishing.draft import Draft
from rcnnparse.parsing.search.engine import Encoded, Engine
from rcnnparse.rerank.mixture import mixture
from rcnnparse.tree import Tree


class Candidates:
    """One batch's lists. A pick is an array that numbers one tree for each sentence."""

    def __init__(self, engine: Engine, encoded: Encoded, search: Search, gold: GoldArrays) -> None:
        self._engine, self._encoded, self._search, self._gold = engine, encoded, search, gold
        self.lists = engine.candidates(encoded, search)

    def by_score(self, alpha: float, k: int | None = None) -> Array:
        """Eq. 14 on the first `k` trees. As in parsing, the earlier tree wins a tie."""
        return self._highest(mixture(self.lists, alpha), k)

    def oracle_best(self, k: int | None = None) -> Array:
        """The fewest wrong heads. The run's own choice wins a tie."""
        merit = -2 * self.lists.errors(self._gold.scored_heads)
        merit[self.by_score(self._search.alpha, k)] += 1
        return self._highest(merit, k)

    def oracle_worst(self, k: int) -> Array:
        return self._highest(self.lists.errors(self._gold.scored_heads), k)

    def built(self, pick: Array) -> Array:
        """The picked trees' heads as the decoder built them."""
        return self._heads_in(self.lists, pick)

    def written(self, picks: Sequence[Array]) -> Array:
        """Each pick's heads as `parse` would write them, as [picks, words]."""
        if not self._engine.model.lowers_arcs:
            return self.built(np.array(picks))
        # Lowering needs labels, which are too costly for whole lists; picks mostly coincide.
        wanted = np.unique(picks)
        kept = np.zeros(len(self.lists), bool)
        kept[wanted] = True
        heads = self.lists.heads[np.repeat(kept, self._tree_lengths(self.lists))]
        first = np.searchsorted(wanted, self.lists.first).astype(np.int32)
        picked = TreeLists(self.lists.batch, heads, first)
        draft = Draft.of((), self._encoded, self._search, None, picked)
        lowered = self._engine.finisher.analysed(draft).written()
        return self._heads_in(lowered, np.searchsorted(wanted, np.array(picks)))

    def lacks(self, heads: Array) -> Array:
        """Whether each sentence's list is without the tree in `heads`."""
        return np.minimum.reduceat(self.lists.errors(heads), self.lists.first[:-1]) > 0

    def gold_outscores(self, trees: Sequence[Tree] = ()) -> Array:
        """Whether each gold tree, in its projective form, beats the choice of the run.

        Given the finished `trees`, it must beat those, since an invalid choice may be replaced.
        """
        gold, alpha = self._gold, self._search.alpha
        scored = self._encoded.scored(TreeLists.single(self.lists.batch, gold.lifted_heads))
        pick = self.by_score(alpha)
        to_beat = [tree.score for tree in trees] or mixture(self.lists, alpha)[pick]
        # One tree's score may differ in its last bits when it is summed in another order.
        differs = gold.per_sentence(self.built(pick) != gold.lifted_heads) > 0
        return differs & (mixture(scored, alpha) > to_beat)

    def _highest(self, values: Array, k: int | None) -> Array:
        first = self.lists.first
        # A row for each list; a short one repeats its last tree.
        grid = np.minimum(first[:-1, None] + np.arange(k or self._search.k), first[1:, None] - 1)
        return first[:-1] + values[grid].argmax(axis=1)

    def _tree_lengths(self, lists: TreeLists) -> Array:
        return np.repeat(self._gold.lengths, np.diff(lists.first))

    def _heads_in(self, lists: TreeLists, picks: Array) -> Array:
        lengths = self._tree_lengths(lists)
        starts = np.cumsum(lengths) - lengths
        return lists.heads[self._gold.per_word(starts[picks]) + self._gold.positions]
