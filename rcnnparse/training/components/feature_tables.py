"""The tables of which word may take which FEATS cells, and of which features agree."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from rcnnparse.arrays import Array, Tensors
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.clauses import Clauses
from rcnnparse.model.inventory import Inventory
from rcnnparse.morphology.agreement import FEATURES, links_of, value_bits
from rcnnparse.morphology.dictionary import Dictionary
from rcnnparse.morphology.features import word_keys
from rcnnparse.morphology.lemmas import Forms
from rcnnparse.training.components.choice_tables import SETTLED_COUNT, flattened, grouped, table_of

# These mark single words. A cell with one is offered to other forms only if many have had it.
_MARKS = ("Typo=", "Abbr=", "Style=", "ExtPos=")
_MODIFIERS = ("det", "amod")
# A feature agrees over a link if it does in this share of at least so many pairs.
_AGREEING_SHARE, _AGREEING_COUNT = 0.95, 20
_USUAL_SHARE = 0.8


def feats_tables(
    cells: list[str], forms: Forms, batch: Batch, numbers: Array, clauses: Clauses,
    dictionary: Dictionary | None, old: Tensors,
) -> dict[str, Array]:  # fmt: skip
    """For `CellLists`, from the number of each word's cell, or -1. What `old` allows stays allowed.
    `cells` gains those that only the dictionary has."""
    analyses = dictionary.analyses if dictionary else []
    analysed = dictionary.analyse(forms.lowered, batch.tags) if dictionary else 0 * numbers
    by_form: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    words = np.column_stack([word_keys(batch), batch.tags, analysed, numbers])[numbers >= 0]
    for (*form, cell), count in Counter(map(tuple, words.tolist())).items():
        by_form[tuple(form)][cell] = count
    by_tags: defaultdict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    by_analysis: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for (_, upos, xpos, analysis), own in by_form.items():
        by_tags[upos, xpos].update(own.keys())
        by_analysis[analysis].update(own.keys())
    opened = defaultdict(set, {tags: _open_cells(cells, each) for tags, each in by_tags.items()})
    for upos, xpos, cell in old["seen"].tolist() if old else ():
        opened[upos, xpos].add(cell)
    seen = {(*tags, cell) for tags, each in opened.items() for cell in each}
    offered = _dictionary_cells(cells, analyses, seen, by_analysis)
    uses = Counter(map(tuple, batch.tags.tolist()))
    with_subject = Counter(map(tuple, batch.tags[clauses.columns()["subject"] >= 0].tolist()))
    follows_tree = {
        tags: 4 * with_subject[tags] > uses[tags] or any("ExtPos=" in cells[cell] for cell in each)
        for tags, each in opened.items()
    }

    known = grouped(old)
    for (key, upos, xpos, analysis), own in by_form.items():
        usual = offered.get(analysis) or opened[upos, xpos]
        # A slip among many right uses says nothing about the next one.
        listed = {c for c, n in own.items() if "Typo=" not in cells[c] or 10 * n > own.total()}
        if analysis in offered:  # nor does a single use that the dictionary rules out
            listed = {cell for cell in listed if own[cell] > 1 or cell in usual}
        if key in known:
            listed |= known[key]
        elif follows_tree[upos, xpos] or old or own.total() < SETTLED_COUNT or not listed:
            listed |= usual
        if listed != usual or key in known:
            known[key] = listed
    closed = {(*tags, cell) for tags, each in by_tags.items() for cell in each}
    closed.update((analyses[number][0], 0, c) for number, each in offered.items() for c in each)
    closed.update(map(tuple, old["closed"].tolist()) if "closed" in old else ())
    pairs = [(number, cell) for number, each in offered.items() for cell in each]
    tables = {"seen": table_of(seen, 3), "closed": table_of(closed - seen, 3)}
    return {**tables, "offered": table_of(pairs, 2), **flattened(known)}


def _open_cells(cells: Sequence[str], forms: Counter[int]) -> set[int]:
    """From the number of one pair of tags' forms that have had each cell."""
    opened = set(forms)
    for mark in _MARKS:
        marked = {cell for cell in forms if mark in cells[cell]}
        if mark == "Typo=" or sum(map(forms.__getitem__, marked)) < max(50, forms.total() / 10):
            opened -= marked
    return opened or {forms.most_common(1)[0][0]}


