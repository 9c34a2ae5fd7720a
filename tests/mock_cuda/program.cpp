// Correct and incorrect uses of cuBLAS for capture to validate. It builds against the mock, and unchanged with nvcc.
// With no arguments it lists its scenarios, each with the expected verdict and finding kind.
#ifdef __CUDACC__
#include <cublasLt.h>
#include <cublas_v2.h>
#else
#include "tests/mock_cuda/mock_cuda.h"
#endif

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr cublasOperation_t noTranspose = CUBLAS_OP_N;
const float one = 1, zero = 0;
int iterationCount = 1;

template <class T = float>
T* allocateArray(int count) {
  void* address = nullptr;
  cudaMalloc(&address, count * sizeof(T));
  return static_cast<T*>(address);
}

template <class T>
T* uploadArray(const std::vector<T>& values, std::size_t bytesPerElement = sizeof(T)) {
  T* address = allocateArray<T>(values.size());
  cudaMemcpy(address, values.data(), values.size() * bytesPerElement, cudaMemcpyHostToDevice);
  return address;
}

std::vector<float> makeRamp(int count, float step = 1) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = step * static_cast<float>(i + 1);
  return values;
}

void printArray(const float* deviceArray, int count) {
  std::vector<float> values(count);
  const int status = cudaMemcpy(values.data(), deviceArray, count * sizeof(float), cudaMemcpyDeviceToHost);
  for (int i = 0; i < count && status == 0; ++i) std::printf("%g ", values[i]);
  std::printf("status %d\n", status);
}

cublasHandle_t createHandle() {
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  return handle;
}

#ifdef __CUDACC__
__global__ void setToOne(float* values) { values[threadIdx.x] = 1; }
void fillByKernel(float* values, int count) { setToOne<<<1, count>>>(values); }
#else
void fillByKernel(float* values, int count) {
  for (int i = 0; i < count; ++i) static_cast<float*>(mockTranslateAddress(values))[i] = 1;
  mockLaunchKernel();
}
#endif

/// Column-major C = A*B, 2×3 by 3×4. Each scenario modifies its fields.
struct Product {
  float *a = uploadArray(makeRamp(6)), *b = uploadArray(makeRamp(12)), *c = allocateArray(8);
  cublasHandle_t handle = createHandle();
  int lda = 2;
  float alpha = 1, beta = 0;

  int callGemm() const {
    return cublasSgemm(handle, noTranspose, noTranspose, 2, 4, 3, &alpha, a, lda, b, 3, &beta, c, 2);
  }
  void run() const {
    for (int i = 0; i < iterationCount; ++i) callGemm();
    printArray(c, 8);
  }
};

void runShortX() {
  float *a = uploadArray(makeRamp(100 * 1000, 1e-3F)), *x = uploadArray(makeRamp(100)), *y = allocateArray(100);
  cublasSgemv(createHandle(), CUBLAS_OP_T, 1000, 100, &one, a, 1000, x, 1, &zero, y, 1);
}

void runBatch(bool pointersOnHost) {
  const std::vector<float*> a{uploadArray(makeRamp(6)), uploadArray(makeRamp(6, 2))}, b(2, uploadArray(makeRamp(12)));
  float* outputs = allocateArray(16);
  const std::vector<float*> c{outputs + 8, outputs};
  const auto preparePointers = [&](const std::vector<float*>& pointers) {
    return pointersOnHost ? pointers.data() : uploadArray(pointers);
  };
  cublasSgemmBatched(createHandle(), noTranspose, noTranspose, 2, 4, 3, &one, preparePointers(a), 2, preparePointers(b),
                     3, &zero, preparePointers(c), 2, 2);
  printArray(outputs, 16);
}

void runSubmatrices() {
  float* matrix = uploadArray(makeRamp(64));
  cublasSgemm(createHandle(), noTranspose, noTranspose, 4, 4, 4, &one, matrix + 4, 8, matrix + 32, 8, &one, matrix + 36,
              8);
  printArray(matrix + 36, 4);
}

