#include <fmt/core.h>

#include "engine/model/blas/algorithm_families.h"
#include "engine/model/blas/lt_families.h"
#include "engine/model/blas/semantics_builder.h"
#include "engine/model/blas/signatures.h"
#include "engine/model/blas/type_combinations.h"

// The semantics of each routine family.
namespace blascope {
namespace {

using enum Param;
using Builder = SemanticsBuilder&;
constexpr Mirror symmetric = Mirror::symmetric;
constexpr Mirror hermitian = Mirror::hermitian;

constexpr std::string_view getTransposeSuffix(Mirror mirror) { return mirror == hermitian ? "^H" : "^T"; }

// ---- Level 1 ----

void describeVectorPair(Builder builder, std::string_view formula) {
  builder.addVector(x, n);
  builder.addVector(y, n);
  builder.setFormula(formula);
}

void describeVectorSum(Builder builder) { describeVectorPair(builder, "y = alpha*x + y"); }
void describeCopy(Builder builder) { describeVectorPair(builder, "y = x"); }
void describeSwap(Builder builder) { describeVectorPair(builder, "x = y; y = x"); }

template <bool RealScalar>
void describeScale(Builder builder) {
  builder.addVector(x, n);
  if (RealScalar) builder.makeReal(alpha);
  builder.setFormula("x = alpha*x");
  builder.semantics.needsPositiveStride = builder.semantics.readsZeroTerms = true;
}

template <bool RealSine>
void describeRotation(Builder builder) {
  builder.makeReal(c);
  if (RealSine) builder.makeReal(s);
  describeVectorPair(builder, "x = c*x + s*y; y = c*y - conj(s)*x");
  builder.semantics.readsZeroTerms = true;
}

template <Mirror Kind>
void describeInnerProduct(Builder builder) {
  builder.addResult(builder.getType());
  describeVectorPair(builder, fmt::format("result = x{}*y", getTransposeSuffix(Kind)));
}

/// `{}` in `formula` is replaced by BLAS's element magnitude, |re| + |im|.
void describeReduction(Builder builder, ElementType resultType, std::string_view formula) {
  builder.addVector(x, n);
  builder.addResult(resultType);
  builder.setFormula(
      fmt::format(fmt::runtime(formula), isComplex(builder.getType()) ? "abs(real(x)) + abs(imag(x))" : "abs(x)"));
  builder.semantics.needsPositiveStride = true;
}

void describeAbsoluteSum(Builder builder) {
  describeReduction(builder, getTraits(builder.getType()).component, "result = sum({})");
}
void describeNorm(Builder builder) {
  describeReduction(builder, getTraits(builder.getType()).component, "result = norm(x)");
}
void describeLargestIndex(Builder builder) { describeReduction(builder, ElementType::i32, "result = argmax({}) + 1"); }
void describeSmallestIndex(Builder builder) { describeReduction(builder, ElementType::i32, "result = argmin({}) + 1"); }

// ---- Level 2 ----

ArrayParameter& describeGeneralMatrixVector(Builder builder) {
  // Given a letter such as 'N' or 'T', cuBLAS keeps the vectors' lengths of CUBLAS_OP_N, but transposes.
  ArrayParameter& matrix = builder.isUnknownOperation(trans) ? builder.addMatrix(A, n, m) : builder.addMatrix(A, m, n);
  builder.applyOperation(trans, matrix);
  builder.addVector(x, matrix.transposed ? matrix.rows : matrix.cols);
  builder.addVector(y, matrix.transposed ? matrix.cols : matrix.rows);
  builder.setFormula("y = alpha*A*x + beta*y");
  return matrix;
}

void describeDenseMatrixVector(Builder builder) {
  builder.semantics.hasRelaxedChecks = true;
  describeGeneralMatrixVector(builder);
  builder.semantics.zeroAlphaSkip = ZeroAlphaSkip::inHostMode;
}

/// A and x have 16 bits. The scalars and sums are floats.
template <bool HasFloatOutput>
void describeMixedMatrixVector(Builder builder) {
  describeDenseMatrixVector(builder);
  if (!HasFloatOutput || builder.getCall().getFamily().batching == Batching::pointers)
    builder.semantics.zeroAlphaSkip = ZeroAlphaSkip::inSummingKernel;
  builder.semantics.scalarType = builder.getArray(alpha).type = builder.getArray(beta).type = ElementType::f32;
  if (HasFloatOutput) builder.getArray(y).type = ElementType::f32;
}

template <Param From, Param To>
void describeTriangleCopy(Builder builder) {
  builder.addTriangle(From, n, Mirror::none);
  builder.addTriangle(To, n, Mirror::none);
  builder.setFormula(fmt::format("{} = {}", getName(To), getName(From)));
}

void describeBandMatrixVector(Builder builder) {
  ArrayParameter& matrix = describeGeneralMatrixVector(builder);
  matrix.form = ArrayParameter::Form::band;
  matrix.below = kl;
  matrix.above = ku;
  builder.semantics.zeroAlphaSkip = ZeroAlphaSkip::withUnitBeta;
}

template <Mirror Kind>
void describeSymmetricMatrixVector(Builder builder) {
  ArrayParameter& matrix = builder.addTriangle(A, n, Kind);
  matrix.zeroStrideAllowed = matrix.form == ArrayParameter::Form::matrix;
  builder.semantics.zeroAlphaSkip = matrix.zeroStrideAllowed ? ZeroAlphaSkip::never : ZeroAlphaSkip::withUnitBeta;
  describeVectorPair(builder, "y = alpha*A*x + beta*y");
}

template <bool Solve>
void describeTriangularMatrixVector(Builder builder) {
  builder.applyOperation(trans, builder.addTriangle(A, n, Mirror::none));
  builder.addVector(x, n);
  builder.setFormula(Solve ? "x = A \\ x" : "x = A*x");
}

template <Mirror Kind>
void describeOuterProduct(Builder builder) {
  builder.addVector(x, m);
  builder.addVector(y, n);
  builder.addMatrix(A, m, n);
  builder.setFormula(fmt::format("A = alpha*x*y{} + A", getTransposeSuffix(Kind)));
}

template <Mirror Kind>
void describeRankOneUpdate(Builder builder) {
  builder.addVector(x, n);
  builder.addTriangle(A, n, Kind);
  if (Kind == hermitian) builder.makeReal(alpha);
  if (Kind == symmetric) builder.semantics.zeroAlphaSkip = ZeroAlphaSkip::inHostMode;
  builder.setFormula(fmt::format("A = alpha*x*x{} + A", getTransposeSuffix(Kind)));
}

template <Mirror Kind>
void describeRankTwoUpdate(Builder builder) {
  builder.addTriangle(A, n, Kind);
  if (Kind == symmetric) builder.semantics.zeroAlphaSkip = ZeroAlphaSkip::inHostMode;
  describeVectorPair(
      builder, Kind == hermitian ? "A = alpha*x*y^H + conj(alpha)*y*x^H + A" : "A = alpha*x*y^T + alpha*y*x^T + A");
}

// ---- Level 3 ----

void describeGeneralProduct(Builder builder) {
  builder.addMatrix(A, m, k, transa);
  builder.addMatrix(B, k, n, transb);
  const bool hasHalfOutput =
      getElementSize(builder.addMatrix(C, m, n).type) == 2 && builder.getType() != ElementType::f16;
  builder.semantics.zeroAlphaSkip = hasHalfOutput ? ZeroAlphaSkip::withUnitBeta : ZeroAlphaSkip::inHostMode;
  builder.setFormula("C = alpha*A*B + beta*C");
}

template <Mirror Kind>
void describeSymmetricProduct(Builder builder) {
  builder.addTriangle(A, builder.isLeftSide() ? m : n, Kind);
  builder.addMatrix(B, m, n);
  builder.addMatrix(C, m, n);
  builder.semantics.zeroAlphaSkip = ZeroAlphaSkip::withUnitBeta;
  builder.setFormula(builder.isLeftSide() ? "C = alpha*A*B + beta*C" : "C = alpha*B*A + beta*C");
}

enum class Factors { one, two, twoSymmetrized };

template <Mirror Kind, Factors Count>
void describeRankKUpdate(Builder builder) {
  builder.addMatrix(A, n, k, trans);
  if (Count != Factors::one) builder.addMatrix(B, n, k, trans);
  // cuBLAS treats T and C alike, as the operation that keeps the result symmetric or Hermitian.
  for (ArrayParameter& factor : builder.semantics.arrays) factor.conjugated = factor.transposed && Kind == hermitian;
  builder.addTriangle(C, n, Kind).type = builder.getType();  // The Ex forms ignore Ctype.
  builder.semantics.zeroAlphaSkip = ZeroAlphaSkip::withUnitBeta;
  if (Kind == hermitian) builder.makeReal(beta);
  if (Kind == hermitian && Count == Factors::one) builder.makeReal(alpha);
  const std::string transposedTerm =
      fmt::format(" + {}*B*A{}", Kind == hermitian ? "conj(alpha)" : "alpha", getTransposeSuffix(Kind));
  builder.setFormula(fmt::format("C = alpha*A*{}{}{} + beta*C", Count == Factors::one ? "A" : "B",
                                 getTransposeSuffix(Kind), Count == Factors::twoSymmetrized ? transposedTerm : ""));
}

void describeTriangularProduct(Builder builder) {
  builder.applyOperation(trans, builder.addTriangle(A, builder.isLeftSide() ? m : n, Mirror::none));
  builder.addMatrix(B, m, n).inPlaceAllowed = true;
  builder.addMatrix(C, m, n);
  builder.semantics.zeroAlphaSkip = ZeroAlphaSkip::never;
  builder.setFormula(builder.isLeftSide() ? "C = alpha*A*B" : "C = alpha*B*A");
}

void describeTriangularSolve(Builder builder) {
  builder.applyOperation(trans, builder.addTriangle(A, builder.isLeftSide() ? m : n, Mirror::none));
  builder.addMatrix(B, m, n);
  builder.semantics.zeroAlphaSkip = ZeroAlphaSkip::never;
  builder.setFormula(builder.isLeftSide() ? "B = A \\ (alpha*B)" : "B = (alpha*B) / A");
}

void describeMatrixSum(Builder builder) {
  builder.addMatrix(A, m, n, transa).inPlaceAllowed = !builder.isTransposed(transa);
  builder.addMatrix(B, m, n, transb).inPlaceAllowed = !builder.isTransposed(transb);
  builder.addMatrix(C, m, n);
  builder.setFormula("C = alpha*A + beta*B");
}

void describeDiagonalProduct(Builder builder) {
  builder.addMatrix(A, m, n).inPlaceAllowed = true;
  builder.addVector(x, builder.isLeftSide() ? m : n).zeroStrideAllowed = true;
  builder.addMatrix(C, m, n);
  builder.setFormula(builder.isLeftSide() ? "C = diag(x)*A" : "C = A*diag(x)");
}

Family makeFamily(std::string_view name, std::string_view signature, int level, std::string_view summary,
                  void (*describe)(Builder), FamilyTraits traits = {}) {
  Family family{traits, name, summary, level, Batching::none, {}, describe};
  for (std::size_t start = 0; start < signature.size();) {
    const std::size_t end = std::min(signature.find(' ', start), signature.size());
    family.params.push_back(findParamByName(signature.substr(start, end - start)));
    start = end + 1;
  }
  if (family.hasParam(batchCount)) family.batching = family.hasParam(strideA) ? Batching::strided : Batching::pointers;
  family.typeCombinations = parseTypeCombinations(family);
  return family;
}

// The legal type arguments, as FamilyTraits::types lists them.
constexpr std::string_view
    scaleTypes = "f32 f32 f32, f64 f64 f64, cf32 cf32 cf32, cf64 cf64 cf64, f32 f16 f32, f32 bf16 f32",
    vectorSumTypes =
        "f32 f32 f32 f32, f64 f64 f64 f64, cf32 cf32 cf32 cf32, cf64 cf64 cf64 cf64, f32 f16 f16 f32, "
        "f32 bf16 bf16 f32",
    copyTypes = "f32 f32, f64 f64, cf32 cf32, cf64 cf64, f16 f16, bf16 bf16",
    innerProductTypes =
        "f32 f32 f32 f32, f64 f64 f64 f64, cf32 cf32 cf32 cf32, cf64 cf64 cf64 cf64, f16 f16 f16 f32, "
        "bf16 bf16 bf16 f32",
    rotationTypes =
        "f32 f32 f32 f32, f64 f64 f64 f64, cf32 cf32 cf32 cf32, cf64 cf64 cf64 cf64, f16 f16 f16 f32, "
        "bf16 bf16 bf16 f32, cf32 cf32 f32 cf32, cf64 cf64 f64 cf64",
    normTypes = "f32 f32 f32, f64 f64 f64, cf32 f32 f32, cf64 f64 f64, f16 f16 f32, bf16 bf16 f32",
    absoluteSumTypes = "f32 f32 f32, f64 f64 f64, cf32 f32 cf32, cf64 f64 cf64, f16 f32 f32, bf16 f32 f32",
    indexTypes = "f32, f64, cf32, cf64, f16, bf16",
    rotationSetupTypes = "f32 f32 f32, f64 f64 f64, f16 f16 f32, bf16 bf16 f32",
    modifiedRotationTypes = "f32 f32 f32 f32, f64 f64 f64 f64, f16 f16 f16 f32, bf16 bf16 bf16 f32",
    modifiedRotationSetupTypes =
        "f32 f32 f32 f32 f32 f32, f64 f64 f64 f64 f64 f64, f16 f16 f16 f16 f16 f32, "
        "bf16 bf16 bf16 bf16 bf16 f32";

}  // namespace

std::span<const Family> getFamilies() {
#define FAMILY(name, ...) makeFamily(#name, signature::name, __VA_ARGS__)
  static const std::array table{
      FAMILY(scal, 1, "Scale a vector", describeScale<false>, {.isScaling = true}),
      FAMILY(realScal, 1, "Scale a complex vector by a real number", describeScale<true>, {.isScaling = true}),
      FAMILY(axpy, 1, "Add a multiple of a vector", describeVectorSum),
      FAMILY(copy, 1, "Copy a vector", describeCopy),
      FAMILY(swap, 1, "Exchange two vectors", describeSwap, {.outputCount = 2}),
      FAMILY(rot, 1, "Apply a plane rotation", describeRotation<false>, {.outputCount = 2}),
      FAMILY(realRot, 1, "Apply a real rotation to complex vectors", describeRotation<true>, {.outputCount = 2}),
      FAMILY(dot, 1, "Dot product", describeInnerProduct<symmetric>),
      FAMILY(dotc, 1, "Conjugated dot product", describeInnerProduct<hermitian>),
      FAMILY(asum, 1, "Sum of absolute values", describeAbsoluteSum),
      FAMILY(nrm2, 1, "Euclidean norm", describeNorm),
      FAMILY(iamax, 1, "Index of the largest element, from 1", describeLargestIndex),
      FAMILY(iamin, 1, "Index of the smallest element, from 1", describeSmallestIndex),

      FAMILY(gemv, 2, "Matrix times vector", describeDenseMatrixVector),
      FAMILY(gbmv, 2, "Band matrix times vector", describeBandMatrixVector),
      FAMILY(symv, 2, "Symmetric matrix times vector", describeSymmetricMatrixVector<symmetric>),
      FAMILY(sbmv, 2, "Symmetric band matrix times vector", describeSymmetricMatrixVector<symmetric>),
      FAMILY(spmv, 2, "Packed symmetric matrix times vector", describeSymmetricMatrixVector<symmetric>),
      FAMILY(hemv, 2, "Hermitian matrix times vector", describeSymmetricMatrixVector<hermitian>),
      FAMILY(hbmv, 2, "Hermitian band matrix times vector", describeSymmetricMatrixVector<hermitian>),
      FAMILY(hpmv, 2, "Packed Hermitian matrix times vector", describeSymmetricMatrixVector<hermitian>),
      FAMILY(trmv, 2, "Triangular matrix times vector", describeTriangularMatrixVector<false>),
      FAMILY(tbmv, 2, "Triangular band matrix times vector", describeTriangularMatrixVector<false>),
      FAMILY(tpmv, 2, "Packed triangular matrix times vector", describeTriangularMatrixVector<false>),
      FAMILY(trsv, 2, "Triangular solve", describeTriangularMatrixVector<true>),
      FAMILY(tbsv, 2, "Triangular band solve", describeTriangularMatrixVector<true>),
      FAMILY(tpsv, 2, "Packed triangular solve", describeTriangularMatrixVector<true>),
      FAMILY(ger, 2, "Add an outer product", describeOuterProduct<symmetric>),
      FAMILY(gerc, 2, "Add a conjugated outer product", describeOuterProduct<hermitian>),
      FAMILY(syr, 2, "Symmetric rank-1 update", describeRankOneUpdate<symmetric>),
      FAMILY(spr, 2, "Packed symmetric rank-1 update", describeRankOneUpdate<symmetric>),
      FAMILY(her, 2, "Hermitian rank-1 update", describeRankOneUpdate<hermitian>),
      FAMILY(hpr, 2, "Packed Hermitian rank-1 update", describeRankOneUpdate<hermitian>),
      FAMILY(syr2, 2, "Symmetric rank-2 update", describeRankTwoUpdate<symmetric>),
      FAMILY(spr2, 2, "Packed symmetric rank-2 update", describeRankTwoUpdate<symmetric>),
      FAMILY(her2, 2, "Hermitian rank-2 update", describeRankTwoUpdate<hermitian>),
      FAMILY(hpr2, 2, "Packed Hermitian rank-2 update", describeRankTwoUpdate<hermitian>),
      FAMILY(gemvStridedBatched, 2, "Batch of matrices times vectors, by strides", describeDenseMatrixVector),
      FAMILY(gemvBatched, 2, "Batch of matrices times vectors, by pointers", describeDenseMatrixVector),

      FAMILY(gemm, 3, "Matrix product", describeGeneralProduct),
      FAMILY(geam, 3, "Add or transpose matrices", describeMatrixSum, {.isMatrixSum = true}),
      FAMILY(dgmm, 3, "Scale rows or columns", describeDiagonalProduct, {.isScaling = true}),
      FAMILY(gemm3m, 3, "Complex product in three real ones", describeGeneralProduct, {.uses3mMethod = true}),
      FAMILY(symm, 3, "Product with a symmetric matrix", describeSymmetricProduct<symmetric>),
      FAMILY(hemm, 3, "Product with a Hermitian matrix", describeSymmetricProduct<hermitian>),
      FAMILY(syrk, 3, "Symmetric rank-k update", describeRankKUpdate<symmetric, Factors::one>),
      FAMILY(herk, 3, "Hermitian rank-k update", describeRankKUpdate<hermitian, Factors::one>),
      FAMILY(syr2k, 3, "Symmetric rank-2k update", describeRankKUpdate<symmetric, Factors::twoSymmetrized>),
      FAMILY(her2k, 3, "Hermitian rank-2k update", describeRankKUpdate<hermitian, Factors::twoSymmetrized>),
      FAMILY(syrkx, 3, "One triangle of a product", describeRankKUpdate<symmetric, Factors::two>),
      FAMILY(herkx, 3, "One triangle of a Hermitian product", describeRankKUpdate<hermitian, Factors::two>),
      FAMILY(trmm, 3, "Product with a triangular matrix", describeTriangularProduct, {.isInPlaceInBlas = true}),
      FAMILY(trsm, 3, "Triangular solve with many right-hand sides", describeTriangularSolve),
      FAMILY(gemmStridedBatched, 3, "Batch of products, by strides", describeGeneralProduct),
      FAMILY(gemmBatched, 3, "Batch of products, by pointers", describeGeneralProduct),
      FAMILY(trsmBatched, 3, "Batch of triangular solves, by pointers", describeTriangularSolve),
      FAMILY(gemmEx, 3, "Mixed-precision product", describeGeneralProduct),
      FAMILY(sgemmEx, 3, "Mixed-precision product with float sums", describeGeneralProduct),
      FAMILY(gemmStridedBatchedEx, 3, "Mixed-precision batch, by strides", describeGeneralProduct),
      FAMILY(gemmBatchedEx, 3, "Mixed-precision batch, by pointers", describeGeneralProduct),

      // The searches prefer earlier families, so the variants of the routines above follow them.
      FAMILY(scalEx, 1, "Scale a vector of any type", describeScale<false>,
             {.isScaling = true, .checksTypeValues = true, .types = scaleTypes}),
      FAMILY(axpyEx, 1, "Add a multiple of a vector of any type", describeVectorSum,
             {.checksTypeValues = true, .types = vectorSumTypes}),
      FAMILY(copyEx, 1, "Copy a vector of any type", describeCopy, {.types = copyTypes}),
      FAMILY(swapEx, 1, "Exchange two vectors of any type", describeSwap, {.outputCount = 2, .types = copyTypes}),
      FAMILY(rotEx, 1, "Rotate vectors of any type", describeRotation<false>,
             {.outputCount = 2, .types = rotationTypes}),
      FAMILY(dotEx, 1, "Dot product of any type", describeInnerProduct<symmetric>,
             {.checksTypeValues = true, .types = innerProductTypes}),
      FAMILY(dotcEx, 1, "Conjugated dot product of any type", describeInnerProduct<hermitian>,
             {.checksTypeValues = true, .types = innerProductTypes}),
      FAMILY(asumEx, 1, "Sum of absolute values of any type", describeAbsoluteSum, {.types = absoluteSumTypes}),
      FAMILY(nrm2Ex, 1, "Euclidean norm of any type", describeNorm, {.checksTypeValues = true, .types = normTypes}),
      FAMILY(iamaxEx, 1, "Index of the largest element of any type", describeLargestIndex, {.types = indexTypes}),
      FAMILY(iaminEx, 1, "Index of the smallest element of any type", describeSmallestIndex, {.types = indexTypes}),
      FAMILY(rotg, 1, "Construct a plane rotation", describeRotationSetup,
             {.outputCount = 4, .has64BitVariant = false}),
      FAMILY(rotgEx, 1, "Construct a plane rotation of any type", describeRotationSetup,
             {.outputCount = 4, .has64BitVariant = false, .types = rotationSetupTypes}),
      FAMILY(rotm, 1, "Apply a modified rotation", describeModifiedRotation, {.outputCount = 2}),
      FAMILY(rotmEx, 1, "Apply a modified rotation of any type", describeModifiedRotation,
             {.outputCount = 2, .types = modifiedRotationTypes}),
      FAMILY(rotmg, 1, "Construct a modified rotation", describeModifiedRotationSetup,
             {.outputCount = 4, .has64BitVariant = false}),
      FAMILY(rotmgEx, 1, "Construct a modified rotation of any type", describeModifiedRotationSetup,
             {.outputCount = 4, .has64BitVariant = false, .types = modifiedRotationSetupTypes}),

      FAMILY(gemvMixedStridedBatched, 2, "16-bit batch with float sums, by strides", describeMixedMatrixVector<false>),
      FAMILY(gemvMixedBatched, 2, "16-bit batch with float sums, by pointers", describeMixedMatrixVector<false>),
      FAMILY(gemvFloatStridedBatched, 2, "16-bit batch into floats, by strides", describeMixedMatrixVector<true>),
      FAMILY(gemvFloatBatched, 2, "16-bit batch into floats, by pointers", describeMixedMatrixVector<true>),
      FAMILY(tpttr, 2, "Unpack a triangle", describeTriangleCopy<AP, A>, {.has64BitVariant = false}),
      FAMILY(trttp, 2, "Pack a triangle", describeTriangleCopy<A, AP>, {.has64BitVariant = false}),

      FAMILY(getrfBatched, 3, "Batch of LU factorizations", describeLuFactorization,
             {.outputCount = 3, .hasOptionalArrays = true, .has64BitVariant = false}),
      FAMILY(getrsBatched, 3, "Batch of solves, from LU factors", describeLuSolve,
             {.outputCount = 2, .hasOptionalArrays = true, .has64BitVariant = false, .isLuSolve = true}),
      FAMILY(getriBatched, 3, "Batch of inverses, from LU factors", describeLuInverse,
             {.outputCount = 2, .hasOptionalArrays = true, .has64BitVariant = false}),
      FAMILY(matinvBatched, 3, "Batch of small inverses", describeSmallInverse,
             {.outputCount = 2, .has64BitVariant = false}),
      FAMILY(geqrfBatched, 3, "Batch of QR factorizations", describeQrFactorization,
             {.outputCount = 3, .has64BitVariant = false}),
      FAMILY(gelsBatched, 3, "Batch of least-squares solves", describeLeastSquares,
             {.outputCount = 4, .hasOptionalArrays = true, .has64BitVariant = false}),

      FAMILY(cgemmEx, 3, "Complex product with type arguments", describeGeneralProduct,
             {.uses3mMethod = true, .types = "cf32 cf32 cf32"}),
      FAMILY(gemm3mEx, 3, "3M product with type arguments", describeGeneralProduct,
             {.uses3mMethod = true, .types = "cf32 cf32 cf32"}),
      FAMILY(gemm3mStridedBatched, 3, "Batch of 3M products, by strides", describeGeneralProduct,
             {.uses3mMethod = true}),
      FAMILY(gemm3mBatched, 3, "Batch of 3M products, by pointers", describeGeneralProduct, {.uses3mMethod = true}),
      FAMILY(syrkEx, 3, "Symmetric rank-k update with type arguments", describeRankKUpdate<symmetric, Factors::one>,
             {.types = "cf32 cf32"}),
      FAMILY(syrk3mEx, 3, "Symmetric rank-k update by the 3M method", describeRankKUpdate<symmetric, Factors::one>,
             {.uses3mMethod = true, .types = "cf32 cf32"}),
      FAMILY(herkEx, 3, "Hermitian rank-k update with type arguments", describeRankKUpdate<hermitian, Factors::one>,
             {.types = "cf32 cf32"}),
      FAMILY(herk3mEx, 3, "Hermitian rank-k update by the 3M method", describeRankKUpdate<hermitian, Factors::one>,
             {.uses3mMethod = true, .types = "cf32 cf32"}),
      makeLtMatmulFamily(),
      makeLtTransformFamily(),
  };
#undef FAMILY
  return table;
}

}  // namespace blascope
