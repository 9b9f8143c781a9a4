"""A language's inflected forms, each with its readings: a UPOS, a lemma rule, and features.

A regular form is found as a stem and an ending of the stem's inflection class, so a lexeme takes
a few entries, however many forms it has. Other forms are listed whole, and come first.
"""

from rcnnparse.morphology.hashes cimport extended, finished, key_of

import json

import numpy as np


cdef class Dictionary:
    def __init__(self, tensors):
        """`rules` and `analyses` are JSON; see the .pxd for all."""
        none = np.zeros(0, np.uint32)
        self.rules = list(map(tuple, json.loads(tensors["rules"].tobytes())))
        self.analyses = json.loads(bytes(tensors.get("analyses", b'[[0, ""]]')))
        self.forms, self.stems = Keys(tensors["keys"]), Keys(tensors.get("stems", none))
        self.stem_classes = stem_classes = tensors.get("stem_classes", none).astype(np.int32)
        self.reading_lists = lists = tensors["paradigms"].astype(np.int32)
        self.starts = starts = tensors["starts"]
        readings = tensors["readings"].astype(np.int32)
        self.readings = readings = np.pad(readings, [(0, 0), (0, 3 - readings.shape[1])])
        if not (
            len(lists) == len(tensors["keys"]) and len(stem_classes) == self.stems.keys.shape[0]
            and 0 <= lists.min() <= lists.max() < len(starts) - 1
            and 0 <= starts.min() <= starts.max() <= len(readings) and 0 <= readings.min()
            and (readings[:, 1:] < (len(self.rules), len(self.analyses))).all()
        ):
            raise ValueError("the dictionary's tables do not fit each other")

    cdef Span look_up(self, str lowered) noexcept:
        """The form's rows of `readings`."""
        cdef uint64_t state = 1
        cdef Py_UCS4 character
        for character in lowered:
            state = extended(state, character)
        cdef Recent* slot = &self.recent[finished(state) % (sizeof(self.recent) // sizeof(Recent))]
        if slot.state != state:
            slot[0] = Recent(state, self.search(lowered))
        return slot.rows

    cdef Span search(self, str lowered) noexcept:
        cdef Span found = self.forms.find(key_of(lowered)), stems
        cdef uint64_t stem = 1, ending  # hashes under way, as in `key_of`
        cdef Py_ssize_t size = len(lowered), last, i
        for last in range(size if self.stem_classes.shape[0] else 0):
            if found.start < found.end:
                break
            stem = extended(stem, <Py_UCS4>lowered[last])
            stems = self.stems.find(finished(stem))
            if stems.start < stems.end:
                ending = self.stem_classes[stems.start] + 1
                for i in range(last + 1, size):
                    ending = extended(ending, <Py_UCS4>lowered[i])
                found = self.forms.find(finished(ending))
        if found.start == found.end:
            return Span(0, 0)
        cdef int number = self.reading_lists[found.start]
        return Span(self.starts[number], self.starts[number + 1])

    def readings_of(self, str lowered not None):
        """Each as its UPOS, its rule, and its FEATS cells parted by spaces."""
        cdef Span rows = self.look_up(lowered)
        return [(self.readings[row, 0], self.rules[self.readings[row, 1]],
                 self.analyses[self.readings[row, 2]][1]) for row in range(rows.start, rows.end)]

    def analyse(self, list lowered not None, const int32_t[:, ::1] tags not None):
        """Each word's number in `analyses`, with its UPOS. It is 0 for a word that has none."""
        if tags.shape[0] != len(lowered):
            raise ValueError("there must be one tag per word")
        result = np.zeros(len(lowered), np.int32)
        cdef int32_t[::1] numbers = result
        cdef Span rows
        cdef int word, row
        for word in range(len(lowered) if len(self.analyses) > 1 else 0):
            rows = self.look_up(lowered[word])
            for row in range(rows.start, rows.end):
                if self.readings[row, 0] == tags[word, 0]:
                    numbers[word] = self.readings[row, 2]
        return result
