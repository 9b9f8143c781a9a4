"""Score parsing from raw text: a treebank's paragraphs in, the official scorer's F1 out.

python bench/raw_text.py TREEBANK_FOLDER [--split dev|test] [--model M]
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from udtools import udeval

import rcnnparse

METRICS = ("Words", "Sentences", "UPOS", "UAS", "LAS")


def paragraphs(gold: Path) -> list[str]:
    """The treebank's paragraphs, each with its sentences joined by a space."""
    texts: list[list[str]] = []
    for sentence in rcnnparse.read(gold):
        if not texts or any(c.startswith(("# newpar", "# newdoc")) for c in sentence.comments):
            texts.append([])
        texts[-1] += (
            c.removeprefix("# text = ") for c in sentence.comments if c.startswith("# text = ")
        )
    return [" ".join(sentences) for sentences in texts]


def main() -> None:
    options = argparse.ArgumentParser(description="Score parsing from raw text with udeval.")
    options.add_argument("data", type=Path, help="a folder with dev.conllu and test.conllu")
    options.add_argument("--split", choices=("dev", "test"), default="dev")
    options.add_argument("--model", default="en")
    arguments = options.parse_args()

    gold = arguments.data / f"{arguments.split}.conllu"
    parser = rcnnparse.Parser.load(arguments.model)
    with tempfile.TemporaryDirectory() as folder:
        system = Path(folder, "system.conllu")
        rcnnparse.write(
            (tree for text in paragraphs(gold) for tree in parser.parse_text(text)), system
        )
        scores = udeval.evaluate(
            udeval.load_conllu_file(str(gold)), udeval.load_conllu_file(str(system))
        )
    for metric in METRICS:
        print(f"{metric:<10}{100 * scores[metric].f1:6.2f}")


if __name__ == "__main__":
    main()
