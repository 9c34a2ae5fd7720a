// expect: consistent; dy = (1+2i)*dx + dy
#include <complex>
using cplx = std::complex<float>;
int main() {
  std::vector<cplx> x = {{1, 2}, {3, -1}, {0, 1}};
  std::vector<cplx> y(3, cplx(1, 1));
  cuComplex *dx, *dy;
  cudaMalloc(&dx, x.size() * sizeof(cplx));
  cudaMalloc(&dy, y.size() * sizeof(cplx));
  cudaMemcpy(dx, x.data(), x.size() * sizeof(cplx), cudaMemcpyHostToDevice);
  cudaMemcpy(dy, y.data(), y.size() * sizeof(cplx), cudaMemcpyHostToDevice);
  cuComplex alpha;
  alpha.x = 1;
  alpha.y = 2;
  cublasCaxpy(handle, x.size(), &alpha, dx, 1, dy, 1);
}
