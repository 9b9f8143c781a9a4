"""`rcnnparse parse`."""

import gc
import os
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, cast

import click

from rcnnparse.cli import options
from rcnnparse.errors import InputError
from rcnnparse.extras import require
from rcnnparse.formats.reading.dialect import INPUT_FORMATS
from rcnnparse.formats.reading.documents import DOCUMENT_FORMATS, RECORD_FORMATS
from rcnnparse.formats.writing.outputs import OUTPUT_FORMATS, names_folder, output_format
from rcnnparse.formats.writing.tables import TABLE_FORMATS
from rcnnparse.jobs.files import parse_files
from rcnnparse.jobs.folders import parse_folder, sources_in
from rcnnparse.jobs.job import BatchParser, ParseJob
from rcnnparse.jobs.overwriting import Overwriting, is_same_file
from rcnnparse.jobs.report import Report, note
from rcnnparse.jobs.sources import Source, fields_in
from rcnnparse.limits import MAX_WIDTH
from rcnnparse.model.file import ModelSource, read_model_file
from rcnnparse.model.search import DECODERS, MODES
from rcnnparse.parsing.pipeline import Settings
from rcnnparse.routing.router import chosen
from rcnnparse.streams import available_cores

_WIDTH = click.IntRange(1, MAX_WIDTH)
_SETTINGS = ("mode", "decoder", "beam", "k", "alpha", "guided", "device", "max_words")
_TEXT_FORMATS = ("html", *DOCUMENT_FORMATS)
_RECORD_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "csv"}


@click.command()
@click.argument("source", metavar="[INPUT]", default="-")
@click.option(
    "-o", "--output", metavar="OUTPUT", default="-", help="A file, or for a folder also a folder."
)
@options.force
@click.option(
    "--model",
    metavar="M",
    help="A bundled model, a language's code, 'auto' for a mix of languages, or a model file.  "
    "[default: en, which marks other languages as foreign]",
)
@click.option("--mode", type=click.Choice(MODES), default="rerank", show_default=True)
@click.option("--decoder", type=click.Choice(DECODERS), help="Plain beam or dynamic programming.")
@click.option("--beam", metavar="N", type=_WIDTH, help="The beam's width.")
@click.option("--k", metavar="N", type=_WIDTH, help="How many candidates are re-ranked.")
@click.option("--alpha", metavar="A", type=float, help="The network's weight, from 0 to 1.")
@click.option(
    "--guided/--pure",
    default=None,
    help="In rerank: whether the decoder also sees the encoder's p(h | c).",
)
@options.device
@click.option("--threads", metavar="N", type=_WIDTH, help="[default: the available cores]")
@click.option("--text", is_flag=True, help="The input is raw text, which the model splits.")
@click.option("--lexicon", metavar="FILE", help="Your own words: lines of form, lemma and UPOS.")
@click.option("--offsets", is_flag=True, help="Add each word's place in the raw text to MISC.")
@click.option("--retag", is_flag=True, help="Predict tags, lemmas and features that are given too.")
@click.option("--keep-arcs", is_flag=True, help="Keep the heads and labels that are filled in.")
@click.option("--enhanced", is_flag=True, help="Add the enhanced graph, in DEPS.")
@click.option("--nbest", metavar="N", type=_WIDTH, help="Write up to N ranked trees a sentence.")
@click.option("--confidence", is_flag=True, help="Add the probability that each arc is right.")
@click.option("--skip-bad", is_flag=True, help="Copy bad sentences through, marked, and go on.")
@click.option(
    "--from",
    "input_format",
    type=click.Choice([*INPUT_FORMATS, *_TEXT_FORMATS]),
    help="The input's format. 'tokens' is a sentence a line. With --text, 'lines', 'jsonl', "
    "'csv' and 'parquet' hold a document a line or record, and 'html' is one page.  "
    "[default: detected]",
)
@click.option("--text-field", metavar="NAME", help="The field with the text.  [default: text]")
@click.option("--id-field", metavar="NAME", help="The field with the id.  [default: id]")
@click.option("--meta", metavar="FIELD,...", help="Further fields to keep with each document.")
@click.option("--to", type=click.Choice(OUTPUT_FORMATS), help="[default: by suffix, or conllu]")
@options.encoding
@options.max_words
@click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster; 'local' starts one.")
def parse(
    source: str,
    output: str,
    force: bool,
    model: str | None,
    to: str | None,
    threads: int | None,
    scheduler: str | None,
    **choices: Any,
) -> None:
    """Parse a file, a folder or standard input.

    INPUT is CoNLL-U, CoNLL-X, CoNLL-2009, Malt-TAB or word/TAG, or with --text raw text, perhaps
    gzipped. Search settings that are left out are the model's own, which `rcnnparse info` shows.
    """
    is_folder = source != "-" and os.path.isdir(source)
    to_folder = is_folder and names_folder(output)
    to = output_format("-" if to_folder else output, to)
    if is_folder and output == "-":
        raise click.UsageError(f"{source} is a folder; name a folder or a file with -o")
    if conflict := _conflict(to, **choices):
        raise click.UsageError(conflict)
    sources, unreadable = [Source(source)], list[InputError]()
    if is_folder:
        sources = sources_in(Path(source), Path(output), unreadable if to_folder else None)
    choices["meta"] = _field_names(choices["meta"])
    if to in TABLE_FORMATS and not choices["text"]:
        choices["meta"] = fields_in(sources, choices["encoding"])
    choices.update(output_format=to, joins_files=is_folder and not to_folder)
    settings = cast(Settings, {name: choices.pop(name) for name in _SETTINGS})
    named, settings = chosen(model, settings)
    job = ParseJob(ModelSource(*read_model_file(named)), settings, **choices)
    for name, path in (("model", job.model.name), ("lexicon", choices["lexicon"])):
        if output != "-" and path and is_same_file(output, path):
            raise InputError(f"{output}: the output would overwrite the {name}")
    if to_folder:
        write = partial(parse_folder, Path(source), sources, len(unreadable), Path(output), force)
    else:
        write = partial(parse_files, sources, Overwriting(job, source, output, force))
    suffix = os.path.splitext(source.lower().removesuffix(".gz"))[1]
    if job.text and not job.input_format and (format := _RECORD_SUFFIXES.get(suffix)):
        note(f"Note: {source} is read as prose; --from {format} reads a document from each record")
    # On a cluster, this one reads, and refuses a bad setting before any worker starts.
    parser = BatchParser(job, only_reads=scheduler is not None)
    threads, may_stall = threads or available_cores(), source == "-" or not os.path.isfile(source)
    with ExitStack() as stack:
        if scheduler is not None:
            require("distributed", "dask", "--scheduler")
            from rcnnparse.jobs.cluster.client import connected

            run = stack.enter_context(connected(parser, scheduler, threads))
        else:
            run = partial(parser.pipeline.on_threads, parser, threads=threads, may_stall=may_stall)
        # A batch makes thousands of tuples and no cycles, so looking for cycles only costs time.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(100_000)
        write(parser, run, stack.enter_context(closing(Report(source, output, job))))


