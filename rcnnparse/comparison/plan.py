"""Which searches are run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rcnnparse.comparison.gold import GoldArrays
from rcnnparse.limits import MAX_WIDTH
from rcnnparse.model.search import MODES, Search, choose_search
from rcnnparse.parsing.engine import Engine
from rcnnparse.parsing.request import Request
from rcnnparse.training.tuning import tuned_alpha

BEAMS = (1, 2, 4, 8, 16, 32)
PAPER_K = 64  # Table 2
_SHORTER_LISTS = (4, 16)


class Plan:
    """Every search comes from `choose_search`, so `parse` can repeat it."""

    def __init__(self, tuned: Sequence[Search], beams: Sequence[int]) -> None:
        self.defaults = {mode: choose_search(tuned, mode) for mode in MODES}
        self.paper = choose_search(tuned, "rerank", "dp", k=PAPER_K)
        # The default parser's width is always there, since the verdict is about that parser.
        widths = {*beams, self.defaults["rerank"].beam}
        self.by_width = _ordered(
            {choose_search(tuned, s.mode, s.decoder, beam) for s in tuned for beam in widths}
        )
        shorter = (replace(self.paper, k=k) for k in _SHORTER_LISTS)
        # The DP is slower than a beam of its width, so its match in time is a wider one.
        wider = choose_search(tuned, "in-beam", beam=min(2 * max(widths), MAX_WIDTH))
        self.searches = _ordered(
            {*self.by_width, *self.defaults.values(), self.paper, *shorter, wider}
        )


def retuned(engine: Engine, requests: Sequence[Request], dev: GoldArrays) -> list[Search]:
    """The model's searches, each with the α that is best on `dev` at its stored width."""
    encodings = [engine.encode(requests, "rerank")]
    return [
        replace(search, alpha=tuned_alpha(engine, encodings, search, dev.scored_heads))
        for search in engine.model.searches
    ]


def run_name(search: Search) -> str:
    """Such as "in-beam 8", "base/beam 8" or "rerank/dp 16 k=64"."""
    name = f"{search.mode if search.mode == 'in-beam' else search.name} {search.beam}"
    return name if search.decoder == "beam" and search.k == search.beam else f"{name} k={search.k}"


def _ordered(searches: set[Search]) -> list[Search]:
    return sorted(searches, key=lambda s: (MODES.index(s.mode), s.decoder, s.beam, s.k))
