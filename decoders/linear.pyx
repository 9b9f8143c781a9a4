"""The base parser's scoring of actions and of whole trees."""

from libc.stdint cimport int8_t, int64_t, uint32_t

from rcnnparse.decoders.features cimport state_slots
from rcnnparse.decoders.transitions cimport ACTIONS, SHIFT, derive, initial_view, reduced, shifted
from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.decoders.weights cimport MAX_FEATURES

import numpy as np

ACTION_COUNT = ACTIONS

cdef enum:
    GROUP = 16  # states whose weights are fetched from memory before any is read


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
        cdef int start = 0, size, state, i, features = 0
        cdef int32_t shift, left, right
        cdef uint32_t slots[<int>GROUP][<int>MAX_FEATURES]
        cdef const int8_t* row
        scores.resize(count)
        while start < count:
            size = min(<int>GROUP, count - start)
            for state in range(size):
                features = state_slots(&views[start + state], sentence.tokens, values, mask,
                                       slots[state])
            for state in range(size):
                shift = left = right = 0
                for i in range(features):
                    row = values + slots[state][i]
                    shift += row[0]
                    left += row[1]
                    right += row[2]
                scores[start + state].of[:] = [shift, left, right]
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
