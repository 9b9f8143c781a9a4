"""A corpus query by lemma: the objects of "take" in any of its forms, as they stand in the text."""

from rcnnparse import Parser

DOCUMENTS = {
    "diary": "We took the early train. It was late.",
    "recipe": "Take two eggs, and beat them well.",
    "report": "The council has taken no decision.",
    "letter": "She wrote a long letter.",
}


def main() -> None:
    parsed = Parser.load().parse_texts(DOCUMENTS.values())
    for name, trees in zip(DOCUMENTS, parsed, strict=True):
        for tree in trees:
            for word in tree:
                if word.label == "obj" and word.head and word.head.lemma == "take":
                    print(f"{name}: {word.phrase}")


if __name__ == "__main__":
    main()
