"""BERT, RoBERTa and XLM-R on the project's own kernels, with no torch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from rcnnparse.pretrained import derived
from rcnnparse.pretrained.adapters import Merger, adapters_digest, changed_encoder
from rcnnparse.pretrained.hub import Files
from rcnnparse.pretrained.subwords import STATES_EPSILON, Subwords, Window, layer_groups
from rcnnparse.pretrained.weights import fingerprint, floats, mapped
from rcnnparse.rerank.arrays import Array, Tensors
from rcnnparse.rerank.kernels import aligned_empty
from rcnnparse.rerank.transformer import (
    SIZE_UNIT,
    Layer,
    Linear,
    Norm,
    Transformer,
    pack,
    packed_bytes,
)

# Positions run at once: enough to pay for fetching the weights, and few enough for the cache.
BATCH_POSITIONS = 192
PACKING_VERSION = 1  # Raise it whenever `pack` or the order of the matrices changes.

_TYPES = "bert", "roberta", "xlm-roberta", "camembert"
_SIZES = (
    "hidden_size",
    "intermediate_size",
    "num_attention_heads",
    "num_hidden_layers",
    "vocab_size",
    "max_position_embeddings",
)
# A layer's products, each with the checkpoint's matrices that it joins.
_PRODUCTS = (
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    ("attention.output.dense",),
    ("intermediate.dense",),
    ("output.dense",),
)
_DIGEST_BYTES = 64  # A whole cache line, so that the matrices start on one.


def is_supported(files: Files) -> bool:
    config = files.settings("config.json")
    return (
        config.get("model_type") in _TYPES
        and all(isinstance(config.get(size), int) and config[size] > 0 for size in _SIZES)
        and config["hidden_size"] % (config["num_attention_heads"] * SIZE_UNIT) == 0
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and (files.folder / "tokenizer.json").is_file()
    )


class EightBitEncoder:
    """Threads may share it. With `keep`, the rounded weights are cached for later processes."""

    def __init__(self, files: Files, layers: int | None, adapters: Tensors, keep: bool) -> None:
        self._files, self._config = files, files.settings("config.json")
        config = self._config
        groups = layer_groups(files, config["num_hidden_layers"], layers)
        self.depth = groups[-1][-1] + 1
        self.width: int = len(groups) * config["hidden_size"]
        self.subwords = Subwords(files, _tokenizer(files), config)
        self._weights = self._needed(_checkpoint(files))
        key = [PACKING_VERSION, files.identity(), self.depth, adapters_digest(adapters)]
        data = derived.read(key)
        if data is None:
            data = self._packed(adapters)
            if keep:
                derived.write(key, data)
        self.digest = data[:_DIGEST_BYTES].tobytes().decode().strip()
        stack = list(self._layers(data[_DIGEST_BYTES:]))
        self._transformer = Transformer(
            self._norm("embeddings"),
            [[stack[n] for n in group] for group in groups],
            STATES_EPSILON,
        )

    def encode(self, windows: Iterable[Window], vectors: Array) -> None:
        """Add to the words' `vectors`."""
        config = self._config
        table, places, types = (
            self._weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        first = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        for batch in _batches(windows):
            lengths = [len(window.ids) for window in batch]
            ids, words, shares = (list(chain(*column)) for column in zip(*batch, strict=True))
            positions = [first + at for length in lengths for at in range(length)]
            self._transformer.encode(
                floats(table[ids]) + floats(types[0]) + floats(places[positions]),
                np.cumsum([0, *lengths], dtype=np.int32),
                np.array(words, np.int32),
                np.array(shares, np.float32),
                vectors,
            )

    def _needed(self, checkpoint: Tensors) -> dict[str, Array]:
        """The weights that are run, with their shapes checked."""
        config = self._config
        hidden, inner = config["hidden_size"], config["intermediate_size"]
        matrices = {
            "embeddings.word_embeddings": (config["vocab_size"], hidden),
            "embeddings.position_embeddings": (config["max_position_embeddings"], hidden),
            "embeddings.token_type_embeddings": (config.get("type_vocab_size", 2), hidden),
        }
        dense = dict.fromkeys(chain(*_PRODUCTS[:2]), (hidden, hidden))
        dense |= {"intermediate.dense": (inner, hidden), "output.dense": (hidden, inner)}
        parts = {**dense, "attention.output.LayerNorm": (hidden,), "output.LayerNorm": (hidden,)}
        biased = {"embeddings.LayerNorm": (hidden,)} | {
            f"encoder.layer.{n}.{part}": shape
            for n in range(self.depth)
            for part, shape in parts.items()
        }
        shapes = {f"{name}.weight": shape for name, shape in (matrices | biased).items()}
        shapes |= {f"{name}.bias": shape[:1] for name, shape in biased.items()}
        for name, shape in shapes.items():
            if name not in checkpoint:
                raise self._files.unusable(f"its weights lack {name}")
            if checkpoint[name].shape != shape:
                raise self._files.unusable(f"{name} does not have the shape in config.json")
        return {name: checkpoint[name] for name in shapes}

    def _products(self, kind: str) -> Iterator[list[Array]]:
        """The weights, or the biases, that each product of each layer joins."""
        for n in range(self.depth):
            for names in _PRODUCTS:
                yield [self._weights[f"encoder.layer.{n}.{name}.{kind}"] for name in names]

    def _sizes(self) -> list[int]:
        return [packed_bytes(sum(map(len, w)), w[0].shape[1]) for w in self._products("weight")]

    def _packed(self, adapters: Tensors) -> Array:
        """The encoder's digest, and then its products."""
        vocabulary = self.subwords.tokenizer.get_vocab()
        digest = fingerprint(self.depth, self._weights.values(), vocabulary)
        ends = np.cumsum([_DIGEST_BYTES, *self._sizes()])
        data = aligned_empty((ends[-1],), np.uint8)
        start, *parts = np.split(data, ends[:-1])
        start[:] = list(digest.ljust(_DIGEST_BYTES).encode())
        merger = Merger(adapters)
        for part, matrices in zip(parts, self._products("weight"), strict=True):
            part[:] = pack(np.vstack([merger.merged(floats(matrix)) for matrix in matrices]))
        if merger.unused:
            raise changed_encoder(self._files.name)
        return data

    def _layers(self, data: Array) -> Iterator[Layer]:
        parts = np.split(data, np.cumsum(self._sizes())[:-1])
        linears = (
            Linear(part, floats(np.hstack(biases)), weights[0].shape[1])
            for part, biases, weights in zip(
                parts, self._products("bias"), self._products("weight"), strict=True
            )
        )
        for n in range(self.depth):
            joined, attended, up, down = (next(linears) for _ in _PRODUCTS)
            first, second = (
                self._norm(f"encoder.layer.{n}.{part}") for part in ("attention.output", "output")
            )
            heads = self._config["num_attention_heads"]
            yield Layer(heads, joined, attended, first, up, down, second)

    def _norm(self, name: str) -> Norm:
        gains, bias = (self._weights[f"{name}.LayerNorm.{kind}"] for kind in ("weight", "bias"))
        return Norm(floats(gains), floats(bias), self._config.get("layer_norm_eps", 1e-12))


def _checkpoint(files: Files) -> dict[str, Array]:
    """Without the prefix of a model that has a head, and with old names brought up to date."""
    try:
        weights = {k: v for path in files.weight_files() for k, v in mapped(path).items()}
    except Exception as error:  # Safetensors has its own class, straight from Exception.
        raise files.unusable(error) from error
    return {
        re.sub(r"^(bert|roberta)\.", "", name)
        .replace(".gamma", ".weight")
        .replace(".beta", ".bias"): array
        for name, array in weights.items()
    }


def _tokenizer(files: Files) -> Any:
    """With the settings that transformers lets tokenizer_config.json override."""
    tokenizers = files.library("tokenizers", "accurate")
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(files.folder / "tokenizer.json"))
    except Exception as error:  # Tokenizers raises plain Exception on a damaged file.
        raise files.unusable(f"tokenizer.json: {error}") from error
    settings = files.settings("tokenizer_config.json")
    if isinstance(tokenizer.normalizer, tokenizers.normalizers.BertNormalizer):
        tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
            strip_accents=settings.get("strip_accents"),
            lowercase=settings.get("do_lower_case", True),
        )
    if isinstance(tokenizer.pre_tokenizer, tokenizers.pre_tokenizers.ByteLevel):
        tokenizer.pre_tokenizer.add_prefix_space = bool(settings.get("add_prefix_space"))
    return tokenizer


def _batches(windows: Iterable[Window]) -> Iterator[list[Window]]:
    batch: list[Window] = []
    positions = 0
    for window in windows:
        batch.append(window)
        positions += len(window.ids)
        if positions >= BATCH_POSITIONS:
            yield batch
            batch, positions = [], 0
    if batch:
        yield batch
