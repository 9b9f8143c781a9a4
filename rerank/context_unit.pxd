cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from rcnnparse.rerank.subtrees cimport NetworkScorer, Node


cpdef enum:
    # The softmax looks this far each way, which keeps time linear in sentence length.
    WINDOW = 48


# Where a pair of parts starts in the encoder's row.
cdef struct Roles:
    int head
    int child


cdef inline Roles roles_of(layout, str pair) except *:
    return Roles(layout[pair + "_head"].start, layout[pair + "_child"].start)


# A word and one possible head. The last three serve the future cost, and respect required arcs.
cdef struct Cell:
    float log_chance  # log p(h | c), as the network scores it
    float chance  # that the other word is its head
    float further_left  # that its head is left of the other word, or the root
    float childless  # that it has no child from the other word on


cdef struct Recalled:
    int head  # -1 if there is none
    float gain


cdef struct Window:
    int64_t cells  # the cell for word h is at `cells + h`
    float root  # log p(root | c)
    float normaliser  # the log of its softmax's sum
    float best  # the log chance of its likeliest head


cdef class ContextUnit:
    cdef object layout
    cdef int arc, size
    cdef const float[:, ::1] from_child, from_head  # [size, size]
    cdef const float[:, ::1] distance  # [DISTANCES, size]
    cdef const float[::1] score  # [size]
    cdef const float[::1] distance_bias  # [DISTANCES]


@cython.final
cdef class ContextScorer(NetworkScorer):
    # A node's memory holds x, then W x and U x, each computed when it is first needed.
    cdef ContextUnit unit
    cdef Roles arc_at, unit_at
    cdef vector[char] projected
    cdef vector[float] z
    # p(h | c) is computed once for each sentence, and serves search, re-ranking and labelling.
    cdef vector[char] selected  # [sentences]: whether that is done
    cdef vector[Window] all_windows  # [words + 1]
    cdef Window* windows  # of the current sentence, by word
    cdef vector[Cell] cells
    cdef vector[float] exponents
    # For each word of the batch, its arc in the tree that its sentence composed first. That is
    # mostly the tree to be labelled.
    cdef vector[Recalled] recalled
    cdef float[:, ::1] recalled_z  # [words, width]

    cdef ContextScorer believer(self)
    cdef float affinity(self, int head, int child) noexcept nogil
    cdef float log_chance(self, int head, int child) noexcept nogil
    cdef void fetch_ahead(self, int word, Roles at, int size) noexcept nogil
    cdef Cell* cell(self, int word, int other) noexcept nogil
    cdef bint recalls(self, const int32_t* heads) noexcept nogil
    cdef int select_heads(self) except -1 nogil
    cdef void select_head(self, int child) noexcept nogil
    cdef void require(self, int head, int child) noexcept nogil
    cdef const float* projection(self, int node, bint as_head) noexcept nogil
    cdef void convolve(self, const Node* node, float* z) noexcept nogil
    cdef float chance_of(self, int head, int child) noexcept nogil
    cdef float is_complete(self, int word, int next) noexcept nogil
