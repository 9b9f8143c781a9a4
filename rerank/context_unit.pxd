cimport cython
from libcpp.vector cimport vector

from rcnnparse.rerank.subtrees cimport NetworkScorer, Node


cpdef enum:
    # The softmax looks this far each way, which keeps time linear in sentence length.
    WINDOW = 48


# Where a pair of parts starts in the encoder's row.
cdef struct Roles:
    int head
    int child


cdef class ContextUnit:
    cdef int arc, size, row_width
    cdef Roles arc_at, unit_at
    cdef const float[:, ::1] from_child, from_head  # [size, size]
    cdef const float[:, ::1] distance  # [DISTANCES, size]
    cdef const float[::1] score  # [size]
    cdef const float[::1] distance_bias  # [DISTANCES]


@cython.final
cdef class ContextScorer(NetworkScorer):
    # A node's memory holds x, then W x and U x, each computed when it is first needed.
    cdef ContextUnit unit
    cdef vector[char] projected
    cdef vector[float] z
    # For each word as child: the log of its softmax's sum, and of its likeliest head's chance.
    cdef vector[float] normaliser, best
    # Bands, BAND to a word, indexed by another word's offset from it.
    cdef vector[float] chance  # that the other word is its head
    cdef vector[float] further_left  # that its head is left of the other word, or the root
    cdef vector[float] childless  # that it has no child from the other word on

    cdef float affinity(self, int head, int child) noexcept nogil
    cdef float log_chance(self, int head, int child) noexcept nogil
    cdef size_t cell(self, int word, int other) noexcept nogil
    cdef void select_head(self, int child) noexcept nogil
    cdef const float* projection(self, int node, bint as_head) noexcept nogil
    cdef void convolve(self, const Node* node, float* z) noexcept nogil
    cdef float chance_of(self, int head, int child) noexcept nogil
    cdef float is_complete(self, int word, int next) noexcept nogil
