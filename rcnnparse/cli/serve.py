"""`rcnnparse serve`."""

import gc

import click

from rcnnparse.extras import require
from rcnnparse.streams import available_cores


@click.command()
@click.option(
    "--model",
    "models",
    metavar="M",
    multiple=True,
    help="A bundled model, 'auto' or a model file; repeat it for more. The first is the default.  "
    "[default: en, which marks other languages as foreign]",
)
@click.option(
    "--host",
    metavar="H",
    default="127.0.0.1",
    show_default=True,
    help="Whoever can reach this address may use the server.",
)
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=8001,
    show_default=True,
    help="0 is any free one.",
)
@click.option(
    "--threads",
    metavar="N",
    type=click.IntRange(1, 32),
    help="Requests to parse at once.  [default: the available cores]",
)
def serve(models: tuple[str, ...], host: str, port: int, threads: int | None) -> None:
    """Answer UDPipe's REST protocol, at /models and /process, and at /health.

    The bundled models that need no download are served too.
    """
    for module in ("starlette", "uvicorn", "python_multipart"):
        require(module, "serve", "The server")
    from rcnnparse.serving.catalogue import Catalogue
    from rcnnparse.serving.connections import listen
    from rcnnparse.serving.server import server_for

    listener, address = listen(host, port)
    with listener:
        server = server_for(Catalogue(models), threads or available_cores())
        gc.freeze()  # the models live to the end, so no collection need scan them
        click.echo(address)
        server.run(sockets=[listener])
