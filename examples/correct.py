"""The correction loop: ask about the least confident arc, fix it, and re-parse the rest."""

from rcnnparse import Parser, Tree

TOKENS = ["She", "saw", "the", "man", "on", "the", "hill", "with", "a", "telescope", "."]
# Stands in for a person at the keyboard, who knows that the telescope stands on the hill.
INTENDED = (2, 0, 4, 2, 7, 7, 4, 10, 10, 7, 2)


def least_confident(tree: Tree, settled: dict[int, int]) -> tuple[float, int]:
    """The lowest confidence among the words not yet asked about, and its word."""
    chances = enumerate(tree.confidence or (), 1)
    return min((chance, word) for word, chance in chances if word not in settled)


def main() -> None:
    parser = Parser.load()
    names = ["<root>", *TOKENS]
    settled: dict[int, int] = {}
    tree = parser.parse(TOKENS)
    while tree.heads != INTENDED:
        chance, word = least_confident(tree, settled)
        guess, answer = tree.heads[word - 1], INTENDED[word - 1]
        verdict = "yes" if guess == answer else f"no, on {names[answer]!r}"
        print(f"Does {names[word]!r} depend on {names[guess]!r} ({chance:.0%} sure)? {verdict}")
        settled[word] = answer
        tree = parser.parse(TOKENS, arcs=settled)
    print(f"Right after asking about {len(settled)} of {len(TOKENS)} words:\n")
    print(tree.to_conllu(), end="")


if __name__ == "__main__":
    main()
