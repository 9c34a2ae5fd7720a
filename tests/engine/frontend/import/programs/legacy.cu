// expect: consistent; dy = 2*dM*dx
#include <stdlib.h>
#include "cublas.h"
#define AT(i, j, ld) (((j) * (ld)) + (i))
#define H 6
#define W 4

int main(void) {
  float *M = (float*)malloc(H * W * sizeof(*M)), *x = (float*)calloc(W, sizeof(float));
  float y[H];
  float *dM, *dx, *dy;
  int i, j;
  cublasStatus status = cublasInit();
  for (j = 0; j < W; j++) {
    x[j] = j + 1;
    for (i = 0; i < H; i++) M[AT(i, j, H)] = (float)(i * W + j);
  }
  status = cublasAlloc(H * W, sizeof(*M), (void**)&dM);
  if (status != CUBLAS_STATUS_SUCCESS) { printf("no memory"); return EXIT_FAILURE; }
  cublasAlloc(W, sizeof(float), (void**)&dx);
  cublasAlloc(H, sizeof(float), (void**)&dy);
  cublasSetMatrix(H, W, sizeof(*M), M, H, dM, H);
  cublasSetVector(W, sizeof(x[0]), x, 1, dx, 1);
  cublasSgemv('n', H, W, 2.0f, dM, H, dx, 1, 0.0f, dy, 1);
  cublasGetVector(H, sizeof(y[0]), dy, 1, y, 1);
  cublasShutdown();
}
