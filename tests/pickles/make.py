"""Made the pickles in this folder with release 0.1.0, and stays as the record of what they hold.

Run from the tests folder: python -m pickles.make
"""

import pickle
from pathlib import Path

from rcnnparse import InputError, ModelError, Parser, evaluate, read

FOLDER = Path(__file__).parent


def main():
    parser = Parser.load("models/paper-1.safetensors", mode="in-beam", beam=4)
    sentences = list(read("inputs/clean.conllu"))
    trees = list(parser.parse_many(sentence.tokens for sentence in sentences))
    sourced = Parser.load().parse(sentences[1])
    objects = {
        "bundled_parser": Parser.load(mode="base", beam=2),
        "file_parser": parser,
        "sentences": sentences,
        "trees": trees,
        "sourced_tree": sourced,
        "sourced_conllu": sourced.to_conllu(),
        "scores": evaluate(sentences, trees),
        "errors": [InputError("a.conllu:3: empty FORM"), ModelError("m: damaged")],
    }
    (FOLDER / "0.1.0.pickle").write_bytes(pickle.dumps(objects))


if __name__ == "__main__":
    main()
