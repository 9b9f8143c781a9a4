"""Keeps a sentence's enhanced graph (DEPS) in step with its corrected tree.

The rules make a graph of the tree before a change and of the tree after it. Only what differs
between those two changes in the file's graph, so that what people put there stays.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rcnnparse.review.editing import misc
from rcnnparse.review.fields import Draft, Numbers, heads_of, path_up
from rcnnparse.sentence import EmptyNode, Sentence
from rcnnparse.ud.enhanced.deps import deps_cell, edges_in
from rcnnparse.ud.enhanced.markers import Markers
from rcnnparse.ud.enhanced.rules import enhanced_graph

Pair = tuple[str, str]  # the ids of a head and its dependent
Graph = dict[Pair, list[str]]  # with their labels


def renumbered(sentence: Sentence, numbers: Numbers, earlier: Sequence[EmptyNode]) -> Sentence:
    """With the words' new numbers in its graph and MISC, less what names a word that has none.

    An empty node goes with its first dependent. `earlier` ones hold their ids already.
    """
    ids = {str(old): str(new) for old, new in numbers.items()}
    taken, nodes = Counter(node.after for node in earlier), []
    start = min(new for old, new in numbers.items() if old) - 1
    for node in sentence.empty_nodes:
        below = (w for w, cell in enumerate(sentence.deps, 1) if node.id in dict(edges_in(cell)))
        if next(below, node.after or 1) in numbers:
            after = max([start, *(new for old, new in numbers.items() if old <= node.after)])
            taken[after] += 1
            ids[node.id] = f"{after}.{taken[after]}"
            nodes.append(node)

    def cell_of(cell: str) -> str:
        return deps_cell((ids[head], label) for head, label in edges_in(cell) if head in ids)

    def moved(node: EmptyNode) -> EmptyNode:
        cell = misc.renumbered(node.misc, numbers)
        return node._replace(id=ids[node.id], deps=cell_of(node.deps), misc=cell)

    return replace(
        sentence,
        deps=tuple(map(cell_of, sentence.deps)),
        misc=tuple(misc.renumbered(cell, numbers) for cell in sentence.misc),
        empty_nodes=tuple(map(moved, nodes)),
    )


def mended(draft: Draft, markers: Markers) -> Sentence:
    """The draft has the new tree, and the old graph under the new numbers."""
    after = draft.sentence
    graph: Graph = defaultdict(list)
    for node, cell in [*enumerate(after.deps, 1), *((n.id, n.deps) for n in after.empty_nodes)]:
        for head, label in edges_in(cell):
            if head != str(node) and label not in graph[head, str(node)]:
                graph[head, str(node)].append(label)
    old_heads, old_labels, old = _carried(draft, markers)
    new = _by_rule(after, markers)

    # An edge that no rule explains still rests on the arcs between its two words.
    arcs = zip(old_heads, old_labels, heads_of(after), after.label_cells, strict=True)
    moved = {word for word, arc in enumerate(arcs, 1) if arc[:2] != arc[2:]}
    for pair in [pair for pair in graph if pair not in old and "." not in "".join(pair)]:
        ends = [{*path_up(old_heads, int(end))} for end in pair]
        if moved & (ends[0] ^ ends[1]):
            del graph[pair]

    gaps = _gaps(graph, old_heads)
    old, new = (_through_gaps(edges, gaps, graph) for edges in (old, new))
    for pair in old.keys() - new.keys():
        graph.pop(pair, None)
    for pair, label in new.items():
        if label != old.get(pair) and (pair in graph or pair not in old):
            graph[pair] = [_writable(label)]
    _connect(graph, after)
    return _with_graph(after, graph)


def _by_rule(sentence: Sentence, markers: Markers) -> dict[Pair, str]:
    edges = enumerate(enhanced_graph(sentence, markers), 1)
    return {(str(head), str(word)): label for word, own in edges for head, label in own}


def _carried(draft: Draft, markers: Markers) -> tuple[list[int], list[str], dict[Pair, str]]:
    """The old heads, the old labels, and the rules' graph of them, under the new numbers."""
    heads, labels, edges = [0] * len(draft.sentence), ["_"] * len(draft.sentence), {}
    for sentence, new in draft.origins:
        old_heads = heads_of(sentence)
        # Of two words that became one, the upper comes last and so gives the arc.
        for old in sorted(filter(None, new), key=lambda word: -len(path_up(old_heads, word))):
            word, head = new[old], new.get(old_heads[old - 1])
            if head is not None and head != word:
                heads[word - 1], labels[word - 1] = head, sentence.label_cells[old - 1]
        for (above, below), label in _by_rule(sentence, markers).items():
            if int(above) in new and int(below) in new:
                edges[str(new[int(above)]), str(new[int(below)])] = label
    return heads, labels, edges


def _gaps(graph: Graph, heads: Sequence[int]) -> dict[str, str]:
    """The words that stand in the tree for an empty node, each with its node."""
    found: dict[str, str] = {}
    for node, word in graph:
        if "." in node and "." not in word and node not in found.values():
            head = str(heads[int(word) - 1])
            if (node, head) not in graph and (head, word) not in graph:
                found[word] = node
    return found


def _through_gaps(edges: dict[Pair, str], gaps: dict[str, str], graph: Graph) -> dict[Pair, str]:
    """The rules know no empty nodes, and give their edges to the words that stand for them."""
    placed = {}
    for (head, word), label in edges.items():
        word = gaps.get(word, word)
        placed[gaps[head] if (gaps.get(head), word) in graph else head, word] = label
    return placed


def _writable(label: str) -> str:
    """No graph of a file that has empty nodes may hold `orphan`."""
    return "dep" if label.partition(":")[0] == "orphan" else label


def _connect(graph: Graph, sentence: Sentence) -> None:
    """Gives each node that the root does not reach its edge of the tree."""
    heads, reached = heads_of(sentence), set[str]()
    below: dict[str, list[str]] = defaultdict(list)
    for head, node in graph:
        below[head].append(node)

    def reach(*waiting: str) -> None:
        while waiting := tuple({*waiting} - reached):
            reached.update(waiting)
            waiting = tuple(node for head in waiting for node in below[head])

    reach("0")
    words = sorted(range(1, len(heads) + 1), key=lambda word: len(path_up(heads, word)))
    edges = [(str(heads[w - 1]), str(w), _writable(sentence.label_cells[w - 1])) for w in words]
    edges += [(str(words[0]), node.id, "dep") for node in sentence.empty_nodes]
    for head, node, label in edges:
        if node not in reached:
            graph[head, node] = [label]
            reach(node)


def _with_graph(sentence: Sentence, graph: Graph) -> Sentence:
    edges: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for (head, node), labels in graph.items():
        edges[node] += ((head, label) for label in labels)

    def in_order(own: Iterable[tuple[str, str]]) -> str:
        return deps_cell(sorted(own, key=lambda edge: ([*map(int, edge[0].split("."))], edge[1])))

    return replace(
        sentence,
        deps=tuple(in_order(edges[str(word)]) for word in range(1, len(sentence) + 1)),
        empty_nodes=tuple(n._replace(deps=in_order(edges[n.id])) for n in sentence.empty_nodes),
    )
