"""`rcnnparse review`."""

import threading
import webbrowser
from functools import partial
from pathlib import Path

import click

from rcnnparse.cli import options
from rcnnparse.extras import require

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("file", type=_PATH)
@click.option(
    "-o",
    "--output",
    metavar="OUTPUT",
    type=_PATH,
    help="Save here, and go on from here next time.  [default: FILE itself if it is CoNLL-U, "
    "else NAME.reviewed.conllu]",
)
@click.option(
    "--model",
    metavar="M",
    help="A bundled model, 'auto' for that of FILE's language, or a model file.  [default: en]",
)
@click.option("--text", is_flag=True, help="FILE is raw text.")
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="[default: a free one]"
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.force
def review(
    file: Path,
    output: Path | None,
    model: str | None,
    text: bool,
    port: int,
    no_browser: bool,
    force: bool,
) -> None:
    """Correct the trees of FILE on a page in your browser.

    Each correction is pinned, the rest is parsed again around it, and the file is saved.
    """
    for module in ("starlette", "uvicorn", "udtools"):
        require(module, "review", "The review page")
    from rcnnparse.review.session import Session
    from rcnnparse.review.web.server import Listener
    from rcnnparse.review.working_file import working_file
    from rcnnparse.routing.choice import pipeline_for

    listener = Listener(port)
    with listener.socket:
        pipeline = pipeline_for(model, file, text, partial(click.echo, err=True))
        saved = working_file(file, output, text, pipeline, force)
        server = listener.server(Session(saved, pipeline))
        click.echo(listener.address)
        click.echo(f"Each change is saved in {click.format_filename(saved)}. Ctrl-C stops.")
        if not no_browser:  # opening one can block until it is closed
            threading.Thread(target=webbrowser.open, args=[listener.address], daemon=True).start()
        server.run(sockets=[listener.socket])
