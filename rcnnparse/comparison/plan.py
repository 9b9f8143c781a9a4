"""Which searches are run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rcnnparse.comparison.gold import GoldArrays
from rcnnparse.limits import MAX_WIDTH
from rcnnparse.model.search import DECODERS, Search, choose_search
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.search.engine import Engine
from rcnnparse.training.tuning.tuner import tuned_alpha

# The modes, but with guided re-ranking apart. Throughout `compare`, "rerank" is the pure kind.
KINDS = ("base", "rerank", "guided", "in-beam")
BEAMS = (1, 2, 4, 8, 16, 32)
PAPER_K = 64  # Table 2
_SHORTER_LISTS = (4, 16)


class Plan:
    """Every search comes from `choose_search`, so `parse` can repeat it."""

    def __init__(self, tuned: Sequence[Search], beams: Sequence[int], can_guide: bool) -> None:
        def chosen(kind: str, decoder: str | None = None, **sizes: Any) -> Search:
            mode = "rerank" if kind == "guided" else kind
            return choose_search(tuned, mode, decoder, guided=kind == "guided", **sizes)

        self.defaults = {kind: chosen(kind) for kind in KINDS if can_guide or kind != "guided"}
        self.paper = chosen("rerank", "dp", k=PAPER_K)
        # Pure re-ranking's own width is always there, since the verdict is about that parser.
        widths = {*beams, self.defaults["rerank"].beam}
        self.by_width = _ordered(
            {
                chosen(kind, decoder, beam=beam)
                for kind in self.defaults
                for decoder in (("beam",) if kind == "in-beam" else DECODERS)
                for beam in widths
            }
        )
        shorter = (replace(self.paper, k=k) for k in _SHORTER_LISTS)
        # The DP is slower than a beam of its width, so its match in time is a wider one.
        wider = chosen("in-beam", beam=min(2 * max(widths), MAX_WIDTH))
        self.searches = _ordered(
            {*self.by_width, *self.defaults.values(), self.paper, *shorter, wider}
        )


def retuned(engine: Engine, requests: Sequence[Request], dev: GoldArrays) -> list[Search]:
    """The model's searches, each with the α that is best on `dev` at its stored width.

    As with `parse --alpha`, a threshold goes with the α that it was tuned for.
    """
    encodings = [engine.encode(requests, "rerank")]
    unpruned = (
        s if s.mode == "base" else replace(s, threshold=None) for s in engine.model.searches
    )
    return [
        replace(search, alpha=tuned_alpha(engine, encodings, search, dev.scored_heads))
        for search in unpruned
    ]


def kind_of(search: Search) -> str:
    return "guided" if search.guided else search.mode


def run_name(search: Search) -> str:
    """Such as "in-beam 8", "base/beam 8", "rerank/dp 16 k=64" or "guided/dp 8 k=8 pruned"."""
    name = f"{search.mode if search.mode == 'in-beam' else search.name} {search.beam}"
    if search.decoder != "beam" or search.k != search.beam:
        name += f" k={search.k}"
    return name if search.threshold is None else f"{name} pruned"


def _ordered(searches: set[Search]) -> list[Search]:
    return sorted(searches, key=lambda s: (KINDS.index(kind_of(s)), s.decoder, s.beam, s.k, str(s)))
