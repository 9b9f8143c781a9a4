"""Low-rank changes to an encoder's matrices (Hu et al. 2022), small enough for a model file.

An adapter is `NAME.down` [rank, inputs] and `NAME.up` [rank, outputs]. NAME is a digest of the
matrix that it changes, since the matrices' own names differ between versions of transformers.
"""

from __future__ import annotations

from typing import Any

from rcnnparse.pretrained.hub import weight_digest
from rcnnparse.rerank.arrays import Tensors, restored


def dense_layers(model: Any) -> dict[str, Any]:
    """The layers that can take an adapter, by its name, from the lowest up."""
    import torch

    return {
        weight_digest(module.weight)[:16]: module
        for name, module in model.named_modules()
        if type(module) is torch.nn.Linear and "pooler" not in name
    }


def adapter_names(adapters: Tensors) -> list[str]:
    return sorted({key.partition(".")[0] for key in adapters})


def check_adapters(adapters: Tensors) -> None:
    """As far as can be told without the encoder."""
    for name in adapter_names(adapters):
        down, up = (restored(adapters, f"{name}.{side}") for side in ("down", "up"))
        if down.ndim != 2 or up.ndim != 2 or len(down) != len(up):
            raise ValueError("the encoder's adapters are malformed")


def merge_adapters(layers: dict[str, Any], adapters: Tensors) -> bool:
    """Add each adapter to its matrix, so that it costs no time. False if one does not fit."""
    for name in adapter_names(adapters):
        down, up = (restored(adapters, f"{name}.{side}") for side in ("down", "up"))
        if name not in layers or layers[name].weight.shape != (up.shape[1], down.shape[1]):
            return False
        weight = layers[name].weight
        # Not in place: the loaded matrix may be a view of the downloaded file.
        weight.data = weight.data.addmm(weight.new_tensor(up).T, weight.new_tensor(down))
    return True
