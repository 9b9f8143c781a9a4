import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import posix_only

from rcnnparse.errors import InputError
from rcnnparse.formats.writing import atomic
from rcnnparse.formats.writing.atomic import replace_on_success


@pytest.fixture(params=["unnamed", "named"])
def old(request, tmp_path, monkeypatch):
    """An existing file, on a system with or without unnamed temporary files."""
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    path = tmp_path / "old"
    path.write_bytes(b"old")
    return path


def run_writer(path, body, **options):
    code = (
        "import os, resource, sys\n"
        "from rcnnparse.formats.writing.atomic import replace_on_success\n"
        f"with replace_on_success(sys.argv[1]) as file: {body}"
    )
    return subprocess.run([sys.executable, "-c", code, path], stderr=subprocess.PIPE, **options)


@posix_only
def test_replaces_through_a_link_and_keeps_permissions(old):
    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to("old")
    with replace_on_success(link) as file:
        file.write(old.read_bytes() + b" and new")
    assert old.read_bytes() == b"old and new"
    assert link.is_symlink()
    assert old.stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(old.parent)) == ["link", "old"]


def test_a_new_file_has_ordinary_permissions(old):
    with replace_on_success(old.with_name("new")):
        pass
    assert old.with_name("new").stat().st_mode == old.stat().st_mode


def test_an_exception_changes_nothing(old):
    with pytest.raises(KeyboardInterrupt), replace_on_success(old) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (old.read_bytes(), os.listdir(old.parent)) == (b"old", ["old"])


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)); file.write(bytes(100))", 1),
        ("file.write(b'new'); file.flush(); os.kill(os.getpid(), 9)", -9),
    ],
    ids=["no-space", "killed"],
)
@posix_only
def test_a_dying_writer_changes_nothing(tmp_path, body, status):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    assert run_writer(path, body).returncode == status
    assert path.read_bytes() == b"old"
    if (unnamed := atomic._open_unnamed(str(tmp_path))) is not None:
        os.close(unnamed)
        assert os.listdir(tmp_path) == ["old"]


@posix_only
def test_a_fifo_is_written_to(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(fifo.read_bytes)
        with replace_on_success(fifo) as file:
            file.write(b"new")
    assert received.result() == b"new"
    assert fifo.is_fifo()


@posix_only
def test_dev_stdout_keeps_appending(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(b"old ")
    with log.open("ab") as stdout:
        run_writer("/dev/stdout", "file.write(b'new')", stdout=stdout, check=True)
    assert log.read_bytes() == b"old new"


@pytest.mark.parametrize(
    ("name", "cause"), [("no/file", "no such folder"), (".", "directory|denied")]
)
def test_a_bad_path_is_refused_before_any_work(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause), replace_on_success(tmp_path / name):
        pytest.fail("the block ran")
