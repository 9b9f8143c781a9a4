"""The steps from checked sentences to trees: encode, search, rank, label."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from rcnnparse.decoders.batch import FREE, Batch, Column
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.inventory import batch_of
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.parsing.devices import torch_device
from rcnnparse.parsing.encoded import Encoded
from rcnnparse.parsing.finishing import Finisher
from rcnnparse.parsing.projective import lift
from rcnnparse.parsing.request import Request
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors
from rcnnparse.rerank.arrays import Array
from rcnnparse.tree import Tree

# Words to a batch. On a CPU, enough to make the Python around it cheap.
CPU_BATCH_WORDS = 1000
GPU_BATCH_WORDS = 8000


class Engine:
    """A model on a device. It keeps nothing between calls, so threads may share it."""

    def __init__(self, model: Model, device: str = "cpu", uses_network: bool = True) -> None:
        self.model, self.network = model, model.network
        self.finisher = Finisher(model)
        self.on_gpu = False
        self._encoder: Callable[[Sequence[Sequence[str]]], Array] | None = None
        if device != "cpu":
            place = torch_device(device)
            from rcnnparse.rerank.twins.device import TorchNetwork

            self.network = TorchNetwork(model.network, place)
            self.on_gpu = place.type == "cuda"
        if uses_network and isinstance(model.vectors, EncoderVectors):
            self._encoder = model.vectors.open(device if self.on_gpu else "cpu")
        self.batch_words = GPU_BATCH_WORDS if self.on_gpu else CPU_BATCH_WORDS

    def parse(
        self, requests: Sequence[Request], search: Search, count: int = 1
    ) -> list[list[Tree]]:
        """Up to `count` trees for each request, best first."""
        filled = [request for request in requests if request.tokens]
        found = iter(self._parse_widening(filled, search, count) if filled else ())
        return [next(found) if r.tokens else [_empty_tree(search)] for r in requests]

    def encode(self, requests: Sequence[Request], mode: str) -> Encoded:
        """Tags and the network's rows, for requests that are not empty."""
        sentences = [request.tokens for request in requests]
        upos = list(chain.from_iterable(request.numbers[0] for request in requests))
        xpos = list(chain.from_iterable(request.numbers[1] for request in requests))
        batch = batch_of(sentences, upos, xpos, _required_heads(requests))
        if mode != "base" and isinstance(self.model.vectors, StaticVectors):
            batch = batch.with_vectors(self.model.vectors.for_keys(batch.words[:, Column.FORM]))
        elif mode != "base" and self._encoder:
            batch = batch.with_vectors(self._encoder(sentences))
        return self.encode_batch(batch, mode)

    def encode_batch(self, batch: Batch, mode: str) -> Encoded:
        rows = None if mode == "base" else self.network.encode(batch)
        scores = None if rows is None else self.network.tag_scores(rows)
        tagged = batch.tags.sum(axis=1) > 0
        if scores is None:
            return Encoded(self.model.tagger.tag(batch), rows, tagged)
        return Encoded(self.model.tagset.completed(batch, scores), rows, tagged)

    def candidates(self, encoded: Encoded, search: Search) -> TreeLists:
        """The decoder's lists, in its own order, with the scores that the mode uses."""
        batch, rows, linear = encoded.batch, encoded.rows, self.model.linear
        if rows is not None and search.mode == "in-beam":
            scorer = self.network.scorer(batch, rows)
            return BeamDecoder(linear, search.beam, scorer, search.alpha).decode(batch, search.k)
        decoder = DpDecoder if search.decoder == "dp" else BeamDecoder
        lists = decoder(linear, search.beam).decode(batch, search.k)
        if rows is None or search.mode == "base":
            return lists
        return lists.with_scores(lists.base_scores, self.network.score(lists, rows))

    def score(self, request: Request, heads: list[int], search: Search) -> Tree:
        """The caller's tree. Crossing arcs are scored and labelled as lifted, and come back."""
        if not heads:
            return _empty_tree(search)
        encoded = self.encode([request], search.mode)
        lists = self.scored(encoded, TreeLists.single(encoded.batch, _projective(heads)))
        return self.finisher.given_tree(request, heads, encoded, lists, search)

    def scored(self, encoded: Encoded, lists: TreeLists) -> TreeLists:
        """Any projective trees, with the scores that a search would have given them."""
        network = None if encoded.rows is None else self.network.score(lists, encoded.rows)
        return lists.with_scores(self.model.linear.score_trees(lists), network)

    def phrase_vectors(self, request: Request, heads: list[int]) -> Array:
        if not heads:  # no rows, but of the usual width
            return self.phrase_vectors(request._replace(tokens=("_",), numbers=([0], [0])), [0])[:0]
        batch, rows, _ = self.encode([request], "rerank")
        assert rows is not None
        lists = TreeLists.single(batch, _projective(heads))
        return self.network.scorer(batch, rows).phrase_vectors(lists)

    def _parse_widening(
        self, requests: Sequence[Request], search: Search, count: int
    ) -> list[list[Tree]]:
        search = replace(search, k=max(search.k, count))
        if search.decoder == "beam":
            search = replace(search, beam=max(search.beam, count))
        encoded = self.encode(requests, search.mode)
        lists = self.finisher.trees(
            requests, encoded, self.candidates(encoded, search), search, count
        )
        # A forest usually holds far more trees than its beam, so the DP widens only where not.
        short = [index for index, trees in enumerate(lists) if len(trees) < count]
        if short and search.beam < count:
            again = [requests[index] for index in short]
            widened = self._parse_widening(again, replace(search, beam=count), count)
            for index, trees in zip(short, widened, strict=True):
                lists[index] = trees
        return lists


def _required_heads(requests: Sequence[Request]) -> Array | None:
    if not any(request.arcs for request in requests):
        return None
    heads = [r.arcs.get(word, FREE) for r in requests for word in range(1, len(r.tokens) + 1)]
    return np.array(heads, np.int32)


def _projective(heads: list[int]) -> Array:
    return np.array(lift(heads), np.int32)


def _empty_tree(search: Search) -> Tree:
    return Tree((), (), (), (), (), 0.0, 0.0, None if search.mode == "base" else 0.0, ())
