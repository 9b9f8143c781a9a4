"""Draw a mix of genres from a folder of text, for a teacher to parse or a model to rehearse.

    python recipes/sample_text.py LANGUAGE TEXT_FOLDER OUTPUT.txt[.gz] --words N

The folder holds the gzipped files named below, with one paragraph a line. The output is shuffled,
and a smaller sample is the start of a larger one.
"""

import gzip
import random
from pathlib import Path

import click

from rcnnparse.personal import is_personal

# Each source's share of the words while it lasts. The forums are closest to the English treebank.
SHARES = {
    "en": {
        "forum": 23, "fiction": 13, "dialogue": 11, "instructions": 10, "wikipedia": 9,
        "news_onestop": 8, "textbooks": 5, "questions": 4, "gov_speeches": 4, "gov_handbook": 4,
        "headlines": 4, "wikipedia_gap": 3, "news_ntrex": 2, "xquad": 1,
    },
    "pt": {
        "wikipedia_sentences": 30, "fiction_brazil": 17, "fiction_portugal": 17, "news_ntrex": 15,
        "everyday": 10, "questions": 5, "wikipedia": 4, "guides": 2,
    },
    "ko": {
        "wikipedia": 26, "wikinews": 15, "klue": 15, "book_reviews": 14, "everyday": 13,
        "movie_reviews": 12, "news_ntrex": 5,
    },
}  # fmt: skip
# What private people wrote about their lives is not passed on.
UNPUBLISHED = ("reviews", "klue")
LONGEST_PUBLISHED = 80  # words of a paragraph, so that a small sample has many


def mixed_paragraphs(language: str, folder: Path, published: bool) -> list[str]:
    """All the paragraphs, in an order in which any start of the list has the shares."""
    rng = random.Random(0)
    timed = []
    for name, share in SHARES[language].items():
        if published and name.endswith(UNPUBLISHED):
            continue
        with gzip.open(folder / f"{language}_{name}.txt.gz", "rt", encoding="utf-8") as file:
            paragraphs = list(dict.fromkeys(filter(None, map(str.strip, file))))
        rng.shuffle(paragraphs)
        count = 0
        for paragraph in paragraphs:
            words = paragraph.split()
            if not published or not (
                len(words) > LONGEST_PUBLISHED or "@" in paragraph or any(map(is_personal, words))
            ):
                count += len(words)
                timed.append((count / share, paragraph))
    return [paragraph for _, paragraph in sorted(timed)]


@click.command(help=__doc__)
@click.argument("language", type=click.Choice(list(SHARES)))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--words", type=int, required=True, help="Counted at white space.")
@click.option("--published", is_flag=True, help="For a sample that goes with a bundled model.")
def main(language: str, folder: Path, output: Path, words: int, published: bool) -> None:
    chosen = []
    for paragraph in mixed_paragraphs(language, folder, published):
        if words <= 0:
            break
        words -= len(paragraph.split())
        chosen.append(paragraph + "\n\n")
    data = "".join(chosen).encode()
    output.write_bytes(gzip.compress(data, mtime=0) if output.suffix == ".gz" else data)


if __name__ == "__main__":
    main()
