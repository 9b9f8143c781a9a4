"""The searches that each kind of model has before they are tuned."""

from dataclasses import replace

from rcnnparse.model.search import Search
from rcnnparse.training.config import Tuning

_PURE = (Search("rerank", "dp", 16, 64, 0.5), Search("rerank", "beam", 32, 32, 0.5))
# The base score's scale is fitted on dev, so only a dev set can say what threshold is safe.
_BASE = (Search("base", "beam", 8, 8, 0.0), Search("base", "dp", 16, 16, 0.0))


def searches_for(network: str, tuning: Tuning) -> tuple[Search, ...]:
    steered = Search("in-beam", "beam", tuning.beam, tuning.beam, tuning.alpha)
    pure = [replace(each, alpha=tuning.alpha) for each in _PURE]
    if network != "context":
        return (*pure, steered, *_BASE)
    steered = replace(steered, threshold=tuning.threshold)
    guided = (replace(steered, mode="rerank", decoder=name, guided=True) for name in ("dp", "beam"))
    return (*guided, *pure, steered, *_BASE)
