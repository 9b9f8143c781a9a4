"""The base parser's scoring of actions and of whole trees."""

from libc.stdint cimport int8_t, int64_t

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
                   vector[uint32_t]& hashes, vector[ActionScores]& scores) except -1 nogil:
        cdef const int8_t* values = self.weights.values
        cdef uint32_t mask = self.weights.mask
        cdef int start = 0, size, state, i, features = 0
        cdef int32_t shift, left, right
        cdef uint32_t* slots
        cdef const int8_t* row
        hashes.resize(GROUP * MAX_FEATURES)
        scores.resize(count)
        while start < count:
            size = min(<int>GROUP, count - start)
            for state in range(size):
                features = state_slots(&views[start + state], sentence.tokens, values, mask,
                                       &hashes[state * MAX_FEATURES])
            for state in range(size):
                slots = &hashes[state * MAX_FEATURES]
                shift = left = right = 0
                for i in range(features):
                    row = values + slots[i]
                    shift += row[0]
                    left += row[1]
                    right += row[2]
                scores[start + state].of[0] = shift
                scores[start + state].of[1] = left
                scores[start + state].of[2] = right
            start += size
        return 0

    def score_trees(self, TreeLists lists not None):
        """The score that a decoder would give each tree, as [trees]."""
        result = np.zeros(len(lists))
        cdef double[::1] totals = result
        cdef TokenTable sentence = TokenTable()
        cdef vector[char] actions
        cdef vector[View] views
        cdef vector[uint32_t] hashes
        cdef vector[ActionScores] scores
        cdef int index, tree, step
        cdef int64_t total
        with nogil:
            for index in range(lists.batch.size):
                sentence.load(lists.batch, index)
                for tree in range(lists._first[index], lists._first[index + 1]):
                    derive(lists.tree(index, tree), sentence.length, actions)
                    replay(actions, sentence, views)
                    self.score(views.data(), views.size(), sentence, hashes, scores)
                    total = 0
                    for step in range(<int>actions.size()):
                        total += scores[step].of[<int>actions[step]]
                    totals[tree] = total * self.unit
        return result


cdef int replay(const vector[char]& actions, TokenTable sentence,
                vector[View]& views) except -1 nogil:
    """Fill `views` with the state before each action."""
    cdef vector[int] shifts  # for each item on the stack, the step that began it
    cdef int step
    views.resize(actions.size())
    views[0] = initial_view()
    for step in range(<int>actions.size() - 1):
        if actions[step] == SHIFT:
            shifts.push_back(step)
            views[step + 1] = shifted(&views[step], sentence.tokens)
        else:
            views[step + 1] = reduced(
                &views[shifts.back()], &views[step], actions[step], sentence.tokens
            )
            shifts.pop_back()
    return 0
