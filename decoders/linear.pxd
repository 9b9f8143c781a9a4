from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.transitions cimport Step, TokenTable, View
from rcnnparse.decoders.weights cimport Weights


cdef struct ActionScores:
    int32_t of[3]


cdef struct Replay:  # a given tree's derivation
    vector[Step] steps
    vector[View] views  # of the state before each step
    vector[ActionScores] scores


cdef class LinearModel:
    cdef readonly Weights weights
    # Search adds integers, so equal derivations tie exactly; reported scores are times `unit`.
    cdef readonly double unit

    cdef int score(self, const View* views, int count, TokenTable sentence,
                   vector[ActionScores]& scores) except -1 nogil
    cdef int replay(self, const int32_t* heads, TokenTable sentence, Replay* out) except -1 nogil
