#include "engine/model/blas/library_defects.h"

#include <numeric>

#include "engine/model/blas/lt_rule_checker.h"

namespace blascope {
namespace {

using Defect = std::optional<std::string_view>;

class LtDefectFinder : LtRuleChecker {
 public:
  using LtRuleChecker::LtRuleChecker;

  Defect findTransformDefect() const {
    if (!isMemoryCopy()) return std::nullopt;
    if (isComplex(getType(Ctype)) && get(transa) == cublas::opC)
      return "cuBLAS 13.1 ignores the conjugation where cublasLtMatrixTransform otherwise only copies its input.";
    if (get(batchCount) > 1)
      return "Where cublasLtMatrixTransform only copies a batch, cuBLAS 13.1 may copy just its first matrix.";
    return std::nullopt;
  }

  Defect findMatmulDefect() const {
    if (std::min(sizes_.m, sizes_.n) == 1 && call_[alpha].literal == 0.0) {
      if (call_[beta].literal == 1.0)
        return "With alpha = 0, beta = 1 and a D of one row or column, cuBLAS 13.1 may return without writing D.";
      if (epilogue_.hasAny(cublas::biasGradientABit | cublas::biasGradientBBit))
        return "With alpha = 0 and a D of one row or column, cuBLAS 13.1 may write zeros as the bias gradient.";
    }
    if (std::min(sizes_.m, sizes_.n) > 1 && hasUnalignedOutput())
      return "Where D or ldd has a lower alignment than C and ldc, cuBLAS 13.1 may pick a kernel that faults or "
             "misplaces D.";
    if (get(pointerMode) == cublas::alphaVectorHostBeta && get(batchModeD) == cublas::pointerArrayBatch)
      return "With a vector alpha and a batch of pointers, cuBLAS 13.1 faults.";
    if (hasScaleArrays() &&
        (get(scaleModeA) == cublas::outerVectorScale) != (get(scaleModeB) == cublas::outerVectorScale))
      return "With a vector scale for one input and block scales for the other, cuBLAS 13.1 may abort the process.";
    return std::nullopt;
  }

 private:
  /// Some kernels are picked by the alignment of C alone.
  bool hasUnalignedOutput() const {
    const Index elementSize = getElementSize(getType(Dtype));
    const auto getAlignment = [&](const LtLayout& layout) {
      return std::gcd(std::gcd(get(layout.ld), call_[layout.pointer].pointer.offset / elementSize),
                      isInteger(getType(Dtype)) ? 16 : 16 / elementSize);
    };
    return getAlignment(ltLayoutD) < getAlignment(getLayoutOfC());
  }
};

Defect findLuSolveDefect(const Call& call) {
  constexpr Index maxUnblockedOrder = 64;
  if (call.scalarMemory == MemorySpace::host || call.getInteger(Param::n) <= maxUnblockedOrder ||
      call.getInteger(Param::nrhs) == 0 || call.getInteger(Param::batchCount) == 0)
    return std::nullopt;
  return "In device pointer mode, with n over 64, getrsBatched of cuBLAS 13.1 may crash the process.";
}

}  // namespace

Defect findLibraryDefect(const Call& call) {
  const Family& family = call.getFamily();
  if (!(family.usesDescriptors || family.isLuSolve) || findRejection(call)) return std::nullopt;
  if (family.isLuSolve) return findLuSolveDefect(call);
  return family.isMatrixSum ? LtDefectFinder(call).findTransformDefect() : LtDefectFinder(call).findMatmulDefect();
}

}  // namespace blascope
