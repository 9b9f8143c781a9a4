"""Reads and writes model files; docs/models.md describes the format."""

from __future__ import annotations

import json
import os
import zlib
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from rcnnparse.decoders.labeller import Labeller
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.tagger import Tagger
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights
from rcnnparse.errors import ModelError
from rcnnparse.model.inventory import Inventory, Relation, batch_of
from rcnnparse.model.model import FORMAT_VERSION, Model
from rcnnparse.model.search import DECODERS, MODES, Search, checked_width, choose_search
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors
from rcnnparse.rerank.arrays import Array, Tensors, grouped, within
from rcnnparse.rerank.kernels import require_shape
from rcnnparse.rerank.mixture import EVIDENCE
from rcnnparse.rerank.networks import NETWORKS
from rcnnparse.text.tokenizer import ENGLISH_RULES

BUNDLED = ("en", "en-accurate")

# One metadata entry holds everything: safetensors writes several in no fixed order.
_ENTRY = "rcnnparse"
_MAX_HEADER_BYTES = 1 << 26
_MAX_GAP = 255
# Far above any trained weight, and low enough that no score overflows.
_MAX_MAGNITUDE = 1e6


class ModelSource(NamedTuple):
    """A bundled model's name, or a file's path with its bytes, in a form that can travel.

    The file may be gone or elsewhere by the time that a pickle or a cluster's worker opens it.
    """

    name: str
    data: bytes | None

    @classmethod
    def of(cls, model: str | os.PathLike[str]) -> ModelSource:
        return cls(str(model), None) if model in BUNDLED else cls(*read_model_file(model))

    def load(self) -> Model:
        return (
            load_model(self.name) if self.data is None else model_from_bytes(self.name, self.data)
        )


def read_model_file(model: str | os.PathLike[str]) -> tuple[str, bytes]:
    """The path and the bytes of a bundled model or a file."""
    if not isinstance(model, str | os.PathLike):
        raise ModelError(f"a model is a name or a path, not {type(model).__name__}")
    path = os.fspath(model)
    if model in BUNDLED:
        path = os.path.join(os.path.dirname(__file__), "bundled", f"{model}.safetensors")
    try:
        with open(path, "rb") as file:
            start = file.read(9)
            # A large file of another kind is refused before it is read.
            if start[8:] != b"{" or int.from_bytes(start[:8], "little") > _MAX_HEADER_BYTES:
                raise ModelError(f"{path}: not a model file (it is not in safetensors format)")
            return path, start + file.read()
    except FileNotFoundError:
        raise ModelError(
            f"{path}: no such model file; the bundled models are {', '.join(BUNDLED)}"
        ) from None
    except (OSError, ValueError) as error:
        raise ModelError(f"{path}: {getattr(error, 'strerror', error)}") from None


def load_model(model: str | os.PathLike[str]) -> Model:
    return model_from_bytes(*read_model_file(model))


def model_from_bytes(path: str, data: bytes) -> Model:
    header, tensors = _unpack(path, data)
    try:
        model = _assemble(header, tensors)
        _check_settings(model)
        _check_fit(model)
    except (KeyError, IndexError, StopIteration, AttributeError) as error:
        raise ModelError(f"{path}: the model is incomplete: {error!r}") from error
    except (ValueError, TypeError, ArithmeticError) as error:
        raise ModelError(f"{path}: the model is inconsistent: {error}") from error
    return model


def model_to_bytes(model: Model) -> bytes:
    tensors = {
        "tag_pairs": model.tagset.pairs,
        **grouped("tagger", sparse(model.tagger.weights)),
        **grouped("parser", sparse(model.linear.weights)),
        **grouped("labeller", sparse(model.labeller.weights)),
        **grouped("network", model.network.tensors),
        **grouped("vectors", model.vectors.tensors if model.vectors else {}),
        **grouped("calibration", model.calibration),
    }
    header = {
        "format_version": FORMAT_VERSION,
        "network": model.network.kind,
        "encoder": model.vectors.name if isinstance(model.vectors, EncoderVectors) else None,
        **asdict(model.inventory),
        "base_unit": model.linear.unit,
        "searches": [asdict(search) for search in model.searches],
        "lowers_arcs": model.lowers_arcs,
        "about": model.about,
    }
    return pack(header, tensors)


def pack(header: dict[str, Any], tensors: Tensors) -> bytes:
    arrays = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    entry = json.dumps({**header, "checksum": _checksum(header, arrays)})
    return safetensors.numpy.save(arrays, {_ENTRY: entry})


def sparse(weights: Weights) -> dict[str, Array]:
    """The table's non-zero weights and the gaps between them, which zeros keep to one byte."""
    kept = weights.table != 0
    slots = np.flatnonzero(kept)
    gaps = np.diff(slots, prepend=0)
    for end, gap in zip(slots[gaps > _MAX_GAP], gaps[gaps > _MAX_GAP], strict=True):
        kept[end - gap : end : _MAX_GAP] = True
    slots = np.flatnonzero(kept)
    return {
        "bits": np.array([weights.bits], np.int32),
        "gaps": np.diff(slots, prepend=0).astype(np.uint8),
        "values": weights.table[slots],
    }


