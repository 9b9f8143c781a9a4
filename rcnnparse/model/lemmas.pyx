"""Lemmas as classes: rules that edit a form's two ends and then set its case (after Straka 2018).

Saved models depend on `key_of` and on what a rule does.
"""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from rcnnparse.decoders.choices cimport Choices

import re
from unicodedata import normalize

import numpy as np

from rcnnparse.decoders.wordforms import plain


cdef extern from "Python.h":
    bint is_ascii "PyUnicode_IS_ASCII"(str text)


GROUPED = re.compile(r"\d{1,3}(?:[, ]\d{3})+(?:\.\d+)?").fullmatch


cpdef enum Case:
    KEEP  # the form's own
    LOWER
    NAME  # a capital first; the rest is the form's own, unless that is all capitals
    UPPER
    BLANK  # no lemma at all
    NUMBER  # without the marks that group its digits


cdef class Rule:
    """Cuts two strings from the ends of the lower-cased form, and adds two."""

    cdef str cut_start, add_start, cut_end, add_end
    cdef int case
    cdef bint edits

    def __init__(self, str cut_start not None, str add_start not None, str cut_end not None,
                 str add_end not None, int case):
        if not KEEP <= case <= NUMBER:
            raise ValueError("a lemma rule has an unknown case")
        self.cut_start, self.add_start = cut_start, add_start
        self.cut_end, self.add_end, self.case = cut_end, add_end, case
        self.edits = bool(cut_start or add_start or cut_end or add_end)

    cdef bint fits(self, str lowered, int least_stem):
        return not self.edits or (
            len(lowered) >= len(self.cut_start) + len(self.cut_end) + least_stem
            and lowered.endswith(self.cut_end) and lowered.startswith(self.cut_start))

    cdef str edited(self, str form):
        if not self.edits:
            return form
        stem = form[len(self.cut_start):len(form) - len(self.cut_end)]
        return self.add_start + stem + self.add_end

    cpdef str apply(self, str form, str lowered):
        if self.case == BLANK:
            return "_"
        if self.case == NUMBER:
            return form.replace(",", "").replace(" ", "") if GROUPED(form) else form
        cdef bint keeps_case = self.case == KEEP or (self.case == NAME and not form.isupper())
        cdef str lemma = form if keeps_case else lowered
        if self.edits:
            if len(lemma) != len(lowered):  # lowering "İ" adds a character
                lemma = lowered
            lemma = self.edited(lemma).strip() or form
        if self.case == NAME:
            return lemma[:1].upper() + lemma[1:]
        return lemma.upper() if self.case == UPPER else lemma


cpdef uint32_t key_of(str lowered, int tag) noexcept:
    """The lexicon's hash of a lower-cased form with its tag."""
    cdef uint64_t state = tag + 1
    cdef Py_UCS4 character
    for character in lowered:
        state = (state * 0x9E3779B97F4A7C15ULL) ^ <uint64_t>character
        state ^= state >> 29
    return (state * 0xBF58476D1CE4E5B9ULL) >> 32


