"""Finds a Hugging Face encoder in a folder or on the hub, loads it and fingerprints it."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rcnnparse.errors import ModelError

HUB_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]

# Loading changes the global logging settings of transformers, then restores them.
_LOADING = threading.Lock()


class Loaded(NamedTuple):
    tokenizer: Any
    model: Any
    revision: str | None  # The hub's commit. A folder has none.


def load(name: str, layers: int | None, revision: str | None) -> Loaded:
    """The encoder's lowest `layers` layers: from a folder, else the hub's cache, else the hub.

    Transformers only ever sees a folder. Given a hub name it would use the network on every
    load, and ask the hub to convert weights that are not safetensors.
    """
    with _LOADING, _quiet():
        if os.path.isdir(name):
            return Loaded(*_load_folder(name, name, layers), None)
        folder = _cached_snapshot(name, revision)
        if folder is not None:
            with suppress(ModelError):  # The cache may hold only a part.
                return Loaded(*_load_folder(folder, name, layers), Path(folder).name)
        folder = _download(name, revision)
        return Loaded(*_load_folder(folder, name, layers), Path(folder).name)


def weight_digest(weight: Any) -> str:
    """Each row of a matrix is first summed as integers, at the speed of memory."""
    bits = np.atleast_1d(weight.detach().float().numpy()).view(np.uint32)
    sums = bits.sum(axis=-1, dtype=np.uint32) if bits.ndim > 1 else bits
    return hashlib.sha256(sums.astype("<u4").tobytes()).hexdigest()


def fingerprint(tokenizer: Any, model: Any) -> str:
    """A digest of the vocabulary and of every weight that is run.

    The weights' names and order stay out of it: they change between versions of transformers.
    The pooler is not run, and may be random.
    """
    parts = [weight_digest(w) for name, w in model.named_parameters() if "pooler" not in name]
    vocabulary = tokenizer.get_vocab()
    whole = [model.config.num_hidden_layers, sorted(parts), sorted(vocabulary, key=vocabulary.get)]
    return hashlib.sha256(json.dumps(whole).encode()).hexdigest()[:32]


def _cached_snapshot(name: str, revision: str | None) -> str | None:
    from huggingface_hub import hf_hub_download

    with suppress(OSError, ValueError):
        config = hf_hub_download(name, "config.json", revision=revision, local_files_only=True)
        return os.path.dirname(config)
    return None


def _download(name: str, revision: str | None) -> str:
    from huggingface_hub import snapshot_download

    print(f"Downloading the encoder {name}; later runs use the cached copy", file=sys.stderr)
    try:
        return snapshot_download(
            name, revision=revision, allow_patterns=HUB_FILES, ignore_patterns=["*/*"]
        )
    except Exception as error:  # The hub passes on whatever its HTTP client raises.
        wanted = f"revision {revision} of this encoder" if revision else "this encoder"
        raise ModelError(
            f"{name}: {wanted} is not a folder, is not in the Hugging Face cache and could not "
            f"be downloaded. Check the name and the network. ({_first_line(error)})"
        ) from error


def _load_folder(folder: str, name: str, layers: int | None) -> tuple[Any, Any]:
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    def unusable(cause: str) -> ModelError:
        return ModelError(f"{name}: cannot use this encoder: {cause}")

    if not os.path.isfile(os.path.join(folder, "config.json")):
        raise unusable("it has no config.json")
    if not any(Path(folder).glob("*.safetensors")):
        raise unusable("it has no safetensors weights, and other formats can run code")
    local: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        config = AutoConfig.from_pretrained(folder, **local)
        depth = config.num_hidden_layers
        if layers is not None and 1 <= layers < depth:
            config.num_hidden_layers = layers
        model, report = AutoModel.from_pretrained(
            folder, config=config, use_safetensors=True, output_loading_info=True, **local
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, **local)
    except Exception as error:  # Tokenizers raises plain Exception on a damaged file.
        raise unusable(_first_line(error)) from error
    # Transformers fills in missing weights at random, and a missing vocabulary with an empty one.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise unusable(f"its weights lack {missing[0]}")
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise unusable("it has no tokenizer.json")
    if len(tokenizer) > config.vocab_size:
        raise unusable("its tokenizer has more subwords than its weights")
    if config.is_encoder_decoder:
        raise unusable("it is an encoder-decoder model; choose one like BERT or RoBERTa")
    if layers is not None and not 1 <= layers <= depth:
        raise unusable(f"it has {depth} layers, so {layers} cannot be kept")
    return tokenizer, model


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the progress bars, the load report and the hub's retry warnings."""
    import transformers

    settings, hub_logger = transformers.logging, logging.getLogger("huggingface_hub")
    verbosity, hub_level = settings.get_verbosity(), hub_logger.level
    had_bars = settings.is_progress_bar_enabled()
    settings.set_verbosity(logging.CRITICAL)
    hub_logger.setLevel(logging.CRITICAL)
    settings.disable_progress_bar()
    try:
        yield
    finally:
        settings.set_verbosity(verbosity)
        hub_logger.setLevel(hub_level)
        if had_bars:
            settings.enable_progress_bar()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
