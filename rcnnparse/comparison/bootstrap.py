"""The paired bootstrap over sentences."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from rcnnparse.arrays import Array

RESAMPLES = 2000


class Bootstrap:
    """Every system is scored on the same resamples of the sentences, which pairs them."""

    def __init__(self, words: Array, right: Mapping[Hashable, Sequence[int]], seed: int) -> None:
        """`words` and each system's `right` have a count for each sentence."""
        counts = np.array([words, *right.values()], float)
        size, rng = len(words), np.random.default_rng(seed)
        draws = (
            np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES)
        )
        # The first column is the sample itself.
        totals = np.column_stack([counts.sum(axis=1), *(counts @ drawn for drawn in draws)])
        self._words = np.maximum(totals[0], 1)  # a resample may hold only punctuation
        self._right = dict(zip(right, totals[1:], strict=True))

    def difference(self, system: Hashable, other: Hashable) -> dict[str, float]:
        """In points of accuracy, with its 95% percentile interval."""
        points = 100 * (self._right[system] - self._right[other]) / self._words
        low, high = np.percentile(points[1:], [2.5, 97.5])
        return {"difference": float(points[0]), "low": float(low), "high": float(high)}
