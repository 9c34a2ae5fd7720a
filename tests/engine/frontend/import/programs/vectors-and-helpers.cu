// expect: consistent; c = a*b
#include <cublas_v2.h>
#include <iostream>
#include <random>
#include <vector>

template <typename T>
T* toDevice(const std::vector<T>& host) {
  T* device = nullptr;
  cudaMalloc(reinterpret_cast<void**>(&device), host.size() * sizeof(T));
  cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

static void show(const std::vector<double>& v, int rows, int cols) {
  for (int r = 0; r < rows; ++r) {
    for (int c = 0; c < cols; ++c) std::cout << v[r * cols + c] << ' ';
    std::cout << std::endl;
  }
}

void multiply(cublasHandle_t h, const double* left, const double* right, double* out, int m, int n, int k) {
  const double scale = 1.0, keep = 0.0;
  cublasDgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &scale, right, n, left, k, &keep, out, n);
}

int main() {
  constexpr int m = 4, n = 6, k = 5;
  std::vector<double> ha(m * k), hb(k * n), hc(m * n);
  std::mt19937 gen{42};
  std::uniform_real_distribution<> dist(0.0, 1.0);
  for (auto& x : ha) x = dist(gen);
  std::generate(hb.begin(), hb.end(), [&] { return dist(gen); });
  double* a = toDevice(ha);
  double* b = toDevice(hb);
  auto* c = toDevice(hc);
  cublasHandle_t h;
  cublasCreate(&h);
  multiply(h, a, b, c, m, n, k);
  cudaMemcpy(hc.data(), c, sizeof(double) * hc.size(), cudaMemcpyDeviceToHost);
  show(hc, m, n);
}
