// expect: undefined memory-space; result = u^T*v
#include <cublas.h>
int main() {
  const int count = 10;
  float* u = new float[count];
  float* v = new float[count];
  for (int i = 0; i < count; ++i) u[i] = i, v[i] = 1;
  cublasInit();
  float total = cublasSdot(count, u, 1, v, 1);
  printf("%f\n", total);
}
