"""The settings of a search, and how a caller's choices combine with a model's tuned ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from numbers import Integral, Real

from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_WIDTH

MODES = ("base", "rerank", "in-beam")
DECODERS = ("beam", "dp")


@dataclass(frozen=True)
class Search:
    """`k` is the most trees that the decoder hands on; a plain beam never has more than `beam`."""

    mode: str
    decoder: str
    beam: int
    k: int
    alpha: float
    threshold: float | None = None  # a candidate this far below its step's best is dropped
    guided: bool = False  # in "rerank": whether the decoder adds the encoder's log p(h | c)

    @property
    def name(self) -> str:
        return f"{'guided' if self.guided else self.mode}/{self.decoder}"


def choose_search(
    tuned: Sequence[Search],
    mode: str,
    decoder: str | None = None,
    beam: int | None = None,
    k: int | None = None,
    alpha: float | None = None,
    guided: bool | None = None,
) -> Search:
    """The first tuned search that fits, with the settings that are not None.

    The threshold was tuned with the stored `beam`, `k` and `alpha`, and goes if one of them is
    given: a beam of 64 then holds 64 states.
    """
    if mode not in MODES:
        raise InputError(f"unknown mode {mode!r}; choose {', '.join(MODES)}")
    if decoder is not None and decoder not in DECODERS:
        raise InputError(f"unknown decoder {decoder!r}; choose {', '.join(DECODERS)}")
    if (mode, decoder) == ("in-beam", "dp"):
        raise InputError(
            "in-beam mode needs the beam decoder: dp merges states that look alike, "
            "and a subtree's vector makes them unequal"
        )
    if guided is not None and not isinstance(guided, bool):
        raise InputError(f"guided must be True, False or None, not {guided!r}")
    if mode != "rerank":
        guided = None
    fitting = (s for s in tuned if s.mode == mode and decoder in (None, s.decoder))
    search = next((s for s in fitting if guided in (None, s.guided)), None)
    if search is None and guided:
        raise InputError(
            "guided re-ranking needs the context network's p(h | c), which this model lacks; "
            "use pure re-ranking (guided=False, --pure)"
        )
    if search is None:
        raise ValueError(f"no search is stored for the mode {mode}")
    if beam is not None or k is not None or (alpha is not None and mode != "base"):
        search = replace(search, threshold=None)
    if beam is not None:
        beam = checked_width("beam", beam)
        search = replace(search, beam=beam, k=beam if search.decoder == "beam" else search.k)
    if k is not None:
        search = replace(search, k=checked_width("k", k))
        if beam is None and search.decoder == "beam":
            search = replace(search, beam=max(search.beam, search.k))
    if alpha is not None:
        if isinstance(alpha, bool) or not isinstance(alpha, Real) or not 0 <= alpha <= 1:
            raise InputError(f"alpha must be a number from 0 to 1, not {alpha!r}")
        if mode != "base":
            search = replace(search, alpha=float(alpha))
    return search


def checked_width(name: str, value: object, most: int = MAX_WIDTH) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")
    return int(value)


def check_searches(searches: Sequence[Search], can_guide: bool) -> None:
    """A model file must have a sound search for each mode and decoder."""
    for mode in MODES:
        for decoder in DECODERS if mode != "in-beam" else ("beam",):
            choose_search(searches, mode, decoder, guided=False)
    for search in searches:
        checked_width("beam", search.beam)
        checked_width("k", search.k)
        if not 0 <= search.alpha <= 1:
            raise ValueError("an alpha is out of range")
        if search.threshold is not None and not 0 <= search.threshold < inf:
            raise ValueError("a threshold is out of range")
        if not isinstance(search.guided, bool):
            raise ValueError("a search's switch has the wrong type")
        if search.guided and not (can_guide and search.mode == "rerank"):
            raise ValueError("only re-ranking with the context network can be guided")
