// expect: consistent; C = A*B
namespace la {
inline cublasStatus_t gemm(cublasHandle_t h, int m, int n, int k, const float* a, const float* b, float* c) {
  static const float one = 1, zero = 0;
  return cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a, m, b, k, &zero, c, m);
}

template <class T>
void demo(int m, int n, int k = 7) {
  T *A, *B, *C;
  auto grab = [&](T** p, size_t count) { cudaMalloc(p, count * sizeof(T)); };
  grab(&A, m * k);
  grab(&B, k * n);
  grab(&C, m * n);
  curandGenerateUniform(generator, A, m * k);
  curandGenerateUniform(generator, B, k * n);
  la::gemm(handle, m, n, k, A, B, C);
}
}  // namespace la

int main(int argc, char* argv[]) {
  const int m = argc > 1 ? std::stoi(argv[1]) : 3;
  la::demo<float>(m, 5);
}
