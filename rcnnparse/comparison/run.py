"""The public `compare`: checks everything that can be checked before the long work starts."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rcnnparse.comparison.diagnosis import diagnose
from rcnnparse.comparison.gold import GoldArrays, percent
from rcnnparse.comparison.plan import BEAMS, Plan, kind_of, retuned, run_name
from rcnnparse.comparison.sweep import Sweep
from rcnnparse.comparison.verdict import Judge
from rcnnparse.errors import InputError
from rcnnparse.extras import require
from rcnnparse.formats.reading.reader import read
from rcnnparse.formats.writing.atomic import replace_on_success
from rcnnparse.limits import MAX_WORDS
from rcnnparse.model.file import load_model
from rcnnparse.model.search import checked_width
from rcnnparse.parsing.pipeline import Pipeline, Settings
from rcnnparse.parsing.request import Request
from rcnnparse.sentence import digest_of
from rcnnparse.textfiles import display_name

StrPath = str | os.PathLike[str]
REPORT_NAME = "report.html"
_SETTINGS = ("mode", "guided", "decoder", "beam", "k", "alpha", "threshold")
_OWN_DEV = (
    "This file is the model's own dev set, on which its weights were chosen and its alpha and "
    "confidence were fitted. These scores are not held-out ones."
)


def compare(
    gold: StrPath,
    model: StrPath = "en",
    *,
    output: StrPath | None = None,
    punct: bool = True,
    retag: bool = False,
    dev: StrPath | None = None,
    beams: Iterable[int] = BEAMS,
    seed: int = 0,
    device: str = "cpu",
    format: str | None = None,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
) -> dict[str, Any]:
    """Score every mode and decoder on a treebank file, at each of `beams`. Returns the figures.

    `output` is a folder for report.html. `punct=False` leaves punctuation out of the scores, and
    `retag` predicts the tags. α is the model's own, or is tuned again on the file `dev`. `seed`
    seeds the bootstrap.
    """
    if isinstance(beams, str | bytes) or not isinstance(beams, Iterable):
        raise InputError(f"beams must be a list of widths, not {type(beams).__name__}")
    widths = [checked_width("a beam", beam) for beam in beams]
    max_words = checked_width("max_words", max_words, 1_000_000)
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}")
    if gold == dev == "-":
        raise InputError("gold and dev cannot both be standard input")
    if output is not None:
        for module in ("matplotlib", "jinja2"):
            require(module, "plots", "The HTML report")
    loaded = load_model(model)
    pipeline = Pipeline(os.fspath(model), loaded, Settings(device=device, max_words=max_words))

    def treebank(path: StrPath) -> tuple[list[Request], GoldArrays]:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"a treebank is a path, not {type(path).__name__}")
        sentences = list(read(path, format=format, encoding=encoding, max_words=max_words))
        if not sentences or not (trees := GoldArrays(sentences, punct)).scored.any():
            raise InputError(f"{display_name(path)}: no words to score")
        return [pipeline.requests.from_sentence(each, retag) for each in sentences], trees

    requests, trees = treebank(gold)
    if tuning := None if dev is None else treebank(dev):
        _check_held_out(tuning[1], trees)
    engine = pipeline.engine
    report = None if output is None else _report_path(Path(output))

    with tqdm(
        desc="tuning alpha" * bool(tuning),
        total=len(trees.heads),
        unit=" words",
        disable=None,
        leave=False,
    ) as bar:
        searches = retuned(engine, *tuning) if tuning else loaded.searches
        sweep = Sweep(engine, Plan(searches, widths, can_guide=loaded.network.can_guide))
        bar.set_description(f"{len(sweep.tallies)} runs", refresh=False)
        bar.reset()
        for batch in pipeline.batches(requests):
            part = GoldArrays([request.source for request in batch if request.source], punct)
            sweep.add(batch, part)
            bar.update(len(part.heads))

    own_dev = loaded.about.get("training", {}).get("dev_digest", "").split()
    figures = {
        "gold": display_name(gold),
        "model": os.fspath(model),
        "network": loaded.network.kind,
        "device": device,
        "sentences": len(requests),
        "words": int(trees.words.sum()),
        "punct": bool(punct),
        "tags": {0: "predicted", len(trees.heads): "gold"}.get(sweep.tagged_words, "mixed"),
        "dev": None if dev is None else display_name(dev),
        "seed": seed,
        "warnings": [_OWN_DEV] if digest_of(trees.sentences) in own_dev else [],
        "runs": list(_runs(sweep, trees)),
        "verdict": Judge(sweep.plan, sweep.tallies, trees, seed).verdict(),
        **diagnose(sweep, trees),
        "paper": sweep.experiments.figures(trees),
    }
    if report:
        from rcnnparse.comparison.report import html_report

        with replace_on_success(report) as file:
            file.write(html_report(figures, sweep, trees).encode())
    return figures


def _check_held_out(dev: GoldArrays, scored: GoldArrays) -> None:
    """By content, to catch copies and excerpts. Splits do share a few short sentences."""
    seen = {sentence.tokens for sentence in dev.sentences}
    shared = sum(len(sentence) for sentence in scored.sentences if sentence.tokens in seen)
    if 2 * shared > min(len(dev.heads), len(scored.heads)):
        raise InputError(
            f"{dev.sentences[0].file}: the dev file repeats the sentences of "
            f"{scored.sentences[0].file}, and alpha is never tuned on the file being scored"
        )


def _report_path(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder: {error.strerror}") from None
    path = folder / REPORT_NAME
    if path.is_dir() or not os.access(path if path.exists() else folder, os.W_OK):
        raise InputError(f"{path}: cannot write the report there")
    return path


def _runs(sweep: Sweep, gold: GoldArrays) -> Iterator[dict[str, Any]]:
    words = gold.words.sum()
    for search, tally in sweep.tallies.items():
        yield {
            "name": run_name(search),
            **{key: getattr(search, key) for key in _SETTINGS},
            "default": search == sweep.plan.defaults[kind_of(search)],
            "uas": percent(sum(tally.heads), words),
            "las": percent(sum(tally.arcs), words) if gold.has_labels else None,
            "exact": percent((gold.words == tally.heads).sum(), len(gold.words)),
            "oracle": percent(sum(tally.oracle), words),
            "words_per_second": len(gold.heads) / tally.seconds,
        }
