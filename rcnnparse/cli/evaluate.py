"""`rcnnparse evaluate`."""

from __future__ import annotations

import json
from collections.abc import Iterator

import click

from rcnnparse.cli import options
from rcnnparse.evaluation import score_streams
from rcnnparse.formats import INPUT_FORMATS, read
from rcnnparse.formats.source import display_name
from rcnnparse.sentence import Sentence

_OPTIONAL_COLUMNS = ("upos", "xpos", "feats", "lemmas")  # not scored if GOLD leaves them blank
_TITLES = {
    "uas": "UAS",
    "las": "LAS",
    "upos": "UPOS",
    "xpos": "XPOS",
    "feats": "UFeats",
    "lemmas": "Lemmas",
    "exact": "Exact",
}


def _for_each_file(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> tuple[str | None, str | None]:
    if len(values) > 2:
        raise click.BadParameter("give it once for both files, or twice: GOLD's, then SYSTEM's")
    return (values[0], values[-1]) if values else (None, None)


@click.command()
@click.argument("gold")
@click.argument("system")
@click.option("--no-punct", is_flag=True, help="Leave out words whose gold tag is punctuation.")
@options.as_json
@click.option(
    "--from",
    "formats",
    type=click.Choice(INPUT_FORMATS),
    multiple=True,
    callback=_for_each_file,
    help="The format of both files; given twice, of each in turn.",
)
@click.option(
    "--encoding",
    "encodings",
    metavar="E",
    multiple=True,
    callback=_for_each_file,
    help="The encoding of both files; given twice, of each in turn.",
)
@options.max_words
def evaluate(
    gold: str,
    system: str,
    no_punct: bool,
    as_json: bool,
    formats: tuple[str | None, str | None],
    encodings: tuple[str | None, str | None],
    max_words: int,
) -> None:
    """Score SYSTEM's trees against GOLD's, in percent."""
    if gold == system == "-":
        raise click.UsageError("GOLD and SYSTEM cannot both be standard input")
    expected, found = (
        read(path, format=format, encoding=encoding, max_words=max_words)
        for path, format, encoding in zip((gold, system), formats, encodings, strict=True)
    )
    lacking = set(_OPTIONAL_COLUMNS)

    def noting_columns() -> Iterator[Sentence]:
        for sentence in expected:
            filled = [name for name in lacking if set(getattr(sentence, name)) - {None, "_"}]
            lacking.difference_update(filled)
            yield sentence

    scores = score_streams(
        noting_columns(), found, display_name(gold), display_name(system), punct=not no_punct
    )
    if "lemmas" not in lacking:  # in a file with morphology, "_" says that a word has no features
        lacking.discard("feats")
    figures = scores.as_dict() | dict.fromkeys(lacking)
    if as_json:
        click.echo(json.dumps(figures))
        return
    for name, title in _TITLES.items():
        if figures[name] is not None:
            click.echo(f"{title:<6}{figures[name]:7.2f}")
    punctuation = "left out" if no_punct else "counted"
    click.echo(f"{scores.words:,} words, {scores.sentences:,} sentences, punctuation {punctuation}")
