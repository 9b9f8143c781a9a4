"""Draw accuracy against speed again, from the REPORT that `python -m bench --json` wrote.

Gold tags get a panel of their own, since they make the task easier.
"""

import json
from pathlib import Path
from typing import Any

import click
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from .harness import Row
from .systems import PURE

_COLOURS = {
    "in-beam": "#0b6bcb",
    "rerank": "#d9650d",
    PURE: "#9a6700",
    "base": "#1a8a5a",
    "en-accurate": "#8547c6",
}
_PEER_COLOUR = "#57606a"
# Where a label goes, in points. The two network modes lie close together.
_ABOVE, _LOWER_RIGHT = (0, 9), (4, -10)
_UPPER_RIGHT, _UPPER_LEFT, _LOWER_LEFT = (6, 8), (-4, -1), (-5, -14)
_SIDES = {"rerank": (-4, 11), "in-beam": _UPPER_RIGHT, PURE: _LOWER_LEFT}
_TITLES = {"own": "Own tags", "gold": "Gold tags"}
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "axes.edgecolor": "#afb8c1",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.labelcolor": _PEER_COLOUR,
    "xtick.color": _PEER_COLOUR,
    "ytick.color": _PEER_COLOUR,
    "svg.hashsalt": "rcnnparse",  # the same figures give the same file
}


def draw(report: dict[str, Any], path: Path) -> None:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(9, 4.2), layout="constrained")
        panels = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
        for axes, tags in zip(panels, _TITLES, strict=True):
            _panel(axes, [run for run in report["runs"] if run["tags"] == tags])
            axes.set_title(_TITLES[tags], loc="left", fontweight="bold")
        panels[0].set_ylabel(f"LAS on en_ewt {report['split']}")
        figure.supxlabel(
            "Words per second on one thread (log scale). Gold tokens, punctuation counted.\n"
            f"{report['processor']}; kernels: ours {report['kernel']}, "
            f"spaCy's {report['blis_kernel']}.",
            fontsize=9,
            color=_PEER_COLOUR,
        )
        figure.savefig(path, dpi=150, metadata={"Date": None})


def _panel(axes: Axes, runs: list[Row]) -> None:
    for name in dict.fromkeys(run["system"] for run in runs):
        # A system's first run has its default settings; the others vary the beam, unpruned.
        default, *others = (run for run in runs if run["system"] == name)
        colour = _COLOURS.get(name, _PEER_COLOUR)
        marker = "o" if name in _COLOURS else "s"
        axes.plot(*_point(default), marker, color=colour, ms=10, mec="white", zorder=3)
        side = _SIDES.get(name, _ABOVE)
        _label(axes, name, default, side, color=colour, fontweight="bold")
        if others:
            curve = sorted(others, key=lambda run: run["beam"])
            axes.plot(*zip(*map(_point, curve), strict=True), "o-", color=colour, ms=4, lw=1.2)
            for run, side in ((curve[0], _LOWER_RIGHT), (curve[-1], _UPPER_LEFT)):
                _label(axes, f"beam {run['beam']}", run, side, color=colour, fontsize=8)
    axes.set_xscale("log")
    axes.margins(0.18, 0.12)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(lambda x, _: f"{x / 1000:g}k" if x >= 1000 else f"{x:g}")
    axes.grid(color="#eaeef2")
    axes.tick_params(length=0, pad=5)


def _label(axes: Axes, text: str, run: Row, side: tuple[int, int], **font: Any) -> None:
    align = "left" if side[0] > 0 else "right" if side[0] < 0 else "center"
    axes.annotate(text, _point(run), side, textcoords="offset points", ha=align, **font)


def _point(run: Row) -> tuple[float, float]:
    return run["words_per_second"], run["las"]


@click.command(help=__doc__)
@click.argument("report", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(report: Path, output: Path) -> None:
    draw(json.loads(report.read_text()), output)


if __name__ == "__main__":
    main()
