from libc.stdint cimport int32_t, uint64_t

from rcnnparse.morphology.hashes cimport Keys, Span


cdef struct Recent:
    uint64_t state  # of the form's hash
    Span rows


cdef class Dictionary:
    cdef readonly list rules  # each as the fields of a `lemmas.Rule`
    cdef readonly list analyses  # each a UPOS, and the FEATS cells that a form may have with it
    cdef Keys forms  # whole forms, and endings with their inflection class as the tag
    cdef const int32_t[::1] reading_lists  # [forms]: forms with the same readings share one
    cdef Keys stems
    cdef const int32_t[::1] stem_classes  # [stems], from 1
    cdef const int32_t[::1] starts  # [lists + 1]: of each one's readings
    cdef const int32_t[:, ::1] readings  # [readings, 3]: a UPOS, one of `rules`, one of `analyses`
    cdef Recent[16384] recent  # Tags, features and lemmas each ask, and most words are common.

    cdef Span look_up(self, str lowered) noexcept
    cdef Span search(self, str lowered) noexcept
