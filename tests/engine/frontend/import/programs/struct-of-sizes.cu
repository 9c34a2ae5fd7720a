// expect: consistent; d_out = d_w*d_in
typedef struct {
  unsigned int height, width, depth;
} Dims;

void randomise(float* data, int count) {
  for (int i = 0; i < count; ++i) data[i] = rand() / (float)RAND_MAX;
}

int run(Dims& d) {
  unsigned int sizeW = d.height * d.depth, bytesW = sizeof(float) * sizeW;
  unsigned int sizeIn = d.depth * d.width, bytesIn = sizeof(float) * sizeIn;
  float* h_w = (float*)malloc(bytesW);
  float* h_in = (float*)malloc(bytesIn);
  randomise(h_w, sizeW);
  randomise(h_in, sizeIn);
  float *d_w, *d_in, *d_out;
  checkCudaErrors(cudaMalloc((void**)&d_w, bytesW));
  checkCudaErrors(cudaMalloc((void**)&d_in, bytesIn));
  checkCudaErrors(cudaMalloc((void**)&d_out, d.height * d.width * sizeof(float)));
  checkCudaErrors(cudaMemcpy(d_w, h_w, bytesW, cudaMemcpyHostToDevice));
  checkCudaErrors(cudaMemcpy(d_in, h_in, bytesIn, cudaMemcpyHostToDevice));
  const float alpha = 1.0f, beta = 0.0f;
  for (int round = 0; round < 30; round++)
    checkCudaErrors(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, d.width, d.height, d.depth, &alpha, d_in, d.width, d_w, d.depth, &beta, d_out, d.width));
  return 0;
}

int main(int argc, char** argv) {
  Dims dims = {8, 12, 10};
  return run(dims);
}
