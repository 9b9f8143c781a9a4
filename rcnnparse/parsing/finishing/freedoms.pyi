from rcnnparse.arrays import Array
from rcnnparse.parsing.finishing.draft import Draft
from rcnnparse.ud.grammar import Grammar

def add_freedoms(
    marks: Array, faults: Array, draft: Draft, tree: int, grammar: Grammar
) -> None: ...
