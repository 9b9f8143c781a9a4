"""What is settled on the dev set once the weights are fixed. Gold and own tags count alike.

The network must earn each of its jobs. Where dev shows no real gain from its tags, its labels or
its scores, the perceptrons' stand.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.decoders.linear import LinearModel
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.parsing.search.encoded import Encoded
from rcnnparse.parsing.search.engine import Engine
from rcnnparse.pretrained.vectors import EncoderVectors
from rcnnparse.rerank.mixture import mixture
from rcnnparse.training.components.perceptrons import untagged
from rcnnparse.training.data.dev import DevSet
from rcnnparse.training.data.examples import Examples
from rcnnparse.training.log import note
from rcnnparse.training.tuning.calibration import calibrate
from rcnnparse.training.tuning.trials import LIKELY, SURE, Trials, is_real_gain, per_sentence

ALPHAS = np.arange(201) / 200  # Section 7.2: steps of 0.005
# The UAS for which a search is made twice as wide: a pure one, which is slow already, and another.
WIDENING_GAIN, PRUNED_WIDENING_GAIN = 0.3, 0.1
WIDEST_DEFAULT = 64
THRESHOLDS = (12.0, 9.0, 6.0, 4.0, 3.0)  # any lower, and lists say too little for confidence
PRUNING_LOSS = 0.05  # the UAS that a lower threshold may cost
TAGGER_WEIGHTS = (0.02, 0.04)
BLENDING_GAIN = 0.2  # the points of tagging accuracy for which a tenth more time is spent
WORDS_TO_PRUNE = 4000  # a smaller dev set cannot show so small a loss, and gets the highest


def base_unit(weights: Weights, dev: Examples) -> float:
    """The factor that makes base scores log-probabilities within a list, as nearly as it can.

    Perceptron scores have no scale of their own. This one is close to the networks'.
    """
    lists = DpDecoder(LinearModel(weights), 16).decode(dev.batch, 16)
    starts, counts = lists.first[:-1], np.diff(lists.first)
    scores = lists.base_scores - np.repeat(lists.base_scores[starts], counts)
    errors = lists.errors(dev.heads)
    best = errors == np.repeat(np.minimum.reduceat(errors, starts), counts)

    def likelihood(unit: float) -> float:
        chances = np.exp(scores * unit) + 1e-9
        share = np.add.reduceat(chances * best, starts) / np.add.reduceat(chances, starts)
        return np.log(share).sum()

    return float(max(np.geomspace(1e-4, 0.1, 61), key=likelihood))


def best_alpha(lists: Sequence[TreeLists], heads: Array) -> float:
    """The α with which re-ranking these lists leaves the fewest wrong heads."""
    wrong = [_wrong_heads(lists, alpha, heads) for alpha in ALPHAS]
    tied = ALPHAS[wrong == np.min(wrong)]
    return float(tied[len(tied) // 2])


def tuned_alpha(
    engine: Engine, encodings: Sequence[Encoded], search: Search, heads: Array
) -> float:
    """The best α for a search. If the decoder uses α, each needs a run, so this halves its way."""
    if search.mode == "base":
        return 0.0
    if search.mode == "rerank" and not search.guided:
        return best_alpha([engine.candidates(each, search) for each in encodings], heads)

    @cache
    def wrong_heads(step: int) -> int:
        trial = replace(search, alpha=ALPHAS[step])
        lists = [engine.candidates(each, trial) for each in encodings]
        return _wrong_heads(lists, trial.alpha, heads)

    best = min(range(0, 201, 40), key=wrong_heads)
    for stride in (20, 10, 5, 2, 1):
        nearby = (best, max(best - stride, 0), min(best + stride, 200))
        best = min(nearby, key=wrong_heads)
    return float(ALPHAS[best])


def tune(model: Model, dev: DevSet, start: Model | None = None) -> Model:
    """The model with its searches tuned and calibrated, and its dev scores.

    `start` is the model that was fine-tuned. Its settings stay unless dev shows a real gain.
    """
    base_trials = Trials(Engine(model, uses_network=False), dev, "base")
    model = _with_tagging(replace(model, base_labels=False), dev, start)
    trials = Trials(Engine(model, uses_network=False), dev, "rerank")
    if _takes_base_labels(model, trials, start):
        model = replace(model, base_labels=True)
        trials = Trials(Engine(model, uses_network=False), dev, "rerank")

    bases = {
        search.decoder: _inherited(search, start) or _pruned(base_trials, search)
        for search in model.searches
        if search.mode == "base"
    }
    searches = [
        _tuned(model, trials, search, bases, _inherited(search, start))
        for search in model.searches
        if search.mode != "base"
    ]
    if idle := [search.name for search in searches if search.alpha == 0]:
        note(f"The network's scores show no real gain on dev, so α is 0 in {', '.join(idle)}")
    if searches[0].alpha == 0:  # with base mode's own decoder, the default gives the same trees
        twin = replace(searches[0], decoder=next(iter(bases))).name
        searches.sort(key=lambda search: search.name != twin)
    runs = {search: trials.runs(search) for search in searches}
    runs |= {search: base_trials.runs(search) for search in bases.values()}
    return calibrate(replace(model, searches=tuple(runs)), runs, dev, start)


def calibrated(model: Model, dev: DevSet, start: Model | None = None) -> Model:
    """As `tune`, but its searches stay as they are, and the network keeps all its jobs."""
    engine = Engine(model, uses_network=False)
    network, base = Trials(engine, dev, "rerank"), Trials(engine, dev, "base")
    runs = {each: (base if each.mode == "base" else network).runs(each) for each in model.searches}
    return calibrate(model, runs, dev, start)


def pooled_searches(languages: Sequence[tuple[Model, DevSet]]) -> list[Search]:
    """With one α for all, where a language's own dev set is too small to choose it by."""
    pool = [Trials(Engine(model, uses_network=False), dev, "rerank") for model, dev in languages]

    def wrong_heads(search: Search) -> Array:
        return np.concatenate([trials.wrong_heads(search) for trials in pool])

    searches = languages[0][0].searches
    return [each if each.mode == "base" else with_alpha(wrong_heads, each) for each in searches]


