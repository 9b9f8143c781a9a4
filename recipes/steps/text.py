"""Draws a mix of genres from files of text, for a teacher to parse or a model to replay.

A file is gzipped, with one paragraph a line. A smaller sample is the start of a larger one, so
a recipe that asks for more words labels only those.
"""

import gzip
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rcnnparse.personal import is_personal
from recipes.manifest import check_digest

PIECE_WORDS = 100_000  # that a teacher parses in one task, and so that a stopped run can lose
LONGEST_SHIPPED = 80  # words of a paragraph, so that a small sample has many


def write_sample(shares: Mapping[Path, float], words: int, outputs: Sequence[Path]) -> None:
    """So many words, counted at white space, in pieces that can be parsed one by one."""
    pieces: list[list[str]] = [[] for _ in outputs]
    count = 0
    for paragraph in _drawn(shares, words, lambda _: True):
        pieces[count // PIECE_WORDS].append(paragraph)
        count += len(paragraph.split())
    for piece, output in zip(pieces, outputs, strict=True):
        output.write_bytes("".join(piece).encode())


def write_shipped_sample(shares: Mapping[Path, float], words: int, output: Path) -> None:
    def may_ship(words: list[str]) -> bool:
        return len(words) <= LONGEST_SHIPPED and not any("@" in w or is_personal(w) for w in words)

    output.write_bytes(gzip.compress("".join(_drawn(shares, words, may_ship)).encode(), mtime=0))


def _drawn(
    shares: Mapping[Path, float], words: int, is_wanted: Callable[[list[str]], bool]
) -> list[str]:
    """In an order in which each file has its share of any start of the list, while it lasts."""
    rng, timed = random.Random(0), []
    for path, share in shares.items():
        check_digest("texts", path.name.partition(".")[0], path.read_bytes())
        with gzip.open(path, "rt", encoding="utf-8") as file:
            paragraphs = list(dict.fromkeys(filter(None, map(str.strip, file))))
        rng.shuffle(paragraphs)
        count = 0
        for paragraph in paragraphs:
            if is_wanted(own := paragraph.split()):
                count += len(own)
                timed.append((count / share, paragraph))
    chosen = []
    for _, paragraph in sorted(timed):
        if words <= 0:
            break
        words -= len(paragraph.split())
        chosen.append(paragraph + "\n\n")
    return chosen
