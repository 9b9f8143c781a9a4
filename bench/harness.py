"""What the benchmarks share: options, data, fair timing and Markdown."""

import gc
import io
import os
import platform
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stderr
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click
from threadpoolctl import threadpool_limits

import rcnnparse
from rcnnparse.cli import main as command_line
from rcnnparse.rerank import kernels
from rcnnparse.sentence import Sentence

Key = TypeVar("Key")
Row = dict[str, Any]  # of a table, as plain data

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "RAYON")
WARM_UP_SENTENCES = 50

data_argument = click.argument(
    "data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
file_argument = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
model_option = click.option("--model", default="en", show_default=True)
kernel_option = click.option(
    "--kernel",
    type=click.Choice(kernels.instruction_sets()),
    default=kernels.instruction_sets()[-1],
    show_default=True,
    help="The instruction set for our products.",
)
limit_option = click.option(
    "--limit", type=click.IntRange(1), help="Use only this many sentences, for a smoke run."
)


def common_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that say what is parsed, by which model, and how often."""
    for option in (
        click.option("--rounds", type=click.IntRange(1), default=3, show_default=True),
        limit_option,
        model_option,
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


def split_path(data_folder: Path, split: str) -> Path:
    return data_folder / "treebanks" / "en_ewt" / f"{split}.conllu"


def read_split(data_folder: Path, split: str, limit: int | None) -> list[Sentence]:
    return list(islice(rcnnparse.read(split_path(data_folder, split)), limit))


def sentence_blocks(path: Path) -> list[str]:
    """The lines of each sentence of a clean CoNLL-U file, with the blank one after them."""
    return [f"{block}\n\n" for block in path.read_text(encoding="utf-8").strip().split("\n\n")]


def parse_file(source: Path, output: Path, *options: str) -> None:
    """`rcnnparse parse` in this process, on one thread, without its report."""
    arguments = ["parse", str(source), "-o", str(output), "--threads", "1", *options]
    with redirect_stderr(io.StringIO()):
        command_line.main(arguments, standalone_mode=False)


class Timed(NamedTuple):
    seconds: float
    result: Any


def race(
    runs: Mapping[Key, Callable[[], Any]],
    rounds: int,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[Key, Timed]:
    """Each run's best time. They take turns, so that a machine's drift hits all alike."""
    best: dict[Key, Timed] = {}
    try:
        for _ in range(rounds):
            for key, run in runs.items():
                # The collector stays on, but no run pays for scanning another's objects.
                gc.collect()
                gc.freeze()
                start = clock()
                result = run()
                seconds = clock() - start
                if key not in best or seconds < best[key].seconds:
                    best[key] = Timed(seconds, result)
    finally:
        gc.unfreeze()
    return best


def cpu_race(runs: Mapping[Key, Callable[[], Any]], rounds: int) -> dict[Key, Timed]:
    """For work on one core: CPU time leaves out the waits for other programs."""
    return race(runs, rounds, time.process_time)


def processor() -> str:
    """With its family and model, since a virtual machine's name for it often says little."""
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    fields = {key.strip(): value.strip() for key, _, value in (s.partition(":") for s in lines)}
    if not {"model name", "cpu family", "model"} <= fields.keys():
        return platform.processor() or platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def machine() -> str:
    return (
        f"{processor()} with our {kernels.instruction_set()} kernel, "
        f"Python {platform.python_version()}"
    )


def print_table(
    caption: str, header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1
) -> None:
    """A Markdown table. The columns after the first `text_columns` hold numbers."""
    rule = ["---" if column < text_columns else "---:" for column in range(len(header))]
    lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    click.echo("\n".join([caption, "", *lines, ""]))
