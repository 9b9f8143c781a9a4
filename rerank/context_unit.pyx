"""The context RCNN's unit, compiled.

An arc from head h to child c scores `log p(h | c) + v . z`, where

    z = tanh(H[h] + C[c] + W x_c + U x_h + D[distance])

x_c is the child's phrase vector and x_h the head's so far: the maximum over their children's z,
or -1 throughout for a bare word. p(h | c) is a softmax over the root and the words near c.
"""

cimport cython
from libc.math cimport INFINITY, logf
from libc.stdlib cimport abs
from libc.string cimport memset

from rcnnparse.decoders.batch cimport FREE
from rcnnparse.decoders.transitions cimport LEFT, RIGHT, View
from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.rerank.kernels cimport LANES, prefetch
from rcnnparse.rerank.subtrees cimport DISTANCES, NetworkScorer, Node, distance_bucket

import numpy as np

from rcnnparse.arrays import restored
from rcnnparse.rerank.kernels import padded, require_shape

# Scales p(h | c) in the future cost, so that no one probability can rule an action out.
cdef float TRUST = 0.999


cdef class ContextUnit:
    def __init__(self, layout, tensors):
        self.layout, self.arc, self.size = layout, layout.arc, layout.unit
        if (self.arc | self.size) % LANES:
            raise ValueError(f"the unit's widths must be multiples of {LANES}")
        if max(self.arc, self.size) >= 1 << 15:  # or their sum could overflow
            raise ValueError("the unit is too wide")
        size = self.size
        self.from_child = padded(require_shape("W", restored(tensors, "from_child"), size, size))
        self.from_head = padded(require_shape("U", restored(tensors, "from_head"), size, size))
        self.distance = padded(require_shape("D", restored(tensors, "distance"), DISTANCES, size))
        self.score = padded(require_shape("v", restored(tensors, "score"), size))
        self.distance_bias = padded(
            require_shape("the distance bias", restored(tensors, "distance_bias"), DISTANCES))


