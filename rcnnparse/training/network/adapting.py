"""Training that reaches into a Hugging Face encoder, through low-rank adapters.

It follows training on the frozen encoder's vectors, so that the gradients of a random network
cannot spoil what the encoder knows (Kumar et al. 2022).
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor, nn

from rcnnparse.arrays import Array, Tensors, grouped, quantised, restored
from rcnnparse.pretrained.hub import find
from rcnnparse.pretrained.spacing import spaced_texts
from rcnnparse.pretrained.transformer import on_torch
from rcnnparse.pretrained.vectors import EncoderVectors
from rcnnparse.text.plain import plain_words
from rcnnparse.training.config import Adapting
from rcnnparse.training.data.encoded import UNSPACED_EVERY
from rcnnparse.training.job import Job
from rcnnparse.training.network.objectives import ThroughTheBeam
from rcnnparse.training.network.optimiser import HAS_BFLOAT16

if TYPE_CHECKING:
    from rcnnparse.pretrained.torch_encoder import TorchEncoder


class Adapters(nn.Module):
    """Hooks itself into the encoder. It starts as `saved`, or else as no change."""

    def __init__(
        self, encoder: TorchEncoder, saved: Tensors, settings: Adapting, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.down, self.up = nn.ParameterDict(), nn.ParameterDict()
        layers = list(encoder.dense_layers.items())
        frozen, rank = int(settings.frozen_share * len(layers)), settings.rank
        for place, (name, layer) in enumerate(layers):
            outputs, inputs = layer.weight.shape
            if f"{name}.down" in saved:
                down, up = (restored(saved, f"{name}.{side}") for side in ("down", "up"))
            elif place >= frozen:
                down, up = rng.normal(0, inputs**-0.5, (rank, inputs)), np.zeros((rank, outputs))
            else:
                continue
            self.down[name], self.up[name] = map(layer.weight.new_tensor, (down, up))
            layer.register_forward_hook(partial(self._changed, name))

    def export(self) -> dict[str, Array]:
        tensors: dict[str, Array] = {}
        for side, factors in (("down", self.down), ("up", self.up)):
            for name, factor in factors.items():
                tensors |= quantised(f"{name}.{side}", factor.detach().cpu().numpy())
        return tensors

    def _changed(self, name: str, _layer: object, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        low = inputs[0].flatten(0, -2) @ self.down[name].T
        return output.flatten(0, -2).addmm(low, self.up[name]).view_as(output)


class AdaptedEncoder:
    """Makes the objective learn from vectors that the encoder computes anew for each batch."""

    def __init__(self, job: Job, objective: ThroughTheBeam, source: EncoderVectors) -> None:
        settings, self._source, self._twin = job.config.adapting, source, objective.twin
        self._objective, self._frozen_settings = objective, objective.settings
        self._sentences = [s for each in job.languages for s in each.network_sentences]
        self._encoder = on_torch(find(source.name, source.revision), source.layers, {}, job.device)
        rng = np.random.default_rng(job.seed)
        # As part of the twin they are clipped, checked and checkpointed with its weights.
        self._adapters = self._twin.adapters = Adapters(
            self._encoder, source.adapters, settings, rng
        )
        if HAS_BFLOAT16 and self._encoder.device.type == "cpu":  # or each step would round them
            for layer in self._encoder.dense_layers.values():
                layer.bfloat16()
        weights = list(self._adapters.parameters())
        objective.further_groups = [
            {"params": weights, "weight_decay": 0, "full_rate": settings.rate}
        ]
        objective.vectors = self._vectors
        objective.settings = replace(
            objective.settings, rate=settings.network_rate * objective.settings.rate,
            epoch_words=settings.epoch_words,
            batch_words=settings.batch_words or -(-objective.batch_words // 2),
        )  # fmt: skip

    def source(self) -> EncoderVectors:
        """The encoder as it is now adapted."""
        tensors = {**self._source.tensors, **grouped("adapters", self._adapters.export())}
        return replace(self._source, tensors=tensors)

    def finish(self) -> EncoderVectors:
        """Freezes the encoder again, and gives it."""
        self._objective.further_groups, self._objective.settings = [], self._frozen_settings
        del self._twin.adapters, self._encoder
        return self.source()

    def _vectors(self, numbers: Array, rng: np.random.Generator) -> Tensor:
        chosen = [self._sentences[number] for number in numbers]
        spaces = [s.known_spaces() if rng.integers(UNSPACED_EVERY) else None for s in chosen]
        texts = spaced_texts([plain_words(s.tokens) for s in chosen], spaces)
        raw = self._encoder.differentiable(texts, joins=True)
        mean, deviation = (self._twin.put(self._source.tensors[n]) for n in ("mean", "deviation"))
        return (raw - mean) / deviation
