"""Finds the words of a tagged, labelled tree that break a grammar's rules."""

cimport cython

from rcnnparse.decoders.batch cimport Batch

from functools import lru_cache

import numpy as np

from rcnnparse.ud import guidelines

cdef dict RELATIONS_WITH = {
    RIGHTWARD: guidelines.RIGHTWARD,
    IS_OBJECT: {"obj"},
    IS_OBLIQUE: {"obl"},
    IS_NOMINAL: guidelines.NOMINAL,
    IS_COPULA: {"cop"},
    IS_FIXED: {"fixed"},
    IS_GOESWITH: {"goeswith"},
    IS_ADVERBIAL: {"advmod"},
    IS_PUNCTUATION: {"punct"},
    IS_DETERMINER: {"det"},
    FITS_POSSESSIVE: guidelines.UNDER_POSSESSIVE,
}
cdef dict TAG_NUMBERS = {tag: number for number, tag in enumerate(guidelines.TAGS, 1)}
cdef uint32_t OTHER_TAG = 1  # one that is missing or not UD's, which goes with any relation
cdef uint32_t AUX_TAG = bits_of(["AUX"]), NOMINAL_TAGS = bits_of(guidelines.NOMINAL_TAGS)
cdef uint32_t PROPN_TAG = bits_of(["PROPN"]), NEGATING_TAGS = bits_of(["ADV", "PART"])


cdef uint32_t bits_of(tags):
    return sum([1 << TAG_NUMBERS[tag] for tag in tags if tag in TAG_NUMBERS])


cdef Class class_of(label, grammar):
    relation = guidelines.relation_of(label)
    traits = sum([trait for trait, relations in RELATIONS_WITH.items() if relation in relations])
    if relation in guidelines.SUBJECTS:
        traits |= IS_OUTER_SUBJECT if label.endswith(":outer") else IS_SUBJECT
    cdef uint32_t tags = bits_of(guidelines.tags_of(relation)) | OTHER_TAG
    rescued = [tag for tag in grammar.external_tags if grammar.external_tags_of(tag, relation)]
    enforced = [fault for fault in Fault if grammar.enforces(fault.name.lower(), relation)]
    return Class(traits, tags, tags & ~PROPN_TAG | bits_of(rescued), sum(enforced))


@lru_cache(maxsize=8192)
def _feature_marks(feats):
    return (TAG_NUMBERS.get(guidelines.external_tag(feats), 0)
            | <int>NEGATIVE * ("Polarity=Neg" in feats)
            | <int>POSSESSIVE * ("Poss=Yes" in feats)
            | <int>TYPO * ("Typo=Yes" in feats))


