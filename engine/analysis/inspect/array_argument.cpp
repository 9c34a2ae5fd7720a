#include "engine/analysis/inspect/array_argument.h"

#include <algorithm>

namespace blascope::inspect {

Index ArrayArgument::getBatchCount() const {
  return regions.size() == 1 ? std::max<Index>(regions[0].batchCount, 0) : std::ssize(regions);
}

View ArrayArgument::getView(Index batchIndex) const {
  View view = regions[regions.size() == 1 ? 0 : batchIndex].view;
  if (regions.size() == 1) view.origin += batchIndex * view.batchStride * getElementSize(view.type);
  view.shape.batch = 1;
  view.conjugated = parameter->conjugated;
  return parameter->transposed && !isPointerArray ? view.getTransposed() : view;
}

std::optional<ElementIndex> ArrayArgument::findElement(Range bytes) const {
  for (const Region& region : regions) {
    auto element = region.findElement(bytes);
    if (!element) continue;
    element->batchIndex += &region - regions.data();
    if (parameter->transposed && !isPointerArray) std::swap(element->row, element->col);
    return element;
  }
  return {};
}

Range ArrayArgument::getExtent() const {
  Range combined;
  for (const Region& region : regions)
    if (const Range regionExtent = region.view.getExtent(); !regionExtent.empty())
      combined = combined.empty()
                     ? regionExtent
                     : Range{std::min(combined.begin, regionExtent.begin), std::max(combined.end, regionExtent.end)};
  return combined;
}

std::vector<ArrayArgument> getArrayArguments(const MemoryReplay& replay, int step) {
  std::vector<ArrayArgument> arguments;
  const auto addAccess = [&](const Access& access, int symbol) -> ArrayArgument& {
    auto found = std::ranges::find_if(arguments, [&](const ArrayArgument& existing) {
      return existing.operand == access.buffer && existing.symbol == symbol;
    });
    ArrayArgument& argument =
        found != arguments.end() ? *found
                                 : arguments.emplace_back(ArrayArgument{access.buffer, step, access.parameter, symbol});
    argument.reads |= access.reads;
    argument.writes |= access.writes;
    if (!overflowsAddressRange(access.view)) argument.regions.push_back(Region::fromView(access.view));
    return argument;
  };
  if (step < replay.getStepCount() && !replay.isLaunch(step)) {
    for (const Effect& effect : replay.getEffects(step))
      for (const Access& access : effect.accesses)
        if (access.buffer >= 0 && !access.literal) addAccess(access, &access - effect.accesses.data());
    const Call& call = replay.getResolvedCase().program.steps[step].getCall();
    for (const ArrayParameter& parameter : getRoutineSemantics(call).arrays) {
      const Pointer& pointerArray = call[parameter.pointer].pointer;
      if (!parameter.isPointerArray || pointerArray.buffer < 0) continue;
      const View pointerView{
          .type = ElementType::i64, .shape = {1, call.getInteger(Param::batchCount), 1}, .origin = pointerArray.offset};
      addAccess({.parameter = &parameter, .buffer = pointerArray.buffer, .view = pointerView, .reads = true},
                -1 - std::ssize(arguments))
          .isPointerArray = true;
    }
  }
  for (int operand = 0; operand < std::ssize(replay.getResolvedCase().operands); ++operand)
    if (std::ranges::find(arguments, operand, &ArrayArgument::operand) == arguments.end())
      arguments.push_back({operand, step});
  std::ranges::stable_sort(arguments, {}, &ArrayArgument::operand);
  return arguments;
}

}  // namespace blascope::inspect
