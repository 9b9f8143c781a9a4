import json
import re

import pytest
from commands import CLEAN, INPUTS, refusal, succeed

from rcnnparse import evaluate

MALT = INPUTS / "legacy/malt-3-columns.tab"


def scores(*arguments, input=None):
    return json.loads(succeed("evaluate", *arguments, "--json", input=input).stdout)


def test_evaluate_prints_the_librarys_scores(tmp_path):
    system = tmp_path / "system.conllu"
    system.write_bytes(CLEAN.read_bytes().replace(b"\t5\tpunct", b"\t2\tpunct"))
    expected = evaluate(CLEAN, system)
    found = scores(CLEAN, "-", input=system.read_bytes())
    assert (found["uas"], found["las"], found["words"]) == (expected.uas, expected.las, 46)
    assert expected.uas < scores(CLEAN, system, "--no-punct")["uas"] == 100
    table = succeed("evaluate", CLEAN, system).stdout
    assert re.search(rf"^LAS +{expected.las:.2f}$", table, re.MULTILINE)


def test_evaluate_hides_what_gold_lacks():
    system = CLEAN.read_bytes().replace(b"\tDT\t", b"\tNN\t")
    found = scores(MALT, "-", input=system)
    assert (found["uas"], found["las"], found["upos"]) == (100, None, None) and found["xpos"] < 100
    table = succeed("evaluate", MALT, "-", input=system).stdout
    titles = [line.split()[0] for line in table.splitlines()]
    assert titles[:-1] == ["UAS", "XPOS", "Exact"]


def test_evaluate_takes_an_encoding_for_both_files_or_for_each(tmp_path):
    gold = tmp_path / "gold.conllu"
    gold.write_bytes(CLEAN.read_text(encoding="utf-8").encode("utf-16-le"))
    assert scores(gold, gold, "--encoding=utf-16-le")["las"] == 100
    assert scores(gold, CLEAN, "--encoding=utf-16-le", "--encoding=utf-8")["las"] == 100
    assert "twice" in refusal("evaluate", gold, gold, *["--encoding=utf-8"] * 3)


def test_evaluate_names_the_first_difference():
    changed = CLEAN.read_bytes().replace(b"\tferry\t", b"\tboat\t")
    message = refusal("evaluate", CLEAN, "-", input=changed)
    assert message.startswith(f"<stdin>:5: word 2 is 'boat', but {CLEAN}:5 has 'ferry'")
    assert "udeval" in message
    assert refusal("evaluate", CLEAN, "-", input="").endswith("<stdin> ends before this sentence")
    assert "both" in refusal("evaluate", "-", "-")


def test_tags_that_parse_was_given_are_not_shown_as_scores():
    parsed = succeed("parse", CLEAN).stdout
    table = succeed("evaluate", CLEAN, "-", input=parsed).stdout
    assert not re.search(r"^(UPOS|XPOS|UFeats|Lemmas)", table, re.MULTILINE)
    assert "same as gold's on every word: UPOS, XPOS, Lemmas" in table
    found = scores(CLEAN, "-", input=parsed)
    assert found["upos"] is None and "upos" in found["copied"] and found["las"] > 50


@pytest.fixture
def mislabelled(tmp_path):
    """Every subject is an object."""
    path = tmp_path / "mislabelled.conllu"
    path.write_bytes(CLEAN.read_bytes().replace(b"\tnsubj\t", b"\tobj\t"))
    return path


def test_each_relation_is_scored(mislabelled):
    subjects, objects = (CLEAN.read_bytes().count(x) for x in (b"\tnsubj\t", b"\tobj\t"))
    labels = scores(CLEAN, mislabelled, "--by-label")["labels"]
    assert labels["obj"] == {
        "gold": objects,
        "system": objects + subjects,
        "precision": pytest.approx(100 * objects / (objects + subjects)),
        "recall": 100,
        "f1": pytest.approx(200 * objects / (2 * objects + subjects)),
    }
    assert labels["punct"]["f1"] == 100 > labels["nsubj"]["recall"]
    assert "punct" not in scores(CLEAN, mislabelled, "--by-label", "--no-punct")["labels"]
    table = succeed("evaluate", CLEAN, mislabelled, "--by-label").stdout
    assert re.search(rf"^obj +{objects} +[0-9.]+ +100.00 ", table, re.MULTILINE)
    assert "has none" in refusal("evaluate", MALT, CLEAN, "--by-label")


def test_two_systems_get_their_difference_and_its_interval(mislabelled):
    found = scores(CLEAN, mislabelled, CLEAN)
    assert found["system"] == scores(CLEAN, mislabelled)
    assert found["difference"]["uas"] == {"difference": 0, "low": 0, "high": 0}
    lead = found["difference"]["las"]
    assert lead["low"] < lead["difference"] < lead["high"] < 0
    assert lead["difference"] == pytest.approx(found["system"]["las"] - 100)
    table = succeed("evaluate", CLEAN, mislabelled, CLEAN, "--by-label").stdout
    assert f"{lead['difference']:+.2f}  {lead['low']:+.2f} to {lead['high']:+.2f}" in table
    assert re.search(r"^punct +\d+ +100.00 +100.00 +0.00$", table, re.MULTILINE)
    assert refusal("evaluate", CLEAN, CLEAN, "-", input="").endswith("ends before this sentence")
