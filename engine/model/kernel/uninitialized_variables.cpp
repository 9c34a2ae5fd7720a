#include "engine/model/kernel/uninitialized_variables.h"

#include <algorithm>
#include <array>
#include <set>

namespace blascope {
namespace {

/// "%f12" or "%rd3", but not "%tid.x" or "%clock64".
bool isVariable(std::string_view operand) {
  constexpr std::array<std::string_view, 6> prefixes{"%f", "%fd", "%h", "%r", "%rd", "%rs"};
  const std::size_t prefixLength = operand.find_last_not_of("0123456789") + 1;
  return prefixLength < operand.size() && std::ranges::contains(prefixes, operand.substr(0, prefixLength));
}

bool isArithmetic(const PtxInstruction& instruction) {
  constexpr std::array<std::string_view, 7> mnemonics{"add", "sub", "mul", "mad", "fma", "max", "min"};
  return std::ranges::contains(mnemonics, instruction.getMnemonic());
}

class InitializedRegisters {
 public:
  explicit InitializedRegisters(const PtxModule& module) {
    for (std::size_t previousCount = 1; previousCount != initialized_.size();) {
      previousCount = initialized_.size();
      for (const PtxInstruction& instruction : module.instructions) {
        const bool propagatesValue =
            isArithmetic(instruction) || instruction.getMnemonic() == "mov" || instruction.getMnemonic() == "cvt";
        if (!instruction.operands.empty() && !(propagatesValue && readsUninitialized(instruction)))
          addTargets(instruction);
      }
    }
  }

  bool readsUninitialized(const PtxInstruction& instruction) const {
    return instruction.operands.size() > 1 &&
           std::any_of(instruction.operands.begin() + 1, instruction.operands.end(), [&](std::string_view operand) {
             return isVariable(operand) && !initialized_.contains({instruction.function, operand});
           });
  }

 private:
  void addTargets(const PtxInstruction& instruction) {
    const std::string_view targets = instruction.operands[0];
    for (std::size_t position = 0;
         targets[0] != '[' && (position = targets.find('%', position)) != std::string_view::npos; ++position)
      initialized_.emplace(instruction.function,
                           targets.substr(position, targets.find_first_of(",|}) \t\n", position) - position));
  }

  std::set<std::pair<int, std::string_view>> initialized_;
};

}  // namespace

std::optional<int> findUninitializedUseLine(const PtxModule& module) {
  const InitializedRegisters registers(module);
  for (const PtxInstruction& instruction : module.instructions)
    if (isArithmetic(instruction) && registers.readsUninitialized(instruction)) return instruction.line;
  return std::nullopt;
}

}  // namespace blascope
