"""Runs a network's encoder and its re-ranking in torch, behind the compiled network's methods."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.networks import Network
from rcnnparse.rerank.subtrees import NetworkScorer
from rcnnparse.rerank.twins import twin_of


class TorchNetwork(Network):
    """In-beam search and labelling take one arc at a time, and so stay in compiled code."""

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__(network.tensors)
        self._compiled = network
        self._twin = twin_of(network).to(device).eval()
        self._lock = threading.Lock()

    def encode(self, batch: Batch) -> Array:
        with self._turn():
            return self._twin.encode(batch).cpu().numpy()

    def score(self, lists: TreeLists, rows: Array) -> Array:
        with self._turn():
            return self._twin.score(lists, self._twin.put(rows)).cpu().numpy()

    def scorer(self, batch: Batch, rows: Array) -> NetworkScorer:
        return self._compiled.scorer(batch, rows)

    def tag_scores(self, rows: Array) -> Array | None:
        return self._compiled.tag_scores(rows)

    def label(self, lists: TreeLists, rows: Array) -> tuple[Array, Array] | None:
        return self._compiled.label(lists, rows)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # One batch at a time is on the device, while other threads decode. cuDNN's default TF32
        # would part from the compiled scores in the third digit.
        exact = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
        with self._lock, torch.inference_mode(), exact:
            yield
