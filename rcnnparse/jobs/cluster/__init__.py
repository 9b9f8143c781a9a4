"""Run a job on a Dask cluster. Only the client reads and writes files."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import replace

from rcnnparse.extras import require
from rcnnparse.jobs.job import BatchParser, ParseJob, Runner


def open_cluster(job: ParseJob, address: str, local_workers: int) -> AbstractContextManager[Runner]:
    """A runner on the scheduler at `address`, or for "local" on worker processes started here."""
    require("distributed", "dask", "--scheduler")
    from rcnnparse.jobs.cluster.client import connected

    # A bad model or setting is refused before any worker starts. Only they need the device.
    BatchParser(replace(job, settings=job.settings | {"device": "cpu"}) if job.on_gpu else job)
    return connected(job, address, local_workers)
