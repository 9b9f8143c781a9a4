"""Run a query in DuckDB, within bounds of time and memory."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait

import duckdb
import numpy as np

from rcnnparse.errors import InputError
from rcnnparse.matching.batches import Batch
from rcnnparse.matching.query import Query

MAX_MATCHES, MAX_SECONDS = 1_000_000, 2.0  # of one query, and so of one sentence
# It works on arrays alone: no file, no extension, no network, and nothing spilled to disk.
_SETTINGS = """
    SET threads = 1; SET memory_limit = '512MB'; SET enable_progress_bar = false;
    SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;
    SET temp_directory = ''; SET enable_external_access = false
"""


class Engine:
    def __init__(self, query: Query) -> None:
        self._query, self._database = query, duckdb.connect().execute(_SETTINGS)
        self._step = 1 << 30  # sentences for each query

    def matches(self, batch: Batch) -> Iterator[np.ndarray]:
        """In corpus order, as arrays with a row for each match and a column for each node.

        If a batch is too much for one query, it goes on with one sentence, then two, and so on.
        """
        table, start = self._query.table(batch), 0
        while start < len(batch.lengths):
            end = min(start + self._step, len(batch.lengths))
            rows = slice(batch.anchors[start], batch.anchors[end])
            self._database.register("words", {name: cells[rows] for name, cells in table.items()})
            if (found := self._within_bounds()) is not None:
                yield found[np.lexsort(found.T[::-1])]
                self._step *= 2 if end - start == self._step else 1
                start = end
            elif end - start > 1:
                self._step = 1
            else:
                raise InputError(
                    f"the pattern explodes: a sentence of {batch.lengths[start]} words has over "
                    f"{MAX_MATCHES:,} matches, or takes over {MAX_SECONDS:g} seconds. "
                    "Link its nodes by arcs, or narrow them by features"
                )

    def _within_bounds(self) -> np.ndarray | None:
        """The query runs on another thread, so that this one can watch the time and take Ctrl-C."""
        deadline = time.process_time() + MAX_SECONDS
        sql = f"{self._query.sql} LIMIT {MAX_MATCHES + 1}"
        with ThreadPoolExecutor(1) as worker:
            task = worker.submit(lambda: self._database.execute(sql).fetchnumpy())
            try:
                while not task.done() and time.process_time() < deadline:
                    wait([task], 0.05)
            finally:
                while not task.done():
                    self._database.interrupt()
                    wait([task], 0.01)
        try:
            found = np.column_stack(list(task.result().values()))
        except (duckdb.InterruptException, duckdb.OutOfMemoryException):
            return None
        return found if len(found) <= MAX_MATCHES else None
