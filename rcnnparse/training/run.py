"""The public `train`: checks everything that can be checked before the long work starts."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from rcnnparse.errors import InputError
from rcnnparse.extras import require
from rcnnparse.limits import MAX_WORDS
from rcnnparse.model.search import checked_width
from rcnnparse.parsing.devices import torch_device
from rcnnparse.rerank.networks import NETWORKS

StrPath = str | os.PathLike[str]


def train(
    train: StrPath,
    dev: StrPath,
    output: StrPath,
    *,
    network: str = "context",
    embeddings: StrPath | None = None,
    encoder: StrPath | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str = "cpu",
    resume: bool = False,
    licence: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
) -> dict[str, Any]:
    """Train a model on one treebank file, tune it on another, and save it. Returns dev scores.

    `network` is "context", "paper" or "binary", and `epochs` counts its passes. `embeddings` is a
    word2vec or GloVe text file; `encoder` is a Hugging Face name or folder. `licence` is stored in
    the model. Checkpoints go to the folder `output` + ".checkpoint", from which `resume` goes on.
    """
    if network not in NETWORKS:
        raise InputError(f"unknown network {network!r}; choose {', '.join(NETWORKS)}")
    if encoder is not None and (network != "context" or embeddings is not None):
        raise InputError("an encoder goes with the context network only, in place of embeddings")
    if epochs is not None:
        epochs = checked_width("epochs", epochs, 10_000)
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}")
    _check_output(Path(output), train, dev, embeddings)
    require("torch", "torch", "Training")
    place = torch_device(device)

    from rcnnparse.training.recipes import ENCODER_RECIPE, RECIPES
    from rcnnparse.training.stages import Stages, TrainingJob
    from rcnnparse.training.treebank import read_gold

    job = TrainingJob(
        read_gold(train, encoding, format, max_words),
        read_gold(dev, encoding, format, max_words),
        RECIPES[network] if encoder is None else ENCODER_RECIPE,
        embeddings=None if embeddings is None else os.fspath(embeddings),
        encoder=None if encoder is None else os.fspath(encoder),
        epochs=epochs,
        seed=seed,
        licence=licence,
    )
    return Stages(job, Path(f"{os.fspath(output)}.checkpoint"), resume, place).save(output)


def _check_output(output: Path, *inputs: StrPath | None) -> None:
    if output.is_dir():
        raise InputError(f"{output}: is a folder; name the model file")
    if not output.parent.is_dir():
        raise InputError(f"{output}: the folder {output.parent} does not exist")
    for path in inputs:
        if path and output.exists() and os.path.exists(path) and output.samefile(path):
            raise InputError(f"{output}: the model would overwrite an input file")
