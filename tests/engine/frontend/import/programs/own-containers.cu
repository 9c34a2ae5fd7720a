// expect: mismatch order; dy_ptr = dA_ptr*dx_ptr
template <typename T> struct Buffer {
  T* ptr; size_t n;
  explicit Buffer(size_t count) : n{count} { cudaMalloc((void**)&ptr, n * sizeof(T)); }
  T* get() { return ptr; }
  void from(const std::vector<T>& v);
};
struct Mat { int r, c; std::vector<double> v; Mat(int r, int c) : r(r), c(c), v(r * c) {} double& operator()(int i, int j) { return v[i * c + j]; } };
int main() {
  Mat A(3, 5);
  for (int i = 0; i < A.r; i++) for (int j = 0; j < A.c; j++) A(i, j) = i - j;
  Buffer<double> dA(A.r * A.c), dx(A.c), dy(A.r);
  cudaMemcpy(dA.get(), A.v.data(), A.v.size() * sizeof(double), cudaMemcpyHostToDevice);
  std::array<double, 5> x{1, 2, 3, 4, 5};
  cudaMemcpy(dx.get(), x.data(), sizeof(x), cudaMemcpyHostToDevice);
  double a = 1, b = 0;
  assert(CUBLAS_STATUS_SUCCESS == cublasDgemv(h, CUBLAS_OP_N, A.r, A.c, &a, dA.get(), A.r, dx.get(), 1, &b, dy.get(), 1));
}