def _field_names(given: str | None) -> tuple[str, ...]:
    names = [] if given is None else [" ".join(name.split()) for name in given.split(",")]
    if not all(names) or "=" in "".join(names):
        raise click.UsageError("--meta takes names that are parted by commas, and have no '='")
    return tuple({name.casefold(): name for name in names}.values())


def _conflict(to: str, input_format: str | None, text: bool, **given: Any) -> str | None:
    """Why some options cannot go together."""
    is_text, has_fields = input_format in _TEXT_FORMATS, input_format in RECORD_FORMATS
    if text and (given["keep_arcs"] or (input_format and not is_text)):
        other = "--keep-arcs" if given["keep_arcs"] else f"--from {input_format}"
        return f"--text does not go with {other}, which needs words that are already split"
    if not text and (is_text or given["offsets"]):
        return f"{f'--from {input_format}' if is_text else '--offsets'} needs --text"
    if (given["text_field"], given["id_field"], given["meta"]) != (None,) * 3 and not has_fields:
        return "--meta, --text-field and --id-field need --text --from jsonl or csv, or parquet"
    if given["enhanced"] and to not in ("conllu", "jsonl"):
        return f"{to} has no place for --enhanced; write conllu or jsonl"
    if to == "conllx" and (given["nbest"] or given["confidence"]):
        return "CoNLL-X has no place for --nbest or --confidence; write conllu or jsonl"
    if to == "conllx" and (given["offsets"] or has_fields):
        return "CoNLL-X has no place for --offsets or the ids of documents; write conllu or jsonl"
    return None
