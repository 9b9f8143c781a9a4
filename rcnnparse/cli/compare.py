"""`rcnnparse compare`."""

from __future__ import annotations

import json
import os

import click

from rcnnparse.cli import options


def _widths(_context: click.Context, _option: click.Option, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(width) for width in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of widths such as 4,16,64") from None


@click.command()
@click.argument("gold")
@options.model
@click.option("-o", "--output", metavar="FOLDER", help="Write report.html, with plots, here.")
@options.as_json
@click.option("--no-punct", is_flag=True, help="Leave out words whose gold tag is punctuation.")
@click.option("--retag", is_flag=True, help="Predict the tags, in place of the file's.")
@click.option("--dev", metavar="FILE", help="Tune alpha again, on this other treebank file.")
@click.option(
    "--beams",
    metavar="N,N,...",
    callback=_widths,
    help="The beam widths to run.  [default: 1 to 32, doubling]",
)
@click.option("--seed", metavar="N", default=0, show_default=True, help="Seeds the bootstrap.")
@options.device
@options.input_format
@options.encoding
@options.max_words
def compare(
    gold: str,
    model: str,
    output: str | None,
    as_json: bool,
    no_punct: bool,
    retag: bool,
    dev: str | None,
    beams: list[int] | None,
    seed: int,
    device: str,
    input_format: str | None,
    encoding: str | None,
    max_words: int,
) -> None:
    """Compare base, re-ranking and in-beam search on GOLD."""
    from rcnnparse.comparison import run
    from rcnnparse.comparison.plan import BEAMS
    from rcnnparse.comparison.terminal import text_report

    figures = run.compare(
        gold,
        model,
        output=output,
        punct=not no_punct,
        retag=retag,
        dev=dev,
        beams=beams or BEAMS,
        seed=seed,
        device=device,
        format=input_format,
        encoding=encoding,
        max_words=max_words,
    )
    click.echo(json.dumps(figures) if as_json else text_report(figures))
    for warning in figures["warnings"] if as_json else ():
        click.echo(f"Warning: {warning}", err=True)
    if output is not None:
        click.echo(f"Wrote {os.path.join(output, run.REPORT_NAME)}", err=True)
