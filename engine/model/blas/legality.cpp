#include "engine/model/blas/legality.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/math/expression/lexer.h"
#include "engine/model/blas/lt_kernel_support.h"
#include "engine/model/blas/lt_legality.h"
#include "engine/model/blas/semantics_builder.h"
#include "engine/model/blas/type_combinations.h"

namespace blascope {
namespace {

using Rejections = std::vector<Rejection>;

Rejection makeRejection(const Call& call, Param param, const std::string& rule, Status status = Status::invalidValue) {
  const Index value = call[param].integer;
  const ParamKind kind = getParamKind(param);
  const std::string_view enumerator = isEnumeration(kind) ? getEnumeratorName(kind, value) : "";
  const bool isLetter = isFlag(kind) && value >= 'A' && value <= 'z';
  const std::string valueText = isLetter ? fmt::format("the character '{}'", static_cast<char>(value))
                                         : (enumerator.empty() ? formatInteger(value) : std::string(enumerator));
  return {status, param,
          fmt::format("{} is {}, parameter {}; {}.", getName(param), valueText,
                      call.getFamily().getParamIndex(param) + 1, rule)};
}

std::string formatLegalNames(ParamKind kind) {
  std::vector<std::string> names;
  for (const Enumerator& enumerator : getEnumerators())
    if (enumerator.kind == kind) names.emplace_back(enumerator.name);
  return formatList(names, "or");
}

/// The minimum leading dimension that the manual allows, and its name.
std::pair<Index, std::string> getMinLeadingDimension(const ArrayParameter& parameter, const Call& call) {
  if (parameter.form == ArrayParameter::Form::band) {
    const auto getBandwidth = [&](Param param) {
      return std::clamp<Index>(call.getInteger(param, 0), 0, Band::unbounded);
    };
    return {getBandwidth(parameter.below) + getBandwidth(parameter.above) + 1,
            parameter.below == Param::kl ? "kl + ku + 1" : "k + 1"};
  }
  const Index rows = call.getInteger(parameter.rows);
  return {std::max<Index>(rows, 1), rows < 1 ? "" : std::string(getName(parameter.rows))};
}

/// True if the call only scales its output, for which cuBLAS has a fast path with fewer checks.
bool isScaleOnly(const Call& call) {
  const bool isEmpty = call.getInteger(Param::m) < 1 || call.getInteger(Param::n) < 1 ||
                       call.getInteger(Param::k) < 1 || call.getInteger(Param::batchCount) == 0;
  const bool needsKernel =
      getRoutineSemantics(call).zeroAlphaSkip == ZeroAlphaSkip::inSummingKernel && call[Param::beta].literal != 1.0;
  return isEmpty ||
         (call[Param::alpha].literal == Complex() && skipsZeroAlpha(call, call[Param::beta].literal) && !needsKernel);
}

/// True if the library accepts this illegal stride.
bool skipsStrideCheck(const Call& call, const RoutineSemantics& semantics, const ArrayParameter& parameter) {
  if (parameter.form == ArrayParameter::Form::vector) return semantics.hasRelaxedChecks;
  if (semantics.hasRelaxedChecks)
    return isScaleOnly(call) || call.getInteger(parameter.transposed ? parameter.cols : parameter.rows) == 1;
  return parameter.zeroStrideAllowed && call.getInteger(parameter.stride) == 0 && call.getInteger(parameter.rows) == 0;
}

/// With `strict`, applies the manual's rules; otherwise, the library's actual checks.
void checkStrides(const Call& call, const RoutineSemantics& semantics, bool strict, Rejections& rejections) {
  for (const ArrayParameter& parameter : semantics.arrays) {
    if (parameter.stride == Param::none || (!strict && skipsStrideCheck(call, semantics, parameter))) continue;
    const Index stride = call.getInteger(parameter.stride);
    if (parameter.form == ArrayParameter::Form::vector) {
      if (stride == 0 && !parameter.zeroStrideAllowed)
        rejections.push_back(makeRejection(call, parameter.stride, "it must not be 0"));
    } else if (const auto [minStride, source] = getMinLeadingDimension(parameter, call); stride < minStride) {
      rejections.push_back(makeRejection(call, parameter.stride,
                                         fmt::format("it must be at least {}{}{}", formatInteger(minStride),
                                                     source.empty() ? "" : ", the call's ", source)));
    }
  }
}

void checkFlagsAndSizes(const Call& call, const RoutineSemantics& semantics, bool strict, Rejections& rejections) {
  for (const Param param : call.getFamily().params) {
    if (semantics.hasRelaxedChecks && !strict && param != Param::batchCount) continue;
    const ParamKind kind = getParamKind(param);
    const Index value = call[param].integer;
    if (call.getFamily().hasParam(Param::devInfo) && kind == ParamKind::operation) continue;
    if (call.getFamily().isLuSolve && param == Param::batchCount && !strict) continue;
    if (isFlag(kind) && getEnumeratorName(kind, value).empty())
      rejections.push_back(makeRejection(call, param, "it must be " + formatLegalNames(kind)));
    if (kind == ParamKind::size && value < 0 && call.getFamily().level > 1)
      rejections.push_back(makeRejection(call, param, "it must not be negative"));
  }
  // A complex rank-k update needs the transpose operation that keeps its result symmetric or Hermitian.
  const ArrayParameter& output = semantics.getOutput();
  if (strict && output.mirror != Mirror::none && isComplex(output.type)) {
    const bool hermitian = output.mirror == Mirror::hermitian;
    if (call.getInteger(Param::trans, 0) == (hermitian ? cublas::opT : cublas::opC))
      rejections.push_back(
          makeRejection(call, Param::trans,
                        hermitian ? "it must be CUBLAS_OP_N or CUBLAS_OP_C" : "it must be CUBLAS_OP_N or CUBLAS_OP_T"));
  }
}

/// Only geam validates its pointers: C may alias an input only if that input is read elementwise.
void checkInPlaceSum(const Call& call, const RoutineSemantics& semantics, Rejections& rejections) {
  if (!call.getFamily().isMatrixSum || call.getInteger(Param::m) == 0 || call.getInteger(Param::n) == 0) return;
  for (const ArrayParameter& parameter : semantics.arrays) {
    if (parameter.operation == Param::none || call[parameter.pointer].pointer != call[Param::C].pointer) continue;
    if (parameter.transposed)
      rejections.push_back(makeRejection(
          call, parameter.operation,
          fmt::format("with C the same array as {}, it must be CUBLAS_OP_N", getName(parameter.pointer))));
    else if (call.getInteger(parameter.stride) != call.getInteger(Param::ldc))
      rejections.push_back(
          makeRejection(call, parameter.stride,
                        fmt::format("with C the same array as {}, it must equal ldc", getName(parameter.pointer))));
  }
}

bool areTypesCompatible(int computeType, ElementType input, ElementType output) {
  using enum ElementType;
  switch (computeType) {
    case cublas::compute16F:
    case cublas::compute16FPedantic: return input == f16 && output == f16;
    case cublas::compute32I:
    case cublas::compute32IPedantic: return input == i8 && output == i32;
    case cublas::compute64F:
    case cublas::compute64FEmulated:
    case cublas::compute64FPedantic: return input == output && getTraits(input).component == f64;
    default:
      if (input == f16 || input == bf16) return output == input || output == f32;
      return input == i8 ? output == f32 : input == output && getTraits(input).component == f32;
  }
}

Rejection makeNotSupported(const Call& call, Param param, const std::string& rule) {
  return makeRejection(call, param, rule, Status::notSupported);
}

std::optional<Rejection> checkInputTypes(const Call& call) {
  for (const Param param : {Param::Atype, Param::Btype})
    if (!toElementType(call[param].integer))
      return makeNotSupported(call, param, "it must be " + formatLegalNames(ParamKind::dataType));
  if (call[Param::Btype].integer != call[Param::Atype].integer)
    return makeNotSupported(call, Param::Btype, "it must equal Atype");
  return std::nullopt;
}

std::optional<Rejection> checkTypeCombination(const Call& call, const RoutineSemantics& semantics) {
  const bool hasComputeType = call.getFamily().hasParam(Param::computeType);
  if (!toElementType(call[Param::Ctype].integer))
    return makeRejection(call, Param::Ctype, "it must be " + formatLegalNames(ParamKind::dataType),
                         hasComputeType ? Status::invalidValue : Status::notSupported);
  const Index algorithm = call.getInteger(Param::algo, cublas::defaultAlgorithm);
  if (algorithm < cublas::defaultAlgorithm || (algorithm > 23 && algorithm < cublas::firstTensorOpAlgorithm) ||
      (algorithm > cublas::lastTensorOpAlgorithm && algorithm != cublas::autotuneAlgorithm))
    return makeRejection(call, Param::algo, "it must be one of the CUBLAS_GEMM_ values");
  const int computeType = getComputeType(call);
  const bool isBatched = call.getFamily().batching != Batching::none;
  if (computeType < 0)
    return makeRejection(call, Param::computeType, "it must be one of the CUBLAS_COMPUTE_ types",
                         isBatched && call[Param::computeType].integer > cublas::compute64FEmulated
                             ? Status::invalidValue
                             : Status::notSupported);
  const ElementType input = semantics.arrays[semantics.findArrayIndex(Param::A)].type;
  const ElementType output = semantics.arrays[semantics.findArrayIndex(Param::C)].type;
  const bool isEmpty =
      call.getInteger(Param::m) == 0 || call.getInteger(Param::n) == 0 || call.getInteger(Param::batchCount) == 0;
  if (call.getFamily().batching == Batching::pointers && input == ElementType::cf32 && call.getInteger(Param::k) == 0 &&
      !isEmpty && call[Param::beta].literal != 1.0)
    return makeNotSupported(call, Param::k, "for a batch of complex floats it must be positive");
  if ((isBatched && isEmpty) ||
      (areTypesCompatible(computeType, input, output) && (hasComputeType || !isComplex(input))))
    return std::nullopt;
  return makeNotSupported(
      call, hasComputeType ? Param::computeType : Param::Ctype,
      fmt::format("cuBLAS has no such product of {} inputs into {}", getName(input), getName(output)));
}

/// Some routines tell a value that is no data type from a type that they do not support.
std::optional<Rejection> checkTypeValues(const Call& call) {
  constexpr Index lastDataType = 33;  // CUDA_R_4F_E2M1.
  for (const Param param : call.getFamily().params)
    if (getParamKind(param) == ParamKind::dataType && (call[param].integer < 0 || call[param].integer > lastDataType))
      return makeRejection(call, param, "it must be " + formatLegalNames(ParamKind::dataType));
  return std::nullopt;
}

std::optional<Rejection> checkListedTypes(const Call& call) {
  if (call.getFamily().checksTypeValues)
    if (auto rejection = checkTypeValues(call)) return rejection;
  const auto type = findUnsupportedType(call);
  if (!type) return std::nullopt;
  return makeNotSupported(call, type->first,
                          fmt::format("with the call's other types it must be {}",
                                      getEnumeratorName(ParamKind::dataType, toCudaDataType(type->second))));
}

/// syrkEx and herkEx check their types last, and ignore which type Ctype is.
std::optional<Rejection> checkRankKUpdateTypes(const Call& call, bool strict) {
  const bool keepsOutput =
      call[Param::beta].literal == 1.0 && (call.getInteger(Param::k) == 0 || call[Param::alpha].literal == 0.0);
  if ((call.getInteger(Param::n) == 0 || keepsOutput) && !strict) return std::nullopt;
  if (auto rejection = checkTypeValues(call)) return rejection;
  if (auto rejection = checkListedTypes(call); rejection && (strict || rejection->param != Param::Ctype))
    return rejection;
  if (!call.getFamily().uses3mMethod) return std::nullopt;
  if (call.getInteger(Param::k) == 0) return makeNotSupported(call, Param::k, "for the 3M method it must be positive");
  if (call.mathMode == cublas::pedanticMath)
    return makeNotSupported(call, Param::Atype, "the 3M method has no kernel for it with CUBLAS_PEDANTIC_MATH");
  return std::nullopt;
}

/// The sizes and operations that matinv, getrs and gels do not implement.
std::optional<Rejection> checkSolverLimits(const Call& call) {
  using enum Param;
  constexpr Index maxInverseOrder = 32;
  if (call.getFamily().hasParam(Ainv) && call.getInteger(n) > maxInverseOrder && call.getInteger(batchCount) != 0)
    return makeRejection(call, n, "it must be at most 32; getrfBatched and getriBatched invert larger matrices");
  if (!call.getFamily().hasParam(nrhs) || call.getInteger(m) == 0 || call.getInteger(n) == 0) return std::nullopt;
  if (call.getFamily().isLuSolve) {
    constexpr Status executionFailed{13};
    // Only the kernel that applies the pivots fails for an empty batch.
    if (call.getInteger(batchCount) >= (call[P].pointer.buffer < 0 ? 0 : 1) || call.getInteger(nrhs) == 0)
      return std::nullopt;
    return makeRejection(call, batchCount, "it must be positive", executionFailed);
  }
  if (call.getInteger(batchCount) == 0) return std::nullopt;
  if (call.getInteger(trans) != cublas::opN) return makeNotSupported(call, trans, "it must be CUBLAS_OP_N");
  if (call.getInteger(m) < call.getInteger(n)) return makeNotSupported(call, m, "it must be at least n");
  return std::nullopt;
}

bool hasIntegerAccumulator(const Call& call) {
  return call.getFamily().hasParam(Param::computeType) && getScalarType(call) == ElementType::i32;
}

std::optional<Rejection> checkInt8Alignment(const Call& call) {
  for (const auto& [array, ld] : {std::pair{Param::A, Param::lda}, std::pair{Param::B, Param::ldb}}) {
    std::optional<Rejection> rejection;
    if (call[ld].integer % 4 != 0)
      rejection = makeNotSupported(call, ld, "for int8 data it must be a multiple of 4");
    else if (call[array].pointer.offset % 4 != 0 && call.getFamily().batching != Batching::pointers)
      rejection = {Status::notSupported, array,
                   fmt::format("{} points at int8 data that does not start on a multiple of 4 bytes.", getName(array))};
    if (!rejection) continue;
    rejection->misaligned = true;
    return rejection;
  }
  return std::nullopt;
}

/// Applies the checks in the same order as the library.
std::optional<Rejection> findFirstRejection(const Call& call, bool strict) {
  if (call.getFamily().usesDescriptors) return findLtRejection(call, strict ? LtRules::manual : LtRules::library);
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  const bool isTypedRankKUpdate = call.getFamily().hasParam(Param::uplo) && call.getFamily().hasParam(Param::Atype);
  if (auto rejection = isTypedRankKUpdate ? std::nullopt : checkListedTypes(call)) return rejection;
  const bool hasTypeParams = call.getFamily().hasUnlistedTypes();
  if (auto rejection = hasTypeParams ? checkInputTypes(call) : std::nullopt) return rejection;
  if (hasTypeParams && !call.getFamily().hasParam(Param::computeType))
    if (auto rejection = checkTypeCombination(call, semantics)) return rejection;
  Rejections rejections;
  checkFlagsAndSizes(call, semantics, strict, rejections);
  checkStrides(call, semantics, strict, rejections);
  checkInPlaceSum(call, semantics, rejections);
  if (!rejections.empty())
    return *std::ranges::min_element(rejections, [&](const Rejection& a, const Rejection& b) {
      return call.getFamily().getParamIndex(a.param) < call.getFamily().getParamIndex(b.param);
    });
  if (auto rejection = hasTypeParams ? checkTypeCombination(call, semantics) : std::nullopt) return rejection;
  if (isTypedRankKUpdate) return checkRankKUpdateTypes(call, strict);
  if (auto rejection = checkSolverLimits(call)) return rejection;
  return hasIntegerAccumulator(call) && (strict || !isScaleOnly(call)) ? checkInt8Alignment(call) : std::nullopt;
}

/// cuBLAS has int8 kernels for every size only if A alone is transposed and the batch strides are aligned.
std::optional<Rejection> findInt8Restriction(const Call& call) {
  using enum Param;
  if (call.getInteger(k) == 0 && call.getFamily().batching == Batching::pointers)
    return makeNotSupported(call, k, "for int8 data it should be positive");
  std::vector<Param> alignedParams{strideA, strideB, strideC};
  if (call[transb].integer != cublas::opN)
    alignedParams.insert(alignedParams.begin(), {m, n, k, ldc});
  else if (call[transa].integer == cublas::opN && call.getInteger(m) == 1)
    alignedParams.push_back(m);
  for (const Param param : alignedParams)
    if (call.getInteger(param, 0) % 4 != 0)
      return makeNotSupported(call, param, "for int8 data it should be a multiple of 4");
  return std::nullopt;
}

}  // namespace

std::optional<Rejection> findRejection(const Call& call) { return findFirstRejection(call, false); }

std::optional<Rejection> findManualViolation(const Call& call) {
  return findRejection(call) ? std::nullopt : findFirstRejection(call, true);
}

std::optional<Rejection> findPossibleRejection(const Call& call) {
  if (call.getFamily().usesDescriptors)
    return call.getFamily().isMatrixSum || findRejection(call) ? std::nullopt
                                                               : findMissingLtKernel(call, LtKernelRules::possible);
  return hasIntegerAccumulator(call) && !findRejection(call) ? findInt8Restriction(call) : std::nullopt;
}

}  // namespace blascope
