"""`info` and `train`, and the program around them."""

import json
import re
import signal

import pytest
from commands import CLEAN, INPUTS, PATIENCE, needs_torch, refusal, started, succeed

from rcnnparse import Parser, evaluate
from rcnnparse.model.search import Search

BAD_GOLD = sorted(INPUTS.glob("bad-gold/*"))
MALT = INPUTS / "legacy/malt-3-columns.tab"


@pytest.mark.parametrize("path", BAD_GOLD, ids=lambda path: path.name)
@needs_torch
def test_bad_gold_is_refused_at_its_line(tmp_path, path):
    table = (INPUTS / "expected.tsv").read_text(encoding="utf-8")
    line = re.search(rf"bad-gold/{path.name}\terror\t(\d+)", table)[1]
    for command in (
        ["evaluate", path, CLEAN],
        ["train", path, "--dev", CLEAN, "-o", tmp_path / "m"],
    ):
        assert refusal(*command).startswith(f"{path}:{line}: ")
    assert not list(tmp_path.iterdir())


@needs_torch
def test_train_makes_a_model_that_info_describes(tmp_path):
    treebank, model = tmp_path / "treebank", tmp_path / "my.safetensors"
    treebank.write_bytes(MALT.read_text(encoding="utf-8").encode("utf-16-le"))
    result = succeed(
        "train", treebank, "--dev", treebank, "-o", model, "--network=paper", "--epochs=1",
        "--seed=3", "--licence=CC0", "--language=nl", "--from=malt", "--encoding=utf-16-le",
    )  # fmt: skip
    assert result.stdout == "" and "Epoch 1/1: dev UAS" in result.stderr
    facts = json.loads(succeed("info", model, "--json").stdout)
    assert (facts["network"], facts["licence"], facts["upos"]) == ("paper", "CC0", [])
    assert (facts["training"]["seed"], facts["training"]["words"]) == (3, 46)
    shown = succeed("info", model).stdout
    for line in (
        "Licence +CC0",
        "Language +nl",
        "Raw text +no, it needs tokens",
        "Bundled models +af,.*",
    ):
        assert re.search(f"^{line}$", shown, re.MULTILINE)
    assert "dev overlaps the training data" in result.stderr
    succeed("parse", MALT, "--model", model, "-o", tmp_path / "parsed")
    search = next(search for search in facts["settings"] if search["mode"] == "rerank")
    stored = facts["dev_scores"][f"rerank/{search['decoder']}"]["gold_tags"]["uas"]
    assert round(evaluate(MALT, tmp_path / "parsed").uas, 2) == stored


@needs_torch
def test_train_resumes_after_a_kill(tmp_path):
    command = "train", MALT, "--dev", MALT, "--network=paper", "--epochs=2", "-o"
    unbroken, resumed = tmp_path / "unbroken", tmp_path / "resumed"
    die_in_second_epoch = f"""
import os
from rcnnparse.training.checkpoints import Checkpoints
save = Checkpoints.save
def save_or_die(self, stage, key, header, tensors):
    if header.get("done") == 2:
        os.kill(os.getpid(), {signal.SIGKILL:d})
    save(self, stage, key, header, tensors)
Checkpoints.save = save_or_die"""
    with started(*command, resumed, prelude=die_in_second_epoch) as process:
        assert process.wait(PATIENCE) == -signal.SIGKILL
    assert not resumed.exists()
    progress = succeed(*command, resumed, "--resume").stderr
    assert "Epoch 2/2" in progress and "Epoch 1/2: dev" not in progress
    succeed(*command, unbroken)
    assert resumed.read_bytes() == unbroken.read_bytes()


def test_train_replaces_no_file_of_the_users_without_force(tmp_path):
    (mine := tmp_path / "test.conllu").write_bytes(CLEAN.read_bytes())
    assert "--force" in refusal("train", CLEAN, "-o", mine)
    assert mine.read_bytes() == CLEAN.read_bytes()


@needs_torch
def test_train_checks_before_it_starts(tmp_path):
    command = "train", CLEAN, "--dev", CLEAN, "-o"
    assert "does not exist" in refusal(*command, tmp_path / "absent/model")
    assert "standard output" in refusal(*command, "-")
    assert "more than 5 words" in refusal(*command, tmp_path / "model", "--max-words=5")


def test_info_shows_the_default_settings_and_scores():
    facts = json.loads(succeed("info", "--json").stdout)
    search = next(search for search in facts["settings"] if search["mode"] == "rerank")
    for name in ("decoder", "beam", "k", "alpha", "guided"):
        assert f"{name}={search[name]!r}" in repr(Parser.load())
    own = facts["dev_scores"][Search(**search).name]["own_tags"]
    assert f"{own['uas']:.2f} / {own['las']:.2f}" in succeed("info").stdout
    assert "not a model" in refusal("info", CLEAN)


@pytest.mark.parametrize("arguments", [["--help"], ["parse", CLEAN]], ids=["help", "parse"])
def test_no_heavy_library_is_imported(arguments):
    with started(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}) as process:
        _, log = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0
    imported = set(re.findall(r"\| +(\w+)", log.decode()))
    assert "click" in imported
    assert not imported & {"torch", "matplotlib", "dask", "distributed", "networkx", "spacy"}
