"""Run a job on a Dask cluster. Only the client reads and writes files."""

from __future__ import annotations

from contextlib import AbstractContextManager

from rcnnparse.extras import require
from rcnnparse.jobs.job import ParseJob, Runner


def open_cluster(job: ParseJob, address: str, local_workers: int) -> AbstractContextManager[Runner]:
    """A runner on the scheduler at `address`, or for "local" on worker processes started here."""
    require("distributed", "dask", "--scheduler")
    from rcnnparse.jobs.cluster.client import connected

    return connected(job, address, local_workers)
