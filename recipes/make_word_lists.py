"""Lists common words for the tokenizers of languages whose words have no spaces between them.

    python recipes/make_word_lists.py FOLDER

It needs `pip install wordfreq`, whose lists are CC BY-SA 4.0.
"""

from itertools import chain, islice
from pathlib import Path

import click
import wordfreq

LANGUAGES = "he", "ja", "zh"
WORDS = 20_000


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for code in LANGUAGES:
        ranked = chain.from_iterable(wordfreq.get_frequency_list(code))
        words = (word for word in ranked if len(word) > 1 and word.isalpha() and not word.isascii())
        (folder / f"{code}.words.txt").write_text("\n".join(islice(words, WORDS)), "utf-8")


if __name__ == "__main__":
    main()
