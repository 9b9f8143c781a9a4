// Holds each instruction set's kernels against plain loops, and prints a digest of their results.
// It needs no Python, so it also runs on a cross-compiled target under an emulator.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "kernel_sets.h"

using Floats = std::vector<float>;

std::mt19937 generator;
uint64_t digest;

int between(int low, int high) { return low + static_cast<int>(generator() % (high - low + 1)); }

Floats floats(int size, float range) {
    Floats values(size);
    for (float& value : values) value = between(-10000, 10000) * range / 10000;
    return values;
}

void expect(const char* kernel, double found, double wanted, double tolerance) {
    if (!(std::abs(found - wanted) <= tolerance)) {
        std::printf("%s gave %.9g, not %.9g\n", kernel, found, wanted);
        std::exit(1);
    }
    uint64_t bits;
    std::memcpy(&bits, &found, 8);
    digest = (digest ^ bits ^ bits >> 32) * 0x100000001B3;
}

// Sums of sixteen bits are safe for `small` weights, and for no `uniform` or `extreme` ones. Those
// `within` and `beyond` lie just either side of the bound, and meet the largest activations.
enum Kind { small, uniform, extreme, within, beyond };

void check_multiply(const rcnn::Kernels& kernels, int rows, int inputs, int outputs, Kind kind) {
    using rcnn::LEVELS;
    std::vector<int8_t> weights(outputs * inputs);
    for (int j = 0; j < outputs; j++)
        for (int k = 0; k < inputs; k++)
            weights[j * inputs + k] =
                kind == small     ? between(-15, 15)
                : kind == uniform ? between(-128, 127)
                : kind == extreme ? (j % 2 ? 127 : -128)
                                  : (j % 2 ? 1 : -1) * (16 - (kind == within && k % 64 % 34 == 0));
    const Floats scales = floats(outputs, 1);
    rcnn::Matrix matrix;
    matrix.pack(weights.data(), scales.data(), outputs, inputs);
    const int stride = matrix.stride;
    if (inputs >= rcnn::SLICE)
        expect("has_short_sums", matrix.has_short_sums, kind == small || kind == within, 0);

    // Whole numbers are rounded to themselves if the largest is LEVELS.
    Floats x(rows * inputs);
    std::vector<int8_t> rounded(rows * matrix.inputs);
    for (int row = 0; row < rows; row++) {
        const int sign = row % 2 ? -1 : 1;
        for (int k = 0; k < inputs; k++)
            x[row * inputs + k] =
                kind > uniform || k == 0 ? sign * LEVELS : between(-LEVELS, LEVELS);
        int8_t* out = &rounded[row * matrix.inputs];
        expect("quantise", kernels.quantise(&x[row * inputs], inputs, out), 1, 0);
    }
    const Floats steps = floats(rows, 1), bias = floats(stride, 1), base = floats(rows * stride, 9);
    Floats with_bias(rows * stride), in_place = base;
    kernels.multiply(&matrix, rounded.data(), steps.data(), rows, bias.data(), 0, with_bias.data());
    kernels.multiply(&matrix, rounded.data(), steps.data(), rows, in_place.data(), stride,
                     in_place.data());
    for (int row = 0; row < rows; row++)
        for (int j = 0; j < outputs; j++) {
            int32_t sum = 0;
            for (int k = 0; k < inputs; k++)
                sum += int(x[row * inputs + k]) * weights[j * inputs + k];
            const float product = sum * steps[row] * scales[j];
            expect("multiply", with_bias[row * stride + j], product + bias[j], 0);
            expect("multiply", in_place[row * stride + j], product + base[row * stride + j], 0);
        }
}

