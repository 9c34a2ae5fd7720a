// expect: consistent precision; y = relu(w^T*x + bias)
void linear(cublasLtHandle_t lt, int m, int n, int k, const __half* w, const __half* x, const __half* bias, __half* y) {
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatrixLayout_t wLayout = nullptr, xLayout = nullptr, yLayout = nullptr;
  cublasOperation_t transa = CUBLAS_OP_T;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
  CHECK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  CHECK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transa, sizeof(transa)));
  CHECK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof(epilogue)));
  CHECK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof(bias)));
  CHECK(cublasLtMatrixLayoutCreate(&wLayout, CUDA_R_16F, k, m, k));
  CHECK(cublasLtMatrixLayoutCreate(&xLayout, CUDA_R_16F, k, n, k));
  CHECK(cublasLtMatrixLayoutCreate(&yLayout, CUDA_R_16F, m, n, m));
  cublasLtMatmulHeuristicResult_t heuristic = {};
  int count = 0;
  CHECK(cublasLtMatmulAlgoGetHeuristic(lt, operation, wLayout, xLayout, yLayout, yLayout, preference, 1, &heuristic, &count));
  float alpha = 1, beta = 0;
  CHECK(cublasLtMatmul(lt, operation, &alpha, w, wLayout, x, xLayout, &beta, y, yLayout, y, yLayout, &heuristic.algo, NULL, 0, 0));
  cublasLtMatmulDescDestroy(operation);
}
