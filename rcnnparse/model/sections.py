"""A model as a header and named tensors, and back again; docs/models.md describes them."""

from dataclasses import asdict, fields

import numpy as np

from rcnnparse.arrays import Array, Tensors, grouped, within
from rcnnparse.decoders.choices import Chooser
from rcnnparse.decoders.labeller import Labeller
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.tagger import Tagger
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights, gap_coded
from rcnnparse.model.inventory import Inventory, Relation, batch_of
from rcnnparse.model.migration import Header, migrated
from rcnnparse.model.model import FORMAT_VERSION, Lowering, Model
from rcnnparse.model.search import Search, check_searches
from rcnnparse.morphology.analyser import Morphology
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors
from rcnnparse.rerank.kernels import require_shape
from rcnnparse.rerank.mixture import Evidence
from rcnnparse.rerank.networks import NETWORKS
from rcnnparse.rerank.sharing import shared_array
from rcnnparse.text.tokenizer import Tokenizer
from rcnnparse.ud.grammar import Grammar

# Far above any trained weight, and low enough that no score overflows.
_MAX_MAGNITUDE = 1e6
# Fields of a model that the header holds as they are.
_SWITCHES = "lowers_arcs", "plain_marks", "base_tags", "base_labels"
_AS_THEY_ARE = *_SWITCHES, "about", "language", "tagger_weight", "labeller_weight", "markers"
_ENCODER_SETTINGS = [field.name for field in fields(EncoderVectors) if field.name != "tensors"]


def to_sections(model: Model) -> tuple[Header, dict[str, Array]]:
    morphology, tokenizer, vectors = model.morphology, model.tokenizer, model.vectors
    tensors = {
        "tag_pairs": model.tagset.pairs,
        **grouped("tagger", sparse(model.tagger.weights) | {"slots": model.tagger.slots}),
        **grouped("parser", sparse(model.linear.weights)),
        **grouped("labeller", sparse(model.labeller.weights)),
        **grouped("network", model.network.tensors),
        **grouped("vectors", vectors.tensors if vectors else {}),
        **grouped("calibration", model.calibration),
        **grouped("morphology", morphology.tensors),
        **grouped("tokenizer", tokenizer.tensors if tokenizer else {}),
    }
    for name, chooser in morphology.choosers.items():
        tensors |= grouped(name, sparse(chooser.weights))
    header = {
        "format_version": FORMAT_VERSION,
        "network": model.network.kind,
        **asdict(model.inventory),
        "base_unit": model.linear.unit,
        "searches": [asdict(search) for search in model.searches],
        "morphology": morphology.classes,
        "tokenizer": tokenizer and tokenizer.settings,
        "grammar": model.grammar and asdict(model.grammar),
        "lowering": model.lowering,
        **{name: getattr(model, name) for name in _AS_THEY_ARE},
    }
    if isinstance(vectors, EncoderVectors):
        header["encoder"] = {name: getattr(vectors, name) for name in _ENCODER_SETTINGS}
    return header, tensors


def from_sections(header: Header, tensors: Tensors) -> Model:
    """The model, checked. A fault raises a built-in error, such as KeyError or ValueError."""
    for name, array in tensors.items():
        if array.dtype.kind == "f" and not float(abs(array).max(initial=0)) < _MAX_MAGNITUDE:
            raise ValueError(f"{name} holds a NaN or a huge number")
    model = _assemble(*migrated(header, tensors))
    _check_settings(model)
    _check_fit(model)
    return model


def sparse(weights: Weights) -> dict[str, Array]:
    gaps, values = gap_coded(weights.table)
    return {"bits": np.array([weights.bits], np.int32), "gaps": gaps, "values": values}


def dense(tensors: Tensors, classes: int) -> Weights:
    weights = Weights(int(tensors["bits"][0]), classes)
    weights.fill(tensors["gaps"], tensors["values"])
    return weights


def _assemble(header: Header, tensors: Tensors) -> Model:
    """A section that only some models have may be absent."""
    header = {"markers": {}, "labeller_weight": 0.0, **header}
    relations = tuple(Relation(*relation) for relation in header["relations"])
    tagset = Tagset(tensors["tag_pairs"])
    network = within(tensors, "network")
    vectors: StaticVectors | EncoderVectors | None = None
    if (encoder := header.get("encoder")) is not None:
        vectors = EncoderVectors(tensors=within(tensors, "vectors"), **encoder)
        network = {name: shared_array(array) for name, array in network.items()}
    elif table := within(tensors, "vectors"):
        vectors = StaticVectors(table)
    classes, tokenizer = header.get("morphology", {}), header.get("tokenizer")
    choosers = {name: Chooser(dense(within(tensors, name), len(classes[name]))) for name in classes}
    grammar, lowering = header.get("grammar"), header.get("lowering")
    return Model(
        Inventory(tuple(header["upos"]), tuple(header["xpos"]), relations),
        tagset,
        Tagger(dense(within(tensors, "tagger"), tagset.width), tagset, tensors.get("tagger.slots")),
        LinearModel(dense(within(tensors, "parser"), ACTION_COUNT), header["base_unit"]),
        Labeller(dense(within(tensors, "labeller"), len(relations))),
        NETWORKS[header["network"]](network),
        vectors,
        tuple(Search(**search) for search in header["searches"]),
        calibration=within(tensors, "calibration"),
        tokenizer=None if tokenizer is None else Tokenizer(tokenizer, within(tensors, "tokenizer")),
        morphology=Morphology(classes, within(tensors, "morphology"), choosers),
        grammar=None if grammar is None else Grammar(**grammar),
        lowering=None if lowering is None else Lowering(*map(float, lowering)),
        **{name: header[name] for name in (*_AS_THEY_ARE, "format_version")},
    )


def _check_settings(model: Model) -> None:
    inventory, feats = model.inventory, model.morphology.classes.get("feats", ())
    names = [*inventory.upos, *inventory.xpos, *inventory.labels, *feats, model.language or ""]
    names += [*model.markers.keys(), *model.markers.values()]
    if not all(isinstance(name, str) for name in names):
        raise ValueError("a tag, a label, a feature, a marker or the language is not text")
    kinds = {type(getattr(model, name)) for name in _SWITCHES}
    if kinds != {bool} or not isinstance(model.about, dict):
        raise ValueError("a switch or `about` has the wrong type")
    if not (0 <= model.tagger_weight <= 1 and 0 <= model.labeller_weight <= 1):
        raise ValueError("the tagger's or the labeller's weight is out of range")
    if not 0 < model.linear.unit < _MAX_MAGNITUDE:
        raise ValueError("base_unit is out of range")
    check_searches(model.searches, model.network.can_guide)
    for search in model.searches:
        if search.name not in model.calibration:
            raise KeyError(f"calibration.{search.name}")
    for weights in model.calibration.values():
        rows = 1 if len(weights) == 1 else 2  # for heads, and for labels too
        require_shape("a calibration", weights, rows, Evidence.COLUMNS + len(inventory.relations))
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
    tree = TreeLists.single(batch, np.zeros(1, np.int32))
    network.score(tree, rows)
    network.label(network.scorer(batch, rows), tree)
    if (tag_scores := network.tag_scores(rows)) is not None:
        tagset.completed(batch, tag_scores)
        require_shape("the label bias", network.tensors["label_bias"], len(inventory.relations))
    model.morphology.check_fit(batch, network, rows)
