// expect: consistent
int main() {
  const int m = 2, n = 3, k = 4, count = 3;
  float *as[count], *bs[count], *cs[count], **listA, **listB, **listC, one = 1, zero = 0;
  for (int i = 0; i < count; i++) {
    cudaMalloc(&as[i], m * k * 4);
    cudaMalloc(&bs[i], k * n * 4);
    cudaMalloc(&cs[i], m * n * 4);
    upload(as[i], bs[i]);
  }
  cudaMalloc(&listA, sizeof(as));
  cudaMalloc(&listB, sizeof(bs));
  cudaMalloc(&listC, sizeof(cs));
  cudaMemcpy(listA, as, sizeof(as), cudaMemcpyHostToDevice);
  cudaMemcpy(listB, bs, sizeof(bs), cudaMemcpyHostToDevice);
  cudaMemcpy(listC, cs, sizeof(cs), cudaMemcpyHostToDevice);
  cublasSgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, listA, m, listB, k, &zero, listC, m, count);
}
