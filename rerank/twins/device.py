"""Runs a network's encoder and its re-ranking in torch, behind the compiled network's methods."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.rerank.dag import Dag
from rcnnparse.rerank.networks import Network
from rcnnparse.rerank.subtrees import NetworkScorer
from rcnnparse.rerank.twins import twin_of

# While the device works on one batch, the next one's indices are made and sent. More would only
# take the device's memory.
BATCHES_IN_FLIGHT = 2

Guard = Callable[[torch.device], AbstractContextManager[object]]


class TorchNetwork(Network):
    """In-beam search and labelling take one arc at a time, and so stay in compiled code."""

    def __init__(self, network: Network, device: torch.device, guard: Guard = nullcontext) -> None:
        """`guard(device)` surrounds all work on the device, to translate its errors."""
        super().__init__(network.tensors)
        self._compiled, self._device, self._guard = network, device, guard
        with guard(device):
            self._twin = twin_of(network).to(device).eval()
        self._turns = threading.Semaphore(BATCHES_IN_FLIGHT)

    def encode(self, batch: Batch) -> Array:
        with self._turn():
            return self._twin.encode(batch).cpu().numpy()

    def score(self, lists: TreeLists, rows: Array) -> Array:
        return self.score_dag(Dag(lists), lists.batch, rows)

    def score_dag(self, dag: Dag, batch: Batch, rows: Array) -> Array:
        with self._turn():
            arcs = self._twin.compose(dag, batch, self._twin.put(rows)).scores
            return self._twin.tree_scores(dag, arcs).cpu().numpy()

    def scorer(self, batch: Batch, rows: Array) -> NetworkScorer:
        return self._compiled.scorer(batch, rows)

    def tag_scores(self, rows: Array) -> Array | None:
        return self._compiled.tag_scores(rows)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._turns, self._guard(self._device), torch.inference_mode():
            yield
