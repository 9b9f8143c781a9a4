"""Why a search may have found too little: what it asks for and the corpus lacks."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

import numpy as np

from rcnnparse.errors import InputError
from rcnnparse.matching.batches import Batch
from rcnnparse.matching.request import FIELD, Test
from rcnnparse.sentence import excerpt

_NAMES = {"1": "relation", "2": "subtype"}


class Notes:
    def __init__(self, tests: Iterable[Test], confidences: set[bool]) -> None:
        # Each feature and value (None for any) that is yet to be seen, with the nearest so far.
        self._unseen: dict[tuple[str, str | None], list[str]] = {}
        for name, values, _ in tests:
            self._unseen[name, None] = []
            if name not in ("form", "lemma") and not name.startswith(FIELD):
                self._unseen |= {(name, value): [] for value in values if isinstance(value, str)}
        self._confidences = confidences
        self._words = self._unrated = self._without_labels = 0

    def see(self, batch: Batch) -> None:
        for (name, value), nearest in list(self._unseen.items()):
            present = set(filter(None, batch.feature(name).values))
            if value in present or (present and value is None):
                del self._unseen[name, value]
            elif present or value is None:
                others = {
                    text.lower(): text for text in (*nearest, *(present or batch.names(name)))
                }
                wanted = (value or name.removeprefix(FIELD)).lower()
                nearest[:] = [others[other] for other in get_close_matches(wanted, others, 1, 0.5)]
        if self._confidences:
            self._words += batch.lengths.sum()
            self._unrated += np.isnan(batch.confidence(False)).sum()
            self._without_labels += True in self._confidences and not batch.rates_labels

    def final(self) -> Iterator[str]:
        if self._unrated:
            advice = "which `parse --confidence` writes and --min-confidence needs"
            if self._unrated == self._words:
                raise InputError(f"the input has no confidences, {advice}")
            yield f"{self._unrated:,} of {self._words:,} words have no confidence, {advice}"
        if self._without_labels:
            yield "a table has the confidence of heads alone, so labels were not judged"
        for (name, value), nearest in self._unseen.items():
            if value is None or (name, None) not in self._unseen:
                kind = "field" if name.startswith(FIELD) else "feature"
                kind, lacking = (kind, name) if value is None else (_NAMES.get(name, name), value)
                shown = [excerpt(text.removeprefix(FIELD)) for text in (lacking, *nearest)]
                yield f"the corpus has no {kind} {'; the nearest is '.join(shown)}"
