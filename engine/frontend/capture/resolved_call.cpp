#include "engine/frontend/capture/resolved_call.h"

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/matrix.h"
#include "engine/model/blas/lt_call.h"

namespace blascope::capture {
namespace {

/// Null unless the arguments of `call` match this release's signature for its routine.
const Family* findCallFamily(const CallStart& call) {
  const auto variant = findRoutineByName(call.routine);
  return variant && variant->routine->family->params.size() == call.arguments.size() ? variant->routine->family
                                                                                     : nullptr;
}

Pointer makePointer(const CallStart& call, Index address, Index region) {
  return region < 0 ? Pointer{} : Pointer{static_cast<int>(region), address - call.regions[region].address};
}

std::string formatArgument(Param param, Index value) {
  if (isPointer(getParamKind(param)))
    return value == 0 ? "NULL" : fmt::format("{:#x}", static_cast<std::uint64_t>(value));
  const std::string_view enumerator =
      isEnumeration(getParamKind(param)) ? getEnumeratorName(getParamKind(param), value) : "";
  return enumerator.empty() ? std::to_string(value) : std::string(enumerator);
}

std::string formatLtSizes(const CallStart& start) {
  Call call{findRoutineByName(start.routine)->routine};
  for (const ArgumentValue& argument : start.arguments) call.arguments.push_back({argument.value});
  const auto [m, n, k] = getProductSizes(call);
  const Index batchCount = call[Param::batchCount].integer;
  return fmt::format("m={} n={}{}{}", m, n, call.getFamily().isMatrixSum ? "" : fmt::format(" k={}", k),
                     batchCount == 1 ? "" : fmt::format(" batch={}", batchCount));
}

/// True for an attribute of cublasLt that says nothing of the call.
bool isDefaultAttribute(const Family& family, std::size_t index, Index value) {
  const LtAttribute* attribute = family.usesDescriptors ? getLtSources(family)[index].getAttribute() : nullptr;
  return attribute != nullptr && attribute->defaultValue == value && family.params[index] != Param::computeType;
}

}  // namespace

ResolvedOperand makeFlatOperand(std::string_view name, ElementType type, Index bytes, MemorySpace memory) {
  return {.name = std::string(name),
          .rank = 1,
          .view = View::makeContiguous(type, {1, bytes / getElementSize(type), 1}),
          .memory = memory,
          .requiredBytes = bytes,
          .allocBytes = bytes,
          .uploadBytes = bytes,
          .downloadBytes = bytes,
          .isInitialized = true};
}

ResolvedCall::ResolvedCall(const Capture& capture, const CapturedCall& captured, const TaskContext& task)
    : resolved(std::make_shared<ResolvedCase>()) {
  const CallStart& start = captured.start;
  if (findCallFamily(start) == nullptr)
    throw InputError("{}", start.arguments.empty() ? "its arguments were not recorded"
                                                   : "this release of Blascope does not know the routine");
  const RoutineVariant variant = findRoutineByName(start.routine).value_or(RoutineVariant{});
  const Family& family = *variant.routine->family;
  Call call{variant.routine,
            variant.uses64BitIndices,
            {},
            start.pointerMode == 0 ? MemorySpace::host : MemorySpace::device,
            static_cast<int>(start.mathMode)};
  CallSite site{.variant = variant, .handle = "handle"};
  for (std::size_t i = 0; i < family.params.size(); ++i) {
    const ArgumentValue& argument = start.arguments[i];
    const bool isPointerArgument = isPointer(getParamKind(family.params[i]));
    call.arguments.push_back(isPointerArgument
                                 ? Argument{.pointer = makePointer(start, argument.value, argument.region)}
                                 : Argument{.integer = argument.value});
    site.arguments.push_back(isPointerArgument ? std::string(getName(family.params[i]))
                                               : formatArgument(family.params[i], argument.value));
  }

  if (const auto feature = findUnsupportedFeature(call)) throw InputError("{}", *feature);

  std::vector<ResolvedOperand>& operands = resolved->operands;
  operands.resize(start.regions.size());
  const auto addOperand = [&](Index index, const ArrayParameter& parameter, ElementType type) {
    if (index < 0 || !operands[index].name.empty()) return;
    const Region& region = start.regions[index];
    const bool isScalar = parameter.form == ArrayParameter::Form::scalar;
    const MemorySpace expected = getExpectedMemory(call, parameter);
    const bool isAccessible =
        region.space == Region::Space::both ||
        region.space == (expected == MemorySpace::host ? Region::Space::host : Region::Space::device);
    const MemorySpace otherMemory = expected == MemorySpace::host ? MemorySpace::device : MemorySpace::host;
    operands[index] =
        makeFlatOperand(getName(parameter.pointer), type, region.size, isAccessible ? expected : otherMemory);
    if (isScalar && region.size >= getElementSize(type))
      operands[index].scalarBytes = capture.loadSnapshot(region.inputSnapshot, region.size);
  };
  for (const ArrayParameter& parameter : getRoutineSemantics(call).arrays) {
    const ArgumentValue& argument = start.arguments[family.getParamIndex(parameter.pointer)];
    // cublasLt rejects a bias that no epilogue takes, for which no region is recorded.
    if (parameter.pointer == Param::bias && !parameter.isUsed && argument.value != 0 && !operands.empty())
      call[Param::bias].pointer = {0};
    const bool isPointerArray = parameter.isPointerArray;
    addOperand(argument.region, parameter, isPointerArray ? ElementType::i64 : parameter.type);
    if (!isPointerArray || argument.region < 0) continue;
    std::vector<Pointer> pointers;
    for (const Address& entry : argument.batchAddresses) {
      addOperand(entry.region, parameter, parameter.type);
      pointers.push_back(makePointer(start, entry.value, entry.region));
    }
    if (pointers.empty() && operands[argument.region].allocBytes > 0) {
      // One-element placeholders, which still detect a pointer array that is too short or in the wrong memory.
      constexpr Index maxPointerCount = Index{1} << 24;
      hasUnreadPointerArrays = true;
      const Index count = std::min(operands[argument.region].view.shape.rows, maxPointerCount);
      for (Index i = 0; i < count; ++i)
        pointers.push_back({static_cast<int>(operands.size()), i * getElementSize(parameter.type)});
      operands.push_back(makeFlatOperand(getName(parameter.pointer), parameter.type, 0, MemorySpace::device));
    }
    operands[argument.region].pointers = std::move(pointers);
  }
  for (const ResolvedOperand& operand : operands) {
    resolved->names.push_back(operand.name);
    resolved->source.operands.push_back({.name = operand.name, .type = operand.view.type});
  }
  resolved->program.sites = {std::move(site)};
  resolved->program.steps = {{std::move(call)}};
  analysis = std::make_shared<AccessAnalysis>(analyzeAccesses(*resolved, task));
  // Every byte counts as initialized here: the observed copies determine which are not.
  std::erase_if(analysis->hazards, [&](const Hazard& hazard) {
    return hazard.kind == Hazard::Kind::notCopied || hazard.kind == Hazard::Kind::padding ||
           hazard.access.buffer >= std::ssize(start.regions);
  });
}

std::optional<Complex> ResolvedCall::getScalar(const ArrayParameter& parameter) const {
  const Pointer pointer = getCall()[parameter.pointer].pointer;
  if (pointer.buffer < 0 || !resolved->operands[pointer.buffer].scalarBytes) return std::nullopt;
  return Matrix{resolved->operands[pointer.buffer].scalarBytes, {.type = parameter.type, .origin = pointer.offset}}.at(
      {});
}

std::string formatSizes(const CallStart& call) {
  std::vector<std::string> parts;
  const Family* family = findCallFamily(call);
  if (family != nullptr && family->usesDescriptors) return formatLtSizes(call);
  if (family != nullptr)
    for (std::size_t i = 0; i < family->params.size(); ++i)
      if (const Param param = family->params[i]; getParamKind(param) == ParamKind::size)
        parts.push_back(
            fmt::format("{}={}", param == Param::batchCount ? "batch" : getName(param), call.arguments[i].value));
  return joinStrings(parts, " ");
}

std::string formatCall(const CallStart& call) {
  std::vector<std::string> parts{"handle"};
  if (const Family* family = findCallFamily(call))
    for (std::size_t i = 0; i < family->params.size(); ++i)
      if (!isDefaultAttribute(*family, i, call.arguments[i].value))
        parts.push_back(fmt::format("{}={}", getName(family->params[i]),
                                    formatArgument(family->params[i], call.arguments[i].value)));
  return fmt::format("{}({})", call.routine, joinStrings(parts, ", "));
}

}  // namespace blascope::capture
