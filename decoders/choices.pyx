"""Per-word outputs with thousands of classes, of which each word may take only a few."""

from libc.stdint cimport int8_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport (
    COLUMNS, FORM, PREFIX2, SHAPE, SUFFIX1, SUFFIX2, SUFFIX3, SUFFIX4, Batch,
)
from rcnnparse.decoders.weights cimport MAX_FEATURES, Features, Weights, add1, add2, add3

import numpy as np

cdef int MARGIN = 8  # see the tagger

cdef uint32_t OUTSIDE[<int>COLUMNS]


cdef class Choices:
    def __init__(self, starts, classes, int class_count):
        self._starts = self.starts = starts
        self._classes = self.classes = classes
        self.word_count, self.class_count = self._starts.shape[0] - 1, class_count
        cdef Py_ssize_t i
        if (self.word_count < 0 or self._starts[0] != 0
                or self._starts[self.word_count] != self._classes.shape[0]):
            raise ValueError("the starts do not cover the choices")
        for i in range(self.word_count):
            if self._starts[i + 1] <= self._starts[i]:
                raise ValueError("a word has no choice")
        for i in range(self._classes.shape[0]):
            if not 0 <= self._classes[i] < class_count:
                raise ValueError("a choice lies outside the inventory")

    def select(self, const int32_t[::1] words):
        """The choices of these words, which may repeat."""
        result = np.zeros(words.shape[0] + 1, np.int32)
        cdef int32_t[::1] starts = result
        cdef Py_ssize_t i, j
        for i in range(words.shape[0]):
            if not 0 <= words[i] < self.word_count:
                raise IndexError(words[i])
            starts[i + 1] = starts[i] + self._starts[words[i] + 1] - self._starts[words[i]]
        selected = np.empty(starts[words.shape[0]], np.int32)
        cdef int32_t[::1] classes = selected
        for i in range(words.shape[0]):
            for j in range(starts[i + 1] - starts[i]):
                classes[starts[i] + j] = self._classes[self._starts[words[i]] + j]
        return Choices(result, selected, self.class_count)


cdef inline const uint32_t* word_at(Batch batch, int row, int start, int end) noexcept nogil:
    return &batch._words[row, 0] if start <= row < end else &OUTSIDE[0]


cdef inline uint32_t tag_at(Batch batch, int row, int start, int end) noexcept nogil:
    if not start <= row < end:
        return 0
    return 1 + batch._tags[row, 0] + (<uint32_t>batch._tags[row, 1] << 12)


cdef int word_features(Batch batch, int row, int start, int end, int previous,
                       uint32_t* hashes) noexcept nogil:
    cdef Features out = Features(hashes, 0)
    cdef Features* f = &out
    cdef const uint32_t* word = word_at(batch, row, start, end)
    cdef const uint32_t* before = word_at(batch, row - 1, start, end)
    cdef const uint32_t* after = word_at(batch, row + 1, start, end)
    cdef uint32_t tag = tag_at(batch, row, start, end)
    cdef uint32_t tag_before = tag_at(batch, row - 1, start, end)
    cdef uint32_t tag_after = tag_at(batch, row + 1, start, end)
    add1(f, tag)
    add1(f, word[<int>FORM])
    add1(f, word[<int>PREFIX2])
    add2(f, tag, word[<int>SUFFIX1])
    add1(f, word[<int>SUFFIX2])
    add1(f, word[<int>SUFFIX3])
    add1(f, word[<int>SUFFIX4])
    add3(f, tag, word[<int>SHAPE], row == start)
    add2(f, tag, previous)
    add2(f, word[<int>SUFFIX1], previous)
    add2(f, tag, tag_before)
    add2(f, tag, tag_after)
    add3(f, tag, tag_before, tag_at(batch, row - 2, start, end))
    add1(f, before[<int>FORM])
    add1(f, after[<int>FORM])
    add1(f, word_at(batch, row - 2, start, end)[<int>FORM])
    add2(f, word[<int>SUFFIX1], before[<int>SUFFIX2])
    add2(f, word[<int>SUFFIX1], after[<int>SUFFIX2])
    return out.count


cdef class Chooser:
    """A greedy left-to-right perceptron over tagged words, which scores only their choices."""

    cdef readonly Weights weights

    def __init__(self, Weights weights not None):
        self.weights = weights

    def choose(self, Batch batch not None, Choices choices not None, const float[::1] priors=None):
        """Each word's class, as [words]. `priors` [choices] are added to their scores."""
        if priors is not None and priors.shape[0] != choices._classes.shape[0]:
            raise ValueError("there must be one prior per choice")
        return self.run(batch, choices, priors, None)

    def learn(self, Batch batch not None, Choices choices not None,
              const int32_t[::1] gold not None):
        """One pass, in order. A word whose `gold` [words] class is -1 teaches nothing."""
        if gold.shape[0] != batch.word_count or np.max(gold) >= self.weights.classes:
            raise ValueError("there must be one known class per word")
        self.weights.start_training()
        self.run(batch, choices, None, gold)

    cdef run(self, Batch batch, Choices choices, const float[::1] priors, const int32_t[::1] gold):
        if choices.word_count != batch.word_count or choices.class_count > self.weights.classes:
            raise ValueError("the choices do not fit the batch or the weights")
        result = np.empty(batch.word_count, np.int32)
        cdef int32_t[::1] chosen = result
        cdef uint32_t hashes[MAX_FEATURES]
        cdef vector[int] scores
        cdef bint learning = gold is not None, has_priors = priors is not None
        cdef int sentence, start, end, row, count, right, i
        self.weights.unpack()
        with nogil:
            for sentence in range(batch.size):
                start, end = batch._offsets[sentence], batch._offsets[sentence + 1]
                for row in range(start, end):
                    chosen[row] = choices._classes[choices._starts[row]]
                    if choices._starts[row + 1] - choices._starts[row] == 1:
                        continue
                    count = word_features(
                        batch, row, start, end, chosen[row - 1] + 1 if row > start else 0, hashes)
                    right = gold[row] if learning else -1
                    scores.assign(choices._starts[row + 1] - choices._starts[row], 0)
                    for i in range(<int>scores.size() if has_priors else 0):
                        scores[i] = <int>priors[choices._starts[row] + i]
                    chosen[row] = self.best(hashes, count, choices, row, right, scores)
                    if right >= 0:
                        if chosen[row] != right:
                            self.weights.update(hashes, count, right, 1)
                            self.weights.update(hashes, count, chosen[row], -1)
                        self.weights.clock += 1
                        chosen[row] = right
        return result

    cdef int best(self, const uint32_t* hashes, int count, Choices choices, int row,
                  int handicapped, vector[int]& scores) noexcept nogil:
        # `scores` come with the choices' priors.
        cdef const int32_t* classes = &choices._classes[choices._starts[row]]
        cdef int size = choices._starts[row + 1] - choices._starts[row], best = 0, i, j
        cdef const int8_t* weights
        for i in range(count):
            weights = self.weights.values + (hashes[i] & self.weights.mask)
            for j in range(size):
                scores[j] += weights[classes[j]]
        for j in range(size):
            scores[j] -= MARGIN * (classes[j] == handicapped)
            if scores[j] > scores[best]:
                best = j
        return classes[best]
