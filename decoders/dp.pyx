"""Dynamic programming for shift-reduce parsing (Huang and Sagae 2010).

States with equal views are merged, so a state stands for many stacks. Its `origin` is the state
made by shifting the first word of its top item, and the states that shifted into that origin are
its predictors: together they form the graph-structured stack. A state's inside score covers its
top item; its prefix score, by which the beam is pruned, covers the best whole path.

A scorer guides the search with its estimates and its future cost. Both read only the view, so
merging stays exact. Only prefix scores hold the future cost, so the forest ranks trees without it.
"""

cimport cython
from libc.math cimport INFINITY, llrint
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy
from libcpp.vector cimport vector

from rcnnparse.decoders.forest cimport Edge, Forest
from rcnnparse.decoders.linear cimport LinearModel
from rcnnparse.decoders.scorer cimport SubtreeScorer
from rcnnparse.decoders.search cimport Decoder, checked, poll_signals, sort_best
from rcnnparse.decoders.transitions cimport (
    RIGHT, SHIFT, Arc, View, arc_of, initial_view, is_legal, reduced, shifted,
)
from rcnnparse.decoders.trees cimport TreeCollector

# The forest adds integers. A guided search counts this many to a point of the mixture score.
cdef double GUIDED_SCALE = 1 << 24
cdef double LARGEST = 1e12  # of a step's score, so that no sentence's sum overflows


cdef struct Gain:  # of one action
    int64_t score
    int64_t priority  # the score with the future cost
    int32_t base


cdef struct State:  # states[i] goes with views[i] and with node i of the forest
    int64_t prefix
    Gain[3] gains  # of each legal action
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


cdef inline int64_t rounded(double score) except? -1 nogil:
    return llrint(max(min(checked(score), LARGEST), -LARGEST))


cdef inline State new_state(int64_t prefix, int origin) noexcept nogil:
    cdef State state
    state.prefix, state.origin = prefix, origin
    state.predictors = state.next_predictor = -1
    return state


