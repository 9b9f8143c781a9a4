"""What the twins share: weights taken from a compiled network, and the walk over the DAG."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from rcnnparse.arrays import SCALES, Array, quantised, quantised_layer, restored
from rcnnparse.decoders.batch import Batch
from rcnnparse.rerank.dag import Dag
from rcnnparse.rerank.networks import ContextNetwork, WordNetwork

N = TypeVar("N", bound=WordNetwork | ContextNetwork)


class Composed(NamedTuple):
    """For each arc of a DAG, its score and the unit's output."""

    scores: Tensor
    z: Tensor


class TwinOf(nn.Module, ABC, Generic[N]):
    """Holds each of the network's float tensors as a parameter of the same name."""

    # How a model file keeps the large tensors; the rest stay float32.
    EIGHT_BIT: ClassVar[tuple[str, ...]] = ()
    LAYERS: ClassVar[tuple[str, ...]] = ()  # of EIGHT_BIT, those that the encoder multiplies
    HALF: ClassVar[tuple[str, ...]] = ()

    def __init__(self, network: N) -> None:
        super().__init__()
        self.network = network  # for its vocabulary and sizes; its weights go stale in training
        tensors = network.tensors
        self.fixed = {
            name: array for name, array in tensors.items() if array.dtype in (np.int32, np.uint32)
        }
        self.weights = nn.ParameterDict(
            {
                name: torch.tensor(restored(tensors, name))
                for name in sorted(tensors)
                if name not in self.fixed and not name.endswith(SCALES)
            }
        )

    def encode(self, batch: Batch) -> Tensor:
        """One row for each word, and a last one for the root: by default, their embeddings."""
        return self.rows_at(self.weights["words"], self.network.embedding_rows(batch))

    @abstractmethod
    def compose(self, dag: Dag, batch: Batch, rows: Tensor) -> Composed: ...

    def track(self, batch: Batch, scores: Tensor) -> None:
        """Note the score of each word's gold arc, if the future cost is estimated from them."""

    def tree_scores(self, dag: Dag, arc_scores: Tensor) -> Tensor:
        """Eq. 7: a tree scores the sum of its arcs."""
        arcs = self.rows_at(arc_scores, dag.arc_of).double()
        return arcs.new_zeros(dag.tree_count).index_add(0, self.put(dag.tree_of), arcs)

    def by_level(
        self,
        dag: Dag,
        leaves: Tensor,
        per_arc: Sequence[Tensor],
        unit: Callable[..., tuple[Tensor, Tensor]],
    ) -> Tensor:
        """Run `unit(x_head, x_child, *per_arc) -> (z, x)` from the leaves up; return every z."""
        x = torch.cat([leaves, leaves.new_zeros(len(dag.head), leaves.shape[1])])
        ends = self.put(np.stack([dag.head, dag.child], axis=1))
        done, outputs = len(leaves), []
        levels = (tensor.split(dag.level_sizes) for tensor in (ends, *per_arc))
        for nodes, *inputs in zip(*levels, strict=True):
            both = x.index_select(0, nodes.flatten()).view(len(nodes), 2, -1)
            z, x[done : done + len(nodes)] = unit(*both.unbind(1), *inputs)
            outputs.append(z)
            done += len(nodes)
        return torch.cat(outputs)

    def put(self, array: Array) -> Tensor:
        """The array on this twin's device."""
        tensor, device = torch.tensor(array), self.weights["score"].device
        # Only a copy from pinned memory overlaps with the device's work.
        return (tensor.pin_memory() if device.type == "cuda" else tensor).to(
            device, non_blocking=True
        )

    def rows_at(self, tensor: Tensor, indices: Array) -> Tensor:
        return tensor.index_select(0, self.put(indices))

    def live(self) -> N:
        """A network over the weights as they are now. Only its unit is fit to run."""
        arrays = self._arrays(name for name in self.weights if not name.startswith(self.EIGHT_BIT))
        return type(self.network)({**self.network.tensors, **arrays})

    def export(self) -> N:
        """The network as a model file keeps it."""
        tensors = {name: a.copy() for name, a in (self.fixed | self._arrays(self.weights)).items()}
        for name, array in list(tensors.items()):
            if array.ndim == 2 and name.startswith(self.EIGHT_BIT):
                rounded = quantised_layer if name.startswith(self.LAYERS) else quantised
                tensors.update(rounded(name, array))
            elif name in self.HALF:
                tensors[name] = array.astype(np.float16)
        return type(self.network)(tensors)

    def _arrays(self, names: Iterable[str]) -> dict[str, Array]:
        return {name: self.weights[name].detach().cpu().numpy() for name in names}


Twin = TwinOf[Any]
