#include "engine/math/reference/cpu_blas.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <vector>

#include "engine/core/base/error.h"

namespace blascope {
namespace {

/// Older OpenBLAS builds do not recognise newer processors, and fall back to kernels six times slower.
const char* selectCoreType() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) return "SkylakeX";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "Haswell";
#endif
  return nullptr;
}

void* openLibrary() {
  std::vector<const char*> setVariables;
  const auto setDefaultVariable = [&](const char* variable, const char* value) {
    if (value != nullptr && std::getenv(variable) == nullptr && setenv(variable, value, 0) == 0)
      setVariables.push_back(variable);
  };
  setDefaultVariable("OPENBLAS_CORETYPE", selectCoreType());
  setDefaultVariable("OPENBLAS_NUM_THREADS", "1");
  void* handle = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
  for (const char* variable : setVariables) unsetenv(variable);  // Hides them from child processes.
  // The engine's threads each multiply one tile.
  if (handle != nullptr) reinterpret_cast<void (*)(int)>(dlsym(handle, "openblas_set_num_threads"))(1);
  return handle;
}

void* getLibrary() {
  static void* const handle = openLibrary();
  return handle;
}

void* requireBlasSymbol(const std::string& name) {
  void* symbol = findCpuBlasSymbol(name);
  if (symbol == nullptr) throw DeviceError("the CPU reference needs OpenBLAS: install the package libopenblas0");
  return symbol;
}

/// Calls the d or z form of a Fortran routine, which takes every argument by address.
template <class... Args>
void callFortran(void* routine, Args... args) {
  const auto getAddress = []<class Arg>(Arg& arg) -> const void* {
    if constexpr (std::is_pointer_v<Arg>)
      return arg;
    else
      return &arg;
  };
  reinterpret_cast<void (*)(decltype(getAddress(args))...)>(routine)(getAddress(args)...);
}

template <class T>
void* findFortranRoutine(const char* name) {
  return requireBlasSymbol(fmt::format("{}{}_", std::is_same_v<T, double> ? 'd' : 'z', name));
}

int toBlasInt(Index value) { return static_cast<int>(std::max<Index>(value, 1)); }

}  // namespace

void loadCpuBlas() { getLibrary(); }

void* findCpuBlasSymbol(const std::string& name) {
  return getLibrary() != nullptr ? dlsym(getLibrary(), name.c_str()) : nullptr;
}

std::string getCpuBlasCoreName() {
  return reinterpret_cast<const char* (*)()>(requireBlasSymbol("openblas_get_corename"))();
}

template <class T>
void multiplyPanelsNaive(const Panel<T>& a, const Panel<T>& b, bool accumulate, T* out) {
  if (!accumulate) std::fill_n(out, a.rows * b.cols, T{});
  for (Index j = 0; j < b.cols; ++j)
    for (Index p = 0; p < a.cols; ++p)
      for (Index i = 0; i < a.rows; ++i) out[j * a.rows + i] += multiplyScalars(a.at(i, p), b.at(p, j));
}

template <class T>
void multiplyPanels(const Panel<T>& a, const Panel<T>& b, bool accumulate, T* out) {
  constexpr Index maxNaiveWork = 1024;
  if (a.rows * a.cols * b.cols <= maxNaiveWork) return multiplyPanelsNaive(a, b, accumulate, out);
  const auto getTransposeFlag = [](const Panel<T>& panel) { return panel.transposed ? 'T' : 'N'; };
  const auto getLeadingDimension = [](const Panel<T>& panel) {
    return toBlasInt(panel.transposed ? panel.cols : panel.rows);
  };
  const T alpha = 1;
  const T beta = accumulate ? 1 : 0;
  if (a.rows > 1 && b.cols > 1) {
    static void* const gemm = findFortranRoutine<T>("gemm");
    return callFortran(gemm, getTransposeFlag(a), getTransposeFlag(b), toBlasInt(a.rows), toBlasInt(b.cols),
                       toBlasInt(a.cols), alpha, a.data, getLeadingDimension(a), b.data, getLeadingDimension(b), beta,
                       out, toBlasInt(a.rows));
  }
  static void* const gemv = findFortranRoutine<T>("gemv");
  Panel<T> matrix = b.cols == 1 ? a : Panel<T>{b.data, b.cols, b.rows, !b.transposed};
  if (matrix.rows == 1) matrix.transposed = true;  // One long column is far faster than many short ones.
  if (!accumulate) std::fill_n(out, matrix.rows, T{});
  callFortran(gemv, getTransposeFlag(matrix), getLeadingDimension(matrix),
              toBlasInt(matrix.transposed ? matrix.rows : matrix.cols), alpha, matrix.data, getLeadingDimension(matrix),
              b.cols == 1 ? b.data : a.data, 1, alpha, out, 1);
}

template <class T>
void solveTriangular(const T* a, bool lower, Index n, Index columnCount, T* b) {
  static void* const trsm = findFortranRoutine<T>("trsm");
  callFortran(trsm, 'L', lower ? 'L' : 'U', 'N', 'N', toBlasInt(n), toBlasInt(columnCount), T{1}, a, toBlasInt(n), b,
              toBlasInt(n));
}

template <class T>
void solveGeneral(T* a, Index n, Index columnCount, T* b) {
  static void* const gesv = findFortranRoutine<T>("gesv");
  std::vector<int> pivots(n);
  int info = 0;
  callFortran(gesv, toBlasInt(n), toBlasInt(columnCount), a, toBlasInt(n), pivots.data(), b, toBlasInt(n), &info);
  if (info != 0) std::fill_n(b, n * columnCount, std::numeric_limits<double>::quiet_NaN());
}

template void multiplyPanels(const Panel<double>&, const Panel<double>&, bool, double*);
template void multiplyPanels(const Panel<Complex>&, const Panel<Complex>&, bool, Complex*);
template void multiplyPanelsNaive(const Panel<double>&, const Panel<double>&, bool, double*);
template void multiplyPanelsNaive(const Panel<Complex>&, const Panel<Complex>&, bool, Complex*);
template void solveTriangular(const double*, bool, Index, Index, double*);
template void solveTriangular(const Complex*, bool, Index, Index, Complex*);
template void solveGeneral(double*, Index, Index, double*);
template void solveGeneral(Complex*, Index, Index, Complex*);

}  // namespace blascope
