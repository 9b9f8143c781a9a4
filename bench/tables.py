"""The report of `python -m bench`, in Markdown."""

from typing import Any

import click

from .calls import TEXT_PEER
from .harness import Row, print_table
from .measures import ORACLE_K, WORD_COLUMNS
from .systems import SPACY, UDPIPE

_NAME_HEADER = ["System", "Search", "Tags"]


def print_report(report: dict[str, Any]) -> None:
    click.echo(
        f"`en_ewt` {report['split']}, {report['words']:,} words, gold tokens, punctuation counted. "
        f"CPU time on one thread, best of {report['rounds']}.\n"
    )
    facts = {
        "Processor": report["processor"],
        "Our kernel": report["kernel"],
        "spaCy's BLIS kernel": report["blis_kernel"],
        "Python": report["python"],
    }
    print_table("Measured on:", ["What", "Which"], facts.items(), text_columns=2)
    runs = sorted(report["runs"], key=lambda run: run["tags"], reverse=True)
    _print_runs(runs)
    _print_calibration(runs)
    _print_raw_text(report["raw_text"])
    _print_calls(report["calls"])
    _print_cold_starts(report["cold_start"])
    if report["arithmetic"]:
        print_arithmetic(report["arithmetic"])
    _print_decoders(report["decoders"])


def print_arithmetic(rows: list[Row]) -> None:
    print_table(
        f"The encoder does {rows[0]['operations_a_word'] / 1e6:.2f} million operations a word, a "
        "multiply-add counting as two. Its time includes look-ups, quantising and gates. "
        "Billions of operations a second:",
        ["Kernel", "Encoder", "Bare product", "Ratio"],
        (
            [
                row["kernel"],
                f"{row['encoder'] / 1e9:.1f}",
                f"{row['product'] / 1e9:.1f}",
                f"{row['encoder'] / row['product']:.2f}",
            ]
            for row in rows
        ),
    )


def _print_runs(runs: list[Row]) -> None:
    speeds = {run["system"]: run["words_per_second"] for run in runs}
    print_table(
        "Accuracy and speed, from tokens in Python to each system's own result objects:",
        [*_NAME_HEADER, "UAS", "LAS", "UPOS", "XPOS", "Lemmas", "UFeats", "Words/s"]
        + [f"× {peer}" for peer in (SPACY, UDPIPE)],
        (
            _name(run)
            + [_cell(run[score], ".2f") for score in ("uas", "las", *WORD_COLUMNS)]
            + [f"{run['words_per_second']:,.0f}"]
            + [f"{run['words_per_second'] / speeds[peer]:.2f}" for peer in (SPACY, UDPIPE)]
            for run in runs
        ),
        text_columns=3,
    )


def _print_calibration(runs: list[Row]) -> None:
    def cells(calibration: Row) -> list[str]:
        heads, labels = (calibration.get(name, {}) for name in ("confidence", "label_confidence"))
        return [
            _cell(heads.get("expected_calibration_error"), ".4f"),
            _cell(labels.get("expected_calibration_error"), ".4f"),
            _cell(heads.get("errors_in_least_confident_tenth"), ".1f", "%"),
        ]

    print_table(
        "The expected calibration error, over ten equal-width bins:",
        [*_NAME_HEADER, "confidence", "label_confidence", "Head errors in the least confident 10%"],
        (_name(run) + cells(run["calibration"]) for run in runs if run["calibration"]),
        text_columns=3,
    )


def _print_raw_text(rows: list[Row]) -> None:
    speeds = {row["system"]: row["words_per_second"] for row in rows}
    peer = speeds.get(TEXT_PEER)
    print_table(
        "From paragraphs of raw text to each system's own result objects:",
        ["System", "Words/s", f"× {TEXT_PEER}"],
        (
            [name, f"{speed:,.0f}", _cell(peer and speed / peer, ".2f")]
            for name, speed in speeds.items()
        ),
    )


def _print_calls(rows: list[Row]) -> None:
    print_table(
        "Microseconds a word with own tags, and the ratio to `parse_many`; loading is left out:",
        ["System", "`parse_many`", "One sentence a call", "File to file"],
        (
            [row["system"], f"{row['parse_many']:.1f}"]
            + [
                f"{row[way]:.1f} ({row[way] / row['parse_many']:.2f})"
                for way in ("one_a_call", "file_to_file")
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


def _name(run: Row) -> list[str]:
    return [run["system"], run["settings"], run["tags"]]


def _cell(value: float | None, style: str, unit: str = "") -> str:
    return "" if value is None else format(value, style) + unit
