// How a pretrained transformer's weights and activations are rounded and laid out.
//
// Both are rounded a block at a time, so finely that each half of a block is a vector of length
// under 181. A half is the first two of every four numbers, or the last two. By Cauchy-Schwarz the
// product of two halves then fits sixteen bits, so x86 without VNNI needs no wider sums, and no
// checks. The error follows the block's length and not its largest number, so the few huge
// activations of a trained transformer do little harm.
#pragma once

#include <cstdint>

#include "matrix.h"

namespace rcnn {

constexpr int BLOCK_INPUTS = 256;
// Rounding 128 numbers adds at most 5.7 to their length.
constexpr float HALF_LENGTH = 175;

// The weights from one block of inputs to one strip of outputs. A matrix is [strips][blocks] of
// them, with its outputs padded to whole panels.
struct Patch {
    int8_t weights[BLOCK_INPUTS / 4][STRIP][4];
    int16_t half_sums[STRIP][2];  // minus the sum of each half's weights
    float scales[STRIP];
};

// Rounded activations.
struct Blocks {
    int8_t* values;  // [blocks][rows][BLOCK_INPUTS]
    float* steps;    // [blocks][rows]
    int blocks, rows;
};

}  // namespace rcnn
