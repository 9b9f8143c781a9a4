"""Turns a finished draft into `Tree`s."""

from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport int32_t

from rcnnparse.decoders.batch cimport Batch

from dataclasses import replace

from rcnnparse.sentence import COLUMN_OF, Sentence
from rcnnparse.sentence.columns import changed, with_first_fields
from rcnnparse.tree import Tree


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* item)

cdef object BLANK = Sentence.from_words(()), EMPTY = Tree(BLANK)
cdef tuple NUMERALS = tuple(map(str, range(256)))


def build_trees(inventory, markers, language, draft, const double[::1] scores not None):
    """A `Tree` for each of the draft's, with these `scores` [trees]."""
    cdef Batch batch = draft.batch
    cdef const double[::1] base = draft.lists.base_scores, network = draft.lists.network_scores
    cdef const int32_t[::1] heads = draft.heads, classes = draft.classes
    cdef const double[:, ::1] chances = draft.chances
    cdef tuple lemmas = tuple(draft.lemmas), feats = tuple(draft.feats)
    cdef list trees = []
    cdef tuple upos_names = inventory.columns[0].names, xpos_names = inventory.columns[1].names
    cdef tuple label_names = inventory.labels, upos, xpos, labels
    cdef bint has_network = draft.search.mode != "base"
    cdef int kinds = 0 if chances is None else chances.shape[0], tree
    cdef Py_ssize_t at, length
    if (not batch.word_count == heads.shape[0] == classes.shape[0]
            or not batch.size == scores.shape[0] == base.shape[0] == len(draft.requests)
            or kinds and chances.shape[1] != batch.word_count):
        raise ValueError("the columns do not fit the trees")
    for tree, request in enumerate(draft.requests):
        at, length = batch._offsets[tree], batch.length(tree)
        given_upos, given_xpos = request.tags
        source, tokens = request.source, request.tokens
        upos = merged(given_upos, named(upos_names, &batch._tags[at, 0], length, 2))
        xpos = merged(given_xpos, named(xpos_names, &batch._tags[at, 1], length, 2))
        own_lemmas, own_feats = of_atoms(lemmas[at:at + length]), of_atoms(feats[at:at + length])
        numerals = NUMERALS if length < len(NUMERALS) else tuple(map(str, range(length + 1)))
        head_cells = named(numerals, &heads[at], length, 1)
        labels = named(label_names, &classes[at], length, 1)
        if given := request.labels:
            labels = tuple([given.get(word, label) for word, label in enumerate(labels, 1)])
        # In the order of the fields of `Sentence`, and then of `Tree`.
        filled = with_first_fields(BLANK if source is None else source, (
            tokens, without_blanks(upos), without_blanks(xpos), own_lemmas, own_feats, head_cells,
            labels, ("_",) * length if source is None else source.misc))
        if source is not None and (source.deps or source.empty_nodes):
            filled = changed(filled, {"deps": (), "empty_nodes": ()})
        built = with_first_fields(EMPTY, (
            filled, scores[tree], base[tree], network[tree] if has_network else None,
            numbers(&chances[0, at], length) if kinds else None,
            numbers(&chances[1, at], length) if kinds > 1 else None, source, markers, language,
            tokens, own_lemmas, upos, xpos, own_feats, numbers(&heads[at], length), labels))
        if source is not None and (request.checked or request.arcs):
            built = with_kept(built, request.checked)
        trees.append(built)
    return trees


cpdef object with_kept(tree, tuple checked):
    """With the source's cells that a person has checked, and its graph if its tree has stayed."""
    cdef dict kept = {}
    source, sentence = tree.source, tree.sentence
    for pin in ("upos", "xpos", "lemma", "feats") if checked else ():
        name = COLUMN_OF[pin]
        rows = zip(checked, getattr(source, name), getattr(sentence, name), strict=True)
        kept[name] = tuple([old if pin in pins else new for pins, old, new in rows])
    is_same = (source.head_cells, source.label_cells) == (sentence.head_cells, tree.labels)
    if is_same and source.has_enhanced:
        kept.update(deps=source.deps, empty_nodes=source.empty_nodes)
    return replace(tree, sentence=changed(sentence, kept)) if kept else tree


cdef tuple without_blanks(tuple tags):
    """As a sentence holds them."""
    return tuple([None if tag == "_" else tag for tag in tags]) if "_" in tags else tags


ctypedef fused Number:
    int32_t
    double


cdef tuple numbers(const Number* values, Py_ssize_t length):
    cdef tuple result = PyTuple_New(length)
    cdef Py_ssize_t i
    for i in range(length):
        put(result, i, values[i])
    return of_atoms(result)


cdef tuple named(tuple names, const int32_t* numbers, Py_ssize_t length, int stride):
    cdef tuple result = PyTuple_New(length)
    cdef Py_ssize_t i
    for i in range(length):
        if not 0 <= numbers[i * stride] < len(names):
            raise ValueError("a tag, a head or a label is out of range")
        put(result, i, names[numbers[i * stride]])
    return of_atoms(result)


cdef inline tuple of_atoms(tuple new):
    """Strings and numbers make no cycles, so the garbage collector need not look at it."""
    if new:
        PyObject_GC_UnTrack(<void*>new)
    return new


cdef inline void put(tuple new, Py_ssize_t index, object item) noexcept:
    Py_INCREF(item)  # which the tuple takes over
    PyTuple_SET_ITEM(new, index, item)


cdef tuple merged(given, tuple predicted):
    """The caller's tags are kept as they were spelled, known to the model or not."""
    if not any(given) or given == predicted:
        return predicted
    return tuple([tag or guess for tag, guess in zip(given, predicted, strict=True)])
