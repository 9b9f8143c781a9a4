"""Runs every search over the file, a batch at a time, and keeps what the figures need."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter

from rcnnparse.comparison.candidates import Candidates
from rcnnparse.comparison.gold import GoldArrays, heads_of
from rcnnparse.comparison.paper import Experiments
from rcnnparse.comparison.plan import Plan, kind_of
from rcnnparse.model.search import Search
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.search.engine import Encoded, Engine
from rcnnparse.tree import Tree


@dataclass
class Tally:
    """One run. The lists count, for each sentence, the scored words that are right."""

    seconds: float = 0.0
    heads: list[int] = field(default_factory=list)
    arcs: list[int] = field(default_factory=list)
    oracle: list[int] = field(default_factory=list)


class Sweep:
    """All runs take turns on each batch, so a busy spell of the machine slows them alike."""

    def __init__(self, engine: Engine, plan: Plan) -> None:
        self._engine, self.plan = engine, plan
        self.tallies = {search: Tally() for search in plan.searches}
        self.experiments = Experiments(engine, plan)
        self.tagged_words = 0
        # These have an entry for each sentence, from the default run of each kind.
        self.trees: dict[str, list[Tree]] = defaultdict(list)
        self.gold_outscores: dict[str, list[bool]] = defaultdict(list)
        self.list_lacks_in_beam_tree: list[bool] = []

    def add(self, requests: Sequence[Request], gold: GoldArrays) -> None:
        # Base mode has its own tagger. One encoding serves all runs that use the network.
        base, network = self._encode(requests, "base"), self._encode(requests, "rerank")
        self.tagged_words += int(base[0].tagged.sum())
        defaults = {}
        for search, tally in self.tallies.items():
            encoded, encoding_seconds = base if search.mode == "base" else network
            encoded = replace(encoded)  # without the scores that earlier runs left in it
            start = perf_counter()
            found = Candidates(self._engine, encoded, search, gold)
            lists = self._engine.finisher.trees(requests, encoded, found.lists, search)
            trees = [best for [best] in lists]
            tally.seconds += perf_counter() - start + encoding_seconds

            right = gold.right(heads_of(trees))
            [oracle] = found.written([found.oracle_best()])
            tally.heads += gold.per_sentence(right).tolist()
            tally.arcs += gold.per_sentence(right & gold.right_labels(trees)).tolist()
            tally.oracle += gold.per_sentence(gold.right(oracle)).tolist()
            if search == self.plan.paper:
                self.experiments.add(found, encoded, gold)
            if search == self.plan.defaults[kind := kind_of(search)]:
                defaults[kind] = found
                self.trees[kind] += trees
                self.gold_outscores[kind] += found.gold_outscores(trees).tolist()
        in_beam = defaults["in-beam"]
        chosen = in_beam.built(in_beam.by_score(self.plan.defaults["in-beam"].alpha))
        self.list_lacks_in_beam_tree += defaults["rerank"].lacks(chosen).tolist()

    def default(self, mode: str) -> tuple[Search, Tally]:
        search = self.plan.defaults[mode]
        return search, self.tallies[search]

    def _encode(self, requests: Sequence[Request], mode: str) -> tuple[Encoded, float]:
        start = perf_counter()
        return self._engine.encode(requests, mode), perf_counter() - start