void runPitched(std::size_t bytesPerElement) {
  Product product{allocateArray(24)};
  product.lda = 8;
  cudaMemcpy2D(product.a, 32, makeRamp(6).data(), 8, 2 * bytesPerElement, 3, cudaMemcpyHostToDevice);
  product.callGemm();
}

void runDeviceScalars() {
  cublasHandle_t handle = createHandle();
  float *x = uploadArray(makeRamp(5)), *y = uploadArray(makeRamp(9)), *sum = allocateArray(1);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  cublasSasum(handle, 5, x, 1, sum);
  cublasSaxpy_64(handle, 5, sum, x, 1, y, 2);
  printArray(y, 9);
}

/// All threads add to one matrix on one stream, in any order.
void runThreads() {
  Product shared;
  shared.beta = 1;
  cudaMemset(shared.c, 0, 32);
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i)
    threads.emplace_back([local = shared, handle = createHandle()]() mutable {
      local.handle = handle;
      for (int iteration = 0; iteration < 5; ++iteration) local.callGemm();
    });
  for (std::thread& thread : threads) thread.join();
  printArray(shared.c, 8);
}

void runForks() {
  for (int i = 0; i < 3; ++i)
    if (fork() == 0) Product().run(), std::exit(0);
  while (wait(nullptr) > 0) {
  }
  Product().run();
  if (fork() == 0) _exit(0);
  wait(nullptr);
}

void runGraph() {
  Product product{allocateArray(6)};  // A graph's inputs may be filled later.
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cublasSetStream(product.handle, stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  const int status = product.callGemm();
  cudaGraph_t graph = nullptr;
  std::printf("call %d, capture %d\n", status, cudaStreamEndCapture(stream, &graph));
}

void runOverflow() {
  Product product;
  product.alpha = 1e12F;
  for (int i = 0; i < 5; ++i, product.beta = 1e12F) product.callGemm();
  printArray(product.c, 1);
}

void runChangingInput() {
  constexpr int count = 1 << 16;
  float *x = uploadArray(makeRamp(count)), *y = uploadArray(makeRamp(count));
  cublasHandle_t handle = createHandle();
  for (int i = 0; i < iterationCount; ++i) cublasSaxpy_64(handle, count, &one, x, 1, y, 1);
  printArray(y, 2);
}

/// A long array of which one element changes between calls. Reusing the previous snapshot would change its sum.
void runSmallChanges() {
  constexpr int count = 1'300'001;
  float *x = uploadArray(std::vector<float>(count)), sum = 0;
  cublasHandle_t handle = createHandle();
  for (int i = count - 1; i >= 0; i -= 52'000) {
    cudaMemcpy(x + i, &one, sizeof one, cudaMemcpyHostToDevice);
    cublasSasum(handle, count, x, 1, &sum);
  }
  std::printf("%g\n", sum);
}

/// The legacy interface, whose header conflicts with cublas_v2.h.
void runUnanalysed() {
  float* x = uploadArray(makeRamp(4));
  reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "cublasInit"))();
  reinterpret_cast<void (*)(int, float, float*, int)>(dlsym(RTLD_DEFAULT, "cublasSscal"))(4, 2.5F, x, 1);
  std::printf("%g\n", reinterpret_cast<float (*)(int, float*, int)>(dlsym(RTLD_DEFAULT, "cublasSnrm2"))(4, x, 1));
}

void runTiedPivots(int lda) {
  const std::vector<float*> matrices{uploadArray<float>({1, -1, 1, 2, 3, 5, 7, 1, 4, 2, 6, 3}),
                                     uploadArray<float>({2, 1, -2, 1, 3, 4, 5, 9, 2, 7, 1, 8})};
  cublasSgetrfBatched(createHandle(), 3, uploadArray(matrices), lda, allocateArray<int>(6), allocateArray<int>(2), 2);
  printArray(matrices[1], 9);
}

