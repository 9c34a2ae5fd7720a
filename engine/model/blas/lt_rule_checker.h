#pragma once

#include <fmt/core.h>

#include "engine/model/blas/legality.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/lt_families.h"

namespace blascope {

/// The base of cublasLt's sets of rules. It keeps the first rule that a call breaks.
class LtRuleChecker {
 public:
  explicit LtRuleChecker(const Call& call) : call_(call), epilogue_(call), sizes_(getProductSizes(call)) {}

 protected:
  using enum Param;
  using enum ElementType;

  Index get(Param param) const { return call_[param].integer; }
  /// i64, which no rule accepts, for an unset or unknown type.
  ElementType getType(Param type) const { return toElementType(get(type)).value_or(i64); }
  bool isSet(Param pointer) const { return call_[pointer].pointer.buffer >= 0; }
  bool isTransposed(Param operation) const { return isTransposing(get(operation)); }
  bool isRowMajor(const LtLayout& layout) const { return get(layout.order) == cublas::rowOrder; }
  /// The size along which the elements are adjacent in memory.
  Param getContiguousExtent(const LtLayout& layout) const { return isRowMajor(layout) ? layout.cols : layout.rows; }
  Param getInnerExtentOfA() const { return isTransposed(transa) ? rowsA : colsA; }
  /// cublasLtMatmul uses the layout of D in place of a null layout of C.
  const LtLayout& getLayoutOfC() const { return get(Ctype) == unsetDataType ? ltLayoutD : ltLayoutC; }
  bool hasFloat8Inputs() const { return isFloat8(getType(Atype)); }
  bool hasE5m2Input() const { return getType(Atype) == f8e5m2 || getType(Btype) == f8e5m2; }
  bool hasScaleArrays() const {
    return get(scaleModeA) != cublas::tensorScale || get(scaleModeB) != cublas::tensorScale;
  }

  /// True if cublasLtMatrixTransform has one input, stored as its output is, which it copies with no kernel.
  bool isMemoryCopy() const;

  std::string formatValue(Param param) const;
  /// The reason is "`param` is VALUE; `rule`."
  void reject(Status status, Param param, std::string_view rule);
  void require(bool condition, Param param, std::string_view rule) {
    if (!condition) reject(Status::invalidValue, param, rule);
  }
  void requireSupport(bool condition, Param param, std::string_view rule) {
    if (!condition) reject(Status::notSupported, param, rule);
  }
  void requireEqual(Param param, Param other, std::string_view rule);
  /// `param` is a pointer, or counts elements of `type`. `subject` completes the rule "`subject` needs ...".
  void requireAlignment(Param param, ElementType type, Index byteCount, std::string_view subject,
                        Status status = Status::notSupported);

  const Call& call_;
  const Epilogue epilogue_;
  const ProductSizes sizes_;
  std::optional<Rejection> rejection_;
};

}  // namespace blascope
