"""`rcnnparse evaluate`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import click
import numpy as np

from rcnnparse.cli import options
from rcnnparse.comparison.bootstrap import Bootstrap
from rcnnparse.evaluation import TAG_COLUMNS, LabelScores, Scores, in_step, sentence_scores
from rcnnparse.formats.reading.dialect import INPUT_FORMATS
from rcnnparse.formats.reading.reader import read
from rcnnparse.textfiles import display_name

Figures = dict[str, Any]

_TITLES = {
    "uas": "UAS",
    "las": "LAS",
    "upos": "UPOS",
    "xpos": "XPOS",
    "feats": "UFeats",
    "lemmas": "Lemmas",
    "exact": "Exact",
}


class _System:
    """What is counted for one system, sentence by sentence."""

    def __init__(self) -> None:
        self.total, self.labels = Scores(), LabelScores()
        self.counts: list[tuple[int, int, int]] = []  # words, right heads, right arcs

    def figures(self, by_label: bool) -> Figures:
        total = self.total
        unscored = {*TAG_COLUMNS} - total.annotated | {*total.copied}
        figures: Figures = total.as_dict() | dict.fromkeys(unscored) | {"copied": total.copied}
        return figures | {"labels": self.labels.as_dict()} if by_label else figures


@click.command()
@click.argument("gold")
@click.argument("system")
@click.argument("other", required=False)
@click.option("--by-label", is_flag=True, help="Also score each relation.")
@click.option("--no-punct", is_flag=True, help="Leave out words whose gold tag is punctuation.")
@options.as_json
@click.option(
    "--from",
    "formats",
    type=click.Choice(INPUT_FORMATS),
    multiple=True,
    help="The format of all files; or give it for each in turn.",
)
@click.option(
    "--encoding",
    "encodings",
    metavar="E",
    multiple=True,
    help="The encoding of all files; or give it for each in turn.",
)
@options.max_words
def evaluate(
    gold: str,
    system: str,
    other: str | None,
    by_label: bool,
    no_punct: bool,
    as_json: bool,
    formats: tuple[str, ...],
    encodings: tuple[str, ...],
    max_words: int,
) -> None:
    """Score SYSTEM's trees against GOLD's, in percent.

    With OTHER, score both, and give SYSTEM's lead with its 95% interval.
    """
    paths = [gold, system] if other is None else [gold, system, other]
    if paths.count("-") > 1:
        raise click.UsageError("two files cannot both be standard input")
    settings = _for_each("--from", formats, paths), _for_each("--encoding", encodings, paths)
    sides = [
        read(path, format=format, encoding=encoding, max_words=max_words)
        for path, format, encoding in zip(paths, *settings, strict=True)
    ]
    names, systems = list(map(display_name, paths)), [_System() for _ in paths[1:]]
    for right, *guesses in in_step(sides, names):
        for counted, guess in zip(systems, guesses, strict=True):
            counted.total += (scores := sentence_scores(right, guess, not no_punct))
            if other is not None:
                counted.counts.append((scores.words, scores.right_heads, scores.right_arcs))
            if by_label:
                counted.labels.add(right, guess, not no_punct)
    total = systems[0].total
    if by_label and total.las is None:
        raise click.UsageError(f"--by-label needs relations, and {names[0]} has none")
    figures = [counted.figures(by_label) for counted in systems]
    leads = {} if other is None else _leads(*systems)
    if as_json:
        both = {"system": figures[0], "other": figures[-1], "difference": leads}
        click.echo(json.dumps(figures[0] if other is None else both))
        return
    lines = list(_score_lines(figures, leads))
    punctuation = "left out" if no_punct else "counted"
    lines.append(f"{total.words:,} words, {total.sentences:,} sentences, punctuation {punctuation}")
    for name, shown in zip(names[1:], figures, strict=True):
        if copied := ", ".join(_TITLES[column] for column in shown["copied"]):
            lines.append(
                f"Not scored in {name}, being the same as gold's on every word: {copied}.\n"
                "Gold tags also raise UAS and LAS; `parse --retag` predicts its own."
            )
    if by_label:
        lines += ["", *_label_lines([shown["labels"] for shown in figures])]
    click.echo("\n".join(lines))


def _for_each(option: str, values: Sequence[str], paths: Sequence[str]) -> Sequence[str | None]:
    if len(values) > 1 and len(values) != len(paths):
        times = "twice" if len(paths) == 2 else "three times"
        raise click.UsageError(f"give {option} once for all files, or {times}: for each in turn")
    return values if len(values) > 1 else [values[0] if values else None] * len(paths)


def _leads(system: _System, other: _System) -> Figures:
    (words, *own), (_, *others) = (np.array(counted.counts).T for counted in (system, other))
    names = ["uas"] if system.total.las is None else ["uas", "las"]
    bootstrap = Bootstrap(words, dict(enumerate([*own, *others])), seed=0)
    return {name: bootstrap.difference(row, row + len(own)) for row, name in enumerate(names)}


def _score_lines(figures: Sequence[Figures], leads: Figures) -> Iterator[str]:
    if leads:
        yield f"{'':<6}{'SYSTEM':>7}{'OTHER':>7}{'Lead':>8}  95% interval"
    for name, title in _TITLES.items():
        values = [shown[name] for shown in figures]
        if any(value is not None for value in values):
            cells = "".join(f"{'-':>7}" if value is None else f"{value:7.2f}" for value in values)
            lead = "{difference:+8.2f}  {low:+.2f} to {high:+.2f}"
            yield f"{title:<6}{cells}{lead.format(**leads[name]) if name in leads else ''}"


def _label_lines(tables: Sequence[Figures]) -> Iterator[str]:
    labels = {label: row["gold"] for table in tables for label, row in table.items()}
    width = max(map(len, [*labels, "Relation"]))
    titles = (
        ("Precision", "Recall", "F1") if len(tables) == 1 else ("SYSTEM F1", "OTHER F1", "Lead")
    )
    yield f"{'Relation':<{width}}{'Gold':>8}" + "".join(f"{title:>11}" for title in titles)
    for label, count in labels.items():
        if len(tables) == 1:
            values = [tables[0][label][name] for name in ("precision", "recall", "f1")]
        else:
            values = [table[label]["f1"] if label in table else 0 for table in tables]
            values.append(values[0] - values[1])
        yield f"{label:<{width}}{count:8,}" + "".join(f"{value:11.2f}" for value in values)
