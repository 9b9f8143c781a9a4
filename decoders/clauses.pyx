"""Each word's place in its clause, which is what its features agree with."""

from rcnnparse.decoders.batch cimport Batch

import numpy as np


cdef class Clauses:
    def __init__(
        self,
        Batch batch not None,
        const int32_t[::1] heads not None,  # [words], counted from 1 within each sentence
        const int32_t[::1] classes not None,  # [words], of the relations
        const int32_t[:, ::1] roles not None,  # [classes, 2]: the label's number, and its `Role`
    ):
        if not heads.shape[0] == classes.shape[0] == batch.word_count or roles.shape[1] != 2:
            raise ValueError("there must be one head and one relation per word")
        batch.check_heads(heads, 0)
        cdef vector[int32_t] subjects = vector[int32_t](batch.word_count, -1)
        cdef int sentence, row
        cdef Place* word
        cdef Place blank = Place(0, OTHER, -1, -1, -1, -1, -1, False, 0, -1, -1, -1, -1)
        self.places.assign(batch.word_count, blank)
        for sentence in range(batch.size):
            for row in range(batch._offsets[sentence], batch._offsets[sentence + 1]):
                word = &self.places[row]
                if 0 <= classes[row] < roles.shape[0]:
                    word.label, word.role = roles[classes[row], 0], roles[classes[row], 1]
                word.predicate = row
                if heads[row]:
                    word.head = batch._offsets[sentence] + heads[row] - 1
                    attach(self.places.data(), row, subjects.data())
        for row in range(batch.word_count):
            find_subject(self.places.data(), row, subjects.data())

    def columns(self):
        """Some fields of each word's `Place`, by their names."""
        table = np.empty((6, self.places.size()), np.int32)
        cdef int32_t[:, ::1] out = table
        cdef const Place* word
        for row in range(out.shape[1]):
            word = &self.places[row]
            out[0, row], out[1, row], out[2, row] = word.label, word.role, word.head
            out[3, row], out[4, row] = word.predicate, word.subject
            out[5, row] = word.last_conjunct
        return dict(zip(("label", "role", "head", "predicate", "subject", "last_conjunct"), table))


cdef void attach(Place* places, int row, int32_t* subjects) noexcept:
    """Tells the word's head of it. `subjects` gets each head's first, or else its expletive."""
    cdef Place* word = &places[row]
    cdef Place* head = &places[word.head]
    cdef int subject = subjects[word.head]
    head.child_labels |= <uint64_t>1 << (word.label & 63)
    if word.role == AUXILIARY:
        word.predicate = word.next_verb = word.head
        if head.first_auxiliary < 0:
            head.first_auxiliary = row
        else:
            places[head.last_auxiliary].next_verb = row
        head.last_auxiliary = row
    elif word.role == MARKER:
        head.marker = row
    elif word.role == CONJUNCT:
        head.last_conjunct = row
    elif word.role == SUBJECT or word.role == EXPLETIVE:
        if subject < 0 or (word.role == SUBJECT and places[subject].role == EXPLETIVE):
            subjects[word.head] = row


cdef void find_subject(Place* places, int row, int32_t* subjects) noexcept:
    """From left to right. In "the truth is that we won", a word takes the last subject before."""
    cdef Place* word = &places[row]
    cdef Place* predicate = &places[word.predicate]
    if word.role == SUBJECT and word.head >= 0:
        subjects[word.head] = row
    word.subject = subjects[word.predicate]
    if predicate.role == RELATIVE_CLAUSE:
        word.antecedent = predicate.head
    elif predicate.role == CONJUNCT and 0 <= predicate.head < row:
        word.antecedent = places[predicate.head].antecedent
        if word.subject < 0:
            word.subject, word.shares_subject = places[predicate.head].subject, True
