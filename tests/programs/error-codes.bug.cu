// Prints the status of each of many invalid calls, and then the last error.
#include <cublas_v2.h>

#include <cstdio>

#define PRINT_STATUS(call) printf("%d", int(call)), printf(" %d\n", int(cudaGetLastError()))

__constant__ float constants[4];
__global__ void store(float* x) { *x = 1; }

int main() {
  float *device, *other, *pinned, *pointer, *host = (float*)calloc(4096, 1), milliseconds, one = 1;
  cudaMalloc(&device, 400), cudaMalloc(&other, 400), cudaMallocHost(&pinned, 400);
  cudaEvent_t start, end, untimed;
  cudaEventCreate(&start), cudaEventCreate(&end), cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaDeviceProp properties;
  cublasHandle_t handle;
  cublasCreate(&handle);
  PRINT_STATUS(cudaMemcpy(device, host, 404, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy(device, host, 4096, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy(host, device, 404, cudaMemcpyDeviceToHost));
  PRINT_STATUS(cudaMemcpy(device, host, 400, cudaMemcpyDeviceToHost));
  PRINT_STATUS(cudaMemcpy(host, device, 400, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy(device, other, 400, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy(device, other, 400, cudaMemcpyDeviceToHost));
  PRINT_STATUS(cudaMemcpy(host, host + 200, 400, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy(host, host + 200, 400, cudaMemcpyDeviceToHost));
  PRINT_STATUS(cudaMemcpy(device, host, 400, cudaMemcpyDeviceToDevice));
  PRINT_STATUS(cudaMemcpy(host, device, 400, cudaMemcpyDeviceToDevice));
  PRINT_STATUS(cudaMemcpy(device, pinned, 400, cudaMemcpyDeviceToHost));
  PRINT_STATUS(cudaMemcpy(pinned, device, 400, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy(device, pinned, 400, cudaMemcpyDeviceToDevice));
  PRINT_STATUS(cudaMemcpy(device, host, 400, (cudaMemcpyKind)9));
  PRINT_STATUS(cudaMemcpy(0, host, 400, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy(0, 0, 0, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy(device, 0, 4, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemset(device, 0, 404));
  PRINT_STATUS(cudaMemset(host, 0, 4));
  PRINT_STATUS(cudaMemset(pinned, 0, 4));
  PRINT_STATUS(cudaMemset(0, 0, 0));
  PRINT_STATUS(cudaMemcpy2D(device, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy2D(device, 16, host, 8, 16, 2, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy2D(device, 8, host, 8, 16, 1, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy2D(device, 200, host, 200, 200, 3, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemset2D(device, 8, 0, 16, 2));
  PRINT_STATUS(cudaMemcpyToSymbol(constants, host, 20));
  PRINT_STATUS(cudaMemcpyToSymbol(constants, host, 8, 12));
  PRINT_STATUS(cudaMemcpyToSymbol((const void*)host, host, 4));
  PRINT_STATUS(cudaMemcpyToSymbol(constants, host, 4, 0, cudaMemcpyDeviceToHost));
  PRINT_STATUS(cudaMemcpy(constants, host, 4, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaFree(0));
  PRINT_STATUS(cudaFree(host));
  PRINT_STATUS(cudaFree(device + 1));
  PRINT_STATUS(cudaFree(pinned));
  PRINT_STATUS(cudaFreeHost(device));
  PRINT_STATUS(cudaFreeHost(host));
  PRINT_STATUS(cudaFreeHost(0));
  PRINT_STATUS(cudaFree(other));
  PRINT_STATUS(cudaFree(other));
  PRINT_STATUS(cudaMemcpy(other, host, 4, cudaMemcpyHostToDevice));
  PRINT_STATUS(cudaMemcpy(host, other, 4, cudaMemcpyDeviceToHost));
  PRINT_STATUS(cudaMalloc(&pointer, 0));
  PRINT_STATUS(cudaMalloc(&pointer, 1ull<<45));
  PRINT_STATUS(cudaMalloc((void**)0, 4));
  PRINT_STATUS(cudaMallocManaged(&pointer, 0));
  PRINT_STATUS(cudaSetDevice(3));
  PRINT_STATUS(cudaGetDeviceProperties(&properties, 3));
  PRINT_STATUS(cudaEventElapsedTime(&milliseconds, start, end));
  PRINT_STATUS(cudaEventQuery(start));
  cudaEventRecord(start), cudaEventRecord(untimed), cudaDeviceSynchronize();
  PRINT_STATUS(cudaEventElapsedTime(&milliseconds, start, untimed));
  PRINT_STATUS(cudaEventRecord(0));
  PRINT_STATUS((store<<<0, 1>>>(device), cudaPeekAtLastError()));
  PRINT_STATUS((store<<<1, 1025>>>(device), cudaPeekAtLastError()));
  PRINT_STATUS((store<<<dim3(1, 65536), 1>>>(device), cudaPeekAtLastError()));
  PRINT_STATUS((store<<<1, dim3(1, 1, 65)>>>(device), cudaPeekAtLastError()));
  PRINT_STATUS((store<<<1, dim3(64, 64)>>>(device), cudaPeekAtLastError()));
  PRINT_STATUS((store<<<1, 1, 49153>>>(device), cudaPeekAtLastError()));
  PRINT_STATUS(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 400000));
  PRINT_STATUS(cublasSscal(0, 1, &one, device, 1));
  PRINT_STATUS(cublasDestroy(0));
  PRINT_STATUS(cublasSetStream(0, 0));
  PRINT_STATUS(cublasSetVector(4, 4, host, 0, device, 1));
  PRINT_STATUS(cublasSetVector(4, 0, host, 1, device, 1));
  PRINT_STATUS(cublasSetVector(-1, 4, host, 1, device, 1));
  PRINT_STATUS(cublasSetVector(0, 4, host, 1, device, 1));
  PRINT_STATUS(cublasSetVector(101, 4, host, 1, device, 1));
  PRINT_STATUS(cublasSetVector(4, 4, device, 1, host, 1));
  PRINT_STATUS(cublasGetVector(4, 4, host, 1, device, 1));
  PRINT_STATUS(cublasSetVector(4, 4, host, 1, host + 9, 1));
  PRINT_STATUS(cublasSetMatrix(4, 2, 4, host, 3, device, 4));
  PRINT_STATUS(cublasSetMatrix(4, 2, 4, host, 4, device, 3));
  PRINT_STATUS(cublasSetMatrix(4, 2, 4, host, 0, device, 4));
  PRINT_STATUS(cublasSetMatrix(-4, 2, 4, host, 4, device, 4));
  PRINT_STATUS(cublasSetMatrix(4, 1, 4, host, 3, device, 3));
  PRINT_STATUS(cublasSetMatrix(40, 20, 4, host, 40, device, 40));
  PRINT_STATUS(cublasSetPointerMode(handle, (cublasPointerMode_t)5));
  PRINT_STATUS(cublasSetMathMode(handle, (cublasMath_t)99));
  PRINT_STATUS(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, device, 3, device, 4, &one, device, 4));
}
