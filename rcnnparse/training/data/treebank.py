"""Reads gold trees, and keeps training and dev apart."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.reader import Skipped, read_batches
from rcnnparse.limits import MAX_WORDS
from rcnnparse.model.inventory import Relation
from rcnnparse.parsing.pseudo_projective import lift
from rcnnparse.sentence import Sentence
from rcnnparse.textfiles import display_name
from rcnnparse.training.log import counted, note

UNKNOWN = ""  # a lemma or features that are not to be learnt, as against a blank
DEV_SHARE = 0.1
MOST_DEV_WORDS = 25_000
_LONGEST_DEV_RUN = 20  # sentences
# Short sentences, such as "Thanks!", recur in any honest split. So do a few long ones.
_SHORTEST_TELLING, _HARMLESS_OVERLAP = 6, 0.05
_SHOWN_FAULTS = 5
_SAMPLE_RUN = 10  # sentences that a sample keeps together


@dataclass(frozen=True)
class GoldTree:
    """A checked sentence. `heads` are made projective, and `relations` tell how."""

    sentence: Sentence
    true_heads: Sequence[int]
    heads: Sequence[int]
    relations: list[Relation]
    vague: frozenset[int] = frozenset()  # the words, from 0, whose relation may have any subtype
    is_whole: bool = True  # whether nothing of it has been made unknown

    @classmethod
    def of(cls, sentence: Sentence, heads: Sequence[int], labels: Sequence[str] | None) -> GoldTree:
        labels = labels or ("_",) * len(heads)
        # The decoders build one root, so any others hang from the first.
        root = heads.index(0) + 1
        heads = [head or (0 if word == root else root) for word, head in enumerate(heads, 1)]
        lifted = lift(heads)
        relations = [
            Relation(label, None if head == new_head else labels[head - 1])
            for label, head, new_head in zip(labels, heads, lifted, strict=True)
        ]
        return cls(sentence, heads, lifted, relations)


class Treebank(NamedTuple):
    name: str
    trees: list[GoldTree]


def read_gold(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    format: str | None = None,
    max_words: int = MAX_WORDS,
    skip_bad: bool = False,
) -> list[GoldTree]:
    """A treebank's trees. Of a file that `review` has marked, only the accepted ones count."""
    name, faults = display_name(path), []

    @contextmanager
    def skipping_bad() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not skip_bad:
                raise
            faults.append(str(error))

    sentences: list[Sentence] = []
    batches = read_batches(path, encoding=encoding, format=format, max_words=max_words)
    for item in chain.from_iterable(batches):
        with skipping_bad():
            if not isinstance(item, Skipped):
                sentences += filter(None, [item.parse()])
            elif item.first:
                raise item.error
    treebank: list[GoldTree] = []
    for sentence in _accepted(sentences, name):
        with skipping_bad():
            tree = GoldTree.of(sentence, *sentence.gold())
            if treebank and _is_labelled(tree) != _is_labelled(treebank[0]):
                raise InputError(
                    f"{sentence.place}: some sentences have a DEPREL column and some do not"
                )
            treebank.append(tree)
    for fault in faults[:_SHOWN_FAULTS]:
        note(f"Skipped: {fault}")
    if faults:
        note(f"{name}: skipped {counted(len(faults), 'bad sentence')}")
    if not treebank:
        raise InputError(f"{name}: the file has no {'sound ' * bool(faults)}sentences")
    return treebank


def split_off_dev(whole: Treebank) -> tuple[Treebank, Treebank]:
    """Training and dev trees. Dev is evenly spaced runs, which keep neighbours together."""
    name, treebank = whole
    if len(treebank) < 2:
        raise InputError(f"{name}: one sentence cannot be split for training and dev; give --dev")
    share = min(DEV_SHARE, MOST_DEV_WORDS / sum(len(tree.heads) for tree in treebank))
    run = min(max(len(treebank) // 200, 1), _LONGEST_DEV_RUN)
    period = min(round(run / share), len(treebank))
    train = [tree for at, tree in enumerate(treebank) if at % period < period - run]
    dev = [tree for at, tree in enumerate(treebank) if at % period >= period - run]
    note(f"No dev file: {counted(len(dev), 'sentence')} of {name} set aside to tune on")
    return Treebank(name, train), Treebank(name, dev)


def sample(trees: list[GoldTree], words: int | None) -> list[GoldTree]:
    """Evenly spaced runs of the trees, of about so many words in all."""
    share = min(1, words / sum(len(tree.heads) for tree in trees)) if words else 1
    run = max(1, min(_SAMPLE_RUN, int(share * len(trees)) // _SAMPLE_RUN))
    return [tree for at, tree in enumerate(trees) if at // run * share % 1 < share]


def warn_of_overlap(train: list[GoldTree], dev: list[GoldTree]) -> None:
    known = {tree.sentence.tokens for tree in train}
    words = [tree.sentence.tokens for tree in dev]
    telling = [tokens for tokens in words if len(tokens) >= _SHORTEST_TELLING] or words
    if sum(tokens in known for tokens in telling) > _HARMLESS_OVERLAP * len(telling):
        note(
            f"Warning: dev overlaps the training data, which has the same words as "
            f"{sum(tokens in known for tokens in words):,} of its {counted(len(dev), 'sentence')}. "
            "Dev scores and confidences will be too high; without --dev, unseen ones are set aside."
        )


def _accepted(sentences: list[Sentence], name: str) -> list[Sentence]:
    if not any(sentence.status for sentence in sentences):
        return sentences
    accepted = [sentence for sentence in sentences if sentence.is_accepted]
    if not accepted:
        raise InputError(f"{name}: no sentence has been accepted in review yet")
    note(f"{name}: using the {len(accepted):,} accepted of {counted(len(sentences), 'sentence')}")
    return accepted


def _is_labelled(tree: GoldTree) -> bool:
    return tree.relations[0].label != "_"
