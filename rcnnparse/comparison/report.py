"""The figures as one HTML page that loads nothing and runs nothing."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from rcnnparse.comparison import tables
from rcnnparse.comparison.bootstrap import RESAMPLES
from rcnnparse.comparison.diagnosis import Disagreement
from rcnnparse.comparison.paper import LEAST_TAG_SHARE
from rcnnparse.comparison.plots import draw_plots
from rcnnparse.comparison.tables import Figures, Table, printable
from rcnnparse.formats.svg import draw

_STYLE = """
body { font: 15px/1.5 system-ui, Helvetica, Arial, sans-serif; color: #1f2328; background: #fff;
  max-width: 1060px; margin: 0 auto; padding: 24px 20px 64px; }
h1 { font-size: 28px; line-height: 1.2; margin: 12px 0 8px; }
h2 { font-size: 21px; margin: 44px 0 12px; padding-bottom: 6px; border-bottom: 1px solid #d8dee4; }
h3 { font-size: 15px; margin: 0 0 6px; }
header p { overflow-wrap: anywhere; }
nav { display: flex; flex-wrap: wrap; gap: 4px 20px; }
a, summary { color: #0072b2; text-decoration: none; cursor: pointer; }
.verdict { background: #f1f7fb; border-left: 4px solid #0072b2; padding: 10px 20px 10px 36px; }
.verdict li { margin: 6px 0; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr));
  gap: 0 40px; }
figure { margin: 14px 0; min-width: 0; }
figure > svg { width: 100%; height: auto; }
.note { color: #59636e; font-size: 13px; margin: 6px 0 0; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 13.5px;
  font-variant-numeric: tabular-nums; }
th, td { padding: 3px 10px; text-align: right; border-bottom: 1px solid #eaeef2; }
td { white-space: nowrap; }
th { color: #59636e; font-weight: 600; border-bottom-color: #9aa2ab; vertical-align: bottom; }
th:first-child, td:first-child { text-align: left; }
tr.default { background: #f1f7fb; font-weight: 600; }
td.tie { color: #6e7781; }
details { margin: 10px 0; }
article { border: 1px solid #d8dee4; border-radius: 8px; padding: 14px 18px; margin: 16px 0; }
article h3 { overflow-wrap: anywhere; }
article svg { display: block; }
"""


def html_report(figures: Figures, examples: Sequence[Disagreement]) -> str:
    plots = draw_plots(figures)

    def plot(name: str, title: str, note: str = "") -> str:
        return _figure(title, plots[name], note)

    summary = "".join(f"<li>{_text(line)}</li>" for line in figures["verdict"]["summary"])
    sections = {
        "Verdict": [
            f'<ul class="verdict">{summary}</ul>',
            _note(
                "A run is named by its mode, decoder and beam width. Brackets hold a 95% interval "
                f"from a paired bootstrap over sentences ({RESAMPLES:,} resamples, seed "
                f"{figures['seed']})."
            ),
            _pair(
                plot("width", "Accuracy against beam width"),
                plot("speed", "Accuracy against speed", "Up and to the right is better."),
            ),
            _table(tables.contrasts(figures, "in-beam")),
            _folded("Base mode against re-ranking", tables.contrasts(figures, "base")),
        ],
        "Runs": [_table(tables.runs(figures)._replace(title=""))],
        "Why the modes differ": [
            _pair(_table(tables.errors(figures)), _table(tables.head_to_head(figures))),
            _pair(
                plot("sentence-length", "Accuracy by sentence length"),
                plot("arc-length", "Accuracy by the gold arc's length"),
            ),
            _folded(
                "The figures by length",
                tables.by_group(figures, "sentence length"),
                tables.by_group(figures, "arc length"),
            ),
            _relations(figures),
        ],
        "Confidence": [
            _pair(
                plot(
                    "reliability",
                    "Reliability",
                    "On the dotted line, confidence is exact. Larger dots hold more words.",
                ),
                _table(tables.confidence(figures)._replace(title="Calibration")),
            )
        ],
        "The paper's experiments": [
            f"<p>After Zhu et al. (2015), on the lists of {_text(figures['paper']['run'])}.</p>",
            _pair(
                plot("oracles", "UAS against k (the paper's Figure 5)"),
                plot("rerankers", "The same, without the oracles"),
                plot(
                    "tags",
                    "The tags that gain most (the paper's Figure 6)",
                    f"Of the gold tags with at least {LEAST_TAG_SHARE:.1%} of the words.",
                ),
                plot(
                    "alpha",
                    "Accuracy against α",
                    "Rings mark the α in use, which was not chosen from these curves.",
                ),
            ),
            _table(tables.with_gold(figures)),
            _folded("The figures by k and by tag", tables.by_k(figures), tables.by_tag(figures)),
        ],
        "Where the modes disagree": [
            "<p>Thick arcs are those on which re-ranking and in-beam search differ. The sentences "
            "are short ones, won by each mode in turn, and so not a fair sample.</p>"
            if examples
            else "<p>The two modes agree on every sentence short enough to draw.</p>",
            *(_example(example, figures) for example in examples),
        ],
    }
    links = "".join(f'<a href="#part-{n}">{name}</a>' for n, name in enumerate(sections))
    body = "\n".join(
        f'<section id="part-{n}"><h2>{name}</h2>{"".join(parts)}</section>'
        for n, (name, parts) in enumerate(sections.items())
    )
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>rcnnparse compare: {_text(figures['gold'])}</title><style>{_STYLE}</style></head>"
        "<body><header><h1>Re-ranking against in-beam scoring</h1>"
        f"<p>{_text(tables.conditions(figures))}</p><nav>{links}</nav></header>\n"
        f"{body}\n</body></html>\n"
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _note(text: str) -> str:
    return text and f'<p class="note">{_text(text)}</p>'


def _figure(title: str, content: str, note: str) -> str:
    return f"<figure>{title and f'<h3>{_text(title)}</h3>'}{content}{_note(note)}</figure>"


def _pair(*parts: str) -> str:
    return f'<div class="pair">{"".join(parts)}</div>'


def _folded(summary: str, *hidden: Table) -> str:
    return f"<details><summary>{summary}</summary>{_pair(*map(_table, hidden))}</details>"


def _table(table: Table) -> str:
    rows = ["<tr>" + "".join(f"<th>{_text(name)}</th>" for name in table.header) + "</tr>"]
    for name, *values in table.rows:
        cells = "".join(
            ('<td class="tie">' if value.startswith(tables.TIE_MARK) else "<td>")
            + f"{_text(value)}</td>"
            for value in values
        )
        opening = '<tr class="default">' if name.endswith(f" {tables.DEFAULT_MARK}") else "<tr>"
        rows.append(f"{opening}<td>{_text(name)}</td>{cells}</tr>")
    content = f'<div class="scroll"><table>{"".join(rows)}</table></div>'
    return _figure(table.title, content, table.note)


def _relations(figures: Figures) -> str:
    """In two columns, since a treebank has dozens. Nothing for one without labels."""
    table = tables.by_group(figures, "relation")
    half = (len(table.rows) + 1) // 2
    halves = [rows for rows in (table.rows[:half], table.rows[half:]) if rows]
    columns = (_table(table._replace(title="", rows=rows)) for rows in halves)
    return _figure("UAS by the gold relation", _pair(*columns), "") if halves else ""


def _example(example: Disagreement, figures: Figures) -> str:
    sentence = example.sentence
    pairs = zip(*(tree.heads for tree in example.trees.values()), strict=True)
    marked = {word for word, (first, second) in enumerate(pairs, 1) if first != second}
    heads, labels = sentence.gold()
    blank = ("_",) * len(sentence)
    tags = [upos or xpos or "_" for upos, xpos in zip(sentence.upos, sentence.xpos, strict=True)]
    drawings = {"gold": draw(sentence.tokens, tags, heads, labels or blank, marked)}
    for mode, tree in example.trees.items():
        wrong = example.wrong_heads[mode]
        caption = f"{figures['modes'][mode]['run']}: {wrong} wrong head{'s' * (wrong != 1)}"
        used = tree.xpos if set(tree.upos) == {"_"} else tree.upos
        drawings[caption] = draw(tree.tokens, used, tree.heads, tree.labels, marked)
    shown = (f'{_note(name)}<div class="scroll">{svg}</div>' for name, svg in drawings.items())
    title = f"Line {sentence.line}: {' '.join(sentence.tokens)}"
    return f"<article><h3>{_text(title)}</h3>{''.join(shown)}</article>"
