"""Why the modes differ. Each mode is seen in its default run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.comparison.calibration import reliability
from rcnnparse.comparison.gold import GoldArrays, heads_of, percent
from rcnnparse.comparison.plan import run_name
from rcnnparse.comparison.sweep import Sweep
from rcnnparse.model.search import MODES

# The least length in each group.
_SENTENCE_LENGTHS = (1, 11, 21, 31, 41)
_ARC_LENGTHS = (1, 2, 3, 5, 8, 13)


def diagnose(sweep: Sweep, gold: GoldArrays) -> dict[str, Any]:
    right = {kind: gold.right(heads_of(trees)) for kind, trees in sweep.trees.items()}
    by_kind = {kind: _mode_figures(sweep, gold, kind, flags) for kind, flags in right.items()}
    lengths = _ranges(gold.per_word(gold.lengths), _SENTENCE_LENGTHS)
    arcs = np.where(gold.heads > 0, np.abs(gold.heads - gold.positions - 1), 0)
    relations = Counter(gold.relations[gold.scored]).most_common() if gold.has_labels else []
    groups = {
        "by_sentence_length": lengths,
        "by_arc_length": [("root", arcs == 0), *_ranges(arcs, _ARC_LENGTHS)],
        "by_relation": ((name, gold.relations == name) for name, _ in relations),
    }
    return {
        "modes": {mode: by_kind[mode] for mode in MODES},
        "guided": by_kind.get("guided"),
        "in_beam_against_rerank": _head_to_head(sweep),
        **{key: list(_accuracies(named, gold, right)) for key, named in groups.items()},
    }


def _mode_figures(sweep: Sweep, gold: GoldArrays, mode: str, right: Array) -> dict[str, Any]:
    search, tally = sweep.default(mode)
    wrong_heads = gold.words - tally.heads
    missed = np.array(sweep.gold_outscores[mode])
    kinds = {"search_errors": wrong_heads[missed], "model_errors": wrong_heads[~missed]}
    confidence = np.concatenate([tree.confidence or () for tree in sweep.trees[mode]])
    return {
        "run": run_name(search),
        **{
            kind: {"sentences": int(np.count_nonzero(wrong)), "wrong_heads": int(wrong.sum())}
            for kind, wrong in kinds.items()
        },
        **reliability(confidence[gold.scored], right[gold.scored]),
    }


def _head_to_head(sweep: Sweep) -> dict[str, int]:
    """Numbers of sentences."""
    (_, rerank), (_, in_beam) = sweep.default("rerank"), sweep.default("in-beam")
    lead = np.subtract(in_beam.heads, rerank.heads)
    pairs = zip(sweep.trees["rerank"], sweep.trees["in-beam"], strict=True)
    new_and_better = (lead > 0) & sweep.list_lacks_in_beam_tree
    cases = {
        "differ": [first.heads != second.heads for first, second in pairs],
        "rerank_better": lead < 0,
        "in_beam_better": lead > 0,
        "in_beam_better_and_not_in_list": new_and_better,
        "in_beam_better_than_whole_list": new_and_better & np.greater(in_beam.heads, rerank.oracle),
    }
    return {name: int(np.sum(flags)) for name, flags in cases.items()}


def _ranges(values: Array, starts: Sequence[int]) -> Iterator[tuple[str, Array]]:
    for least, following in pairwise(starts):
        name = str(least) if following == least + 1 else f"{least}-{following - 1}"
        yield name, (values >= least) & (values < following)
    yield f"{starts[-1]}+", values >= starts[-1]


def _accuracies(
    groups: Iterable[tuple[str, Array]], gold: GoldArrays, right: Mapping[str, Array]
) -> Iterator[dict[str, Any]]:
    for name, members in groups:
        if words := int((members & gold.scored).sum()):
            scores = {mode: percent(flags[members].sum(), words) for mode, flags in right.items()}
            yield {"group": name, "words": words, **scores}
