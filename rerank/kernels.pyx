"""Chooses the instruction set, and lays arrays out as the kernels want them."""

from libcpp.vector cimport vector

import math

import numpy as np


ctypedef const Kernels* KernelSet

cdef extern from "kernel_sets.h" namespace "rcnn":
    vector[KernelSet] supported()


cdef const Kernels* chosen


cdef const Kernels* active() noexcept nogil:
    return chosen


def instruction_sets():
    """Those that this processor runs, slowest first."""
    cdef vector[KernelSet] sets = supported()
    return [sets[index].name.decode() for index in range(sets.size())]


def instruction_set():
    """The one in use."""
    return chosen.name.decode()


def use_instruction_set(name):
    """For tests and benchmarks: the fastest is in use from the start."""
    global chosen
    chosen = supported()[instruction_sets().index(name)]


def aligned(shape, dtype, allocate=np.zeros):
    """An array that starts on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = allocate(size + 64, np.uint8)
    cdef unsigned char[::1] data = raw
    skip = -<size_t>&data[0] % 64
    return raw[skip:skip + size].view(dtype).reshape(shape)


def padded(array, unit=None):
    """A float32 copy with rows filled with zeros to whole units, by default SIMD registers."""
    width = array.shape[array.ndim - 1]
    spare = -width % (unit or LANES)
    result = aligned((*array.shape[:array.ndim - 1], width + spare), np.float32)
    result[..., :width] = array
    return result


def require_shape(name, array, *shape):
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, expected {shape}")
    return array


use_instruction_set(instruction_sets().pop())
