// expect: kernel; out_cells = left_cells*right_cells
struct Grid {
  int height, width;
  float* cells;
};

__global__ void times(const Grid a, const Grid b, Grid c) {
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (y >= c.height || x >= c.width) return;
  float dot = 0;
  for (int e = 0; e < a.width; ++e) dot += a.cells[y * a.width + e] * b.cells[e * b.width + x];
  c.cells[y * c.width + x] = dot;
}

Grid makeGrid(int height, int width) {
  Grid made;
  made.height = height;
  made.width = width;
  cudaMalloc(&made.cells, made.height * made.width * sizeof(float));
  return made;
}

int main() {
  Grid left = makeGrid(20, 30), right = makeGrid(30, 40), out = makeGrid(20, 40);
  dim3 threads(16, 16);
  times<<<dim3(out.width / threads.x, out.height / threads.y), threads>>>(left, right, out);
}
