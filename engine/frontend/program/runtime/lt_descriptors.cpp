#include "engine/frontend/program/runtime/lt_descriptors.h"

#include <algorithm>
#include <ranges>

#include "engine/core/base/text.h"
#include "engine/frontend/program/runtime/api_functions.h"

namespace blascope::program {
namespace {

std::vector<LtAttribute> listModelAttributes(LtDescriptor descriptor) {
  return {std::from_range,
          ltAttributes | std::views::filter([=](const LtAttribute& entry) { return entry.descriptor == descriptor; })};
}

LtAttribute makeAttribute(std::string_view name, int code, int size = 4, Index defaultValue = 0) {
  return {name, {}, code, size, defaultValue, LtAttribute::Role::ignored};
}

std::vector<LtAttribute> listPreferenceAttributes() {
#define ATTRIBUTE(name, ...) makeAttribute("CUBLASLT_MATMUL_PREF_" #name, __VA_ARGS__)
  return {ATTRIBUTE(SEARCH_MODE, 0),
          ATTRIBUTE(MAX_WORKSPACE_BYTES, 1, 8),
          ATTRIBUTE(REDUCTION_SCHEME_MASK, 3, 4, 7),
          ATTRIBUTE(MIN_ALIGNMENT_A_BYTES, 5, 4, 256),
          ATTRIBUTE(MIN_ALIGNMENT_B_BYTES, 6, 4, 256),
          ATTRIBUTE(MIN_ALIGNMENT_C_BYTES, 7, 4, 256),
          ATTRIBUTE(MIN_ALIGNMENT_D_BYTES, 8, 4, 256),
          ATTRIBUTE(MAX_WAVES_COUNT, 9),
          ATTRIBUTE(IMPL_MASK, 12, 8, -1)};
#undef ATTRIBUTE
}

std::vector<LtAttribute> listEmulationAttributes() {
#define ATTRIBUTE(name, ...) makeAttribute("CUBLASLT_EMULATION_DESC_" #name, __VA_ARGS__)
  return {ATTRIBUTE(STRATEGY, 0), ATTRIBUTE(SPECIAL_VALUES_SUPPORT, 1, 4, 0xffff),
          ATTRIBUTE(FIXEDPOINT_MANTISSA_CONTROL, 2), ATTRIBUTE(FIXEDPOINT_MAX_MANTISSA_BIT_COUNT, 3),
          ATTRIBUTE(FIXEDPOINT_MANTISSA_BIT_OFFSET, 4)};
#undef ATTRIBUTE
}

std::vector<LtAttribute> listAlgorithmAttributes() {
#define ATTRIBUTE(name, ...) makeAttribute("CUBLASLT_ALGO_CONFIG_" #name, __VA_ARGS__)
  return {ATTRIBUTE(ID, 0),
          ATTRIBUTE(TILE_ID, 1),
          ATTRIBUTE(SPLITK_NUM, 2, 4, 1),
          ATTRIBUTE(REDUCTION_SCHEME, 3),
          ATTRIBUTE(CTA_SWIZZLING, 4),
          ATTRIBUTE(CUSTOM_OPTION, 5),
          ATTRIBUTE(STAGES_ID, 6),
          ATTRIBUTE(INNER_SHAPE_ID, 7, 2),
          ATTRIBUTE(CLUSTER_SHAPE_ID, 8, 2)};
#undef ATTRIBUTE
}

/// Those of the model's one algorithm, which has nothing to tune: its lists of tiles and stages are empty.
std::vector<LtAttribute> listCapabilities() {
#define ATTRIBUTE(name, ...) makeAttribute("CUBLASLT_ALGO_CAP_" #name, __VA_ARGS__)
  return {ATTRIBUTE(SPLITK_SUPPORT, 0),
          ATTRIBUTE(REDUCTION_SCHEME_MASK, 1),
          ATTRIBUTE(CTA_SWIZZLING_SUPPORT, 2),
          ATTRIBUTE(STRIDED_BATCH_SUPPORT, 3, 4, 1),
          ATTRIBUTE(OUT_OF_PLACE_RESULT_SUPPORT, 4, 4, 1),
          ATTRIBUTE(UPLO_SUPPORT, 5),
          ATTRIBUTE(TILE_IDS, 6, 0),
          ATTRIBUTE(CUSTOM_OPTION_MAX, 7),
          ATTRIBUTE(CUSTOM_MEMORY_ORDER, 10),
          ATTRIBUTE(POINTER_MODE_MASK, 11, 4, 0x1f),
          ATTRIBUTE(EPILOGUE_MASK, 12, 4, 0x3ff),
          ATTRIBUTE(STAGES_IDS, 13, 0),
          ATTRIBUTE(LD_NEGATIVE, 14),
          ATTRIBUTE(NUMERICAL_IMPL_FLAGS, 15, 8),
          ATTRIBUTE(MIN_ALIGNMENT_A_BYTES, 16, 4, 16),
          ATTRIBUTE(MIN_ALIGNMENT_B_BYTES, 17, 4, 16),
          ATTRIBUTE(MIN_ALIGNMENT_C_BYTES, 18, 4, 16),
          ATTRIBUTE(MIN_ALIGNMENT_D_BYTES, 19, 4, 16),
          ATTRIBUTE(POINTER_ARRAY_BATCH_SUPPORT, 21, 4, 1),
          ATTRIBUTE(FLOATING_POINT_EMULATION_SUPPORT, 22)};
#undef ATTRIBUTE
}

/// Finds a descriptor's state through a handle, or in an opaque struct of the program.
class DescriptorAccess {
 public:
  DescriptorAccess(RunContext& context, DescriptorKind kind, int index)
      : context_(context), index_(index), resource_(context.findResource(context.getArgument(index))) {
    if (resource_ != nullptr) {
      if (resource_->destructionSite)
        throwLifetimeFault(kind, fmt::format("was destroyed on {}", context.formatSite(*resource_->destructionSite)),
                           {*resource_->destructionSite, resource_->creationSite});
      if (resource_->kind == Resource::Kind::ltDescriptor) state = context.descriptors.findState(resource_->state);
    } else if (OpaqueDescriptor opaque{0}; context.environment.hostMemory.readBytes(
                   context.getArgument(index), std::as_writable_bytes(std::span(&opaque, 1)))) {
      if (opaque.tag == OpaqueDescriptor::initializedTag) state = context.descriptors.findState(opaque.state);
      // A program may load an algorithm that another run has stored.
      if (state == nullptr && kind == DescriptorKind::algorithm)
        state = context.descriptors.findState(context.descriptors.addState({kind}));
    }
    if (state == nullptr)
      throwLifetimeFault(kind, fmt::format("was never created: call {}{} first", getDescriptorTraits(kind).prefix,
                                           kind == DescriptorKind::algorithm ? "Init" : "Create"));
    if (state->kind != kind)
      throwLifetimeFault(kind, fmt::format("is a {}", getDescriptorTraits(state->kind).noun), {state->creationSite});
  }

