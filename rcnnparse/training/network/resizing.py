"""Makes room in a trained model's parts for new words, tags and classes. What they knew stays."""

from collections.abc import Mapping

import numpy as np

from rcnnparse.arrays import SCALES, Array, Tensors, restored
from rcnnparse.decoders.tagger import Tagger
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.decoders.weights import Weights
from rcnnparse.rerank.layout import RowLayout
from rcnnparse.rerank.networks import ContextNetwork, Network, WordNetwork

UNLEARNT_BIAS = -3.0  # of a new class, which until it is learnt should not be chosen


def grown_tagger(tagger: Tagger, old: Tagset, new: Tagset) -> Tagger:
    weights = Weights(tagger.weights.bits, new.width)
    weights.table[: len(tagger.weights.table)] = tagger.weights.table
    further = np.arange(old.width, new.width, dtype=np.int32)
    return Tagger(weights, new, np.insert(tagger.slots, _new_tag_places(old, new), further))


def grown_word_network(network: WordNetwork, keys: Array, old: Tagset, new: Tagset) -> Network:
    """A new word starts as the unknown one, and a new tag's pairs share the common matrix."""
    tensors = _with_keys(network, keys, "words")
    if "pairs" in tensors:
        column = tensors["tag_column"][0]
        count = (new.upos_count - old.upos_count, new.xpos_count - old.xpos_count)[column]
        before_root = [-1] * count
        pairs = np.insert(tensors["pairs"], before_root, 0, axis=0)
        tensors["pairs"] = np.insert(pairs, before_root, 0, axis=1)
        tensors["typical"] = np.insert(tensors["typical"], before_root, tensors["typical"].mean())
    return type(network)(tensors)


def grown_context_network(
    network: ContextNetwork, keys: Array, old: Tagset, new: Tagset, classes: int, members: Tensors,
    widths: Mapping[str, int], rng: np.random.Generator,
) -> ContextNetwork:  # fmt: skip
    tensors = _with_keys(network, keys, "features")
    first_tag = len(tensors["keys"]) + 1
    tensors["features"] = np.insert(
        tensors["features"], first_tag + _new_tag_places(old, new), 0, axis=0
    )
    tensors["sizes"] = tensors["sizes"].copy()
    tensors["sizes"][2:4] = new.upos_count, new.xpos_count
    further = classes - len(tensors["label_bias"])
    tensors["label_weights"] = np.pad(tensors["label_weights"], [(0, 0), (0, further)])
    tensors["label_bias"] = np.pad(
        tensors["label_bias"], (0, further), constant_values=UNLEARNT_BIAS
    )

    outputs = {"upos": new.upos_count + 1, "xpos": new.xpos_count + 1}
    for name, parts in sorted(members.items()):
        known = tensors.get(name + "_parts", np.zeros((1, widths[name]), np.float32))
        fresh = rng.normal(0, 0.1, (parts.max() + 1 - len(known), known.shape[1]))
        tensors[name + "_parts"] = np.vstack([known, fresh], dtype=np.float32)
        tensors[name + "_members"], outputs[name] = parts, known.shape[1]
    before = network.layout
    after = RowLayout(before.arc, before.unit, before.label, outputs, before.true_heads)
    kept = np.concatenate(
        [
            after[name].start + np.arange(part.stop - part.start)
            for name, part in before.parts.items()
        ]
    )
    for name in ("output", "output_bias", "root"):
        values = np.zeros((after.width, *tensors[name].shape[1:]), np.float32)
        if name == "output_bias":
            values[after.tags] = UNLEARNT_BIAS
        values[kept] = tensors[name]
        tensors[name] = values
    return ContextNetwork(tensors)


def _with_keys(network: Network, keys: Array, table: str) -> dict[str, Array]:
    """The tensors, unquantised, with a copy of the table's row 0 for each new key."""
    tensors = {
        name: array if array.dtype in (np.int32, np.uint32) else restored(network.tensors, name)
        for name, array in network.tensors.items()
        if not name.endswith(SCALES)
    }
    known, rows = tensors["keys"], tensors[table]
    new = np.setdiff1d(keys, known)
    tensors["keys"] = np.concatenate([known, new])
    tensors[table] = np.insert(rows, [len(known) + 1] * len(new), rows[0], axis=0)
    return tensors


def _new_tag_places(old: Tagset, new: Tagset) -> Array:
    """Where the new tags go among the old scores: at the end of the UPOS, and of the XPOS."""
    counts = [new.upos_count - old.upos_count, new.xpos_count - old.xpos_count]
    return np.repeat([old.upos_count + 1, old.width], counts)
