"""Draw a mix of genres from a folder of English text, for a teacher to parse.

    python recipes/sample_text.py TEXT_FOLDER OUTPUT.txt --words N

The folder holds the gzipped files named below, with one paragraph a line. The output is shuffled,
and a smaller sample is the start of a larger one.
"""

import gzip
import random
from pathlib import Path

import click

# Each source's share of the words while it lasts. The forums are closest to the treebank.
SHARES = {
    "en_forum": 30,
    "en_wikipedia": 15,
    "en_fiction": 15,
    "en_news_onestop": 9,
    "en_textbooks": 7,
    "en_gov_speeches": 6,
    "en_gov_handbook": 5,
    "en_wikipedia_gap": 5,
    "en_questions": 4,
    "en_news_ntrex": 3,
    "en_xquad": 1,
}


def mixed_paragraphs(folder: Path) -> list[str]:
    """All the paragraphs, in an order in which any start of the list has the shares."""
    rng = random.Random(0)
    timed = []
    for name, share in SHARES.items():
        with gzip.open(folder / f"{name}.txt.gz", "rt", encoding="utf-8") as file:
            paragraphs = list(dict.fromkeys(filter(None, map(str.strip, file))))
        rng.shuffle(paragraphs)
        words = 0
        for paragraph in paragraphs:
            words += len(paragraph.split())
            timed.append((words / share, paragraph))
    return [paragraph for _, paragraph in sorted(timed)]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--words", type=int, required=True, help="Counted at white space.")
def main(folder: Path, output: Path, words: int) -> None:
    with output.open("w", encoding="utf-8", newline="\n") as file:
        for paragraph in mixed_paragraphs(folder):
            if words <= 0:
                break
            words -= len(paragraph.split())
            print(paragraph, end="\n\n", file=file)


if __name__ == "__main__":
    main()
