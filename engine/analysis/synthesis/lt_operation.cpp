#include "engine/analysis/synthesis/lt_operation.h"

#include "engine/model/case/operand_keys.h"
#include "engine/model/case/resolved_operand.h"

namespace blascope {
namespace {

/// Keeps the values that the user gave to an operand of the same name.
void addOperand(const Case& source, const Operand& operand, Case& target) {
  const Operand* previous = source.findOperand(operand.name);
  const bool isKept = previous != nullptr && previous->shape == operand.shape && previous->type == operand.type;
  target.operands.push_back(isKept ? *previous : operand);
}

/// FP8 needs sizes that are multiples of 16, and both factors contiguous along k.
void useFloat8Inputs(const Case& source, ElementType type, Case& target) {
  const SizeValues sizes = evaluateSizes(target.sizes);
  for (const std::string name : {"m", "n", "k"})
    if (sizes.at(name) % 16 != 0) target.setSize(name, std::to_string(roundUp(sizes.at(name), 16)));
  for (const std::string name : {"A", "B"}) {
    Operand& operand = *target.findOperand(name);
    // No product takes two E5M2 factors.
    operand = {
        .name = name, .type = name == "A" ? type : ElementType::f8e4m3, .shape = operand.shape, .fill = "integers"};
    operand.order = operand.shape.back() == "k" ? Order::row : Order::col;
    addOperand(source, {.name = "scale" + name, .fill = name == "A" ? "0.5" : "0.25"}, target);
  }
  target.mean.insert(target.mean.find('A'), "scaleA*scaleB*");
}

}  // namespace

const Family& getClassicFamily(const Family& ltFamily) {
  return *findFamilyByName(ltFamily.isMatrixSum ? "geam" : "gemmEx");
}

Operation toClassicOperation(Operation operation) {
  operation.flags.erase(Param::epilogue);
  if (isFloat8(operation.type)) operation.type = ElementType::bf16;
  return operation;
}

void addLtFeatures(const Case& source, const Operation& operation, Case& target) {
  target.operation = operation;
  if (isFloat8(operation.type)) useFloat8Inputs(source, operation.type, target);
  const auto flag = operation.flags.find(Param::epilogue);
  if (flag == operation.flags.end()) return;
  const std::string_view epilogue = getFlagKeywords(Param::epilogue).at(flag->second);
  if (epilogue.ends_with("bias")) {
    // The bias runs along the contiguous axis of the output.
    const Operand output = *target.findOperand("C");
    const bool isRowMajor = output.order == Order::row;
    addOperand(source, {.name = "bias", .type = output.type, .shape = {isRowMajor ? "n" : "m"}, .fill = "integers"},
               target);
    target.mean += isRowMajor ? " + bias^T" : " + bias";
  }
  if (epilogue != "bias")
    target.mean = fmt::format("C = {}({})", epilogue.substr(0, 4), target.mean.substr(target.mean.find('=') + 2));
}

}  // namespace blascope
