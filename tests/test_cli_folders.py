"""`parse FOLDER -o FOLDER`, and what a rerun does again."""

import errno
import gzip
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from commands import (
    CLEAN,
    INTERRUPTIBLE,
    PATIENCE,
    corpus,
    interrupt,
    posix_only,
    refusal,
    run,
    started,
    succeed,
    visible_files,
)

from rcnnparse import InputError
from rcnnparse.jobs import ledger
from rcnnparse.jobs.job import BatchParser


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus(tmp_path / "in/a.conllu", 3)
    corpus(tmp_path / "in/deep/b.conllu", 5)


@pytest.fixture
def parsed(monkeypatch):
    """The numbers of the first sentences of the batches that were parsed."""
    numbers, parse = [], BatchParser.__call__

    def noting(self, batch):
        numbers.extend([batch.number] * bool(batch.items))
        return parse(self, batch)

    monkeypatch.setattr(BatchParser, "__call__", noting)
    return numbers


COMMAND = "parse", "in", "-o", "out", "--mode", "base"


def alone(name, *options, to="conllu"):
    """The output for a folder that has only this file."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).parent.mkdir(exist_ok=True)
        shutil.copy(f"in/{name}", Path(folder, name))
        succeed("parse", folder, "--mode=base", "-o", output := Path(folder, f"all.{to}"), *options)
        return output.read_bytes().replace(folder.encode(), b"in")


def test_each_file_is_parsed_as_it_would_be_alone(tmp_path):
    (tmp_path / "in/c.txt.gz").write_bytes(gzip.compress(b"Dogs/NNS bark/VBP\n"))
    (tmp_path / "in/empty").touch()
    (tmp_path / "in/.hidden").write_text("not for parsing")
    (tmp_path / "in/deep/circle").symlink_to("..")
    succeed(*COMMAND, "--threads", 2)
    found = visible_files(tmp_path / "out")
    assert gzip.decompress(found.pop("c.txt.conllu.gz")) == alone("c.txt.gz")
    names = "a.conllu", "deep/b.conllu"
    assert found == {name: alone(name) for name in names} | {"empty.conllu": b""}


def test_to_names_the_outputs(tmp_path):
    succeed(*COMMAND, "--to", "jsonl")
    assert (tmp_path / "out/a.conllu.jsonl").read_bytes() == alone("a.conllu", to="jsonl")


def test_a_bad_file_stops_no_other(tmp_path):
    corpus(tmp_path / "in/bad.conllu", 2000, bad=[200])
    result = run(*COMMAND, "--threads", 2)
    assert result.exit_code == 1
    cause, count = result.stderr.splitlines()
    assert cause.startswith(f"Error: in{os.sep}bad.conllu:")
    assert count == "Error: in: 1 of 3 files were not parsed"
    names = "a.conllu", "deep/b.conllu"
    assert visible_files(tmp_path / "out") == {name: alone(name) for name in names}


def test_a_rerun_does_only_what_changed(tmp_path, parsed):
    def files_parsed(*options):
        parsed.clear()
        succeed(*COMMAND, *options)
        return len(parsed)

    assert [files_parsed(), files_parsed("--threads", 3)] == [2, 0]
    shutil.copy(CLEAN, "in/a.conllu")
    assert files_parsed() == 1
    (tmp_path / "out/a.conllu").write_text("edited")
    assert [files_parsed(), files_parsed("--force")] == [0, 1]
    (tmp_path / "out/a.conllu").unlink()
    assert files_parsed() == 1
    (tmp_path / "out/a.conllu").write_text("")
    assert files_parsed() == 1
    assert [files_parsed("--confidence"), files_parsed("--confidence", "--beam=2")] == [2, 2]
    assert (tmp_path / "out/a.conllu").read_bytes() == alone("a.conllu", "--confidence", "--beam=2")


def test_a_rerun_goes_by_the_models_contents(tiny_model, parsed):
    for network, name, count in [("paper", "m", 2), ("paper", "moved", 0), ("binary", "m", 2)]:
        shutil.copy(tiny_model(network), name)
        parsed.clear()
        succeed(*COMMAND, "--model", name)
        assert len(parsed) == count


def test_a_rerun_goes_on_inside_a_large_file(tmp_path, monkeypatch, parsed):
    corpus(tmp_path / "in/a.conllu", 1500, bad=[2])
    monkeypatch.setattr(ledger, "CHECKPOINT_BYTES", 100_000)
    monkeypatch.setattr("rcnnparse.parsing.search.engine.CPU_BATCH_WORDS", 1000)
    parse = BatchParser.__call__

    def failing(self, batch):
        if batch.number > 1000:
            raise MemoryError
        return parse(self, batch)

    with monkeypatch.context() as patch:
        patch.setattr(BatchParser, "__call__", failing)
        assert "out of memory" in refusal(*COMMAND, "--skip-bad", "--threads", 1)
    assert visible_files(tmp_path / "out") == {}
    reached = max(parsed)
    parsed.clear()
    result = succeed(*COMMAND, "--skip-bad", "--threads", 1)
    assert 1 < parsed[0] <= reached  # so output past the checkpoint had to be cut off
    assert result.stderr.startswith("Skipped 1 bad sentence,")
    assert (tmp_path / "out/a.conllu").read_bytes() == alone("a.conllu", "--skip-bad")
    assert not list(tmp_path.rglob("*.part"))


def test_an_output_folder_inside_the_input_is_not_read(tmp_path):
    for _ in range(2):
        succeed("parse", "in", "-o", "in/out", "--mode", "base")
    assert set(visible_files(tmp_path / "in/out")) == {"a.conllu", "deep/b.conllu"}


def test_two_runs_cannot_share_an_output_folder():
    fcntl = pytest.importorskip("fcntl")
    succeed(*COMMAND)
    with open("out/.rcnnparse/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run" in refusal(*COMMAND)


def test_what_would_lose_a_file_is_refused(tmp_path):
    assert "name a folder" in refusal("parse", "in")
    assert "must differ" in refusal("parse", "in", "-o", "in/.")
    assert "--force" in refusal("parse", "in", "-o", shutil.copy(CLEAN, "in/gold.conllu"))
    Path("notes").write_text("mine")
    assert "not a folder" in refusal("parse", "in", "-o", "notes")
    corpus(tmp_path / "in/in/a.conllu", 1)
    assert "overwrite an input" in refusal("parse", "in", "-o", ".")
    shutil.copy("in/a.conllu", "in/a")
    assert "would both be written" in refusal(*COMMAND)
    (tmp_path / "nothing").mkdir()
    assert "no files" in refusal("parse", "nothing", "-o", "out")


def test_an_earlier_output_is_passed_over_with_a_note(tmp_path):
    succeed("parse", "in", "-o", "in/deep/first", "--mode", "base")
    [note] = succeed(*COMMAND).stderr.splitlines()
    assert note.startswith(f"Note: {Path('in/deep/first')} is an earlier run's output")
    assert set(visible_files(tmp_path / "out")) == {"a.conllu", "deep/b.conllu"}
    succeed("parse", "in/deep/first", "-o", "again", "--mode", "base")  # as it was asked for
    assert visible_files(tmp_path / "again") == visible_files(tmp_path / "out")


def test_an_unreadable_subfolder_stops_no_other(tmp_path, monkeypatch):
    corpus(tmp_path / "in/closed/c.conllu", 1)
    listed = Path.iterdir

    def refusing(folder):  # permissions would not stop root
        if folder.name == "closed":
            raise PermissionError(errno.EACCES, "Permission denied", str(folder))
        return listed(folder)

    monkeypatch.setattr(Path, "iterdir", refusing)
    result = run(*COMMAND)
    assert result.exit_code == 1
    assert result.stderr.splitlines() == [
        f"Error: in{os.sep}closed: cannot read: Permission denied",
        "Error: in: 1 folder could not be read",
    ]
    assert set(visible_files(tmp_path / "out")) == {"a.conllu", "deep/b.conllu"}
    closed = Path("in/closed")
    assert refusal("parse", closed, "-o", "out") == f"{closed}: cannot read: Permission denied"


@posix_only
def test_an_unwritable_output_stops_no_other(tmp_path):
    corpus(tmp_path / "in/z.conllu", 1)
    corpus(tmp_path / "in" / ("long" * 63), 1)  # its output's name would be too long
    (tmp_path / "out/a.conllu").mkdir(parents=True)
    (tmp_path / "out/deep").write_text("in the way")
    result = run(*COMMAND)
    *causes, count = result.stderr.splitlines()
    assert [cause.split(": ")[2] for cause in causes] == ["cannot write"] * 3
    assert (result.exit_code, count) == (1, "Error: in: 3 of 4 files were not parsed")
    assert visible_files(tmp_path / "out") == {"deep": b"in the way", "z.conllu": alone("z.conllu")}


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_folders_run_and_the_next_one_finishes_it(tmp_path, threads):
    corpus(tmp_path / "in/été long.conllu", 3000)
    slow = """
