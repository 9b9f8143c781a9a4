"""The mixture score, and the confidence in each arc that a list of scored trees supports."""

from libc.math cimport exp, log
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.trees cimport TreeLists

import numpy as np


cpdef enum:
    EVIDENCE = 17  # numbers per arc

# The ways to weigh a list's trees. Softer ones let trees far down the list speak.
cdef enum:
    SHARP
    SOFT
    BASE_ALONE
    NETWORK_ALONE
    VIEWS

cdef double FLOOR = 1e-4  # keeps log-odds finite
cdef float[3] NO_BELIEFS = [log(0.5), 0, 0]


cdef struct Shares:
    double of[<int>VIEWS]


def mixture(TreeLists lists not None, double alpha):
    """Eq. 14."""
    return alpha * lists.network_scores + (1 - alpha) * lists.base_scores


def arc_evidence(TreeLists chosen not None, TreeLists candidates not None, scores,
                 const float[:, ::1] beliefs, tagged):
    """A row for each entry of `chosen.heads`, for a calibrated model of whether it is right.

    `scores` are the candidates' mixture. `beliefs` are the context network's about the chosen
    arcs, or None. `tagged` tells for each word whether its tags were given.
    """
    cdef const unsigned char[::1] given = tagged.view(np.uint8)
    cdef bint has_beliefs = beliefs is not None
    if (chosen.batch is not candidates.batch or len(scores) != len(candidates)
            or given.shape[0] != chosen.batch.word_count
            or has_beliefs and (beliefs.shape[0], beliefs.shape[1]) != (len(chosen.heads), 3)):
        raise ValueError("the lists and scores do not belong together")
    cdef const double[:, ::1] views = np.array(
        [scores, scores / 3, candidates.base_scores / 2, candidates.network_scores / 2])
    result = np.zeros((len(chosen.heads), EVIDENCE))
    cdef double[:, ::1] evidence = result
    cdef vector[Shares] weights, mass  # of each tree, and of each head of one word
    cdef Shares nothing
    cdef int sentence, length, first, last, tree, _tree, word, head, view
    cdef size_t start = 0, at
    nothing.of = [0, 0, 0, 0]
    with nogil:
        for sentence in range(chosen.batch.size):
            length = chosen.batch.length(sentence)
            first, last = candidates._first[sentence], candidates._first[sentence + 1]
            weights.resize(last - first)
            for view in range(VIEWS):
                softmax(&views[view, first], weights, view)
            mass.assign(length + 1, nothing)
            for word in range(length):
                for tree in range(first, last):
                    head = candidates.tree(sentence, tree)[word]
                    for view in range(VIEWS):
                        mass[head].of[view] += weights[tree - first].of[view]
                at = start + word
                for tree in range(chosen._first[sentence], chosen._first[sentence + 1]):
                    head = chosen.tree(sentence, tree)[word]
                    describe_arc(&evidence[at, 0], &mass[head], word + 1, head, length,
                                 given[chosen.batch._offsets[sentence] + word],
                                 &beliefs[at, 0] if has_beliefs else &NO_BELIEFS[0])
                    at += length
                for tree in range(first, last):
                    mass[candidates.tree(sentence, tree)[word]] = nothing
            for _tree in range(chosen._first[sentence], chosen._first[sentence + 1]):
                spread_doubt(&evidence[start, 0], length)
                start += length
    return result


cdef void softmax(const double* scores, vector[Shares]& weights, int view) noexcept nogil:
    cdef double best = scores[0], total = 0
    cdef size_t tree
    for tree in range(weights.size()):
        best = max(best, scores[tree])
    for tree in range(weights.size()):
        weights[tree].of[view] = exp(scores[tree] - best)
        total += weights[tree].of[view]
    for tree in range(weights.size()):
        weights[tree].of[view] /= total


cdef inline double log_odds(double chance) noexcept nogil:
    return log((chance + FLOOR) / (max(1 - chance, 0) + FLOOR))


cdef void describe_arc(double* row, const Shares* shares, int word, int head, int length,
                       bint tagged, const float* beliefs) noexcept nogil:
    cdef double chance = exp(beliefs[0])
    cdef int view
    for view in range(VIEWS):
        row[view] = log_odds(shares.of[view])
    row[4] = shares.of[<int>SOFT] > 1 - 1e-9  # no candidate disagrees
    row[5] = log(min(length, 100))  # the longer the sentence, the more doubts a list hides
    row[6] = log(min(max(head - word, word - head), 50)) if head else 0
    row[7] = tagged
    row[8] = log_odds(chance)
    row[9] = max(row[8], 0)
    row[10] = row[8] * row[4]
    row[11] = row[8] * row[<int>SHARP] / 5
    row[12], row[13], row[14] = beliefs[1], max(beliefs[1], 0), beliefs[2]
    row[15] = max(1 - shares.of[<int>SHARP], 0)
    row[16] = 1 - chance


cdef void spread_doubt(double* rows, int length) noexcept nogil:
    # Errors come together, so the last two columns become the log of their sentence's mean.
    cdef int column, word
    cdef double total
    for column in range(EVIDENCE - 2, EVIDENCE):
        total = 0
        for word in range(length):
            total += rows[word * EVIDENCE + column]
        total = log(total / length + 0.01)
        for word in range(length):
            rows[word * EVIDENCE + column] = total


def confidence(const double[:, ::1] evidence, const int32_t[::1] classes,
               const double[::1] weights):
    """A logistic model: `weights` has one entry per kind of evidence, then a bias per class."""
    cdef Py_ssize_t arc, i, class_count = weights.shape[0] - EVIDENCE
    if evidence.shape[1] != EVIDENCE or evidence.shape[0] != classes.shape[0]:
        raise ValueError("there must be one row of evidence per arc")
    result = np.empty(classes.shape[0])
    cdef double[::1] chances = result
    cdef double total
    for arc in range(classes.shape[0]):
        if not 0 <= classes[arc] < class_count:
            raise ValueError("a class has no calibration")
        total = weights[EVIDENCE + classes[arc]]
        for i in range(EVIDENCE):
            total += weights[i] * evidence[arc, i]
        chances[arc] = 1 / (1 + exp(-total))
    return result
