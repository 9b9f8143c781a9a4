"""The RCNN unit of Zhu et al. (2015), compiled."""

from libc.stdint cimport int32_t
from libc.string cimport memset

from rcnnparse.decoders.transitions cimport LEFT, SHIFT, View
from rcnnparse.rerank.subtrees cimport DISTANCES, NetworkScorer, Node, distance_bucket

import numpy as np

from rcnnparse.arrays import restored
from rcnnparse.rerank.kernels import padded, require_shape


cdef class PaperUnit:
    cdef const int32_t[:, ::1] pairs  # by head tag and child tag; the root's tag is the last
    cdef const float[:, :, ::1] composition  # W, as [pair, input, output]
    cdef const float[:, ::1] score, distance  # v and d
    cdef const float[::1] typical
    cdef int size, distance_size

    def __init__(self, tensors):
        """`pairs` is [tags, tags], W [pairs, 2 * size + distance size, size], v [pairs, size],
        d [DISTANCES, distance size] and `typical` [tags]."""
        pairs, composition = tensors["pairs"], restored(tensors, "composition")
        score, distance = restored(tensors, "score"), restored(tensors, "distance")
        count, self.size = score.shape
        _, self.distance_size = distance.shape
        self.pairs = require_shape("the tag pairs", pairs, len(pairs), len(pairs))
        if not 0 <= pairs.min() <= pairs.max() < count:
            raise ValueError("a tag pair has no matrix")
        self.composition = padded(require_shape(
            "the composition matrices", composition,
            count, 2 * self.size + self.distance_size, self.size))
        self.score = padded(score)
        self.distance = padded(
            require_shape("the distance embeddings", distance, DISTANCES, self.distance_size))
        self.typical = require_shape("the typical scores", restored(tensors, "typical"), len(pairs))


cdef class PaperScorer(NetworkScorer):
    cdef PaperUnit unit
    cdef const int32_t[::1] tags

    def __init__(self, PaperUnit unit not None, batch, rows, tags):
        """`rows` [words + 1, size] are embeddings, and `tags` is [words + 1]; the root is last."""
        NetworkScorer.__init__(self, batch, rows, unit.size, unit.size, unit.score.shape[1])
        self.unit = unit
        self.tags = require_shape("the tags", tags, len(rows))
        if not 0 <= np.min(tags) <= np.max(tags) < unit.pairs.shape[0]:
            raise ValueError("a tag lies outside the model's inventory")

    cdef inline int tag(self, int word) noexcept nogil:
        return self.tags[self.start + word - 1 if word else self.batch.word_count]

    cdef float compose(self, int index) noexcept nogil:
        cdef const Node* node = &self.nodes[index]
        cdef int child = self.nodes[node.child].word, m = self.width, i
        cdef int pair = self.unit.pairs[self.tag(node.word), self.tag(child)]
        cdef float* z = self.phrase(index)
        # Eq. 3 and 4: z = tanh(W [w_h; x_c; d]).
        memset(z, 0, self.stride * sizeof(float))
        self.kernels.add_product(
            self.row(node.word), 1, m, &self.unit.composition[pair, 0, 0], self.stride, z)
        self.kernels.add_product(
            self.phrase(node.child), 1, m, &self.unit.composition[pair, m, 0], self.stride, z)
        self.kernels.add_product(
            &self.unit.distance[distance_bucket(node.word, child), 0], 1, self.unit.distance_size,
            &self.unit.composition[pair, 2 * m, 0], self.stride, z)
        self.kernels.tanh(z, self.stride)
        # Eq. 6: the arc scores v . z.
        cdef float gain = self.kernels.dot(&self.unit.score[pair, 0], z, self.stride)
        # Eq. 5: x_h is the maximum over the children's z.
        cdef const float* pooled = self.phrase(node.head)
        if node.head > self.length:
            for i in range(m):
                z[i] = max(z[i], pooled[i])
        return gain

    cdef double estimate(self, int head, int child) noexcept nogil:
        return self.unit.typical[self.tag(child)]

    cdef double future_cost(self, const View* view, int action) noexcept nogil:
        # A word that is not attached yet can expect what words with its tag usually get.
        if action == SHIFT:
            return 0
        return -self.unit.typical[self.tag(view.s1.head if action == LEFT else view.s0.head)]
