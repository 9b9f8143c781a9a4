from libc.stdint cimport int32_t
from libcpp cimport bool as flag
from libcpp.vector cimport vector


cdef class Tagset:
    # The (UPOS, XPOS) pairs seen in training. A row of scores has one for each UPOS number,
    # from 0, and then one for each XPOS number.
    cdef readonly object pairs
    cdef const int32_t[:, ::1] _pairs
    cdef readonly int upos_count, xpos_count, width
    cdef vector[flag] is_pair  # by `place`

    cdef inline size_t place(self, int upos, int xpos) noexcept nogil:
        return <size_t>upos * (self.xpos_count + 1) + xpos

    cdef void complete(self, const float* scores, int32_t* tags) noexcept nogil
    cdef bint has_pair(self, const int32_t* tags) noexcept nogil
