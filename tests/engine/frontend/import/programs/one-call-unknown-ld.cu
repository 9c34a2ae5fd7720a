// expect: consistent; y = A^T*x
status = cublasDgemv(ctx->blas, CUBLAS_OP_T, rows, cols, &alpha, A, lda, x, incx, &beta, y, incy);
