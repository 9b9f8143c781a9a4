"""Score and time our modes beside UDPipe 1 and spaCy, on one thread, in one run.

DATA_FOLDER holds treebanks/en_ewt/{dev,test}.conllu, and peers/ as `python -m bench.train_peers`
writes it. Speeds are warm, and the best of the rounds.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from rcnnparse.model.search import MODES
from rcnnparse.parsing.pipeline import Pipeline

from .cold_start import cold_starts
from .harness import benchmark, common_options, machine, print_table, read_split
from .measures import ORACLE_K, Row, compare_decoders, score_and_time
from .systems import SPACY, UDPIPE, System, ours, peer_path, spacy_system, udpipe_system

_IN_BEAM_WIDTHS = (1, 2, 4, 8, 16, 32)
_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command(help=__doc__)
@common_options
@click.option("--accurate", is_flag=True, help='Add one pass of the slow model "en-accurate".')
@click.option("--json", "json_file", type=_OUTPUT, help="Write the figures here too.")
@click.option("--plot", type=_OUTPUT, help="Draw accuracy against speed here (.svg or .png).")
@benchmark
def main(
    data_folder: Path,
    split: str,
    model: str,
    limit: int | None,
    rounds: int,
    accurate: bool,
    json_file: Path | None,
    plot: Path | None,
) -> None:
    gold = read_split(data_folder, split, limit)
    udpipe_path, spacy_path = (peer_path(data_folder, peer) for peer in (UDPIPE, SPACY))
    systems = [*_our_systems(model), udpipe_system(udpipe_path), spacy_system(spacy_path)]
    slow = [ours("en-accurate", Pipeline.load("en-accurate"), "own")] if accurate else []
    report: dict[str, Any] = {
        "machine": machine(),
        "model": model,
        "split": split,
        "words": sum(map(len, gold)),
        "rounds": rounds,
        "runs": score_and_time(slow, gold, 1) + score_and_time(systems, gold, rounds),
        "decoders": compare_decoders(model, gold, rounds),
        "cold_start": cold_starts(model, spacy_path, rounds),
    }
    click.echo(
        f"`en_ewt` {split}, {report['words']:,} words, gold tokens, punctuation counted. "
        f"One thread, best of {rounds}, on {report['machine']}.\n"
    )
    _print_runs(report["runs"])
    _print_decoders(report["decoders"])
    _print_cold_starts(report["cold_start"])
    if json_file:
        json_file.write_text(json.dumps(report, indent=1) + "\n")
    if plot:
        from .plot import draw

        draw(report, plot)


def _our_systems(model: str) -> Iterator[System]:
    """Each mode as the model has tuned it, then in-beam at the other widths."""
    parsers = {mode: Pipeline.load(model, mode=mode) for mode in MODES}
    for tags in ("gold", "own"):
        yield from (ours(mode, parser, tags) for mode, parser in parsers.items())
    for beam in _IN_BEAM_WIDTHS:
        if beam != parsers["in-beam"].search.beam:
            yield ours("in-beam", Pipeline.load(model, mode="in-beam", beam=beam), "own")


def _print_runs(runs: list[Row]) -> None:
    speeds = {run["system"]: run["words_per_second"] for run in runs}
    runs = sorted(runs, key=lambda run: run["tags"])
    names = [[run["system"], run["settings"], run["tags"]] for run in runs]
    print_table(
        "Accuracy and speed, from tokens in Python to each system's own result objects:",
        ["System", "Search", "Tags", "UAS", "LAS", "UPOS", "XPOS", "Words/s"]
        + [f"× {peer}" for peer in (UDPIPE, SPACY)],
        (
            name
            + [_cell(run[score], ".2f") for score in ("uas", "las", "upos", "xpos")]
            + [f"{run['words_per_second']:,.0f}"]
            + [f"{run['words_per_second'] / speeds[peer]:.2f}" for peer in (UDPIPE, SPACY)]
            for name, run in zip(names, runs, strict=True)
        ),
        text_columns=3,
    )
    print_table(
        "Confidence in heads; the calibration error is over ten equal-width bins:",
        ["System", "Search", "Tags", "Calibration error", "Errors in the least confident 10%"],
        (
            [*name, f"{error:.4f}", _cell(run["errors_among_doubted"], ".1f", "%")]
            for name, run in zip(names, runs, strict=True)
            if (error := run["calibration_error"]) is not None
        ),
        text_columns=3,
    )


def _print_decoders(rows: list[Row]) -> None:
    plain = rows[-1]["words_per_second"]
    print_table(
        f"The base parser's {ORACLE_K}-best lists with gold tags, search and extraction alone:",
        ["Decoder", "Beam", "First tree's UAS", "Oracle UAS", "Words/s", "× plain beam"],
        (
            [
                row["decoder"],
                str(row["beam"]),
                f"{row['uas']:.2f}",
                f"{row['oracle_uas']:.2f}",
                f"{row['words_per_second']:,.0f}",
                f"{row['words_per_second'] / plain:.2f}",
            ]
            for row in rows
        ),
    )


def _print_cold_starts(rows: list[Row]) -> None:
    print_table(
        "From a new process to its first parse; spaCy is kept from importing torch:",
        ["System", "Seconds", f"× {SPACY}", "Peak MB"],
        (
            [
                row["system"],
                f"{row['seconds']:.2f}",
                f"{row['seconds'] / rows[-1]['seconds']:.2f}",
                f"{row['peak_megabytes']:.0f}",
            ]
            for row in rows
        ),
    )


def _cell(value: float | None, style: str, unit: str = "") -> str:
    return "" if value is None else format(value, style) + unit


if __name__ == "__main__":
    main()
