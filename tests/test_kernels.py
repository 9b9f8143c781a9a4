"""The SIMD kernels: each is right, and every instruction set gives the same bits."""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from random_models import random_batch, random_linear, random_network

from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.rerank.kernels import instruction_sets, padded, use_instruction_set
from rcnnparse.rerank.networks import NETWORKS
from rcnnparse.rerank.vocabulary import Vocabulary

TESTS = Path(__file__).parent


@pytest.fixture
def restore_instruction_set():
    yield
    use_instruction_set(instruction_sets()[-1])


def test_each_kernel_against_plain_loops(tmp_path):
    program = tmp_path / "kernel_check"
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    flags = ["-std=c++17", "-O1", "-ffp-contract=off", "-I", TESTS.parent / "rerank"]
    subprocess.run([*compiler, *flags, TESTS / "kernel_check.cpp", "-o", program], check=True)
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
        rows = network.encode(batch)
        found = BeamDecoder(random_linear(), 8, network.scorer(batch, rows), 0.8).decode(batch, 8)
        results.add((rows.tobytes(), found.heads.tobytes(), found.network_scores.tobytes()))
    assert len(results) == 1


def test_padded_rows_fill_whole_registers():
    result = padded(np.ones((3, 17)))
    assert result.tolist() == [[1] * 17 + [0] * 15] * 3
    assert result.ctypes.data % 64 == 0


@pytest.mark.parametrize("size", [0, 1, 2, 1000])
def test_a_vocabulary_finds_its_keys_and_no_others(size):
    keys = np.arange(2000, dtype=np.uint32) << 20
    rows = Vocabulary(keys[:size]).rows(keys)
    assert rows.tolist() == [*range(1, size + 1)] + [0] * (2000 - size)
