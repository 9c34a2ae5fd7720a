// expect: consistent precision; d = dScale*(aScale*bScale*a^T*b)
void multiply(cublasLtHandle_t lt, cublasOperation_t transa, int m, int n, int k, const __nv_fp8_e4m3* a, int lda,
              const __nv_fp8_e4m3* b, __nv_fp8_e4m3* d, const float* aScale, const float* bScale, const float* dScale,
              const float* alpha, const float* beta) {
  cublasLtMatmulDesc_t operation;
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transa, sizeof(transa));
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, &aScale, sizeof(aScale));
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, &bScale, sizeof(bScale));
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, &dScale, sizeof(dScale));
  cublasLtMatrixLayout_t aLayout, bLayout, cLayout, dLayout;
  const bool isTransposed = transa != CUBLAS_OP_N;
  const int aCols = isTransposed ? m : k;
  cublasLtMatrixLayoutCreate(&aLayout, CUDA_R_8F_E4M3, transa == CUBLAS_OP_N ? m : k, aCols, lda);
  cublasLtMatrixLayoutCreate(&bLayout, CUDA_R_8F_E4M3, k, n, k);
  cublasLtMatrixLayoutCreate(&cLayout, CUDA_R_16BF, m, n, m);
  cublasLtMatrixLayoutCreate(&dLayout, CUDA_R_8F_E4M3, m, n, m);
  cublasLtMatmul(lt, operation, alpha, a, aLayout, b, bLayout, beta, NULL, cLayout, d, dLayout, NULL, NULL, 0, 0);
}
