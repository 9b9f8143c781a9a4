"""The context network's pick among a word's choices: the class whose vector fits the word's best.

So the encoder's cost does not grow with the number of classes.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from rcnnparse.decoders.choices cimport Choices
from rcnnparse.rerank.kernels cimport LANES, active

import numpy as np


def best_choices(
    const float[:, ::1] rows not None,  # in: [words or more, row width]
    int start,  # of the output's part in a row
    const float[:, ::1] class_vectors not None,  # in: [classes, part width]
    Choices choices not None,
):
    """Each word's class, as [words]."""
    cdef int width = class_vectors.shape[1], word, i, best, choice
    cdef float score, best_score
    if (rows.shape[0] < choices.word_count or class_vectors.shape[0] != choices.class_count
            or width % LANES or not 0 <= start <= rows.shape[1] - width):
        raise ValueError("the choices do not fit the network")
    result = np.empty(choices.word_count, np.int32)
    cdef int32_t[::1] chosen = result
    with nogil:
        for word in range(choices.word_count):
            best, best_score = choices._classes[choices._starts[word]], -INFINITY
            if choices._starts[word + 1] - choices._starts[word] > 1:
                for i in range(choices._starts[word], choices._starts[word + 1]):
                    choice = choices._classes[i]
                    score = active().dot(&rows[word, start], &class_vectors[choice, 0], width)
                    if score > best_score:
                        best, best_score = choice, score
            chosen[word] = best
    return result
