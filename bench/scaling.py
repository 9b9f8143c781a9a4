"""How parsing scales with threads, sentence length and file size. Each figure is a ratio.

python bench/scaling.py TREEBANK_FOLDER [--model M] [--words N] [--rounds N]
"""

from __future__ import annotations

import argparse
import filecmp
import io
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from rcnnparse import Parser, read
from rcnnparse.cli import main as command_line
from rcnnparse.model.search import MODES
from rcnnparse.parser import Tokens

SHORT, LONG = 200, 2000


def repeated(source: Path, words: int, target: Path) -> int:
    """Write the source's sentences, over and over, up to a number of words. Returns that number."""
    blocks = source.read_text(encoding="utf-8").strip("\n").split("\n\n")
    total = 0
    with open(target, "w", encoding="utf-8") as file:
        for block, length in cycle(zip(blocks, map(len, read(source)), strict=True)):
            if total >= words:
                break
            file.write(block + "\n\n")
            total += length
    return total


def fastest(rounds: int, *actions: Callable[[], object]) -> list[float]:
    """Each action's least time. They take turns, so that a busy spell hits them alike."""

    def seconds(action: Callable[[], object]) -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    times = [list(map(seconds, actions)) for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def run_parse(source: Path, output: Path, model: str, threads: int) -> float:
    """Parse in a new process, and return its peak memory in MB."""
    command = [sys.executable, "-m", "rcnnparse", "parse", str(source), "-o", str(output)]
    command += ["--model", model, "--threads", str(threads)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(process.communicate()[1])
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def threads_and_memory(small: Path, large: Path, words: int, model: str, rounds: int) -> None:
    outputs = {threads: large.with_name(f"{threads}.conllu") for threads in (1, 2)}
    peaks: dict[int, float] = {}

    def run(threads: int) -> None:
        peaks[threads] = run_parse(large, outputs[threads], model, threads)

    one, two = fastest(rounds, partial(run, 1), partial(run, 2))
    if not filecmp.cmp(outputs[1], outputs[2], shallow=False):
        sys.exit("the outputs of 1 and 2 threads differ")
    rates = f"{words / two:,.0f} against {words / one:,.0f} words/s, with start-up"
    show("Throughput, 2 threads against 1", one / two, rates)
    print(f"{'Core-hours for a billion words':<48}{1e9 / (words / one) / 3600:5.1f}")
    for threads, peak in peaks.items():
        before = run_parse(small, outputs[threads], model, threads)
        title = f"Peak memory, ten times the file, {threads} thread{'s' * (threads > 1)}"
        show(title, peak / before, f"{peak:.0f} against {before:.0f} MB")


def input_and_output(source: Path, model: str, rounds: int) -> None:
    def command(path: Path) -> None:
        options = ["--model", model, "--mode", "in-beam", "--threads", "1"]
        output = str(source.with_name("in-beam.conllu"))
        with redirect_stderr(io.StringIO()):
            command_line.main(["parse", str(path), "-o", output, *options], standalone_mode=False)

    empty = source.with_name("empty")
    empty.touch()
    parser = Parser.load(model, mode="in-beam")
    parse = partial(parse_all, parser, list(read(source)))
    whole, load, bare = fastest(rounds, partial(command, source), partial(command, empty), parse)
    detail = f"{whole - load:.2f} against {bare:.2f} s, without loading"
    show("In-beam, file to file against in memory", (whole - load) / bare, detail)


def sentence_length(source: Path, model: str, rounds: int) -> None:
    tokens = [token for sentence in read(source) for token in sentence.tokens]
    tokens = list(islice(cycle(tokens), max(1, min(5, len(tokens) // LONG)) * LONG))
    for mode in MODES:
        parser = Parser.load(model, mode=mode)
        cuts = ([tokens[i : i + n] for i in range(0, len(tokens), n)] for n in (SHORT, LONG))
        short, long = fastest(rounds, *(partial(parse_all, parser, cut) for cut in cuts))
        detail = f"{long / len(tokens) * 1e6:.1f} against {short / len(tokens) * 1e6:.1f} µs"
        show(f"Time a word, {LONG:,} words against {SHORT}, {mode}", long / short, detail)


def parse_all(parser: Parser, sentences: Iterable[Tokens]) -> None:
    deque(parser.parse_many(sentences), maxlen=0)


def show(title: str, ratio: float, detail: str) -> None:
    print(f"{title:<48}{ratio:5.2f}  ({detail})", flush=True)


def main() -> None:
    options = argparse.ArgumentParser(description="Measure how parsing scales.")
    options.add_argument("data", type=Path, help="a folder with test.conllu")
    options.add_argument("--model", default="en")
    options.add_argument("--words", type=int, default=200_000, help="in the large file")
    options.add_argument("--rounds", type=int, default=2, help="of which the fastest counts")
    arguments = options.parse_args()

    source, model, rounds = arguments.data / "test.conllu", arguments.model, arguments.rounds
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.conllu"), Path(folder, "large.conllu")
        repeated(source, arguments.words // 10, small)
        words = repeated(source, arguments.words, large)
        # First, while this process is small: a child's peak memory starts from its parent's.
        threads_and_memory(small, large, words, model, rounds)
        input_and_output(small, model, rounds)
        sentence_length(small, model, rounds)


if __name__ == "__main__":
    main()
