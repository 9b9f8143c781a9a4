from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from rcnnparse.decoders.linear cimport ActionScores, LinearModel
from rcnnparse.decoders.scorer cimport SubtreeScorer
from rcnnparse.decoders.transitions cimport Arc, TokenTable, View
from rcnnparse.decoders.trees cimport TreeCollector


# A word's row of bonuses has a column for each head within REACH of it, in which the root takes
# the word's own place, and a last one for all the heads further off.
cpdef enum:
    REACH = 48
    BONUS_COLUMNS = 2 * REACH + 2


cdef inline int bonus_column(int head, int child) noexcept nogil:
    cdef int offset = head - child if head else 0
    return REACH + offset if -REACH <= offset <= REACH else BONUS_COLUMNS - 1


# A decoder is one call's workspace; the model is constant and shared between threads.
cdef class Decoder:
    cdef LinearModel model
    cdef int width
    cdef SubtreeScorer scorer
    cdef double alpha
    cdef double threshold  # how far below a step's best a candidate may be; infinite for no pruning
    cdef const float* bonuses  # the sentence's, as [words, BONUS_COLUMNS], or NULL
    cdef TokenTable sentence
    cdef vector[View] views  # of every state so far, step after step
    cdef vector[ActionScores] scores  # of the current step's states
    cdef int64_t work

    cdef int search(self, int index) except -1 nogil
    cdef int extract(self, int k, TreeCollector trees) except -1 nogil
    cdef int score_step(self, int first, int count) except -1 nogil

    cdef inline double bonus(self, Arc arc) noexcept nogil:
        if self.bonuses == NULL or arc.child == 0:
            return 0
        return self.bonuses[<size_t>(arc.child - 1) * BONUS_COLUMNS
                            + bonus_column(arc.head, arc.child)]


cdef inline double checked(double score) except? -1 nogil:
    if score != score:
        raise FloatingPointError("a score is not a number")
    return score


cdef inline int poll_signals(int64_t* work, int64_t done) except -1 nogil:
    # Lets Ctrl-C through a long computation, taking the GIL only a few times a second.
    work[0] += done
    if work[0] > 200000:
        work[0] = 0
        with gil:
            PyErr_CheckSignals()
    return 0


# Sorts the best records into the places before `middle`: by `score`, and then by `order`. In C++,
# since a pointer to a Cython function would not be inlined into the sorts.
cdef extern from * nogil:
    """
    #include <algorithm>
    template <class T> void sort_best(T* first, T* middle, T* last) {
        const auto precedes = [](const T& a, const T& b) {
            return (a.score > b.score) | ((a.score == b.score) & (a.order < b.order));
        };
        std::nth_element(first, middle, last, precedes);
        std::sort(first, middle, precedes);
    }
    """
    void sort_best[T](T* first, T* middle, T* last)
