"""What all commands share: lazy loading, one-line errors, and a prompt end on a signal."""

import os
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from rcnnparse.errors import InputError, ModelError

_NAMES = ("parse", "match", "review", "train", "evaluate", "compare", "serve", "download", "info")
_CLEAN_UP_SECONDS = 1.0
# A thread that leaves compiled code needs the GIL only briefly before it goes back. By default
# it would idle for 5 ms each time, which is much of a batch.
_SWITCH_SECONDS = 0.0002


class _Signalled(BaseException):
    """Unwinds the main thread. Unlike KeyboardInterrupt, click lets it through."""


class Program(click.Group):
    """Calling it takes over the process; its `main` method alone does not."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_NAMES)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _NAMES:
            return None
        return getattr(import_module(f"rcnnparse.cli.{name}"), name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, ModelError) as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends silently
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except MemoryError:
            raise click.ClickException(
                "out of memory; a smaller --beam, --k, --threads or --max-words needs less"
            ) from None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        sys.setswitchinterval(_SWITCH_SECONDS)
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _unwind)
        try:
            return self.main(*args, **kwargs)
        except _Signalled as signalled:
            _die_by(signalled.args[0])
        except SystemExit as ending:
            if not ending.code or not isinstance(ending.code, int):
                raise
            # Python cannot shut down cleanly around threads that are still parsing or reading.
            for stream in (sys.stdout, sys.stderr):
                with suppress(OSError, AttributeError):
                    stream.flush()
            os._exit(ending.code)


def _unwind(number: int, _frame: object) -> NoReturn:
    signal.signal(number, signal.SIG_DFL)
    # Cleaning up can itself block, as on a FIFO that nobody reads.
    threading.Timer(_CLEAN_UP_SECONDS, _die_by, [number]).start()
    raise _Signalled(number)


def _die_by(number: int) -> NoReturn:
    """End by the signal itself, so that a shell's loop stops too."""
    if os.name == "posix":
        signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process is immune to signals
