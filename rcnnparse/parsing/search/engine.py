"""The steps from checked sentences to trees: encode, search, rank, finish."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import FREE, Batch
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.devices import device_errors, torch_device
from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_WIDTH
from rcnnparse.model.inventory import batch_of
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.parsing.arcs import impossible_heads
from rcnnparse.parsing.finishing.confidence import kept_chances
from rcnnparse.parsing.finishing.draft import Draft
from rcnnparse.parsing.finishing.finisher import Finisher, chosen, distinct
from rcnnparse.parsing.pseudo_projective import lift
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.search.constraints import Constraints, Steering
from rcnnparse.parsing.search.crossing import lifting_costs
from rcnnparse.parsing.search.encoded import Encoded
from rcnnparse.parsing.search.label_fit import label_fits
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors
from rcnnparse.rerank.context_unit import ContextScorer
from rcnnparse.sentence import Sentence
from rcnnparse.text.plain import plain_words
from rcnnparse.tree import Tree

# Words to a batch. On a CPU, enough to make the Python around it cheap.
CPU_BATCH_WORDS = 6000
GPU_BATCH_WORDS = 8000
# A bonus is paid only when its arc is made, and the states that lead to it must last until then.
STEERED_WIDTH = 32
# In place of a pruned search, a list takes this beam, and so many candidates for each of its trees.
_LIST_WIDTH, _CANDIDATES = 48, 8


class Engine:
    """A model on a device. It keeps nothing between calls, so threads may share it."""

    def __init__(self, model: Model, device: str = "cpu", uses_network: bool = True) -> None:
        self.model, self.network = model, model.network
        self.finisher = Finisher(model)
        self.on_gpu = False
        if device != "cpu":
            place = torch_device(device)
            from rcnnparse.rerank.twins.device import TorchNetwork

            self.network = TorchNetwork(model.network, place, device_errors)
            self.on_gpu = place.type == "cuda"
        vectors = model.vectors if uses_network else None
        self._encoder = vectors.open(device) if isinstance(vectors, EncoderVectors) else None
        on_cpu = CPU_BATCH_WORDS // (3 if self._encoder else 1)  # a transformer is slow to answer
        self.batch_words = GPU_BATCH_WORDS if self.on_gpu else on_cpu

    def parse(
        self, requests: Sequence[Request], search: Search, count: int = 1
    ) -> list[list[Tree]]:
        """Up to `count` trees for each request, best first."""
        results: list[list[Tree]] = [[] if r.tokens else [_empty_tree(search)] for r in requests]
        if not (places := [index for index, request in enumerate(requests) if request.tokens]):
            return results
        requests = [requests[index] for index in places]
        is_free = not any(request.arcs or request.labels for request in requests)
        best = self._best if is_free else self._best_constrained
        found = best(requests, self.encode(requests, search.mode), search, count)
        for index, trees in zip(places, found, strict=True):
            results[index] = trees
        return results

    def encode(self, requests: Sequence[Request], mode: str) -> Encoded:
        """Tags and the network's rows, for requests that are not empty. No arc is required yet."""
        sentences = [plain_words(request.tokens, self.model.plain_marks) for request in requests]
        given = zip(*(request.tags for request in requests), strict=True)
        upos, xpos = (
            column.numbers(list(chain.from_iterable(tags))) if any(map(any, tags)) else [0]
            for column, tags in zip(self.model.inventory.columns, given, strict=True)
        )
        batch = batch_of(sentences, upos, xpos)
        if mode != "base" and isinstance(self.model.vectors, StaticVectors):
            batch = batch.with_vectors(self.model.vectors.for_words(batch.words))
        elif mode != "base" and self._encoder:
            spaces = [r.source.known_spaces() if r.source else None for r in requests]
            batch = batch.with_vectors(self._encoder(sentences, spaces))
        sources = (request.source for request in requests)
        hosts = self.model.morphology.hosts(self.model.language, sources, batch)
        return self.encode_batch(batch, mode, sentences, hosts)

    def encode_batch(
        self, batch: Batch, mode: str, sentences: Sequence[Sequence[str]] = (),
        hosts: Sequence[range] = (),
    ) -> Encoded:  # fmt: skip
        rows = None if mode == "base" else self.network.encode(batch)
        scores = None if rows is None or self.model.base_tags else self.network.tag_scores(rows)
        tagged = (batch.tags[:, 0] | batch.tags[:, 1]) > 0
        if scores is None:
            return Encoded(self.model, self.network, self.model.tagger.tag(batch), rows, tagged)
        self.model.morphology.discourage(sentences, scores, self.model.inventory.upos, hosts)
        completed = self.model.tagset.completed(batch, scores)
        if weight := np.float32(self.model.tagger_weight):
            # The perceptron reads the network's tags as the ones before.
            second = self.model.tagger.scores(completed).astype(np.float32, order="C")
            completed = self.model.tagset.completed(batch, scores + weight * second)
        return Encoded(self.model, self.network, completed, rows, tagged)

    def candidates(self, encoded: Encoded, search: Search) -> TreeLists:
        """The decoder's lists, in its own order, with the scores that the mode uses."""
        return self.rerank(encoded, self.decode(encoded, search), search)

    def decode(self, encoded: Encoded, search: Search) -> TreeLists:
        """The decoder's lists. Unless the search is in-beam, `rerank` adds network scores."""
        in_beam = search.mode == "in-beam"
        scorer = encoded.scorer if in_beam or search.guided else None
        settings = (self.model.linear, search.beam, scorer, search.alpha, search.threshold)
        decoder = (
            DpDecoder(*settings) if search.decoder == "dp" else BeamDecoder(*settings, in_beam)
        )
        if encoded.steering is None:
            return decoder.decode(encoded.batch, search.k)
        found = decoder.decode(encoded.batch, search.k, encoded.steering.bonuses)
        lists = encoded.steering.mended(found)
        network = encoded.network_scores(lists) if in_beam else None
        return lists.with_scores(self.model.linear.score_trees(lists), network)

    def rerank(self, encoded: Encoded, lists: TreeLists, search: Search) -> TreeLists:
        if search.mode != "rerank" or encoded.scorer is None:
            return lists
        # A guided list is too short to be worth a trip to the device.
        if search.guided:
            return lists.with_scores(lists.base_scores, encoded.scorer.score_trees(lists))
        return lists.with_scores(lists.base_scores, encoded.network_scores(lists))

    def head_chances(self, request: Request, word: int, search: Search) -> Array:
        """The chance of each head from 0 to n, given the request's constraints on other words.

        It is the head's share of a wide list, averaged with p(h | c) where the mode has that. Only
        an impossible head gets 0. It orders the heads, and is not calibrated.
        """
        length = len(request.tokens)
        if not 1 <= word <= length:
            raise InputError(f"word {word} is not in a sentence of {length} words")
        arcs = {other: head for other, head in request.arcs.items() if other != word}
        labels = {other: label for other, label in request.labels.items() if other != word}
        search = _widened(search, 2 * STEERED_WIDTH)
        constraints = self._constraints([request._replace(arcs=arcs, labels=labels)])
        encoded = self._constrained(self.encode([request], search.mode), constraints)
        lists = self.candidates(encoded, search)
        scores = encoded.ranking(lists, search.alpha)
        weights = np.exp(scores - scores.max())
        chances: Array = np.bincount(lists.of(0)[:, word - 1], weights / weights.sum(), length + 1)
        if isinstance(encoded.scorer, ContextScorer):
            chances += np.exp(encoded.scorer.head_chances(0, word))
        chances += 1e-9 / (1 + abs(np.arange(length + 1) - word))  # nearer heads first
        chances[impossible_heads(word, arcs)] = 0
        return chances / chances.sum()

    def upos_chances(self, requests: Sequence[Request], search: Search) -> Array:
        """[words, UPOS tags], for requests that are not empty. They are not calibrated."""
        encoded, count = self.encode(requests, search.mode), len(self.model.inventory.upos)
        scores = np.vstack([encoded.tag_scores(i)[:, 1 : count + 1] for i in range(len(requests))])
        chances = np.exp(scores - scores.max(axis=1, keepdims=True, initial=-np.inf))
        return chances / chances.sum(axis=1, keepdims=True)

    def score(self, request: Request, heads: list[int], search: Search) -> Tree:
        """The caller's tree. Crossing arcs are scored and labelled as lifted, and come back."""
        if not heads:
            return _empty_tree(search)
        encoded = self.encode([request], search.mode)
        lists = encoded.scored(TreeLists.single(encoded.batch, _projective(heads)))
        given = [request._replace(arcs=dict(enumerate(heads, 1)))]
        draft = self.finisher.finished(Draft.of(given, encoded, search, None, lists))
        return self.finisher.build(draft)[0][0]

    def phrase_vectors(self, request: Request, heads: list[int]) -> Array:
        if not heads:  # no rows, but of the usual width
            return self.phrase_vectors(Request(("_",), ((None,), (None,))), [0])[:0]
        encoded = self.encode([request], "rerank")
        assert encoded.scorer is not None
        return encoded.scorer.phrase_vectors(TreeLists.single(encoded.batch, _projective(heads)))

    def _best_constrained(
        self, requests: Sequence[Request], encoded: Encoded, search: Search, count: int
    ) -> list[list[Tree]]:
        """`_best`, where some requests have arcs or labels."""
        may_cross = self.model.inventory.is_lifted.any()
        is_partial = may_cross and any(0 < len(r.arcs) < len(r.tokens) for r in requests)
        doubts = any(request.doubted_arcs or request.doubted_labels for request in requests)
        if is_partial or doubts:
            bare = [request._replace(arcs={}, labels={}) for request in requests]
            free = chosen(bare, encoded, self.candidates(encoded, search), search)
            free = self.finisher.finished(free) if doubts else self.finisher.analysed(free)
            requests = self._with_crossing_arcs(requests, free) if is_partial else requests
            if doubts:
                encoded = replace(encoded, kept_chances=kept_chances(self.model, requests, free))
        constraints = self._constraints(requests)
        # Wider than the list, since making trees meet the constraints merges some and drops others.
        wide = _widened(search, min(max(STEERED_WIDTH, 4 * count), MAX_WIDTH))
        found: dict[int, list[Tree]] = {}
        widens = [bool(each.labels or each.loose) for each in constraints]
        for is_wide, own in ((False, search), (True, wide)):
            if group := [i for i in range(len(requests)) if widens[i] == is_wide]:
                part = self._constrained(encoded.select(group), [constraints[i] for i in group])
                lists = self._best([requests[i] for i in group], part, own, count)
                found.update(zip(group, lists, strict=True))
        return [found[index] for index in range(len(requests))]

    def _with_crossing_arcs(self, requests: Sequence[Request], free: Draft) -> list[Request]:
        """Notes which required arcs should cross the free words' arcs.

        The others are held projective, which moves any free word that is in their way. A search
        in which each arc may go either way, at the cost of its lifting, tells which is likelier.
        """
        noted, costs = list(requests), lifting_costs(self.model, requests, free)
        if not costs:
            return noted
        contested = [requests[index]._replace(liftable=own) for index, own in costs.items()]
        search = _widened(free.search, STEERED_WIDTH)
        encoded = self._constrained(free.encoded.select(list(costs)), self._constraints(contested))
        best = chosen((), encoded, self.candidates(encoded, search), search).lists
        for place, (index, own) in enumerate(costs.items()):
            heads, request = best.of(place)[0], requests[index]
            crossing = [w for w in own if not own[w] or heads[w - 1] != request.arcs[w]]
            noted[index] = request._replace(liftable=dict.fromkeys(crossing, 0.0))
        return noted

    def _constraints(self, requests: Sequence[Request]) -> list[Constraints]:
        return [Constraints.of(request, self.model.inventory) for request in requests]

    def _constrained(self, encoded: Encoded, constraints: Sequence[Constraints]) -> Encoded:
        """With the arcs that the transitions enforce, and bonuses for the other constraints."""
        free = encoded.batch
        required = np.full(free.word_count, FREE, np.int32)
        for each, start in zip(constraints, free.offsets.tolist(), strict=False):
            required[[start + word - 1 for word in each.enforced]] = list(each.enforced.values())
        encoded = replace(encoded, batch=Batch(free.words, free.tags, free.offsets, required))
        if not any(each.need_steering for each in constraints):
            return encoded
        fits = label_fits(self.model, encoded, [each.labels for each in constraints])
        steering = Steering.of(encoded.batch, constraints, fits, self.model.inventory.labels[0])
        return replace(encoded, steering=steering)

    def _best(
        self, requests: Sequence[Request], encoded: Encoded, search: Search, count: int
    ) -> list[list[Tree]]:
        """Each request's best trees. A pruned search finds the first of them, but not the next."""
        if count == 1 or search.threshold is None:
            return self._listed(requests, encoded, search, count)
        wide = replace(_widened(search, _LIST_WIDTH), k=_CANDIDATES * max(count, 16))
        # Of two equal trees the pruned search's is kept, since confidence is calibrated on that.
        found = zip(
            self._listed(requests, encoded, search, 1),
            self._listed(requests, encoded, wide, count),
            strict=True,
        )
        return [sorted(distinct(a + b), key=lambda tree: -tree.score)[:count] for a, b in found]

    def _listed(
        self, requests: Sequence[Request], encoded: Encoded, search: Search, count: int
    ) -> list[list[Tree]]:
        """The search's own trees, widening it for the requests that get too few."""
        if count > 1:
            # A forest usually holds far more trees than its beam, so the DP widens only where not.
            beam = max(search.beam, count) if search.decoder == "beam" else search.beam
            search = replace(search, beam=beam, k=max(search.k, count))
        candidates = self.candidates(encoded, search)
        lists = self.finisher.trees(requests, encoded, candidates, search, count)
        if search.beam < count and (short := [i for i, t in enumerate(lists) if len(t) < count]):
            again, part = [requests[index] for index in short], encoded.select(short)
            found = self._listed(again, part, _widened(search, count), count)
            for index, trees in zip(short, found, strict=True):
                lists[index] = trees
        return lists


def _widened(search: Search, width: int) -> Search:
    return replace(search, beam=max(search.beam, width), k=max(search.k, width), threshold=None)


def _projective(heads: list[int]) -> Array:
    return np.array(lift(heads), np.int32)


def _empty_tree(search: Search) -> Tree:
    return Tree(
        Sentence.from_words(()), network_score=None if search.mode == "base" else 0.0, confidence=()
    )
