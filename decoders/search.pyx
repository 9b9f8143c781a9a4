"""What the two decoders share."""

from rcnnparse.decoders.batch cimport Batch


cdef class Decoder:
    def __init__(self, LinearModel model not None, int width):
        if width < 1:
            raise ValueError("the beam must hold at least one state")
        self.model = model
        self.width = width
        self.sentence = TokenTable()

    def decode(self, Batch batch not None, int k):
        """Up to `k` distinct trees for each sentence, best first."""
        if k < 1:
            raise ValueError("k must be positive")
        cdef TreeCollector trees = TreeCollector()
        cdef int index
        with nogil:
            for index in range(batch.size):
                self.sentence.load(batch, index)
                self.search(index)
                self.extract(k, trees)
                trees.end_sentence()
        return trees.collected(batch)

    @property
    def state_count(self):
        """How many states the last sentence took."""
        return self.views.size()

    cdef int search(self, int index) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int extract(self, int k, TreeCollector trees) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int score_step(self, int first, int count) except -1 nogil:
        if count == 0:
            with gil:
                raise ValueError("no projective tree has all the required arcs")
        poll_signals(&self.work, count)
        return self.model.score(&self.views[first], count, self.sentence, self.hashes, self.scores)
