// expect: consistent; c = a*b
const int m = 5, n = 3, k = 7;
cublasLtMatrixLayout_t makeLayout(int rows, int cols) {
  cublasLtMatrixLayout_t layout;
  const cublasLtOrder_t order = CUBLASLT_ORDER_ROW;
  cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, rows, cols, cols);
  cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
  return layout;
}
void multiply(const float* a, const float* b, float* c) {
  cublasLtMatmulDescOpaque_t operation = {};
  cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatrixLayout_t aLayout = makeLayout(m, k), bLayout = makeLayout(k, n), cLayout = makeLayout(m, n);
  const float one = 1, zero = 0;
  cublasLtMatmul(handle, &operation, &one, a, aLayout, b, bLayout, &zero, c, cLayout, c, cLayout, NULL, NULL, 0, 0);
}
