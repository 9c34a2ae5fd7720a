// expect: kernel; sums = table*ones
__global__ void rowSums(const float* m, float* sums, int rows, int cols) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  float s = 0;
  for (int c = 0; c < cols; ++c) s += m[r * cols + c];
  sums[r] = s;
}
int main() {
  int rows = 10, cols = 7;
  thrust::device_vector<float> table(rows * cols, 1.f), sums(rows);
  rowSums<<<1, 64>>>(table.data().get(), sums.data().get(), rows, cols);
}
