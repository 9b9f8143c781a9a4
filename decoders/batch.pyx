"""Sentences as flat arrays, checked once so that the loops over them need not be."""

import numpy as np


cdef class Batch:
    def __init__(self, words, tags, offsets, required=None, vectors=None):
        self._words = self.words = words
        self._tags = self.tags = tags
        self._offsets = self.offsets = offsets
        self.vectors = vectors
        self.size = self._offsets.shape[0] - 1
        self.word_count = self._words.shape[0]
        if self._words.shape[1] != COLUMNS or tags.shape != (self.word_count, 2):
            raise ValueError("words and tags have the wrong shapes")
        if vectors is not None and len(vectors) != self.word_count:
            raise ValueError("there must be one vector per word")
        if self.size < 0 or self._offsets[0] != 0 or self._offsets[self.size] != self.word_count:
            raise ValueError("offsets do not cover the words")
        cdef int sentence
        for sentence in range(self.size):
            if self._offsets[sentence + 1] <= self._offsets[sentence]:
                raise ValueError("a sentence is empty")
        if required is None:
            required = np.full(self.word_count, FREE, np.int32)
        self._required = self.required = required
        self.check_heads(self._required, FREE)

    cdef check_heads(self, const int32_t[::1] heads, int lowest):
        if heads.shape[0] != self.word_count:
            raise ValueError("there must be one head per word")
        cdef int sentence, word
        for sentence in range(self.size):
            for word in range(self._offsets[sentence], self._offsets[sentence + 1]):
                if not lowest <= heads[word] <= self.length(sentence):
                    raise ValueError("a head lies outside its sentence")

    def check_tags(self, int upos_count, int xpos_count):
        """Refuse tag numbers that would index past a model's tables."""
        cdef int word
        for word in range(self.word_count):
            if not (0 <= self._tags[word, 0] <= upos_count
                    and 0 <= self._tags[word, 1] <= xpos_count):
                raise ValueError("a tag lies outside the model's inventory")

    @property
    def lengths(self):
        return self.offsets[1:] - self.offsets[:self.size]

    def with_tags(self, tags):
        return Batch(self.words, tags, self.offsets, self.required, self.vectors)

    def with_words(self, words):
        return Batch(words, self.tags, self.offsets, self.required, self.vectors)

    def with_vectors(self, vectors):
        return Batch(self.words, self.tags, self.offsets, self.required, vectors)

    def rows_of(self, sentences):
        """The row numbers of these sentences' words, in order."""
        starts = self.offsets[sentences]
        lengths = self.offsets[1:][sentences] - starts
        ends = np.cumsum(lengths)
        return np.repeat(starts - (ends - lengths), lengths) + np.arange(lengths.sum())

    def select(self, sentences):
        rows = self.rows_of(sentences)
        offsets = np.concatenate([[0], np.cumsum(self.lengths[sentences])]).astype(np.int32)
        vectors = None if self.vectors is None else self.vectors[rows]
        return Batch(self.words[rows], self.tags[rows], offsets, self.required[rows], vectors)
