"""The mixture score, and the confidence in each arc that a list of scored trees supports."""

from libc.math cimport INFINITY, exp, expf, log, logf
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport abs
from libcpp.vector cimport vector

from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.rerank.labels cimport (
    BELIEFS, LOG_CHANCE, RIVAL_HEADS, RIVAL_LOG_CHANCES, RIVALS, UNIT_SCORE,
)

import numpy as np


# What is known of an arc. Saved calibrations have a weight for each, in this order.
cpdef enum Evidence:
    # The log-odds of the arc's share of the list, with the trees weighed in four ways.
    SHARP  # by the mixture
    SOFT  # by a third of it, which lets trees far down the list speak
    BASE_ALONE
    NETWORK_ALONE
    UNANIMOUS  # no candidate disagrees
    LOG_LENGTH  # the longer the sentence, the more doubts a list hides
    LOG_DISTANCE
    TAG_GIVEN
    HEAD_ODDS  # the log-odds of p(h | c)
    HEAD_ODDS_IF_POSITIVE
    HEAD_ODDS_IF_UNANIMOUS
    HEAD_ODDS_TIMES_SHARP
    UNIT  # v . z
    UNIT_IF_POSITIVE
    LABEL_LEAD  # over the next class
    # Errors come together: the logs of the sentence's mean doubt, by the list and by p(h | c).
    LIST_DOUBT
    HEAD_DOUBT
    LABEL_ODDS  # the log-odds of the relation, whatever its subtype
    LABEL_CHANCE
    RELABELLED  # a rule or the caller has overruled the best class
    RIVAL_CHANCE  # p(h | c) of the likeliest other word
    MOVED  # the arc is not the one that the search built, which the columns above describe
    MOVE_GAIN  # the rise in log p(h | c) from that
    COLUMNS


cdef enum:
    VIEWS = 4  # the ways to weigh a list's trees

cdef double FLOOR = 1e-4  # keeps log-odds finite
cdef float MAX_LEAD = 7  # a label that leads by this much is as good as certain
cdef float OUT_OF_REACH = 10  # a label this far behind adds nothing to a sum of chances
cdef float[<int>BELIEFS] NO_BELIEFS
NO_BELIEFS[<int>LOG_CHANCE] = log(0.5)


cdef struct Shares:
    double of[<int>VIEWS]


def mixture(TreeLists lists not None, double alpha):
    """Eq. 14."""
    return alpha * lists.network_scores + (1 - alpha) * lists.base_scores


def arc_evidence(
    TreeLists chosen not None,
    TreeLists candidates not None,
    const double[::1] scores not None,  # in: [candidates], what they are ranked by
    const int32_t[::1] written not None,  # in: [entries], the heads after lowering
    const float[:, ::1] beliefs,  # in: [entries, BELIEFS], or None without a context network
    tagged,  # in: [words], whether a tag was given
):
    """[entries, COLUMNS], for each entry of `chosen.heads`. The labels' columns are left at 0."""
    cdef const uint8_t[::1] given = tagged.view(np.uint8)
    cdef const double[::1] base = candidates.base_scores, network = candidates.network_scores
    cdef bint has_beliefs = beliefs is not None
    cdef Py_ssize_t entries = chosen._heads.shape[0]
    if (chosen.batch is not candidates.batch or scores.shape[0] != base.shape[0]
            or given.shape[0] != chosen.batch.word_count or written.shape[0] != entries
            or has_beliefs and (beliefs.shape[0] != entries or beliefs.shape[1] != BELIEFS)):
        raise ValueError("the lists and scores do not belong together")
    result = np.zeros((entries, COLUMNS), np.float32)
    cdef float[:, ::1] evidence = result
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
            softmax(&scores[first], 1, weights, SHARP)
            softmax(&scores[first], 3, weights, SOFT)
            softmax(&base[first], 2, weights, BASE_ALONE)
            softmax(&network[first], 2, weights, NETWORK_ALONE)
            mass.assign(length + 1, nothing)
            for word in range(length):
                for tree in range(first, last):
                    head = candidates.tree(sentence, tree)[word]
                    for view in range(VIEWS):
                        mass[head].of[view] += weights[tree - first].of[view]
                at = start + word
                for _tree in range(chosen._first[sentence], chosen._first[sentence + 1]):
                    head = chosen._heads[at]
                    describe_arc(&evidence[at, 0], &mass[head], word + 1, head, written[at],
                                 &beliefs[at, 0] if has_beliefs else &NO_BELIEFS[0])
                    evidence[at, <int>TAG_GIVEN] = given[chosen.batch._offsets[sentence] + word]
                    at += length
                for tree in range(first, last):
                    mass[candidates.tree(sentence, tree)[word]] = nothing
            for _tree in range(chosen._first[sentence], chosen._first[sentence + 1]):
                describe_sentence(&evidence[start, 0], length)
                start += length
    return result


cdef void softmax(const double* scores, double temperature, vector[Shares]& weights,
                  int view) noexcept nogil:
    cdef double best = scores[0], total = 0
    cdef size_t tree
    for tree in range(weights.size()):
        best = max(best, scores[tree])
    for tree in range(weights.size()):
        weights[tree].of[view] = exp((scores[tree] - best) / temperature)
        total += weights[tree].of[view]
    for tree in range(weights.size()):
        weights[tree].of[view] /= total


cdef inline float log_odds(double chance) noexcept nogil:
    return logf((chance + FLOOR) / (max(1 - chance, 0) + FLOOR))


cdef float CERTAIN = log_odds(1)


