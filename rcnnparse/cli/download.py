"""`rcnnparse download`."""

import click

from rcnnparse.model.collection import GENERAL
from rcnnparse.model.file import load_model
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.pretrained.compact import prepare
from rcnnparse.pretrained.vectors import EncoderVectors
from rcnnparse.routing.router import AUTO


@click.command()
@click.argument("names", metavar="MODEL...", nargs=-1, required=True)
def download(names: tuple[str, ...]) -> None:
    """Fetch and prepare all that these models need, so that they then work offline.

    A machine with no network needs a copy of $HF_HOME, by default ~/.cache/huggingface.
    """
    models = {name: load_model(GENERAL if name == AUTO else name) for name in names}
    for name, model in models.items():
        if isinstance(model.vectors, EncoderVectors):
            prepare(model.vectors)
        Pipeline(name, model, {}).warm_up()
        click.echo(f"{name} works offline")