void runGroups(int lastOutputLength) {
  const std::array operations{noTranspose, noTranspose};
  const std::array m{2, 3}, n{1, 2}, k{3, 2}, groupSizes{2, 1};
  const std::array alpha{1.0F, 2.0F}, beta{0.0F, 0.0F};
  const std::vector<float*> inputs{uploadArray(makeRamp(6)), uploadArray(makeRamp(6, 2)), uploadArray(makeRamp(6, 3))};
  const std::vector<float*> outputs{allocateArray(2), allocateArray(2), allocateArray(lastOutputLength)};
  cublasSgemmGroupedBatched(createHandle(), operations.data(), operations.data(), m.data(), n.data(), k.data(),
                            alpha.data(), uploadArray(inputs), m.data(), uploadArray(inputs), k.data(), beta.data(),
                            uploadArray(outputs), m.data(), 2, groupSizes.data());
  printArray(outputs[2], lastOutputLength);
}

cublasLtHandle_t createLtHandle() {
  cublasLtHandle_t handle = nullptr;
  cublasLtCreate(&handle);
  return handle;
}

cublasLtMatrixLayout_t createLayout(int rows, int cols, bool isRowMajor = false) {
  cublasLtMatrixLayout_t layout = nullptr;
  const int order = CUBLASLT_ORDER_ROW;
  cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, rows, cols, isRowMajor ? cols : rows);
  if (isRowMajor) cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
  return layout;
}

/// Column-major D = relu(A^T*B + bias), with A 3×2 and B 3×4. Each scenario modifies its fields.
struct LinearLayer {
  float *a = uploadArray(makeRamp(6)), *b = uploadArray(makeRamp(12)), *d = allocateArray(8);
  float* bias = uploadArray(makeRamp(2, -25));
  cublasLtMatrixLayout_t layoutA = createLayout(3, 2);
  cudaStream_t stream = nullptr;
  float alpha = 1;

  int callMatmul() const {
    cublasLtMatmulDesc_t operation = nullptr;
    const int transpose = CUBLAS_OP_T, epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
    cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transpose, sizeof transpose);
    cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue);
    cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias);
    return cublasLtMatmul(createLtHandle(), operation, &alpha, a, layoutA, b, createLayout(3, 4), &zero, d,
                          createLayout(2, 4), d, createLayout(2, 4), nullptr, nullptr, 0, stream);
  }
  void run() const { callMatmul(), printArray(d, 8); }
};

void runLtGraph() {
  LinearLayer layer;
  cudaStreamCreate(&layer.stream);
  cudaStreamBeginCapture(layer.stream, cudaStreamCaptureModeGlobal);
  const int status = layer.callMatmul();
  cudaGraph_t graph = nullptr;
  std::printf("call %d, capture %d\n", status, cudaStreamEndCapture(layer.stream, &graph));
}

void runTransform() {
  cublasLtMatrixTransformDesc_t operation = nullptr;
  cublasLtMatrixTransformDescCreate(&operation, CUDA_R_32F);
  float* output = allocateArray(6);
  cublasLtMatrixTransform(createLtHandle(), operation, &one, uploadArray(makeRamp(6)), createLayout(2, 3, true), &zero,
                          nullptr, nullptr, output, createLayout(2, 3), nullptr);
  printArray(output, 6);
}

void runGemv() {
  float* y = allocateArray(2);
  cublasSgemv(createHandle(), noTranspose, 2, 3, &one, uploadArray(makeRamp(6)), 2, uploadArray(makeRamp(3)), 1, &zero,
              y, 1);
  printArray(y, 2);
}

template <class Change>
void runModifiedProduct(Change change) {
  Product product;
  change(product);
  product.run();
}

struct Scenario {
  const char *name, *verdict, *kind;
  void (*run)();
};

