"""The SIMD kernels: each is right, and every instruction set gives the same bits."""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from random_models import random_batch, random_linear, random_network

from rcnnparse.arrays import quantised_layer, restored
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.rerank.encoder import Dense
from rcnnparse.rerank.kernels import instruction_set, instruction_sets, padded, use_instruction_set
from rcnnparse.rerank.networks import NETWORKS, ContextNetwork
from rcnnparse.rerank.vocabulary import Vocabulary, scaled_rows

TESTS = Path(__file__).parent


@pytest.fixture
def restore_instruction_set():
    yield
    use_instruction_set(instruction_sets()[-1])


@pytest.mark.skipif(not (TESTS.parent / "rerank").is_dir(), reason="needs the source")
def test_each_kernel_against_plain_loops(tmp_path):
    program = tmp_path / "kernel_check"
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    flags = ["-std=c++17", "-O3", "-ffp-contract=off", "-I", TESTS.parent / "rerank"]
    command = [*compiler, *flags, TESTS / "kernel_check.cpp", "-o", program]
    # Every kernel is tried first, so that the build cannot leave out one that it could have had.
    if subprocess.run(command).returncode:
        unused = {"avx-vnni", "avx512-vnni", "arm-dot"} - set(instruction_sets())
        without = [f"-DRCNN_WITHOUT_{name.upper().replace('-', '_')}" for name in unused]
        subprocess.run([*command, *without], check=True)
    result = subprocess.run([program], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    digests = dict(line.split() for line in result.stdout.splitlines())
    assert list(digests) == instruction_sets()
    assert len(set(digests.values())) == 1


@pytest.mark.skipif(len(instruction_sets()) < 2, reason="this processor has one instruction set")
@pytest.mark.parametrize("kind", NETWORKS)
def test_every_instruction_set_gives_the_same_bits(kind, restore_instruction_set):
    network, batch = random_network(kind), random_batch([1, 2, 70, 13, 290])
    results = set()
    for name in instruction_sets():
        use_instruction_set(name)
        assert instruction_set() == name
        rows = network.encode(batch)
        found = BeamDecoder(random_linear(), 8, network.scorer(batch, rows), 0.8).decode(batch, 8)
        results.add((rows.tobytes(), found.heads.tobytes(), found.network_scores.tobytes()))
    assert len(results) == 1


@pytest.mark.parametrize("vector_width", [11, 600])
def test_a_sentence_is_encoded_alike_in_any_company(vector_width):
    # More sentences than step together, one too long to share its group, and many equal lengths.
    network = random_network("context", 0, vector_width)
    batch = random_batch([*range(1, 30), 1100, *[5] * 14, 100])
    vectors = np.random.default_rng(0).normal(size=(batch.word_count, vector_width))
    batch = batch.with_vectors(vectors.astype(np.float32))
    alone = [network.encode(batch.select([index]))[:-1] for index in range(batch.size)]
    np.testing.assert_array_equal(network.encode(batch)[:-1], np.concatenate(alone))


def test_an_outlier_does_not_blur_the_rest_of_a_wide_vector():
    tensors = dict(random_network("context", 0, 600).tensors)
    tensors["vectors"] = tensors["vectors"].copy()
    tensors["vectors"][:, 0] = 0
    network, batch = ContextNetwork(tensors), random_batch([20, 30])
    vectors = np.random.default_rng(0).normal(0, 0.1, (50, 600)).astype(np.float32)
    plain = network.encode(batch.with_vectors(vectors))
    vectors[:, 0] = 10
    assert np.abs(network.encode(batch.with_vectors(vectors)) - plain).mean() < 0.006


def test_the_bare_product_needs_a_row():
    layer = Dense(np.ones((70, 9), np.int8), np.ones(70, np.float32))
    layer.repeat_product(31, 2)
    with pytest.raises(ValueError, match="a row"):
        layer.repeat_product(0, 1)


@pytest.mark.parametrize("inputs", [5, 64, 200])
def test_a_layer_is_rounded_for_the_faster_product(inputs):
    rng = np.random.default_rng(0)
    # Equal weights all round up together.
    weights = np.vstack([rng.normal(size=(30, inputs)), np.ones(inputs), np.zeros(inputs)])
    tensors = quantised_layer("layer", weights)
    assert Dense(*tensors.values()).has_short_sums
    assert (restored(tensors, "layer") - weights).std() < 0.025
    assert not Dense(np.full((1, 64), 16, np.int8), np.ones(1, np.float32)).has_short_sums


def test_scaled_rows_are_those_of_numpy():
    rng = np.random.default_rng(0)
    table, scales = rng.integers(-128, 128, (9, 70), np.int8), rng.random(9, np.float32)
    rows = rng.integers(0, 9, 30, np.int32)
    assert (scaled_rows(table, scales, rows) == table[rows] * scales[rows, None]).all()
    for row in -1, 9:
        with pytest.raises(ValueError, match="outside"):
            scaled_rows(table, scales, np.array([row], np.int32))


def test_padded_rows_fill_whole_registers():
    result = padded(np.ones((3, 17)))
    assert result.tolist() == [[1] * 17 + [0] * 15] * 3
    assert result.ctypes.data % 64 == 0


@pytest.mark.parametrize("size", [0, 1, 2, 1000])
def test_a_vocabulary_finds_its_keys_and_no_others(size):
    keys = np.arange(2000, dtype=np.uint32) << 20
    rows = Vocabulary(keys[:size]).rows(keys)
    assert rows.tolist() == [*range(1, size + 1)] + [0] * (2000 - size)
