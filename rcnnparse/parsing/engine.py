"""The steps from checked sentences to trees: encode, search, rank, label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from rcnnparse.decoders.batch import FREE, Batch
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_WIDTH
from rcnnparse.model.inventory import batch_of
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search, choose_search
from rcnnparse.parsing.arcs import impossible_heads
from rcnnparse.parsing.devices import device_errors, torch_device
from rcnnparse.parsing.encoded import Encoded
from rcnnparse.parsing.finishing import Finisher
from rcnnparse.parsing.label_fit import label_fits
from rcnnparse.parsing.projective import lift
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.steering import Steering, Wishes
from rcnnparse.pretrained.vectors import EncoderVectors, OpenEncoder, StaticVectors
from rcnnparse.rerank.arrays import Array
from rcnnparse.sentence import Sentence
from rcnnparse.text.plain import plain_words
from rcnnparse.tree import Tree

# Words to a batch. On a CPU, enough to make the Python around it cheap.
CPU_BATCH_WORDS = 1000
GPU_BATCH_WORDS = 8000
# A bonus is paid only when its arc is made, and the states that lead to it must last until then.
STEERED_WIDTH = 32
_SPARE_TREES = 4  # in case a wider search finds trees that outscore the parse


class Engine:
    """A model on a device. It keeps nothing between calls, so threads may share it."""

    def __init__(self, model: Model, device: str = "cpu", uses_network: bool = True) -> None:
        self.model, self.network = model, model.network
        self.finisher = Finisher(model)
        self.on_gpu = False
        self._default = choose_search(model.searches, "rerank" if uses_network else "base")
        self._encoder: OpenEncoder | None = None
        if device != "cpu":
            place = torch_device(device)
            from rcnnparse.rerank.twins.device import TorchNetwork

            self.network = TorchNetwork(model.network, place, device_errors)
            self.on_gpu = place.type == "cuda"
        if uses_network and isinstance(model.vectors, EncoderVectors):
            self._encoder = model.vectors.open(device if self.on_gpu else "cpu")
        self.batch_words = GPU_BATCH_WORDS if self.on_gpu else CPU_BATCH_WORDS

    def parse(
        self, requests: Sequence[Request], search: Search, count: int = 1
    ) -> list[list[Tree]]:
        """Up to `count` trees for each request, best first."""
        results: list[list[Tree]] = [[] if r.tokens else [_empty_tree(search)] for r in requests]
        requests = self._with_liftable(requests, search)
        plain: list[int] = []
        steered: list[int] = []
        for index, request in enumerate(requests):
            if request.tokens:
                (steered if self._needs_steering(request) else plain).append(index)
        for group in filter(None, (plain, steered)):
            # Mending makes some trees equal, and drops others.
            width = min(max(STEERED_WIDTH, 4 * count), MAX_WIDTH)
            own = _widened(search, width) if group is steered else search
            chosen = [requests[index] for index in group]
            found = self._best(chosen, self.encode(chosen, search.mode), own, count)
            for index, trees in zip(group, found, strict=True):
                results[index] = trees
        return results

    def encode(self, requests: Sequence[Request], mode: str) -> Encoded:
        """Tags and the network's rows, for requests that are not empty."""
        sentences = [plain_words(request.tokens, self.model.plain_marks) for request in requests]
        upos = list(chain.from_iterable(request.numbers[0] for request in requests))
        xpos = list(chain.from_iterable(request.numbers[1] for request in requests))
        wishes = []
        if any(request.arcs or request.labels for request in requests):
            wishes = [Wishes.of(request, self.model.inventory) for request in requests]
        batch = batch_of(sentences, upos, xpos, _required_heads(sentences, wishes))
        if mode != "base" and isinstance(self.model.vectors, StaticVectors):
            batch = batch.with_vectors(self.model.vectors.for_words(batch.words))
        elif mode != "base" and self._encoder:
            spaces = [r.source.known_spaces() if r.source else None for r in requests]
            batch = batch.with_vectors(self._encoder(sentences, spaces))
        encoded = self.encode_batch(batch, mode)
        if not any(each.need_steering for each in wishes):
            return encoded
        fits = label_fits(self.model, encoded, [each.labels for each in wishes])
        root_label = self.model.inventory.labels[0]
        return replace(encoded, steering=Steering.of(batch, wishes, fits, root_label))

    def encode_batch(self, batch: Batch, mode: str) -> Encoded:
        rows = None if mode == "base" else self.network.encode(batch)
        scores = None if rows is None or self.model.base_tags else self.network.tag_scores(rows)
        tagged = (batch.tags[:, 0] | batch.tags[:, 1]) > 0
        if scores is None:
            return Encoded(self.model.tagger.tag(batch), rows, tagged, self.network)
        completed = self.model.tagset.completed(batch, scores)
        if weight := np.float32(self.model.tagger_weight):
            # The perceptron reads the network's tags as the ones before.
            second = self.model.tagger.scores(completed).astype(np.float32, order="C")
            completed = self.model.tagset.completed(batch, scores + weight * second)
        return Encoded(completed, rows, tagged, self.network)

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
        network = self._network_scores(encoded, lists) if in_beam else None
        return lists.with_scores(self.model.linear.score_trees(lists), network)

    def rerank(self, encoded: Encoded, lists: TreeLists, search: Search) -> TreeLists:
        if search.mode != "rerank" or encoded.scorer is None:
            return lists
        # A guided list is too short to be worth a trip to the device.
        if search.guided:
            return lists.with_scores(lists.base_scores, encoded.scorer.score_trees(lists))
        return lists.with_scores(lists.base_scores, self._network_scores(encoded, lists))

    def head_chances(self, request: Request, word: int, search: Search | None = None) -> Array:
        """The chance of each head from 0 to n, given the request's constraints on other words.

        It is the head's share of a wide list, averaged with p(h | c) where the mode has that. Only
        an impossible head gets 0. It orders the heads, and is not calibrated.
        """
        length = len(request.tokens)
        if not 1 <= word <= length:
            raise InputError(f"word {word} is not in a sentence of {length} words")
        arcs = {other: head for other, head in request.arcs.items() if other != word}
        labels = {other: label for other, label in request.labels.items() if other != word}
        search = _widened(search or self._default, 2 * STEERED_WIDTH)
        encoded = self.encode([request._replace(arcs=arcs, labels=labels)], search.mode)
        lists = self.candidates(encoded, search)
        scores = encoded.ranking(lists, search.alpha)
        weights = np.exp(scores - scores.max())
        chances: Array = np.bincount(lists.of(0)[:, word - 1], weights / weights.sum(), length + 1)
        if encoded.scorer is not None:
            beliefs = self.model.network.head_chances(encoded.scorer, 0, word)
            chances += 0 if beliefs is None else np.exp(beliefs)
        chances += 1e-9 / (1 + abs(np.arange(length + 1) - word))  # nearer heads first
        chances[impossible_heads(word, arcs)] = 0
        return chances / chances.sum()

    def score(self, request: Request, heads: list[int], search: Search) -> Tree:
        """The caller's tree. Crossing arcs are scored and labelled as lifted, and come back."""
        if not heads:
            return _empty_tree(search)
        encoded = self.encode([request], search.mode)
        lists = self.scored(encoded, TreeLists.single(encoded.batch, _projective(heads)))
        return self.finisher.given_tree(request, heads, encoded, lists, search)

    def scored(self, encoded: Encoded, lists: TreeLists) -> TreeLists:
        """Any projective trees, with the scores that a search would have given them."""
        network = self._network_scores(encoded, lists)
        return lists.with_scores(self.model.linear.score_trees(lists), network)

    def phrase_vectors(self, request: Request, heads: list[int]) -> Array:
        if not heads:  # no rows, but of the usual width
            return self.phrase_vectors(request._replace(tokens=("_",), numbers=([0], [0])), [0])[:0]
        encoded = self.encode([request], "rerank")
        assert encoded.scorer is not None
        return encoded.scorer.phrase_vectors(TreeLists.single(encoded.batch, _projective(heads)))

    def _network_scores(self, encoded: Encoded, lists: TreeLists) -> Array | None:
        if encoded.rows is None or encoded.scorer is None:
            return None
        if self.network is self.model.network:
            return encoded.scorer.score_trees(lists)
        return self.network.score(lists, encoded.rows)

    def _with_liftable(self, requests: Sequence[Request], search: Search) -> Sequence[Request]:
        """Notes the required arcs that the model's own parse has too, as crossing ones.

        To hold such an arc projective would tear the free words under it from their heads.
        """
        partial = [index for index, r in enumerate(requests) if 0 < len(r.arcs) < len(r.tokens)]
        if not partial or not self.model.lowers_arcs:
            return requests
        noted = list(requests)
        free = [requests[index]._replace(arcs={}, labels={}) for index in partial]
        parses = self._best(free, self.encode(free, search.mode), search, 1)
        for index, (parse,) in zip(partial, parses, strict=True):
            arcs, lifted = requests[index].arcs, lift(parse.heads)
            liftable = {w for w in arcs if arcs[w] == parse.heads[w - 1] != lifted[w - 1]}
            noted[index] = requests[index]._replace(liftable=liftable)
        return noted

    def _needs_steering(self, request: Request) -> bool:
        if not (request.arcs or request.labels):
            return False
        return Wishes.of(request, self.model.inventory).need_steering

    def _best(
        self, requests: Sequence[Request], encoded: Encoded, search: Search, count: int
    ) -> list[list[Tree]]:
        """Each request's trees, widening the search for those that get too few."""
        if count > 1 and search.threshold is None:
            # A forest usually holds far more trees than its beam, so the DP widens only where not.
            beam = max(search.beam, count) if search.decoder == "beam" else search.beam
            search = replace(search, beam=beam, k=max(search.k, count))
        candidates = self.candidates(encoded, search)
        lists = self.finisher.trees(requests, encoded, candidates, search, count)
        if search.threshold is not None:
            return self._filled(requests, encoded, search, lists, count)
        short = [index for index, trees in enumerate(lists) if len(trees) < count]
        if short and search.beam < count:
            again, part = [requests[index] for index in short], encoded.select(np.array(short))
            found = self._best(again, part, _widened(search, count), count)
            for index, trees in zip(short, found, strict=True):
                lists[index] = trees
        return lists

    def _filled(
        self,
        requests: Sequence[Request],
        encoded: Encoded,
        search: Search,
        pruned: list[list[Tree]],
        count: int,
    ) -> list[list[Tree]]:
        """A pruned search's lists, filled up from wider ones. The parse stays first, unless a list
        can be filled only with trees that outscore it."""
        lists, asked = list(pruned), min(count + _SPARE_TREES, MAX_WIDTH)
        short = [index for index, trees in enumerate(lists) if len(trees) < count]
        while short:
            again, part = [requests[index] for index in short], encoded.select(np.array(short))
            found = self._best(again, part, _widened(search, asked), asked)
            unfilled = []
            for index, wide in zip(short, found, strict=True):
                own = pruned[index]
                known = {tree.heads for tree in own}
                trees = own + [tree for tree in wide if tree.heads not in known]
                below = [tree for tree in trees if tree.score <= own[0].score]
                if len(below) >= count:
                    trees = below
                elif len(wide) == asked < MAX_WIDTH:
                    unfilled.append(index)
                lists[index] = sorted(trees, key=lambda tree: -tree.score)[:count]
            short, asked = unfilled, min(4 * asked, MAX_WIDTH)
        return lists


def _widened(search: Search, width: int) -> Search:
    return replace(search, beam=max(search.beam, width), k=max(search.k, width), threshold=None)


def _required_heads(sentences: Sequence[Sequence[str]], wishes: Sequence[Wishes]) -> Array | None:
    if not wishes:
        return None
    pairs = zip(sentences, wishes, strict=True)
    heads = [
        each.enforced.get(i, FREE) for tokens, each in pairs for i in range(1, len(tokens) + 1)
    ]
    return np.array(heads, np.int32)


def _projective(heads: list[int]) -> Array:
    return np.array(lift(heads), np.int32)


def _empty_tree(search: Search) -> Tree:
    return Tree(
        Sentence.from_words(()), network_score=None if search.mode == "base" else 0.0, confidence=()
    )