def _with_tagging(model: Model, dev: DevSet, old: Model | None) -> Model:
    """Settles whether the perceptron tags, or the network, or both together."""
    gold = dev.examples.batch

    def wrong(mode: str, weight: float = 0.0) -> Array:
        trial = replace(model, base_tags=False, tagger_weight=weight)
        tags = Engine(trial, uses_network=False).encode_batch(untagged(gold), mode).batch.tags
        return per_sentence(gold, ((tags != gold.tags) & (gold.tags > 0)).sum(axis=1))

    if model.network.kind != "context":
        return model
    weight = old.tagger_weight if old else 0.0
    errors = {each: wrong("rerank", each) for each in dict.fromkeys((weight, *TAGGER_WEIGHTS))}
    best = min(errors, key=lambda each: errors[each].sum())
    gain = 100 * (errors[weight] - errors[best]).sum() / max(np.count_nonzero(gold.tags), 1)
    base = wrong("base")
    # A blend that is no better than the perceptron would only hide a useless network.
    is_worthwhile = gain >= BLENDING_GAIN and is_real_gain(base, errors[best], LIKELY)
    if is_worthwhile and is_real_gain(errors[weight], errors[best]):
        weight = best
    did_before = old.base_tags if old else None
    base_tags = _falls_back("tags, lemmas and features", base, errors[weight], did_before)
    return replace(model, base_tags=base_tags, tagger_weight=0.0 if base_tags else weight)


def _takes_base_labels(model: Model, trials: Trials, old: Model | None) -> bool:
    if model.network.kind != "context":
        return False
    base, network = (trials.wrong_labels(replace(model, base_labels=on)) for on in (True, False))
    return _falls_back("labels", base, network, old.base_labels if old else None)


def _falls_back(what: str, base: Array, network: Array, did_before: bool | None) -> bool:
    """From each sentence's errors."""
    if did_before is False:
        falls_back = is_real_gain(network, base)
    else:
        falls_back = not is_real_gain(base, network, SURE if did_before else LIKELY)
    if falls_back:
        note(f"The network shows no real gain on dev for {what}, so the perceptrons give them")
    return falls_back


