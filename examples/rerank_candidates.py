"""Re-rank another parser's candidates: `score` labels any tree and puts it on one scale."""

from rcnnparse import Parser

TOKENS = ["The", "chef", "served", "the", "soup", "to", "the", "guests", "."]
CANDIDATES = {
    "the chef is the root": [2, 0, 2, 5, 3, 8, 8, 3, 2],
    "soup to the guests": [2, 3, 0, 5, 3, 8, 8, 5, 3],
    "served to the guests": [2, 3, 0, 5, 3, 8, 8, 3, 3],
    "a chain": [0, 1, 2, 3, 4, 5, 6, 7, 8],
}


def main() -> None:
    parser = Parser.load()
    trees = {name: parser.score(TOKENS, heads) for name, heads in CANDIDATES.items()}
    for name, tree in sorted(trees.items(), key=lambda item: -item[1].score):
        print(f"{tree.score:8.2f}  {name}")


if __name__ == "__main__":
    main()
