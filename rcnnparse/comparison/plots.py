"""The report's plots, as SVG to put inside a page."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from rcnnparse.comparison.paper import CURVES
from rcnnparse.comparison.tables import Figures, by_kind, kind_of_run, printable

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {"base": "#7a828c", "rerank": "#0072b2", "guided": "#009e73", "in-beam": "#d55e00"}
_CURVE_COLOURS = dict(zip(CURVES, ("#009e73", "#cc79a7", "#e69f00", "#0072b2"), strict=True))
_STYLE = {
    "svg.fonttype": "none",  # text stays text, in the reader's fonts
    "svg.hashsalt": "rcnnparse",
    "text.parse_math": False,  # PRP$ is a tag
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa2ab",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ebee",
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.columnspacing": 1.2,
}


def draw_plots(figures: Figures) -> dict[str, str]:
    """Each plot by its name."""
    plots: dict[str, Callable[[Axes, Figures], None]] = {
        "width": _against_width,
        "speed": _against_speed,
        "sentence-length": partial(_by_length, of="sentence"),
        "arc-length": partial(_by_length, of="arc"),
        "reliability": _reliability,
        "oracles": partial(_against_k, curves=list(CURVES)),
        "rerankers": partial(_against_k, curves=["network", "mixture"]),
        "tags": _by_tag,
        "alpha": _against_alpha,
    }
    drawn = {}
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        for name, plot in plots.items():
            figure = Figure(figsize=(5.2, 3.7), layout="constrained")
            plot(figure.add_subplot(), figures)
            _, labels = figure.axes[0].get_legend_handles_labels()
            is_wide = max(map(len, labels)) > 17
            figure.legend(loc="outside upper center", ncols=2 if is_wide else 3)
            drawn[name] = _inline(figure, name)
    return drawn


def _inline(figure: Figure, name: str) -> str:
    """Without the XML prologue, and with ids that no other plot has."""
    file = io.StringIO()
    figure.savefig(
        file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    svg = file.getvalue()
    prefixed = partial(re.compile(r' id="|href="#|url\(#').sub, rf"\g<0>{name}-")
    return re.sub("<[^>]+>", lambda tag: prefixed(tag[0]), svg[svg.index("<svg") :])


def _column(rows: Sequence[dict[str, Any]], key: str) -> list[Any]:
    return [row[key] for row in rows]


def _run_curves(axes: Axes, figures: Figures, key: str) -> None:
    """A curve for each mode and decoder, through its longest list at each width."""
    curves: dict[tuple[str, str], dict[int, dict[str, Any]]] = {}
    for run in figures["runs"]:
        if run["threshold"] is None:
            curves.setdefault((kind_of_run(run), run["decoder"]), {})[run["beam"]] = run
    for (mode, decoder), by_beam in curves.items():
        runs = list(by_beam.values())
        axes.plot(
            _column(runs, key),
            _column(runs, "uas"),
            "s--" if decoder == "dp" else "o-",
            color=_COLOURS[mode],
            label=mode if mode == "in-beam" else f"{mode}/{decoder}",
        )
    pruned = [run for run in figures["runs"] if run["threshold"] is not None]
    for run in pruned:
        axes.plot(run[key], run["uas"], "*", ms=11, color=_COLOURS[kind_of_run(run)])
    if pruned:
        axes.plot([], [], "*", ms=9, color="#444c56", label="pruned default")
    axes.set(xscale="log", ylabel="UAS")


def _tick_at(axes: Axes, values: Sequence[int]) -> None:
    axes.set_xticks(values, list(map(str, values)))
    axes.minorticks_off()


def _against_width(axes: Axes, figures: Figures) -> None:
    _run_curves(axes, figures, "beam")
    _tick_at(axes, sorted(set(_column(figures["runs"], "beam"))))
    axes.set_xlabel("beam width")


def _against_speed(axes: Axes, figures: Figures) -> None:
    _run_curves(axes, figures, "words_per_second")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high > 30 * low else (1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("words per second")


def _by_length(axes: Axes, figures: Figures, of: str) -> None:
    rows = figures[f"by_{of}_length"]
    for kind, found in by_kind(figures).items():
        axes.plot(_column(rows, kind), "o-", color=_COLOURS[kind], label=found["run"])
    axes.set_xticks(range(len(rows)), _column(rows, "group"))
    axes.set(xlabel=f"{of} length in words", ylabel="UAS")


def _reliability(axes: Axes, figures: Figures) -> None:
    axes.plot([0, 1], [0, 1], ":", color="#444c56", linewidth=1)
    for mode, found in by_kind(figures).items():
        points = [_column(found["bins"], key) for key in ("confidence", "right")]
        axes.plot(*points, color=_COLOURS[mode], label=found["run"])
        areas = [6 + 200 * (n / figures["words"]) ** 0.5 for n in _column(found["bins"], "words")]
        axes.scatter(points[0], points[1], areas, color=_COLOURS[mode], alpha=0.6, linewidths=0)
    axes.set(xlabel="confidence", ylabel="share of heads that are right")


def _against_k(axes: Axes, figures: Figures, curves: Sequence[str]) -> None:
    rows = figures["paper"]["by_k"]
    sizes = _column(rows, "k")
    for curve in curves:
        colour, label = _CURVE_COLOURS[curve], CURVES[curve]
        axes.plot(sizes, _column(rows, curve), "o-", color=colour, label=label)
    axes.axhline(figures["paper"]["base"], ls="--", color=_COLOURS["base"], label="base parser")
    axes.set(xscale="log", xlabel="k", ylabel="UAS")
    _tick_at(axes, [k for k in sizes if k.bit_count() == 1])


def _by_tag(axes: Axes, figures: Figures) -> None:
    rows = figures["paper"]["by_tag"][::-1]
    places = range(len(rows))
    base, reranked = _column(rows, "base"), _column(rows, "reranked")
    axes.hlines(places, base, reranked, color="#c4cad1")
    axes.plot(base, places, "o", ms=6, color=_COLOURS["base"], label="base parser")
    axes.plot(reranked, places, "o", ms=6, color=_COLOURS["rerank"], label="re-ranked")
    axes.set_yticks(places, [printable(tag[:16]) for tag in _column(rows, "tag")])
    axes.set_xlabel("UAS of the words with this tag")


def _against_alpha(axes: Axes, figures: Figures) -> None:
    # The curves are of unpruned searches, since a threshold suits one α only.
    names = {"rerank": figures["paper"]["run"], "in-beam": figures["modes"]["in-beam"]["run"]}
    for mode, rows in figures["paper"]["by_alpha"].items():
        uas, label = {row["alpha"]: row["uas"] for row in rows}, names[mode].removesuffix(" pruned")
        axes.plot(list(uas), list(uas.values()), ".-", color=_COLOURS[mode], label=label)
        used = next(run["alpha"] for run in figures["runs"] if run["name"] == names[mode])
        axes.plot(used, uas[used], "o", ms=10, color=_COLOURS[mode], fillstyle="none")
    axes.set(xlabel="α, the network's weight in the mixture", ylabel="UAS")
