from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from rcnnparse.decoders.search cimport Decoder


cdef struct State:
    int64_t base
    double network
    double future_cost
    double bonus
    int32_t previous
    int32_t below  # the state that was current when the top item's first word was shifted
    int32_t subtree  # the scorer's number for the top item
    int32_t action


cdef struct Ranked:
    double score
    int32_t order  # its place in `candidates`


cdef class BeamDecoder(Decoder):
    cdef bint composes
    # states[i] goes with views[i]. Step t's states begin at steps[t], best first.
    cdef vector[State] states, candidates
    cdef vector[int32_t] steps
    cdef vector[Ranked] ranking

    cdef int propose(self, int index, int action, int32_t score, bint last) except -1 nogil
    cdef int compose(self, bint last) except -1 nogil
    cdef void prune(self) noexcept nogil
    cdef int keep_best(self) except -1 nogil
