"""Score and time our modes beside UDPipe 1 and spaCy, on one thread, in one run.

DATA_FOLDER holds treebanks/en_ewt/{dev,test}.conllu, and peers/ as `python -m bench.train_peers`
writes it. Speeds are warm, in CPU time, and the best of the rounds.
"""

import json
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from rcnnparse.model.search import MODES
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.rerank import kernels

from .arithmetic import encoder_rates
from .calls import from_raw_text, ways_of_calling
from .cold_start import cold_starts
from .harness import (
    benchmark,
    common_options,
    kernel_option,
    processor,
    read_split,
    sentence_blocks,
    split_path,
)
from .measures import compare_decoders, score_and_time
from .raw_text import paragraphs
from .systems import (
    PURE,
    SPACY,
    UDPIPE,
    System,
    blis_kernel,
    ours,
    peer_path,
    spacy_system,
    udpipe_system,
)
from .tables import print_report

_IN_BEAM_WIDTHS = (1, 2, 4, 16)
_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command(help=__doc__)
@common_options
@kernel_option
@click.option(
    "--text-peer",
    metavar="PIPELINE",
    help="spaCy's en_core_web_sm, by that name or as a folder, to time beside ours on raw text.",
)
@click.option("--accurate", is_flag=True, help='Add one pass of "en-accurate".')
@click.option("--json", "json_file", type=_OUTPUT, help="Write the figures here too.")
@click.option("--plot", type=_OUTPUT, help="Draw accuracy against speed here (.svg or .png).")
@benchmark
def main(
    data_folder: Path,
    split: str,
    model: str,
    limit: int | None,
    rounds: int,
    kernel: str,
    text_peer: str | None,
    accurate: bool,
    json_file: Path | None,
    plot: Path | None,
) -> None:
    kernels.use_instruction_set(kernel)
    gold, path = read_split(data_folder, split, limit), split_path(data_folder, split)
    udpipe_path, spacy_path = (peer_path(data_folder, peer) for peer in (UDPIPE, SPACY))
    systems = [*_our_systems(model), udpipe_system(udpipe_path), spacy_system(spacy_path)]
    slow = [ours("en-accurate", Pipeline.load("en-accurate"), "own")] if accurate else []
    report: dict[str, Any] = {
        "processor": processor(),
        "kernel": kernels.instruction_set(),
        "blis_kernel": blis_kernel(),
        "python": platform.python_version(),
        "model": model,
        "split": split,
        "words": sum(map(len, gold)),
        "rounds": rounds,
        # First, so that a wrong --text-peer is refused before the long work.
        "raw_text": from_raw_text(model, paragraphs(path)[:limit], text_peer, rounds),
        "runs": score_and_time(systems, gold, rounds) + score_and_time(slow, gold, 1),
        "calls": ways_of_calling(model, sentence_blocks(path)[:limit], rounds),
        "cold_start": cold_starts(model, spacy_path, rounds),
        "arithmetic": encoder_rates(model, gold, [kernel], rounds),
        "decoders": compare_decoders(model, gold, rounds),
    }
    if json_file:
        json_file.write_text(json.dumps(report, indent=1) + "\n")
    print_report(report)
    if plot:
        from .plot import draw

        draw(report, plot)


def _our_systems(model: str) -> Iterator[System]:
    """Each mode as the model has tuned it, then in-beam at fixed widths, with no threshold."""
    parsers = {mode: Pipeline.load(model, mode=mode) for mode in MODES}
    if parsers["rerank"].search.guided:
        parsers[PURE] = Pipeline.load(model, mode="rerank", guided=False)
    for tags in ("own", "gold"):
        yield from (ours(name, parser, tags) for name, parser in parsers.items())
    for beam in _IN_BEAM_WIDTHS:
        yield ours("in-beam", Pipeline.load(model, mode="in-beam", beam=beam), "own")


if __name__ == "__main__":
    main()
