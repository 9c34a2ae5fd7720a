#include <ranges>

#include "engine/device/simulator/lowering/passes.h"

namespace blascope::simulator {
namespace {

/// The bytes of an object that one register holds.
struct ObjectSlot {
  int byteCount = 0;
  Register value = zeroRegister;
};

struct PromotionCandidate {
  bool isPromotable = true;
  std::map<Index, ObjectSlot> slots;  ///< By offset. Stores define them.

  /// The slot that overlaps the range, or null.
  const std::pair<const Index, ObjectSlot>* findSlot(Index offset, int byteCount) const {
    const auto next = slots.lower_bound(offset + byteCount);
    if (next == slots.begin()) return nullptr;
    const auto& slot = *std::prev(next);
    return slot.first + slot.second.byteCount > offset ? &slot : nullptr;
  }
};

class ObjectPromoter {
 public:
  explicit ObjectPromoter(ProgramBuilder& builder) : builder_(builder), candidates_(builder.program.objects.size()) {}

  bool promote() {
    std::vector<Instruction>& code = builder_.program.code;
    for (const Instruction& instruction : code) markEscapes(instruction);
    for (const Opcode opcode : {Opcode::store, Opcode::load})
      for (const Instruction& instruction : code)
        if (instruction.opcode == opcode) assignSlots(instruction);

    bool isChanged = false;
    for (const Instruction& instruction : std::exchange(code, {})) {
      const auto target = findTarget(instruction);
      if (target && candidates_[target->objectIndex].isPromotable) {
        rewriteAccess(instruction, *target);
        isChanged = true;
      } else {
        code.push_back(instruction);
      }
    }
    for (auto [object, candidate] : std::views::zip(builder_.program.objects, candidates_))
      object.isPromoted = object.description.space == AddressSpace::local && candidate.isPromotable;
    return isChanged;
  }

 private:
  struct Target {
    int objectIndex;
    Index offset;
  };

  int findObject(Register input) const { return builder_.findPrivateObject(builder_.findConstant(input).value_or(0)); }

  /// Set for an aligned access within the bounds of a private object, at a constant address.
  std::optional<Target> findTarget(const Instruction& instruction) const {
    const Opcode opcode = instruction.opcode;
    if (opcode != Opcode::load && opcode != Opcode::store && opcode != Opcode::declare) return std::nullopt;
    const int index = findObject(instruction.inputs[0]);
    if (index < 0 || instruction.isAsync || instruction.laneFilter != allLanes) return std::nullopt;
    const ProgramObject& object = builder_.program.objects[index];
    const auto offset =
        static_cast<Index>(*builder_.findConstant(instruction.inputs[0]) + instruction.offset - object.address);
    const int byteCount = std::max(instruction.getAccessBytes(), 1);
    const bool isValid = offset >= 0 && offset <= object.description.size - byteCount && offset % byteCount == 0 &&
                         (opcode == Opcode::load || object.description.space == AddressSpace::local);
    return isValid ? std::optional(Target{index, offset}) : std::nullopt;
  }

  void markEscapes(const Instruction& instruction) {
    for (const Register input : instruction.getInputs().subspan(findTarget(instruction) ? 1 : 0))
      if (const int index = findObject(input); index >= 0) candidates_[index].isPromotable = false;
  }

  /// A store must cover a slot exactly, and a load must lie within one.
  void assignSlots(const Instruction& instruction) {
    const auto target = findTarget(instruction);
    if (!target || builder_.program.objects[target->objectIndex].description.space != AddressSpace::local) return;
    PromotionCandidate& candidate = candidates_[target->objectIndex];
    const int byteCount = instruction.elementBytes;
    for (int element = 0; element < instruction.getElementCount() && candidate.isPromotable; ++element) {
      const Index offset = target->offset + element * byteCount;
      if (const auto* slot = candidate.findSlot(offset, byteCount); slot == nullptr)
        candidate.slots[offset] = {byteCount, builder_.addRegister()};
      else
        candidate.isPromotable = instruction.opcode == Opcode::store ? slot->second.byteCount == byteCount
                                                                     : slot->second.byteCount >= byteCount;
    }
  }

  Instruction& emitAt(const Instruction& original, Opcode opcode, int operand = 0) {
    Instruction& instruction = builder_.emit(opcode, operand);
    instruction.location = original.location;
    return instruction;
  }

  void rewriteAccess(const Instruction& access, const Target& target) {
    const PromotionCandidate& candidate = candidates_[target.objectIndex];
    if (access.opcode == Opcode::declare) {
      for (const auto& [offset, slot] : candidate.slots)
        emitAt(access, Opcode::undefine, target.objectIndex).addOutput(slot.value);
      return;
    }
    for (int element = 0; element < access.getElementCount(); ++element) {
      const Index offset = target.offset + element * access.elementBytes;
      if (access.opcode == Opcode::store)
        emitAt(access, Opcode::move).addOutput(candidate.slots.at(offset).value).addInput(access.inputs[element + 1]);
      else
        rewriteLoad(access, {target.objectIndex, offset}, access.outputs[element]);
    }
  }

  void rewriteLoad(const Instruction& load, const Target& target, Register output) {
    const ProgramObject& object = builder_.program.objects[target.objectIndex];
    if (object.description.space == AddressSpace::constant) {
      const auto offset = static_cast<Word>(object.storageOffset + target.offset);
      const Register argument = builder_.getRegister({RegisterSource::Kind::argument, offset, load.elementBytes});
      emitAt(load, Opcode::move).addOutput(output).addInput(argument);
      return;
    }
    const auto& [slotOffset, slot] = *candidates_[target.objectIndex].findSlot(target.offset, load.elementBytes);
    const int shift = 8 * static_cast<int>(target.offset - slotOffset);
    const bool isMove = shift == 0 && !load.widens;
    emitAt(load, isMove ? Opcode::move : Opcode::compute,
           isMove ? 0 : builder_.getExtraction({8 * load.elementBytes}, shift))
        .addOutput(output)
        .addInput(slot.value);
  }

  ProgramBuilder& builder_;
  std::vector<PromotionCandidate> candidates_;
};

}  // namespace

bool promoteObjects(ProgramBuilder& builder) { return ObjectPromoter(builder).promote(); }

}  // namespace blascope::simulator
