"""CPU time and peak memory from a new Python process to its first parse."""

import os
import subprocess
import sys
from pathlib import Path

import rcnnparse
from rcnnparse.model.registry import BUNDLED
from rcnnparse.rerank import kernels

from .harness import Row
from .systems import SPACY

_OURS = """
from rcnnparse import Parser
from rcnnparse.rerank.kernels import use_instruction_set
use_instruction_set(sys.argv[2])
Parser.load(sys.argv[1]).parse(words)
"""
# spaCy imports torch wherever that is installed, which would flatter us.
_SPACY = """
sys.modules["torch"] = None
import spacy
nlp = spacy.load(sys.argv[1])
nlp(spacy.tokens.Doc(nlp.vocab, words))
"""
# Shutting down is no part of the wait for a first parse.
_CHILD = """
import os, sys
words = sys.argv[3].split()
{}
os._exit(0)
"""
# A child's peak memory starts at its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
_ENGLISH = "I eat sashimi with chopsticks ."
CHECKOUT = Path(rcnnparse.__file__).parents[1]
RSS_BYTES = 1 if sys.platform == "darwin" else 1024


def cold_starts(model: str, spacy_path: Path, rounds: int) -> list[Row]:
    programs = {
        "rcnnparse": (_OURS, model if model in BUNDLED else os.path.abspath(model)),
        SPACY: (_SPACY, str(spacy_path)),
    }
    runs = [{name: _launch(*program) for name, program in programs.items()} for _ in range(rounds)]
    return [
        {
            "system": name,
            "seconds": min(run[name][0] for run in runs),
            "peak_megabytes": max(run[name][1] for run in runs),
        }
        for name in programs
    ]


def our_cold_start(model: str, checkout: Path, words: str = _ENGLISH) -> tuple[float, float]:
    """Seconds and megabytes. Words of another language would load the identifier too."""
    return _launch(_OURS, model, checkout, words)


def _launch(
    program: str, model: str, checkout: Path = CHECKOUT, words: str = _ENGLISH
) -> tuple[float, float]:
    child = [sys.executable, "-c", _CHILD.format(program), model, kernels.instruction_set(), words]
    output = subprocess.check_output(
        [sys.executable, "-c", _LAUNCHER, *child],
        cwd=checkout,  # so that it imports that copy
        # Cached bytecode, as any installation has, from the second round on at the latest.
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""},
    )
    seconds, peak = map(float, output.split())
    return seconds, peak * RSS_BYTES / 1e6
