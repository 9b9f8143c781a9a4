"""The context network's score for a word's choices: how well a class's vector fits the word's.

Only the choices are scored, so the encoder's cost does not grow with the number of classes.
"""

from cython cimport view

from rcnnparse.decoders.choices cimport Choices
from rcnnparse.rerank.kernels cimport LANES, active, prefetch

import numpy as np


def score_choices(
    const float[:, ::view.contiguous] rows not None,  # in: [words or more, row width]
    int start,  # of the output's part in a row
    const float[:, ::1] class_vectors not None,  # in: [classes, part width]
    Choices choices not None,
):
    """The scores [choices], which are 0 for a word that has only one."""
    cdef int width = class_vectors.shape[1], word, i
    if (rows.shape[0] < choices.word_count or class_vectors.shape[0] != choices.class_count
            or width % LANES or not 0 <= start <= rows.shape[1] - width):
        raise ValueError("the choices do not fit the network")
    result = np.zeros(choices._classes.shape[0], np.float32)
    cdef float[::1] scores = result
    with nogil:
        for word in range(choices.word_count):
            i = min(word + 16, choices.word_count - 1)
            if choices._starts[i + 1] - choices._starts[i] > 1:
                prefetch(&rows[i, start], width * sizeof(float))
            if choices._starts[word + 1] - choices._starts[word] > 1:
                for i in range(choices._starts[word], choices._starts[word + 1]):
                    scores[i] = active().dot(
                        &rows[word, start], &class_vectors[choices._classes[i], 0], width)
    return result