@cython.final
cdef class ContextScorer(NetworkScorer):
    def __init__(self, ContextUnit unit not None, batch, rows, pair="arc"):
        """`rows` [words + 1, layout.width] are the encoder's. p(h | c) reads this pair of parts."""
        NetworkScorer.__init__(self, batch, rows, unit.layout.width, unit.size, 3 * unit.size)
        self.unit = unit
        self.arc_at, self.unit_at = roles_of(unit.layout, pair), roles_of(unit.layout, "unit")
        self.z.resize(unit.size)
        self.recalled.assign(self.batch.word_count, Recalled(-1, 0))
        self.recalled_z = np.empty((self.batch.word_count, unit.size), np.float32)
        self.selected.resize(self.batch.size)
        self.all_windows.resize(self.batch.word_count + 1)
        self.exponents.resize(2 * WINDOW + 2 + LANES)
        cdef size_t cells = 0, length
        cdef int sentence
        for sentence in range(self.batch.size):
            length = self.batch.length(sentence)
            cells += length * min(length, <size_t>(2 * WINDOW + 1))
        self.cells.reserve(cells)

    cdef ContextScorer believer(self):
        """The scorer whose p(h | c) is of the true head, crossing or not."""
        has_own = self.unit.layout.true_heads
        return ContextScorer(self.unit, self.batch, self.rows, "true") if has_own else self

    def head_chances(self, int sentence, int word):
        """The `believer`'s log p(h | c) of one word, as [length + 1]."""
        if not (0 <= sentence < self.batch.size and 1 <= word <= self.batch.length(sentence)):
            raise IndexError((sentence, word))
        cdef ContextScorer scorer = self.believer()
        scorer.begin(sentence)
        return np.array([scorer.log_chance(head, word) for head in range(scorer.length + 1)])

    def arc_chances(self, TreeLists lists not None):
        """The same for each entry of `lists.heads`, which need not be trees."""
        self.check(lists)
        result = np.empty(len(lists.heads), np.float32)
        cdef ContextScorer scorer = self.believer()
        cdef float[::1] chances = result
        cdef int sentence, tree, word
        cdef size_t at = 0
        with nogil:
            for sentence in range(self.batch.size):
                scorer.begin(sentence)
                for tree in range(lists._first[sentence], lists._first[sentence + 1]):
                    for word in range(scorer.length):
                        chances[at] = scorer.log_chance(lists.tree(sentence, tree)[word], word + 1)
                        at += 1
        return result

    cdef float affinity(self, int head, int child) noexcept nogil:
        return (self.kernels.dot(self.row(head) + self.arc_at.head,
                                 self.row(child) + self.arc_at.child, self.unit.arc)
                + self.unit.distance_bias[distance_bucket(head, child)])

    cdef float log_chance(self, int head, int child) noexcept nogil:
        if head == 0:
            return self.windows[child].root
        if abs(head - child) <= WINDOW:
            return self.cell(child, head).log_chance
        # A head beyond the window is not in the sum, and so could pass 1.
        return min(self.affinity(head, child) - self.windows[child].normaliser, <float>0)

    cdef void fetch_ahead(self, int word, Roles at, int size) noexcept nogil:
        # A batch's rows outgrow the caches. Asked for a word at a time, they come during the work.
        cdef int later = min(self.start + word + WINDOW, self.batch.word_count)
        cdef const float* row = &self.rows[later, 0]
        prefetch(row + at.head, size * sizeof(float))
        prefetch(row + at.child, size * sizeof(float))

    cdef Cell* cell(self, int word, int other) noexcept nogil:
        return &self.cells[self.windows[word].cells + other]

    cdef int begin(self, int sentence) except -1 nogil:
        NetworkScorer.begin(self, sentence)
        self.windows = &self.all_windows[self.start]
        if not self.selected[sentence]:
            self.select_heads()
            self.selected[sentence] = True
        return 0

    cdef int prepare(self) except -1 nogil:
        cdef float* x = self.phrase(0)  # which stands for all bare words
        cdef int i
        self.projected.assign(2, False)
        for i in range(self.width):
            x[i] = -1
        return 0

    cdef int select_heads(self) except -1 nogil:
        cdef int word, other, first
        cdef size_t end = self.cells.size()
        cdef float none
        for word in range(1, self.length + 1):
            first = max(1, word - WINDOW)
            self.windows[word].cells = <int64_t>end - first
            end += min(self.length, word + WINDOW) - first + 1
        self.cells.resize(end)
        for word in range(1, self.length + 1):
            self.fetch_ahead(word, self.arc_at, self.unit.arc)
            self.select_head(word)
            if self.batch._required[self.start + word - 1] != FREE:
                self.require(self.batch._required[self.start + word - 1], word)
        for word in range(1, self.length + 1):
            none = 1
            for other in range(min(self.length, word + WINDOW), word, -1):
                none *= 1 - TRUST * self.cell(other, word).chance
                self.cell(word, other).childless = none
        return 0

    cdef void select_head(self, int child) noexcept nogil:
        cdef int first = max(1, child - WINDOW), i
        cdef int count = min(self.length, child + WINDOW) - first + 1
        cdef Window* window = &self.windows[child]
        cdef Cell* cells = self.cell(child, first)
        cdef float* exponents = self.exponents.data()  # of the words, and then of the root
        cdef float root = self.affinity(0, child), top = root, total, passed
        self.kernels.dots(self.row(child) + self.arc_at.child, self.unit.arc,
                          self.row(first) + self.arc_at.head, self.rows.strides[0] // sizeof(float),
                          count, exponents)
        exponents[child - first] = -INFINITY
        for i in range(count):
            cells[i].log_chance = (
                exponents[i] + self.unit.distance_bias[distance_bucket(first + i, child)])
            top = max(top, cells[i].log_chance)
        for i in range(count):
            # Chances too small to matter would become subnormal numbers, which are slow.
            exponents[i] = cells[i].log_chance - top if cells[i].log_chance > top - 20 else -100
        exponents[count] = root - top if root > top - 20 else -100
        self.kernels.exp(exponents, (count + LANES) // LANES * LANES)
        total = exponents[count]
        for i in range(count):
            total += exponents[i]
        window.best = -logf(total)
        window.normaliser = top - window.best
        window.root = min(root - window.normaliser, <float>0)
        passed = exponents[count] / total
        for i in range(count):
            cells[i].log_chance = min(cells[i].log_chance - window.normaliser, <float>0)
            cells[i].chance = exponents[i] / total
            cells[i].further_left = passed
            passed += cells[i].chance

    cdef void require(self, int head, int child) noexcept nogil:
        # Makes a required arc certain in the future cost, so that putting it off gains nothing.
        cdef int other
        self.windows[child].best = self.log_chance(head, child)
        for other in range(max(1, child - WINDOW), min(self.length, child + WINDOW) + 1):
            self.cell(child, other).chance = other == head
            self.cell(child, other).further_left = head < other

    cdef const float* projection(self, int node, bint as_head) noexcept nogil:
        if node <= self.length:
            node = 0  # all bare words have the same x
        cdef float* result = self.phrase(node) + (1 + as_head) * self.width
        if not self.projected[2 * node + as_head]:
            self.projected[2 * node + as_head] = True
            memset(result, 0, self.width * sizeof(float))
            self.kernels.add_product(
                self.phrase(node), 1, self.width,
                &self.unit.from_head[0, 0] if as_head else &self.unit.from_child[0, 0],
                self.width, result)
        return result

    cdef void convolve(self, const Node* node, float* z) noexcept nogil:
        cdef int child = self.nodes[node.child].word, size = self.width, i
        cdef const float* h = self.row(node.word) + self.unit_at.head
        cdef const float* c = self.row(child) + self.unit_at.child
        cdef const float* wx = self.projection(node.child, False)
        cdef const float* ux = self.projection(node.head, True)
        cdef const float* d = &self.unit.distance[distance_bucket(node.word, child), 0]
        for i in range(size):
            z[i] = h[i] + c[i] + wx[i] + ux[i] + d[i]
        self.kernels.tanh(z, size)

    cdef float compose(self, int index) noexcept nogil:
        cdef const Node* node = &self.nodes[index]
        cdef const float* pooled = self.phrase(node.head if node.head > self.length else 0)
        cdef float* x = self.phrase(index)
        cdef int child = self.nodes[node.child].word, i
        cdef bint is_first = self.walking and index <= 2 * self.length
        cdef float* z = &self.recalled_z[self.start + child - 1, 0] if is_first else self.z.data()
        if index <= 2 * self.length:
            self.fetch_ahead(index - self.length, self.unit_at, self.width)
        self.projected.resize(2 * index + 2)
        self.convolve(node, z)
        for i in range(self.width):
            x[i] = max(z[i], pooled[i])
        cdef float gain = (self.log_chance(node.word, child)
                           + self.kernels.dot(&self.unit.score[0], z, self.width))
        if is_first:
            self.recalled[self.start + child - 1] = Recalled(node.word, gain)
        return gain

    cdef bint recalls(self, const int32_t* heads) noexcept nogil:
        cdef int i
        for i in range(self.length):
            if self.recalled[self.start + i].head != heads[i]:
                return False
        return True

    cdef void describe(self, int node, float* out) noexcept nogil:
        # tanh(C[c] + W x_c): the phrase as a head sees it. x alone is the same for all leaves.
        cdef const float* c = self.row(self.nodes[node].word) + self.unit_at.child
        cdef const float* wx = self.projection(node, False)
        cdef int i
        for i in range(self.width):
            out[i] = c[i] + wx[i]
        self.kernels.tanh(out, self.width)

    cdef float chance_of(self, int head, int child) noexcept nogil:
        return self.cell(child, head).chance if abs(head - child) <= WINDOW else 0

    cdef float is_complete(self, int word, int next) noexcept nogil:
        if next > self.length or next - word > WINDOW:
            return 1
        return self.cell(word, next).childless

    cdef double estimate(self, int head, int child) noexcept nogil:
        return self.log_chance(head, child)

    cdef double future_cost(self, const View* view, int action) noexcept nogil:
        # The log of the chance, by p(h | c), that the action gives up no true arc. So a shift
        # pays too, and a mistake is charged when it is made and not many steps later.
        cdef int s0 = view.s0.head, s1 = view.s1.head, child = s1 if action == LEFT else s0
        cdef float kept = 1
        if s1 == 0:
            return 0
        if action != LEFT and not view.s0.has_right:  # s0 takes no more left children
            kept = 1 - TRUST * self.chance_of(s0, s1)
        if action == LEFT or action == RIGHT:
            # An arc counts only for what it loses against the child's likeliest head.
            kept *= self.is_complete(child, view.next)
            return logf(kept + 1e-30) - self.windows[child].best
        if not view.s0.has_right and s0 - s1 <= WINDOW:
            kept *= 1 - TRUST * self.cell(s0, s1).further_left
        return logf(kept * (1 - TRUST * self.chance_of(s1, s0) * self.is_complete(s0, view.next)))
