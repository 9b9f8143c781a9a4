"""The bootstrap, the verdict and calibration, on counts with known answers."""

import numpy as np
import pytest
import tiny_treebank

import rcnnparse
from rcnnparse.comparison.bootstrap import Bootstrap
from rcnnparse.comparison.calibration import reliability
from rcnnparse.comparison.gold import GoldArrays
from rcnnparse.comparison.plan import Plan
from rcnnparse.comparison.sweep import Tally
from rcnnparse.comparison.verdict import Judge
from rcnnparse.model.search import Search

TUNED = (
    Search("rerank", "dp", 4, 64, 0.5),
    Search("rerank", "beam", 4, 4, 0.5),
    Search("in-beam", "beam", 4, 4, 0.5),
    Search("base", "beam", 4, 4, 0.0),
    Search("base", "dp", 4, 4, 0.0),
)
GUIDED = tuple(Search("rerank", decoder, 4, 4, 0.5, guided=True) for decoder in ("dp", "beam"))


def difference(words, first, second, seed=0):
    return Bootstrap(np.array(words), {1: first, 2: second}, seed).difference(1, 2)


def test_the_interval_is_the_binomial_one():
    # A resample's lead is Binomial(400, 1/2) words of 4,000, whose 95% range is 180 to 220.
    found = difference([10] * 400, [9, 8] * 200, [8] * 400)
    assert found["difference"] == 5
    assert (found["low"], found["high"]) == pytest.approx((4.5, 5.5), abs=0.05)


def test_pairing_removes_what_the_systems_share():
    hard_and_easy = np.arange(100) % 10
    assert set(difference([10] * 100, hard_and_easy + 1, hard_and_easy).values()) == {10}


def test_sentences_are_resampled_whole_and_weighted_by_their_words():
    # A quarter of the resamples hold the long sentence alone, and a quarter the short one.
    assert difference([90, 10], [90, 0], [0, 0]) == {"difference": 90, "low": 0, "high": 100}


def test_the_seed_decides_the_interval():
    counts = np.random.default_rng(0).integers(1, 30, (3, 50))
    assert difference(*counts, seed=1) == difference(*counts, seed=1) != difference(*counts, seed=2)


def verdict(folder, missed, seconds=lambda search: search.beam, sentences=40, guides=False):
    """`missed(search, number)` is a run's number of wrong heads in a sentence."""
    path = tiny_treebank.write(folder / "gold.conllu", tiny_treebank.sentences(sentences))
    tuned = (*TUNED, *GUIDED) if guides else TUNED
    gold, plan = GoldArrays(list(rcnnparse.read(path)), True), Plan(tuned, [2, 4], guides)
    tallies = {}
    for search in plan.searches:
        right = [words - missed(search, number) for number, words in enumerate(gold.words)]
        tallies[search] = Tally(seconds(search), right, right, right)
    return Judge(plan, tallies, gold, 0).verdict()


def test_the_winner_at_equal_width_may_lose_at_equal_time(tmp_path):
    def missed(search, _):
        return {2: 2, 4: 0, 8: 0}[search.beam] if search.mode == "in-beam" else 1

    found = verdict(tmp_path, missed, lambda s: s.beam * (2 if s.mode == "in-beam" else 1))
    width, time, base, value = found["summary"]
    assert width.startswith("At equal beam width, in-beam 4 beats rerank/dp 4 k=64: UAS +")
    assert width.endswith("in 2.00 times the time.")
    assert time.startswith("At equal time, rerank/dp 4 k=64 beats in-beam 2: UAS +")
    assert "cannot be told apart" in base
    assert "in-beam 4 has the highest UAS, and it beats every faster run" in value
    assert {each["time_ratio"] for each in found["equal_time"]} == {1}


def test_one_contrast_is_not_told_twice(tmp_path):
    width, time, *_ = verdict(tmp_path, lambda *_: 0)["summary"]
    assert "in-beam 4" in width and "UAS" in width
    assert "the verdict is the same, since in-beam 4" in time and "UAS" not in time


def test_guided_runs_come_after_the_verdict_on_pure_reranking(tmp_path):
    found = verdict(tmp_path, lambda search, _: not search.guided, guides=True)
    assert "in-beam 4 and rerank/dp 4 k=64 cannot be told apart" in found["summary"][0]
    assert "guided/dp 4 k=4 beats rerank/dp 4 k=64" in found["summary"][3]
    assert "guided/dp 4 k=4 beats in-beam 4" in found["summary"][4]
    for each in found["equal_beam"]:
        assert each["against"].startswith("rerank/")
        assert bool(each["winner"]) == (each["mode"] == "guided")


def test_a_lead_in_one_sentence_is_no_win(tmp_path):
    found = verdict(tmp_path, lambda s, number: number == 0 and (s.mode, s.beam) != ("in-beam", 4))
    assert "in-beam 4 and rerank/dp 4 k=64 cannot be told apart" in found["summary"][0]
    assert "told apart from it is base/beam 2, in 0.50 times" in found["summary"][-1]
    assert not any(each["winner"] for each in found["equal_beam"])


def test_runs_far_apart_in_time_are_not_called_equal(tmp_path):
    found = verdict(tmp_path, lambda *_: 0, lambda s: 10 if s.mode == "in-beam" else 1)
    assert "no in-beam run is near" in found["summary"][1]
    assert {each["mode"] for each in found["equal_time"]} == {"base"}


def test_a_few_sentences_name_no_winner(tmp_path):
    found = verdict(tmp_path, lambda search, _: search.mode != "in-beam", sentences=3)
    assert "30 sentences" in found["summary"][0]
    assert not any(each["winner"] for each in found["equal_beam"])


def test_reliability_by_hand():
    confidence = np.array([0.25] * 4 + [0.95] * 8 + [1.0] * 8)
    right = np.array([False, False, True, True] + [True] * 14 + [False] * 2)
    found = reliability(confidence, right)
    assert found["bins"] == [
        {"words": 4, "confidence": 0.25, "right": 0.5},
        {"words": 16, "confidence": pytest.approx(0.975), "right": 0.875},
    ]
    assert found["expected_calibration_error"] == pytest.approx(0.2 * 0.25 + 0.8 * 0.1)
    assert found["errors_in_least_confident_tenth"] == 50
