"""Trains the base parser: a perceptron with max-violation updates (Huang et al. 2012)."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport Batch
from rcnnparse.decoders.beam cimport BeamDecoder, State
from rcnnparse.decoders.features cimport state_features
from rcnnparse.decoders.linear cimport LinearModel, Replay
from rcnnparse.decoders.scorer cimport SubtreeScorer
from rcnnparse.decoders.transitions cimport View
from rcnnparse.decoders.weights cimport MAX_FEATURES


cdef class Handicap(SubtreeScorer):
    """Favours each wrong arc by a margin, so that learning goes on until gold wins clearly."""

    cdef const int32_t* heads
    cdef int margin

    cdef int attach(self, int head, int child, double* gain) except -1 nogil:
        gain[0] = self.margin * (self.heads[child - 1] != head)
        return head


cdef class ParserTrainer:
    cdef Handicap handicap
    cdef LinearModel model
    cdef BeamDecoder decoder
    cdef Replay gold

    def __init__(self, LinearModel model not None, int width, int margin):
        self.model = model
        self.handicap = Handicap.__new__(Handicap)
        self.handicap.margin = margin
        self.decoder = BeamDecoder(model, width, self.handicap, 0.5)
        model.weights.start_training()

    def learn(self, Batch batch not None, const int32_t[::1] heads):
        """One pass over projective gold trees, in order."""
        batch.check_heads(heads, 0)
        cdef int index
        with nogil:
            for index in range(batch.size):
                self.decoder.sentence.load(batch, index)
                self.handicap.heads = &heads[batch._offsets[index]]
                self.model.replay(self.handicap.heads, self.decoder.sentence, &self.gold)
                self.decoder.search(index)
                self.correct()
                self.model.weights.clock += 1

    cdef int correct(self) except -1 nogil:
        cdef const State* states = self.decoder.states.data()
        cdef vector[int] gold_steps = vector[int](1, 0)  # that led to each state; -1 off their path
        cdef vector[int] mistakes  # the states off that path that lead to the worst, last first
        cdef int step, state, worst_state = 0
        cdef int64_t gold_score = 0, violation, worst = 0
        cdef bint is_gold
        for state in range(1, <int>self.decoder.states.size()):
            step = gold_steps[states[state].previous]
            is_gold = step >= 0 and states[state].action == self.gold.steps[step].action
            gold_steps.push_back(step + 1 if is_gold else -1)
        if gold_steps[self.decoder.steps.back()] >= 0:
            return 0
        for step in range(<int>self.gold.steps.size()):
            gold_score += self.gold.scores[step].of[self.gold.steps[step].action]
            state = self.decoder.steps[step + 1]
            violation = states[state].base + <int64_t>states[state].network - gold_score
            if gold_steps[state] < 0 and violation >= worst:
                worst, worst_state = violation, state
        state = worst_state
        while gold_steps[state] < 0:
            mistakes.push_back(state)
            state = states[state].previous
        for step in range(gold_steps[state], gold_steps[state] + <int>mistakes.size()):
            state = mistakes.back()
            mistakes.pop_back()
            self.reward(&self.gold.views[step], self.gold.steps[step].action, 1)
            self.reward(&self.decoder.views[states[state].previous], states[state].action, -1)
        return 0

    cdef void reward(self, const View* view, int action, int change) noexcept nogil:
        cdef uint32_t hashes[MAX_FEATURES]
        cdef int count = state_features(view, self.decoder.sentence.tokens, hashes)
        self.model.weights.update(hashes, count, action, change)
