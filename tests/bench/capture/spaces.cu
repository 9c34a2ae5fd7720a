// Correct calls on every kind of memory, and from a thread that has not used CUDA. None may produce a finding.
#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstdio>
#include <thread>
#include <vector>

constexpr int n = 64, bytes = n * n * sizeof(float);
__device__ float symbol[n * n];

int main() {
  const std::vector<float> ones(n * n, 1);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  float *allocated, *managed, *pinned, *pooled, *global, *viaLibrary, *result, *beta;
  cudaMalloc(&allocated, bytes);
  cudaMalloc(&viaLibrary, bytes);
  cudaMallocManaged(&managed, bytes);
  cudaMallocHost(&pinned, bytes);
  cudaMallocHost(&beta, sizeof(float));
  cudaMallocAsync(&pooled, bytes, stream);
  cudaGetSymbolAddress(reinterpret_cast<void**>(&global), symbol);
  for (float* matrix : {allocated, managed, pinned, pooled, global})
    cudaMemcpyAsync(matrix, ones.data(), bytes, cudaMemcpyDefault, stream);
  cublasSetMatrix(n, n, sizeof(float), ones.data(), n, viaLibrary, n);
  cudaMalloc(&result, bytes);
  cudaMemset(result, 0, bytes);
  cudaDeviceSynchronize();

  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSetStream(handle, stream);
  const float one = 1;
  *beta = 1;
  const auto accumulateProduct = [&](const float* matrix) {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, matrix, n, allocated, n, beta, result, n);
  };
  for (float* matrix : {allocated, managed, pinned, pooled, global, viaLibrary}) accumulateProduct(matrix);
  std::thread(accumulateProduct, allocated).join();

  // Another stream's capture must survive a recorded call.
  cudaStream_t otherStream;
  cudaStreamCreateWithFlags(&otherStream, cudaStreamNonBlocking);
  cudaStreamBeginCapture(otherStream, cudaStreamCaptureModeGlobal);
  accumulateProduct(allocated);
  cudaGraph_t graph;
  const int captureStatus = cudaStreamEndCapture(otherStream, &graph);
  cudaMemcpyAsync(pinned, result, bytes, cudaMemcpyDefault, stream);
  const int status = cudaDeviceSynchronize();
  std::printf("%g %d %d\n", pinned[0], captureStatus, status);
}