// clang-format off
const Scenario scenarios[] = {
    {"right", "consistent", "-", [] { Product().run(); }},
    {"submatrices", "consistent", "-", runSubmatrices},
    {"pitched", "consistent", "-", [] { runPitched(sizeof(float)); }},
    {"device-scalars", "consistent", "-", runDeviceScalars},
    {"batch", "consistent", "-", [] { runBatch(false); }},
    {"filled-by-kernel", "consistent", "-", [] { runModifiedProduct([](Product& p) { fillByKernel(p.a = allocateArray(6), 6); }); }},
    {"threads", "consistent", "-", runThreads},
    {"forks", "consistent", "-", runForks},
    {"changing", "consistent", "-", runChangingInput},
    {"small-changes", "consistent", "-", runSmallChanges},
    {"tied-pivots", "consistent", "-", [] { runTiedPivots(3); }},
    {"groups", "consistent", "-", [] { runGroups(6); }},
    {"graph", "arguments-only", "-", runGraph},
    {"short-x", "undefined", "overrun", runShortX},
    {"short-output", "undefined", "overrun", [] { Product p; p.c = allocateArray(6); p.callGemm(); }},
    {"short-last-group", "undefined", "overrun", [] { runGroups(5); }},
    {"quarter-copy", "undefined", "short-copy", [] { Product p; p.b = uploadArray(makeRamp(12), 1); p.callGemm(); }},
    {"narrow-2d-copy", "undefined", "short-copy", [] { runPitched(1); }},
    {"unset-output", "undefined", "unset", [] { Product p; p.beta = 1; p.callGemm(); }},
    {"in-place", "undefined", "alias", [] { Product p; p.c = p.b; p.callGemm(); }},
    {"device-result", "undefined", "memory-space", [] { cublasSasum(createHandle(), 5, uploadArray(makeRamp(5)), 1, allocateArray(1)); }},
    {"host-matrix", "undefined", "memory-space", [] { static float a[6]; runModifiedProduct([](Product& p) { p.a = a; }); }},
    {"host-lists", "undefined", "memory-space", [] { runBatch(true); }},
    {"freed", "undefined", "memory-space", [] { Product p; cudaFree(p.a); p.callGemm(); }},
    {"bad-handle", "undefined", "routine", [] { runModifiedProduct([](Product& p) { p.handle = reinterpret_cast<cublasHandle_t>(64); }); }},
    {"short-lda", "rejected", "leading-dimension", [] { Product p; p.lda = 1; std::printf("%d\n", p.callGemm()); }},
    {"growing", "not-finite", "overflow", runOverflow},
    {"gemv", "consistent", "-", runGemv},
    {"lt", "consistent", "-", [] { LinearLayer().run(); }},
    {"lt-transform", "consistent", "-", runTransform},
    {"lt-graph", "arguments-only", "-", runLtGraph},
    {"lt-short-bias", "undefined", "overrun", [] { LinearLayer l; l.bias = uploadArray(makeRamp(1)); l.callMatmul(); }},
    {"lt-unset-bias", "undefined", "unset", [] { LinearLayer l; l.bias = allocateArray(2); l.callMatmul(); }},
    {"lt-transposed-layout", "rejected", "dimension", [] { LinearLayer l; l.layoutA = createLayout(2, 3); std::printf("%d\n", l.callMatmul()); }},
    {"unanalysed", "-", "-", runUnanalysed},
    {"no-calls", "-", "-", [] { Product(); }},
#ifndef __CUDACC__
    {"wrong-factor", "differs", "race", [] { runTiedPivots(4); }},
    {"wrong-cell", "differs", "race", [] { runModifiedProduct([](Product& p) { p.alpha = 3; }); }},
    {"lt-omitted-bias", "differs", "race", [] { LinearLayer l; l.alpha = 3; l.run(); }},
    {"lt-planar", "unchecked", "-", [] {
       const LinearLayer layer;
       const std::int64_t offset = 64;
       cublasLtMatrixLayoutSetAttribute(layer.layoutA, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, &offset, sizeof offset);
       layer.run();
     }},
    {"profiler-ends", "consistent", "-", [] {
       float* late = allocateArray(6);
       reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "cuptiFinalize"))();
       cudaMemset(late, 0, 24);
       Product{late}.run();
     }},
#endif
};
// clang-format on

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2) iterationCount = std::stoi(argv[2]);
  for (const Scenario& scenario : scenarios)
    if (argc == 1)
      std::printf("%s %s %s\n", scenario.name, scenario.verdict, scenario.kind);
    else if (argv[1] == std::string(scenario.name))
      scenario.run();
}
