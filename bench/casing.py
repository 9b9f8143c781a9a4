"""What a model loses on the treebank FILE when every word is put in one letter case."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from rcnnparse import Parser, Tree, evaluate, read
from rcnnparse.sentence import Sentence

from .harness import benchmark, file_argument, model_option, print_table

CASES: dict[str, Callable[[str], str]] = {
    "As written": str,
    "Title": str.capitalize,
    "UPPER": str.upper,
    "lower": str.lower,
}


@click.command(help=__doc__)
@file_argument
@model_option
@benchmark
def main(file: Path, model: str) -> None:
    gold, parser = list(read(file)), Parser.load(model)
    scores = {name: _las(parser, gold, recase) for name, recase in CASES.items()}
    print_table(
        "Gold tokens, own tags, punctuation counted:",
        ["Case", "LAS", "Lost"],
        ([name, f"{las:.2f}", f"{scores['As written'] - las:.2f}"] for name, las in scores.items()),
    )


def _las(parser: Parser, gold: Sequence[Sentence], recase: Callable[[str], str]) -> float:
    parsed = parser.parse_many(list(map(recase, sentence.tokens)) for sentence in gold)
    # `evaluate` wants the gold spelling.
    trees = (
        Tree(Sentence.from_words(sentence.tokens, heads=tree.heads, labels=tree.labels))
        for sentence, tree in zip(gold, parsed, strict=True)
    )
    return evaluate(gold, trees).las or 0.0


if __name__ == "__main__":
    main()
