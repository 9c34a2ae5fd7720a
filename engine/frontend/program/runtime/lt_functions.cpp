// cublasLt's handles, algorithms and routines.
#include <ranges>

#include "engine/analysis/diagnose/hazard_findings.h"
#include "engine/core/base/text.h"
#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/frontend/program/runtime/memory_faults.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/lt_legality.h"

namespace blascope::program {
namespace {

/// cublasLtMatmulHeuristicResult_t.
struct HeuristicResult {
  OpaqueDescriptor algorithm;
  std::array<std::uint64_t, 6> algorithmPadding{};
  std::uint64_t workspaceSize = 0;
  int status = 0;
  float waveCount = 1;
  std::array<int, 4> reserved{};
};

/// A cuBLAS handle is also a cublasLt handle.
Resource& getLtHandle(RunContext& context) {
  const Resource* resource = context.findResource(context.getArgument(0));
  const bool isBlasHandle = resource != nullptr && resource->kind == Resource::Kind::blasHandle;
  return context.getResource(isBlasHandle ? Resource::Kind::blasHandle : Resource::Kind::ltHandle,
                             context.getArgument(0), 0);
}

[[noreturn]] void refuseFeature(const RunContext& context, const std::string& reason) {
  throw DeviceError("{} on {} cannot be checked: {}", context.step.name, formatSite(context.run, context.step.site, -1),
                    reason);
}

/// A routine's arguments and its descriptors' attributes, one for each of its family's params.
struct FlatArguments {
  Call call;  ///< A pointer shows only whether it is null.
  std::vector<std::uint64_t> values;
  std::vector<capture::ArgumentOrigin> origins;
};

/// `getIndex` maps the index of a routine's argument to that of the request, or to -1 if the request lacks it.
FlatArguments flattenArguments(RunContext& context, const Routine& routine, int (*getIndex)(int)) {
  FlatArguments flat{{&routine}};
  std::map<int, DescriptorState> descriptors;
  for (const LtSource& source : getLtSources(*routine.family)) {
    const int index = getIndex(source.argument);
    DescriptorState::Setting setting{index < 0 ? 1 : context.getInteger(index), context.step.site, index};
    Index creationSite = -1;
    if (const LtAttribute* attribute = source.getAttribute()) {
      const auto [entry, isNew] = descriptors.try_emplace(index, DescriptorKind(source.descriptor));
      if (isNew && (context.getArgument(index) != 0 || source.descriptor != LtDescriptor::layout))
        entry->second = getDescriptor(context, entry->second.kind, index);
      setting = entry->second.getSetting(*attribute);
      creationSite = entry->second.creationSite;
    }
    flat.values.push_back(setting.value);
    flat.origins.push_back({setting.site, setting.argument, creationSite});
    flat.call.arguments.push_back(
        isPointer(getParamKind(source.param))
            ? Argument{.pointer = {setting.value == 0 ? -1 : static_cast<int>(flat.values.size())}}
            : Argument{setting.value});
  }
  if (const auto feature = findUnsupportedFeature(flat.call)) refuseFeature(context, *feature);
  for (const DescriptorState& descriptor : std::views::values(descriptors))
    for (const LtAttribute& attribute : getDescriptorTraits(descriptor.kind).attributes)
      if (attribute.role == LtAttribute::Role::unsupported &&
          descriptor.getSetting(attribute).value != attribute.defaultValue)
        refuseFeature(context, fmt::format("Blascope has no model of {}", attribute.name));
  return flat;
}

void checkWorkspace(RunContext& context, int index) {
  const Address address = context.getArgument(index);
  const std::uint64_t size = context.getArgument(index + 1);
  if (address == 0 || size == 0) return;
  const Allocation* allocation = context.memory.findNearest(address);
  const std::string name = context.getArgumentName(index, "its workspace");
  if (allocation == nullptr)
    return context.reportFault(
        {Verdict::undefined, FindingKind::memorySpace,
         fmt::format("{} may use {} as its workspace, but it is not in device memory.", context.step.name, name)});
  if (!allocation->bytes) return context.reportFault(makeUseAfterFreeFault(context, *allocation));
  const Index offset = allocation->getOffset(address);
  if (const Index availableBytes = offset < 0 ? 0 : std::max<Index>(0, allocation->size - offset);
      std::cmp_greater(size, availableBytes))
    context.reportFault({Verdict::undefined,
                         FindingKind::overrun,
                         fmt::format("{} may use {} bytes of workspace, but {} has {}.", context.step.name, size, name,
                                     formatInteger(availableBytes)),
                         {context.getBuffer(*allocation).site}});
}

void runLtRoutine(RunContext& context, const Routine& routine, int argumentCount) {
  getLtHandle(context);
  FlatArguments flat = flattenArguments(context, routine, [](int index) { return index; });
  context.enterStream(context.getArgument(argumentCount - 1), argumentCount - 1);
  if (&routine == &getLtMatmul()) checkWorkspace(context, argumentCount - 3);
  context.arguments.resize(1);
  context.arguments.append_range(flat.values);
  context.step.origins = std::move(flat.origins);
  runBlasCall(context, {&routine, false});
}

/// The request's arguments 1 to 5 are the operation and the four layouts. Throws CallFailure.
void requireSupportedMatmul(RunContext& context) {
  getLtHandle(context);
  FlatArguments flat = flattenArguments(context, getLtMatmul(), [](int index) {
    constexpr std::array descriptorIndices{0, 1, 4, 6, 9, 11};
    const auto* const entry = std::ranges::find(descriptorIndices, index);
    return entry == descriptorIndices.end() ? -1 : static_cast<int>(entry - descriptorIndices.begin());
  });
  const auto rejection = findLtRejection(flat.call, LtRules::heuristic);
  if (!rejection) return;
  const int index = flat.call.getFamily().getParamIndex(rejection->param);
  rejectCall(static_cast<int>(rejection->status), getFindingKind(rejection->param), rejection->reason,
             {index < 0 ? -1 : flat.origins[index].site});
}

OpaqueDescriptor makeAlgorithm(RunContext& context, Index id) {
  return {.state = context.descriptors.addState({.kind = DescriptorKind::algorithm, .settings = {{0, {id}}}})};
}

/// The model has one algorithm.
void getHeuristic(RunContext& context) {
  context.storeOutput(9, 0);
  getDescriptor(context, DescriptorKind::preference, 6);
  if (context.getInteger(7) <= 0)
    rejectCall(blas::invalidValue, FindingKind::routine,
               fmt::format("requestedAlgoCount is {}; it must be positive.", context.getInteger(7)));
  requireSupportedMatmul(context);
  context.storeOutput(8, HeuristicResult{makeAlgorithm(context, 0)});
  context.storeOutput(9, 1);
}

void checkAlgorithm(RunContext& context) {
  requireSupportedMatmul(context);
  const Index state = context.descriptors.addState(getDescriptor(context, DescriptorKind::algorithm, 6));
  context.storeOutput(7, HeuristicResult{{.state = state}});
}

void listAlgorithmIds(RunContext& context) {
  getLtHandle(context);
  if (context.getInteger(7) > 0) context.storeOutput(8, 0);
  context.storeOutput(9, context.getInteger(7) > 0 ? 1 : 0);
}

}  // namespace

std::vector<ApiFunction> listLtFunctions() {
  using Action = capture::RunStep::Action;
#define LAYOUTS "cublasLtMatrixLayout_t A, cublasLtMatrixLayout_t B, cublasLtMatrixLayout_t C, cublasLtMatrixLayout_t D"
#define TYPES                                                                                                          \
  "cublasComputeType_t computeType, cudaDataType scale, cudaDataType A, cudaDataType B, cudaDataType C, cudaDataType " \
  "D"
  return {
      {"cublasLtCreate(cublasLtHandle_t* handle)",
       [](RunContext& context) { context.storeOutput(0, context.addResource({Resource::Kind::ltHandle})); }},
      {"cublasLtDestroy(cublasLtHandle_t handle)",
       [](RunContext& context) {
         getLtHandle(context).destructionSite = context.step.site;
         context.streams.synchronizeDevice();
       }},
      {"cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha, const void* A, "
       "cublasLtMatrixLayout_t layoutA, const void* B, cublasLtMatrixLayout_t layoutB, const void* beta, "
       "const void* C, cublasLtMatrixLayout_t layoutC, void* D, cublasLtMatrixLayout_t layoutD, "
       "const cublasLtMatmulAlgo_t* algorithm, void* workspace, size_t workspaceSize, cudaStream_t stream)",
       [](RunContext& context) { runLtRoutine(context, getLtMatmul(), ltMatmulArgumentCount); }, Action::call},
      {"cublasLtMatrixTransform(cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t operation, const void* alpha, "
       "const void* A, cublasLtMatrixLayout_t layoutA, const void* beta, const void* B, "
       "cublasLtMatrixLayout_t layoutB, void* C, cublasLtMatrixLayout_t layoutC, cudaStream_t stream)",
       [](RunContext& context) { runLtRoutine(context, getLtTransform(), ltTransformArgumentCount); }, Action::call},
      {"cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, " LAYOUTS
       ", cublasLtMatmulPreference_t preference, int maxCount, cublasLtMatmulHeuristicResult_t* results, int* count)",
       getHeuristic},
      {"cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, " LAYOUTS
       ", const cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulHeuristicResult_t* result)",
       checkAlgorithm},
      {"cublasLtMatmulAlgoGetIds(cublasLtHandle_t handle, " TYPES ", int maxCount, int* ids, int* count)",
       listAlgorithmIds},
      {"cublasLtMatmulAlgoInit(cublasLtHandle_t handle, " TYPES ", int id, cublasLtMatmulAlgo_t* algorithm)",
       [](RunContext& context) {
         getLtHandle(context);
         context.storeOutput(8, makeAlgorithm(context, context.getInteger(7)));
       }},
      {"cublasLtHeuristicsCacheSetCapacity(size_t capacity)"},
      {"cublasLtLoggerSetLevel(int level)"},
      {"cublasLtLoggerSetMask(int mask)"},
      {"cublasLtLoggerSetFile(FILE* file)"},
  };
#undef TYPES
#undef LAYOUTS
}

}  // namespace blascope::program