void check_any_size(const rcnn::Kernels& kernels, int size) {
    const Floats x = floats(size, 12), start = floats(size, 1);
    std::vector<int8_t> bytes(2 * rcnn::rounded_up(size, rcnn::SLICE));
    float largest = 0;
    for (float value : x) largest = std::max(largest, std::abs(value));
    const float step = kernels.quantise(x.data(), size, bytes.data());
    expect("quantise", step, largest / rcnn::LEVELS, 0);
    Floats out = x;
    kernels.keep_remainder(bytes.data(), step, size, out.data());
    for (int i = 0; i < size; i++) expect("keep_remainder", out[i], 0, 0.501 * step);

    for (auto& value : bytes) value = between(-128, 127);
    out = start;
    kernels.add_scaled(bytes.data(), 0.3f, size, out.data());
    for (int i = 0; i < size; i++) expect("add_scaled", out[i], start[i] + 0.3f * bytes[i], 0);

    out = x;
    kernels.leaky_relu(out.data(), size, 0.1f);
    for (int i = 0; i < size; i++) expect("leaky_relu", out[i], x[i] < 0 ? 0.1f * x[i] : x[i], 0);

    out = x;
    kernels.tanh(out.data(), size);
    for (int i = 0; i < size; i++) expect("tanh", out[i], std::tanh(double{x[i]}), 1e-6);

    Floats powers = floats(size, 87);
    powers[0] = size % 2 ? -INFINITY : -88;
    out = powers;
    kernels.exp(out.data(), size);
    for (int i = 0; i < size; i++) {
        const double wanted = i ? std::exp(double{powers[i]}) : 0;
        expect("exp", out[i], wanted, 1e-6 * wanted);
    }

    const Floats gates = floats(4 * size, size % 2 ? 20 : 3);
    const auto sigmoid = [&](int i) { return 1 / (1 + std::exp(-double{gates[i]})); };
    Floats cell = start, total = x;
    kernels.lstm_cell(gates.data(), size, cell.data(), out.data(), total.data());
    for (int i = 0; i < size; i++) {
        const double wanted =
            sigmoid(size + i) * start[i] + sigmoid(i) * std::tanh(double{gates[2 * size + i]});
        expect("lstm_cell", cell[i], wanted, 1.6e-3);
        expect("lstm_cell", out[i], sigmoid(3 * size + i) * std::tanh(double{cell[i]}), 1.2e-3);
        expect("lstm_cell", total[i], x[i] + out[i], 0);
    }
}

void check_whole_registers(const rcnn::Kernels& kernels, int size) {
    const int inputs = 7, rows = 3;
    const Floats x = floats(rows * inputs, 1), matrix = floats(inputs * size, 1);
    const Floats start = floats(rows * size, 1);
    Floats out = start;
    kernels.add_product(x.data(), rows, inputs, matrix.data(), size, out.data());
    for (int at = 0; at < rows * size; at++) {
        double wanted = start[at];
        for (int i = 0; i < inputs; i++)
            wanted += double{x[at / size * inputs + i]} * matrix[i * size + at % size];
        expect("add_product", out[at], wanted, 1e-5);
    }
    double dot = 0;
    for (int j = 0; j < size; j++) dot += double{start[j]} * matrix[j];
    expect("dot", kernels.dot(start.data(), matrix.data(), size), dot, 1e-5);
    kernels.dots(start.data(), size, matrix.data(), size, inputs, out.data());
    for (int i = 0; i < inputs; i++)
        expect("dots", out[i], kernels.dot(start.data(), &matrix[i * size], size), 0);
}

// With `aligned`, each row is a multiple of one output's weights, which makes the largest sums.
void check_blocks(const rcnn::Kernels& kernels, int rows, int blocks, int outputs, bool aligned) {
    using rcnn::BLOCK_INPUTS, rcnn::STRIP;
    const int inputs = blocks * BLOCK_INPUTS, stride = outputs + 16;
    Floats weights = floats(outputs * inputs, 1), x = floats(rows * inputs, 3);
    Floats factors = floats(inputs, 0.2f), inverses(inputs);
    for (int k = 0; k < inputs; k++) inverses[k] = 1 / (factors[k] = aligned ? 1 : 1 + factors[k]);
    for (int row = 0; row < rows; row++)
        if (aligned)
            for (int k = 0; k < inputs; k++)
                x[row * inputs + k] = weights[row * inputs + k] * (row % 3 - 1);
        else
            x[row * inputs + row] = 40;
    std::vector<rcnn::Patch> patches(outputs / STRIP * blocks);
    std::vector<int8_t> values(rows * inputs);
    Floats steps(rows * blocks), out(rows * stride);
    for (int block = 0; block < blocks; block++) {
        const int first = block * BLOCK_INPUTS;
        for (int j = 0; j < outputs; j++)
            kernels.pack_block(&weights[j * inputs + first], &inverses[first], j % STRIP,
                               &patches[j / STRIP * blocks + block]);
        for (int row = 0, at = block * rows; row < rows; row++, at++)
            steps[at] = kernels.round_block(&x[row * inputs + first], &factors[first],
                                            &values[at * BLOCK_INPUTS]);
    }
    const rcnn::Blocks rounded = {values.data(), steps.data(), blocks, rows};
    const Floats bias = floats(outputs, 1);
    kernels.multiply_blocks(patches.data(), outputs, &rounded, bias.data(), out.data(), stride);
    for (int row = 0; row < rows; row++)
        for (int j = 0; j < outputs; j++) {
            double sum = bias[j], squares = 0;
            for (int k = 0; k < inputs; k++) {
                sum += double{x[row * inputs + k]} * weights[j * inputs + k];
                squares += double{x[row * inputs + k]} * x[row * inputs + k];
            }
            expect("multiply_blocks", out[row * stride + j], sum, 0.09 * std::sqrt(squares));
        }
}

