"""Subject-verb-object triples from raw text, through networkx."""

from collections.abc import Iterator

import networkx

from rcnnparse import Parser

TEXT = """
The old baker sold fresh bread. Maria wrote a long letter and signed the contract.
It rained all day. Our neighbours painted the fence.
"""


def dependents(graph: networkx.DiGraph, head: int, label: str) -> list[int]:
    return [word for _, word, found in graph.out_edges(head, data="label") if found == label]


def subjects(graph: networkx.DiGraph, verb: int) -> list[int]:
    """In "wrote and signed", the second verb shares the first one's subject."""
    own = dependents(graph, verb, "nsubj")
    ((head, _, label),) = graph.in_edges(verb, data="label")
    return subjects(graph, head) if not own and label == "conj" else own


def phrase(graph: networkx.DiGraph, head: int) -> str:
    words = sorted({head} | networkx.descendants(graph, head))
    return " ".join(graph.nodes[word]["form"] for word in words)


def triples(graph: networkx.DiGraph) -> Iterator[tuple[str, str, str]]:
    for verb, thing, label in graph.edges(data="label"):
        if label == "obj":
            for subject in subjects(graph, verb):
                yield phrase(graph, subject), graph.nodes[verb]["form"], phrase(graph, thing)


def main() -> None:
    for tree in Parser.load().parse_text(TEXT):
        for triple in triples(tree.to_networkx()):
            print(" | ".join(triple))


if __name__ == "__main__":
    main()
