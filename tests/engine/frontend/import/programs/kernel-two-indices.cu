// expect: kernel; out = 3*first*second + out
#define SIDE 8
__global__ void update(float p[SIDE][SIDE], const float (*q)[SIDE], float r[][SIDE], float weight) {
  float acc = 0;
  for (int e = 0; e < SIDE; ++e) acc = fmaf(p[threadIdx.y][e], __ldg(&q[e][threadIdx.x]), acc);
  r[threadIdx.y][threadIdx.x] = weight * acc + r[threadIdx.y][threadIdx.x];
}
int main() {
  float (*first)[SIDE], (*second)[SIDE], (*out)[SIDE];
  cudaMalloc(&first, SIDE * sizeof *first);
  cudaMalloc(&second, SIDE * SIDE * sizeof(second[0][0]));
  cudaMalloc(&out, SIDE * SIDE * sizeof(float));
  update<<<1, dim3(SIDE, SIDE)>>>(first, second, out, 3);
}
