"""What a repair needs to know of each word: what was given, and what may change."""

from libc.stdint cimport uint8_t, uint16_t

from rcnnparse.ud.rules cimport (
    AUXILIARY, COPULA, FEATS_ARE_OPEN, MAY_BE_AUXILIARY, MAY_BE_COPULA, STANDS_ALONE, UPOS_GIVEN,
    XPOS_GIVEN,
)


def add_freedoms(uint16_t[::1] marks not None, const uint16_t[::1] faults not None, draft,
                 int tree, grammar):
    """Adds to the `marks` [words] of one tree, whose check took every cell as it stood."""
    request, entries = draft.requests[tree], slice(*draft.batch.offsets[tree:tree + 2])
    cdef tuple tokens = request.tokens, upos = tuple(request.tags[0]), xpos = tuple(request.tags[1])
    cdef Py_ssize_t length = len(tokens), i
    cdef list spaces = [True] * length if request.source is None else request.source.spaces_after()
    cdef list lemmas = draft.lemmas[entries], feats = draft.feats[entries]
    cdef const uint8_t[::1] open_lemmas = draft.open_lemmas[entries]
    cdef const uint8_t[::1] open_feats = draft.open_feats[entries]
    auxiliaries, copulas = grammar.auxiliary_words, grammar.copula_words
    if {marks.shape[0], faults.shape[0], open_lemmas.shape[0], open_feats.shape[0], len(lemmas),
            len(feats), len(upos), len(xpos), len(spaces)} != {length}:
        raise ValueError("the columns differ in length")
    for i in range(length):
        marks[i] |= (<int>UPOS_GIVEN * bool(upos[i]) | <int>XPOS_GIVEN * bool(xpos[i])
                     | <int>FEATS_ARE_OPEN * (open_feats[i] != 0))
        if (i == 0 or not spaces[i - 1] or not open_lemmas[i] and lemmas[i] != "_"
                or not open_feats[i] and feats[i] != "_"):
            marks[i] |= STANDS_ALONE
        if open_lemmas[i]:
            token = str.lower(tokens[i])
            if token in auxiliaries.forms or faults[i] & AUXILIARY and auxiliaries.lemma_of(token):
                marks[i] |= MAY_BE_AUXILIARY
            if token in copulas.forms or faults[i] & COPULA and copulas.lemma_of(token):
                marks[i] |= MAY_BE_COPULA
