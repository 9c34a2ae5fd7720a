// expect: mismatch order; out_data = a_data*b_data
#include <cublas_v2.h>

class DeviceMatrix {
 public:
  DeviceMatrix(int r, int c) : rows_(r), cols_(c) { cudaMalloc(&data, bytes()); }
  ~DeviceMatrix() { cudaFree(data); }
  size_t bytes() const { return sizeof(float) * rows_ * cols_; }
  int rows() const { return rows_; }
  int cols() const { return cols_; }
  void upload(const float* host) { cudaMemcpy(data, host, bytes(), cudaMemcpyHostToDevice); }
  float* data = nullptr;

 private:
  int rows_, cols_;
};

int main() {
  float left[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float right[3][4] = {{1, 0, 2, 0}, {0, 1, 0, 2}, {3, 3, 1, 1}};
  DeviceMatrix a(2, 3), b(3, 4), out(2, 4);
  a.upload(&left[0][0]);
  b.upload(&right[0][0]);
  cublasHandle_t handle;
  cublasCreate(&handle);
  float alpha = 1, beta = 0;
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, a.rows(), b.cols(), a.cols(), &alpha, a.data, a.rows(), b.data,
              b.rows(), &beta, out.data, out.rows());
}
