"""`rcnnparse parse`."""

from __future__ import annotations

import os
from contextlib import ExitStack
from functools import partial
from typing import Any, cast

import click

from rcnnparse.cli import options
from rcnnparse.formats import OUTPUT_FORMATS, output_format
from rcnnparse.jobs.files import parse_file
from rcnnparse.jobs.job import BatchParser, ParseJob, Runner
from rcnnparse.jobs.report import Report
from rcnnparse.limits import MAX_WIDTH
from rcnnparse.model.file import ModelSource, read_model_file
from rcnnparse.model.search import DECODERS, MODES
from rcnnparse.parsing.pipeline import Settings
from rcnnparse.streams import available_cores, map_in_order

_WIDTH = click.IntRange(1, MAX_WIDTH)
_SETTINGS = ("mode", "decoder", "beam", "k", "alpha", "device", "max_words")


@click.command()
@click.argument("source", metavar="[INPUT]", default="-")
@click.option(
    "-o", "--output", metavar="OUTPUT", default="-", help="A file, or a folder for a folder."
)
@click.option("--model", metavar="M", default="en", help="en (default), en-accurate or a file.")
@click.option("--mode", type=click.Choice(MODES), default="rerank", show_default=True)
@click.option("--decoder", type=click.Choice(DECODERS), help="Plain beam or dynamic programming.")
@click.option("--beam", metavar="N", type=_WIDTH, help="The beam's width.")
@click.option("--k", metavar="N", type=_WIDTH, help="How many candidates are re-ranked.")
@click.option("--alpha", metavar="A", type=float, help="The network's weight, from 0 to 1.")
@options.device
@click.option("--threads", metavar="N", type=_WIDTH, help="[default: the available cores]")
@click.option("--text", is_flag=True, help="The input is raw English text.")
@click.option("--retag", is_flag=True, help="Ignore the input's tags and predict them.")
@click.option("--keep-arcs", is_flag=True, help="Keep the heads and labels that are filled in.")
@click.option("--nbest", metavar="N", type=_WIDTH, help="Write up to N ranked trees a sentence.")
@click.option("--confidence", is_flag=True, help="Add the probability that each head is right.")
@click.option("--skip-bad", is_flag=True, help="Copy bad sentences through, marked, and go on.")
@options.input_format
@click.option("--to", type=click.Choice(OUTPUT_FORMATS), help="[default: by suffix, or conllu]")
@options.encoding
@options.max_words
@click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster; 'local' starts one.")
def parse(
    source: str,
    output: str,
    model: str,
    to: str | None,
    threads: int | None,
    scheduler: str | None,
    **choices: Any,
) -> None:
    """Parse a file, a folder or standard input.

    INPUT is CoNLL-U, CoNLL-X, CoNLL-2009, Malt-TAB or word/TAG, perhaps gzipped. Search settings
    that are left out are the model's own, which `rcnnparse info` shows.
    """
    is_folder = source != "-" and os.path.isdir(source)
    to = output_format("-" if is_folder else output, to)
    if is_folder and output == "-":
        raise click.UsageError(f"{source} is a folder; name a folder for the output with -o")
    if choices["text"] and (choices["input_format"] or choices["keep_arcs"]):
        raise click.UsageError("--text goes with neither --from nor --keep-arcs")
    if to == "conllx" and (choices["nbest"] or choices["confidence"]):
        raise click.UsageError(
            "CoNLL-X has no place for --nbest or --confidence; write conllu or jsonl"
        )
    settings = cast(Settings, {name: choices.pop(name) for name in _SETTINGS})
    job = ParseJob(ModelSource(*read_model_file(model)), settings, output_format=to, **choices)
    with ExitStack() as stack:
        run = _runner(job, threads or available_cores(), scheduler, stack)
        report = stack.enter_context(Report(source, output))
        if is_folder:
            from rcnnparse.jobs.folders import parse_folder

            parse_folder(job, run, source, output, report)
        else:
            parse_file(job, run, source, output, report)


def _runner(job: ParseJob, threads: int, scheduler: str | None, stack: ExitStack) -> Runner:
    if scheduler is None:
        # With a GPU, one thread decodes while another's batch is on the device.
        return partial(map_in_order, BatchParser(job), threads=threads + job.on_gpu, may_stall=True)
    from rcnnparse.jobs.cluster import open_cluster

    return stack.enter_context(open_cluster(job, scheduler, threads))
