"""The weights of BERT and its kin, read in place from the downloaded files."""

import json
import mmap
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from rcnnparse.arrays import SCALES, Array
from rcnnparse.pretrained.hub import Files
from rcnnparse.pretrained.weights import floats

_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I8": "i1"}  # for `floats`
_WORDS = "embeddings.word_embeddings.weight"
_LARGEST_RESIDENT_TABLE = 200_000_000  # bytes; a multilingual table has four times as many


class Product(NamedTuple):
    """Dense layers that have the same inputs, joined."""

    matrices: list[Array]  # as stored
    bias: Array
    inputs: int


class Checkpoint:
    """The lowest `depth` layers. Each has four `products` and two `norms`, in running order."""

    def __init__(self, files: Files, config: dict[str, Any], depth: int) -> None:
        self._files = files
        self.used: list[Array] = []  # every weight that is run, as stored
        try:
            self._maps = list(map(_mapped, files.weight_files()))
            self._stored = {
                name: array for data in self._maps for name, array in _tensors(data).items()
            }
        except Exception as error:  # Safetensors has its own class, straight from Exception.
            raise files.unusable(error) from error
        hidden, inner = config["hidden_size"], config["intermediate_size"]
        self._words, self._places, self._types = (
            self._take(f"embeddings.{kind}_embeddings.weight", rows, hidden)
            for kind, rows in (
                ("word", config["vocab_size"]),
                ("position", config["max_position_embeddings"]),
                ("token_type", config.get("type_vocab_size", 2)),
            )
        )
        self._is_large = 4 * self._words.size > _LARGEST_RESIDENT_TABLE
        self._first = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        self.norms = [self._norm("embeddings", hidden)]
        self.products: list[Product] = []
        for number in range(depth):
            at = f"encoder.layer.{number}"
            joined = [f"{at}.attention.self.{name}" for name in ("query", "key", "value")]
            self.products += [
                self._product(joined, hidden, hidden),
                self._product([f"{at}.attention.output.dense"], hidden, hidden),
                self._product([f"{at}.intermediate.dense"], inner, hidden),
                self._product([f"{at}.output.dense"], hidden, inner),
            ]
            self.norms += [self._norm(f"{at}.{n}", hidden) for n in ("attention.output", "output")]

    def embeddings(self, ids: list[int], lengths: list[int], rounds: bool) -> Array:
        """[positions, hidden], for windows that lie end to end.

        With `rounds`, a large table's rows are rounded, to equal those of a compact copy.
        """
        places = [self._first + at for length in lengths for at in range(length)]
        words = floats(self._words[ids])
        if self._is_large and self._files.is_compact:
            words *= self._stored[_WORDS + SCALES][ids]
        elif self._is_large and rounds:
            words = np.multiply(*_rounded(words))
        sums = words + floats(self._types[0]) + floats(self._places[places])
        if self._is_large:
            self.release()
        return sums

    def compact_tensors(self) -> dict[str, Array]:
        """All but the layers' matrices. A large table of subwords is rounded to eight bits."""
        tensors = {
            name: floats(array)
            for name, array in self._stored.items()
            if (name.startswith("embeddings.") or array.ndim == 1) and name != _WORDS
        }
        if not self._is_large:
            return tensors | {_WORDS: floats(self._words)}
        parts = np.array_split(self._words, 64)  # so that little memory is needed
        table, scales = map(np.vstack, zip(*(_rounded(floats(p)) for p in parts), strict=True))
        return tensors | {_WORDS: table, _WORDS + SCALES: scales}

    def release(self) -> None:
        """Stop holding the pages that were read. The system's file cache still has them."""
        if hasattr(mmap, "MADV_DONTNEED"):
            for data in self._maps:
                data.madvise(mmap.MADV_DONTNEED)

    def _take(self, name: str, *shape: int) -> Array:
        if name not in self._stored:
            raise self._files.unusable(f"its weights lack {name}")
        if self._stored[name].shape != shape:
            raise self._files.unusable(f"{name} does not have the shape that config.json gives")
        self.used.append(self._stored[name])
        return self._stored[name]

    def _product(self, names: list[str], outputs: int, inputs: int) -> Product:
        stored = [] if self._files.is_compact else names
        matrices = [self._take(f"{name}.weight", outputs, inputs) for name in stored]
        biases = [floats(self._take(f"{name}.bias", outputs)) for name in names]
        return Product(matrices, np.hstack(biases), inputs)

    def _norm(self, name: str, size: int) -> tuple[Array, Array]:
        gains, bias = (self._take(f"{name}.LayerNorm.{part}", size) for part in ("weight", "bias"))
        return floats(gains), floats(bias)


def _rounded(rows: Array) -> tuple[Array, Array]:
    scales = abs(rows).max(axis=1, keepdims=True, initial=1e-20) / 127
    return np.rint(rows / scales).astype(np.int8), scales


def _mapped(path: Path) -> mmap.mmap:
    """The library checks the file. It would copy the tensors, and cannot give bfloat16."""
    with safe_open(path, "np"), path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _tensors(data: mmap.mmap) -> dict[str, Array]:
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        _modern(name): np.ndarray(
            entry["shape"], _DTYPES[entry["dtype"]], data, start + entry["data_offsets"][0]
        )
        for name, entry in json.loads(data[8:start]).items()
        if name != "__metadata__" and entry["dtype"] in _DTYPES
    }


def _modern(name: str) -> str:
    """Without the prefix of a model that has a head, and with old names brought up to date."""
    name = re.sub(r"^(bert|roberta)\.", "", name)
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")
