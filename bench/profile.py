"""Where a word's time goes in each mode, and how fast the encoder multiplies, on one thread."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import click
import numpy as np
from threadpoolctl import threadpool_info

import rcnnparse.parsing.engine
from rcnnparse.decoders.batch import Batch
from rcnnparse.model.search import MODES
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.rerank import kernels
from rcnnparse.rerank.networks import ContextNetwork

from .harness import (
    WARM_UP_SENTENCES,
    benchmark,
    common_options,
    machine,
    print_table,
    race,
    read_split,
)

Sentences = Sequence[Sequence[str]]

_LOOK_UP, _CONFIDENCE, _REST = "Checking and string look-up", "Confidence", "The rest"
_ENCODER_SENTENCES = 300  # the portable kernel is slow
_SGEMM_SIZE = 2048


class Stopwatch:
    """Seconds by stage. While one stage calls another, only the inner one is charged."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._stage, self._since = _REST, time.perf_counter()

    def charging(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            outer = self._switch(stage)
            try:
                return function(*arguments, **options)
            finally:
                self._switch(outer)

        return timed

    def _switch(self, stage: str) -> str:
        now, before = time.perf_counter(), self._stage
        self.seconds[before] += now - self._since
        self._stage, self._since = stage, now
        return before


@click.command(help=__doc__)
@common_options
@benchmark
def main(data_folder: Path, split: str, model: str, limit: int | None, rounds: int) -> None:
    sentences = [sentence.tokens for sentence in read_split(data_folder, split, limit)]
    parsers = {mode: Pipeline.load(model, mode=mode) for mode in MODES}
    click.echo(f"`en_ewt` {split}, own tags. One thread, best of {rounds}, on {machine()}.\n")
    _print_stages(parsers, sentences, rounds)
    parser = parsers["in-beam"]
    if isinstance(network := parser.engine.network, ContextNetwork):
        requests = list(map(parser.requests.from_tokens, sentences[:_ENCODER_SENTENCES]))
        _print_arithmetic(network, parser.engine.encode(requests, "in-beam").batch, rounds)


def _stages(parser: Pipeline) -> dict[str, list[tuple[Any, str]]]:
    """The functions that make up each stage of a real parse, as an owner and a name."""
    engine, network, module = parser.engine, parser.engine.network, rcnnparse.parsing.engine
    # A Hugging Face encoder, where the model has one, runs before ours.
    pretrained = [(engine, "_encoder")] if engine._encoder else []
    return {
        _LOOK_UP: [
            (parser.requests, "from_item"),
            (engine, "encode"),
            (network, "embedding_rows"),
        ],
        "Encoder": [(network, "encode"), *pretrained],
        "Tagging": [(engine, "encode_batch")],
        "Search (in-beam: with subtree scores)": [(engine, "candidates")],
        "Re-ranking": [(network, "score")],
        "Labelling": [(engine, "_label")],
        _CONFIDENCE: [(module, "arc_evidence"), (module, "confidence")],
        "Building `Tree`s": [(module, "build_trees")],
        _REST: [],
    }


def _profile(parser: Pipeline, sentences: Sentences) -> dict[str, float]:
    watch, stages = Stopwatch(), _stages(parser)
    with ExitStack() as patches:
        for stage, functions in stages.items():
            for owner, name in functions:
                timed = watch.charging(stage, getattr(owner, name))
                patches.enter_context(mock.patch.object(owner, name, timed))
        watch.charging(_REST, list)(parser.parse_many(sentences))
    return {stage: watch.seconds[stage] for stage in stages}


def _print_stages(parsers: dict[str, Pipeline], sentences: Sentences, rounds: int) -> None:
    for parser in parsers.values():
        _profile(parser, sentences[:WARM_UP_SENTENCES])
    runs = {mode: partial(_profile, parser, sentences) for mode, parser in parsers.items()}
    columns = [timed.result for timed in race(runs, rounds).values()]
    totals = [sum(column.values()) for column in columns]
    words = sum(map(len, sentences))

    def cell(seconds: float, total: float) -> str:
        return f"{1e6 * seconds / words:.2f} ({seconds / total:.1%})" if seconds else ""

    rows = [[stage, *map(cell, (c[stage] for c in columns), totals)] for stage in columns[0]]
    rows.append(["Total", *(f"{1e6 * total / words:.2f}" for total in totals)])
    rows.append(["Words/s", *(f"{words / total:,.0f}" for total in totals)])
    print_table("Microseconds a word, and the share of the total:", ["Stage", *parsers], rows)


def encoder_operations(network: ContextNetwork, batch: Batch) -> int:
    """Two for each multiply-add of the layers. A sentence's first step has no recurrent one."""
    uses = dict.fromkeys(("vectors", "hidden", "output"), batch.word_count)
    for lstm in range(network.lstm_count):
        uses[f"lstm{lstm}"] = batch.word_count
        uses[f"lstm{lstm}_recurrent"] = batch.word_count - len(batch.lengths)
    return 2 * sum(array.size * uses.get(name, 0) for name, array in network.tensors.items())


def _print_arithmetic(network: ContextNetwork, batch: Batch, rounds: int) -> None:
    def encode(instruction_set: str) -> None:
        kernels.use_instruction_set(instruction_set)
        network.encode(batch)

    matrix, other = np.random.default_rng(0).random((2, _SGEMM_SIZE, _SGEMM_SIZE), np.float32)
    # The fastest set comes last, and so stays in use.
    runs: dict[str, Callable[[], Any]] = {
        name: partial(encode, name) for name in kernels.instruction_sets()
    }
    runs["sgemm"] = partial(np.matmul, matrix, other, out=np.ones_like(matrix))
    timed = race(runs, rounds)
    peak = 2 * _SGEMM_SIZE**3 / timed.pop("sgemm").seconds
    operations = encoder_operations(network, batch)
    rows = [
        [
            f"Encoder, {name}",
            "int16 × int8",
            f"{operations / seconds / 1e9:.1f} GOP/s",
            f"{operations / seconds / peak:.2f}",
            f"{batch.word_count / seconds:,.0f}",
        ]
        for name, (seconds, _) in timed.items()
    ]
    rows.append(
        [f"sgemm {_SGEMM_SIZE}³, {_blas()}", "float32", f"{peak / 1e9:.1f} GFLOP/s", "1.00", ""]
    )
    print_table(
        f"The encoder does {operations / batch.word_count / 1e6:.2f} million operations a word, "
        "a multiply-add counting as two. Its time includes look-ups, quantising and gates:",
        ["Kernel", "Arithmetic", "Rate", "× sgemm", "Words/s"],
        rows,
        text_columns=2,
    )


def _blas() -> str:
    names = (
        f"{info['internal_api']} {info['version']} ({info.get('architecture')} kernel)"
        for info in threadpool_info()
        if info["user_api"] == "blas"
    )
    return next(names, "numpy's BLAS")


if __name__ == "__main__":
    main()