@cython.final
cdef class Rules:
    """A grammar and UD's universal rules, as tables over one model's relation classes and tags.

    `relations` has one class more than the model: `unknown`, for a label that it lacks.
    """

    def __init__(self, labels, upos, grammar):
        self.grammar, self.unknown = grammar, len(labels)
        relations = [*map(guidelines.relation_of, labels), ""]
        self.relations = np.array(relations, object)
        self.classes = [class_of(label, grammar) for label in (*labels, "")]
        refused = {head: guidelines.refused_children(head) for head in set(relations)}
        self.may_have = [child not in refused[head] for head in relations for child in relations]
        self.tag_bits = [bits_of([tag]) or OTHER_TAG for tag in ("_", *upos)]
        self.typo_tags = bits_of(grammar.typo_tags)
        self.marks_fixed = bool(grammar.external_tags)
        self.marks_only_fixed = not grammar.loose_external_tags
        self.lemma_marks = {  # the empty lemma stands for all that are not listed
            lemma: <int>MAY_BE_AUXILIARY * (lemma in grammar.auxiliary_words)
            | <int>MAY_BE_COPULA * (lemma in grammar.copula_words)
            for lemma in ("", "_", *grammar.auxiliaries, *grammar.copulas)
        }

    def marks(self, lemmas, feats):
        """What each word's lemma and features tell the rules, as [words]."""
        if len(feats) != len(lemmas):
            raise ValueError("the columns differ in length")
        result = np.empty(len(lemmas), np.uint16)
        cdef uint16_t[::1] marks = result
        cdef dict by_feats = {}
        cdef Py_ssize_t i
        other = self.lemma_marks[""]
        for i in range(marks.shape[0]):
            if (mark := by_feats.get(feats[i])) is None:
                mark = by_feats[feats[i]] = _feature_marks(feats[i])
            marks[i] = <int>mark | <int>self.lemma_marks.get(lemmas[i], other)
        return result

    def faults(
        self,
        Batch batch not None,
        const int32_t[::1] heads not None,  # in: [words]; arcs may cross
        const int32_t[::1] labels not None,  # in: [words]
        const uint16_t[::1] marks not None,  # in: [words]
    ):
        """Each word's faults, as [words]."""
        if not batch.word_count == heads.shape[0] == labels.shape[0] == marks.shape[0]:
            raise ValueError("the heads, labels and marks do not fit the batch")
        result = np.empty(batch.word_count, np.uint16)
        cdef uint16_t[::1] faults = result
        cdef vector[Word] words
        cdef int sentence, at, length, word
        with nogil:
            for sentence in range(batch.size):
                at, length = batch._offsets[sentence], batch.length(sentence)
                self.check(words, length, &heads[at], &labels[at], &batch._tags[at, 0], &marks[at])
                for word in range(length):
                    faults[at + word] = words[word + 1].faults
        return result

    cdef int check(self, vector[Word]& words, int length, const int32_t* heads,
                   const int32_t* labels, const int32_t* tags,
                   const uint16_t* marks) except -1 nogil:
        """`words` gets [length + 1], the root first, with their faults. `tags` is [length, 2]."""
        cdef int i
        words.resize(length + 1)
        for i in range(length):
            if not (0 <= heads[i] <= length and 0 <= labels[i] < <int>self.classes.size()
                    and 0 <= tags[2 * i] < <int>self.tag_bits.size()):
                with gil:
                    raise ValueError("a head, a label or a tag is out of range")
            words[i + 1] = Word(heads[i], labels[i], tags[2 * i], marks[i], 0, 0, 0, 0, 0)
        for i in range(length, 0, -1):
            self.tell_head(words.data(), i)
        for i in range(1, length + 1):
            words[i].faults = self.faults_of(words.data(), i)
        return 0

    cdef void tell_head(self, Word* words, int index) noexcept nogil:
        """Adds a word to what its head knows of its children, which come from right to left."""
        cdef Word* head = &words[words[index].head]
        cdef uint32_t traits = self.classes[words[index].label].traits
        head.below |= traits
        if traits & IS_SUBJECT:
            head.subject = index
        elif traits & IS_OBJECT:
            head.direct_object = index
        elif traits & IS_FIXED:
            head.fixed = index

    cdef uint32_t faults_of(self, const Word* words, int index) noexcept nogil:
        cdef const Word* word = &words[index]
        cdef const Word* head = &words[word.head]
        cdef uint32_t traits = self.classes[word.label].traits, faults = 0
        cdef bint heads_fixed = word.below & IS_FIXED, is_external = word.marks & EXTERNAL_TAG
        if not self.tag_fits(word):
            faults |= TAG
        if self.tag_bits[word.upos] & AUX_TAG and not word.marks & MAY_BE_AUXILIARY:
            faults |= AUXILIARY
        if traits & IS_COPULA and not word.marks & MAY_BE_COPULA:
            faults |= COPULA
        if traits & IS_GOESWITH or (
                heads_fixed != is_external
                and (self.marks_fixed if heads_fixed else self.marks_only_fixed)):
            faults |= UNFITTED
        if word.head == 0:
            return faults & self.classes[word.label].enforced
        if traits & RIGHTWARD and word.head > index:
            faults |= DIRECTION
        if traits & IS_SUBJECT and head.subject != index:
            faults |= SECOND_SUBJECT
        if traits & IS_OBJECT and head.direct_object != index:
            faults |= SECOND_OBJECT
        if (traits & IS_OBLIQUE and self.tag_bits[head.upos] & NOMINAL_TAGS
                and self.classes[head.label].traits & IS_NOMINAL
                and not head.below & (<int>IS_COPULA | <int>IS_SUBJECT | <int>IS_OUTER_SUBJECT)):
            faults |= OBLIQUE
        if traits & IS_GOESWITH and not self.joins(words, index):
            faults |= SPLIT_WORD
        faults &= self.classes[word.label].enforced
        if not self.child_fits(head, word):  # a rule of the head's relation
            faults |= CHILD & self.classes[head.label].enforced
        return faults

    cdef bint tag_fits(self, const Word* word) noexcept nogil:
        cdef const Class* kind = &self.classes[word.label]
        cdef uint32_t tag = self.tag_bits[word.upos], allowed = kind.tags
        if word.marks & FEATS_ARE_OPEN:
            if word.below & IS_FIXED:
                allowed = kind.fixed_tags
        else:
            if word.marks & EXTERNAL_TAG:
                tag = 1u << (word.marks & EXTERNAL_TAG)
            if word.below & IS_FIXED:
                allowed &= ~PROPN_TAG
        # The first part of a split adverb may be anything, as in "how ever".
        return tag & allowed or (kind.traits & IS_ADVERBIAL and word.below & IS_GOESWITH)

    cdef bint child_fits(self, const Word* head, const Word* child) noexcept nogil:
        if self.may_have[head.label * self.classes.size() + child.label]:
            return True
        cdef uint32_t above = self.classes[head.label].traits
        cdef uint32_t traits = self.classes[child.label].traits
        if traits & IS_ADVERBIAL and child.marks & NEGATIVE:
            return self.tag_bits[child.upos] & NEGATING_TAGS and not above & IS_PUNCTUATION
        return above & IS_DETERMINER and head.marks & POSSESSIVE and traits & FITS_POSSESSIVE

    cdef bint joins(self, const Word* words, int index) noexcept nogil:
        cdef const Word* before = &words[index - 1]
        cdef int first = words[index].head
        cdef bint follows = first == index - 1 or (
            first < index and before.head == first
            and self.classes[before.label].traits & IS_GOESWITH)
        cdef bint shows_typo = not self.typo_tags or (
            self.tag_bits[words[first].upos] & self.typo_tags
            if words[first].marks & FEATS_ARE_OPEN else words[first].marks & TYPO)
        return follows and shows_typo and not words[index].marks & STANDS_ALONE
