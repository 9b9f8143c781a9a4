"""A greedy left-to-right perceptron tagger for both tag columns at once."""

from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport (
    COLUMNS, FORM, PREFIX1, PREFIX2, PREFIX3, SHAPE, SUFFIX1, SUFFIX2, SUFFIX3, SUFFIX4, Batch,
)
from rcnnparse.decoders.tagset cimport Tagset
from rcnnparse.decoders.weights cimport MAX_FEATURES, Features, Weights, add1, add2, add3

import numpy as np

# Training goes on until the right tag leads by this much, which generalises better than a bare win.
cdef int MARGIN = 12

cdef uint32_t OUTSIDE[<int>COLUMNS]


cdef inline const uint32_t* word_at(Batch batch, int row, int start, int end) noexcept nogil:
    return &batch._words[row, 0] if start <= row < end else &OUTSIDE[0]


cdef inline uint32_t tag_at(const int32_t* tags, int row, int start) noexcept nogil:
    return 1 + tags[2 * row] + (<uint32_t>tags[2 * row + 1] << 12) if row >= start else 0


cdef int word_features(Batch batch, const int32_t* tags, int row, int start, int end,
                       uint32_t* hashes) noexcept nogil:
    cdef Features out = Features(hashes, 0)
    cdef Features* f = &out
    cdef const uint32_t* word = word_at(batch, row, start, end)
    cdef const uint32_t* before = word_at(batch, row - 1, start, end)
    cdef const uint32_t* after = word_at(batch, row + 1, start, end)
    cdef const uint32_t* before2 = word_at(batch, row - 2, start, end)
    cdef const uint32_t* after2 = word_at(batch, row + 2, start, end)
    cdef uint32_t tag = tag_at(tags, row - 1, start), tag2 = tag_at(tags, row - 2, start)
    add1(f, 0)
    add1(f, word[<int>FORM])
    add1(f, word[<int>PREFIX1])
    add1(f, word[<int>PREFIX2])
    add1(f, word[<int>PREFIX3])
    add1(f, word[<int>SUFFIX1])
    add1(f, word[<int>SUFFIX2])
    add1(f, word[<int>SUFFIX3])
    add1(f, word[<int>SUFFIX4])
    add2(f, word[<int>SHAPE], row == start)
    add2(f, word[<int>SHAPE], word[<int>FORM])
    add2(f, word[<int>SHAPE], word[<int>SUFFIX2])
    add3(f, before[<int>SHAPE], word[<int>SHAPE], after[<int>SHAPE])
    add1(f, tag)
    add2(f, tag, tag2)
    add2(f, tag, word[<int>FORM])
    add2(f, tag, word[<int>SUFFIX2])
    add2(f, tag, word[<int>SHAPE])
    add2(f, tag, after[<int>FORM])
    add2(f, tag2, before[<int>FORM])
    add1(f, before[<int>FORM])
    add1(f, before[<int>SUFFIX3])
    add1(f, before2[<int>FORM])
    add1(f, after[<int>FORM])
    add1(f, after[<int>SUFFIX3])
    add2(f, after[<int>SUFFIX2], after[<int>SHAPE])
    add1(f, after2[<int>FORM])
    add2(f, after2[<int>SUFFIX2], after2[<int>SHAPE])
    add2(f, word[<int>FORM], before[<int>FORM])
    add2(f, word[<int>FORM], after[<int>FORM])
    add2(f, word[<int>FORM], after[<int>SUFFIX2])
    add2(f, word[<int>FORM], after[<int>SHAPE])
    add2(f, word[<int>FORM], after2[<int>SUFFIX2])
    add2(f, word[<int>SUFFIX2], after[<int>FORM])
    return out.count


cdef class Tagger:
    """`slots` [tagset.width] gives each score's class in the table, if not its own number. A model
    that learns a further UPOS thus keeps its XPOS weights where they are."""

    cdef readonly Weights weights
    cdef readonly object slots
    cdef const int32_t[::1] _slots
    cdef Tagset tagset

    def __init__(self, Weights weights not None, Tagset tagset not None, slots=None):
        in_order = np.arange(tagset.width, dtype=np.int32)
        self._slots = self.slots = in_order if slots is None else slots
        if weights.classes != tagset.width or not np.array_equal(np.sort(self.slots), in_order):
            raise ValueError("the tagger's table does not fit the tagset")
        self.weights = weights
        self.tagset = tagset

    def tag(self, Batch batch not None):
        """The batch with its unknown tags filled in."""
        return batch.with_tags(self.run(batch, batch.tags.copy(), False))

    def scores(self, Batch batch not None):
        """The scores that a tagged batch's words had, as [words, tagset.width]."""
        result = np.empty((batch.word_count, self.tagset.width), np.int32)
        cdef int[:, ::1] sums = result
        cdef uint32_t hashes[MAX_FEATURES]
        cdef int sentence, start, end, row, count
        self.weights.unpack()
        with nogil:
            for sentence in range(batch.size):
                start, end = batch._offsets[sentence], batch._offsets[sentence + 1]
                for row in range(start, end):
                    count = word_features(batch, &batch._tags[0, 0], row, start, end, hashes)
                    self.weights.sum(hashes, count, &sums[row, 0])
        return result[:, self.slots]

    def learn(self, Batch batch not None):
        """One pass over the batch's own tags, in order."""
        batch.check_tags(self.tagset.upos_count, self.tagset.xpos_count)
        self.weights.start_training()
        self.run(batch, np.zeros_like(batch.tags), True)

    cdef run(self, Batch batch, result, bint learning):
        cdef int32_t[:, ::1] tags = result
        cdef uint32_t hashes[MAX_FEATURES]
        cdef vector[int] sums = vector[int](self.tagset.width)
        cdef vector[float] scores = vector[float](self.tagset.width)
        cdef int sentence, start, end, row, count, i
        self.weights.unpack()
        with nogil:
            for sentence in range(batch.size):
                start, end = batch._offsets[sentence], batch._offsets[sentence + 1]
                for row in range(start, end):
                    if ((tags[row, 0] or not self.tagset.upos_count)
                            and (tags[row, 1] or not self.tagset.xpos_count)):
                        continue
                    count = word_features(batch, &tags[0, 0], row, start, end, hashes)
                    self.weights.sum(hashes, count, sums.data())
                    for i in range(self.tagset.width):
                        scores[i] = sums[self._slots[i]]
                    self.tagset.complete(scores.data(), &tags[row, 0])
                    if learning:
                        self.correct(hashes, count, scores.data(), &batch._tags[row, 0])
        return result

    cdef void correct(self, const uint32_t* hashes, int count, float* scores,
                      const int32_t* gold) noexcept nogil:
        cdef int32_t rival[2]
        cdef int column, start
        cdef bint is_complete = self.tagset.is_pair[gold[0], gold[1]]
        rival[0] = rival[1] = 0
        scores[gold[0]] -= MARGIN
        scores[self.tagset.upos_count + 1 + gold[1]] -= MARGIN
        self.tagset.complete(scores, rival)
        for column in range(2):
            start = column * (self.tagset.upos_count + 1)
            if rival[column] != gold[column] and (gold[column] or is_complete):
                self.weights.update(hashes, count, self._slots[start + gold[column]], 1)
                self.weights.update(hashes, count, self._slots[start + rival[column]], -1)
        self.weights.clock += 1
