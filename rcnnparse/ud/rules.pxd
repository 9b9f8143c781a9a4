cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libcpp.vector cimport vector


# The ways in which a word can break the rules, as bits.
cpdef enum Fault:
    TAG = 1  # its tag does not go with its relation
    DIRECTION = 2
    SECOND_SUBJECT = 4
    SECOND_OBJECT = 8
    OBLIQUE = 16  # `obl` under a noun that heads no clause
    CHILD = 32  # its head's relation allows no such child
    SPLIT_WORD = 64  # `goeswith` that does not join neighbours into one word
    AUXILIARY = 128  # its lemma is no auxiliary's
    COPULA = 256
    # No fault of the tree: its lemma or features have yet to be fitted to it.
    UNFITTED = 512


# What the rules need to know of a relation class, as bits.
cdef enum Trait:
    RIGHTWARD = 1
    IS_SUBJECT = 2
    IS_OUTER_SUBJECT = 4
    IS_OBJECT = 8
    IS_OBLIQUE = 16
    IS_NOMINAL = 32
    IS_COPULA = 64
    IS_FIXED = 128
    IS_GOESWITH = 256
    IS_ADVERBIAL = 512
    IS_PUNCTUATION = 1024
    IS_DETERMINER = 2048
    FITS_POSSESSIVE = 4096


# What they need to know of a word, as bits. The lowest five hold the number of its ExtPos.
cpdef enum Mark:
    EXTERNAL_TAG = 31
    NEGATIVE = 32
    POSSESSIVE = 64
    TYPO = 128
    MAY_BE_AUXILIARY = 256
    MAY_BE_COPULA = 512
    STANDS_ALONE = 1024  # it cannot be the rest of a split word
    FEATS_ARE_OPEN = 2048  # ExtPos and Typo can still be made to fit
    UPOS_GIVEN = 4096
    XPOS_GIVEN = 8192
    LABEL_GIVEN = 16384


# Sets of universal tags are bits, by the tag's number from 1. Number 0 is any other tag.
cdef struct Class:
    uint32_t traits
    uint32_t tags
    uint32_t fixed_tags  # those of a fixed expression's head, given the best ExtPos
    uint32_t enforced  # faults


cdef struct Word:
    int32_t head, label, upos, marks
    # What `check` finds: the traits of its children, the first of three kinds, and its faults.
    uint32_t below
    int32_t subject, direct_object, fixed
    uint32_t faults


@cython.final
cdef class Rules:
    cdef readonly object grammar, relations
    cdef readonly int unknown
    cdef vector[Class] classes
    cdef vector[uint8_t] may_have  # [classes, classes]: by the head's class, then the child's
    cdef vector[uint32_t] tag_bits  # for each UPOS number
    cdef uint32_t typo_tags
    cdef dict lemma_marks
    # Whether ExtPos stands on the heads of fixed expressions, and whether on those alone.
    cdef bint marks_fixed, marks_only_fixed

    cdef int check(self, vector[Word]& words, int length, const int32_t* heads,
                   const int32_t* labels, const int32_t* tags,
                   const uint16_t* marks) except -1 nogil
    cdef void tell_head(self, Word* words, int index) noexcept nogil
    cdef uint32_t faults_of(self, const Word* words, int index) noexcept nogil
    cdef bint tag_fits(self, const Word* word) noexcept nogil
    cdef bint child_fits(self, const Word* head, const Word* child) noexcept nogil
    cdef bint joins(self, const Word* words, int index) noexcept nogil
