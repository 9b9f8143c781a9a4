"""How well confidence predicts which heads are right."""

from typing import Any

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.comparison.gold import percent

BINS = 10


def reliability(confidence: Array, right: Array) -> dict[str, Any]:
    """Both arrays have an entry for each scored word. Empty bins are left out."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    words, expected, found = (np.bincount(bins, w, BINS) for w in (None, confidence, right))
    doubtful = np.argsort(confidence, kind="stable")[: round(len(right) / 10)]
    errors = (~right).sum()
    return {
        "expected_calibration_error": float(np.abs(expected - found).sum() / len(right)),
        "errors_in_least_confident_tenth": (
            percent((~right[doubtful]).sum(), errors) if errors else None
        ),
        "bins": [
            {"words": int(count), "confidence": float(total / count), "right": float(hits / count)}
            for count, total, hits in zip(words, expected, found, strict=True)
            if count
        ],
    }
