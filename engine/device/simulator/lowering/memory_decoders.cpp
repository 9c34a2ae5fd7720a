#include <ranges>

#include "engine/device/simulator/lowering/decoders.h"

namespace blascope::simulator {
namespace {

/// The address tells the space, and cache hints change no result.
void takeSpaceAndHints(Modifiers& modifiers) {
  modifiers.takeOneOf({"global", "shared", "shared::cta", "local", "const", "param", "param::entry", "param::func"});
  modifiers.takeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  modifiers.take("nc");
  modifiers.takeAllWithPrefix("L1::");
  modifiers.takeAllWithPrefix("L2::");
}

FenceScope takeScope(Modifiers& modifiers) {
  return modifiers.takeOneOf({"cta", "gl", "gpu", "sys"}) == "cta" ? FenceScope::block : FenceScope::device;
}

void emitFence(ProgramBuilder& builder, FenceScope scope) {
  builder.program.info.traits.usesFences = true;
  builder.emit(Opcode::fence, static_cast<int>(scope));
}

/// Emits the fence that a release implies, and returns whether there is a memory order.
bool takeMemoryOrder(DecodeContext& context) {
  const std::string_view order = context.modifiers.takeOneOf({"relaxed", "acquire", "release", "acq_rel"});
  const FenceScope scope = takeScope(context.modifiers);
  if (order == "release" || order == "acq_rel") emitFence(context.builder, scope);
  return !order.empty();
}

struct AccessForm {
  ScalarType type;
  bool isVolatile, isAtomic;
};

AccessForm takeAccessForm(DecodeContext& context, std::size_t elementCount) {
  context.requireOperandCount(2);
  takeSpaceAndHints(context.modifiers);
  context.modifiers.take("weak");
  requireSupported(elementCount == 1 || context.modifiers.take(elementCount == 2 ? "v2" : "v4"));
  const AccessForm form{context.modifiers.takeType(), context.modifiers.take("volatile"), takeMemoryOrder(context)};
  requireSupported(std::has_single_bit(elementCount) && elementCount <= 4 && form.type.getByteCount() > 0 &&
                   form.type.getByteCount() * elementCount <= 16);
  context.builder.program.hasSynchronizingAccesses |= form.isVolatile || form.isAtomic;
  return form;
}

void decodeLoad(DecodeContext& context) {
  ProgramBuilder& builder = context.builder;
  const auto outputs = getElements(context.getOperand(0));
  const auto [type, isVolatile, isAtomic] = takeAccessForm(context, outputs.size());
  const bool widens = context.scope.getRegisterBytes(outputs[0]) > type.getByteCount();
  Instruction& load = emitLoad(builder, context.scope.readAddress(context.getOperand(1)), type.getByteCount(),
                               static_cast<int>(outputs.size()));
  load.isVolatile = isVolatile;
  load.isAtomic = isAtomic;
  load.widens = widens && !type.isSigned;
  for (const auto values = load.outputs; const auto& [output, value] : std::views::zip(outputs, values))
    builder.emitMove(context.scope.getOutput(output),
                     widens && type.isSigned ? builder.emitCompute(builder.getExtraction(type, 0), {value}) : value);
}

void decodeStore(DecodeContext& context) {
  const auto inputs = getElements(context.getOperand(1));
  const auto [type, isVolatile, isAtomic] = takeAccessForm(context, inputs.size());
  std::vector<Register> values;
  for (const ptx::Operand& input : inputs) values.push_back(context.scope.readOperand(input, type));
  Instruction& store =
      emitStore(context.builder, context.scope.readAddress(context.getOperand(0)), type.getByteCount(), values);
  store.isVolatile = isVolatile;
  store.isAtomic = isAtomic;
}

/// The new value, from the old one and the operands.
Operation makeAtomicUpdate(ProgramBuilder& builder, std::string_view name, const std::string& typeName, Word mask) {
  if (name == "exch") return makeOperation([](Word, Word value) { return value; });
  if (name == "cas")
    return makeOperation([=](Word old, Word expected, Word value) { return old == (expected & mask) ? value : old; });
  if (name == "inc") return makeOperation([=](Word old, Word limit) { return old >= (limit & mask) ? 0 : old + 1; });
  if (name == "dec")
    return makeOperation([=](Word old, Word limit) { return old == 0 || old > (limit & mask) ? limit : old - 1; });
  const int index = builder.getOperation(fmt::format("{}.{}", name, typeName));
  return builder.program.operations[index];
}

void decodeAtomic(DecodeContext& context) {
  ProgramBuilder& builder = context.builder;
  takeSpaceAndHints(context.modifiers);
  takeMemoryOrder(context);
  context.modifiers.take("noftz");
  const std::string_view name =
      context.modifiers.takeOneOf({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
  const ScalarType type = context.modifiers.takeType();
  const std::string typeName = context.statement.name.substr(context.statement.name.rfind('.') + 1);
  requireSupported(type.getByteCount() >= 2);
  const Word mask = getLowBits(8 * type.getByteCount());
  // Only in global memory does atom.add.f32 flush subnormal values.
  Operation inGlobal = makeAtomicUpdate(builder, name, typeName == "f32" ? "ftz.f32" : typeName, mask);
  Operation inShared = makeAtomicUpdate(builder, name, typeName, mask);

  const std::size_t addressIndex = context.modifiers.getMnemonic() == "atom" ? 1 : 0;
  context.requireOperandCount(addressIndex + inShared.inputCount);
  const MemoryOperand address = context.scope.readAddress(context.getOperand(addressIndex));
  const Register first = context.readOperand(addressIndex + 1, type);
  const Register second = name == "cas" ? context.readOperand(addressIndex + 2, type) : zeroRegister;
  const Register old = builder.addRegister();
  Instruction& atomic = builder.emit(Opcode::atomic, builder.addOperation(std::move(inGlobal)));
  atomic.addOutput(old).addInput(address.base).addInput(first).addInput(second).offset = address.offset;
  atomic.elementBytes = type.getByteCount();
  atomic.isAtomic = true;
  atomic.isExchange = name == "exch";
  builder.addOperation(std::move(inShared));
  if (addressIndex == 1) context.writeResult(old);
  builder.program.info.traits.usesAtomics = builder.program.hasSynchronizingAccesses = true;
  recordRounding(builder.program.info.traits, type, true);
}

void decodeFence(DecodeContext& context) {
  context.modifiers.takeOneOf({"sc", "acq_rel"});
  emitFence(context.builder, takeScope(context.modifiers));
}

/// Loads up to 16 bytes into registers of up to 4 bytes.
std::vector<Register> emitCopyLoad(ProgramBuilder& builder, const MemoryOperand& address, int byteCount) {
  Instruction& load = emitLoad(builder, address, std::min(byteCount, 4), std::max(byteCount / 4, 1));
  load.isCopy = true;
  return {std::from_range, load.getOutputs()};
}

/// Loads the first `sourceBytes` of `byteCount` bytes, and fills the rest with zeros.
std::vector<Register> emitPartialLoad(ProgramBuilder& builder, const MemoryOperand& address, int byteCount,
                                      Register sourceBytes) {
  std::vector<Register> words(byteCount / 4);
  for (Register& word : words) builder.emitMove(word = builder.addRegister(), zeroRegister);
  const int fullLabel = builder.addLabel(), endLabel = builder.addLabel();
  const auto emitBranch = [&](const std::string& comparison, int limit, int label) {
    const Register condition = builder.emitCompute(comparison, {sourceBytes, builder.getConstant(limit)});
    builder.emit(Opcode::branch, label).addInput(condition);
  };
  emitBranch("setp.ge.u32", byteCount, fullLabel);
  for (int index = 0; index < byteCount - 1; ++index) {
    emitBranch("setp.le.u32", index, endLabel);
    Instruction& load = emitLoad(builder, {address.base, address.offset + index}, 1);
    load.widens = true;
    const Register byte = load.outputs[0], scale = builder.getConstant(Word{1} << index % 4 * 8);
    builder.emitMove(words[index / 4], builder.emitCompute("mad.lo.u32", {byte, scale, words[index / 4]}));
  }
  builder.emit(Opcode::jump, endLabel);
  builder.emit(Opcode::label, fullLabel);
  for (const auto loaded = emitCopyLoad(builder, address, byteCount);
       const auto& [word, value] : std::views::zip(words, loaded))
    builder.emitMove(word, value);
  builder.emit(Opcode::label, endLabel);
  return words;
}

/// The fourth operand of cp.async is either a byte count, or a predicate that ignores the source.
Register readSourceBytes(DecodeContext& context, int byteCount) {
  const Register operand = context.readOperand(3);
  if (context.scope.getRegisterBytes(context.getOperand(3)) >= 4) return operand;
  ProgramBuilder& builder = context.builder;
  // Only the lowest bit of a predicate's register is meaningful.
  const Register readsSource =
      builder.emitCompute("and.b32", {builder.emitCompute("not.pred", {operand}), builder.getConstant(1)});
  return builder.emitCompute("mul.lo.u32", {readsSource, builder.getConstant(byteCount)});
}

void decodeAsyncCopy(DecodeContext& context) {
  ProgramBuilder& builder = context.builder;
  Modifiers& modifiers = context.modifiers;
  requireSupported(modifiers.take("async"));
  if (const std::string_view action = modifiers.takeOneOf({"commit_group", "wait_group", "wait_all"});
      !action.empty()) {
    if (action != "wait_group") builder.emit(Opcode::commitCopies);
    if (action != "commit_group")
      builder.emit(Opcode::awaitCopies, action == "wait_all" ? 0 : static_cast<int>(context.readLiteral(0) & 0xffff));
    return;
  }
  requireSupported(modifiers.take("global"));
  takeSpaceAndHints(modifiers);
  const auto byteCount = static_cast<int>(context.readLiteral(2));
  requireSupported((byteCount == 4 || byteCount == 8 || byteCount == 16) && context.statement.operands.size() <= 4);
  const MemoryOperand source = context.scope.readAddress(context.getOperand(1));
  const auto words = context.statement.operands.size() == 4
                         ? emitPartialLoad(builder, source, byteCount, readSourceBytes(context, byteCount))
                         : emitCopyLoad(builder, source, byteCount);
  emitStore(builder, context.scope.readAddress(context.getOperand(0)), 4, words).isAsync = true;
}

void decodeAggregateCopy(DecodeContext& context) {
  const MemoryOperand to = context.scope.readAddress(context.getOperand(0));
  const MemoryOperand from = context.scope.readAddress(context.getOperand(1));
  const Word size = context.readLiteral(2), alignment = std::min<Word>(context.readLiteral(3), 16);
  requireSupported(alignment > 0);
  for (Word offset = 0; offset < size;) {
    const auto byteCount = static_cast<int>(std::bit_floor(std::min(alignment, size - offset)));
    const auto values = emitCopyLoad(context.builder, {from.base, from.offset + offset}, byteCount);
    emitStore(context.builder, {to.base, to.offset + offset}, std::min(byteCount, 4), values).isCopy = true;
    offset += byteCount;
  }
}

/// From ir_rewriter.h and mma.h.
void decodePseudoInstruction(DecodeContext& context) {
  if (context.modifiers.take("copy")) return decodeAggregateCopy(context);
  if (context.modifiers.take("converge")) {
    context.builder.emit(Opcode::converge).addInput(context.builder.getConstant(allLanes));
    return;
  }
  const bool isAlignment = context.modifiers.take("align");
  requireSupported(isAlignment ? context.readLiteral(1) == 16 : context.modifiers.take("declare"));
  const MemoryOperand address = context.scope.readAddress(context.getOperand(0));
  Instruction& instruction = context.builder.emit(isAlignment ? Opcode::checkAlignment : Opcode::declare);
  instruction.addInput(address.base).offset = address.offset;
  instruction.elementBytes = isAlignment ? 16 : 0;
}

}  // namespace

Instruction& emitLoad(ProgramBuilder& builder, const MemoryOperand& address, int elementBytes, int count) {
  Instruction& load = builder.emit(Opcode::load).addInput(address.base);
  load.offset = address.offset;
  load.elementBytes = elementBytes;
  for (int index = 0; index < count; ++index) load.addOutput(builder.addRegister());
  return load;
}

Instruction& emitStore(ProgramBuilder& builder, const MemoryOperand& address, int elementBytes,
                       std::span<const Register> values) {
  Instruction& store = builder.emit(Opcode::store).addInput(address.base);
  store.offset = address.offset;
  store.elementBytes = elementBytes;
  for (const Register value : values) store.addInput(value);
  return store;
}

Decoder findMemoryDecoder(std::string_view mnemonic) {
  static const std::map<std::string_view, Decoder> decoders{
      {"ld", decodeLoad},     {"st", decodeStore},     {"atom", decodeAtomic},  {"red", decodeAtomic},
      {"fence", decodeFence}, {"membar", decodeFence}, {"cp", decodeAsyncCopy}, {"blascope", decodePseudoInstruction}};
  return decoders.contains(mnemonic) ? decoders.at(mnemonic) : nullptr;
}

}  // namespace blascope::simulator
