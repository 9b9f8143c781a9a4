"""The figures as one HTML page that loads nothing and runs nothing. Its text is in templates/."""

from collections.abc import Iterable
from functools import partial
from itertools import chain, zip_longest

import numpy as np

from rcnnparse.comparison import tables
from rcnnparse.comparison.bootstrap import RESAMPLES
from rcnnparse.comparison.gold import GoldArrays
from rcnnparse.comparison.paper import LEAST_TAG_SHARE
from rcnnparse.comparison.plan import run_name
from rcnnparse.comparison.plots import draw_plots
from rcnnparse.comparison.sweep import Sweep
from rcnnparse.drawing.svg import draw, shown_tags
from rcnnparse.formats.writing.html import templates

_DRAWING_WIDTH = 1020
_DRAWN, _BEST_DRAWN_LENGTH, _MOST_DRAWN_LENGTH = 6, 10, 60


def html_report(figures: tables.Figures, sweep: Sweep, gold: GoldArrays) -> str:
    page = templates("rcnnparse.comparison", "plots", "The HTML report").get_template("report.html")
    return page.render(
        figures=figures,
        tables=tables,
        plots=draw_plots(figures),
        examples=[(gold.sentences[i], _drawings(sweep, gold, i)) for i in _examples(sweep, gold)],
        resamples=RESAMPLES,
        least_tag_share=LEAST_TAG_SHARE,
    )


def _examples(sweep: Sweep, gold: GoldArrays) -> list[int]:
    """A few sentences that fit a page, won by in-beam and by re-ranking in turn, then ties."""
    rerank, in_beam = sweep.trees["rerank"], sweep.trees["in-beam"]
    lead = np.subtract(sweep.default("in-beam")[1].heads, sweep.default("rerank")[1].heads)
    differing = [
        i
        for i in np.argsort(np.abs(gold.lengths - _BEST_DRAWN_LENGTH), kind="stable")
        if rerank[i].heads != in_beam[i].heads and gold.lengths[i] <= _MOST_DRAWN_LENGTH
    ]
    wins, losses, ties = ([i for i in differing if np.sign(lead[i]) == s] for s in (1, -1, 0))
    return [i for i in chain(*zip_longest(wins, losses), ties) if i is not None][:_DRAWN]


def _drawings(sweep: Sweep, gold: GoldArrays, index: int) -> dict[str, str]:
    """The gold tree and each mode's, by caption."""
    sentence, (heads, labels) = gold.sentences[index], gold.sentences[index].gold()
    trees = {mode: sweep.trees[mode][index] for mode in ("rerank", "in-beam")}
    differing = _words(np.not_equal(trees["rerank"].heads, trees["in-beam"].heads))
    drawn = partial(draw, sentence.tokens, marked=differing, width=_DRAWING_WIDTH)
    tags = shown_tags(sentence.upos, sentence.xpos)
    drawings = {"gold": drawn(tags, heads, labels or ("_",) * len(sentence))}
    scored = gold.scored[gold.starts[index] :][: len(sentence)]
    for mode, tree in trees.items():
        wrong, run = _words(scored & np.not_equal(tree.heads, heads)), sweep.default(mode)[0]
        caption = f"{run_name(run)}: {len(wrong)} wrong head{'s' * (len(wrong) != 1)}"
        tags = shown_tags(tree.upos, tree.xpos)
        drawings[caption] = drawn(tags, tree.heads, tree.labels, wrong=wrong)
    return drawings


def _words(flags: Iterable[bool]) -> set[int]:
    return {word for word, flag in enumerate(flags, 1) if flag}
