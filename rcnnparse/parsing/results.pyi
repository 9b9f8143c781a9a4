from rcnnparse.arrays import Array
from rcnnparse.enhanced.markers import Markers
from rcnnparse.model.inventory import Inventory
from rcnnparse.parsing.draft import Draft
from rcnnparse.sentence import COLUMN_OF as COLUMN_OF
from rcnnparse.tree import Tree

def build_trees(
    inventory: Inventory, markers: Markers, language: str | None, draft: Draft, scores: Array
) -> list[Tree]: ...
