"""A corpus query by lemma: the objects of "take" in any of its forms, as they stand in the text."""

from collections.abc import Iterator

import networkx

from rcnnparse import Parser, Tree

DOCUMENTS = {
    "diary": "We took the early train. It was late.",
    "recipe": "Take two eggs, and beat them well.",
    "report": "The council has taken no decision.",
    "letter": "She wrote a long letter.",
}


def objects(tree: Tree, lemma: str) -> Iterator[tuple[int, int]]:
    """Where each object of that verb starts and ends in the text."""
    graph = tree.to_networkx()
    for verb, thing, label in graph.edges(data="label"):
        if label == "obj" and graph.nodes[verb]["lemma"] == lemma:
            words = {thing} | networkx.descendants(graph, thing)
            yield graph.nodes[min(words)]["span"][0], graph.nodes[max(words)]["span"][1]


def main() -> None:
    parsed = Parser.load().parse_texts(DOCUMENTS.values())
    for (name, text), trees in zip(DOCUMENTS.items(), parsed, strict=True):
        for tree in trees:
            for start, end in objects(tree, "take"):
                print(f"{name}: {text[start:end]}")


if __name__ == "__main__":
    main()
