#include <ranges>

#include "engine/device/simulator/lowering/decoders.h"

namespace blascope::simulator {
namespace {

/// Any instruction that is one Operation. The builder checks the modifiers, from the opcode's text.
void decodeOperation(DecodeContext& context) {
  ProgramBuilder& builder = context.builder;
  const std::string_view mnemonic = context.modifiers.getMnemonic();
  const int operation = builder.getOperation(context.statement.name);
  const ScalarType resultType = context.modifiers.takeType();
  const ScalarType inputType = mnemonic == "cvt" ? context.modifiers.takeType() : resultType;
  builder.program.info.traits.usesApproximations |= context.modifiers.take("approx");
  if (mnemonic != "setp")
    recordRounding(builder.program.info.traits, resultType,
                   mnemonic == "add" || mnemonic == "sub" || mnemonic == "fma");
  context.modifiers = Modifiers(mnemonic);

  std::vector<Register> inputs;
  for (const ptx::Operand& operand : context.statement.operands | std::views::drop(1))
    inputs.push_back(context.scope.readOperand(operand, inputType));
  const Register result = builder.emitCompute(operation, inputs);
  if (resultType.format || (mnemonic != "div" && mnemonic != "rem")) return context.writeResult(result);
  const Register divisor = builder.emitCompute(builder.getExtraction(resultType, 0), {inputs[1]});
  const Register output = context.scope.getOutput(context.getOperand(0));
  builder.emit(Opcode::requireDivisor).addOutput(output).addInput(result).addInput(divisor);
}

/// mov also joins a {list} into one register, and splits one into a list.
void decodeMove(DecodeContext& context) {
  context.requireOperandCount(2);
  ProgramBuilder& builder = context.builder;
  const ScalarType type = context.modifiers.takeType();
  const auto outputs = getElements(context.getOperand(0)), inputs = getElements(context.getOperand(1));
  const int partCount = static_cast<int>(outputs.size() * inputs.size());
  requireSupported(partCount == 1 || ((partCount == 2 || partCount == 4) && type.getByteCount() >= partCount));
  const int partBits = 8 * type.getByteCount() / partCount;
  Register value = context.scope.readOperand(inputs.back(), type);
  for (const ptx::Operand& part : inputs | std::views::reverse | std::views::drop(1)) {
    const Register low = builder.emitCompute(builder.getExtraction({partBits}, 0), {context.scope.readOperand(part)});
    value =
        builder.emitCompute("or.b64", {builder.emitCompute("shl.b64", {value, builder.getConstant(partBits)}), low});
  }
  for (const auto& [index, output] : std::views::enumerate(outputs)) {
    const int shift = static_cast<int>(index) * partBits;
    builder.emitMove(context.scope.getOutput(output),
                     shift == 0 ? value : builder.emitCompute(builder.getExtraction({partBits}, shift), {value}));
  }
}

void decodeAddressConversion(DecodeContext& context) {
  context.requireOperandCount(2);
  context.modifiers.take("to");
  context.modifiers.takeOneOf({"global", "shared", "shared::cta", "local", "const", "param"});
  context.modifiers.takeType();
  context.writeResult(context.readOperand(1));
}

void decodeSelection(DecodeContext& context) {
  context.requireOperandCount(4);
  const ScalarType type = context.modifiers.takeType();
  const Register ifTrue = context.readOperand(1, type), ifFalse = context.readOperand(2, type);
  const Register condition = context.readOperand(3), output = context.scope.getOutput(context.getOperand(0));
  context.builder.emit(Opcode::select).addOutput(output).addInput(condition).addInput(ifTrue).addInput(ifFalse);
}

void decodeTruthTable(DecodeContext& context) {
  context.requireOperandCount(5);
  requireSupported(context.modifiers.take("b32"));
  const int operation =
      context.builder.addOperation(makeOperation([table = context.readLiteral(4)](Word a, Word b, Word c) {
        Word result = 0;
        for (int row = 0; row < 8; ++row)
          if ((table >> row & 1) != 0)
            result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
        return result;
      }));
  context.writeResult(
      context.builder.emitCompute(operation, {context.readOperand(1), context.readOperand(2), context.readOperand(3)}));
}

void decodeFieldInsertion(DecodeContext& context) {
  context.requireOperandCount(5);
  context.modifiers.takeType();
  ProgramBuilder& builder = context.builder;
  const auto readByte = [&](int index) {
    return builder.emitCompute(builder.getExtraction({8}, 0), {context.readOperand(index)});
  };
  const Register start = readByte(3), base = context.readOperand(2);
  const Register highBits = builder.emitCompute("shl.b64", {builder.getConstant(~Word{0}), readByte(4)});
  const Register mask = builder.emitCompute("shl.b64", {builder.emitCompute("not.b64", {highBits}), start});
  const Register difference =
      builder.emitCompute("xor.b64", {builder.emitCompute("shl.b64", {context.readOperand(1), start}), base});
  context.writeResult(builder.emitCompute("xor.b64", {base, builder.emitCompute("and.b64", {difference, mask})}));
}

}  // namespace

void recordRounding(KernelTraits& traits, const ScalarType& type, bool isSum) {
  traits.addsIn16Bits |= isSum && type.format && type.bitCount == 16;
  if (type.format == bf16Format) traits.reducedPrecision = "bf16";
  if (traits.reducedPrecision.empty() && type.format == f16Format) traits.reducedPrecision = "f16";
  if (traits.reducedPrecision.empty() && type.format == tf32Format) traits.reducedPrecision = "TF32";
}

Decoder findArithmeticDecoder(std::string_view mnemonic) {
  static const std::map<std::string_view, Decoder> decoders{{"mov", decodeMove},
                                                            {"cvta", decodeAddressConversion},
                                                            {"selp", decodeSelection},
                                                            {"lop3", decodeTruthTable},
                                                            {"bfi", decodeFieldInsertion}};
  return decoders.contains(mnemonic) ? decoders.at(mnemonic) : decodeOperation;
}

}  // namespace blascope::simulator
