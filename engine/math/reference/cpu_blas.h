#pragma once

#include <string>

#include "engine/core/matrix/element_type.h"

namespace blascope {

/// Loads OpenBLAS, single-threaded and with the kernels for this processor. It sets environment variables temporarily,
/// so a program calls it before it starts any thread.
void loadCpuBlas();

/// The kernels in use, such as "SkylakeX". Throws DeviceError if OpenBLAS is not installed.
std::string getCpuBlasCoreName();

/// The loaded library's function `name`, or null if there is none.
void* findCpuBlasSymbol(const std::string& name);

/// A contiguous column-major array, which may store the transpose of the logical matrix.
template <class T>
struct Panel {
  const T* data;
  Index rows, cols;  ///< The shape of the logical matrix.
  bool transposed = false;

  T at(Index row, Index col) const { return transposed ? data[row * cols + col] : data[col * rows + row]; }
};

/// out = a·b, or out += a·b. T is double or Complex.
template <class T>
void multiplyPanels(const Panel<T>& a, const Panel<T>& b, bool accumulate, T* out);
/// multiplyPanels() without OpenBLAS, for small panels and as the fallback for a faulty library.
template <class T>
void multiplyPanelsNaive(const Panel<T>& a, const Panel<T>& b, bool accumulate, T* out);

/// Overwrites `b`, which is `n` × `columnCount`, with a \ b.
template <class T>
void solveTriangular(const T* a, bool lower, Index n, Index columnCount, T* b);
/// Overwrites `b` with a \ b, and also overwrites `a`. A singular `a` gives NaN.
template <class T>
void solveGeneral(T* a, Index n, Index columnCount, T* b);

/// Multiplies without the standard library's checks for infinities, which cost more than the product.
inline double multiplyScalars(double a, double b) { return a * b; }
inline Complex multiplyScalars(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace blascope
