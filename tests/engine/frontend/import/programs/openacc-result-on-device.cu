// expect: undefined memory-space
#include <cublas_v2.h>
double length(double* v, int count) {
  double answer = 0;
#pragma acc data copyin(v[0:count]) copy(answer)
  {
#pragma acc host_data use_device(v, answer)
    cublasDnrm2(handle, count, v, 1, &answer);
  }
  return answer;
}
