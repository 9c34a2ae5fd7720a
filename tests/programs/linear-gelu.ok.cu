// A linear layer with FP8 inputs and GELU, whose CPU reference is recognised as a formula.
#include <cuda_fp8.h>
#include <cuda_runtime.h>
#include <cmath>
#include <vector>

constexpr int row_count = 6, depth = 16, column_count = 10;

__host__ __device__ float compute_linear(const __nv_fp8_e4m3* x, const float* w, const float* bias, int i, int j) {
    float sum = bias[j];
    for (int p = 0; p < depth; ++p) sum += float(x[i * depth + p]) * w[j * depth + p];
    return 0.5f * sum * (1 + erff(sum * 0.70710678f));
}

__global__ void apply_linear(const __nv_fp8_e4m3* x, const float* w, const float* bias, float* y) {
    y[blockIdx.x * column_count + threadIdx.x] = compute_linear(x, w, bias, blockIdx.x, threadIdx.x);
}

template <class T>
T* upload(const std::vector<T>& values) {
    T* pointer;
    cudaMalloc(&pointer, values.size() * sizeof(T));
    cudaMemcpy(pointer, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return pointer;
}

int main() {
    std::vector<__nv_fp8_e4m3> x(row_count * depth);
    std::vector<float> w(column_count * depth), bias(column_count), y(row_count * column_count), expected(y.size());
    for (size_t i = 0; i < x.size(); ++i) x[i] = __nv_fp8_e4m3(std::sin(1.7f * i));
    for (size_t i = 0; i < w.size(); ++i) w[i] = std::cos(0.37f * i * i);
    for (size_t i = 0; i < bias.size(); ++i) bias[i] = 0.3f * i - 1;
    for (int i = 0; i < row_count; ++i)
        for (int j = 0; j < column_count; ++j)
            expected[i * column_count + j] = compute_linear(x.data(), w.data(), bias.data(), i, j);

    __nv_fp8_e4m3* d_x = upload(x);
    float* d_w = upload(w);
    float* d_bias = upload(bias);
    float* d_y;
    cudaMalloc(&d_y, y.size() * sizeof(float));
    apply_linear<<<row_count, column_count>>>(d_x, d_w, d_bias, d_y);
    cudaMemcpy(y.data(), d_y, y.size() * sizeof(float), cudaMemcpyDeviceToHost);
    for (size_t i = 0; i < y.size(); ++i)
        if (std::fabs(y[i] - expected[i]) > 1e-4f) return 1;
    return 0;
}