cdef void describe_arc(float* row, const Shares* shares, int word, int head, int written,
                       const float* beliefs) noexcept nogil:
    cdef double chance = exp(beliefs[<int>LOG_CHANCE])
    cdef float odds = log_odds(chance)
    cdef bint unanimous = shares.of[<int>SOFT] > 1 - 1e-9
    cdef int view, rank
    for view in range(VIEWS):
        row[view] = CERTAIN if shares.of[view] > 1 - 1e-12 else log_odds(shares.of[view])
    row[<int>UNANIMOUS] = unanimous
    row[<int>LOG_DISTANCE] = logf(min(abs(head - word), 50)) if head else 0
    row[<int>HEAD_ODDS] = odds
    row[<int>HEAD_ODDS_IF_POSITIVE] = max(odds, <float>0)
    row[<int>HEAD_ODDS_IF_UNANIMOUS] = odds * unanimous
    row[<int>HEAD_ODDS_TIMES_SHARP] = odds * row[<int>SHARP] / 5
    row[<int>UNIT] = beliefs[<int>UNIT_SCORE]
    row[<int>UNIT_IF_POSITIVE] = max(beliefs[<int>UNIT_SCORE], <float>0)
    row[<int>LIST_DOUBT] = max(1 - shares.of[<int>SHARP], 0)
    row[<int>HEAD_DOUBT] = 1 - chance
    if written != head:
        row[<int>MOVED] = 1
        for rank in range(RIVALS):
            if written and beliefs[<int>RIVAL_HEADS + rank] == written:
                row[<int>MOVE_GAIN] = min(
                    beliefs[<int>RIVAL_LOG_CHANCES + rank] - beliefs[<int>LOG_CHANCE], <float>5)
    elif beliefs[<int>RIVAL_HEADS]:
        row[<int>RIVAL_CHANCE] = expf(beliefs[<int>RIVAL_LOG_CHANCES])


cdef void describe_sentence(float* rows, int length) noexcept nogil:
    """Each word's own doubts, in `rows` [length, COLUMNS], give way to the sentence's."""
    cdef double list_doubt = 0, head_doubt = 0, log_length = log(min(length, 100))
    cdef float* row
    cdef Py_ssize_t word
    for word in range(length):
        list_doubt += rows[word * <int>COLUMNS + <int>LIST_DOUBT]
        head_doubt += rows[word * <int>COLUMNS + <int>HEAD_DOUBT]
    list_doubt, head_doubt = log(list_doubt / length + 0.01), log(head_doubt / length + 0.01)
    for word in range(length):
        row = rows + word * <int>COLUMNS
        row[<int>LIST_DOUBT], row[<int>HEAD_DOUBT] = list_doubt, head_doubt
        row[<int>LOG_LENGTH] = log_length


def add_label_evidence(
    float[:, ::1] evidence not None,  # out: the labels' columns of [entries, COLUMNS]
    const float[:, ::1] scores not None,  # in: [entries, classes]
    const int32_t[::1] classes not None,  # in: [entries]
    const int32_t[::1] relations not None,  # in: [classes], equal where LAS counts two as one
):
    cdef Py_ssize_t count = scores.shape[1], at, other
    cdef float own, top, lead, alike, total, share
    cdef int number
    check_classes(evidence, classes, count)
    if scores.shape[0] != classes.shape[0] or relations.shape[0] != count:
        raise ValueError("the scores do not fit the classes")
    with nogil:
        for at in range(classes.shape[0]):
            number = classes[at]
            if number == 0:
                continue
            own, top, alike, total = scores[at, number], -INFINITY, 1, 1
            for other in range(1, count):
                if scores[at, other] > own - OUT_OF_REACH and other != number:
                    top = max(top, scores[at, other])
                    share = expf(min(scores[at, other] - own, OUT_OF_REACH))
                    total += share
                    alike += share * (relations[other] == relations[number])
            lead = own - top
            evidence[at, <int>LABEL_LEAD] = max(min(lead, MAX_LEAD), -MAX_LEAD)
            evidence[at, <int>LABEL_ODDS] = CERTAIN if alike == total else log_odds(alike / total)
            evidence[at, <int>LABEL_CHANCE] = alike / total
            evidence[at, <int>RELABELLED] = lead < 0


def confidence(
    const float[:, ::1] evidence not None,  # in: [entries, COLUMNS]
    const int32_t[::1] classes not None,  # in: [entries]
    const double[:, ::1] weights not None,  # in: [models, COLUMNS + classes]
):
    """Logistic models with a weight for each column, and then a bias for each class.

    Returns [models, entries].
    """
    cdef Py_ssize_t at, model, i
    cdef double total
    check_classes(evidence, classes, weights.shape[1] - <int>COLUMNS)
    result = np.empty((weights.shape[0], classes.shape[0]))
    cdef double[:, ::1] chances = result
    with nogil:
        for at in range(classes.shape[0]):
            for model in range(weights.shape[0]):
                total = weights[model, <int>COLUMNS + classes[at]]
                for i in range(<int>COLUMNS):
                    total += weights[model, i] * evidence[at, i]
                chances[model, at] = 1 / (1 + exp(-total))
    return result


cdef check_classes(const float[:, ::1] evidence, const int32_t[::1] classes, Py_ssize_t count):
    cdef Py_ssize_t at
    if evidence.shape[1] != COLUMNS or evidence.shape[0] != classes.shape[0]:
        raise ValueError("there must be one row of evidence per arc")
    for at in range(classes.shape[0]):
        if not 0 <= classes[at] < count:
            raise ValueError("a class is out of range")
