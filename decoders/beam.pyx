"""Arc-standard beam search, on the base score or on its mixture with a subtree scorer's."""

from libc.math cimport INFINITY

from rcnnparse.decoders.linear cimport LinearModel
from rcnnparse.decoders.scorer cimport SubtreeScorer
from rcnnparse.decoders.search cimport checked, sort_best
from rcnnparse.decoders.transitions cimport (
    ACTIONS, LEFT, SHIFT, Arc, View, arc_of, initial_view, is_legal, reduced, shifted,
)
from rcnnparse.decoders.trees cimport TreeCollector

cdef enum:
    NARROW = 32  # up to this width, insertion beats a general sort


cdef inline double priority(const State* state, double expected, double alpha,
                            double unit) except? -1 nogil:
    # Eq. 14, applied to a partial tree.
    return checked(alpha * (state.network + expected + state.future_cost)
                   + (1 - alpha) * (state.base * unit) + state.bonus)


cdef class BeamDecoder(Decoder):
    """Unless it `composes` subtrees, it is only guided: an arc scores the scorer's estimate."""

    def __init__(self, LinearModel model, int width, SubtreeScorer scorer=None, double alpha=0,
                 threshold=None, bint composes=True):
        Decoder.__init__(self, model, width, scorer, alpha, threshold)
        self.composes = composes and scorer is not None

    cdef int search(self, int index) except -1 nogil:
        cdef int step, first, count, state, action, last_step = 2 * self.sentence.length - 1
        if self.scorer is not None:
            self.scorer.begin(index)
        self.views.assign(1, initial_view())
        self.states.assign(1, State(0, 0, 0, 0, -1, -1, 0, SHIFT))
        self.steps.assign(1, 0)
        for step in range(last_step + 1):
            first = self.steps[step]
            count = self.states.size() - first
            self.score_step(first, count)
            self.candidates.clear()
            self.ranking.clear()
            for state in range(count):
                for action in range(ACTIONS):
                    if is_legal(&self.views[first + state], action, self.sentence):
                        self.propose(first + state, action, self.scores[state].of[action],
                                     step == last_step)
            self.prune()
            if self.composes:
                self.compose(step == last_step)
                self.prune()
            self.steps.push_back(self.states.size())
            self.keep_best()
        return 0

    cdef int propose(self, int index, int action, int32_t score, bint last) except -1 nogil:
        cdef const State* state = &self.states[index]
        cdef const View* view = &self.views[index]
        cdef Arc arc = arc_of(view, action, self.sentence.length)
        cdef State new = State(state.base + score, state.network, state.future_cost,
                               state.bonus + self.bonus(arc), index, index, view.next, action)
        cdef double expected = 0
        if action != SHIFT:
            new.below = self.states[state.below].below
        if self.scorer is not None:
            if arc.child:
                expected = self.scorer.estimate(arc.head, arc.child)
            new.future_cost += self.scorer.future_cost(view, action)
            if last:  # a whole tree has no arcs to come
                new.future_cost = 0
        self.ranking.push_back(Ranked(
            priority(&new, expected, self.alpha, self.model.unit), self.candidates.size()))
        if not self.composes:
            new.network += expected
        self.candidates.push_back(new)
        return 0

    cdef int compose(self, bint last) except -1 nogil:
        """Give the candidates that are left their true scores in place of the estimates."""
        cdef State* new
        cdef int top, below
        cdef double gain = 0
        cdef size_t i
        for i in range(self.ranking.size()):
            new = &self.candidates[self.ranking[i].order]
            if new.action == SHIFT and not last:
                continue
            top = self.states[new.previous].subtree
            below = 0 if last else self.states[self.states[new.previous].below].subtree
            if new.action == LEFT:
                new.subtree = self.scorer.attach(top, below, &gain)
            else:
                new.subtree = self.scorer.attach(below, top, &gain)
            new.network += gain
            self.ranking[i].score = priority(new, 0, self.alpha, self.model.unit)
        return 0

    cdef void prune(self) noexcept nogil:
        cdef double best = -INFINITY
        cdef size_t kept = 0, i
        if self.threshold == INFINITY:
            return
        for i in range(self.ranking.size()):
            best = max(best, self.ranking[i].score)
        for i in range(self.ranking.size()):
            self.ranking[kept] = self.ranking[i]
            kept += self.ranking[i].score >= best - self.threshold
        self.ranking.resize(kept)

    cdef int keep_best(self) except -1 nogil:
        cdef int total = self.ranking.size(), count = min(self.width, total), i, place
        cdef Ranked* ranking = self.ranking.data()
        cdef Ranked entry
        if count <= NARROW:
            for i in range(1, total):
                entry = ranking[i]
                place = min(i, count)
                while place > 0 and entry.score > ranking[place - 1].score:
                    ranking[place] = ranking[place - 1]
                    place -= 1
                ranking[place] = entry
        else:
            sort_best(ranking, ranking + count, ranking + total)
        cdef const State* state
        cdef const View* view
        for i in range(count):
            state = &self.candidates[ranking[i].order]
            view = &self.views[state.previous]
            if state.action == SHIFT:
                self.views.push_back(shifted(view, self.sentence.tokens))
            else:
                self.views.push_back(reduced(&self.views[self.states[state.previous].below],
                                             view, state.action, self.sentence.tokens))
            self.states.push_back(state[0])
        return 0

    cdef int extract(self, int k, TreeCollector trees) except -1 nogil:
        cdef int first = self.steps.back(), rank
        cdef const State* state
        cdef Arc arc
        cdef int32_t* heads
        for rank in range(min(k, <int>self.states.size() - first)):
            state = &self.states[first + rank]
            heads = trees.add(self.sentence.length, state.base * self.model.unit, state.network)
            while state.previous >= 0:
                arc = arc_of(&self.views[state.previous], state.action, self.sentence.length)
                if arc.child:
                    heads[arc.child - 1] = arc.head
                state = &self.states[state.previous]
        return 0
