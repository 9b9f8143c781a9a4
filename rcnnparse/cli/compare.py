"""`rcnnparse compare`."""

import json
import os
from typing import Any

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
@options.force
def compare(
    output: str | None,
    as_json: bool,
    no_punct: bool,
    beams: list[int] | None,
    input_format: str | None,
    force: bool,
    **settings: Any,
) -> None:
    """Compare base, re-ranking and in-beam search on GOLD."""
    from rcnnparse.comparison import run
    from rcnnparse.comparison.plan import BEAMS
    from rcnnparse.comparison.terminal import text_report
    from rcnnparse.formats.writing.guard import guarded

    report = None if output is None else os.path.join(output, run.REPORT_NAME)
    with guarded(report, "compare", force):
        figures = run.compare(
            output=output, punct=not no_punct, beams=beams or BEAMS, format=input_format, **settings
        )
    click.echo(json.dumps(figures) if as_json else text_report(figures))
    for warning in figures["warnings"] if as_json else ():
        click.echo(f"Warning: {warning}", err=True)
    if report:
        click.echo(f"Wrote {report}", err=True)
