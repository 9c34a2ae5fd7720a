// The CUDA runtime's functions. Most are generated; these are written in terms of those.
#pragma once

#include <blascope/host_hooks.h>
#include <blascope/vector_types.h>
#include <library_types.h>

#include <blascope/generated_runtime.h>

__BLASCOPE_API cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) {
  return (cudaExtent){width, height, depth};
}
__BLASCOPE_API cudaPos make_cudaPos(size_t x, size_t y, size_t z) { return (cudaPos){x, y, z}; }
__BLASCOPE_API cudaPitchedPtr make_cudaPitchedPtr(void* pointer, size_t pitch, size_t width, size_t height) {
  return (cudaPitchedPtr){pointer, pitch, width, height};
}
__BLASCOPE_API char* blascopeGetSlice(cudaPitchedPtr array, cudaPos position, size_t slice) {
  return (char*)array.ptr + ((position.z + slice) * array.ysize + position.y) * array.pitch + position.x;
}

__BLASCOPE_API cudaError_t cudaMalloc3D(cudaPitchedPtr* array, cudaExtent extent) {
  *array = make_cudaPitchedPtr(0, 0, extent.width, extent.height);
  return cudaMallocPitch(&array->ptr, &array->pitch, extent.width, extent.height * extent.depth);
}
__BLASCOPE_API cudaError_t cudaMemset3DAsync(cudaPitchedPtr array, int value, cudaExtent extent,
                                             cudaStream_t stream __BLASCOPE_DEFAULT(0)) {
  cudaError_t error = cudaSuccess;
  for (size_t slice = 0; slice < extent.depth && !error; ++slice)
    error = cudaMemset2DAsync(blascopeGetSlice(array, make_cudaPos(0, 0, 0), slice), array.pitch, value, extent.width,
                              extent.height, stream);
  return error;
}
__BLASCOPE_API cudaError_t cudaMemset3D(cudaPitchedPtr array, int value, cudaExtent extent) {
  return cudaMemset3DAsync(array, value, extent, 0);
}
__BLASCOPE_API cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream __BLASCOPE_DEFAULT(0)) {
  cudaError_t error = cudaSuccess;
  for (size_t slice = 0; slice < copy->extent.depth && !error; ++slice)
    error = cudaMemcpy2DAsync(blascopeGetSlice(copy->dstPtr, copy->dstPos, slice), copy->dstPtr.pitch,
                              blascopeGetSlice(copy->srcPtr, copy->srcPos, slice), copy->srcPtr.pitch,
                              copy->extent.width, copy->extent.height, copy->kind, stream);
  return error;
}
__BLASCOPE_API cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  const cudaError_t error = cudaMemcpy3DAsync(copy, 0);
  return error ? error : cudaStreamSynchronize(0);
}

// A callback runs at once, on the calling thread.
__BLASCOPE_API cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  const cudaError_t error = cudaStreamSynchronize(stream);
  if (!error) function(data);
  return error;
}
__BLASCOPE_API cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data,
                                                 unsigned flags) {
  function(stream, cudaStreamSynchronize(stream), data);
  return cudaSuccess;
}

__BLASCOPE_API const char* cudaGetErrorName(cudaError_t error) {
#define __BLASCOPE_ERROR(name, text) case name: return #name;
  switch (error) { __BLASCOPE_ERRORS }
#undef __BLASCOPE_ERROR
  return "unrecognized error code";
}
__BLASCOPE_API const char* cudaGetErrorString(cudaError_t error) {
#define __BLASCOPE_ERROR(name, text) case name: return text;
  switch (error) { __BLASCOPE_ERRORS }
#undef __BLASCOPE_ERROR
  return "unrecognized error code";
}

#ifdef __cplusplus
#include <blascope/runtime_templates.h>
#endif