void check_layer_parts(const rcnn::Kernels& kernels, int size) {
    const Floats x = floats(size, 12), gains = floats(size, 2), base = floats(size, 1);
    Floats out = x;
    kernels.gelu(out.data(), size - 1);
    for (int i = 0; i < size - 1; i++)
        expect("gelu", out[i], x[i] * std::erfc(-x[i] / std::sqrt(2.)) / 2, 3e-4);

    out = base;
    kernels.add(x.data(), 0.3f, size, out.data());
    for (int i = 0; i < size; i++) expect("add", out[i], base[i] + 0.3f * x[i], 0);

    double mean = 0, variance = 0.01;
    for (float value : x) mean += double{value} / size;
    for (float value : x) variance += (value - mean) * (value - mean) / size;
    kernels.normalise(x.data(), size, 0.01f, gains.data(), base.data(), out.data());
    for (int i = 0; i < size; i++)
        expect("normalise", out[i], (x[i] - mean) / std::sqrt(variance) * gains[i] + base[i], 1e-5);
}

void check_attention(const rcnn::Kernels& kernels, int length, int size, float range) {
    const int stride = 3 * size;
    const Floats x = floats(length * stride, range);
    Floats scratch((size + length) * rcnn::LANES), out(length * size);
    kernels.attend(&x[0], &x[size], &x[2 * size], stride, length, size, &scratch[0], &out[0], size);
    for (int query = 0; query < length; query++) {
        std::vector<double> sums(size);
        double total = 0;
        for (int key = 0; key < length; key++) {
            double score = 0;
            for (int i = 0; i < size; i++)
                score += x[query * stride + i] * x[key * stride + size + i];
            const double share = std::exp(score / std::sqrt(size));
            total += share;
            for (int i = 0; i < size; i++) sums[i] += share * x[key * stride + 2 * size + i];
        }
        for (int i = 0; i < size; i++)
            expect("attend", out[query * size + i], sums[i] / total, 1e-4 * range);
    }
}

int main() {
    for (const rcnn::Kernels* kernels : rcnn::supported()) {
        generator.seed(0);
        digest = 0;
        for (int rows = 1; rows <= 13; rows++)
            for (int inputs : {3, 70, 128})
                for (int outputs : {1, 150})
                    for (Kind kind : {small, uniform, extreme, within, beyond})
                        check_multiply(*kernels, rows, inputs, outputs, kind);
        for (int size = 1; size <= 200; size++) check_any_size(*kernels, size);
        for (int size = rcnn::LANES; size <= 256; size += rcnn::LANES) {
            check_whole_registers(*kernels, size);
            check_layer_parts(*kernels, size);
        }
        for (int rows = 1; rows <= 13; rows++)
            for (bool aligned : {false, true})
                check_blocks(*kernels, rows, 1 + rows % 3, 64 * (1 + rows % 2), aligned);
        for (int length : {1, 2, 7, 16, 35})
            for (float range : {2, 12}) check_attention(*kernels, length, 32, range);
        std::printf("%s %016llx\n", kernels->name, static_cast<unsigned long long>(digest));
    }
}
