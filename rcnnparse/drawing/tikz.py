"""A tree for LaTeX's `tikz-dependency` package."""

import re
from collections.abc import Sequence

_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%_{}"},
        # The package takes \& for the end of a cell, and a bracket after it for an option.
        "&": r"\symbol{38}",
        "[": "{[}",
        "]": "{]}",
        '"': r"\symbol{34}",  # babel makes it a command in many languages
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        **dict.fromkeys(map(chr, [*range(32), *range(127, 160), 0x2028, 0x2029]), " "),
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")  # "--" would be set as one dash


def to_tikz(
    tokens: Sequence[str], tags: Sequence[str], heads: Sequence[int], labels: Sequence[str]
) -> str:
    """One `dependency` environment, or nothing for an empty tree."""
    if not tokens:
        return ""
    rows = [tokens] if set(tags) == {"_"} else [tokens, tags]
    lines = [r"\begin{dependency}", r"  \begin{deptext}[column sep=0.8em]"]
    lines += ("    " + r" \& ".join(map(_as_text, row)) + r" \\" for row in rows)
    lines.append(r"  \end{deptext}")
    for word, (head, label) in enumerate(zip(heads, labels, strict=True), 1):
        arc = rf"\depedge{{{head}}}" if head else r"\deproot"
        lines.append(f"  {arc}{{{word}}}{{{'' if label == '_' else _as_text(label)}}}")
    return "\n".join([*lines, r"\end{dependency}", ""])


def _as_text(cell: str) -> str:
    return _LIGATURE.sub(r"\1{}", cell.translate(_ESCAPES))
