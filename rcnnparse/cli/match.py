"""`rcnnparse match`."""

import os
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import click

from rcnnparse.cli import options
from rcnnparse.errors import InputError
from rcnnparse.formats.writing.guard import guarded
from rcnnparse.formats.writing.outputs import output_format, write_table
from rcnnparse.formats.writing.tables import TABLE_FORMATS
from rcnnparse.textfiles import read_text


def _names(_context: click.Context, _option: click.Option, lists: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(name.strip() for text in lists for name in text.split(",")))


def _note(message: Any, *_place: Any, **_more: Any) -> None:
    click.echo(f"Note: {message}", err=True)


@click.command()
@click.argument("pattern")
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option(
    "--count",
    metavar="KEY,...",
    multiple=True,
    callback=_names,
    help="Count the matches by these features of nodes, such as V.lemma,O.lemma.",
)
@click.option(
    "--by",
    metavar="FIELD",
    multiple=True,
    callback=_names,
    help="Give counts and rates for each value of a field, of doc_id or of language.",
)
@click.option(
    "--min-confidence",
    metavar="P",
    type=click.FloatRange(0, 1),
    help="Keep only the matches whose arcs are all so sure.",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Write rows (.csv, .tsv, .parquet), sentences (.conllu) or drawn trees (.html).",
)
@options.force
def match(
    pattern: str,
    inputs: tuple[str, ...],
    count: list[str],
    by: list[str],
    min_confidence: float | None,
    output: str | None,
    force: bool,
) -> None:
    """Find a PATTERN in parsed files or folders.

    PATTERN is a request in Grew's language, or a file that holds one:

        'pattern { V [upos=VERB]; V -[obj]-> O }'
    """
    from rcnnparse.matching import reports
    from rcnnparse.matching.counts import frequencies
    from rcnnparse.matching.matches import matches_in
    from rcnnparse.matching.search import Search
    from rcnnparse.matching.sources import batches_in

    if not (is_file := os.path.exists(pattern)) and "{" not in pattern:
        raise InputError(
            f"{pattern!r} is neither a file nor a request, such as 'pattern {{ X [] }}'"
        )
    text, source = ("".join(read_text(pattern)), pattern) if is_file else (pattern, "pattern")
    search = Search(text, source, min_confidence)
    format = "tsv" if output in (None, "-") and (count or by) else output_format(output or "-")
    if (count or by) and format not in TABLE_FORMATS:
        raise InputError(f"{output}: counts are a table; name a .csv, .tsv or .parquet file")
    for path in inputs if output not in (None, "-") and format != "html" else ():
        if Path(output or "").resolve().is_relative_to(Path(path).resolve()):
            raise InputError(f"{output}: it would become part of the input {path}")

    with guarded(output, "match", force), warnings.catch_warnings():
        warnings.showwarning = _note
        batches = batches_in(inputs or ["-"])
        if count or by:
            schema, table = frequencies(search, batches, count, by, _note)
            if output is None and sys.stdout.isatty():
                click.echo("\n".join(reports.aligned(schema, table)))
            else:
                write_table([table], schema, output or "-", format)
        elif output:
            matches = matches_in(search, batches, _note)
            reports.write_matches(matches, search.request.pattern, output, format)
        else:
            mark = partial(click.style, bold=True) if sys.stdout.isatty() else str
            for found in matches_in(search, batches, _note):
                click.echo(reports.concordance_line(found, mark).encode(errors="replace"))
