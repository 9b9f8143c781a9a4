from rcnnparse.decoders.trees import TreeLists
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.context_unit import ContextScorer
from rcnnparse.rerank.layout import RowLayout

class LabelClassifier:
    def __init__(self, layout: RowLayout, weights: Array, bias: Array) -> None: ...
    def label(self, scorer: ContextScorer, lists: TreeLists) -> tuple[Array, Array]: ...
