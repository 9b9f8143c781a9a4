"""The context unit's walk over a DAG, with its gradient written out.

Autograd would give each level a gradient as large as the whole DAG, and add them all up.
"""

from typing import Any

import torch
from torch import Tensor


class Recursion(torch.autograd.Function):
    """z = tanh(fixed + [x_h, x_c] @ weights) for each arc, whose own x is max(x_h, z).

    `fixed` is [arcs, unit] and `weights` [2 unit, unit]. `ends` [arcs, 2] are each arc's head and
    child nodes. The first `leaves` nodes have an x of -1, and the arcs follow, level by level.
    """

    @staticmethod
    def forward(
        saved: Any, fixed: Tensor, weights: Tensor, ends: Tensor, leaves: int, levels: list[int]
    ) -> Tensor:
        arcs, unit = fixed.shape
        x, z = fixed.new_full((leaves + arcs, unit), -1), fixed.clone()
        inputs = fixed.new_empty(arcs, 2 * unit)
        by_level = (tensor.split(levels) for tensor in (ends, inputs, z, x[leaves:]))
        for nodes, both, outputs, pooled in zip(*by_level, strict=True):
            torch.index_select(x, 0, nodes.flatten(), out=both.view(-1, unit))
            torch.maximum(both[:, :unit], outputs.addmm_(both, weights).tanh_(), out=pooled)
        saved.save_for_backward(weights, ends, inputs, z)
        saved.leaves, saved.levels = leaves, levels
        return z

    @staticmethod
    def backward(saved: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        weights, ends, inputs, z = saved.saved_tensors
        arcs, unit = z.shape
        of_x, of_fixed = z.new_zeros(saved.leaves + arcs, unit), gradients[0].clone()
        z_won = (z >= inputs[:, :unit]).to(z.dtype)
        per_arc = ends, of_x[saved.leaves :], of_fixed, z_won, 1 - z_won, 1 - z.square()
        by_level = zip(*(tensor.split(saved.levels) for tensor in per_arc), strict=True)
        for nodes, of_pooled, of_sum, won, lost, slope in reversed(list(by_level)):
            of_both = of_sum.addcmul_(of_pooled, won).mul_(slope) @ weights.T
            of_both[:, :unit].addcmul_(of_pooled, lost)
            of_x.index_add_(0, nodes.flatten(), of_both.view(-1, unit))
        return of_fixed, inputs.T @ of_fixed, None, None, None
