"""A command replaces only what it wrote and nobody has changed, or what loses nothing."""

import os
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from commands import CLEAN, INPUTS, PATIENCE, refusal, run, started, succeed

from rcnnparse import InputError, read_trees, write
from rcnnparse.formats.writing import guard
from rcnnparse.jobs.job import BatchParser

ACCEPTED = (INPUTS / "keep/accepted.conllu").read_text("utf-8")
PARSE = "parse", "--mode=base"
STORY = *PARSE, "story.txt", "--text"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    Path("story.txt").write_text("Dogs bark. Cats purr.\n")
    shutil.copy(CLEAN, "gold.conllu")


@pytest.fixture
def no_attributes(monkeypatch):
    monkeypatch.delattr(os, "setxattr", raising=False)


@pytest.fixture
def no_home(monkeypatch):
    for name in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(Path("story.txt").resolve() / "state"))


def kept(path, *command, input=None):
    """The refusal of a command that would replace the file."""
    before = Path(path).read_bytes()
    message = refusal(*command, "-o", path, input=input)
    assert "--force" in message and Path(path).read_bytes() == before
    return message


def stamp(path, text, command="match"):
    with guard.guarded(path, command, force=False):
        Path(path).write_text(text)


def test_a_treebank_is_not_replaced_by_other_text():
    kept("gold.conllu", *STORY)
    kept("gold.conllu", *PARSE, input="")
    Path("empty").touch()
    kept("gold.conllu", *PARSE, "empty")
    succeed(*STORY, "-o", "empty")
    succeed(*STORY, "-o", "gold.conllu", "--force")
    succeed(*STORY, "-o", "gold.conllu", "--nbest=2")


def test_an_idle_pipe_does_not_delay_the_refusal():
    with started(*PARSE, "-o", "gold.conllu") as process:
        assert process.wait(PATIENCE) == 1


def test_a_folder_of_treebanks_is_not_replaced():
    for folder, source in (("raw", "story.txt"), ("gold", "gold.conllu")):
        os.mkdir(folder)
        shutil.copy(source, f"{folder}/a.conllu")
    result = run(*PARSE, "raw", "--text", "-o", "gold")
    assert result.exit_code == 1 and "--force" in result.stderr
    assert Path("gold/a.conllu").read_bytes() == CLEAN.read_bytes()
    succeed(*PARSE, "raw", "--text", "-o", "gold", "--force")
    shutil.rmtree("gold/.rcnnparse")
    succeed(*PARSE, "raw", "--text", "-o", "gold", "--offsets")


def test_records_are_not_replaced_by_their_parse():
    Path("r.csv").write_text(records := "id,text\n1,Dogs bark.\n")
    kept("r.csv", *PARSE, "--text", "--from=csv", input=records)
    kept("r.csv", *PARSE, "--text", "--from=csv", "r.csv")


def test_an_older_copy_does_not_undo_a_review():
    Path("newer.conllu").write_text(ACCEPTED)
    Path("older.conllu").write_text(ACCEPTED.replace("4\tnmod", "2\tobl"))
    kept("newer.conllu", *PARSE, "older.conllu")


@pytest.mark.parametrize("name", ["a.conllu", "a.jsonl.gz", "a.parquet"])
def test_a_rerun_may_differ_until_the_output_is_edited(name, no_attributes):
    for options in ([], [], ["--nbest=2"]):
        succeed(*STORY, "-o", name, *options)
    Path(name).write_bytes(Path(name).read_bytes()[:-1])
    kept(name, *STORY, "--nbest=2")
    assert sorted(os.listdir()) == [name, "gold.conllu", "story.txt"]


@pytest.mark.parametrize("name", ["a.conllu", "a.conllu.gz", "a.csv", "a.parquet", "a.html"])
def test_with_no_record_a_rerun_still_works(name, no_attributes, no_home):
    for _ in range(2):
        succeed(*STORY, "-o", name)
    Path("story.txt").write_text("Dogs bark.\n")
    kept(name, *STORY)


def test_a_rerun_works_after_the_folder_has_moved():
    succeed(*STORY, "-o", "a")
    os.chdir("..")
    os.rename("work", "moved")
    os.chdir("moved")
    succeed(*STORY, "-o", "a")


def test_the_files_own_stamp_outlasts_the_home(no_home):
    try:
        os.setxattr("story.txt", "user.test", b"")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    for text in ("Go.", "Stop."):
        succeed(*PARSE, "--text", "-o", "a", input=text)


def test_a_treebank_stays_a_persons_after_a_run_that_lost_nothing():
    for _ in range(2):
        succeed(*PARSE, "gold.conllu", "--keep-arcs", "-o", "gold.conllu")
    succeed(*PARSE, "gold.conllu", "--keep-arcs", "-o", "copy.conllu")
    kept("gold.conllu", *STORY)
    assert "--keep-arcs would keep" in kept("gold.conllu", *PARSE, "gold.conllu")


def test_a_draft_is_corrected_in_place():
    succeed(*STORY, "--confidence", "-o", "draft.conllu")
    draft = Path("draft.conllu")
    text = re.sub(r"\t(nsubj|compound)\t", "\tvocative\t", draft.read_text())
    draft.write_text(text.replace("2\tpunct", "_\t_"))
    for _ in range(2):
        succeed(*PARSE, draft, "--keep-arcs", "-o", draft)
    assert [tree.labels[::2] for tree in read_trees(draft)] == [("vocative", "punct")] * 2
    kept(draft, *STORY)


def test_a_bad_sentence_is_copied_in_place_only_if_it_is_text():
    for name in ("latin1", "nine-columns"):
        shutil.copy(INPUTS / f"bad/{name}.conllu", name)
    kept("latin1", *PARSE, "latin1", "--keep-arcs", "--skip-bad")
    succeed(*PARSE, "nine-columns", "--keep-arcs", "--skip-bad", "-o", "nine-columns")


def test_an_edit_during_the_run_is_kept(monkeypatch):
    parse = BatchParser.__call__

    def editing(self, part):
        Path("a").write_text("mine")
        return parse(self, part)

    monkeypatch.setattr(BatchParser, "__call__", editing)
    assert "--force" in refusal(*STORY, "-o", "a") and Path("a").read_text() == "mine"


def test_one_command_does_not_replace_anothers_output():
    stamp("a", "model", "train")
    stamp("a", "better model", "train")
    kept("a", *STORY)
    for path in ("a", "gold.conllu"):
        with pytest.raises(InputError, match="--force"):
            stamp(path, "matches")


def test_python_writes_like_open():
    write(list(read_trees(CLEAN))[:1], "gold.conllu")
    assert len(list(read_trees("gold.conllu"))) == 1


def test_the_record_is_bounded_and_shared(monkeypatch, no_attributes):
    monkeypatch.setattr(guard, "MOST_STAMPS", 20)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(stamp, map(str, range(10)), "x" * 10))
    for number in (*range(10), *range(10, 31)):
        stamp(str(number), "y")
    with pytest.raises(InputError):
        stamp("0", "z")


def test_a_damaged_record_only_protects_more(no_attributes, monkeypatch):
    stamp("a", "x")

    def damaged(*_, **__):
        raise sqlite3.DatabaseError

    monkeypatch.setattr(sqlite3, "connect", damaged)
    stamp("b", "x")
    with pytest.raises(InputError):
        stamp("a", "y")