@cython.final
cdef class DpDecoder(Decoder):
    cdef Forest forest
    cdef vector[State] states
    cdef vector[Candidate] candidates
    cdef vector[int32_t] slots  # an open-addressed set of the states of the step being built
    cdef int goal
    cdef double scale  # of the forest's scores to the mixture's
    cdef int64_t margin  # the threshold, on that scale

    def __init__(self, LinearModel model, int width, SubtreeScorer scorer=None, double alpha=0,
                 threshold=None):
        Decoder.__init__(self, model, width, scorer if alpha else None, alpha, threshold)
        self.forest = Forest()
        self.scale = 1 / model.unit if self.scorer is None else GUIDED_SCALE
        self.margin = llrint(min(self.threshold * self.scale, 4e18))

    cdef int search(self, int index) except -1 nogil:
        cdef int first = 0, count, state, step, steps = 2 * self.sentence.length - 1
        cdef const Gain* opening
        cdef const Gain* closing
        if self.scorer is not None:
            self.scorer.begin(index)
        self.forest.clear()
        self.forest.add_node()
        self.views.assign(1, initial_view())
        self.states.assign(1, new_state(0, 0))
        for step in range(steps):
            count = self.states.size() - first
            self.score_step(first, count)
            self.propose(first, count)
            # Nothing is built on the top cell, so there is no reason to limit its width.
            self.merge_best(self.width if step < steps - 1 else self.candidates.size())
            first += count

        count = self.states.size() - first
        self.score_step(first, count)
        self.goal = self.forest.add_node()
        opening = &self.states[0].gains[<int>SHIFT]
        for state in range(first, first + count):
            if is_legal(&self.views[state], SHIFT, self.sentence):
                closing = self.weigh(state, SHIFT, self.scores[state - first].of[<int>SHIFT])
                self.forest.add_edge(self.goal, Edge(
                    opening.score + closing.score, opening.base + closing.base,
                    -1, state, 0, self.views[state].s0.head, -1,
                ))
        return 0

    cdef const Gain* weigh(self, int state, int action, int32_t base) except NULL nogil:
        cdef Gain* gain = &self.states[state].gains[action]
        cdef const View* view = &self.views[state]
        cdef Arc arc = arc_of(view, action, self.sentence.length)
        cdef double mixture
        gain.base = base
        if self.scorer is None:
            gain.score = base
            if self.bonuses != NULL:
                gain.score += rounded(self.scale * self.bonus(arc))
            gain.priority = gain.score
            return gain
        mixture = (1 - self.alpha) * (base * self.model.unit) + self.bonus(arc)
        if arc.child:
            mixture += self.alpha * self.scorer.estimate(arc.head, arc.child)
        gain.score = rounded(self.scale * mixture)
        gain.priority = gain.score + rounded(
            self.scale * self.alpha * self.scorer.future_cost(view, action))
        return gain

    cdef int propose(self, int first, int count) except -1 nogil:
        cdef int state, action, predictor
        cdef int64_t gain
        cdef const State* own
        cdef const State* below
        self.candidates.clear()
        for state in range(first, first + count):
            own = &self.states[state]
            for action in range(SHIFT, RIGHT + 1):
                if not is_legal(&self.views[state], action, self.sentence):
                    continue
                gain = self.weigh(state, action, self.scores[state - first].of[action]).priority
                if action == SHIFT:
                    self.candidates.push_back(
                        Candidate(own.prefix + gain, self.candidates.size(), state, -1, SHIFT))
                    continue
                gain += own.prefix - self.states[own.origin].prefix  # what the top item adds
                predictor = self.states[own.origin].predictors
                while predictor >= 0:
                    below = &self.states[predictor]
                    self.candidates.push_back(Candidate(
                        below.prefix + below.gains[<int>SHIFT].priority + gain,
                        self.candidates.size(), state, predictor, action,
                    ))
                    predictor = below.next_predictor
        self.prune()
        return poll_signals(&self.work, self.candidates.size())

    cdef void prune(self) noexcept nogil:
        if self.threshold == INFINITY or self.candidates.empty():
            return
        cdef int64_t best = self.candidates[0].score
        cdef size_t kept = 0, i
        for i in range(self.candidates.size()):
            best = max(best, self.candidates[i].score)
        for i in range(self.candidates.size()):
            self.candidates[kept] = self.candidates[i]
            kept += best - self.candidates[i].score <= self.margin
        self.candidates.resize(kept)

    cdef int merge_best(self, int room) except -1 nogil:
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
                sort_best(candidates + i, candidates + ordered, candidates + total)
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
                self.states.push_back(new_state(
                    candidate.score,
                    target if candidate.action == SHIFT
                    else self.states[candidate.predictor].origin,
                ))
            self.link(target, candidate)
        return 0

    cdef int link(self, int target, const Candidate* candidate) except -1 nogil:
        if candidate.action == SHIFT:
            self.states[candidate.state].next_predictor = self.states[target].predictors
            self.states[target].predictors = candidate.state
            return 0
        cdef Arc arc = arc_of(&self.views[candidate.state], candidate.action, self.sentence.length)
        cdef const Gain* shift = &self.states[candidate.predictor].gains[<int>SHIFT]
        cdef const Gain* reduction = &self.states[candidate.state].gains[candidate.action]
        return self.forest.add_edge(target, Edge(
            shift.score + reduction.score, shift.base + reduction.base,
            candidate.predictor, candidate.state, arc.head, arc.child, -1,
        ))

    cdef int extract(self, int k, TreeCollector trees) except -1 nogil:
        cdef int rank = 0
        cdef int64_t base, best = self.forest.nodes[self.goal].inside
        while rank < k and self.forest.nodes[self.goal].edges >= 0:
            if (not self.forest.find(self.goal, rank)
                    or best - self.forest.score_of(self.goal, rank) > self.margin):
                break
            base = self.forest.write_heads(self.goal, rank, trees.add(self.sentence.length, 0, 0))
            trees.base_scores[trees.base_scores.size() - 1] = base * self.model.unit
            rank += 1
        return 0
