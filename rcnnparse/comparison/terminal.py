"""The figures as text for a terminal."""

from textwrap import fill

from rcnnparse.comparison import tables
from rcnnparse.comparison.tables import Figures, Table

_WIDTH = 100


def text_report(figures: Figures) -> str:
    """The verdict comes last, where it stays on the screen."""
    shown = [
        tables.runs(figures),
        tables.by_k(figures),
        tables.with_gold(figures),
        tables.confidence(figures),
        tables.errors(figures),
        tables.head_to_head(figures),
        tables.contrasts(figures, "in-beam"),
    ]
    if figures["guided"]:
        shown.append(tables.contrasts(figures, "guided"))
    verdict = (
        fill(line, _WIDTH, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        for line in figures["verdict"]["summary"]
    )
    opening = fill(
        tables.conditions(figures), _WIDTH, break_long_words=False, break_on_hyphens=False
    )
    warnings = (fill(f"Warning: {warning}", _WIDTH) for warning in figures["warnings"])
    return "\n\n".join(
        [opening, *map(_aligned, shown), *warnings, "\n".join(["Verdict", *verdict])]
    )


def _aligned(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in [table.header, ["-" * width for width in widths], *table.rows]
    ]
    return "\n".join([table.title, *lines, fill(table.note, _WIDTH)]).rstrip()
