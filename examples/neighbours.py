"""A phrase's nearest neighbours in a parsed corpus, as in Socher, Manning and Ng (2010)."""

from collections.abc import Iterator

import numpy as np

from rcnnparse import Parser, Tree

CORPUS = """
The ferry left on Monday morning. A spokesman declined to discuss the plan.
Shares in the bakery rose 12 percent. My sister adopted a small brown dog.
The mayor refused to name the bidders. We met them on Friday evening.
He bought a large red truck. Sales of umbrellas fell 3 percent.
They keep their bicycles in the old barn. The children hid under the kitchen table.
She promised to read the report. The museum closes in early October.
"""
QUERY_HEADS = {"morning", "discuss", "dog"}
NEIGHBOURS = 3


def phrases(parser: Parser, tree: Tree) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each subtree of more than one word: its head word, its text and its vector."""
    for word, vector in zip(tree, parser.embed(tree), strict=True):
        if word.children:
            yield word.form, word.phrase, vector


def main() -> None:
    parser = Parser.load()
    found = [phrase for tree in parser.parse_text(CORPUS) for phrase in phrases(parser, tree)]
    heads, texts, rows = zip(*found, strict=True)
    # Max-pooled vectors all lean one way; centring leaves what tells them apart.
    vectors = np.array(rows) - np.mean(rows, axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for head, text, vector in zip(heads, texts, vectors, strict=True):
        if head in QUERY_HEADS:
            cosines = vectors @ vector
            print(text)
            for index in np.argsort(-cosines)[1 : NEIGHBOURS + 1]:
                print(f"  {cosines[index]:5.2f}  {texts[index]}")


if __name__ == "__main__":
    main()
