"""The base parser's templates, after Huang and Sagae (2010) and Zhang and Nivre (2011).

They read a `View` and the sentence, nothing else, which is what lets the DP merge states.
"""

from libc.stdint cimport uint64_t

from rcnnparse.decoders.transitions cimport Item
from rcnnparse.decoders.weights cimport feature, prefetch


# As in weights.pxd, but each row is asked for as soon as it is known: waiting for memory is most
# of the parser's time, and the hashing of the next templates hides it.
cdef struct Features:
    const int8_t* table
    uint32_t mask
    uint32_t* slots
    int count


cdef inline void add4(Features* out, uint64_t a, uint64_t b, uint64_t c, uint64_t d) noexcept nogil:
    cdef uint32_t slot = feature(out.count + 1, a, b, c, d) & out.mask
    prefetch(<const void*>(<size_t>out.table + slot))
    out.slots[out.count] = slot
    out.count += 1


cdef inline void add3(Features* out, uint64_t a, uint64_t b, uint64_t c) noexcept nogil:
    add4(out, a, b, c, 0)


cdef inline void add2(Features* out, uint64_t a, uint64_t b) noexcept nogil:
    add4(out, a, b, 0, 0)


cdef inline void add1(Features* out, uint64_t a) noexcept nogil:
    add4(out, a, 0, 0, 0)


cdef inline void item_features(Features* f, const Item* item, const Token* word) noexcept nogil:
    add1(f, word.form)
    add1(f, word.tag)
    add2(f, word.form, word.tag)
    add2(f, word.suffix, word.coarse)
    add2(f, word.tag, item.left_form)
    add2(f, word.form, item.left_form)
    add2(f, word.form, item.left_tag)
    add3(f, word.tag, item.left_tag, item.has_right)
    add2(f, word.tag, item.has_right)
    add2(f, word.coarse, (word - 1).form)
    add2(f, word.form, item.has_right)
    add3(f, (word - 1).tag, word.tag, word[1].tag)


cdef int state_features(const View* view, const Token* tokens, uint32_t* hashes) noexcept nogil:
    return state_slots(view, tokens, NULL, 0xFFFFFFFFu, hashes)


cdef int state_slots(const View* view, const Token* tokens, const int8_t* table, uint32_t mask,
                     uint32_t* slots) noexcept nogil:
    cdef Features out = Features(table, mask, slots, 0)
    cdef Features* f = &out
    cdef const Item* top = &view.s0
    cdef const Item* below = &view.s1
    cdef const Token* s0 = &tokens[top.head]
    cdef const Token* s1 = &tokens[below.head]
    cdef const Token* q = &tokens[view.next]
    cdef const Token* first0 = &tokens[top.start]  # the word before it ends the lower item's span
    cdef int gap = top.head - below.head if below.head else 0
    cdef int distance = gap if gap < 5 else 5 + (gap > 6) + (gap > 10) + (gap > 18)
    cdef int reach = min(view.next - top.head, 5)

    item_features(f, top, s0)
    item_features(f, below, s1)

    # The queue.
    add1(f, q.form)
    add2(f, q.form, q[1].tag)
    add2(f, q.tag, q[1].form)
    add3(f, q.tag, q[1].tag, q[2].tag)
    add2(f, s0.tag, q.tag)
    add2(f, s0.form, q.tag)
    add2(f, s0.tag, q.form)
    add2(f, s0.form, q.form)
    add3(f, s0.tag, q.tag, q[1].tag)
    add3(f, s0.form, q.tag, q[1].tag)
    add3(f, s0.coarse, q.form, q[1].coarse)
    add4(f, s0.coarse, q.coarse, q[1].coarse, q[2].coarse)
    add3(f, s0.tag, q.tag, top.left_tag)
    add3(f, s0.tag, q.tag, top.has_right)
    add3(f, s0.coarse, q.form, top.left_form)
    add4(f, s0.coarse, (q - 1).tag, q.tag, reach)

    # The pair that an arc would join.
    add2(f, s0.tag, s1.tag)
    add2(f, s0.form, s1.form)
    add2(f, s0.form, s1.tag)
    add2(f, s0.tag, s1.form)
    add2(f, s0.suffix, s1.suffix)
    add3(f, s0.tag, s1.tag, distance)
    add3(f, s0.coarse, s1.coarse, distance)
    add3(f, s0.form, s1.coarse, distance)
    add3(f, s0.coarse, s1.form, distance)
    add3(f, s0.tag, s1.tag, q.tag)
    add3(f, s0.form, s1.tag, q.tag)
    add3(f, s0.coarse, s1.form, q.coarse)
    add3(f, s0.coarse, s1.coarse, q.form)
    add4(f, s0.coarse, s1.coarse, q.coarse, q[1].coarse)
    add3(f, s0.tag, s1.tag, view.s2_tag)
    add3(f, s0.form, s1.coarse, view.s2_tag)
    add3(f, s0.coarse, s1.form, view.s2_tag)
    add4(f, s0.coarse, s1.coarse, view.s2_tag, q.coarse)

    # The pair with their children: in UD these hold the prepositions and conjunctions.
    add3(f, s0.tag, s1.tag, top.left_tag)
    add3(f, s0.tag, s1.tag, top.has_right)
    add3(f, s0.tag, s1.tag, below.left_tag)
    add3(f, s0.tag, s1.tag, below.has_right)
    add3(f, s0.coarse, s1.tag, top.left_form)
    add3(f, s0.coarse, s1.form, top.left_form)
    add3(f, s0.form, s1.coarse, top.left_form)
    add3(f, s0.tag, s1.coarse, below.left_form)
    add3(f, s0.form, s1.coarse, below.left_tag)
    add3(f, s0.coarse, s1.form, below.has_right)
    add4(f, s0.coarse, s1.coarse, top.left_form, below.left_form)
    add4(f, s0.coarse, s1.coarse, top.left_form, view.s2_tag)
    add4(f, s0.coarse, s1.coarse, top.left_tag, below.has_right)
    add4(f, s0.coarse, s1.coarse, top.left_tag, distance)
    add4(f, s0.coarse, s1.coarse, top.left_tag, below.left_tag)

    # The edges of the spans.
    add3(f, s0.coarse, s1.coarse, first0.form)
    add3(f, s0.coarse, s1.coarse, (first0 - 1).form)
    add4(f, s0.coarse, s1.coarse, (first0 - 1).tag, first0.tag)
    add4(f, s0.coarse, s1.coarse, first0.tag, first0[1].tag)
    add4(f, s0.coarse, s1.coarse, s1[1].coarse, (s0 - 1).coarse)
    add4(f, s0.coarse, s1.coarse, (s1 - 1).coarse, s0[1].coarse)
    add3(f, s0.coarse, first0.tag, (q - 1).tag)
    add2(f, s0.form, (first0 - 1).coarse)
    return out.count
