"""A compiled request, to run over any number of corpora."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from rcnnparse.errors import InputError
from rcnnparse.matching.batches import Batch
from rcnnparse.matching.engine import Engine
from rcnnparse.matching.notes import Notes
from rcnnparse.matching.query import Query
from rcnnparse.matching.reading import read_request
from rcnnparse.matching.request import Test
from rcnnparse.matching.sources import batches_of
from rcnnparse.sentence import Sentence

Tell = Callable[[str], object]  # takes a note for the user


class Search:
    def __init__(
        self, text: str, source: str = "pattern", min_confidence: float | None = None
    ) -> None:
        self.request = read_request(text, source)
        self._query = Query(self.request, min_confidence)
        if min_confidence is not None and not self._query.confidences:
            raise InputError("--min-confidence judges arcs, and the pattern requires none")

    def run(
        self, batches: Iterable[Batch], tell: Tell, counted: Sequence[str] = ()
    ) -> Iterator[tuple[Batch, Iterator[np.ndarray]]]:
        """Each batch with its `Engine.matches`. The notes cover the `counted` features too."""
        engine = Engine(self._query)
        notes = Notes([*self.request.tests, *map(Test, counted)], self._query.confidences)
        for batch in batches:
            notes.see(batch)
            yield batch, engine.matches(batch)
        for note in (*self.request.notes, *notes.final()):
            tell(note)

    def words_in(self, sentences: Iterable[Sentence]) -> Iterator[tuple[int, list[int]]]:
        """The index of each sentence that matches, and its matched words. Arcs may be blank."""
        engine, before = Engine(self._query), 0
        for batch in batches_of(sentences):
            for found in engine.matches(batch):
                for sentence, rows in groupby(np.unique(found), batch.sentence.__getitem__):
                    ids = [int(row - batch.anchors[sentence]) for row in rows]
                    yield before + int(sentence), [id for id in ids if id]
            before += len(batch.lengths)