def dense(tensors: Tensors, classes: int) -> Weights:
    weights = Weights(int(tensors["bits"][0]), classes)
    weights.fill(tensors["gaps"], tensors["values"])
    return weights


def _checksum(header: dict[str, Any], tensors: Tensors) -> str:
    described = {key: value for key, value in header.items() if key != "checksum"}
    total = zlib.crc32(json.dumps(described, sort_keys=True).encode())
    for name, array in sorted(tensors.items()):
        total = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total)
        total = zlib.crc32(array.data, total)
    return f"crc32:{total:08x}"


def _unpack(path: str, data: bytes) -> tuple[dict[str, Any], dict[str, Array]]:
    damaged = f"{path}: the model file is damaged or cut short"
    try:
        listing = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        entry = (listing.get("__metadata__") or {}).get(_ENTRY)
        if entry is None:
            raise ModelError(f"{path}: a safetensors file, but not an rcnnparse model")
        header = json.loads(entry)
        if header["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path}: the model has format version {header['format_version']}, newer than "
                f"this release's {FORMAT_VERSION}; upgrade rcnnparse"
            )
        tensors = safetensors.numpy.load(data)
    except (
        safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError
    ) as error:  # fmt: skip
        raise ModelError(f"{damaged} ({error})") from error
    if header.get("checksum") != _checksum(header, tensors):
        raise ModelError(f"{damaged} (its checksum does not match)")
    return header, tensors


def _assemble(header: dict[str, Any], tensors: Tensors) -> Model:
    for name, array in tensors.items():
        if array.dtype.kind == "f" and not float(abs(array).max(initial=0)) < _MAX_MAGNITUDE:
            raise ValueError(f"{name} holds a NaN or a huge number")
    relations = tuple(Relation(*relation) for relation in header["relations"])
    tagset = Tagset(tensors["tag_pairs"])
    vectors: StaticVectors | EncoderVectors | None = None
    if header["encoder"] is not None:
        vectors = EncoderVectors(header["encoder"], within(tensors, "vectors"))
    elif table := within(tensors, "vectors"):
        vectors = StaticVectors(table)
    language = header["about"].get("language")
    return Model(
        Inventory(tuple(header["upos"]), tuple(header["xpos"]), relations),
        tagset,
        Tagger(dense(within(tensors, "tagger"), tagset.width), tagset),
        LinearModel(dense(within(tensors, "parser"), ACTION_COUNT), header["base_unit"]),
        Labeller(dense(within(tensors, "labeller"), len(relations))),
        NETWORKS[header["network"]](within(tensors, "network")),
        vectors,
        tuple(Search(**search) for search in header["searches"]),
        header["lowers_arcs"],
        within(tensors, "calibration"),
        header["about"],
        language,
        ENGLISH_RULES if language == "en" else None,
        header["format_version"],
    )


def _check_settings(model: Model) -> None:
    inventory = model.inventory
    if not all(
        isinstance(name, str) for name in inventory.upos + inventory.xpos + inventory.labels
    ):
        raise ValueError("a tag or a label is not text")
    if not (isinstance(model.lowers_arcs, bool) and isinstance(model.about, dict)):
        raise ValueError("lowers_arcs or about has the wrong type")
    if not 0 < model.linear.unit < _MAX_MAGNITUDE:
        raise ValueError("base_unit is out of range")
    for mode in MODES:
        for decoder in DECODERS if mode != "in-beam" else ("beam",):
            search = choose_search(model.searches, mode, decoder)
            checked_width("beam", search.beam)
            checked_width("k", search.k)
            if not 0 <= search.alpha <= 1:
                raise ValueError("an alpha is out of range")
    for search in model.searches:
        weights = model.calibration[search.name]
        require_shape("a calibration", weights, EVIDENCE + len(inventory.relations))
        if weights.dtype != np.float64:
            raise ValueError("a calibration has the wrong type")


def _check_fit(model: Model) -> None:
    """Each part checks its own shapes as it is built. This checks that they fit each other."""
    inventory, tagset, network = model.inventory, model.tagset, model.network
    if (tagset.upos_count, tagset.xpos_count) != (len(inventory.upos), len(inventory.xpos)):
        raise ValueError("the tag pairs do not fit the tags")
    # A word with the last tags reaches the ends of the network's tables.
    vectors = np.zeros((1, model.vectors.width), np.float32) if model.vectors else None
    batch = batch_of([["word"]], [tagset.upos_count], [tagset.xpos_count], None, vectors)
    rows = network.encode(batch)
    network.score(TreeLists.single(batch, np.zeros(1, np.int32)), rows)
    if (tag_scores := network.tag_scores(rows)) is not None:
        tagset.completed(batch, tag_scores)
        require_shape("the label bias", network.tensors["label_bias"], len(inventory.relations))
