"""Trains the base parser: a perceptron with max-violation updates (Huang et al. 2012)."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport Batch
from rcnnparse.decoders.beam cimport BeamDecoder
from rcnnparse.decoders.features cimport state_features
from rcnnparse.decoders.linear cimport ActionScores, LinearModel, replay
from rcnnparse.decoders.scorer cimport SubtreeScorer
from rcnnparse.decoders.transitions cimport View, derive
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
    cdef vector[char] gold, predicted
    cdef vector[View] gold_views, predicted_views
    cdef vector[ActionScores] gold_scores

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
                derive(self.handicap.heads, batch.length(index), self.gold)
                self.decoder.search(index)
                self.correct()
                self.model.weights.clock += 1

    cdef int correct(self) except -1 nogil:
        cdef int steps = self.gold.size(), step, state, worst_step = -1, worst_state = 0
        cdef int on_path = 0  # the state that has followed the gold actions, while there is one
        cdef int64_t gold_score = 0, violation, worst = 0
        replay(self.gold, self.decoder.sentence, self.gold_views)
        self.model.score(self.gold_views.data(), steps, self.decoder.sentence,
                         self.decoder.hashes, self.gold_scores)
        for step in range(steps):
            gold_score += self.gold_scores[step].of[<int>self.gold[step]]
            on_path = self.successor(on_path, step)
            state = self.decoder.steps[step + 1]
            violation = (self.decoder.states[state].base
                         + <int64_t>self.decoder.states[state].network - gold_score)
            if state != on_path and violation >= worst:
                worst, worst_step, worst_state = violation, step, state
        if on_path == self.decoder.steps.back() or worst_step < 0:
            return 0
        self.predicted.resize(worst_step + 1)
        self.decoder.actions_to(worst_state, self.predicted)
        replay(self.predicted, self.decoder.sentence, self.predicted_views)
        cdef bint diverged = False
        for step in range(worst_step + 1):
            diverged = diverged or self.predicted[step] != self.gold[step]
            if diverged:
                self.reward(&self.gold_views[step], self.gold[step], 1)
                self.reward(&self.predicted_views[step], self.predicted[step], -1)
        return 0

    cdef int successor(self, int previous, int step) noexcept nogil:
        cdef int state, end = self.decoder.states.size()
        if step + 2 < <int>self.decoder.steps.size():
            end = self.decoder.steps[step + 2]
        for state in range(self.decoder.steps[step + 1], end):
            if (self.decoder.states[state].previous == previous
                    and self.decoder.states[state].action == self.gold[step]):
                return state
        return -1

    cdef void reward(self, const View* view, int action, int change) noexcept nogil:
        cdef uint32_t hashes[MAX_FEATURES]
        cdef int count = state_features(view, self.decoder.sentence.tokens, hashes)
        self.model.weights.update(hashes, count, action, change)
