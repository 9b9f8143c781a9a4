"""A packed forest with lazy k-best extraction (Huang and Chiang 2005, Algorithm 3).

Explicit stacks stand in for the paper's recursion, which would be as deep as the tree.
"""

cimport cython
from libcpp.algorithm cimport pop_heap, push_heap


cdef inline bint is_worse(const Derivation& a, const Derivation& b) noexcept nogil:
    if a.score != b.score:
        return a.score < b.score
    if a.edge != b.edge:
        return a.edge > b.edge
    return a.left_rank > b.left_rank


@cython.final
cdef class Forest:
    cdef void clear(self) noexcept nogil:
        self.nodes.clear()
        self.edges.clear()
        self.ranked = 0

    cdef int add_node(self) except -1 nogil:
        self.nodes.push_back(Node(0, -1, -1, -1))
        return self.nodes.size() - 1

    cdef int add_edge(self, int node, Edge edge) except -1 nogil:
        cdef Node* target = &self.nodes[node]
        cdef int64_t inside = (
            edge.score + self.score_of(edge.left, 0) + self.score_of(edge.right, 0))
        edge.next = target.edges
        target.edges = self.edges.size()
        if target.best < 0 or inside > target.inside:
            target.best = target.edges
            target.inside = inside
        self.edges.push_back(edge)
        return 0

    cdef int64_t score_of(self, int node, int rank) noexcept nogil:
        return 0 if node < 0 else self.derivation(node, rank).score

    cdef Derivation derivation(self, int node, int rank) noexcept nogil:
        if rank == 0:
            return Derivation(self.nodes[node].inside, self.nodes[node].best, 0, 0)
        return self.rankings[self.nodes[node].ranking][rank]

    cdef bint has(self, int node, int rank) noexcept nogil:
        if node < 0 or self.nodes[node].ranking < 0:
            return rank == 0
        return rank < <int>self.rankings[self.nodes[node].ranking].size()

    cdef bint is_settled(self, int node, int rank) noexcept nogil:
        # Whether it is known yet if the node has a derivation of this rank.
        if node < 0 or self.nodes[node].edges < 0 or self.has(node, rank):
            return True
        return self.nodes[node].ranking >= 0 and self.exhausted[self.nodes[node].ranking]

    cdef int start_ranking(self, int node) except -1 nogil:
        cdef int place = self.ranked, edge = self.nodes[node].edges
        self.ranked += 1
        if place == <int>self.rankings.size():
            self.rankings.resize(place + 1)
            self.frontiers.resize(place + 1)
            self.exhausted.resize(place + 1)
        self.rankings[place].assign(1, self.derivation(node, 0))
        self.frontiers[place].clear()
        self.exhausted[place] = False
        self.nodes[node].ranking = place
        while edge >= 0:
            if edge != self.nodes[node].best:
                self.offer(node, edge, 0, 0)
            edge = self.edges[edge].next
        return 0

    cdef int offer(self, int node, int edge, int left_rank, int right_rank) except -1 nogil:
        cdef const Edge* ends = &self.edges[edge]
        cdef vector[Derivation]* frontier = &self.frontiers[self.nodes[node].ranking]
        if self.has(ends.left, left_rank) and self.has(ends.right, right_rank):
            frontier.push_back(Derivation(
                ends.score + self.score_of(ends.left, left_rank)
                + self.score_of(ends.right, right_rank),
                edge, left_rank, right_rank,
            ))
            push_heap(frontier.begin(), frontier.end(), &is_worse)
        return 0

    cdef int find(self, int node, int rank) except -1 nogil:
        """Whether the node has a derivation of this rank. Ask for ranks in order."""
        cdef Request wanted
        cdef Derivation last
        cdef const Edge* edge
        cdef vector[Derivation]* frontier
        cdef int place
        self.stack.assign(1, Request(node, rank))
        while not self.stack.empty():
            wanted = self.stack.back()
            if self.is_settled(wanted.node, wanted.rank):
                self.stack.pop_back()
                continue
            if self.nodes[wanted.node].ranking < 0:
                self.start_ranking(wanted.node)
            place = self.nodes[wanted.node].ranking
            last = self.rankings[place].back()
            edge = &self.edges[last.edge]
            # The left rank rises only while the right one is 0, so no pair is offered twice.
            if not self.is_settled(edge.right, last.right_rank + 1):
                self.stack.push_back(Request(edge.right, last.right_rank + 1))
                continue
            if last.right_rank == 0:
                if not self.is_settled(edge.left, last.left_rank + 1):
                    self.stack.push_back(Request(edge.left, last.left_rank + 1))
                    continue
                self.offer(wanted.node, last.edge, last.left_rank + 1, 0)
            self.offer(wanted.node, last.edge, last.left_rank, last.right_rank + 1)
            frontier = &self.frontiers[place]
            if frontier.empty():
                self.exhausted[place] = True
            else:
                pop_heap(frontier.begin(), frontier.end(), &is_worse)
                self.rankings[place].push_back(frontier.back())
                frontier.pop_back()
        return self.has(node, rank)

    cdef int64_t write_heads(self, int node, int rank, int32_t* heads) except? -1 nogil:
        """Fill `heads` [words] from a derivation, and return its base score."""
        cdef int64_t base = 0
        cdef Derivation chosen
        cdef const Edge* edge
        self.stack.assign(1, Request(node, rank))
        while not self.stack.empty():
            chosen = self.derivation(self.stack.back().node, self.stack.back().rank)
            self.stack.pop_back()
            if chosen.edge >= 0:
                edge = &self.edges[chosen.edge]
                heads[edge.child - 1] = edge.head
                base += edge.base
                self.stack.push_back(Request(edge.right, chosen.right_rank))
                if edge.left >= 0:
                    self.stack.push_back(Request(edge.left, chosen.left_rank))
        return base
