// OpenMP's directives are ignored, so their code runs on one thread. The functions of thread teams are not declared.
#pragma once

#include <time.h>

static inline double omp_get_wtime(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}
