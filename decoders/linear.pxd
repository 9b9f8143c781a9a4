from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.transitions cimport TokenTable, View
from rcnnparse.decoders.weights cimport Weights


cdef struct ActionScores:
    int32_t of[3]


cdef class LinearModel:
    cdef readonly Weights weights
    # Search adds integers, so equal derivations tie exactly; reported scores are times `unit`.
    cdef readonly double unit

    cdef int score(self, const View* views, int count, TokenTable sentence,
                   vector[uint32_t]& hashes, vector[ActionScores]& scores) except -1 nogil


cdef int replay(const vector[char]& actions, TokenTable sentence,
                vector[View]& views) except -1 nogil
