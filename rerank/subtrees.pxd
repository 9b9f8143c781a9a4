from cython cimport view
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from rcnnparse.decoders.scorer cimport SubtreeScorer
from rcnnparse.decoders.transitions cimport Step
from rcnnparse.rerank.kernels cimport Kernels


# A bare word, or the subtree `head` with one more child. Equal subtrees are one node.
cdef struct Node:
    int32_t word
    int32_t head  # -1 for a bare word
    int32_t child
    float gain  # the score of the arc that was added last


cpdef enum:
    DISTANCES = 27


cdef inline int distance_bucket(int head, int child) noexcept nogil:
    # 0 for the root's arc; then 13 steps each way, exact up to 8.
    if head == 0:
        return 0
    cdef int gap = head - child if head > child else child - head
    cdef int step = min(gap, 9) + (gap > 11) + (gap > 15) + (gap > 23) + (gap > 31)
    return step + 13 * (child > head)


cdef class NetworkScorer(SubtreeScorer):
    # One row per word of the batch, from the network's encoder, and a last one for the root.
    cdef const float[:, ::view.contiguous] rows
    cdef const Kernels* kernels
    cdef int start, length  # of the current sentence
    cdef vector[Node] nodes
    cdef vector[int32_t] slots  # an open-addressed index of `nodes`
    # `stride` floats for each node, of which the first `width` are its phrase vector.
    cdef vector[float] memory
    cdef int stride, width
    # After `walk`, for each word: the node made by attaching it, and the subtree that it heads.
    cdef vector[int32_t] arcs, grown
    cdef vector[Step] steps
    cdef int64_t work
    cdef bint walking  # whether all the nodes so far come from `walk`

    # What a network defines: the bare words' vectors, and the unit, which returns the arc's score.
    cdef int prepare(self) except -1 nogil
    cdef float compose(self, int node) noexcept nogil
    cdef void describe(self, int node, float* out) noexcept nogil  # the vector that users get

    cdef size_t place(self, int head, int child) noexcept nogil
    cdef double walk(self, const int32_t* heads) except? -1 nogil

    cdef inline const float* row(self, int word) noexcept nogil:
        return &self.rows[self.start + word - 1 if word else self.batch.word_count, 0]

    cdef inline float* phrase(self, int node) noexcept nogil:
        return self.memory.data() + <size_t>node * self.stride