from rcnnparse.jobs.job import BatchParser
parse = BatchParser.__call__
def slowly(self, batch):
    if batch.number > 1:
        print(flush=True)
        time.sleep(0.5)
    return parse(self, batch)
BatchParser.__call__ = slowly"""
    with started(*COMMAND, "--threads", threads, prelude=INTERRUPTIBLE + slow) as process:
        process.stdout.readline()
        assert interrupt(process) == process.wait(PATIENCE)
        assert b"Traceback" not in process.stderr.read()
    assert "été long.conllu" not in visible_files(tmp_path / "out")
    succeed(*COMMAND)
    assert visible_files(tmp_path / "out")["été long.conllu"] == alone("été long.conllu")


def test_each_page_of_a_folder_is_whole(tmp_path):
    succeed(*COMMAND, "--to", "html")
    assert (tmp_path / "out/a.conllu.html").read_bytes() == alone("a.conllu", to="html")


def test_a_rerun_goes_by_the_lexicons_contents(tmp_path, parsed):
    for text, count in [("dog\tcat\n", 2), ("dog\tcat\r\n", 0), ("dog\thound\n", 2)]:
        (tmp_path / "words").write_text(text)
        parsed.clear()
        succeed(*COMMAND, "--lexicon", "words")
        assert len(parsed) == count


def test_a_fault_of_the_whole_run_leaves_no_file_looking_finished(tmp_path, monkeypatch):
    def failing(self, batch):
        raise InputError("the device is out of memory")

    with monkeypatch.context() as patch:
        patch.setattr(BatchParser, "__call__", failing)
        message = refusal(*COMMAND)
    assert visible_files(tmp_path / "out") == {}
    assert message == "the device is out of memory"
    succeed(*COMMAND)
    names = "a.conllu", "deep/b.conllu"
    assert visible_files(tmp_path / "out") == {name: alone(name) for name in names}
