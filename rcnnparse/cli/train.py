"""`rcnnparse train`."""

from typing import Any

import click

import rcnnparse
from rcnnparse.cli import options
from rcnnparse.formats.writing.guard import guarded
from rcnnparse.rerank.networks import NETWORKS


class _TakesSeveralDevs(click.Command):
    """Reads `--dev A B` as `--dev A --dev B`, unless no TRAIN has come before it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {name for p in self.params if getattr(p, "is_flag", False) for name in p.opts}
        spread: list[str] = []
        option, has_train, in_dev = "", False, False
        for argument in args:
            if option:
                option, in_dev = "", option == "--dev" and has_train
            elif argument.startswith("-") and argument != "-":
                awaits = (argument.startswith("--") and "=" not in argument) or argument == "-o"
                option = argument if awaits and argument not in {*flags, "--"} else ""
                in_dev = argument.startswith("--dev=") and has_train
            elif in_dev:
                spread.append("--dev")
            else:
                has_train = True
            spread.append(argument)
        return super().parse_args(ctx, spread)


@click.command(cls=_TakesSeveralDevs)
@click.argument("treebanks", metavar="TRAIN...", nargs=-1, required=True)
@click.option(
    "--dev",
    metavar="DEV...",
    multiple=True,
    help="The treebanks to tune on.  [default: part of TRAIN]",
)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@options.force
@click.option("--language", metavar="CODE", help="The treebank's language, such as en or pt.")
@click.option("--init", metavar="MODEL", help="Fine-tune this bundled or saved model.")
@click.option("--teacher", metavar="MODEL", help="Also learn from its parses of --unlabelled.")
@click.option("--unlabelled", metavar="PATH", help="Raw text for the teacher: a file or a folder.")
@click.option("--taught", metavar="PATH", help="Also learn from these trees, which `parse` wrote.")
@click.option("--dictionary", metavar="FILE", help="Lines of form, lemma and UPOS, parted by tabs.")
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
@click.option("--config", metavar="FILE", help="Hyperparameters, in TOML.")
@click.option("--seed", metavar="N", type=int, default=0, show_default=True)
@options.device
@click.option("--resume", is_flag=True, help="Go on from the checkpoints of a stopped run.")
@click.option("--licence", metavar="TEXT", help="The data's licence, to store in the model.")
@click.option("--skip-bad", is_flag=True, help="Pass over broken sentences, and count them.")
@options.input_format
@options.encoding
@options.max_words
def train(
    treebanks: tuple[str, ...], dev: tuple[str, ...], output: str, input_format: str | None,
    force: bool, **choices: Any,
) -> None:  # fmt: skip
    """Train a whole pipeline on treebanks, and tune it. The first one sets the conventions.

    TRAIN may be folders instead, which with --encoder give one model of all their languages.
    """
    if (*treebanks, *dev).count("-") > 1:
        raise click.UsageError("only one of TRAIN and DEV can be standard input")
    if output == "-":
        raise click.UsageError("a model cannot go to standard output; name a file with -o")
    with guarded(output, "train", force):
        rcnnparse.train(treebanks, dev or None, output, format=input_format, **choices)
    click.echo(f"Saved {click.format_filename(output)}", err=True)
