// Holds each instruction set's kernels against plain loops, and prints a digest of their results.
// It needs no Python, so it also runs on a cross-compiled target under an emulator.

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "kernels.h"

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

void check_multiply(const rcnn::Kernels& kernels, int rows, int inputs) {
    const int outputs = 2 * rcnn::PANEL;
    std::vector<int16_t> x(rows * inputs);
    std::vector<int8_t> packed(outputs * inputs);
    std::vector<int32_t> out(rows * outputs);
    for (auto& value : x) value = between(-32767, 32767);
    for (auto& value : packed) value = between(-128, 127);
    kernels.multiply(x.data(), rows, inputs, packed.data(), outputs, out.data());
    for (int row = 0; row < rows; row++)
        for (int j = 0; j < outputs; j++) {
            int64_t sum = 0;
            for (int k = 0; k < inputs; k++)
                sum += x[row * inputs + k] *
                       packed[j / 16 * 16 * inputs + k / 2 * 32 + j % 16 * 2 + k % 2];
            expect("multiply", out[row * outputs + j], sum, 0);
        }
}

void check_any_size(const rcnn::Kernels& kernels, int size) {
    const Floats x = floats(size, 12), scales = floats(size, 1), bias = floats(size, 1);
    std::vector<int16_t> small(size);
    const double factor = kernels.quantise(x.data(), size, 32767, small.data());
    for (int i = 0; i < size; i++) expect("quantise", small[i] * factor, x[i], 0.51 * factor);

    Floats out(size);
    const std::vector<int32_t> sums(small.begin(), small.end());
    kernels.rescale(sums.data(), 1e-4f, scales.data(), bias.data(), size, out.data());
    for (int i = 0; i < size; i++)
        expect("rescale", out[i], sums[i] * 1e-4 * scales[i] + bias[i], 1e-6);

    out = x;
    kernels.tanh(out.data(), size);
    for (int i = 0; i < size; i++) expect("tanh", out[i], std::tanh(double{x[i]}), 1e-6);

    const Floats gates = floats(4 * size, 20);
    const auto sigmoid = [&](int i) { return 1 / (1 + std::exp(-double{gates[i]})); };
    Floats cell = bias;
    kernels.lstm_cell(gates.data(), size, cell.data(), out.data());
    for (int i = 0; i < size; i++) {
        const double wanted =
            sigmoid(size + i) * bias[i] + sigmoid(i) * std::tanh(double{gates[2 * size + i]});
        expect("lstm_cell", cell[i], wanted, 3e-6);
        expect("lstm_cell", out[i], sigmoid(3 * size + i) * std::tanh(wanted), 3e-6);
    }
}

void check_whole_registers(const rcnn::Kernels& kernels, int size) {
    const int inputs = 7;
    const Floats x = floats(inputs, 1), matrix = floats(inputs * size, 1), start = floats(size, 1);
    Floats out = start;
    kernels.add_product(x.data(), inputs, matrix.data(), size, out.data());
    double dot = 0;
    for (int j = 0; j < size; j++) {
        double wanted = start[j];
        for (int i = 0; i < inputs; i++) wanted += double{x[i]} * matrix[i * size + j];
        expect("add_product", out[j], wanted, 1e-5);
        dot += double{start[j]} * matrix[j];
    }
    expect("dot", kernels.dot(start.data(), matrix.data(), size), dot, 1e-5);
}

int main() {
    for (int index = 0; const rcnn::Kernels* kernels = rcnn::supported(index); index++) {
        generator.seed(0);
        digest = 0;
        for (int rows = 1; rows <= 13; rows++)
            for (int inputs : {2, 34, 512}) check_multiply(*kernels, rows, inputs);
        for (int size = 1; size <= 200; size++) check_any_size(*kernels, size);
        for (int size = rcnn::LANES; size <= 256; size += rcnn::LANES)
            check_whole_registers(*kernels, size);
        std::printf("%s %016llx\n", kernels->name, static_cast<unsigned long long>(digest));
    }
}
