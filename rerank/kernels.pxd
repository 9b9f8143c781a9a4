from libc.stdint cimport int8_t, int16_t, int32_t


cdef extern from "kernels.h" namespace "rcnn" nogil:
    const int LANES
    const int PANEL

    cdef cppclass Kernels:
        const char* name
        float quantise(const float* x, int size, int limit, int16_t* out)
        void multiply(const int16_t* x, int rows, int inputs, const int8_t* weights, int outputs,
                      int32_t* out)
        void rescale(const int32_t* sums, float scale, const float* scales, const float* bias,
                     int size, float* out)
        void lstm_cell(const float* gates, int size, float* cell, float* hidden)
        void add_product(const float* x, int inputs, const float* matrix, int outputs, float* out)
        void tanh(float* x, int size)
        float dot(const float* a, const float* b, int size)

    const Kernels* supported(int index)


cdef const Kernels* active() noexcept nogil
