"""Mends a tree's faults by the changes of labels and tags that cost the least score.

Each fault in turn gets a branch-and-bound search: change something that it depends on, and if that
causes a new fault, go on to mend that one. A change is checked only where it can matter.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libcpp.algorithm cimport find, stable_sort
from libcpp.vector cimport vector

from rcnnparse.decoders.tagset cimport Tagset
from rcnnparse.ud.rules cimport (
    AUXILIARY, CHILD, IS_COPULA, IS_FIXED, IS_OUTER_SUBJECT, IS_PUNCTUATION, LABEL_GIVEN, NEGATIVE,
    OBLIQUE, POSSESSIVE, SECOND_OBJECT, SECOND_SUBJECT, SPLIT_WORD, TAG, UNFITTED, UPOS_GIVEN,
    XPOS_GIVEN, Rules, Word,
)

cdef int MAX_CHANGES = 8  # for one fault
cdef int TRIALS_PER_FAULT = 1000
# How many words may be looked at in all, which bounds the time for a head with countless children.
cdef int64_t LOOKS_PER_TREE = 1_000_000, LOOKS_PER_WORD = 1000
cdef float CHANGE_COST = 0.1  # so that no change is made in vain

cdef enum:
    LABEL
    UPOS


cdef struct Change:
    int word
    int what
    int value  # a class, or a row of the tagset's pairs
    float cost


cdef struct Links:  # 0 where there is no such word
    int last_child
    int sibling  # the next to its left
    int leftmost, rightmost  # of the word, its head and its children


cdef bint is_cheaper(Change change, Change other) noexcept nogil:
    return change.cost < other.cost


@cython.final
cdef class Repair:
    """One tree's workspace."""

    cdef Rules rules
    cdef Tagset tagset
    cdef int length, trials_left, fault_count
    cdef int64_t looks_left
    cdef int32_t[::1] labels
    cdef int32_t[:, ::1] tags
    cdef const float[:, ::1] label_scores
    cdef const float[:, :] tag_scores
    cdef vector[Word] words
    cdef vector[Links] links
    cdef vector[uint32_t] known  # each word's faults before this search
    # Since then: the words with a new fault, how many have lost one, and all that have changed.
    cdef vector[int] spoilt, touched
    cdef int mended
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
        rules.check(self.words, length, &heads[0], &labels[0], &tags[0, 0], &marks[0])
        self.rules, self.tagset, self.length = rules, tagset, length
        self.labels, self.tags = labels, tags
        self.label_scores, self.tag_scores = label_scores, tag_scores
        self.link()

    cdef int link(self) except -1:
        cdef int word, head
        cdef Links* above
        for word in range(self.length + 1):
            head = self.words[word].head
            self.links.push_back(Links(0, 0, min(word, head), max(word, head)))
        for word in range(1, self.length + 1):
            above = &self.links[self.words[word].head]
            self.links[word].sibling = above.last_child
            above.last_child = word
            above.leftmost, above.rightmost = min(above.leftmost, word), max(above.rightmost, word)
        return 0

    def run(self):
        """Changes the labels and tags in place. Returns the cost, and how many faults are left."""
        cdef int word
        cdef uint32_t fault
        cdef float cost = 0
        with nogil:
            self.looks_left = LOOKS_PER_TREE + LOOKS_PER_WORD * self.length
            self.known.assign(self.length + 1, 0)
            for word in range(1, self.length + 1):
                self.words[word].faults &= ~<uint32_t>UNFITTED
                self.touched.push_back(word)
            self.take_stock()
            for word in range(1, self.length + 1):
                fault = 1
                while fault <= self.known[word] and self.looks_left > 0:
                    if self.known[word] & fault:
                        cost += self.mend(word, fault)
                    fault <<= 1
        return cost, self.fault_count

    cdef void take_stock(self) noexcept nogil:
        cdef int word
        for word in self.touched:
            self.fault_count += (self.words[word].faults != 0) - (self.known[word] != 0)
            self.known[word] = self.words[word].faults
        self.touched.clear()
        self.mended = 0

    cdef float mend(self, int word, uint32_t fault) except -1 nogil:
        cdef int depth
        cdef Change change
        self.best.clear()
        self.best_cost, self.best_rate, self.trials_left = 0, INFINITY, TRIALS_PER_FAULT
        # Short repairs first: they are quickly found, and bound the search for longer ones.
        for depth in range(1, MAX_CHANGES + 1):
            self.cut_short = False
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
        cdef float cost
        cdef Change change
        cdef Word before
        cdef uint32_t new
        cdef int other, first
        self.list_changes(word, fault, self.bound() - spent, changes)
        stable_sort(changes.begin(), changes.end(), is_cheaper)
        for change in changes:
            cost = spent + change.cost
            if cost >= self.bound() or self.trials_left <= 0 or self.looks_left <= 0:
                break
            before = self.words[change.word]
            self.apply(change)
            self.path.push_back(change)
            self.trials_left -= 1
            if self.words[word].faults & fault:
                pass
            elif self.spoilt.empty():
                if self.mended and cost / self.mended < self.best_rate:
                    self.best, self.best_cost = self.path, cost
                    self.best_rate = cost / self.mended
            elif depth > 1:
                first = self.length
                for other in self.spoilt:
                    first = min(first, other)
                new = self.words[first].faults & ~self.known[first]
                self.explore(first, new & -new, cost, depth - 1)
            else:
                self.cut_short = True
            self.path.pop_back()
            self.alter(change.word, before.label, before.upos, before.marks)
        return 0

    cdef int apply(self, Change change) except -1 nogil:
        cdef const Word* word = &self.words[change.word]
        if change.what == LABEL:
            return self.alter(change.word, change.value, word.upos, word.marks)
        # Its features will be predicted anew, so no rule may lean on them.
        return self.alter(change.word, word.label, self.tagset._pairs[change.value, 0],
                          word.marks & ~(<int>NEGATIVE | <int>POSSESSIVE))

    cdef int alter(self, int index, int label, int upos, int marks) except -1 nogil:
        """A word has a say in the faults of its family, and of the word after it."""
        cdef Word* word = &self.words[index]
        cdef Word* head = &self.words[word.head]
        cdef Word before = head[0]
        cdef bint tells = self.rules.classes[label].traits != self.rules.classes[word.label].traits
        cdef int other = self.links[word.head].last_child
        word.label, word.upos, word.marks = label, upos, marks
        if tells:
            head.below = 0
            while other:
                self.rules.tell_head(self.words.data(), other)
                other = self.links[other].sibling
                self.looks_left -= 1
            if (head.below != before.below or head.subject != before.subject
                    or head.direct_object != before.direct_object):
                self.check(word.head)
                self.check_children(word.head)
        self.check(index)
        self.check(index + 1)
        return self.check_children(index)

    cdef int check_children(self, int head) except -1 nogil:
        cdef int child = self.links[head].last_child
        while child:
            self.check(child)
            child = self.links[child].sibling
        return 0

    cdef int check(self, int index) except -1 nogil:
        if not 1 <= index <= self.length:
            return 0
        cdef uint32_t known = self.known[index], old = self.words[index].faults
        cdef uint32_t new = self.rules.faults_of(self.words.data(), index) & ~<uint32_t>UNFITTED
        self.looks_left -= 1
        if new != old:
            self.words[index].faults = new
            self.touched.push_back(index)
            self.mended += (known & ~new != 0) - (known & ~old != 0)
            if old & ~known:
                self.spoilt.erase(find(self.spoilt.begin(), self.spoilt.end(), index))
            if new & ~known:
                self.spoilt.push_back(index)
        return 0

    cdef int list_changes(self, int index, uint32_t fault, float budget,
                          vector[Change]& changes) except -1 nogil:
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
            self.list_labels(index, budget, changes)
        if relabel:
            self.list_labels(relabel, budget, changes)
        if retag:
            self.list_tags(retag, budget, changes)
        return 0

    cdef bint is_changed(self, int word, int what) noexcept nogil:
        cdef size_t i
        for i in range(self.path.size()):
            if self.path[i].word == word and self.path[i].what == what:
                return True
        return False

    cdef int list_labels(self, int index, float budget, vector[Change]& changes) except -1 nogil:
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
            changes.push_back(Change(index, LABEL, label, cost))
        return 0

    cdef bint is_crossed(self, int index) noexcept nogil:
        cdef int low = min(index, self.words[index].head), high = max(index, self.words[index].head)
        cdef int other
        for other in range(low + 1, high):
            self.looks_left -= 1
            if self.links[other].leftmost < low or self.links[other].rightmost > high:
                return True
        return False

    cdef int list_tags(self, int index, float budget, vector[Change]& changes) except -1 nogil:
        """Each other UPOS, with its best XPOS."""
        cdef const Word* word = &self.words[index]
        if word.marks & UPOS_GIVEN or self.is_changed(index, UPOS):
            return 0
        cdef int own_xpos = self.tags[index - 1, 1], row, upos, xpos
        cdef float own = self.tag_score(index, word.upos, own_xpos), cost
        cdef vector[Change] best
        cdef Change change
        best.assign(self.tagset.upos_count + 1, Change(index, UPOS, -1, INFINITY))
        for row in range(self.tagset._pairs.shape[0]):
            upos, xpos = self.tagset._pairs[row, 0], self.tagset._pairs[row, 1]
            if upos and upos != word.upos and (xpos == own_xpos or not word.marks & XPOS_GIVEN):
                cost = own - self.tag_score(index, upos, xpos)
                if cost < best[upos].cost:
                    best[upos] = Change(index, UPOS, row, cost)
        for change in best:
            change.cost = max(change.cost, <float>0) + CHANGE_COST
            if change.cost < budget:
                changes.push_back(change)
        return 0

    cdef inline float tag_score(self, int word, int upos, int xpos) noexcept nogil:
        return (self.tag_scores[word - 1, upos]
                + self.tag_scores[word - 1, self.tagset.upos_count + 1 + xpos])