  void storeState(DescriptorState changed) const {
    const Index stateIndex = context_.descriptors.addState(std::move(changed));
    resource_ != nullptr ? void(resource_->state = stateIndex)
                         : context_.storeOutput(index_, OpaqueDescriptor{.state = stateIndex});
  }

  void destroy() const {
    if (resource_ == nullptr)
      throwLifetimeFault(state->kind, "is the program's own struct, so it must not be destroyed",
                         {state->creationSite});
    resource_->destructionSite = context_.step.site;
  }

  const DescriptorState* state = nullptr;

 private:
  [[noreturn]] void throwLifetimeFault(DescriptorKind kind, const std::string& predicate,
                                       std::vector<Index> sites = {}) const {
    const std::string name = context_.getArgumentName(index_, ""), noun(getDescriptorTraits(kind).noun);
    throw CallFailure{
        blas::invalidValue,
        {.kind = FindingKind::lifetime,
         .message = fmt::format("{} uses {}, which {}.", context_.step.name,
                                name.empty() ? "a " + noun : fmt::format("the {} `{}`", noun, name), predicate),
         .sites = std::move(sites),
         .subject = std::max<Address>(context_.getArgument(index_), 1)}};
  }

  RunContext& context_;
  int index_;
  Resource* resource_;
};

/// The arguments after the first give the attributes `codes`.
Index addInitialState(RunContext& context, DescriptorKind kind, std::initializer_list<int> codes) {
  DescriptorState state{kind, context.step.site, context.step.site};
  for (int argument = 1; const int code : codes) {
    state.settings[code] = {context.getInteger(argument), context.step.site, argument};
    ++argument;
  }
  return context.descriptors.addState(std::move(state));
}

template <DescriptorKind Kind, int... Codes>
void createDescriptor(RunContext& context) {
  context.storeOutput(0, context.addResource({.kind = Resource::Kind::ltDescriptor,
                                              .state = addInitialState(context, Kind, {Codes...})}));
}

template <DescriptorKind Kind, int... Codes>
void initializeDescriptor(RunContext& context) {
  context.storeOutput(0, OpaqueDescriptor{.state = addInitialState(context, Kind, {Codes...})});
}

template <DescriptorKind Kind>
void destroyDescriptor(RunContext& context) {
  if (context.getArgument(0) != 0) DescriptorAccess(context, Kind, 0).destroy();
}

// The arguments of these are the descriptor, the attribute, a buffer and its size.
const LtAttribute& getAttributeArgument(const RunContext& context, DescriptorKind kind) {
  const DescriptorTraits& traits = getDescriptorTraits(kind);
  const auto attribute = std::ranges::find(traits.attributes, context.getInteger(1), &LtAttribute::code);
  if (attribute == traits.attributes.end())
    rejectCall(blas::invalidValue, FindingKind::routine,
               fmt::format("{} is not an attribute of a {}.", context.getInteger(1), traits.noun));
  return *attribute;
}

void requireAttributeSize(const RunContext& context, const LtAttribute& attribute) {
  if (context.getInteger(3) != attribute.size)
    rejectCall(blas::invalidValue, FindingKind::type,
               fmt::format("{} takes {}, but sizeInBytes is {}.", attribute.name, formatCount(attribute.size, "byte"),
                           context.getInteger(3)));
}

void setAttribute(RunContext& context, DescriptorKind kind) {
  constexpr int bufferIndex = 2;
  const DescriptorAccess descriptor(context, kind, 0);
  const LtAttribute& attribute = getAttributeArgument(context, kind);
  requireAttributeSize(context, attribute);
  const Address buffer = context.getArgument(bufferIndex);
  if (buffer == 0)
    rejectCall(blas::invalidValue, FindingKind::memorySpace, "the attribute's buffer is a null pointer.");
  Index value = 0;
  if (!context.environment.hostMemory.readBytes(buffer,
                                                std::as_writable_bytes(std::span(&value, 1)).first(attribute.size)))
    throw CallFailure{blas::invalidValue,
                      {Verdict::undefined, FindingKind::memorySpace,
                       fmt::format("{0} reads the value of {1} through {2}, which does not point to host memory, so "
                                   "the program crashes. Pass &{2}.",
                                   context.step.name, attribute.name, context.getArgumentName(bufferIndex, "buffer"))}};
  DescriptorState changed = *descriptor.state;
  changed.lastSite = context.step.site;
  changed.settings[attribute.code] = {attribute.extendSign(value), context.step.site, bufferIndex};
  descriptor.storeState(std::move(changed));
}

void getAttribute(RunContext& context, DescriptorKind kind) {
  const DescriptorState state =
      kind == DescriptorKind::capabilities ? DescriptorState{kind} : getDescriptor(context, kind, 0);
  const LtAttribute& attribute = getAttributeArgument(context, kind);
  const bool isSizeQuery = context.getArgument(3) == 0 && context.getArgument(4) != 0;
  if (!isSizeQuery && attribute.size > 0) {
    requireAttributeSize(context, attribute);
    const Index value = state.getSetting(attribute).value;
    context.storeOutputBytes(2, std::as_bytes(std::span(&value, 1)).first(attribute.size));
  }
  if (context.getArgument(4) != 0) context.storeOutput(4, Index{attribute.size});
}

}  // namespace

const DescriptorTraits& getDescriptorTraits(DescriptorKind kind) {
  static const std::vector<DescriptorTraits> traits{
      {"matmul descriptor", "cublasLtMatmulDesc", "cublasLtMatmulDescAttributes_t",
       listModelAttributes(LtDescriptor::matmul)},
      {"transform descriptor", "cublasLtMatrixTransformDesc", "cublasLtMatrixTransformDescAttributes_t",
       listModelAttributes(LtDescriptor::transform)},
      {"matrix layout", "cublasLtMatrixLayout", "cublasLtMatrixLayoutAttribute_t",
       listModelAttributes(LtDescriptor::layout)},
      {"preference", "cublasLtMatmulPreference", "cublasLtMatmulPreferenceAttributes_t", listPreferenceAttributes()},
      {"descriptor of emulation", "cublasLtEmulationDesc", "cublasLtEmulationDescAttributes_t",
       listEmulationAttributes()},
      {"matmul algorithm", "cublasLtMatmulAlgo", "cublasLtMatmulAlgoConfigAttributes_t", listAlgorithmAttributes()},
      {"matmul algorithm", "cublasLtMatmulAlgo", "cublasLtMatmulAlgoCapAttributes_t", listCapabilities()}};
  return traits.at(std::to_underlying(kind));
}

DescriptorState::Setting DescriptorState::getSetting(const LtAttribute& attribute) const {
  const auto entry = settings.find(attribute.code);
  return entry != settings.end() ? entry->second : Setting{attribute.defaultValue, lastSite};
}

Index DescriptorTable::addState(DescriptorState state) {
  const auto [entry, isNew] = indices_.try_emplace(std::move(state), std::ssize(states_));
  if (isNew) states_.push_back(&entry->first);
  return entry->second;
}

const DescriptorState* DescriptorTable::findState(Index index) const {
  return index >= 0 && index < std::ssize(states_) ? states_[index] : nullptr;
}

const DescriptorState& getDescriptor(RunContext& context, DescriptorKind kind, int index) {
  return *DescriptorAccess(context, kind, index).state;
}

std::vector<ApiFunction> listLtDescriptorFunctions() {
  using enum DescriptorKind;
  // clang-format off
#define GETTER(prefix, Type, Attribute, kind) \
  {#prefix "GetAttribute(" #Type " descriptor, " #Attribute " attribute, void* buffer, size_t size, size_t* writtenSize)", \
   [](RunContext& context) { getAttribute(context, kind); }}
#define SETTER(prefix, Type, Attribute, kind) \
  {#prefix "SetAttribute(" #Type " descriptor, " #Attribute " attribute, const void* buffer, size_t size)", \
   [](RunContext& context) { setAttribute(context, kind); }}
// `parameters` give the attributes whose codes follow it.
#define DESCRIPTOR(prefix, Attribute, kind, parameters, ...) \
  {#prefix "Create(" #prefix "_t* descriptor" parameters ")", createDescriptor<kind __VA_OPT__(,) __VA_ARGS__>}, \
  {#prefix "Init(" #prefix "_t descriptor" parameters ")", initializeDescriptor<kind __VA_OPT__(,) __VA_ARGS__>}, \
  {#prefix "Destroy(" #prefix "_t descriptor)", destroyDescriptor<kind>}, \
  SETTER(prefix, prefix##_t, prefix##Attribute, kind), GETTER(prefix, prefix##_t, prefix##Attribute, kind)
  return {
      DESCRIPTOR(cublasLtMatmulDesc, Attributes_t, matmul, ", cublasComputeType_t computeType, cudaDataType scaleType", 0, 1),
      DESCRIPTOR(cublasLtMatrixTransformDesc, Attributes_t, transform, ", cudaDataType scaleType", 0),
      DESCRIPTOR(cublasLtMatrixLayout, Attribute_t, layout, ", cudaDataType type, uint64_t rows, uint64_t cols, int64_t ld", 0, 2, 3, 4),
      DESCRIPTOR(cublasLtMatmulPreference, Attributes_t, preference, ""),
      DESCRIPTOR(cublasLtEmulationDesc, Attributes_t, emulation, ""),
      SETTER(cublasLtMatmulAlgoConfig, cublasLtMatmulAlgo_t*, cublasLtMatmulAlgoConfigAttributes_t, algorithm),
      GETTER(cublasLtMatmulAlgoConfig, const cublasLtMatmulAlgo_t*, cublasLtMatmulAlgoConfigAttributes_t, algorithm),
      GETTER(cublasLtMatmulAlgoCap, const cublasLtMatmulAlgo_t*, cublasLtMatmulAlgoCapAttributes_t, capabilities),
  };
#undef DESCRIPTOR
#undef SETTER
#undef GETTER
  // clang-format on
}

}  // namespace blascope::program
