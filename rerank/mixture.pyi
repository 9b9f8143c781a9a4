from rcnnparse.decoders.trees import TreeLists
from rcnnparse.rerank.arrays import Array

EVIDENCE: int

def mixture(lists: TreeLists, alpha: float) -> Array: ...
def arc_evidence(
    chosen: TreeLists,
    candidates: TreeLists,
    scores: Array,
    beliefs: Array | None,
    tagged: Array,
) -> Array: ...
def confidence(evidence: Array, classes: Array, weights: Array) -> Array: ...
