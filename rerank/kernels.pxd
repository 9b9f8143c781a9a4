from libc.stdint cimport int8_t


# The headers say what each of these does.
cdef extern from "matrix.h" namespace "rcnn" nogil:
    int rounded_up(int size, int unit)

    cdef cppclass Matrix:
        int inputs, stride
        bint has_short_sums
        void pack(const int8_t* values, const float* factors, int count, int width) except +


cdef extern from "blocks.h" namespace "rcnn" nogil:
    const int BLOCK_INPUTS, STRIP, PANEL

    cdef struct Patch:
        pass

    cdef struct Blocks:
        int8_t* values
        float* steps
        int blocks, rows


cdef extern from "kernels.h" namespace "rcnn" nogil:
    const int LANES

    cdef cppclass Kernels:
        const char* name
        float quantise(const float* x, int size, int8_t* out)
        void keep_remainder(const int8_t* rounded, float step, int size, float* x)
        void multiply(const Matrix* matrix, const int8_t* x, const float* steps, int rows,
                      const float* base, int base_stride, float* out)
        void lstm_cell(const float* gates, int size, float* cell, float* hidden, float* total)
        void add_scaled(const int8_t* x, float scale, int size, float* out)
        void leaky_relu(float* x, int size, float slope)
        void add_product(const float* x, int rows, int inputs, const float* matrix, int outputs,
                         float* out)
        float dot(const float* a, const float* b, int size)
        void tanh(float* x, int size)
        void exp(float* x, int size)
        void dots(const float* x, int size, const float* rows, size_t stride, int count, float* out)
        float round_block(const float* x, const float* factors, int8_t* out)
        void pack_block(const float* x, const float* factors, int lane, Patch* patch)
        void multiply_blocks(const Patch* patches, int outputs, const Blocks* x, const float* bias,
                             float* out, int stride)
        void gelu(float* x, int size)
        void normalise(const float* x, int size, float epsilon, const float* gains,
                       const float* base, float* out)
        void add(const float* x, float factor, int size, float* out)
        void attend(const float* queries, const float* keys, const float* values, int stride,
                    int length, int size, float* scratch, float* out, int out_stride)

    void prefetch(const void* start, size_t bytes)


cdef const Kernels* active() noexcept nogil
