#include <ranges>

#include "engine/device/simulator/lowering/decoders.h"

namespace blascope::simulator {
namespace {

Register emitCollective(ProgramBuilder& builder, Opcode opcode, int operand, std::initializer_list<Register> inputs) {
  const Register output = builder.addRegister();
  Instruction& instruction = builder.emit(opcode, operand).addOutput(output);
  for (const Register input : inputs) instruction.addInput(input);
  return output;
}

/// The results go through new registers, since `outputs` may be inputs that other lanes have yet to read.
void addOutputs(DecodeContext& context, Instruction& instruction, std::span<const ptx::Operand> outputs) {
  for (std::size_t index = 0; index < outputs.size(); ++index) instruction.addOutput(context.builder.addRegister());
  for (const auto results = instruction.outputs; const auto& [output, result] : std::views::zip(outputs, results))
    context.builder.emitMove(context.scope.getOutput(output), result);
}

/// A predicate as 0 or 1.
Register readPredicateBit(DecodeContext& context, std::size_t index) {
  return context.builder.emitCompute(context.builder.getExtraction({1}, 0), {context.readOperand(index)});
}

void decodeBarrier(DecodeContext& context) {
  ProgramBuilder& builder = context.builder;
  Modifiers& modifiers = context.modifiers;
  if (modifiers.take("warp")) {
    requireSupported(modifiers.take("sync"));
    const Register mask = context.readOperand(0);
    builder.emit(Opcode::synchronizeWarp).addInput(mask);
    return;
  }
  modifiers.take("cta");
  modifiers.take("aligned");
  if (modifiers.take("sync")) {
    context.requireOperandCount(1);  // A second would be a thread count.
    context.readLiteral(0);
    builder.emit(Opcode::barrier);
    return;
  }
  context.requireOperandCount(3);
  requireSupported(modifiers.take("red") && modifiers.take("popc") && modifiers.take("u32"));
  context.writeResult(emitCollective(builder, Opcode::barrier, 0, {context.readOperand(2)}));
}

/// The lane that a shuffle reads, plus 32 if that was in range. Otherwise a lane reads itself.
Operation makeShuffleSource(std::string_view mode) {
  return makeOperation(
      [isUp = mode == "up", isDown = mode == "down", isButterfly = mode == "bfly"](Word laneIndex, Word b, Word c) {
        const int lane = laneIndex & 31, operand = b & 31, segmentMask = c >> 8 & 31;
        const int firstLane = lane & segmentMask, limit = firstLane | (c & 31 & ~segmentMask);
        int source = firstLane | (operand & ~segmentMask);
        if (isUp || isDown) source = isUp ? lane - operand : lane + operand;
        if (isButterfly) source = lane ^ operand;
        return (isUp ? source >= limit : source <= limit) ? source + laneCount : lane;
      });
}

void decodeShuffle(DecodeContext& context) {
  ProgramBuilder& builder = context.builder;
  context.requireOperandCount(5);
  const std::string_view mode = context.modifiers.takeOneOf({"up", "down", "bfly", "idx"});
  requireSupported(!mode.empty() && context.modifiers.take("sync") && context.modifiers.take("b32"));
  const Register source = builder.emitCompute(
      builder.addOperation(makeShuffleSource(mode)),
      {builder.getRegister({RegisterSource::Kind::laneIndex}), context.readOperand(2), context.readOperand(3)});
  const Register value =
      emitCollective(builder, Opcode::shuffle, 0, {context.readOperand(4), context.readOperand(1), source});
  const ptx::Operand& output = context.getOperand(0);
  if (output.kind != ptx::Operand::Kind::pair) return context.writeResult(value);
  builder.emitMove(context.scope.getOutput(output.elements[0]), value);
  builder.emitMove(context.scope.getOutput(output.elements[1]),
                   builder.emitCompute(builder.getExtraction({1}, 5), {source}));
}

void decodeVote(DecodeContext& context) {
  ProgramBuilder& builder = context.builder;
  context.requireOperandCount(3);
  const std::string_view mode = context.modifiers.takeOneOf({"all", "any", "uni", "ballot"});
  requireSupported(!mode.empty() && context.modifiers.take("sync"));
  context.modifiers.takeType();
  const auto emitReduction = [&](const std::string& opcode, Register value) {
    return emitCollective(builder, Opcode::reduce, builder.getOperation(opcode), {context.readOperand(2), value});
  };
  Register vote = readPredicateBit(context, 1);
  if (mode == "uni")
    return context.writeResult(
        builder.emitCompute("setp.eq.b32", {emitReduction("and.b32", vote), emitReduction("or.b32", vote)}));
  if (mode == "ballot")
    vote = builder.emitCompute("shl.b32", {vote, builder.getRegister({RegisterSource::Kind::laneIndex})});
  context.writeResult(emitReduction(mode == "all" ? "and.b32" : "or.b32", vote));
}

void decodeReduction(DecodeContext& context) {
  context.requireOperandCount(3);
  const std::string_view name = context.modifiers.takeOneOf({"add", "min", "max", "and", "or", "xor"});
  const int operation =
      context.builder.getOperation(fmt::format("{}.{}", name, context.modifiers.takeOneOf({"u32", "s32", "b32"})));
  requireSupported(context.modifiers.take("sync"));
  context.writeResult(
      emitCollective(context.builder, Opcode::reduce, operation, {context.readOperand(2), context.readOperand(1)}));
}

void decodeMatch(DecodeContext& context) {
  ProgramBuilder& builder = context.builder;
  context.requireOperandCount(3);
  requireSupported(context.modifiers.take("any") && context.modifiers.take("sync"));
  const Register value =
      builder.emitCompute(builder.getExtraction(context.modifiers.takeType(), 0), {context.readOperand(1)});
  context.writeResult(emitCollective(builder, Opcode::match, 0, {context.readOperand(2), value}));
}

void decodeActiveMask(DecodeContext& context) {
  context.modifiers.takeType();
  context.writeResult(emitCollective(context.builder, Opcode::readActiveMask, 0, {}));
}

/// Each of the first 8, 16 or 32 lanes loads a row of 16 bytes, and the warp distributes the rows.
void decodeMatrixLoad(DecodeContext& context) {
  ProgramBuilder& builder = context.builder;
  context.requireOperandCount(2);
  const auto outputs = getElements(context.getOperand(0));
  requireSupported(outputs.size() == 1 || outputs.size() == 2 || outputs.size() == 4);
  for (const std::string_view name : {"sync", "aligned", "m8n8", "b16"}) requireSupported(context.modifiers.take(name));
  requireSupported(context.modifiers.take(fmt::format("x{}", outputs.size())));
  context.modifiers.takeOneOf({"shared", "shared::cta"});
  const MemoryOperand address = context.scope.readAddress(context.getOperand(1));
  const Register mask = builder.getConstant(allLanes);
  builder.emit(Opcode::converge).addInput(mask);
  Instruction& load = emitLoad(builder, address, 4, 4);
  load.laneFilter = getLowBits(8 * static_cast<int>(outputs.size()));
  const auto words = load.outputs;
  Instruction& distribution =
      builder.emit(Opcode::distributeRows, context.modifiers.take("trans") ? 1 : 0).addInput(mask);
  for (const Register word : words) distribution.addInput(word);
  addOutputs(context, distribution, outputs);
}

void decodeMatrixProduct(DecodeContext& context) {
  Program& program = context.builder.program;
  context.requireOperandCount(4);
  requireSupported(context.modifiers.take("sync") && context.modifiers.take("aligned"));
  const MatrixProduct product(context.modifiers);
  const auto counts = product.getRegisterCounts();
  std::vector<Register> inputs{context.builder.getConstant(allLanes)};
  for (int matrix = 0; matrix < 3; ++matrix) {
    const auto elements = getElements(context.getOperand(matrix + 1));
    requireSupported(std::ssize(elements) == counts[matrix]);
    for (const ptx::Operand& element : elements)
      inputs.push_back(context.scope.readOperand(element, product.getSumType()));
  }
  const auto outputs = getElements(context.getOperand(0));
  requireSupported(std::ssize(outputs) == counts[2]);
  Instruction& instruction =
      context.builder.emit(Opcode::multiplyMatrices, static_cast<int>(program.matrixProducts.size()));
  for (const Register input : inputs) instruction.addInput(input);
  addOutputs(context, instruction, outputs);
  program.matrixProducts.push_back(product);
  program.info.traits.usesTensorCores = true;
  recordRounding(program.info.traits, product.getInputType(), false);
  recordRounding(program.info.traits, product.getSumType(), true);
}

}  // namespace

Decoder findWarpDecoder(std::string_view mnemonic) {
  static const std::map<std::string_view, Decoder> decoders{
      {"bar", decodeBarrier},           {"barrier", decodeBarrier},
      {"shfl", decodeShuffle},          {"vote", decodeVote},
      {"redux", decodeReduction},       {"match", decodeMatch},
      {"activemask", decodeActiveMask}, {"ldmatrix", decodeMatrixLoad},
      {"mma", decodeMatrixProduct}};
  return decoders.contains(mnemonic) ? decoders.at(mnemonic) : nullptr;
}

}  // namespace blascope::simulator
