#include <deque>

#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/model/blas/grouped_batch.h"
#include "engine/model/blas/legality.h"

namespace blascope::program {
namespace {

/// A group's call without its pointers, which suffices for its legality.
Call makeGroupCall(RoutineVariant variant, const GroupArguments& group) {
  Call call{variant.routine, variant.uses64BitIndices};
  for (const auto [param, value] : std::views::zip(call.getFamily().params, group | std::views::drop(1)))
    call.arguments.push_back({isEnumeration(getParamKind(param)) ? static_cast<int>(value) : value});
  return call;
}

/// Grouped batches support fewer types than cublasGemmBatchedEx.
bool hasGroupedKernel(const Call& call) {
  using enum ElementType;
  if (!call.getFamily().hasParam(Param::computeType)) return true;
  const Index computeType = call[Param::computeType].integer;
  const auto type = toElementType(call[Param::Atype].integer);
  if (call[Param::Ctype].integer != call[Param::Atype].integer) return false;
  if (type == f32 && (computeType == cublas::compute32FPedantic || computeType == cublas::compute32FFastTf32))
    return true;
  return type == f64 ? computeType == cublas::compute64F
                     : (type == f16 || type == bf16 || type == f32) && computeType == cublas::compute32F;
}

/// cuBLAS validates all groups before it computes any.
void validateGroups(RunContext& context, RoutineVariant variant, const std::vector<GroupArguments>& groups) {
  constexpr int notSupported = static_cast<int>(Status::notSupported);
  if (context.getResource(Resource::Kind::blasHandle, context.getArgument(0), 0).pointerMode != 0)
    rejectCall(notSupported, FindingKind::memorySpace, "A grouped batch needs CUBLAS_POINTER_MODE_HOST.");
  for (const auto [index, group] : std::views::enumerate(groups)) {
    const Call call = makeGroupCall(variant, group);
    if (const auto rejection = findRejection(call))
      rejectCall(static_cast<int>(rejection->status), getFindingKind(rejection->param),
                 fmt::format("In group {}, {}", index, rejection->reason));
    if (!hasGroupedKernel(call))
      rejectCall(notSupported, FindingKind::type,
                 "A grouped batch needs one real type for A, B and C, and CUBLAS_COMPUTE_32F or, for double, "
                 "CUBLAS_COMPUTE_64F.");
  }
}

/// Each group is a step of the run.
void runGroupedBatch(RunContext& context) {
  const std::string name = context.step.name;
  const Index site = context.step.site;
  const GroupArguments arguments(std::from_range, context.request.arguments);
  const auto groups = splitIntoGroups(name, arguments, [&](Index address, Index size, void* destination) {
    return context.environment.hostMemory.readBytes(address, std::span(static_cast<std::byte*>(destination), size));
  });
  context.step.action = capture::RunStep::Action::other;  // Only the groups are recorded as calls.
  if (!groups)
    rejectCall(blas::invalidValue, FindingKind::memorySpace,
               "group_count must not be negative, and the arrays of operations, sizes and leading dimensions must be "
               "in host memory.");
  const RoutineVariant variant = findRoutineByName(name).value();
  validateGroups(context, variant, *groups);
  for (const GroupArguments& group : *groups) {
    context.endStep();
    std::ranges::copy(group, context.request.arguments.begin());
    context.beginStep(name, site);
    context.step.action = capture::RunStep::Action::call;
    runBlasCall(context, variant);
  }
}

std::string formatGroupedPrototype(std::string_view name, std::string_view type, bool uses64BitIndices) {
  const bool hasTypes = type == "void";
  const auto formatMatrix = [&](std::string_view matrix, std::string_view qualifier) {
    return fmt::format("{0}{1}* const* __{2}, {3}const {4}* __ld{2}", qualifier, type, matrix,
                       hasTypes ? fmt::format("cudaDataType __{}type, ", matrix) : "",
                       uses64BitIndices ? "int64_t" : "int");
  };
  return fmt::format(
      "{0}{1}(cublasHandle_t __handle, const cublasOperation_t* __transa, const cublasOperation_t* __transb, "
      "const {2}* __m, const {2}* __n, const {2}* __k, const {3}* __alpha, {4}, {5}, const {3}* __beta, {6}, "
      "{2} __count, const {2}* __sizes{7})",
      name, uses64BitIndices ? "_64" : "", uses64BitIndices ? "int64_t" : "int", type, formatMatrix("A", "const "),
      formatMatrix("B", "const "), formatMatrix("C", ""), hasTypes ? ", cublasComputeType_t __computeType" : "");
}

}  // namespace

std::vector<ApiFunction> listGroupedFunctions() {
  static std::deque<std::string> prototypes;
  std::vector<ApiFunction> functions;
  for (const auto& [name, type] : {std::pair{"cublasSgemmGroupedBatched", "float"},
                                   {"cublasDgemmGroupedBatched", "double"},
                                   {"cublasGemmGroupedBatchedEx", "void"}})
    for (const bool uses64BitIndices : {false, true})
      functions.push_back({prototypes.emplace_back(formatGroupedPrototype(name, type, uses64BitIndices)),
                           runGroupedBatch, capture::RunStep::Action::call});
  return functions;
}

}  // namespace blascope::program
