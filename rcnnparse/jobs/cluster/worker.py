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

    def parse(self, parts: list[FilePart]) -> list[Output]:
        # Not in `setup`, where a slow load would stop the worker's heartbeat.
        with _LOADING:
            self._parser = self._parser or BatchParser(self._job)
        return list(map(self._parser, parts))


def parse_piece(plugin_name: str, piece: bytes) -> list[Output]:
    plugin = get_worker().plugins[plugin_name]
    assert isinstance(plugin, JobPlugin)
    return plugin.parse(loads(piece))