def _inherited(search: Search, start: Model | None) -> Search | None:
    """The search with `start`'s settings, unless the network had no say there."""
    old = {each.name: each for each in start.searches}.get(search.name) if start else None
    return old if old and (old.alpha or old.mode == "base") else None


def _tuned(
    model: Model, trials: Trials, search: Search, bases: dict[str, Search], old: Search | None
) -> Search:
    """A search that uses the network. `bases` are base mode's, by decoder, its default first."""
    if old:
        new = with_alpha(trials.wrong_heads, old)
        return new if is_real_gain(trials.wrong_arcs(old), trials.wrong_arcs(new)) else old
    is_pure = search.mode == "rerank" and not search.guided
    # Beside a default that is guided, pure re-ranking keeps the paper's 64 trees.
    may_widen = not is_pure or search == model.searches[0]
    search = with_alpha(trials.wrong_heads, search)
    if may_widen:
        wider = _widened(trials, search, WIDENING_GAIN if is_pure else PRUNED_WIDENING_GAIN)
        search = search if wider == search else with_alpha(trials.wrong_heads, wider)
    if not isinstance(model.vectors, EncoderVectors):  # pruning saves nothing beside a transformer
        search = _pruned(trials, search)

    def as_base(base: Search) -> Search:
        k = base.k if base.decoder == "beam" else search.k
        return replace(
            search, decoder=base.decoder, beam=base.beam, k=k, threshold=base.threshold, alpha=0.0
        )

    plain = replace(as_base(next(iter(bases.values()))), mode="base", guided=False)
    if is_real_gain(trials.wrong_arcs(plain), trials.wrong_arcs(search)):
        return search
    return as_base(bases[search.decoder])


def with_alpha(wrong_heads: Callable[[Search], Array], search: Search) -> Search:
    """α is the low point of a parabola through the errors near the best, as one count is noisy."""

    def wrong(tenths: int) -> int:
        return wrong_heads(replace(search, alpha=tenths / 10)).sum()

    best = 2 * round(5 * search.alpha)
    while (better := min((best, max(best - 2, 0), min(best + 2, 10)), key=wrong)) != best:
        best = better
    near = [tenths for tenths in range(best - 2, best + 3) if 0 <= tenths <= 10]
    bend, slope, _ = np.polyfit(near, list(map(wrong, near)), 2)
    low = min(near, key=lambda tenths: (wrong(tenths), abs(tenths - best)))
    if bend > 1e-6:
        low = np.clip(-slope / (2 * bend), max(low - 1, 0), min(low + 1, 10))
    return replace(search, alpha=round(20 * low) / 200)


def _widened(trials: Trials, search: Search, least_gain: float) -> Search:
    """The search, doubled while that pays. Long sentences need wider ones."""
    while search.beam < WIDEST_DEFAULT:
        threshold = search.threshold and 1.5 * search.threshold
        wider = replace(search, beam=2 * search.beam, k=2 * search.k, threshold=threshold)
        is_real = is_real_gain(trials.wrong_heads(search), trials.wrong_heads(wider))
        if not is_real or trials.uas_gain(search, wider) < least_gain:
            break
        search = wider
    return search


def _pruned(trials: Trials, search: Search) -> Search:
    """The search with the lowest threshold that costs next to nothing."""
    cheapest = search
    if trials.word_count < WORDS_TO_PRUNE:
        return replace(search, threshold=search.threshold and max(search.threshold, THRESHOLDS[0]))
    for threshold in THRESHOLDS:
        if search.threshold is None or threshold < search.threshold:
            trial = replace(search, threshold=threshold)
            if trials.uas_gain(trial, search) > PRUNING_LOSS:
                break
            cheapest = trial
    return cheapest


def _wrong_heads(lists: Sequence[TreeLists], alpha: float, heads: Array) -> int:
    return sum(each.top(mixture(each, alpha), 1).errors(heads).sum() for each in lists)
