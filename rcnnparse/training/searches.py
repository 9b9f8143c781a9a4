"""The searches that each kind of model has before they are tuned."""

from rcnnparse.model.search import Search


def _searches(dp_beam: int, k: int, in_beam: int) -> tuple[Search, ...]:
    """Until α is tuned, these values of it serve to compare epochs."""
    return (
        Search("rerank", "dp", dp_beam, k, 0.5),
        Search("rerank", "beam", 32, 32, 0.5),
        Search("in-beam", "beam", in_beam, in_beam, 0.5),
        Search("base", "beam", 8, 8, 0.0),
        Search("base", "dp", 16, 16, 0.0),
    )


CONTEXT_SEARCHES = PAPER_SEARCHES = _searches(16, 64, 8)
# Beside a transformer any search is cheap, and the network can pick from very long lists.
ENCODER_SEARCHES = _searches(256, 1024, 16)
