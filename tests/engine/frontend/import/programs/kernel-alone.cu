// expect: kernel; dst = src^T
template <typename T>
__global__ void transpose(T* dst, const T* src, int rows, int cols) {
  int c = blockIdx.x * blockDim.x + threadIdx.x;
  int r = blockIdx.y * blockDim.y + threadIdx.y;
  if (r < rows && c < cols) dst[c * rows + r] = src[r * cols + c];
}
