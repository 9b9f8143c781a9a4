"""The mixture score, and the confidence in each arc that a list of scored trees supports."""

from libc.math cimport exp, log
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.trees cimport TreeLists

import numpy as np


cpdef enum:
    EVIDENCE = 10  # numbers per arc

cdef double SOFTER = 3  # a second temperature lets trees far down the list speak
cdef double FLOOR = 1e-4  # keeps log-odds finite


def mixture(TreeLists lists not None, double alpha):
    """Eq. 14."""
    return alpha * lists.network_scores + (1 - alpha) * lists.base_scores


cdef inline double log_odds(double chance) noexcept nogil:
    return log((chance + FLOOR) / (max(1 - chance, 0) + FLOOR))


def arc_evidence(TreeLists chosen not None, TreeLists candidates not None,
                 const double[::1] scores, const float[::1] log_chances, tagged):
    """A row for each entry of `chosen.heads`, for a calibrated model of whether it is right.

    `scores` are the candidates'. `log_chances` are the network's own for the chosen arcs, or
    None. `tagged` tells for each word whether its tags were given.
    """
    cdef const unsigned char[::1] given = tagged.view(np.uint8)
    cdef bint has_chances = log_chances is not None
    if (chosen.batch is not candidates.batch or scores.shape[0] != len(candidates)
            or given.shape[0] != chosen.batch.word_count
            or has_chances and log_chances.shape[0] != len(chosen.heads)):
        raise ValueError("the lists and scores do not belong together")
    result = np.zeros((len(chosen.heads), EVIDENCE))
    cdef double[:, ::1] evidence = result
    cdef vector[double] weights, mass  # sharp and soft in turn, by tree and by head
    cdef int sentence, length, first, last, tree, word, head, side
    cdef size_t start = 0, at
    cdef double best, own
    cdef double total[2]
    cdef double* row
    with nogil:
        for sentence in range(chosen.batch.size):
            length = chosen.batch.length(sentence)
            first, last = candidates._first[sentence], candidates._first[sentence + 1]
            best = scores[first]
            for tree in range(first, last):
                best = max(best, scores[tree])
            weights.clear()
            total[0] = total[1] = 0
            for tree in range(first, last):
                for side in range(2):
                    weights.push_back(exp((scores[tree] - best) / (SOFTER if side else 1)))
                    total[side] += weights.back()
            mass.assign(2 * length + 2, 0)
            for word in range(length):
                for tree in range(first, last):
                    head = candidates.tree(sentence, tree)[word]
                    mass[2 * head] += weights[2 * (tree - first)]
                    mass[2 * head + 1] += weights[2 * (tree - first) + 1]
                at = start + word
                for tree in range(chosen._first[sentence], chosen._first[sentence + 1]):
                    head = chosen.tree(sentence, tree)[word]
                    row = &evidence[at, 0]
                    row[0] = log_odds(mass[2 * head] / total[0])
                    row[1] = log_odds(mass[2 * head + 1] / total[1])
                    row[2] = mass[2 * head + 1] == total[1]  # no candidate disagrees
                    # A list hides doubts when it is long in the sentence and flat in its scores.
                    row[3] = log(min(length, 100))
                    row[4] = row[2] * log(total[0])
                    row[5] = log(min(max(head - word - 1, word + 1 - head), 50)) if head else 0
                    row[6] = given[chosen.batch._offsets[sentence] + word]
                    if has_chances:
                        own = log_odds(exp(log_chances[at]))
                        row[7], row[8], row[9] = own, max(own, 0), own * row[2]
                    at += length
                for tree in range(first, last):
                    head = candidates.tree(sentence, tree)[word]
                    mass[2 * head] = mass[2 * head + 1] = 0
            start += <size_t>length * (chosen._first[sentence + 1] - chosen._first[sentence])
    return result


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
