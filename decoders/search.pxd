from libc.stdint cimport int64_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.linear cimport ActionScores, LinearModel
from rcnnparse.decoders.transitions cimport TokenTable, View
from rcnnparse.decoders.trees cimport TreeCollector


# A decoder is one call's workspace; the model is constant and shared between threads.
cdef class Decoder:
    cdef LinearModel model
    cdef int width
    cdef TokenTable sentence
    cdef vector[View] views  # of every state so far, step after step
    cdef vector[ActionScores] scores  # of the current step's states
    cdef vector[uint32_t] hashes
    cdef int64_t work

    cdef int search(self, int index) except -1 nogil
    cdef int extract(self, int k, TreeCollector trees) except -1 nogil
    cdef int score_step(self, int first, int count) except -1 nogil


cdef inline int poll_signals(int64_t* work, int64_t done) except -1 nogil:
    # Lets Ctrl-C through a long computation, taking the GIL only a few times a second.
    work[0] += done
    if work[0] > 200000:
        work[0] = 0
        with gil:
            PyErr_CheckSignals()
    return 0


cdef extern from "Python.h":
    int PyErr_CheckSignals() except -1


# Orders any two records by `score`, best first, and then by `order`. A function object, unlike a
# pointer to a Cython function, is inlined into the C++ sorts.
cdef extern from * nogil:
    """
    struct Precedes {
        template <class T> bool operator()(const T& a, const T& b) const {
            return (a.score > b.score) | ((a.score == b.score) & (a.order < b.order));
        }
    };
    """
    cdef cppclass Precedes:
        Precedes()
