"""The context RCNN's unit, compiled.

An arc from head h to child c scores `log p(h | c) + v . z`, where

    z = tanh(H[h] + C[c] + W x_c + U x_h + D[distance])

x_c is the child's phrase vector and x_h the head's so far: the maximum over their children's z,
or -1 throughout for a bare word. p(h | c) is a softmax over the root and the words near c.
"""

cimport cython
from libc.math cimport INFINITY, expf, logf
from libc.stdlib cimport abs
from libc.string cimport memset

from rcnnparse.decoders.transitions cimport LEFT, RIGHT, View
from rcnnparse.rerank.kernels cimport LANES
from rcnnparse.rerank.subtrees cimport DISTANCES, NetworkScorer, Node, distance_bucket

from rcnnparse.rerank.kernels import padded, require_shape

cdef enum:
    BAND = 2 * WINDOW + 1

# No single belief of the encoder may rule an action out altogether.
cdef float TRUST = 0.999


cdef class ContextUnit:
    def __init__(self, layout, from_child, from_head, distance, score, distance_bias):
        self.arc, self.size, self.row_width = layout.arc, layout.unit, layout.width
        if (self.arc | self.size) % LANES:
            raise ValueError(f"the unit's widths must be multiples of {LANES}")
        if max(self.arc, self.size) >= 1 << 15:  # or their sum could overflow
            raise ValueError("the unit is too wide")
        self.arc_at = Roles(layout["arc_head"].start, layout["arc_child"].start)
        self.unit_at = Roles(layout["unit_head"].start, layout["unit_child"].start)
        size = self.size
        self.from_child = padded(require_shape("W", from_child, size, size))
        self.from_head = padded(require_shape("U", from_head, size, size))
        self.distance = padded(require_shape("D", distance, DISTANCES, size))
        self.score = padded(require_shape("v", score, size))
        self.distance_bias = padded(require_shape("the distance bias", distance_bias, DISTANCES))


@cython.final
cdef class ContextScorer(NetworkScorer):
    def __init__(self, ContextUnit unit not None, batch, rows):
        NetworkScorer.__init__(self, batch, rows, unit.row_width, unit.size, 3 * unit.size)
        self.unit = unit
        self.z.resize(unit.size)

    cdef float affinity(self, int head, int child) noexcept nogil:
        return (self.kernels.dot(self.row(head) + self.unit.arc_at.head,
                                 self.row(child) + self.unit.arc_at.child, self.unit.arc)
                + self.unit.distance_bias[distance_bucket(head, child)])

    cdef float log_chance(self, int head, int child) noexcept nogil:
        # A head beyond the window is not in the sum, and so could pass 1.
        return min(self.affinity(head, child) - self.normaliser[child], <float>0)

    cdef size_t cell(self, int word, int other) noexcept nogil:
        return <size_t>word * BAND + WINDOW + other - word

    cdef int prepare(self) except -1 nogil:
        cdef int word, other, i
        cdef float none
        cdef float* x
        self.projected.assign(2 * (self.length + 1), False)
        self.normaliser.resize(self.length + 1)
        self.best.resize(self.length + 1)
        if self.chance.size() < <size_t>(self.length + 1) * BAND:
            self.chance.resize(<size_t>(self.length + 1) * BAND)
            self.further_left.resize(self.chance.size())
            self.childless.resize(self.chance.size())
        for word in range(self.length + 1):
            x = self.phrase(word)
            for i in range(self.width):
                x[i] = -1
        for word in range(1, self.length + 1):
            self.select_head(word)
        for word in range(1, self.length + 1):
            none = 1
            for other in range(min(self.length, word + WINDOW), word, -1):
                none *= 1 - TRUST * self.chance[self.cell(other, word)]
                self.childless[self.cell(word, other)] = none
        return 0

    cdef void select_head(self, int child) noexcept nogil:
        cdef int first = max(1, child - WINDOW), last = min(self.length, child + WINDOW), head
        cdef float* chance = self.chance.data() + self.cell(child, 0)
        cdef float root = self.affinity(0, child), top = root, total, passed
        for head in range(first, last + 1):
            chance[head] = -INFINITY if head == child else self.affinity(head, child)
            top = max(top, chance[head])
        total = root = expf(root - top)
        for head in range(first, last + 1):
            chance[head] = expf(chance[head] - top) if chance[head] > top - 20 else 0
            total += chance[head]
        self.best[child] = -logf(total)
        self.normaliser[child] = top - self.best[child]
        passed = root / total
        for head in range(first, last + 1):
            chance[head] /= total
            self.further_left[self.cell(child, head)] = passed
            passed += chance[head]

    cdef const float* projection(self, int node, bint as_head) noexcept nogil:
        if node <= self.length:
            node = 0  # all bare words have the same x
        cdef float* result = self.phrase(node) + (1 + as_head) * self.width
        if not self.projected[2 * node + as_head]:
            self.projected[2 * node + as_head] = True
            memset(result, 0, self.width * sizeof(float))
            self.kernels.add_product(
                self.phrase(node), self.width,
                &self.unit.from_head[0, 0] if as_head else &self.unit.from_child[0, 0],
                self.width, result)
        return result

    cdef void convolve(self, const Node* node, float* z) noexcept nogil:
        cdef int child = self.nodes[node.child].word, size = self.width, i
        cdef const float* h = self.row(node.word) + self.unit.unit_at.head
        cdef const float* c = self.row(child) + self.unit.unit_at.child
        cdef const float* wx = self.projection(node.child, False)
        cdef const float* ux = self.projection(node.head, True)
        cdef const float* d = &self.unit.distance[distance_bucket(node.word, child), 0]
        for i in range(size):
            z[i] = h[i] + c[i] + wx[i] + ux[i] + d[i]
        self.kernels.tanh(z, size)

    cdef float compose(self, int index) noexcept nogil:
        cdef const Node* node = &self.nodes[index]
        cdef const float* pooled = self.phrase(node.head)
        cdef float* x = self.phrase(index)
        cdef float* z = self.z.data()
        cdef int i
        self.projected.resize(2 * index + 2)
        self.convolve(node, z)
        for i in range(self.width):
            x[i] = max(z[i], pooled[i])
        return (self.log_chance(node.word, self.nodes[node.child].word)
                + self.kernels.dot(&self.unit.score[0], z, self.width))

    cdef void describe(self, int node, float* out) noexcept nogil:
        # tanh(C[c] + W x_c): the phrase as a head sees it. x alone is the same for all leaves.
        cdef const float* c = self.row(self.nodes[node].word) + self.unit.unit_at.child
        cdef const float* wx = self.projection(node, False)
        cdef int i
        for i in range(self.width):
            out[i] = c[i] + wx[i]
        self.kernels.tanh(out, self.width)

    cdef float chance_of(self, int head, int child) noexcept nogil:
        return self.chance[self.cell(child, head)] if abs(head - child) <= WINDOW else 0

    cdef float is_complete(self, int word, int next) noexcept nogil:
        if next > self.length or next - word > WINDOW:
            return 1
        return self.childless[self.cell(word, next)]

    cdef double outlook(self, const View* view, int action) noexcept nogil:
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
            return logf(kept * self.is_complete(child, view.next) + 1e-30) - self.best[child]
        if not view.s0.has_right and s0 - s1 <= WINDOW:
            kept *= 1 - TRUST * self.further_left[self.cell(s0, s1)]
        return logf(kept * (1 - TRUST * self.chance_of(s1, s0) * self.is_complete(s0, view.next)))
