"""Which mode wins at equal beam width and at equal time, and whether the difference is real."""

from collections.abc import Hashable, Mapping
from math import log
from typing import Any

from rcnnparse.comparison.bootstrap import Bootstrap
from rcnnparse.comparison.gold import GoldArrays
from rcnnparse.comparison.plan import Plan, kind_of, run_name
from rcnnparse.comparison.sweep import Tally
from rcnnparse.model.search import Search

# Widths double, and times about as much, so some run is within a factor of √2 of any time.
EQUAL_TIME_FACTOR = 1.5
# With fewer, the bootstrap's interval is too narrow to trust; with one it is a point.
LEAST_SENTENCES = 30


class Judge:
    def __init__(
        self, plan: Plan, tallies: Mapping[Search, Tally], gold: GoldArrays, seed: int
    ) -> None:
        self._plan, self._tallies, self._gold = plan, tallies, gold
        right: dict[Hashable, list[int]] = {}
        for search, tally in tallies.items():
            right[search, "uas"], right[search, "las"] = tally.heads, tally.arcs
        self._bootstrap = Bootstrap(gold.words, right, seed)
        self._enough_sentences = len(gold.sentences) >= LEAST_SENTENCES

    def verdict(self) -> dict[str, Any]:
        """Each pure re-ranking run against the other kinds' runs of its width, and of its time."""
        default = self._plan.defaults["rerank"]
        anchors = [
            search
            for search in self._plan.searches
            if search == default or (kind_of(search) == "rerank" and search in self._plan.by_width)
        ]
        rivals = [kind for kind in ("in-beam", "base", "guided") if kind in self._plan.defaults]
        pairs = [(anchor, kind) for anchor in anchors for kind in rivals]
        return {
            "summary": self._summary(default),
            "equal_beam": [self._contrast(self._as_wide(*pair), pair[0]) for pair in pairs],
            "equal_time": [
                self._contrast(rival, pair[0]) for pair in pairs if (rival := self._as_fast(*pair))
            ],
        }

    def _as_wide(self, anchor: Search, kind: str) -> Search:
        wanted = kind, "beam" if kind == "in-beam" else anchor.decoder, anchor.beam
        return next(s for s in self._plan.by_width if (kind_of(s), s.decoder, s.beam) == wanted)

    def _as_fast(self, anchor: Search, kind: str) -> Search | None:
        """Chosen by time alone, since choosing by accuracy would favour the rival."""
        rivals = (search for search in self._tallies if kind_of(search) == kind)
        gaps = {search: abs(log(self._time_ratio(search, anchor))) for search in rivals}
        nearest = min(gaps, key=gaps.__getitem__)
        return nearest if gaps[nearest] <= log(EQUAL_TIME_FACTOR) else None

    def _time_ratio(self, search: Search, other: Search) -> float:
        return self._tallies[search].seconds / self._tallies[other].seconds

    def _contrast(self, search: Search, other: Search) -> dict[str, Any]:
        uas, las = (self._bootstrap.difference((search, m), (other, m)) for m in ("uas", "las"))
        winner = None
        if self._enough_sentences and not uas["low"] <= 0 <= uas["high"]:
            winner = run_name(search if uas["low"] > 0 else other)
        return {
            "mode": kind_of(search),
            "run": run_name(search),
            "against": run_name(other),
            "time_ratio": self._time_ratio(search, other),
            "uas": uas,
            "las": las if self._gold.has_labels else None,
            "winner": winner,
        }

    def _summary(self, default: Search) -> list[str]:
        as_wide, as_fast = self._as_wide(default, "in-beam"), self._as_fast(default, "in-beam")
        if as_fast is None:
            timed = f"no in-beam run is near {run_name(default)} in time; try more beam widths."
        elif as_fast == as_wide:
            timed = f"the verdict is the same, since {run_name(as_fast)} is also nearest in time."
        else:
            timed = self._told(as_fast, default)
        lines = [
            f"At equal beam width, {self._told(as_wide, default)}",
            f"At equal time, {timed}",
            f"Against the base parser, {self._told(default, self._as_wide(default, 'base'))}",
        ]
        if guided := self._plan.defaults.get("guided"):
            in_beam = self._plan.defaults["in-beam"]
            lines.append(f"Guided against pure re-ranking, {self._told(guided, default)}")
            lines.append(f"Guided re-ranking against in-beam, {self._told(guided, in_beam)}")
        if not self._enough_sentences:
            return [f"It takes {LEAST_SENTENCES} sentences to name a winner.", *lines]
        return [*lines, self._best_value()]

    def _told(self, search: Search, other: Search) -> str:
        contrast = self._contrast(search, other)
        if contrast["winner"] == contrast["against"]:
            contrast = self._contrast(other, search)
        claim = "{run} beats {against}"
        if not contrast["winner"]:
            claim = "{run} and {against} cannot be told apart"
        scores = (f"{m.upper()} {interval(contrast[m])}" for m in ("uas", "las") if contrast[m])
        return (
            f"{claim.format_map(contrast)}: {', '.join(scores)}, "
            f"in {contrast['time_ratio']:.2f} times the time."
        )

    def _best_value(self) -> str:
        by_speed = sorted(self._tallies, key=lambda search: self._tallies[search].seconds)
        best = max(by_speed, key=lambda search: sum(self._tallies[search].heads))
        cheapest = next(search for search in by_speed if not self._contrast(search, best)["winner"])
        told = f"On this file, {run_name(best)} has the highest UAS"
        if cheapest == best:
            return f"{told}, and it beats every faster run."
        return (
            f"{told}. The fastest run that cannot be told apart from it is {run_name(cheapest)}, "
            f"in {self._time_ratio(cheapest, best):.2f} times the time."
        )


def interval(difference: Mapping[str, float]) -> str:
    return "{difference:+.2f} [{low:+.2f}, {high:+.2f}]".format_map(difference)
