#include "engine/frontend/program/specification/recorded_run.h"

#include "engine/analysis/synthesis/call_formula.h"
#include "engine/core/matrix/number.h"
#include "engine/frontend/program/source_text.h"

namespace blascope::program {
ConstHostBufferPtr RecordedRun::loadBytes(const capture::Snapshot& snapshot, Index size) const {
  constexpr Index maxCachedBytes = Index{512} << 20;
  if (snapshot.empty()) return nullptr;
  if (const auto entry = cache_.find(snapshot); entry != cache_.end() && entry->second && entry->second->size() == size)
    return entry->second;
  if ((cachedBytes_ += size) > maxCachedBytes) cache_.clear(), cachedBytes_ = size;
  return cache_[snapshot] = capture_.loadSnapshot(snapshot, size);
}

ElementType RecordedRun::getType(Index buffer) const {
  return findElementTypeByName(run.buffers[buffer].type).value_or(ElementType::f32);
}

capture::Snapshot RecordedRun::findContents(Index buffer, Index endStep) const {
  while (endStep-- > 0)
    for (const capture::BufferAccess& access : steps[endStep].accesses)
      if (access.buffer == buffer && (access.isRead || access.isWritten)) return access.after;
  return {};
}

std::optional<Call> RecordedRun::makeCall(const capture::RunStep& step) const {
  const auto variant = findRoutineByName(step.name);
  if (step.action != capture::RunStep::Action::call || !variant ||
      variant->routine->family->params.size() != step.arguments.size())
    return std::nullopt;
  Call call{variant->routine, variant->uses64BitIndices, {}, MemorySpace::host, static_cast<int>(step.mathMode)};
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const auto& [value, buffer, bytes] = step.arguments[i];
    Argument& argument = call.arguments.emplace_back();
    if (!isPointer(getParamKind(call.getFamily().params[i]))) argument.integer = value;
    if (buffer >= 0) argument.pointer = {static_cast<int>(buffer), value - run.buffers[buffer].address};
  }
  for (const ArrayParameter& array : getRoutineSemantics(call).arrays)
    if (getParamKind(array.pointer) == ParamKind::scalar && array.form == ArrayParameter::Form::scalar &&
        !array.written)
      call[array.pointer].literal =
          loadNumber(array.type, step.arguments[call.getFamily().getParamIndex(array.pointer)].bytes);
  return call;
}

std::string RecordedRun::getArgumentText(const capture::RunStep& step, std::size_t index) const {
  const bool hasHandle = step.action == capture::RunStep::Action::call;
  return program::getArgumentText(run, step, index + (hasHandle ? 1 : 0));
}

std::string describeCall(const RecordedRun& recorded, const capture::RunStep& step) {
  const std::optional<Call> call = recorded.makeCall(step);
  if (!call) return "";
  const RoutineSemantics& semantics = getRoutineSemantics(*call);
  std::vector<ArgumentBinding> bindings;
  for (const ArrayParameter& array : semantics.arrays) {
    const Argument& argument = (*call)[array.pointer];
    std::string name = findVariableName(recorded.getArgumentText(step, call->getFamily().getParamIndex(array.pointer)));
    if (name.empty())
      name = argument.pointer.buffer >= 0 ? recorded.run.buffers[argument.pointer.buffer].name : getName(array.pointer);
    bindings.push_back({std::move(name), argument.literal.and_then([](Complex value) {
                          return isFinite(value) ? parseNumber(formatRounded(value, 7)) : std::nullopt;
                        })});
  }
  const auto formatInOrder = [&](Order order) {
    for (std::size_t i = 0; i < bindings.size(); ++i)
      bindings[i].isTransposed = isReadTransposed(semantics.arrays[i], order);
    return formatCallFormula(semantics, bindings);
  };
  const std::string columnMajor = formatInOrder(Order::col), rowMajor = formatInOrder(Order::row);
  return rowMajor == columnMajor ? rowMajor : fmt::format("row-major: {}; column-major: {}", rowMajor, columnMajor);
}

}  // namespace blascope::program
