// The CUDA runtime's C++ overloads, and what a <<<...>>> launch calls.
#pragma once

#include <blascope/vector_types.h>

extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes = 0, void* stream = 0);
__BLASCOPE_API cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                            size_t sharedBytes = 0, cudaStream_t stream = 0) {
  return blascopeLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, arguments, sharedBytes, stream);
}

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t size) {
  const cudaError_t error = cudaMalloc((void**)pointer, size);
  return error ? error : blascopeSetElementType((const void*)pointer, __PRETTY_FUNCTION__);
}
template <class T>
cudaError_t cudaMallocAsync(T** pointer, size_t size, cudaStream_t stream) {
  return cudaMallocAsync((void**)pointer, size, stream);
}
template <class T>
cudaError_t cudaMallocManaged(T** pointer, size_t size, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void**)pointer, size, flags);
}
template <class T>
cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch((void**)pointer, pitch, width, height);
}
template <class T>
cudaError_t cudaMallocHost(T** pointer, size_t size, unsigned flags = 0) { return cudaMallocHost((void**)pointer, size); }
template <class T>
cudaError_t cudaHostAlloc(T** pointer, size_t size, unsigned flags) { return cudaHostAlloc((void**)pointer, size, flags); }
template <class T>
cudaError_t cudaHostGetDevicePointer(T** pointer, void* host, unsigned flags) {
  return cudaHostGetDevicePointer((void**)pointer, host, flags);
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* source, size_t size, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void*)&symbol, source, size, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* source, size_t size, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
  return cudaMemcpyToSymbolAsync((const void*)&symbol, source, size, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* target, const T& symbol, size_t size, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(target, (const void*)&symbol, size, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* target, const T& symbol, size_t size, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
  return cudaMemcpyFromSymbolAsync(target, (const void*)&symbol, size, offset, kind, stream);
}
template <class T>
cudaError_t cudaGetSymbolAddress(void** pointer, const T& symbol) {
  return cudaGetSymbolAddress(pointer, (const void*)&symbol);
}
template <class T>
cudaError_t cudaGetSymbolSize(size_t* size, const T& symbol) { return cudaGetSymbolSize(size, (const void*)&symbol); }

template <class T>
cudaError_t cudaLaunchKernel(T* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes = 0,
                             cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void*)kernel, grid, block, arguments, sharedBytes, stream);
}
template <class T>
cudaError_t cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
template <class T>
cudaError_t cudaFuncSetCacheConfig(T* kernel, cudaFuncCache preference) { return cudaSuccess; }
template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* minGridSize, int* blockSize, T kernel, size_t sharedBytes = 0,
                                               int maxBlockSize = 0) {
  *blockSize = maxBlockSize > 0 ? maxBlockSize : 1024;
  return cudaDeviceGetAttribute(minGridSize, cudaDevAttrMultiProcessorCount, 0);
}
template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blockCount, T kernel, int blockSize, size_t sharedBytes) {
  *blockCount = blockSize > 64 ? 2048 / blockSize : 32;
  return cudaSuccess;
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }
// The forms that CUDA 13 introduced.
inline cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, cudaMemLocation location, unsigned flags,
                                        cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(pointer, size, location.id, stream);
}
inline cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location) {
  return cudaMemAdvise(pointer, size, advice, location.id);
}
