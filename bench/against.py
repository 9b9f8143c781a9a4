"""Time this checkout beside another, such as one of an earlier commit. Both must be built.

Each runs its own bundled models, from gold tokens with own tags. They take turns at each part of
the text. One thread is in CPU time; two against one is by the clock, and so needs two idle cores.
"""

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen
from typing import cast

import click
import numpy as np

import rcnnparse
from rcnnparse.model.registry import BUNDLED
from rcnnparse.sentence import Sentence

from .cold_start import CHECKOUT, our_cold_start
from .harness import benchmark, data_argument, machine, print_table, read_split

_PART_SENTENCES = 2_500  # enough batches to keep two threads busy
# It uses only the public interface, which every commit has.
_WORKER = """
import json, sys, time
from rcnnparse import Parser
parser = Parser.load(sys.argv[1])
for line in sys.stdin:
    sentences, threads = json.loads(line)
    cpu, clock = time.process_time(), time.perf_counter()
    trees = list(parser.parse_many(sentences, threads=threads))
    times = time.process_time() - cpu, time.perf_counter() - clock
    print(json.dumps([times, [(tree.heads, tree.labels) for tree in trees]]), flush=True)
"""


@click.command(help=__doc__)
@click.argument("other", type=click.Path(exists=True, file_okay=False, path_type=Path))
@data_argument
@click.option("--model", default="en", show_default=True)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--every", type=click.IntRange(1), default=1, help="Take every Nth sentence.")
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@benchmark
def main(other: Path, data_folder: Path, model: str, split: str, every: int, rounds: int) -> None:
    if not (other / "rcnnparse" / "__init__.py").is_file():
        raise rcnnparse.InputError(f"{other}: not a checkout of rcnnparse")
    model = model if model in BUNDLED else os.path.abspath(model)
    gold = read_split(data_folder, split, None)[::every]
    checkouts = [other.resolve(), CHECKOUT]
    times, scores = _race(checkouts, model, gold, rounds)
    starts = [min(our_cold_start(model, path) for _ in range(rounds)) for path in checkouts]
    words = sum(map(len, gold))
    rows = {
        "Words/s, one thread": (words / times[:, 0, 0], ",.0f"),
        "Two threads against one": (times[:, 0, 1] / times[:, 1, 1], ".2f"),
        "LAS": (scores, ".2f"),
        "Load and first parse, CPU seconds": ([seconds for seconds, _ in starts], ".2f"),
        "Its peak, MB": ([megabytes for _, megabytes in starts], ".0f"),
    }
    print_table(
        f"`{model}` on `en_ewt` {split}, {words:,} words, punctuation counted; {machine()}:",
        ["", str(other), "This checkout", "Ratio"],
        (
            [name, format(old, style), format(new, style), f"{new / old:.2f}"]
            for name, ((old, new), style) in rows.items()
        ),
    )


def _race(
    checkouts: list[Path], model: str, gold: list[Sentence], rounds: int
) -> tuple[np.ndarray, list[float]]:
    """Seconds [checkouts, one thread or two, CPU or clock], and each checkout's LAS."""
    parts = [gold[at : at + _PART_SENTENCES] for at in range(0, len(gold), _PART_SENTENCES)]
    times = np.empty((rounds, len(parts), 2, len(checkouts), 2))
    arcs = {}
    with ExitStack() as stack:
        command = [sys.executable, "-c", _WORKER, model]
        workers = [
            stack.enter_context(Popen(command, cwd=path, stdin=PIPE, stdout=PIPE, text=True))
            for path in checkouts
        ]
        for worker in workers:
            _ask(worker, gold[:5], 1)
        for at in np.ndindex(times.shape[:4]):
            _, part, more_threads, who = at
            times[at], arcs[who, part] = _ask(workers[who], parts[part], 1 + more_threads)
    scores = []
    for who in range(len(checkouts)):
        found = (pair for part in range(len(parts)) for pair in arcs[who, part])
        trees = [
            rcnnparse.Tree(Sentence.from_words(sentence.tokens, heads=heads, labels=labels))
            for sentence, (heads, labels) in zip(gold, found, strict=True)
        ]
        scores.append(cast(float, rcnnparse.evaluate(gold, trees).las))
    return times.min(axis=0).sum(axis=0).swapaxes(0, 1), scores


def _ask(worker: Popen[str], sentences: list[Sentence], threads: int) -> list:
    assert worker.stdin and worker.stdout
    print(json.dumps([[s.tokens for s in sentences], threads]), file=worker.stdin, flush=True)
    if not (answer := worker.stdout.readline()):
        raise click.ClickException("a checkout failed to parse")
    return json.loads(answer)


if __name__ == "__main__":
    main()
