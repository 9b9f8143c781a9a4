"""What training tells the user on standard error."""

import sys

from tqdm import tqdm


def note(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
