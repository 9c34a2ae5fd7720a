#include "engine/analysis/check/launch_hazards.h"

#include <algorithm>

namespace blascope {
namespace {

Hazard::Kind classifyUninitializedRead(const ResolvedOperand& operand, Range bytes) {
  if (!operand.isInitialized) return Hazard::Kind::uninitialized;
  return bytes.end > operand.uploadBytes && bytes.begin < operand.requiredBytes ? Hazard::Kind::notCopied
                                                                                : Hazard::Kind::padding;
}

Hazard makeHazard(const OperandEvent& event, const ResolvedOperand& operand) {
  using namespace recorder;
  Hazard hazard{.kind = Hazard::Kind::fault,
                .step = event.step,
                .access = {.buffer = event.operand, .writes = event.kind == outOfBoundsWrite},
                .bytes = {event.byteOffset, event.byteOffset + getElementSize(operand.view.type)},
                .threads = event.threads};
  switch (event.kind) {
    case nullPointer: hazard.fault = {Fault::Kind::null, Param::none, event.operand}; break;
    case hostMemory: hazard.fault = {Fault::Kind::hostForDevice, Param::none, event.operand}; break;
    case misaligned: hazard.fault = {Fault::Kind::misaligned, Param::none, event.operand}; break;
    case writeWriteRace: hazard.kind = Hazard::Kind::selfOverlap; break;
    case readWriteRace: hazard.kind = Hazard::Kind::alias; break;
    case uninitializedRead: hazard.kind = classifyUninitializedRead(operand, hazard.bytes); break;
    default: hazard.kind = Hazard::Kind::outOfBounds;
  }
  return hazard;
}

std::optional<OperandEvent> mergeEvents(const std::vector<OperandEvent>& events, recorder::EventKind kind,
                                        int operand) {
  std::optional<OperandEvent> merged;
  for (const OperandEvent& event : events) {
    if (event.kind != kind || event.operand != operand) continue;
    if (!merged) {
      merged = event;
      continue;
    }
    merged->threads.accessCount += event.threads.accessCount;
    merged->threads.maxOverrunBytes = std::max(merged->threads.maxOverrunBytes, event.threads.maxOverrunBytes);
  }
  return merged;
}

}  // namespace

std::vector<Hazard> makeLaunchHazards(const std::vector<OperandEvent>& events, const ResolvedCase& resolved) {
  using namespace recorder;
  std::vector<Hazard> hazards;
  for (const EventKind kind : {nullPointer, hostMemory, misaligned, writeWriteRace, readWriteRace, outOfBoundsWrite,
                               outOfBoundsRead, uninitializedRead})
    for (int i = 0; i < std::ssize(resolved.operands); ++i) {
      if (kind == readWriteRace && mergeEvents(events, writeWriteRace, i)) continue;  // One race for each operand.
      if (const auto event = mergeEvents(events, kind, i)) hazards.push_back(makeHazard(*event, resolved.operands[i]));
    }
  return hazards;
}

}  // namespace blascope
