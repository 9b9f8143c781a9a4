"""The experiments of Zhu et al. (2015), section 7."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.comparison.candidates import Candidates
from rcnnparse.comparison.gold import GoldArrays, percent
from rcnnparse.comparison.plan import PAPER_K, Plan, run_name
from rcnnparse.parsing.search.engine import Encoded, Engine

LIST_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, PAPER_K)
CURVES = {
    "oracle_best": "oracle best",
    "oracle_worst": "oracle worst",
    "network": "network alone",
    "mixture": "mixture",
}
# Rarer tags are not listed, since one lucky word would gain them many points.
LEAST_TAG_SHARE = 0.005


class Experiments:
    """Right heads, summed over batches."""

    def __init__(self, engine: Engine, plan: Plan) -> None:
        self._engine = engine
        self._search = plan.paper
        self._in_beam = replace(plan.defaults["in-beam"], threshold=None)  # that suits only one α
        self._by_k = np.zeros((len(LIST_SIZES), len(CURVES)), int)
        self._by_alpha = {
            "rerank": _alpha_counts(20, self._search.alpha),
            "in-beam": _alpha_counts(5, self._in_beam.alpha),  # each needs a search of its own
        }
        self._with_gold = 0
        self._by_tag = {"base": Counter[str](), "reranked": Counter[str]()}

    def add(self, found: Candidates, encoded: Encoded, gold: GoldArrays) -> None:
        """`found` holds the lists of the paper's search."""
        alpha = self._search.alpha
        picks: list[Array] = []
        for k in LIST_SIZES:
            oracles = found.oracle_best(k), found.oracle_worst(k)
            picks += *oracles, found.by_score(1, k), found.by_score(alpha, k)
        right = gold.right(found.written(picks)).reshape(*self._by_k.shape, -1)
        self._by_k += right.sum(axis=2)

        base, reranked = right[
            [0, -1], -1
        ]  # the mixture's picks from the shortest and longest list
        self._by_tag["base"].update(gold.tags[base])
        self._by_tag["reranked"].update(gold.tags[reranked])
        gold_wins = gold.per_word(found.gold_outscores())
        self._with_gold += np.where(gold_wins, gold.scored, reranked).sum()

        counts = self._by_alpha["rerank"]
        written = found.written([found.by_score(trial) for trial in counts])
        for trial, heads in zip(counts, written, strict=True):
            counts[trial] += gold.right(heads).sum()
        counts = self._by_alpha["in-beam"]
        for trial in counts:
            beam = Candidates(self._engine, encoded, replace(self._in_beam, alpha=trial), gold)
            counts[trial] += gold.right(beam.written([beam.by_score(trial)])).sum()

    def figures(self, gold: GoldArrays) -> dict[str, Any]:
        words = gold.words.sum()
        by_k = [
            {"k": k} | {curve: percent(n, words) for curve, n in zip(CURVES, row, strict=True)}
            for k, row in zip(LIST_SIZES, self._by_k, strict=True)
        ]
        return {
            "run": run_name(self._search),
            "base": by_k[0]["mixture"],
            "reranked": by_k[-1]["mixture"],
            "with_gold": percent(self._with_gold, words),
            "by_k": by_k,
            "by_tag": self._top_tags(gold),
            "by_alpha": {
                mode: [{"alpha": alpha, "uas": percent(n, words)} for alpha, n in counts.items()]
                for mode, counts in self._by_alpha.items()
            },
        }

    def _top_tags(self, gold: GoldArrays) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [
            {"tag": tag, "words": words}
            | {system: percent(right[tag], words) for system, right in self._by_tag.items()}
            for tag, words in Counter(gold.tags[gold.scored]).most_common()
            if words >= LEAST_TAG_SHARE * gold.words.sum()
        ]
        return sorted(rows, key=lambda row: row["base"] - row["reranked"])[:10]


def _alpha_counts(steps: int, tuned: float) -> dict[float, int]:
    return dict.fromkeys(sorted({tuned, *(step / steps for step in range(steps + 1))}), 0)
