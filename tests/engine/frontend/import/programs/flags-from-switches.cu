// expect: consistent; C = A*B
void f(cublasHandle_t h, bool tA, bool tB, int M, int N, int K, float alpha, const float* A, const float* B, float beta, float* C) {
  int lda = (tA == false) ? K : M;
  int ldb = !tB ? N : K;
  cublasOperation_t opA = tA ? CUBLAS_OP_T : CUBLAS_OP_N;
  cublasOperation_t opB = tB ? CUBLAS_OP_T : CUBLAS_OP_N;
  CHECK(cublasSgemm(Ctx::handle(), opB, opA, N, M, K, &alpha, B, ldb, A, lda, &beta, C, N));
}
