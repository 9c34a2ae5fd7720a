// cublasLt for float matrices and host scalars, with the bias and ReLU epilogues.
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "tests/mock_cuda/mock_cuda.h"

struct MockDescriptor {
  std::map<int, std::int64_t> attributes;
};

namespace {

int setAttribute(MockDescriptor* descriptor, int attribute, const void* buffer, std::size_t size) {
  return std::memcpy(&(descriptor->attributes[attribute] = 0), buffer, size), 0;
}

/// As an older library would, it knows only the attributes that have been set.
int getAttribute(MockDescriptor* descriptor, int attribute, void* buffer, std::size_t size) {
  if (!descriptor->attributes.contains(attribute)) return 7;
  return std::memcpy(buffer, &descriptor->attributes[attribute], size), 0;
}

std::int64_t getValue(const MockDescriptor* descriptor, int attribute) {
  return descriptor->attributes.contains(attribute) ? descriptor->attributes.at(attribute) : 0;
}

float& getElement(const void* matrix, cublasLtMatrixLayout_t layout, bool isTransposed, std::int64_t row,
                  std::int64_t col) {
  if (isTransposed != (getValue(layout, CUBLASLT_MATRIX_LAYOUT_ORDER) == CUBLASLT_ORDER_ROW)) std::swap(row, col);
  return static_cast<float*>(mockTranslateAddress(matrix))[row + col * getValue(layout, CUBLASLT_MATRIX_LAYOUT_LD)];
}

std::int64_t countRows(cublasLtMatrixLayout_t layout, bool isTransposed = false) {
  return getValue(layout, isTransposed ? CUBLASLT_MATRIX_LAYOUT_COLS : CUBLASLT_MATRIX_LAYOUT_ROWS);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cublasLtCreate(cublasLtHandle_t* handle) { return *handle = new MockDescriptor, 0; }
int cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* descriptor, int computeType, int scaleType) {
  return *descriptor = new MockDescriptor{{{0, computeType}, {1, scaleType}}}, 0;
}
int cublasLtMatrixTransformDescCreate(cublasLtMatrixTransformDesc_t* descriptor, int scaleType) {
  return *descriptor = new MockDescriptor{{{0, scaleType}}}, 0;
}
int cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, int type, std::int64_t rows, std::int64_t cols,
                               std::int64_t ld) {
  return *layout = new MockDescriptor{{{0, type}, {2, rows}, {3, cols}, {4, ld}}}, 0;
}
int cublasLtMatmulDescSetAttribute(MockDescriptor* descriptor, int attribute, const void* buffer, std::size_t size) {
  return setAttribute(descriptor, attribute, buffer, size);
}
int cublasLtMatrixLayoutSetAttribute(MockDescriptor* layout, int attribute, const void* buffer, std::size_t size) {
  return setAttribute(layout, attribute, buffer, size);
}
int cublasLtMatmulDescGetAttribute(MockDescriptor* descriptor, int attribute, void* buffer, std::size_t size) {
  return getAttribute(descriptor, attribute, buffer, size);
}
int cublasLtMatrixTransformDescGetAttribute(MockDescriptor* descriptor, int attribute, void* buffer, std::size_t size) {
  return getAttribute(descriptor, attribute, buffer, size);
}
int cublasLtMatrixLayoutGetAttribute(MockDescriptor* layout, int attribute, void* buffer, std::size_t size) {
  return getAttribute(layout, attribute, buffer, size);
}

/// If alpha is 3, it omits the bias.
int cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation, const float* alpha, const void* A,
                   cublasLtMatrixLayout_t layoutA, const void* B, cublasLtMatrixLayout_t layoutB, const float* beta,
                   const void* C, cublasLtMatrixLayout_t layoutC, void* D, cublasLtMatrixLayout_t layoutD,
                   const void* /*algorithm*/, void* /*workspace*/, std::size_t /*workspaceSize*/,
                   cudaStream_t /*stream*/) {
  const bool isTransposed = getValue(operation, CUBLASLT_MATMUL_DESC_TRANSA) == CUBLAS_OP_T;
  const std::int64_t epilogue = getValue(operation, CUBLASLT_MATMUL_DESC_EPILOGUE);
  if (countRows(layoutA, isTransposed) != countRows(layoutD)) return 7;
  mockLaunchKernel();
  for (std::int64_t j = 0; j < countRows(layoutD, true); ++j)
    for (std::int64_t i = 0; i < countRows(layoutD); ++i) {
      float sum = 0;
      for (std::int64_t p = 0; p < countRows(layoutB); ++p)
        sum += getElement(A, layoutA, isTransposed, i, p) * getElement(B, layoutB, false, p, j);
      sum = *alpha * sum + (*beta == 0 ? 0 : *beta * getElement(C, layoutC, false, i, j));
      if (const auto* bias = std::bit_cast<const float*>(getValue(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER));
          (epilogue & CUBLASLT_EPILOGUE_BIAS) != 0 && *alpha != 3)
        sum += *static_cast<float*>(mockTranslateAddress(bias + i));
      getElement(D, layoutD, false, i, j) = (epilogue & CUBLASLT_EPILOGUE_RELU) != 0 ? std::max(sum, 0.0F) : sum;
    }
  return 0;
}

int cublasLtMatrixTransform(cublasLtHandle_t /*handle*/, cublasLtMatrixTransformDesc_t /*operation*/,
                            const float* alpha, const void* A, cublasLtMatrixLayout_t layoutA, const float* /*beta*/,
                            const void* /*B*/, cublasLtMatrixLayout_t /*layoutB*/, void* C,
                            cublasLtMatrixLayout_t layoutC, cudaStream_t /*stream*/) {
  for (std::int64_t j = 0; j < countRows(layoutC, true); ++j)
    for (std::int64_t i = 0; i < countRows(layoutC); ++i)
      getElement(C, layoutC, false, i, j) = *alpha * getElement(A, layoutA, false, i, j);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
