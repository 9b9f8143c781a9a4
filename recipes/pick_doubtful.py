"""Pick the sentences that a student is least sure of, for its teacher to parse.

    python recipes/pick_doubtful.py PARSED.conllu OUTPUT.conllu --words N

PARSED is the student's output, with --confidence. A teacher's tree teaches most where the student
would have gone wrong. OUTPUT keeps the text's order, and is for `parse --retag`.
"""

from pathlib import Path
from statistics import fmean
from typing import TextIO

import click

from rcnnparse import Tree, read_trees

LENGTHS = range(3, 41)  # words
# What is harder still is mostly no prose, and the teacher guesses too.
LEAST_CONFIDENCE, LEAST_LETTERS = 0.55, 0.6


def confidence_in(tree: Tree) -> float | None:
    """The mean over its words, or None if the sentence is not fit to teach."""
    if len(tree) not in LENGTHS or fmean(word.form.isalpha() for word in tree) < LEAST_LETTERS:
        return None
    confidence = fmean(word.confidence or 0 for word in tree)
    return confidence if confidence >= LEAST_CONFIDENCE else None


@click.command(help=__doc__)
@click.argument("parsed", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("output", type=click.File("w", encoding="utf-8"))
@click.option("--words", type=click.IntRange(1), required=True)
def main(parsed: Path, output: TextIO, words: int) -> None:
    rated = ((confidence_in(tree), n, len(tree)) for n, tree in enumerate(read_trees(parsed)))
    chosen = set()
    for _, number, length in sorted(each for each in rated if each[0] is not None):
        if words <= 0:
            break
        chosen.add(number)
        words -= length
    output.writelines(t.to_conllu() for n, t in enumerate(read_trees(parsed)) if n in chosen)


if __name__ == "__main__":
    main()
