from rcnnparse.arrays import Array
from rcnnparse.decoders.trees import TreeLists

class Dag:
    head: Array
    child: Array
    head_word: Array
    child_word: Array
    distance: Array
    level_sizes: list[int]
    arc_of: Array
    tree_of: Array
    tree_count: int
    def __init__(self, lists: TreeLists) -> None: ...
