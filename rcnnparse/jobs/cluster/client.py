"""The part that sends pieces to the workers and takes their outputs back in order."""

import logging
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress

from distributed import Client, Future, KilledWorker
from distributed import TimeoutError as DaskTimeoutError
from distributed.protocol.pickle import dumps

from rcnnparse.errors import InputError
from rcnnparse.jobs.cluster.local import local_cluster
from rcnnparse.jobs.cluster.worker import JobPlugin, parse_piece
from rcnnparse.jobs.job import BatchParser, FilePart, Output, Runner, item_words
from rcnnparse.jobs.report import note
from rcnnparse.streams import batched

PIECE_BATCHES = 5  # about 10,000 words, against which a task's overhead is small

_AHEAD = 3  # pieces under way for each worker thread
_CONNECT_SECONDS = 10
_CHECK_SECONDS = 0.5
_LIBRARIES = ("distributed", "tornado", "asyncio")


@contextmanager
def connected(parser: BatchParser, address: str, local_workers: int) -> Iterator[Runner]:
    """A runner on the scheduler at `address`, or for "local" on worker processes started here."""
    name, piece_words = f"rcnnparse-{uuid.uuid4().hex}", parser.batch_words * PIECE_BATCHES

    def run(parts: Iterator[FilePart]) -> Generator[Output, None, None]:
        pending: deque[Future] = deque()
        with _explained(client, address):
            # Whole parts, the same as in a serial run, so that even rounding is the same.
            for number, piece in enumerate(batched(parts, _words_in, piece_words)):
                # As bytes, since Dask would search every sentence for tasks and keys.
                key, data = f"{name}-{number}", dumps(piece)
                pending.append(client.submit(parse_piece, name, data, key=key))
                if number % 16 == 0:  # workers come and go
                    room = _AHEAD * max(1, sum(client.nthreads().values()))
                while pending and (len(pending) > room or pending[0].done()):
                    yield from _result(pending.popleft(), check_workers)
            while pending:
                yield from _result(pending.popleft(), check_workers)

    _silence_logs()
    with ExitStack() as stack:
        place, check_workers = address, lambda: None  # another's cluster may get new workers
        if address == "local":
            place, check_workers = stack.enter_context(local_cluster(local_workers))
        try:
            client = Client(place, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{address}: cannot reach a Dask scheduler: {error}") from None
        stack.enter_context(client)
        stack.callback(_unregister, client, name)
        with _explained(client, address):
            client.register_plugin(JobPlugin(parser.job), name=name)
            check_workers()
            if not client.nthreads():
                note(f"Waiting for workers to join {address}")
        yield run


def _silence_logs() -> None:
    """Dask logs a traceback for each fault that `_explained` puts in one line.

    It logs one too for a heartbeat that meets a closing connection, even at a clean end. That can
    come after the cluster has closed, so the levels are not put back.
    """
    for name in (*_LIBRARIES, *logging.root.manager.loggerDict):
        if name.partition(".")[0] in _LIBRARIES:
            logging.getLogger(name).setLevel(logging.CRITICAL)


def _unregister(client: Client, name: str) -> None:
    """Free the workers' copies of the model, if the scheduler is still there."""
    if client.status == "running":
        with suppress(OSError, ValueError):
            client.unregister_worker_plugin(name)


def _result(future: Future, check_workers: Callable[[], None]) -> list[Output]:
    """No wait is endless, since a finished piece is lost too if its worker ends."""
    seconds = _CHECK_SECONDS
    while future.status != "error":
        with suppress(DaskTimeoutError):
            return future.result(seconds)
        check_workers()
        # A fetch that times out starts again, so a slow one needs longer.
        seconds = 2 * seconds if future.done() else _CHECK_SECONDS
    return future.result()


def _words_in(part: FilePart) -> int:
    return 1 + sum(map(item_words, part.items))


@contextmanager
def _explained(client: Client, address: str) -> Iterator[None]:
    try:
        yield
    except KilledWorker:
        raise ConnectionError(
            f"{address}: several workers died on the same piece; they may be out of memory"
        ) from None
    except ChildProcessError:
        raise
    except ImportError as error:
        raise InputError(
            f"{address}: the scheduler and every worker need this release of rcnnparse ({error})"
        ) from None
    except Exception as error:
        # A client that is closing fails in many ways.
        if client.status == "running" and not isinstance(error, CancelledError | OSError):
            raise
        raise ConnectionError(f"{address}: lost the Dask scheduler") from error
