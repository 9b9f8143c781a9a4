"""What the two decoders share."""

from libc.math cimport INFINITY

from rcnnparse.decoders.batch cimport Batch


cdef class Decoder:
    """Searches by `alpha` times the scorer's score plus the rest times the base score.

    A candidate more than `threshold` below the best of its step is dropped.
    """

    def __init__(self, LinearModel model not None, int width, SubtreeScorer scorer=None,
                 double alpha=0, threshold=None):
        if width < 1:
            raise ValueError("the beam must hold at least one state")
        if threshold is not None and not threshold >= 0:
            raise ValueError("the threshold must not be negative")
        self.model = model
        self.width = width
        self.scorer = scorer
        self.alpha = 0 if scorer is None else alpha
        self.threshold = INFINITY if threshold is None else threshold
        self.sentence = TokenTable()

    def decode(self, Batch batch not None, int k, const float[:, ::1] bonuses=None):
        """Up to `k` distinct trees for each sentence, best first.

        `bonuses` [words, BONUS_COLUMNS] count in the search and in the order, but in no score.
        """
        if k < 1:
            raise ValueError("k must be positive")
        if self.scorer is not None and self.scorer.batch is not batch:
            raise ValueError("the scorer belongs to another batch")
        cdef bint steered = bonuses is not None
        if steered and (bonuses.shape[0] != batch.word_count or bonuses.shape[1] != BONUS_COLUMNS):
            raise ValueError("there must be one row of bonuses per word")
        cdef TreeCollector trees = TreeCollector()
        cdef int index
        with nogil:
            for index in range(batch.size):
                self.sentence.load(batch, index)
                self.bonuses = &bonuses[batch._offsets[index], 0] if steered else NULL
                self.search(index)
                self.extract(k, trees)
                trees.end_sentence()
        return trees.collected(batch)

    @property
    def state_count(self):
        """How many states the last sentence took."""
        return self.views.size()

    cdef int search(self, int index) except -1 nogil:
        raise NotImplementedError

    cdef int extract(self, int k, TreeCollector trees) except -1 nogil:
        raise NotImplementedError

    cdef int score_step(self, int first, int count) except -1 nogil:
        if count == 0:
            raise ValueError("no projective tree has all the required arcs")
        poll_signals(&self.work, count)
        return self.model.score(&self.views[first], count, self.sentence, self.scores)
