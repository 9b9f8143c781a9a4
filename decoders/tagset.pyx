"""Chooses a UPOS and an XPOS that go together, and with whichever of them is given."""

from libc.math cimport INFINITY

from rcnnparse.decoders.batch cimport Batch

import numpy as np


cdef inline int highest(const float* scores, int last) noexcept nogil:
    cdef int best = 0, i
    cdef float top = scores[0]
    for i in range(1, last + 1):
        best = i if scores[i] > top else best
        top = max(top, scores[i])
    return best


cdef class Tagset:
    def __init__(self, pairs):
        self._pairs = self.pairs = pairs
        if pairs.shape[1] != 2 or not len(pairs) or not 0 <= pairs.min() <= pairs.max() < 1 << 16:
            raise ValueError("the tag pairs are malformed")
        self.upos_count, self.xpos_count = pairs.max(axis=0)
        self.width = self.upos_count + self.xpos_count + 2
        if <size_t>(self.upos_count + 1) * (self.xpos_count + 1) > 1 << 28:
            raise ValueError("there are too many tags")
        is_pair = np.zeros((self.upos_count + 1, self.xpos_count + 1), np.uint8)
        is_pair[pairs[:, 0], pairs[:, 1]] = True
        self.is_pair = is_pair

    cdef void complete(self, const float* scores, int32_t* tags) noexcept nogil:
        cdef int pair, upos, xpos, best = -1
        cdef float score, best_score = -INFINITY
        for pair in range(self._pairs.shape[0]):
            upos, xpos = self._pairs[pair, 0], self._pairs[pair, 1]
            if (tags[0] and tags[0] != upos) or (tags[1] and tags[1] != xpos):
                continue
            score = scores[upos] + scores[self.upos_count + 1 + xpos]
            if score > best_score:
                best, best_score = pair, score
        if best >= 0:
            tags[0], tags[1] = self._pairs[best, 0], self._pairs[best, 1]

    def completed(self, Batch batch not None, const float[:, :] scores):
        """The batch with its unknown tags filled in from one row of scores per word."""
        if (scores.shape[0] != batch.word_count or scores.shape[1] != self.width
                or scores.strides[1] != sizeof(float)):
            raise ValueError("there must be one row of tag scores per word")
        batch.check_tags(self.upos_count, self.xpos_count)
        result = batch.tags.copy()
        cdef int32_t[:, ::1] tags = result
        cdef int word
        cdef const float* own
        cdef int upos, xpos
        with nogil:
            for word in range(batch.word_count):
                own = &scores[word, 0]
                # Nearly always the two best tags go together.
                upos = tags[word, 0] or highest(own, self.upos_count)
                xpos = tags[word, 1] or highest(own + self.upos_count + 1, self.xpos_count)
                if self.is_pair[upos, xpos]:
                    tags[word, 0], tags[word, 1] = upos, xpos
                else:
                    self.complete(own, &tags[word, 0])
        return batch.with_tags(result)