def _dictionary_cells(
    cells: list[str], analyses: Sequence[tuple[int, str]], seen: set[tuple[int, int, int]],
    by_analysis: dict[int, Counter[int]],
) -> dict[int, set[int]]:  # fmt: skip
    """The treebank's cells for each of the dictionary's analyses, which may say less than they
    do, or more. A cell that the treebank lacks is added to `cells`."""
    numbers = {cell: number for number, cell in enumerate(cells)}
    by_upos: defaultdict[int, dict[int, frozenset[str]]] = defaultdict(dict)
    for upos, _, number in seen:
        by_upos[upos][number] = _features(cells[number])

    @cache
    def fuller(upos: int, cell: str) -> set[int]:
        features, names = _features(cell), _names(cell)
        found = {number for number, own in by_upos[upos].items() if features <= own}
        if not found or any(names == _names(cells[number]) for number in by_upos[upos]):
            if numbers.setdefault(cell, len(cells)) == len(cells):
                cells.append(cell)
            found.add(numbers[cell])
        return found

    offered = {}
    for number, (upos, text) in enumerate(analyses):
        used = set().union(*(_names(cells[each]) for each in by_upos[upos]))
        kept = (
            "|".join(each for each in cell.split("|") if each.partition("=")[0] in used)
            for cell in text.split()
        )
        if listed := list(filter(None, kept)):
            forms = by_analysis[number]
            offered[number] = set().union(*(fuller(upos, cell) for cell in listed)) | {
                each
                for each, count in forms.items()
                if count > max(2, forms.total() / 20)
                if any(_features(cells[each]) <= _features(cell) for cell in listed)
            }
    return offered


@cache
def _features(cell: str) -> frozenset[str]:
    return frozenset(cell.split("|")) - {"_"}


@cache
def _names(cell: str) -> frozenset[str]:
    return frozenset(feature.partition("=")[0] for feature in _features(cell))


def without_unused_features(
    old: dict[str, Array], cells: Sequence[str], numbers: Array
) -> dict[str, Array]:
    """Another language's tables, with only the cells whose features these words have too."""
    used = set().union(*(_names(cells[number]) for number in set(numbers.tolist()) - {-1}))
    if not (used and old):
        return old
    is_kept = np.array([_names(cell) <= used for cell in cells])
    return {"seen": old["seen"][is_kept[old["seen"][:, 2]]]}


def agreement_table(
    cells: Sequence[str], batch: Batch, numbers: Array, clauses: Clauses, inventory: Inventory
) -> Array:
    """For `Agreement`: the features that the treebank's words share with their controllers."""
    links, controllers = links_of(clauses).T
    may_agree = np.array([True, *(each.split(":")[0] in _MODIFIERS for each in inventory.labels)])
    is_pair = may_agree[links] & (controllers >= 0) & (numbers >= 0) & (numbers[controllers] >= 0)
    words, controllers = np.flatnonzero(is_pair), controllers[is_pair]
    values = value_bits(cells)
    own, theirs = values[numbers[words]], values[numbers[controllers]]
    both = (~own > 0) & (~theirs > 0)  # a word that lacks the feature has every bit
    tag_count = len(inventory.upos) + 1
    pairs, agreeing = np.zeros((2, len(may_agree), tag_count, tag_count, values.shape[1]), np.int32)
    place = links[words], batch.tags[words, 0], batch.tags[controllers, 0]
    np.add.at(pairs, place, both)
    np.add.at(agreeing, place, both & (own & theirs > 0))
    agrees = (pairs >= _AGREEING_COUNT) & (agreeing >= _AGREEING_SHARE * pairs)
    if "PRON" in inventory.upos:  # a verb has its subject's person, unless the treebank denies it
        pronoun = 1 + inventory.upos.index("PRON")
        for verb in (1 + i for i, tag in enumerate(inventory.upos) if tag in ("AUX", "VERB")):
            person = 0, verb, pronoun, FEATURES.index("Person")
            agrees[person] = agreeing[person] >= _USUAL_SHARE * pairs[person]
    return np.ascontiguousarray(np.packbits(agrees, axis=-1, bitorder="little")[..., 0])


def needs_subjects(cells: Sequence[str], numbers: Array, clauses: Clauses) -> bool:
    """Whether a main clause in the indicative nearly always has a subject."""
    places = clauses.columns()
    is_indicative = np.array(["Mood=Ind" in cell for cell in cells] + [False])[numbers]
    subjects = places["subject"][is_indicative & (places["head"][places["predicate"]] < 0)]
    return bool(10 * (subjects < 0).sum() < len(subjects))
