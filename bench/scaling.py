"""How parsing scales with threads, sentence length and file size. Each figure is a ratio.

TREEBANK holds test.conllu.
"""

import filecmp
import os
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import click

from rcnnparse import Parser, read
from rcnnparse.model.search import MODES
from rcnnparse.parser import Tokens

from .cold_start import RSS_BYTES
from .harness import benchmark, cpu_race, machine, model_option, race, sentence_blocks

SHORT, LONG = 200, 2000


def repeated(source: Path, words: int, target: Path) -> int:
    """Write the source's sentences, over and over, up to a number of words. Returns that number."""
    blocks = sentence_blocks(source)
    total = 0
    with open(target, "w", encoding="utf-8") as file:
        for block, length in cycle(zip(blocks, map(len, read(source)), strict=True)):
            if total >= words:
                break
            file.write(block)
            total += length
    return total


def run_parse(source: Path, output: Path, model: str, threads: int) -> float:
    """Parse in a new process, and return its peak memory in MB."""
    command = [sys.executable, "-m", "rcnnparse", "parse", str(source), "-o", str(output)]
    command += ["--model", model, "--threads", str(threads)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(process.communicate()[1])
    return usage.ru_maxrss * RSS_BYTES / 1e6


def threads_and_memory(small: Path, large: Path, words: int, model: str, rounds: int) -> None:
    outputs = {threads: large.with_name(f"{threads}.conllu") for threads in (1, 2)}
    runs = {n: partial(run_parse, large, output, model, n) for n, output in outputs.items()}
    timed = race(runs, rounds)
    one, two = timed[1].seconds, timed[2].seconds
    if not filecmp.cmp(outputs[1], outputs[2], shallow=False):
        sys.exit("the outputs of 1 and 2 threads differ")
    rates = f"{words / two:,.0f} against {words / one:,.0f} words/s, with start-up"
    show("Throughput, 2 threads against 1", one / two, rates)
    print(f"{'Core-hours for a billion words':<48}{1e9 / (words / one) / 3600:5.1f}")
    for threads, (_, peak) in timed.items():
        before = run_parse(small, outputs[threads], model, threads)
        title = f"Peak memory, ten times the file, {threads} thread{'s' * (threads > 1)}"
        show(title, peak / before, f"{peak:.0f} against {before:.0f} MB")


def sentence_length(source: Path, model: str, rounds: int) -> None:
    tokens = [token for sentence in read(source) for token in sentence.tokens]
    tokens = list(islice(cycle(tokens), max(1, min(5, len(tokens) // LONG)) * LONG))
    for mode in MODES:
        parser = Parser.load(model, mode=mode)
        cuts = {n: [tokens[i : i + n] for i in range(0, len(tokens), n)] for n in (SHORT, LONG)}
        timed = cpu_race({n: partial(parse_all, parser, cut) for n, cut in cuts.items()}, rounds)
        short, long = timed[SHORT].seconds, timed[LONG].seconds
        detail = f"{long / len(tokens) * 1e6:.1f} against {short / len(tokens) * 1e6:.1f} µs"
        show(f"Time a word, {LONG:,} words against {SHORT}, {mode}", long / short, detail)


def parse_all(parser: Parser, sentences: Iterable[Tokens]) -> None:
    deque(parser.parse_many(sentences), maxlen=0)


def show(title: str, ratio: float, detail: str) -> None:
    print(f"{title:<48}{ratio:5.2f}  ({detail})", flush=True)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("treebank", type=click.Path(exists=True, file_okay=False, path_type=Path))
@model_option
@click.option("--words", type=click.IntRange(10), default=200_000, help="In the large file.")
@click.option("--rounds", type=click.IntRange(1), default=2, help="The fastest counts.")
@benchmark
def main(treebank: Path, model: str, words: int, rounds: int) -> None:
    source = treebank / "test.conllu"
    click.echo(f"On {machine()}.")
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.conllu"), Path(folder, "large.conllu")
        repeated(source, words // 10, small)
        written = repeated(source, words, large)
        # First, while this process is small: a child's peak memory starts from its parent's.
        threads_and_memory(small, large, written, model, rounds)
        sentence_length(small, model, rounds)


if __name__ == "__main__":
    main()
