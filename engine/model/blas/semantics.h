#pragma once

#include <string>
#include <vector>

#include "engine/math/expression/formula.h"
#include "engine/model/blas/call.h"

namespace blascope {

/// How a routine uses one pointer argument, in terms of its other parameters. `none` denotes a size of 1.
struct ArrayParameter {
  enum class Form { scalar, vector, matrix, band, packed };
  Param pointer = Param::none;
  Form form = Form::scalar;
  ElementType type = ElementType::f32;
  Param rows = Param::none, cols = Param::none;  ///< As stored, before op() is applied.
  Param stride = Param::none;                    ///< The leading dimension or increment.
  Param batchStride = Param::none;
  Param below = Param::none, above = Param::none;  ///< A band's widths.
  Band triangle;                                   ///< The referenced triangle, where uplo selects one.
  Mirror mirror = Mirror::none;
  bool unitDiagonal = false;
  Param operation = Param::none;  ///< The flag that transposes the array.
  bool transposed = false, conjugated = false;
  bool written = false;
  bool zeroStrideAllowed = false;
  bool inPlaceAllowed = false;  ///< The array may alias the output exactly.

  /// Where the array must be. If empty, the pointer mode decides.
  std::optional<MemorySpace> memory = MemorySpace::device;
  bool isPointerArray = false;     ///< The argument is a device array with a pointer to each batch entry.
  bool isContiguousBatch = false;  ///< Its batch entries follow each other, with no stride parameter.
  bool isUsed = true;              ///< False for an optional array whose pointer is null.
  /// The data decide which elements the routine reads or writes, so the others need not be initialized.
  bool isPartlyUsed = false;
  Index fixedLength = 0;            ///< If not 0, the length of a vector, in place of `rows`.
  Param lengthLimit = Param::none;  ///< A vector's length is the smaller of `rows` and this.
  Order order = Order::col;
  /// One element stands for this many of `rows` and of `cols`: a byte of a bit mask, or a block's scale.
  Index rowBlock = 1, colBlock = 1;

  bool hasDerivedLength() const { return fixedLength > 0 || lengthLimit != Param::none; }
};

inline MemorySpace getExpectedMemory(const Call& call, const ArrayParameter& parameter) {
  return parameter.memory.value_or(call.scalarMemory);
}

/// When alpha = 0 makes cuBLAS skip reading the operands that alpha scales. The manual specifies `always`.
/// `inSummingKernel` is `withUnitBeta`, and also any call whose sums have several terms.
enum class ZeroAlphaSkip { always, inHostMode, inSummingKernel, withUnitBeta, never };

/// The semantics of a routine for given flags and types. They depend on no size or pointer, except on which
/// optional arrays are null, and on whether a cublasLt call has a batch.
struct RoutineSemantics {
  std::vector<ArrayParameter> arrays;  ///< Includes scalars. A symbol in `formula` is an index here.
  std::vector<std::string> names;      ///< The parameter name of each of `arrays`.
  std::vector<Assignment> formula;     ///< Each assignment reads the values from before the call.
  ElementType scalarType = ElementType::f32;
  bool isNoOpWhenEmpty = false;                         ///< With any size 0, even scaling by beta is skipped.
  bool needsPositiveStride = false;                     ///< An increment below 1 has the effect of n = 0.
  bool readsZeroTerms = false;                          ///< A zero scalar still multiplies, so NaN stays NaN.
  ZeroAlphaSkip zeroAlphaSkip = ZeroAlphaSkip::always;  ///< `withUnitBeta` needs host mode too.
  /// cuBLAS checks little but the leading dimension, and a negative size counts as 0.
  bool hasRelaxedChecks = false;

  /// The index of `pointer` in `arrays`, or -1 if the routine has no such parameter.
  int findArrayIndex(Param pointer) const;
  const ArrayParameter& getOutput() const { return arrays[formula[0].target]; }
};

/// The argument that gives the type of `pointer`, or `none`.
Param findTypeParam(const Family& family, Param pointer);
/// True if the header declares `pointer` as `void*`.
bool isUntypedPointer(const Family& family, Param pointer);

/// Illegal flags and types are treated as their defaults. Results are cached for the lifetime of the process.
const RoutineSemantics& getRoutineSemantics(const Call& call);

/// True if the call skips reading the operands that a zero alpha scales. `beta` is empty if it is absent or unknown.
bool skipsZeroAlpha(const Call& call, const std::optional<Complex>& beta);

/// The elements that `parameter` denotes in `call`, for a pointer to byte `offset`.
View makeView(const ArrayParameter& parameter, const Call& call, Index offset);

}  // namespace blascope
