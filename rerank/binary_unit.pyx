"""The recursive network of Socher, Manning and Ng (2010), compiled."""

from libc.string cimport memcpy

from rcnnparse.decoders.transitions cimport SHIFT, View
from rcnnparse.rerank.subtrees cimport NetworkScorer

from rcnnparse.arrays import restored
from rcnnparse.rerank.kernels import padded, require_shape


cdef class BinaryUnit:
    cdef const float[:, ::1] composition  # W, as [input, output]
    cdef const float[::1] bias, score
    cdef float typical
    cdef int size

    def __init__(self, tensors):
        """W is [2 * size, size], b and w are [size], and `typical` is [1]."""
        composition, score = restored(tensors, "composition"), restored(tensors, "score")
        self.size = len(score)
        self.composition = padded(
            require_shape("the composition matrix", composition, 2 * self.size, self.size))
        self.bias = padded(require_shape("the bias", restored(tensors, "bias"), self.size))
        self.score = padded(score)
        self.typical = require_shape("the typical score", restored(tensors, "typical"), 1)[0]


cdef class BinaryScorer(NetworkScorer):
    cdef BinaryUnit unit

    def __init__(self, BinaryUnit unit not None, batch, rows):
        """`rows` [words + 1, size] are embeddings, with the root's last."""
        NetworkScorer.__init__(self, batch, rows, unit.size, unit.size, unit.score.shape[0])
        self.unit = unit

    cdef float compose(self, int index) noexcept nogil:
        # p = tanh(W [c1; c2] + b), with c1 and c2 in sentence order; the merge scores w . p.
        cdef int first = self.nodes[index].head, second = self.nodes[index].child, m = self.width
        if self.nodes[first].word > self.nodes[second].word:
            first, second = second, first
        cdef float* p = self.phrase(index)
        memcpy(p, &self.unit.bias[0], self.stride * sizeof(float))
        self.kernels.add_product(
            self.phrase(first), 1, m, &self.unit.composition[0, 0], self.stride, p)
        self.kernels.add_product(
            self.phrase(second), 1, m, &self.unit.composition[m, 0], self.stride, p)
        self.kernels.tanh(p, self.stride)
        return self.kernels.dot(&self.unit.score[0], p, self.stride)

    cdef double estimate(self, int head, int child) noexcept nogil:
        return self.unit.typical

    cdef double future_cost(self, const View* view, int action) noexcept nogil:
        # A merge that is not made yet can expect what merges usually get.
        return 0 if action == SHIFT else -self.unit.typical