cdef class Lemmatiser:
    """A known form chooses among the rules that it has had with its tag. Any other chooses among
    the open rules of its tag that fit it. Rule 0, the last resort, must leave a form as it is."""

    cdef list rules
    cdef const uint32_t[::1] keys  # [entries], sorted
    cdef const int32_t[::1] known  # [entries]: each key's rule
    cdef vector[int32_t] buckets  # the first entry with each value of a key's top bits
    cdef dict open_rules  # by tag, then by the ending that they cut
    cdef int shift, longest_ending

    def __init__(self, rules, keys, known, open_pairs):
        """`open_pairs` is [pairs, 2]: a tag, and a rule that unknown words with it may take."""
        cdef Rule rule
        self.rules = [Rule(*fields) for fields in rules]
        self.keys, self.known = keys, known
        used = np.concatenate([known, open_pairs[:, 1], [0]])
        if len(keys) != len(known) or not 0 <= used.min() <= used.max() < len(self.rules):
            raise ValueError("the lexicon does not fit the lemma rules")
        if (keys[1:] < keys[:len(keys) - 1]).any():
            raise ValueError("the lexicon is out of order")
        bits = max(1, len(keys).bit_length())
        self.shift = 32 - bits
        self.buckets = np.searchsorted(keys >> self.shift, np.arange((1 << bits) + 1)).tolist()
        self.open_rules = {}
        for tag, number in open_pairs.tolist():
            rule = self.rules[number]
            self.open_rules.setdefault(tag, {}).setdefault(rule.cut_end, []).append(number)
            self.longest_ending = max(self.longest_ending, len(rule.cut_end))

    def lemmatise(self, list words not None, const int32_t[:] tags not None, choose):
        """Each word's lemma. `choose` gives a rule [words] from the words' `Choices` and their
        keys [choices]: that of the lemma that an open rule would make, and otherwise 0."""
        cdef list forms = composed(words), lowered = lower_cased(forms)
        cdef const int32_t[::1] chosen = choose(*self.find(lowered, tags, None))
        cdef Py_ssize_t i
        cdef Rule rule
        if chosen.shape[0] != len(forms):
            raise ValueError("there must be one rule per word")
        for i in range(len(forms)):
            if not 0 <= chosen[i] < len(self.rules):
                raise ValueError("a lemma rule is out of range")
            rule = self.rules[chosen[i]]
            forms[i] = rule.apply(forms[i], lowered[i])
        return forms

    def choices(self, list words not None, const int32_t[:] tags not None, forgotten):
        """For training: `forgotten` [words] marks those to treat as unknown."""
        lowered = lower_cased(composed(words))
        return self.find(lowered, tags, forgotten.view(np.uint8))[0]

    cdef tuple find(self, list lowered, const int32_t[:] tags, const unsigned char[::1] forgotten):
        cdef Py_ssize_t count = len(lowered), i
        if tags.shape[0] != count or (forgotten is not None and forgotten.shape[0] != count):
            raise ValueError("there must be one tag per word")
        starts = np.zeros(count + 1, np.int32)
        cdef int32_t[::1] ends = starts[1:]
        cdef vector[int32_t] found
        cdef vector[uint32_t] made
        cdef size_t before
        cdef str word
        for i in range(count):
            word, before = lowered[i], found.size()
            if forgotten is None or not forgotten[i]:
                self.add_known(word, tags[i], found)
                if found.size() == before and not is_ascii(word):  # "n’t" may be known as "n't"
                    self.add_known(plain(word), tags[i], found)
            if found.size() == before:
                made.resize(before)
                self.add_open(word, tags[i], found, made)
            if found.size() == before:
                found.push_back(0)
            ends[i] = found.size()
        made.resize(found.size())
        classes, keys = np.empty(found.size(), np.int32), np.empty(found.size(), np.uint32)
        cdef int32_t[::1] classes_out = classes
        cdef uint32_t[::1] keys_out = keys
        for i in range(classes_out.shape[0]):
            classes_out[i], keys_out[i] = found[i], made[i]
        return Choices(starts, classes, len(self.rules)), keys

    cdef int add_known(self, str word, int tag, vector[int32_t]& found) except -1:
        cdef uint32_t key = key_of(word, tag)
        cdef int entry
        for entry in range(self.buckets[key >> self.shift], self.buckets[(key >> self.shift) + 1]):
            if self.keys[entry] == key and (<Rule>self.rules[self.known[entry]]).fits(word, 0):
                found.push_back(self.known[entry])
        return 0

    cdef int add_open(self, str word, int tag, vector[int32_t]& found,
                      vector[uint32_t]& made) except -1:
        cdef dict by_ending = self.open_rules.get(tag)
        cdef int length
        cdef Rule rule
        if by_ending is None:
            return 0
        for length in range(min(self.longest_ending, len(word) - 1) + 1):
            for number in by_ending.get(word[len(word) - length:], ()):
                rule = self.rules[number]
                if rule.fits(word, 1):
                    found.push_back(number)
                    made.push_back(key_of(rule.edited(word), tag))
        return 0


cpdef list composed(list words):
    """The words in NFC, as plain strings."""
    return [word if type(word) is str and is_ascii(word) else normalize("NFC", str(word))
            for word in words]


cdef list lower_cased(list forms):
    """A form with no capitals is its own, which spares a copy and keeps its hash."""
    return [form if is_ascii(form) and not has_capitals(form) else form.lower() for form in forms]


cdef bint has_capitals(str ascii) noexcept:
    cdef Py_UCS4 character
    for character in ascii:
        if "A" <= character <= "Z":
            return True
    return False
