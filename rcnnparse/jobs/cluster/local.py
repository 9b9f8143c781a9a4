"""A cluster on this machine, which nothing outside it can reach."""

import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import dask.config
from distributed import LocalCluster

_LOOPBACK = "127.0.0.1"
_ANY_PORT = f"{_LOOPBACK}:0"  # Dask opens a status port even with no dashboard


@contextmanager
def local_cluster(workers: int) -> Iterator[tuple[str, Callable[[], None]]]:
    """The address of a scheduler in this process, once a worker process has joined it.

    With it comes a check that raises if the workers are gone for good.
    """
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        dask.config.set({"temporary-directory": scratch}),
        LocalCluster(
            n_workers=0,
            host=_LOOPBACK,
            dashboard_address=_ANY_PORT,
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        _workers(cluster.scheduler_address, workers, scratch) as supervisor,
    ):
        while not cluster.scheduler.workers:
            if supervisor.poll() is not None:
                raise ChildProcessError("the local Dask workers did not start")
            time.sleep(0.05)
        yield cluster.scheduler_address, partial(_check_alive, supervisor)


def _check_alive(supervisor: subprocess.Popen[bytes]) -> None:
    if supervisor.poll() is not None:
        raise ChildProcessError(
            "the process that supervises the local Dask workers has ended; "
            "run the command again, and a folder goes on from where it stopped"
        )


@contextmanager
def _workers(address: str, count: int, scratch: str) -> Iterator[subprocess.Popen[bytes]]:
    """Not LocalCluster's own, which end slowly and answer Ctrl-C with tracebacks."""
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address]
    command += [f"--nworkers={count}", "--nthreads=1", "--memory-limit=0", "--death-timeout=60"]
    command += [f"--host={_LOOPBACK}", "--no-dashboard", f"--dashboard-address={_ANY_PORT}"]
    with subprocess.Popen(
        [*command, f"--local-directory={scratch}"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=scratch,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,
    ) as supervisor:
        try:
            yield supervisor
        finally:
            supervisor.kill()  # a worker ends as soon as its parent does
