"""The share of our sentences that UD's validator rejects at level 5, and its reasons.

FILE is CoNLL-U, of which the parser sees only the tokens and their spacing, or else raw text.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import click

from rcnnparse import read

from .harness import (
    benchmark,
    file_argument,
    model_option,
    parse_file,
    print_table,
    sentence_blocks,
)

# As in "[Line 3 Sent 1]: [L3 SYNTAX rel-upos-punct] ...".
_ERROR = re.compile(r"^\[Line (\d+)[^\]]*\]: \[L\d \w+ ([^\]]+)\]", re.M)


@click.command(help=__doc__)
@file_argument
@model_option
@click.option("--lang", default="en", show_default=True, help="The validator's language.")
@click.option("--text", is_flag=True, help="FILE is raw text.")
@benchmark
def main(file: Path, model: str, lang: str, text: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bare, parsed = Path(folder, "bare.conllu"), Path(folder, "parsed.conllu")
        if text:
            parse_file(file, parsed, "--model", model, "--text")
        else:
            bare.write_text("".join(map(tokens_only, sentence_blocks(file))), encoding="utf-8")
            parse_file(bare, parsed, "--model", model)
        rejected, total = rejections(parsed, lang), sum(1 for _ in read(parsed))
    reasons = Counter(reason for reasons in rejected.values() for reason in reasons)
    print_table(
        f"{len(rejected):,} of {total:,} sentences are rejected: {len(rejected) / total:.2%}.",
        ["Reason", "Sentences"],
        ([reason, f"{count:,}"] for reason, count in reasons.most_common()),
    )


def tokens_only(block: str) -> str:
    """A sentence with its ID, text, tokens and spacing, and nothing else."""
    lines = []
    for line in block.strip("\n").split("\n"):
        cells = line.split("\t")
        if line.startswith(("# sent_id", "# text ")):
            lines.append(line)
        elif not line.startswith("#") and "." not in cells[0]:  # an empty node is annotation
            spacing = "SpaceAfter=No" if "SpaceAfter=No" in cells[-1].split("|") else "_"
            lines.append("\t".join([*cells[:2], *["_"] * 7, spacing]))
    return "\n".join(lines) + "\n\n"


def rejections(path: Path, lang: str) -> dict[int, set[str]]:
    """The names of the failed tests, by the sentence's position from 0."""
    options = "--lang", lang, "--level", "5", "--max-err", "0", "--no-warnings"
    result = subprocess.run(
        [sys.executable, "-m", "udtools.cli", *options, str(path)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    blocks = sentence_blocks(path)
    sentence_of_line = [n for n, block in enumerate(blocks) for _ in range(block.count("\n"))]
    rejected = defaultdict(set)
    for line, reason in _ERROR.findall(result.stdout):
        rejected[sentence_of_line[int(line) - 1]].add(reason)
    if result.returncode and not rejected:
        raise click.ClickException(f"the validator failed, and named no line:\n{result.stdout}")
    return dict(rejected)


if __name__ == "__main__":
    main()
