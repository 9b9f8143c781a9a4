from collections.abc import Sequence

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.inventory import Inventory
from rcnnparse.parsing.analysis import Words
from rcnnparse.parsing.request import Request
from rcnnparse.rerank.arrays import Array
from rcnnparse.tree import Tree

def build_trees(
    inventory: Inventory,
    requests: Sequence[Request],
    written: TreeLists,
    classes: Array,
    scores: Array,
    has_network: bool,
    chances: Array | None,
    words: Words,
    own_words: dict[int, Words],
) -> list[list[Tree]]: ...
