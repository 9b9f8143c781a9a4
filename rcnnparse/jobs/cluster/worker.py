"""The part that runs on the workers."""

import threading

from distributed import WorkerPlugin, get_worker
from distributed.protocol.pickle import loads

from rcnnparse.jobs.job import BatchParser, FilePart, Output, ParseJob

_LOADING = threading.Lock()


class JobPlugin(WorkerPlugin):
    """Carries the job and its model. The scheduler hands it to workers that join later, too."""

    def __init__(self, job: ParseJob) -> None:
        self._job = job
        self._parser: BatchParser | None = None

    def parser(self) -> BatchParser:
        # Not in `setup`, where a slow load would stop the worker's heartbeat.
        with _LOADING:
            if self._parser is None:
                self._parser = BatchParser(self._job)
            return self._parser


def parse_piece(plugin_name: str, piece: bytes) -> list[Output]:
    plugin = get_worker().plugins[plugin_name]
    assert isinstance(plugin, JobPlugin)
    batches: list[FilePart] = loads(piece)
    return list(map(plugin.parser(), batches))
