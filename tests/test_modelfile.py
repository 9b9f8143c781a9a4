"""Saved models keep working, and a damaged one is a ModelError, never a crash."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from enumeration import is_tree

from rcnnparse import ModelError, Parser
from rcnnparse.decoders.weights import Weights
from rcnnparse.model.file import (
    load_model,
    model_from_bytes,
    model_to_bytes,
    pack,
)
from rcnnparse.model.migration import _from_format_1, migrated
from rcnnparse.model.model import FORMAT_VERSION
from rcnnparse.model.sections import dense, sparse
from rcnnparse.rerank.networks import NETWORKS

MODELS = Path(__file__).parent / "models"
CONTEXT = MODELS / "context-1.safetensors"
WORDS = ["The", "dog", "saw", "zebras", "."]
JUNK = [None, -1, 1e300, math.nan, "x", [], [1], [[1, 2]], {}, {"x": 1}]


@pytest.fixture(params=[*(f"{network}-1" for network in NETWORKS), "context-vectors-2"])
def saved(request):
    return MODELS / f"{request.param}.safetensors"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "damaged.safetensors"


def opened(model):
    with safetensors.safe_open(model, "numpy") as file:
        return json.loads(file.metadata()["rcnnparse"]), safetensors.numpy.load_file(model)


def assert_refused(path, cause):
    with pytest.raises(ModelError, match=cause) as caught:
        Parser.load(path)
    assert str(caught.value).startswith(f"{path}: ")


def assert_refused_or_sound(path, header, tensors, change):
    """Some changes leave a usable model. Those must then give trees, in every mode."""
    path.write_bytes(pack(header, tensors))
    try:
        parsers = [Parser.load(path, mode=mode) for mode in ("base", "rerank", "in-beam")]
    except ModelError as error:
        assert str(error).startswith(f"{path}: ")
        return
    try:
        for parser in parsers:
            for tree in parser.kbest(["the", "dog", "saw", "zebras", "."], k=2):
                assert is_tree(tree.heads) and math.isfinite(tree.score)
                assert all(isinstance(text, str) for text in tree.upos + tree.xpos + tree.labels)
    except Exception as error:
        raise AssertionError(f"the model loaded, but fails with {change}") from error


@pytest.mark.parametrize("saved", sorted(MODELS.glob("*.safetensors")), ids=lambda path: path.stem)
def test_a_saved_model_gives_the_trees_that_it_always_did(saved):
    records = saved.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    assert len(records) == 6
    for record in map(json.loads, records):
        tree = Parser.load(saved, **record["settings"]).parse(record["tokens"])
        for name, expected in record["tree"].items():
            # The records come from sixteen-bit activations in the context network's encoder.
            rounded = saved.match("context*-1.*") and record["settings"]["mode"] != "base"
            if rounded and name == "confidence":  # which rounding moves far in so tiny a model
                exact = Parser.load(saved, device="torch-cpu", **record["settings"])
                assert exact.parse(record["tokens"]).confidence == pytest.approx(expected, abs=0.01)
                continue
            share = 0.02 if rounded and name == "network_score" else None
            assert getattr(tree, name) == pytest.approx(expected, rel=share, abs=1e-4), name


def test_a_saved_tokenizer_still_splits():
    trees = Parser.load(MODELS / "context-vectors-2.safetensors").parse_text(
        "a dog saw a cat. the girl found a book."
    )
    assert [" ".join(tree.tokens) for tree in trees] == [
        "a dog saw a cat .",
        "the girl found a book .",
    ]


@pytest.mark.parametrize("old", sorted(MODELS.glob("*.safetensors")), ids=lambda path: path.stem)
def test_an_old_format_loses_nothing_when_written_as_the_new(old, path):
    path.write_bytes(model_to_bytes(load_model(old)))
    assert load_model(old).format_version == int(old.stem[-1])
    assert load_model(path).format_version == FORMAT_VERSION
    for mode in ("base", "rerank", "in-beam"):
        before, after = (Parser.load(m, mode=mode).parse(WORDS) for m in (old, path))
        assert before == after


def test_a_format_1_model_gives_what_it_has_and_no_more():
    [tree] = Parser.load(CONTEXT).parse_text("The dog saw zebras.")
    assert set(tree.lemmas + tree.feats) == {"_"} and tree.label_confidence is None


def test_a_format_2_file_may_hold_a_format_1_model(path):
    header, tensors = _from_format_1(*opened(CONTEXT))
    path.write_bytes(pack(header | {"format_version": 2}, tensors))
    for guided in (False, True):
        before, after = (Parser.load(m, guided=guided).parse(WORDS) for m in (CONTEXT, path))
        assert before == after and len(after.confidence) == len(WORDS)


def test_the_switches_of_format_2_become_the_models():
    header, tensors = opened(MODELS / "context-2.safetensors")
    switches = {"base_labels": True, "tagger_weight": 0.02}
    header["searches"] = [s if s["mode"] == "base" else s | switches for s in header["searches"]]
    model = model_from_bytes("old", pack(header, tensors))
    for each in (model, model_from_bytes("new", model_to_bytes(model))):
        assert (each.base_tags, each.base_labels, each.tagger_weight) == (False, True, 0.02)


@pytest.mark.parametrize(
    ("version", "encoder", "reads_spacing"),
    [(1, "bert", False), (2, {"name": "bert"}, False), (2, {"reads_spacing": True}, True)],
)
def test_an_old_encoder_gets_spaces_only_if_it_was_trained_on_them(version, encoder, reads_spacing):
    header, tensors = opened(MODELS / f"context-{version}.safetensors")
    header, _ = migrated(header | {"encoder": encoder}, tensors)
    assert header["encoder"]["reads_spacing"] is reads_spacing


def test_a_loaded_model_is_written_back_unchanged(any_model):
    assert model_to_bytes(load_model(any_model)) == any_model.read_bytes()


@pytest.mark.parametrize("slots", [[], [0], [255, 510], [256], [3, 4, 1000, 4095, 4111]])
def test_sparse_tables_keep_every_weight(slots):
    weights = Weights(12, 3)
    weights.table[slots] = -7
    assert (dense(sparse(weights), 3).table == weights.table).all()


def test_what_is_not_there(path):
    assert_refused(path, "no such model file; the bundled models are af")
    assert_refused(path.parent, "directory|denied")
    with pytest.raises(ModelError, match="a name or a path"):
        Parser.load(3)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a model file"),
        (b"1\tdog\t_\tNOUN\n", "not a model file"),
        (b"\xff" * 8 + b"{}", "not a model file"),
        (safetensors.numpy.save({"weight": np.zeros(3)}), "not an rcnnparse model"),
        (safetensors.numpy.save({}, {"rcnnparse": "[]"}), "damaged"),
        (safetensors.numpy.save({}, {"rcnnparse": "[" * 100_000}), "damaged"),
    ],
    ids=["empty", "text", "huge header", "foreign", "no settings", "endless settings"],
)
def test_what_is_not_a_model(path, data, cause):
    path.write_bytes(data)
    assert_refused(path, cause)


def test_a_newer_format(path):
    header, tensors = opened(CONTEXT)
    path.write_bytes(pack(header | {"format_version": FORMAT_VERSION + 1}, tensors))
    assert_refused(path, "newer .* upgrade rcnnparse")


def test_a_file_cut_anywhere(path):
    data = CONTEXT.read_bytes()
    for size in [*range(9, len(data), 499), len(data) - 1]:
        path.write_bytes(data[:size])
        assert_refused(path, "damaged or cut short")


def test_a_bit_flipped_anywhere():
    data = CONTEXT.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for place in [*range(8), *range(8, start, 7), *range(start, len(data), 211)]:
        flipped = bytearray(data)
        flipped[place] ^= 1 << place % 8
        try:
            model = model_from_bytes("flipped", bytes(flipped))
        except ModelError:
            continue
        # JSON has more than one way to write a number.
        assert place < start and model_to_bytes(model) == model_to_bytes(load_model(CONTEXT))


def variants_of(array):
    yield array[None]
    yield array[..., 0]
    for axis, size in enumerate(array.shape):
        for new_size in (0, size - 1, size + 16):
            yield array.take(range(new_size), axis, mode="wrap")
    yield array.astype(np.float64 if array.dtype != np.float64 else np.float32)
    yield array.astype(np.int8 if array.dtype != np.int8 else np.uint8)
    if array.dtype == np.int32:
        for value in (-16, 0, 1 << 30, (1 << 31) - 1):
            for place in (0, -1):
                changed = array.copy()
                changed.flat[place] = value
                yield changed
    elif array.dtype.kind == "f":
        yield np.full_like(array, np.finfo(array.dtype).max)


def test_a_tensor_of_the_wrong_shape_type_or_range(saved, path):
    header, tensors = opened(saved)
    for name, array in tensors.items():
        if saved == CONTEXT or name.startswith("network."):
            for variant in variants_of(array):
                change = f"{name} as {variant.dtype} {variant.shape}, from {variant.flat[:1]}"
                assert_refused_or_sound(path, header, tensors | {name: variant}, change)


def test_a_missing_tensor(saved, path):
    header, tensors = opened(saved)
    for name in tensors:
        rest = {key: array for key, array in tensors.items() if key != name}
        assert_refused_or_sound(path, header, rest, f"no {name}")


def test_a_setting_of_the_wrong_kind(path):
    header, tensors = opened(CONTEXT)
    first, *others = header["searches"]
    for junk in JUNK:
        changes = [{key: junk} for key in header]
        changes += [{"searches": [first | {key: junk}, *others]} for key in first]
        changes += [{key: [junk] * len(header[key])} for key in ("upos", "xpos", "relations")]
        for change in changes:
            assert_refused_or_sound(path, header | change, tensors, change)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("network.score", lambda array: array * np.nan, "NaN"),
        ("network.from_child", lambda array: array[1:], "W has shape"),
        ("network.features", lambda array: array[:-1], "embedding scales"),
        ("network.sizes", lambda array: array * 2, "inconsistent"),
        ("parser.bits", lambda array: array - 8, "outside its table"),
        ("tag_pairs", lambda array: array[:-1], "inconsistent"),
    ],
)
def test_the_error_names_the_cause(path, name, change, cause):
    header, tensors = opened(CONTEXT)
    path.write_bytes(pack(header, tensors | {name: change(tensors[name])}))
    assert_refused(path, cause)
