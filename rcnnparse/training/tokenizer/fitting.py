"""Fit a classifier that draws on counts, without letting it trust them too far.

Each part of the treebank is described with the counts of the other parts, so the classifier meets
unknown words about as often as it will in new text.
"""

from collections.abc import Callable, Sequence

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.weights import gap_coded
from rcnnparse.text.tokenization.classifier import Evidence, Examples, Table
from rcnnparse.text.tokenization.tokens import Tokens

_FOLDS = 10
_RATES = [1e-9, 0.15, 0.4, 0.65, 0.9]  # with these five steps there are six, as `RATES` says
_COUNTS = [2, 4, 16]
_LISTED = 29  # past any count, with a high rate; a rarer word has a lower one
_RANKS = [2000, 8000]
_LARGEST_BITS = 20
UNIT = 64  # a score this large is odds of e to one


def fit(
    texts: Sequence[Tokens],
    observe: Callable[[Tokens, Evidence], None],
    add_examples: Callable[[Tokens, Table, Examples], None],
    seed: int,
    most_weights: int,
    fewest: int = 1,
    listed: Sequence[int] = (),
) -> dict[str, Array]:
    """A `Classifier`'s tensors. Keys seen fewer than `fewest` times are not counted.

    The keys of `listed` words, commonest first, stand in wherever the counts lack them.
    """
    sizes = np.cumsum([len(text) for text in texts])
    folds: list[list[Tokens]] = [[] for _ in range(_FOLDS)]
    for text, end in zip(texts, sizes.tolist(), strict=True):
        folds[max(0, end - 1) * _FOLDS // max(1, int(sizes[-1]))].append(text)
    events = []
    for fold in folds:
        evidence = Evidence()
        for text in fold:
            observe(text, evidence)
        events.append(evidence.arrays())
    keys = np.unique(np.concatenate([keys[wanted] for keys, _, wanted in events]))
    tallies = [tallied(keys, *event) for event in events]
    total = sum(tallies[1:], tallies[0])
    examples = Examples()
    for fold, tally in zip(folds, tallies, strict=True):
        counts = Table(*_with_listed(*_scaled(keys, total - tally, fewest), listed))
        for text in fold:
            add_examples(text, counts, examples)
    bits = min(_LARGEST_BITS, max(12, (32 * len(examples)).bit_length()))
    weights = examples.fit(bits, np.random.default_rng(seed))
    keys, values = _with_listed(*_scaled(keys, total, fewest), listed)
    return {"keys": keys, "counts": values, **_sparse(weights, most_weights)}


def tallied(keys: Array, seen: Array, outcomes: Array, wanted: Array) -> Array:
    """For each key, how often it was seen, came true and was wanted."""
    masks = (slice(None), outcomes, wanted)
    events = [np.sort(seen[mask]) for mask in masks]
    return np.array([e.searchsorted(keys, "right") - e.searchsorted(keys) for e in events])


def _scaled(keys: Array, tally: Array, fewest: int) -> tuple[Array, Array]:
    kept = (tally[0] >= fewest) & (tally[2] > 0)
    seen, true, _ = tally[:, kept]
    values = 1 + (len(_RATES) + 1) * np.digitize(seen, _COUNTS) + np.digitize(true / seen, _RATES)
    return keys[kept], values.astype(np.uint8)


def _with_listed(keys: Array, values: Array, listed: Sequence[int]) -> tuple[Array, Array]:
    merged, first = np.unique(np.append(keys, np.array(listed, np.uint32)), return_index=True)
    bands = _LISTED - np.digitize(np.arange(len(listed)), _RANKS)
    return merged, np.append(values, bands.astype(np.uint8))[first]


def _sparse(weights: Array, most: int) -> dict[str, Array]:
    size = np.abs(weights)
    smallest = max(2 / UNIT, np.sort(size)[-most] if most < len(size) else 0)
    values = np.where(size > smallest, np.clip(np.rint(weights * UNIT), -127, 127), 0)
    gaps, stored = gap_coded(values.astype(np.int8))
    return {"gaps": gaps, "weights": stored}
