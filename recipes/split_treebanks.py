"""Parts treebanks that have been joined in one file, so that each keeps its own conventions.

    python recipes/split_treebanks.py JOINED FIRST SECOND

JOINED has CODE/train.conllu and CODE/dev.conllu. A file's PUD sentences, and Russian ones that are
not GSD's, are told by their ids and go to SECOND. FIRST gets the others, and the dev sets.
"""

import re
from pathlib import Path

import click

_PUD = "pud", re.compile(r"^# sent_id = [nw]\d{8}$", re.M)
_OTHERS = {"ru": ("taiga", re.compile(r"^# sent_id = (?!dev-s)", re.M))}
_RENAMED = {"pl": ("obl:cmpr", "obl:cmp")}  # the validator knows only the new name
_FOLDER = click.Path(file_okay=False, path_type=Path)


def save(sentences: list[str], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(sentence + "\n\n" for sentence in sentences), encoding="utf-8")


@click.command(help=__doc__)
@click.argument("joined", type=_FOLDER)
@click.argument("first", type=_FOLDER)
@click.argument("second", type=_FOLDER)
def main(joined: Path, first: Path, second: Path) -> None:
    for path in [*joined.glob("*/train.conllu"), *joined.glob("*/dev.conllu")]:
        code = path.parent.name
        name, pattern = _OTHERS.get(code, _PUD)
        text = path.read_text(encoding="utf-8").replace(*_RENAMED.get(code, ("", "")))
        sentences = text.strip("\n").split("\n\n")
        own = [each for each in sentences if not pattern.search(each)] or sentences
        save(own, first / code / path.name)
        if len(own) < len(sentences) and path.stem == "train":
            save(list(filter(pattern.search, sentences)), second / f"{code}_{name}" / path.name)


if __name__ == "__main__":
    main()
