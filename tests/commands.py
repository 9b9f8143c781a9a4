"""Ways to run the command line, and inputs for it."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import tiny_treebank
from click.testing import CliRunner

import rcnnparse
from rcnnparse.cli import main

INPUTS = Path(__file__).parent / "inputs"
CLEAN = INPUTS / "clean.conllu"
PATIENCE = 60  # seconds, after which a process counts as hung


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
