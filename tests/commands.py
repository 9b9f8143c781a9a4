"""Ways to run the command line, and inputs for it."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
import tiny_treebank
from click.testing import CliRunner

import rcnnparse
from rcnnparse.cli import main

INPUTS = Path(__file__).parent / "inputs"
CLEAN = INPUTS / "clean.conllu"
PATIENCE = 60  # seconds, after which a process counts as hung
# A test run in the background inherits an ignored SIGINT. Windows sends Ctrl-C only to a whole
# console, and raises it there on a new thread, as this does.
INTERRUPTIBLE = """
import os, signal, tempfile, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def watch(path=os.path.join(tempfile.gettempdir(), f"interrupt-{os.getpid()}")):
    while not os.path.exists(path):
        time.sleep(0.05)
    os.remove(path)
    signal.raise_signal(signal.SIGINT)
if os.name != "posix":
    threading.Thread(target=watch, daemon=True).start()
"""

posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows has no such thing")
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs torch")


def run(*arguments, input=None):
    """In this process. An exception that would show as a traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)


def succeed(*arguments, input=None):
    result = run(*arguments, input=input)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(*arguments, input=None):
    """The error message of a command that must fail."""
    result = run(*arguments, input=input)
    assert result.exit_code in (1, 2)
    return result.stderr.splitlines()[-1].removeprefix("Error: ")


@contextmanager
def started(*arguments, prelude=None, env=None, **options):
    """A real process, with pipes. `prelude` is Python to run in it first."""
    start = "import runpy; runpy.run_module('rcnnparse', run_name='__main__')"
    program = ["-m", "rcnnparse"] if prelude is None else ["-c", f"{prelude}\n{start}"]
    path = str(Path(rcnnparse.__file__).parent.parent)
    with subprocess.Popen(
        [sys.executable, *program, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path} | (env or {}),
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def linked(link, target):
    """The link, or the target itself where links cannot be made."""
    with suppress(OSError):
        link.symlink_to(target)
    return link if link.is_symlink() else target


def interrupt(process):
    """Ctrl-C, for a process that was `started` with `INTERRUPTIBLE`. Gives the status to expect."""
    if os.name == "posix":
        process.send_signal(signal.SIGINT)
        return -signal.SIGINT
    Path(tempfile.gettempdir(), f"interrupt-{process.pid}").touch()
    return 128 + signal.SIGINT


def corpus(path, sentences, bad=()):
    """CoNLL-U with no sent_ids. The sentences numbered in `bad` lose their first row."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tiny_treebank.write(path, tiny_treebank.sentences(sentences))
    blocks = path.read_text(encoding="utf-8").split("\n\n")
    for number in bad:
        blocks[number - 1] = blocks[number - 1].partition("\n")[2]
    path.write_text("\n\n".join(blocks), encoding="utf-8")
    return path


def visible_files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and ".rcnnparse" not in path.parts
    }
