"""Dynamic programming for shift-reduce parsing (Huang and Sagae 2010).

States with equal views are merged, so a state stands for many stacks. Its `origin` is the state
made by shifting the first word of its top item, and the states that shifted into that origin are
its predictors: together they form the graph-structured stack. A state's inside score covers its
top item; its prefix score, by which the beam is pruned, covers the best whole path.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy
from libcpp.algorithm cimport nth_element, sort
from libcpp.vector cimport vector

from rcnnparse.decoders.forest cimport Edge, Forest
from rcnnparse.decoders.linear cimport LinearModel
from rcnnparse.decoders.search cimport Decoder, Precedes, poll_signals
from rcnnparse.decoders.transitions cimport (
    LEFT, RIGHT, SHIFT, View, initial_view, is_legal, reduced, shifted,
)
from rcnnparse.decoders.trees cimport TreeCollector


cdef struct State:  # states[i] goes with views[i] and with node i of the forest
    int64_t prefix
    int32_t shift_score
    int32_t origin
    int32_t predictors  # of an origin: the first of a list, or -1
    int32_t next_predictor  # a state shifts into one origin, so it is in one such list


cdef struct Candidate:
    int64_t score  # the prefix score of the state that it would make
    int32_t order
    int32_t state
    int32_t predictor
    int32_t action


cdef inline uint64_t signature_hash(const View* view) noexcept nogil:
    cdef uint64_t total = 0, part = 0
    cdef size_t i
    for i in range(sizeof(View) // 8):
        memcpy(&part, <const char*>view + 8 * i, 8)
        total += part * (0x9E3779B97F4A7C15ULL * (2 * i + 1))
    return ((total ^ (total >> 32)) * 0xBF58476D1CE4E5B9ULL) >> 32


cdef class DpDecoder(Decoder):
    cdef Forest forest
    cdef vector[State] states
    cdef vector[Candidate] candidates
    cdef vector[int32_t] slots  # an open-addressed set of the states of the step being built
    cdef int goal

    def __init__(self, LinearModel model, int width):
        Decoder.__init__(self, model, width)
        self.forest = Forest()

    cdef int search(self, int index) except -1 nogil:
        cdef int first = 0, count, state, step, steps = 2 * self.sentence.length - 1
        self.forest.clear()
        self.forest.add_node()
        self.views.assign(1, initial_view())
        self.states.assign(1, State(0, 0, 0, -1, -1))
        for step in range(steps):
            count = self.states.size() - first
            self.score_step(first, count)
            self.propose(first, count)
            # Nothing is built on the top cell, so there is no reason to prune it.
            self.merge_best(first, self.width if step < steps - 1 else self.candidates.size())
            first += count

        count = self.states.size() - first
        self.score_step(first, count)
        self.goal = self.forest.add_node()
        for state in range(first, first + count):
            if is_legal(&self.views[state], SHIFT, self.sentence):
                self.forest.add_edge(self.goal, Edge(
                    self.states[0].shift_score + self.scores[state - first].of[<int>SHIFT],
                    -1, state, 0, self.views[state].s0.head, -1,
                ))
        return 0

    cdef int propose(self, int first, int count) except -1 nogil:
        cdef int state, action, predictor
        cdef int64_t gain
        cdef const State* below
        self.candidates.clear()
        for state in range(first, first + count):
            self.states[state].shift_score = self.scores[state - first].of[<int>SHIFT]
            if is_legal(&self.views[state], SHIFT, self.sentence):
                self.candidates.push_back(Candidate(
                    self.states[state].prefix + self.states[state].shift_score,
                    self.candidates.size(), state, -1, SHIFT,
                ))
            for action in range(LEFT, RIGHT + 1):
                if not is_legal(&self.views[state], action, self.sentence):
                    continue
                gain = self.forest.nodes[state].inside + self.scores[state - first].of[action]
                predictor = self.states[self.states[state].origin].predictors
                while predictor >= 0:
                    below = &self.states[predictor]
                    self.candidates.push_back(Candidate(
                        below.prefix + below.shift_score + gain,
                        self.candidates.size(), state, predictor, action,
                    ))
                    predictor = below.next_predictor
        return poll_signals(&self.work, self.candidates.size())

    cdef int merge_best(self, int previous, int room) except -1 nogil:
        # Best first, so a state is made by its best candidate. After the beam is full, the
        # rest may still join a state that is in it, in any order: that is what fills the forest.
        cdef int target
        cdef size_t size = 16, slot, i, total = self.candidates.size(), ordered = 0
        cdef Candidate* candidates = self.candidates.data()
        cdef const Candidate* candidate
        cdef View view
        while size < 8 * min(total, <size_t>room):
            size *= 2
        self.slots.assign(size, -1)
        for i in range(total):
            if room and i == ordered:
                ordered = min(total, i + room + 4)
                nth_element(candidates + i, candidates + ordered, candidates + total, Precedes())
                sort(candidates + i, candidates + ordered, Precedes())
            candidate = &candidates[i]
            if candidate.action == SHIFT:
                view = shifted(&self.views[candidate.state], self.sentence.tokens)
            else:
                view = reduced(&self.views[candidate.predictor], &self.views[candidate.state],
                               candidate.action, self.sentence.tokens)
            slot = signature_hash(&view) & (size - 1)
            while (self.slots[slot] >= 0
                   and memcmp(&view, &self.views[self.slots[slot]], sizeof(View)) != 0):
                slot = (slot + 1) & (size - 1)
            target = self.slots[slot]
            if target < 0:
                if not room:
                    continue
                room -= 1
                target = self.slots[slot] = self.forest.add_node()
                self.views.push_back(view)
                self.states.push_back(State(
                    candidate.score, 0,
                    target if candidate.action == SHIFT
                    else self.states[candidate.predictor].origin,
                    -1, -1,
                ))
            self.link(target, candidate, previous)
        return 0

    cdef int link(self, int target, const Candidate* candidate, int previous) except -1 nogil:
        cdef const View* view = &self.views[candidate.state]
        if candidate.action == SHIFT:
            self.states[candidate.state].next_predictor = self.states[target].predictors
            self.states[target].predictors = candidate.state
            return 0
        cdef bint left = candidate.action == LEFT
        return self.forest.add_edge(target, Edge(
            self.states[candidate.predictor].shift_score
            + self.scores[candidate.state - previous].of[candidate.action],
            candidate.predictor, candidate.state,
            view.s0.head if left else view.s1.head,
            view.s1.head if left else view.s0.head,
            -1,
        ))

    cdef int extract(self, int k, TreeCollector trees) except -1 nogil:
        cdef int rank = 0
        cdef double score
        while rank < k and self.forest.nodes[self.goal].edges >= 0:
            if not self.forest.find(self.goal, rank):
                break
            score = self.forest.score_of(self.goal, rank) * self.model.unit
            self.forest.write_heads(self.goal, rank, trees.add(self.sentence.length, score, 0))
            rank += 1
        return 0
