"""What the benchmarks share: options, data, fair timing and Markdown."""

import gc
import os
import platform
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click
from threadpoolctl import threadpool_limits

import rcnnparse
from rcnnparse.rerank.kernels import instruction_sets
from rcnnparse.sentence import Sentence

Key = TypeVar("Key")

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "RAYON")
WARM_UP_SENTENCES = 50

data_argument = click.argument(
    "data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
limit_option = click.option(
    "--limit", type=click.IntRange(1), help="Use only this many sentences, for a smoke run."
)


def common_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that say what is parsed, by which model, and how often."""
    for option in (
        click.option("--rounds", type=click.IntRange(1), default=3, show_default=True),
        limit_option,
        click.option("--model", default="en", show_default=True),
        click.option(
            "--split", type=click.Choice(["dev", "test"]), default="test", show_default=True
        ),
        data_argument,
    ):
        command = option(command)
    return command


def benchmark(command: Callable[..., None]) -> Callable[..., None]:
    """Run a command with numerical libraries held to one thread, and with plain errors."""

    @wraps(command)
    def pinned(**options: Any) -> None:
        # The variables reach child processes and libraries yet to load; threadpoolctl, the rest.
        os.environ.update({f"{name}_NUM_THREADS": "1" for name in _THREAD_VARIABLES})
        try:
            with threadpool_limits(1):
                command(**options)
        except (rcnnparse.InputError, rcnnparse.ModelError, OSError) as error:
            raise click.ClickException(str(error)) from error

    return pinned


def read_split(data_folder: Path, split: str, limit: int | None) -> list[Sentence]:
    path = data_folder / "treebanks" / "en_ewt" / f"{split}.conllu"
    return list(islice(rcnnparse.read(path), limit))


class Timed(NamedTuple):
    seconds: float
    result: Any


def race(runs: Mapping[Key, Callable[[], Any]], rounds: int) -> dict[Key, Timed]:
    """Each run's best time. They take turns, so that a machine's drift hits all alike."""
    best: dict[Key, Timed] = {}
    try:
        for _ in range(rounds):
            for key, run in runs.items():
                # The collector stays on, but no run pays for scanning another's objects.
                gc.collect()
                gc.freeze()
                start = time.perf_counter()
                result = run()
                seconds = time.perf_counter() - start
                if key not in best or seconds < best[key].seconds:
                    best[key] = Timed(seconds, result)
    finally:
        gc.unfreeze()
    return best


def machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    name = next(names, "unknown")
    return (
        f"{platform.machine() if name == 'unknown' else name} ({instruction_sets()[-1]}), "
        f"Python {platform.python_version()}"
    )


def print_table(
    caption: str, header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1
) -> None:
    """A Markdown table. The columns after the first `text_columns` hold numbers."""
    rule = ["---" if column < text_columns else "---:" for column in range(len(header))]
    lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    click.echo("\n".join([caption, "", *lines, ""]))
