"""The base parser's scoring of actions and of whole trees."""

from libc.stdint cimport int8_t, int64_t, uint32_t
from libc.string cimport memcpy

from rcnnparse.decoders.features cimport state_slots
from rcnnparse.decoders.transitions cimport ACTIONS, SHIFT, derive, initial_view, reduced, shifted
from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.decoders.weights cimport MAX_FEATURES

import numpy as np

ACTION_COUNT = ACTIONS

cdef enum:
    GROUP = 16  # states whose weights are fetched from memory before any is read


cdef inline void sum_actions(const int8_t* values, const uint32_t* slots, int count,
                             int32_t* scores) noexcept nogil:
    # One load takes a row's weights. Shifted above zero, they add up in fields of sixteen bits.
    cdef uint32_t row = 0, outer = 0, middle = 0
    cdef int i
    for i in range(count):
        memcpy(&row, values + slots[i], 4)
        outer += (row & 0xFF00FFu) ^ 0x800080u
        middle += (row & 0xFF00u) ^ 0x8000u
    scores[0] = <int32_t>(outer & 0xFFFFu) - 128 * count
    scores[1] = <int32_t>(middle >> 8) - 128 * count
    scores[2] = <int32_t>(outer >> 16) - 128 * count


cdef class LinearModel:
    def __init__(self, Weights weights not None, double unit=1.0):
        if weights.classes != ACTIONS:
            raise ValueError("the parser's table must have one weight per action")
        weights.unpack()
        self.weights = weights
        self.unit = unit

    cdef int score(self, const View* views, int count, TokenTable sentence,
                   vector[ActionScores]& scores) except -1 nogil:
        cdef const int8_t* values = self.weights.values
        cdef uint32_t mask = self.weights.mask
        cdef int start = 0, size, state, features = 0
        cdef uint32_t slots[<int>GROUP][<int>MAX_FEATURES]
        scores.resize(count)
        while start < count:
            size = min(<int>GROUP, count - start)
            for state in range(size):
                features = state_slots(&views[start + state], sentence.tokens, values, mask,
                                       slots[state])
            for state in range(size):
                sum_actions(values, slots[state], features, scores[start + state].of)
            start += size
        return 0

    cdef int replay(self, const int32_t* heads, TokenTable sentence, Replay* out) except -1 nogil:
        cdef vector[int] shifts  # for each item on the stack, the step that began it
        cdef int step, action
        derive(heads, sentence.length, out.steps)
        out.views.assign(1, initial_view())
        for step in range(2 * sentence.length - 1):
            action = out.steps[step].action
            if action == SHIFT:
                shifts.push_back(step)
                out.views.push_back(shifted(&out.views[step], sentence.tokens))
            else:
                out.views.push_back(
                    reduced(&out.views[shifts.back()], &out.views[step], action, sentence.tokens))
                shifts.pop_back()
        return self.score(out.views.data(), out.views.size(), sentence, out.scores)

    def score_trees(self, TreeLists lists not None):
        """The score that a decoder would give each tree, as [trees]."""
        result = np.zeros(len(lists))
        cdef double[::1] totals = result
        cdef TokenTable sentence = TokenTable()
        cdef Replay replay
        cdef int index, tree, step
        cdef int64_t total
        with nogil:
            for index in range(lists.batch.size):
                sentence.load(lists.batch, index)
                for tree in range(lists._first[index], lists._first[index + 1]):
                    self.replay(lists.tree(index, tree), sentence, &replay)
                    total = 0
                    for step in range(2 * sentence.length):
                        total += replay.scores[step].of[replay.steps[step].action]
                    totals[tree] = total * self.unit
        return result
