// expect: consistent; target = source^T
void transpose(cublasLtHandle_t lt, int rows, int cols, const float* source, float* target) {
  cublasLtMatrixTransformDesc_t operation;
  cublasLtMatrixLayout_t sourceLayout, targetLayout;
  cublasOperation_t flag = CUBLAS_OP_T;
  cublasLtMatrixTransformDescCreate(&operation, CUDA_R_32F);
  cublasLtMatrixTransformDescSetAttribute(operation, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, &flag, sizeof(flag));
  cublasLtMatrixLayoutCreate(&sourceLayout, CUDA_R_32F, rows, cols, rows);
  cublasLtMatrixLayoutCreate(&targetLayout, CUDA_R_32F, cols, rows, cols);
  float one = 1, zero = 0;
  cublasLtMatrixTransform(lt, operation, &one, source, sourceLayout, &zero, NULL, NULL, target, targetLayout, 0);
}
