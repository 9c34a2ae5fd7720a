#include "engine/model/blas/algorithm_families.h"

#include <fmt/core.h>

namespace blascope {
namespace {

/// A scalar in the memory that the pointer mode selects. It is an operand, never a literal.
ArrayParameter& addVariable(SemanticsBuilder& builder, Param pointer) {
  return builder.addArray(pointer, ArrayParameter::Form::scalar);
}

/// A flag, and the elements of H that the flag does not imply.
void addRotationEncoding(SemanticsBuilder& builder) {
  ArrayParameter& encoding = builder.addVector(Param::param, Param::none);
  encoding.fixedLength = 5;
  encoding.memory.reset();
  encoding.isPartlyUsed = true;
  encoding.inPlaceAllowed = false;
}

/// `length` integers for each batch entry. Returns false if they are optional and omitted.
bool addBatchIntegers(SemanticsBuilder& builder, Param pointer, Param length, bool isOptional) {
  ArrayParameter& integers = builder.addVector(pointer, length);
  integers.type = ElementType::i32;
  integers.isPointerArray = false;
  integers.isContiguousBatch = true;
  // A call with no pointers at all stands for its family, so it omits nothing.
  return integers.isUsed = !(isOptional && builder.isNull(pointer) && !builder.isNull(Param::A));
}

bool addPivots(SemanticsBuilder& builder) { return addBatchIntegers(builder, Param::P, Param::n, true); }

/// Adds A and P. Returns the formula of op(the matrix that they are the factorization of).
std::string addLuFactors(SemanticsBuilder& builder) {
  builder.addMatrix(Param::A, Param::n, Param::n);
  return addPivots(builder) ? "lu_product(A, P)" : "lu_unpivoted_product(A)";
}

/// One integer on the host, which is 0 unless an argument is illegal.
void addArgumentStatus(SemanticsBuilder& builder) {
  ArrayParameter& status = addVariable(builder, Param::info);
  status.type = ElementType::i32;
  status.memory = MemorySpace::host;
}

/// getrf, getri and matinv return early if n is 0: they write no `info`, and accept a leading dimension of 0.
void allowEmptyMatrices(SemanticsBuilder& builder) {
  builder.semantics.isNoOpWhenEmpty = true;
  for (ArrayParameter& array : builder.semantics.arrays) array.zeroStrideAllowed = true;
}

}  // namespace

void describeRotationSetup(SemanticsBuilder& builder) {
  for (const Param pointer : {Param::a, Param::b, Param::cosine, Param::sine}) addVariable(builder, pointer);
  builder.makeReal(Param::cosine);
  builder.setFormula(isComplex(builder.getType())
                         ? "a = crotg_r(a, b); cosine = crotg_c(a, b); sine = crotg_s(a, b)"
                         : "a = rotg_r(a, b); b = rotg_z(a, b); cosine = rotg_c(a, b); sine = rotg_s(a, b)");
}

void describeModifiedRotation(SemanticsBuilder& builder) {
  builder.addVector(Param::x, Param::n);
  builder.addVector(Param::y, Param::n);
  addRotationEncoding(builder);
  builder.setFormula("x = rotm_h11(param)*x + rotm_h12(param)*y; y = rotm_h21(param)*x + rotm_h22(param)*y");
}

void describeModifiedRotationSetup(SemanticsBuilder& builder) {
  for (const Param pointer : {Param::d1, Param::d2, Param::x1, Param::y1}) addVariable(builder, pointer);
  addRotationEncoding(builder);
  builder.setFormula(fmt::format(
      "d1 = rotmg_d1({0}); d2 = rotmg_d2({0}); x1 = rotmg_x1({0}); param = rotmg_param({0}, param)", "d1, d2, x1, y1"));
}

void describeLuFactorization(SemanticsBuilder& builder) {
  builder.addMatrix(Param::A, Param::n, Param::n);
  const bool hasPivots = addPivots(builder);
  addBatchIntegers(builder, Param::info, Param::none, false);
  allowEmptyMatrices(builder);
  const std::string_view factors = hasPivots ? "lu(A)" : "lu_unpivoted(A)";
  builder.setFormula(
      fmt::format("A = {0}{1}; info = zero_diagonal({0})", factors, hasPivots ? "; P = lu_pivots(A)" : ""));
}

void describeLuSolve(SemanticsBuilder& builder) {
  const std::string matrix = addLuFactors(builder);
  builder.addMatrix(Param::B, Param::n, Param::nrhs);
  addArgumentStatus(builder);
  const bool isConjugated = builder.getFlag(Param::trans) == cublas::opC && isComplex(builder.getType());
  builder.setFormula(fmt::format("B = {}{} \\ B; info = 0", matrix,
                                 isConjugated ? "^H" : (builder.isTransposed(Param::trans) ? "^T" : "")));
  builder.getArray(Param::A).operation = Param::trans;
}

void describeLuInverse(SemanticsBuilder& builder) {
  const std::string matrix = addLuFactors(builder);
  builder.addMatrix(Param::C, Param::n, Param::n);
  addBatchIntegers(builder, Param::info, Param::none, false);
  allowEmptyMatrices(builder);
  builder.setFormula(fmt::format("C = inv({}); info = zero_diagonal(A)", matrix));
}

void describeSmallInverse(SemanticsBuilder& builder) {
  builder.addMatrix(Param::A, Param::n, Param::n);
  builder.addMatrix(Param::Ainv, Param::n, Param::n);
  addBatchIntegers(builder, Param::info, Param::none, false);
  allowEmptyMatrices(builder);
  builder.setFormula("Ainv = inv(A); info = zero_diagonal(lu(A))");
}

void describeQrFactorization(SemanticsBuilder& builder) {
  builder.addMatrix(Param::A, Param::m, Param::n);
  builder.addVector(Param::tau, Param::n).lengthLimit = Param::m;
  addArgumentStatus(builder);
  builder.setFormula("A = qr(A); tau = qr_tau(A); info = 0");
}

void describeLeastSquares(SemanticsBuilder& builder) {
  builder.addMatrix(Param::A, Param::m, Param::n).operation = Param::trans;
  builder.addMatrix(Param::C, Param::m, Param::nrhs);
  addArgumentStatus(builder);
  const bool hasRankInfo = addBatchIntegers(builder, Param::devInfo, Param::none, true);
  builder.setFormula(
      fmt::format("C = qr_solve(A, C); A = qr(A); info = 0{}", hasRankInfo ? "; devInfo = zero_diagonal(qr(A))" : ""));
}

}  // namespace blascope
