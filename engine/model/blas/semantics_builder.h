#pragma once

#include "engine/model/blas/semantics.h"

namespace blascope {

/// Builds the semantics of a routine family. Strides, types and scalars are inferred from its signature.
class SemanticsBuilder {
 public:
  explicit SemanticsBuilder(const Call& call);

  const Call& getCall() const { return call_; }
  /// A flag's value, or 0 where it is absent or illegal.
  int getFlag(Param param) const;
  /// True for an invalid operation value that is passed to a routine that does not check it.
  bool isUnknownOperation(Param param) const;
  bool isTransposed(Param param) const { return getFlag(param) != cublas::opN; }
  bool isLeftSide() const { return getFlag(Param::side) == cublas::left; }
  /// The routine's type, or that of x if an argument gives it.
  ElementType getType() const;
  /// Needs FamilyTraits::hasOptionalArrays.
  bool isNull(Param pointer) const { return call_[pointer].pointer.buffer < 0 && !call_[pointer].literal; }

  /// Its type is that of its type argument, or else getType().
  ArrayParameter& addArray(Param pointer, ArrayParameter::Form form);
  ArrayParameter& getArray(Param pointer) { return semantics.arrays.at(semantics.findArrayIndex(pointer)); }
  ArrayParameter& addVector(Param pointer, Param length);
  /// `rows` and `cols` are those of op(matrix), where `operation` is given.
  ArrayParameter& addMatrix(Param pointer, Param rows, Param cols, Param operation = Param::none);
  /// The order-`n` triangle that uplo selects, in full, band or packed storage as the signature implies. With
  /// Mirror::none it is a triangular matrix, and diag applies.
  ArrayParameter& addTriangle(Param pointer, Param n, Mirror mirror);
  /// Makes the formula apply the flag `operation` to `parameter`, without changing its sizes.
  void applyOperation(Param operation, ArrayParameter& parameter) const;
  /// A type argument overrides `type`.
  void addResult(ElementType type);
  void makeReal(Param scalar);

  /// `text` uses the parameters' names, each denoting op(array).
  void setFormula(std::string_view text);

  RoutineSemantics semantics;

 private:
  const Call& call_;
};

/// The type of alpha and beta.
ElementType getScalarType(const Call& call);
/// GemmEx's compute type, also for the legacy cudaDataType argument. -1 if it is neither.
int getComputeType(const Call& call);

}  // namespace blascope
