"""Run a job on a Dask cluster. Only the client reads and writes files."""

from __future__ import annotations

from contextlib import AbstractContextManager

from rcnnparse.extras import require
from rcnnparse.jobs.job import BatchParser, Runner


def open_cluster(
    parser: BatchParser, address: str, local_workers: int
) -> AbstractContextManager[Runner]:
    """A runner on the scheduler at `address`, or for "local" on worker processes started here."""
    require("distributed", "dask", "--scheduler")
    from rcnnparse.jobs.cluster.client import connected

    return connected(parser, address, local_workers)
