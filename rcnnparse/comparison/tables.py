"""The tables that the terminal and the report share, as plain text cells."""

from typing import Any, NamedTuple

from rcnnparse.comparison.paper import CURVES
from rcnnparse.comparison.plan import KINDS
from rcnnparse.comparison.verdict import interval

Figures = dict[str, Any]  # what `compare` returns

DEFAULT_MARK, TIE_MARK = "*", "~"
_TAGS = {"gold": "gold tags", "predicted": "predicted tags", "mixed": "gold tags where given"}


class Table(NamedTuple):
    """The first column names the rows; the others hold numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def printable(text: str) -> str:
    """The user's text without what would steer a terminal or break a page."""
    return "".join(char if char.isprintable() else "\ufffd" for char in text)


def kind_of_run(run: dict[str, Any]) -> str:
    return "guided" if run["guided"] else run["mode"]


def by_kind(figures: Figures) -> dict[str, dict[str, Any]]:
    """The diagnosis of each kind's default run."""
    found = figures["modes"] | {"guided": figures["guided"]}
    return {kind: found[kind] for kind in KINDS if found[kind]}


def conditions(figures: Figures) -> str:
    return printable(
        f"{figures['gold']}: {figures['sentences']:,} sentences, {figures['words']:,} scored "
        f"words; gold tokens, {_TAGS[figures['tags']]}, punctuation "
        f"{'counted' if figures['punct'] else 'left out'}. Model {figures['model']} "
        f"({figures['network']} network) on {figures['device']}, with alpha "
        + (f"tuned on {figures['dev']}." if figures["dev"] else "as stored in it.")
    )


def runs(figures: Figures) -> Table:
    rows = [
        [
            kind_of_run(run) + f" {DEFAULT_MARK}" * run["default"],
            *(str(run[key]) for key in ("decoder", "beam", "k")),
            "-" if run["mode"] == "base" else f"{run['alpha']:g}",
            "-" if run["threshold"] is None else f"{run['threshold']:g}",
            *(_score(run[key]) for key in ("uas", "las", "exact", "oracle")),
            f"{run['words_per_second']:,.0f}",
        ]
        for run in figures["runs"]
    ]
    settings = ["mode", "decoder", "beam", "k", "alpha", "pruning"]
    note = (
        f"{DEFAULT_MARK} the stored settings. rerank is pure re-ranking; guided lets the decoder "
        "see the encoder's scores. The oracle is the UAS of the best tree in each list. "
        "Speed is on one thread, without reading and writing files."
    )
    return Table("Runs", [*settings, "UAS", "LAS", "exact", "oracle", "words/s"], rows, note)


def contrasts(figures: Figures, mode: str) -> Table:
    """`mode` against each pure re-ranking run."""
    by_width, by_time = (
        {each["against"]: each for each in figures["verdict"][key] if each["mode"] == mode}
        for key in ("equal_beam", "equal_time")
    )
    rows = []
    for name, as_wide in by_width.items():
        timed = ["-"] * 3
        if as_fast := by_time.get(name):
            timed = [_difference(as_fast), as_fast["run"], f"{as_fast['time_ratio']:.2f}"]
        rows.append([name, _difference(as_wide), *timed])
    return Table(
        f"UAS of {mode} minus pure re-ranking, with 95% intervals",
        ["re-ranking run", "at equal beam", "at equal time", "nearest in time", "its time"],
        rows,
        f"{TIE_MARK} the two cannot be told apart. Time is a multiple of the re-ranking run's.",
    )


def errors(figures: Figures) -> Table:
    kinds = ("search_errors", "model_errors")
    rows = [
        [mode["run"], *(f"{mode[kind][key]:,}" for kind in kinds for key in mode[kind])]
        for mode in by_kind(figures).values()
    ]
    return Table(
        "Search errors and model errors",
        ["run", "search errors", "wrong heads", "model errors", "wrong heads"],
        rows,
        "Sentences, and the wrong heads in them. A wrong sentence is a search error if the gold "
        "tree scores higher than the tree found, and a model error if not.",
    )


def head_to_head(figures: Figures) -> Table:
    cases = {
        "differ": "the trees differ",
        "rerank_better": "re-ranking's is better",
        "in_beam_better": "in-beam's is better",
        "in_beam_better_and_not_in_list": "in-beam's is better, and the k-best list lacks it",
        "in_beam_better_than_whole_list": "in-beam's is better than the list's oracle",
    }
    rows = [
        [cases[case], f"{count:,}", f"{count / figures['sentences']:.1%}"]
        for case, count in figures["in_beam_against_rerank"].items()
    ]
    in_beam, rerank = (figures["modes"][mode]["run"] for mode in ("in-beam", "rerank"))
    return Table(f"{in_beam} against {rerank}", ["case", "sentences", "share"], rows)


def confidence(figures: Figures) -> Table:
    rows = []
    for mode in by_kind(figures).values():
        share = mode["errors_in_least_confident_tenth"]
        error = f"{mode['expected_calibration_error']:.4f}"
        rows.append([mode["run"], error, "-" if share is None else f"{share:.1f}%"])
    return Table(
        "Confidence",
        ["run", "calibration error", "head errors in least confident 10%"],
        rows,
        "The expected calibration error is over ten bins of equal width.",
    )


def by_group(figures: Figures, grouping: str) -> Table:
    """`grouping` is "sentence length", "arc length" or "relation"."""
    kinds = list(by_kind(figures))
    rows = [
        [printable(row["group"]), f"{row['words']:,}", *(_score(row[kind]) for kind in kinds)]
        for row in figures[f"by_{grouping.replace(' ', '_')}"]
    ]
    return Table(f"UAS by {grouping}", [grouping, "words", *kinds], rows)


def by_k(figures: Figures) -> Table:
    paper = figures["paper"]
    rows = [[str(row["k"]), *(_score(row[curve]) for curve in CURVES)] for row in paper["by_k"]]
    title = f"UAS against k, in the lists of {paper['run']} (the paper's Figure 5)"
    return Table(title, ["k", *CURVES.values()], rows)


def by_tag(figures: Figures) -> Table:
    rows = [
        [printable(row["tag"]), f"{row['words']:,}", *_gain(row["base"], row["reranked"])]
        for row in figures["paper"]["by_tag"]
    ]
    title = "The tags that gain most UAS from re-ranking (the paper's Figure 6)"
    return Table(title, ["tag", "words", "base", "re-ranked", "gain"], rows)


def with_gold(figures: Figures) -> Table:
    paper = figures["paper"]
    systems = {
        "base": "base parser: the top of the list",
        "reranked": "re-ranker",
        "with_gold": "re-ranker, with the gold tree added",
    }
    rows = [[name, *_gain(paper["base"], paper[key])[1:]] for key, name in systems.items()]
    title = "Adding the gold tree to the list (the paper's Tables 1 and 3)"
    return Table(title, ["system", "UAS", "gain"], rows)


def _score(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _gain(before: float, after: float) -> list[str]:
    return [_score(before), _score(after), f"{after - before:+.2f}"]


def _difference(contrast: dict[str, Any]) -> str:
    return ("" if contrast["winner"] else f"{TIE_MARK} ") + interval(contrast["uas"])
