"""The benchmarks end to end on a toy treebank, and their arithmetic on worked examples."""

import json
import re
import sys
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import pytest
import tiny_treebank
from benchmarks import rows, run

from rcnnparse import Parser, Tree, evaluate, read
from rcnnparse.rerank.kernels import instruction_sets

# bench is not installed. The checkout goes last, so that an installed rcnnparse still wins.
sys.path.append(str(Path(__file__).parents[1]))

from bench import __main__ as side_by_side
from bench import gpu, harness, profile, scaling, train_peers
from bench.measures import calibration_error, errors_among_doubted


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "treebanks" / "en_ewt"
    folder.mkdir(parents=True)
    for seed, split in enumerate(("train", "dev", "test")):
        # The tiny model never saw crossing arcs, so it makes some errors here.
        treebank = tiny_treebank.sentences(10, seed, crossing=split == "test")
        tiny_treebank.write(folder / f"{split}.conllu", treebank)
    return tmp_path


@pytest.fixture
def options(data, tiny_model):
    return data, "--model", tiny_model("context"), "--rounds", 1


def test_training_the_peers_and_running_beside_them(data, options, tiny_model):
    run(train_peers, data, data / "peers", "--spacy-steps", 1)
    assert "already exists" in run(train_peers, data, data / "peers", status=1)
    output = run(side_by_side, *options, "--json", data / "run.json", "--plot", data / "plot.svg")

    report = json.loads((data / "run.json").read_text())
    runs = {(run["system"], run["tags"]): run for run in reversed(report["runs"])}
    gold = list(read(data / "treebanks" / "en_ewt" / "test.conllu"))
    for mode in ("base", "rerank", "in-beam"):
        parser = Parser.load(tiny_model("context"), mode=mode)
        for tags, items in (("gold", gold), ("own", [sentence.tokens for sentence in gold])):
            las = evaluate(gold, parser.parse_many(items)).las
            assert runs[mode, tags]["las"] == las < 100
            assert [mode, tags, f"{las:.2f}"] in [row[:5:2] for row in rows(output)]
    assert runs["UDPipe 1", "gold"]["las"] > 50
    assert runs["spaCy", "own"]["xpos"] > 0
    assert runs["spaCy", "own"]["upos"] is None
    assert all(row["uas"] <= row["oracle_uas"] < 100 for row in report["decoders"])
    assert all(10 < row["peak_megabytes"] < 300 for row in report["cold_start"])
    assert ElementTree.parse(data / "plot.svg").getroot().tag.endswith("svg")


def test_a_missing_peer_says_how_to_make_it(options):
    assert "python -m bench.train_peers" in run(side_by_side, *options, status=1)


def test_the_profile_accounts_for_all_the_time(options):
    with mock.patch.object(profile, "_SGEMM_SIZE", 64):
        table = {row[0]: row[1:] for row in rows(run(profile, *options))}
    assert table["Stage"] == ["base", "rerank", "in-beam"]
    assert list(map(bool, table["Encoder"])) == [False, True, True]
    assert list(map(bool, table["Re-ranking"])) == [False, True, False]
    for mode in range(3):
        shares = [re.search(r"\((.*)%", row[mode]) for row in table.values()]
        assert sum(float(share[1]) for share in shares if share) == pytest.approx(100, abs=0.5)
    assert all(f"Encoder, {name}" in table for name in instruction_sets())


def test_the_encoders_operations_are_counted():
    shapes = {"features": (100, 6), "hidden": (5, 4), "hidden_bias": (5,), "output": (7, 5)}
    for lstm in ("lstm0", "lstm1"):
        shapes |= {lstm: (8, 6), f"{lstm}_recurrent": (8, 2)}
    network = mock.Mock(lstm_count=2, tensors={name: np.ones(s) for name, s in shapes.items()})
    batch = mock.Mock(word_count=3, lengths=[3])
    each_word, each_later_word = 2 * 48 + 20 + 35, 2 * 16
    assert profile.encoder_operations(network, batch) == 2 * (3 * each_word + 2 * each_later_word)


def test_the_device_benchmark_fails_when_trees_differ(options):
    small = "--device", "torch-cpu", "--copies", 1, "--threads", 2, "--batch-words", 30
    on_device = [row for row in rows(run(gpu, *options, *small)) if row[0] == "torch-cpu"]
    assert [row[-1] for row in on_device] == ["100.00%"] * 2
    with mock.patch.object(gpu, "agreement", return_value=(50.0, 90.0)):
        assert "only 90.00% of the arcs" in run(gpu, *options, *small, status=1)


def test_agreement_counts_heads_and_labels():
    def tree(heads, labels):
        return Tree(("a", "b"), ("_", "_"), ("_", "_"), heads, labels, 0, 0, None)

    one = tree((2, 0), ("det", "root"))
    others = [one, one, tree((2, 0), ("amod", "root")), tree((0, 1), ("det", "root"))]
    assert gpu.agreement([one] * 4, others) == (50, 62.5)


def test_confidence_measures():
    confidence = np.array([0.2] + [0.62, 0.68] * 2 + [0.9] * 4 + [1.0])
    right = np.array([False] + [True, False] * 2 + [True] * 5)
    # The bins' gaps, in words: 0.2 - 0, 2.6 - 2 and 5 - 4.6.
    assert calibration_error(confidence, right) == pytest.approx(1.2 / 10)
    assert errors_among_doubted(confidence, right) == pytest.approx(100 / 3)
    assert errors_among_doubted(confidence, np.ones(10, bool)) is None


def test_a_race_takes_turns_and_keeps_each_best_round():
    turns = iter(range(4))
    clock = iter([0, 5, 0, 1, 0, 3, 0, 2]).__next__
    assert harness.race(dict.fromkeys("ab", turns.__next__), 2, clock) == {"a": (3, 2), "b": (1, 1)}


def test_scaling_reports_each_ratio(data, tiny_model):
    treebank = data / "treebanks" / "en_ewt"
    with mock.patch.multiple(scaling, SHORT=5, LONG=50):
        output = run(
            scaling, treebank, "--model", tiny_model("context"), "--words", 100, "--rounds", 1
        )
    assert output.count("Peak memory") == 2
    assert output.count("Time a word, 50 words against 5") == 3
