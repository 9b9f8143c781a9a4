# The arc-standard system. Words count from 1; 0 is the root, or no word.
#
# A sentence of n words takes 2n steps: n shifts, n - 1 arcs, and a last SHIFT, on an empty queue,
# that makes the one item left the root. A head takes its left children before its right ones, so
# each projective tree has exactly one derivation.

from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memset
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport FREE, Batch


cdef enum Action:
    SHIFT
    LEFT  # the top item takes the one below it as a child
    RIGHT  # the top item becomes a child of the one below it
    ACTIONS


cdef struct Arc:
    int32_t head
    int32_t child  # 0 where an action makes no arc


cdef struct Step:  # of a derivation
    int32_t action
    Arc arc


cdef struct Token:
    uint32_t form
    uint32_t suffix
    uint16_t tag  # both tag columns together
    uint16_t coarse
    int32_t required  # the head that the caller demands, or FREE
    # The outermost words that are required to be its children; itself if there are none.
    int32_t first_child
    int32_t last_child
    # The leftmost word tied by a required arc to it or to its required ancestors on the right.
    int32_t anchor


# A subtree on the stack. It is lean on purpose: second children, valencies and the right child's
# tag gain little accuracy, and cost the DP the merges that give it its oracle.
cdef struct Item:
    int32_t head
    int32_t start
    # The nearest item below that is required to attach leftwards. It can do so only from the top,
    # so all that is stacked on it must become its descendants. 0 if there is none.
    int32_t barrier
    uint32_t left_form  # of the outermost child
    uint16_t left_tag
    uint16_t has_right


# All that features and legality may read of a state, and so also the DP's signature: states with
# equal views have equal futures. It has no padding, and is compared and hashed as bytes.
cdef struct View:
    Item s0
    Item s1
    int32_t next
    uint32_t s2_tag


cdef class TokenTable:
    # tokens[-1] to tokens[length + 3] can be read; those outside the sentence are markers.
    cdef vector[Token] padded
    cdef const Token* tokens
    cdef int length

    cdef int load(self, Batch batch, int index) except -1 nogil


cdef int derive(const int32_t* heads, int length, vector[Step]& steps) except -1 nogil


cdef inline View initial_view() noexcept nogil:
    cdef View view
    memset(&view, 0, sizeof(View))
    view.next = 1
    return view


cdef inline bint can_attach(const Token* child, int head, int end) noexcept nogil:
    # The child's span stops before `end`, and must hold its required right children by now.
    return (child.required == FREE or child.required == head) and child.last_child < end


cdef inline int barrier_above(const Token* tokens, const Item* item) noexcept nogil:
    return item.head if 0 <= tokens[item.head].required < item.head else item.barrier


cdef inline bint can_be_covered(const View* view, const Token* tokens) noexcept nogil:
    # Once covered, the top item can reach no word on its left but its neighbour.
    cdef int head = tokens[view.s0.head].required
    return not 0 <= head < view.s0.head or head == view.s1.head


cdef inline bint next_stays_above_barrier(const View* view, const Token* tokens) noexcept nogil:
    # The next word will descend from the barrier, so no required arc may tie it to the far side.
    return tokens[view.next].anchor >= barrier_above(tokens, &view.s0)


cdef inline bint is_legal(const View* view, int action, TokenTable sentence) noexcept nogil:
    # Exact: an action is legal just when some tree with all the required arcs can still follow.
    cdef const Token* tokens = sentence.tokens
    cdef const Token* top = &tokens[view.s0.head]
    if action == LEFT:
        return (view.s1.head != 0 and not view.s0.has_right
                and can_attach(&tokens[view.s1.head], view.s0.head, view.s0.start))
    # After any other action, the top item gets no more left children.
    if top.first_child < view.s0.start:
        return False
    if action == RIGHT:
        return view.s1.head != 0 and can_attach(top, view.s1.head, view.next)
    if view.next > sentence.length:
        return view.s1.head == 0 and can_attach(top, 0, view.next)
    return can_be_covered(view, tokens) and next_stays_above_barrier(view, tokens)


cdef inline Arc arc_of(const View* view, int action, int length) noexcept nogil:
    if action == LEFT:
        return Arc(view.s0.head, view.s1.head)
    if action == RIGHT:
        return Arc(view.s1.head, view.s0.head)
    return Arc(0, view.s0.head if view.next > length else 0)


cdef inline View shifted(const View* view, const Token* tokens) noexcept nogil:
    cdef View result = initial_view()
    result.s0.head = result.s0.start = view.next
    result.s0.barrier = barrier_above(tokens, &view.s0)
    result.s1 = view.s0
    result.s1.start = 0  # nothing reads it, and it would keep states apart
    result.s2_tag = tokens[view.s1.head].coarse
    result.next = view.next + 1
    return result


cdef inline View reduced(const View* below, const View* view, int action,
                         const Token* tokens) noexcept nogil:
    # `below` is the state that was current when the first word of the top item was shifted.
    cdef View result = below[0]
    cdef Item* item = &result.s0
    cdef const Token* child
    result.next = view.next
    if action == LEFT:
        child = &tokens[below.s0.head]
        item[0] = view.s0
        item.start = below.s0.start
        item.barrier = below.s0.barrier
        item.left_tag = child.tag
        item.left_form = child.form
    else:
        item.has_right = True
    return result
