"""A sentence as the transitions see it, and the derivation of a given tree."""

from rcnnparse.decoders.batch cimport FORM, SUFFIX3

# Marker values for the places before and after the sentence; real tags start above them.
cdef enum:
    BEFORE = 1
    AFTER = 2


cdef class TokenTable:
    cdef int load(self, Batch batch, int index) except -1 nogil:
        cdef int length = batch.length(index), word, row, head
        cdef uint32_t upos, xpos
        self.padded.resize(length + 5)
        cdef Token* tokens = &self.padded[1]
        cdef Token* token
        for word in range(-1, length + 4):
            token = &tokens[word]
            token.first_child = token.last_child = word
            if 1 <= word <= length:
                row = batch._offsets[index] + word - 1
                upos, xpos = batch._tags[row, 0], batch._tags[row, 1]
                token.form = batch._words[row, <int>FORM]
                token.suffix = batch._words[row, <int>SUFFIX3]
                token.tag = AFTER + 1 + (xpos * 67 + upos) % 65521
                token.coarse = AFTER + 1 + (upos if upos else xpos)
                token.required = batch._required[row]
            else:
                token.form = token.suffix = token.tag = token.coarse = BEFORE if word < 1 else AFTER
                token.required = FREE
        for word in range(1, length + 1):
            head = tokens[word].required
            if head > 0:
                tokens[head].first_child = min(tokens[head].first_child, word)
                tokens[head].last_child = max(tokens[head].last_child, word)
        for word in range(length, 0, -1):
            token = &tokens[word]
            token.anchor = token.first_child
            if token.required > word:
                token.anchor = min(token.anchor, tokens[token.required].anchor)
            elif token.required != FREE:
                token.anchor = min(token.anchor, token.required)
        self.tokens = tokens
        self.length = length
        return 0


cdef int derive(const int32_t* heads, int length, vector[Step]& steps) except -1 nogil:
    """Fill `steps` with the one derivation of a tree, or raise if it has none."""
    cdef vector[int] scratch = vector[int](2 * length + 2)
    cdef int* missing = &scratch[0]  # children not attached yet
    cdef int* stack = &scratch[length + 1]
    cdef int word, depth = 0, top, below
    steps.clear()
    for word in range(length):
        missing[heads[word]] += 1
    for word in range(1, length + 1):
        steps.push_back(Step(SHIFT, Arc(0, 0)))
        depth += 1
        stack[depth] = word
        while depth > 1:
            top, below = stack[depth], stack[depth - 1]
            if heads[below - 1] == top and missing[below] == 0:
                steps.push_back(Step(LEFT, Arc(top, below)))
                stack[depth - 1] = top
            elif heads[top - 1] == below and missing[top] == 0:
                steps.push_back(Step(RIGHT, Arc(below, top)))
            else:
                break
            depth -= 1
            missing[stack[depth]] -= 1
    if depth != 1 or heads[stack[1] - 1] != 0:
        raise ValueError("not a projective tree with one root")
    steps.push_back(Step(SHIFT, Arc(0, stack[1])))
    return 0
