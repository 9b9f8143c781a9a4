"""Mends a tree's faults by the changes of labels and tags that cost the least score.

Each fault in turn gets a branch-and-bound search: change something that it depends on, and if that
causes a new fault, go on to mend that one.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint16_t, uint32_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from rcnnparse.decoders.tagset cimport Tagset
from rcnnparse.parsing.rules cimport (
    AUXILIARY, CHILD, IS_COPULA, IS_FIXED, IS_OUTER_SUBJECT, IS_PUNCTUATION, LABEL_GIVEN, NEGATIVE,
    OBLIQUE, POSSESSIVE, SECOND_OBJECT, SECOND_SUBJECT, SPLIT_WORD, TAG, UNFITTED, UPOS_GIVEN,
    XPOS_GIVEN, Rules, Word,
)

cdef int MAX_CHANGES = 8  # for one fault
# How often the tree may be checked, for one fault and in all. A check reads every word, so a very
# long sentence gets fewer, and its time is bounded.
cdef int CHECKS_PER_FAULT = 1000
cdef int CHECKS_PER_TREE = 50_000
cdef int WORD_CHECKS_PER_TREE = 4_000_000
cdef float CHANGE_COST = 0.1  # so that no change is made in vain

cdef enum:
    LABEL
    UPOS


cdef struct Change:
    int word
    int what
    int value  # a class, or a row of the tagset's pairs


cdef struct Outcome:
    int mended
    int word  # the first with a new fault, or 0
    uint32_t fault


@cython.final
cdef class Repair:
    """One tree's workspace."""

    cdef Rules rules
    cdef Tagset tagset
    cdef int length, checks_left, fault_count
    cdef int32_t[::1] labels
    cdef int32_t[:, ::1] tags
    cdef const float[:, ::1] label_scores
    cdef const float[:, :] tag_scores
    cdef vector[Word] words
    cdef vector[uint32_t] known  # each word's faults before this search
    cdef vector[Change] path, best
    cdef float best_cost, best_rate  # the rate is the cost for each fault mended
    cdef bint cut_short

    def __init__(
        self,
        Rules rules not None,
        Tagset tagset not None,
        const int32_t[::1] heads not None,  # in: [words]
        int32_t[::1] labels not None,  # in and out: [words]
        int32_t[:, ::1] tags not None,  # in and out: [words, 2]
        const uint16_t[::1] marks not None,  # in: [words]
        const float[:, ::1] label_scores not None,  # in: [words, classes or fewer]
        const float[:, :] tag_scores not None,  # in: [words, tagset.width]
    ):
        cdef int length = heads.shape[0], word
        if not (0 < length == labels.shape[0] == tags.shape[0] == marks.shape[0]
                == label_scores.shape[0] == tag_scores.shape[0] and tags.shape[1] == 2
                and label_scores.shape[1] <= <int>rules.classes.size()
                and tag_scores.shape[1] == tagset.width
                and tagset.upos_count < <int>rules.tag_bits.size()):
            raise ValueError("the scores do not fit the tree")
        for word in range(length):
            if (not (0 <= tags[word, 0] <= tagset.upos_count
                     and 0 <= tags[word, 1] <= tagset.xpos_count)
                    or labels[word] >= label_scores.shape[1] and not marks[word] & LABEL_GIVEN):
                raise ValueError("a tag or a label has no score")
        rules.load(self.words, length, &heads[0], &labels[0], &tags[0, 0], &marks[0])
        self.rules, self.tagset, self.length = rules, tagset, length
        self.labels, self.tags = labels, tags
        self.label_scores, self.tag_scores = label_scores, tag_scores

    def run(self):
        """Changes the labels and tags in place. Returns the cost, and how many faults are left."""
        cdef int word, allowed, checks = min(CHECKS_PER_TREE, WORD_CHECKS_PER_TREE // self.length)
        cdef uint32_t fault
        cdef float cost = 0
        with nogil:
            self.take_stock()
            for word in range(1, self.length + 1):
                fault = 1
                while fault <= self.known[word] and checks > 0:
                    if self.known[word] & fault:
                        allowed = self.checks_left = min(checks, CHECKS_PER_FAULT)
                        cost += self.mend(word, fault)
                        checks -= allowed - self.checks_left
                    fault <<= 1
        return cost, self.fault_count

    cdef int take_stock(self) except -1 nogil:
        cdef int word
        self.rules.check(self.words.data(), self.length)
        self.known.resize(self.length + 1)
        self.fault_count = 0
        for word in range(1, self.length + 1):
            self.known[word] = self.words[word].faults & ~<uint32_t>UNFITTED
            self.fault_count += self.known[word] != 0
        return 0

    cdef float mend(self, int word, uint32_t fault) except -1 nogil:
        cdef int depth
        cdef Change change
        self.best.clear()
        self.best_cost, self.best_rate = 0, INFINITY
        # Short repairs first: they are quickly found, and bound the search for longer ones.
        for depth in range(1, MAX_CHANGES + 1):
            self.cut_short = False
            self.rules.check(self.words.data(), self.length)
            self.explore(word, fault, 0, depth)
            if not self.cut_short:
                break
        for change in self.best:
            self.apply(change)
            if change.what == LABEL:
                self.labels[change.word - 1] = change.value
            else:
                self.tags[change.word - 1, 0] = self.tagset._pairs[change.value, 0]
                self.tags[change.word - 1, 1] = self.tagset._pairs[change.value, 1]
        self.take_stock()
        return self.best_cost

    cdef inline float bound(self) noexcept nogil:
        # A dearer change may still be the better one, if it mends a second fault too.
        return self.best_rate * min(self.fault_count, 2)

    cdef int explore(self, int word, uint32_t fault, float spent, int depth) except -1 nogil:
        cdef vector[Change] changes
        cdef vector[pair[float, int]] order  # costs, and places in `changes`
        cdef size_t i
        cdef float cost
        cdef Change change
        cdef Word before
        cdef Outcome outcome
        self.list_changes(word, fault, self.bound() - spent, changes, order)
        sort(order.begin(), order.end())
        for i in range(order.size()):
            cost, change = spent + order[i].first, changes[order[i].second]
            if cost >= self.bound() or self.checks_left <= 0:
                break
            before = self.words[change.word]
            self.apply(change)
            self.path.push_back(change)
            outcome = self.outcome()
            if not self.words[word].faults & fault:
                if outcome.word and depth > 1:
                    self.explore(outcome.word, outcome.fault, cost, depth - 1)
                elif outcome.word:
                    self.cut_short = True
                elif outcome.mended and cost / outcome.mended < self.best_rate:
                    self.best, self.best_cost = self.path, cost
                    self.best_rate = cost / outcome.mended
            self.path.pop_back()
            self.words[change.word] = before
        return 0

    cdef Outcome outcome(self) noexcept nogil:
        cdef int mended = 0, word
        cdef uint32_t new
        self.checks_left -= 1
        self.rules.check(self.words.data(), self.length)
        for word in range(1, self.length + 1):
            new = self.words[word].faults & ~(self.known[word] | <uint32_t>UNFITTED)
            if new:
                return Outcome(0, word, new & -new)
            mended += self.known[word] & ~self.words[word].faults != 0
        return Outcome(mended, 0, 0)

    cdef void apply(self, Change change) noexcept nogil:
        cdef Word* word = &self.words[change.word]
        if change.what == LABEL:
            word.label = change.value
        else:  # its features will be predicted anew, so no rule may lean on them
            word.upos = self.tagset._pairs[change.value, 0]
            word.marks &= ~(<int>NEGATIVE | <int>POSSESSIVE)

    cdef int list_changes(self, int index, uint32_t fault, float budget, vector[Change]& changes,
                          vector[pair[float, int]]& order) except -1 nogil:
        """The changes to whatever the fault depends on that cost less than `budget`."""
        cdef const Word* word = &self.words[index]
        cdef int relabel = 0, retag = 0  # beside the word's own label
        if fault == TAG:
            relabel, retag = word.fixed if word.below & IS_FIXED else 0, index
        elif fault == AUXILIARY:
            retag = index
        elif fault == SECOND_SUBJECT:
            relabel = self.words[word.head].subject
        elif fault == SECOND_OBJECT:
            relabel = self.words[word.head].direct_object
        elif fault == OBLIQUE:
            relabel = retag = word.head
        elif fault == CHILD:
            relabel = word.head
        elif fault == SPLIT_WORD:
            retag = word.head
        if fault != AUXILIARY:
            self.list_labels(index, budget, changes, order)
        if relabel:
            self.list_labels(relabel, budget, changes, order)
        if retag:
            self.list_tags(retag, budget, changes, order)
        return 0

    cdef bint is_changed(self, int word, int what) noexcept nogil:
        cdef size_t i
        for i in range(self.path.size()):
            if self.path[i].word == word and self.path[i].what == what:
                return True
        return False

    cdef int list_labels(self, int index, float budget, vector[Change]& changes,
                         vector[pair[float, int]]& order) except -1 nogil:
        cdef const Word* word = &self.words[index]
        if word.head == 0 or word.marks & LABEL_GIVEN or self.is_changed(index, LABEL):
            return 0
        cdef const float* scores = &self.label_scores[index - 1, 0]
        cdef uint32_t traits
        cdef float cost
        cdef int label
        for label in range(1, self.label_scores.shape[1]):
            cost = max(scores[word.label] - scores[label], <float>0) + CHANGE_COST
            traits = self.rules.classes[label].traits
            # An outer subject is that of a copula whose predicate is a clause. Elsewhere the
            # subtype would only hide a second subject.
            if (label == word.label or not cost < budget
                    or traits & IS_OUTER_SUBJECT and not self.words[word.head].below & IS_COPULA
                    or traits & IS_PUNCTUATION and self.is_crossed(index)):
                continue
            order.push_back(pair[float, int](cost, changes.size()))
            changes.push_back(Change(index, LABEL, label))
        return 0

    cdef bint is_crossed(self, int index) noexcept nogil:
        cdef int low = min(index, self.words[index].head), high = max(index, self.words[index].head)
        cdef int other, head
        for other in range(1, self.length + 1):
            head = self.words[other].head
            if (low < other < high and not low <= head <= high
                    or low < head < high and not low <= other <= high):
                return True
        return False

    cdef int list_tags(self, int index, float budget, vector[Change]& changes,
                       vector[pair[float, int]]& order) except -1 nogil:
        """Each other UPOS, with its best XPOS."""
        cdef const Word* word = &self.words[index]
        if word.marks & UPOS_GIVEN or self.is_changed(index, UPOS):
            return 0
        cdef int own_xpos = self.tags[index - 1, 1], row, upos, xpos
        cdef float own = self.tag_score(index, word.upos, own_xpos), cost
        cdef vector[pair[float, int]] best
        best.assign(self.tagset.upos_count + 1, pair[float, int](INFINITY, -1))
        for row in range(self.tagset._pairs.shape[0]):
            upos, xpos = self.tagset._pairs[row, 0], self.tagset._pairs[row, 1]
            if upos and upos != word.upos and (xpos == own_xpos or not word.marks & XPOS_GIVEN):
                cost = own - self.tag_score(index, upos, xpos)
                if cost < best[upos].first:
                    best[upos] = pair[float, int](cost, row)
        for upos in range(<int>best.size()):
            cost = max(best[upos].first, <float>0) + CHANGE_COST
            if cost < budget:
                order.push_back(pair[float, int](cost, changes.size()))
                changes.push_back(Change(index, UPOS, best[upos].second))
        return 0

    cdef inline float tag_score(self, int word, int upos, int xpos) noexcept nogil:
        return (self.tag_scores[word - 1, upos]
                + self.tag_scores[word - 1, self.tagset.upos_count + 1 + xpos])
