"""Turns the arrays that parsing ends with into `Tree`s."""

from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport int32_t

from rcnnparse.decoders.trees cimport TreeLists

from dataclasses import replace

from rcnnparse.sentence import COLUMN_OF, Sentence
from rcnnparse.sentence.columns import changed
from rcnnparse.tree import Tree

cdef object BLANK = Sentence.from_words(()), EMPTY = Tree(BLANK)
cdef tuple NUMERALS = tuple(map(str, range(256)))


def build_trees(
    inventory,
    requests,
    TreeLists written not None,
    const int32_t[::1] classes not None,  # in: [entries]
    const double[::1] scores not None,  # in: [trees]
    bint has_network,
    const double[:, ::1] chances,  # in: [1 or 2, entries], of heads and of labelled arcs; or None
    words,  # the batch's `Words`
    dict own_words not None,  # by number, the `Words` of the trees that have their own
):
    """Each request's trees, in the lists' order."""
    cdef const double[::1] base = written.base_scores, network = written.network_scores
    cdef const int32_t[:, ::1] tags = words.tags, own_tags
    cdef list lemmas = words.lemmas, feats = words.feats, results = [], trees
    cdef tuple labels = inventory.labels, shared, columns
    cdef tuple upos = inventory.columns[0].names, xpos = inventory.columns[1].names
    cdef Py_ssize_t entries = written._heads.shape[0], at = 0, start, length
    cdef int kinds = 0 if chances is None else chances.shape[0], sentence, tree
    if (classes.shape[0] != entries or scores.shape[0] != base.shape[0]
            or kinds and chances.shape[1] != entries or len(requests) != written.batch.size
            or tags.shape[0] != written.batch.word_count or tags.shape[1] != 2):
        raise ValueError("the arrays do not fit the lists")
    for sentence, request in enumerate(requests):
        start, length = written.batch._offsets[sentence], written.batch.length(sentence)
        given_upos, given_xpos = request.tags
        source, tokens = request.source, request.tokens
        misc = ("_",) * length if source is None else source.misc
        shared = (merged(given_upos, named(upos, &tags[start, 0], length, 2)),
                  merged(given_xpos, named(xpos, &tags[start, 1], length, 2)),
                  tuple(lemmas[start:start + length]), tuple(feats[start:start + length]))
        trees = []
        for tree in range(written._first[sentence], written._first[sentence + 1]):
            columns = shared
            if own_words and tree in own_words:
                own_tags, own_lemmas, own_feats = own_words[tree]
                if own_tags.shape[0] != length or own_tags.shape[1] != 2:
                    raise ValueError("a tree's own tags do not fit it")
                columns = (merged(given_upos, named(upos, &own_tags[0, 0], length, 2)),
                           merged(given_xpos, named(xpos, &own_tags[0, 1], length, 2)),
                           tuple(own_lemmas), tuple(own_feats))
            relations = named(labels, &classes[at], length, 1)
            if request.labels:
                relations = tuple([request.labels.get(word, label)
                                   for word, label in enumerate(relations, 1)])
            filled = changed(BLANK if source is None else source, {
                "tokens": tokens, "upos": without_blanks(columns[0]),
                "xpos": without_blanks(columns[1]), "lemmas": columns[2], "feats": columns[3],
                "head_cells": numerals(&written._heads[at], length), "label_cells": relations,
                "deps": (), "empty_nodes": (), "misc": misc})
            built = changed(EMPTY, {
                "sentence": filled, "source": source, "tokens": tokens, "upos": columns[0],
                "xpos": columns[1], "lemmas": columns[2], "feats": columns[3],
                "heads": numbers(&written._heads[at], length), "labels": relations,
                "score": scores[tree], "base_score": base[tree],
                "network_score": network[tree] if has_network else None,
                "confidence": numbers(&chances[0, at], length) if kinds else None,
                "label_confidence": numbers(&chances[1, at], length) if kinds > 1 else None})
            if source is not None and (request.checked or request.arcs):
                built = with_kept(built, request.checked)
            trees.append(built)
            at += length
        results.append(trees)
    return results


cdef object with_kept(tree, tuple checked):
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


cdef tuple numerals(const int32_t* values, Py_ssize_t length):
    cdef tuple result = PyTuple_New(length)
    cdef Py_ssize_t i
    for i in range(length):
        put(result, i, NUMERALS[values[i]] if 0 <= values[i] < len(NUMERALS) else str(values[i]))
    return result


ctypedef fused Number:
    int32_t
    double


cdef tuple numbers(const Number* values, Py_ssize_t length):
    cdef tuple result = PyTuple_New(length)
    cdef Py_ssize_t i
    for i in range(length):
        put(result, i, values[i])
    return result


cdef tuple named(tuple names, const int32_t* numbers, Py_ssize_t length, int stride):
    cdef tuple result = PyTuple_New(length)
    cdef Py_ssize_t i
    for i in range(length):
        if not 0 <= numbers[i * stride] < len(names):
            raise ValueError("a tag or a label has no name")
        put(result, i, names[numbers[i * stride]])
    return result


cdef inline void put(tuple new, Py_ssize_t index, object item) noexcept:
    Py_INCREF(item)  # which the tuple takes over
    PyTuple_SET_ITEM(new, index, item)


cdef tuple merged(given, tuple predicted):
    """The caller's tags are kept as they were spelled, known to the model or not."""
    if not any(given) or given == predicted:
        return predicted
    return tuple([tag or guess for tag, guess in zip(given, predicted, strict=True)])
