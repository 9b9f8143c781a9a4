"""`rcnnparse train`."""

from __future__ import annotations

from typing import Any

import click

import rcnnparse
from rcnnparse.cli import options
from rcnnparse.rerank.networks import NETWORKS


@click.command()
@click.argument("treebank", metavar="TRAIN")
@click.option("--dev", metavar="DEV", help="The treebank to tune on.  [default: part of TRAIN]")
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option("--language", metavar="CODE", help="The treebank's language, such as en or pt.")
@click.option("--init", metavar="MODEL", help="Go on from this bundled or saved model.")
@click.option("--teacher", metavar="MODEL", help="Also learn from its parses of --unlabelled.")
@click.option("--unlabelled", metavar="PATH", help="Raw text for the teacher: a file or a folder.")
@click.option("--network", type=click.Choice(list(NETWORKS)), default="context", show_default=True)
@click.option(
    "--embeddings",
    metavar="FILE",
    help="Word vectors: word2vec or GloVe text, or a bundled model's.",
)
@click.option("--encoder", metavar="NAME", help="A Hugging Face encoder: a name or a folder.")
@click.option("--epochs", metavar="N", type=int, help="The network's passes over TRAIN.")
@click.option(
    "--adapt", metavar="N", type=int, help="Further passes, which change the encoder too."
)
@click.option("--seed", metavar="N", type=int, default=0, show_default=True)
@options.device
@click.option("--resume", is_flag=True, help="Go on from the checkpoints of a stopped run.")
@click.option("--licence", metavar="TEXT", help="The data's licence, to store in the model.")
@click.option("--skip-bad", is_flag=True, help="Pass over broken sentences, and count them.")
@options.input_format
@options.encoding
@options.max_words
def train(
    treebank: str, dev: str | None, output: str, input_format: str | None, **choices: Any
) -> None:
    """Train a whole pipeline on a treebank, and tune it."""
    if treebank == dev == "-":
        raise click.UsageError("TRAIN and DEV cannot both be standard input")
    if output == "-":
        raise click.UsageError("a model cannot go to standard output; name a file with -o")
    rcnnparse.train(treebank, dev, output, format=input_format, **choices)
    click.echo(f"Saved {click.format_filename(output)}", err=True)
