// Builds the case of a cuBLAS call. Storage comes from the allocations and the host's indexing where they determine it,
// not from the call, whose arguments may be incorrect.
#include <algorithm>

#include "engine/core/matrix/number.h"
#include "engine/frontend/builder/call_code.h"
#include "engine/frontend/builder/call_formulas.h"
#include "engine/frontend/builder/call_guesses.h"
#include "engine/frontend/builder/call_shapes.h"
#include "engine/frontend/builder/choose_layout.h"
#include "engine/model/case/encoded_data.h"

namespace blascope::frontend {
namespace {

Complex resolveScalar(CallBuilder& call, const ArrayParameter& parameter) {
  ArgumentValue& argument = call.getArgument(parameter.pointer);
  OperandBuilder* entry = call.findOperand(parameter);
  const BufferContents contents = entry != nullptr ? call.site.initialContents.at(entry->buffer)
                                                   : BufferContents{BufferContents::Kind::formula, {argument.number}};
  const bool hasKnownValue =
      contents.kind != BufferContents::Kind::unknown && !contents.values.empty() && !call.isUnknown(contents.values[0]);
  const auto value =
      hasKnownValue ? call.sizes.evaluateValue(call.site.substituteFirstIteration(contents.values[0])) : std::nullopt;
  std::string text =
      value ? formatCValue(*value)
            : call.builder.askQuestion({Question::Kind::value,
                                        entry != nullptr ? entry->operand.name : argument.number.text,
                                        parameter.pointer == Param::beta ? "0" : (call.family.isScaling ? "2" : "1"),
                                        {},
                                        "the code gives no value",
                                        true});
  const auto number = parseNumber(text);
  if (!number) throw InputError("{} is \"{}\", which is not a number", getName(parameter.pointer), text);
  if (entry != nullptr) {
    entry->operand.fill = text;
    argument.address->offset = makeLiteral(0);
  }
  argument.number = {Expr::Kind::number, text};
  if (parameter.pointer == Param::alpha && *number == 0.0 && !call.family.isScaling && !call.family.isMatrixSum &&
      call.builder.findAnswer(Question::Kind::mean, "") == nullptr) {
    call.builder.addNote(ImportNote::Kind::warning, call.site.line,
                         "alpha is 0, so the call ignores its inputs. The expected value is assumed to be 1.");
    return 1;
  }
  // A nonzero beta with an uninitialized output is a fault, so the expected beta is 0.
  const OperandBuilder* output = call.findOperand(call.semantics->getOutput());
  const bool isUninitialized = output != nullptr && call.builder.program.hasUploads &&
                               call.builder.program.buffers[output->buffer].bytes &&
                               call.site.initialContents.contains(output->buffer) &&
                               call.site.initialContents.at(output->buffer).kind == BufferContents::Kind::uninitialized;
  return parameter.pointer == Param::beta && isUninitialized &&
                 !call.semantics->arrays[call.semantics->findArrayIndex(Param::beta)].written &&
                 !call.family.isMatrixSum
             ? 0
             : *number;
}

ArrayBinding makeBinding(CallBuilder& call, const ArrayParameter& parameter) {
  if (!parameter.isUsed) return {};
  if (isCoefficient(parameter)) {
    const OperandBuilder* entry = call.findOperand(parameter);
    if (entry == nullptr || !call.builder.isRecorded(*entry)) return {.value = resolveScalar(call, parameter)};
    // The formula names a recorded scalar, unless it is zero and so removes its term.
    return {entry, isLiteral(call.getArgument(parameter.pointer).number, 0) ? std::optional<Complex>(0) : std::nullopt};
  }
  const auto data = call.findDataAddress(parameter);
  if (!data) return {};
  const int deviceCopy = call.builder.program.buffers[data->buffer].deviceCopy;
  if (parameter.written && deviceCopy >= 0 && call.builder.program.buffers[deviceCopy].isCopiedOut) {
    call.builder.addNote(ImportNote::Kind::warning, call.builder.program.buffers[deviceCopy].line,
                         fmt::format("The call writes the host's {0}, and the end of the data region then "
                                     "overwrites it with the device's {0}.",
                                     call.builder.program.buffers[deviceCopy].name));
    const OperandBuilder& inputEntry = call.builder.getOrAddOperand(deviceCopy, parameter.type);
    call.findOperand(parameter);
    return {&inputEntry};
  }
  return {call.findOperand(parameter)};
}

std::vector<ArrayBinding> bindArrays(CallBuilder& call) {
  std::vector<ArrayBinding> bindings;
  for (const ArrayParameter& parameter : call.semantics->arrays) bindings.push_back(makeBinding(call, parameter));
  return bindings;
}

/// Host and device can both access managed and pinned memory, so it is valid in either pointer mode.
void assignManagedScalarMemory(CallBuilder& call) {
  const auto mode = call.site.modes.find("cublasSetPointerMode");
  const bool isDeviceMode = mode != call.site.modes.end() && call.evaluateExpr(mode->second) == 1;
  for (const ArrayParameter& parameter : call.semantics->arrays)
    if (OperandBuilder* entry = call.findOperand(parameter); entry != nullptr &&
                                                             parameter.form == ArrayParameter::Form::scalar &&
                                                             call.builder.program.buffers[entry->buffer].isManaged)
      entry->operand.memory = parameter.memory.value_or(isDeviceMode ? MemorySpace::device : MemorySpace::host);
}

/// Keeps a loop if it iterates over a batch, or reapplies a vector routine to the same elements.
void chooseLoops(CallBuilder& call) {
  if (call.family.hasParam(Param::batchCount) &&
      !(call.family.usesDescriptors && isLiteral(call.getSize(Param::batchCount), 1)))
    call.batchCount = call.getSize(Param::batchCount), call.batchCounter = CallBuilder::getBatchIndexCounter();
  const ArrayParameter& output = call.semantics->getOutput();
  for (const Loop& loop : call.site.loops) {
    const auto step = call.findDataAddress(output)
                          ? computeCoefficient(call.findDataAddress(output)->offset, loop.counter)
                          : std::nullopt;
    const bool hasConstantStep =
        loop.count && call.evaluateExpr(*loop.count) > 0 && step && call.evaluateExpr(*step) > 0 &&
        std::ranges::none_of(
            call.arguments, [&](const ArgumentValue& argument) { return usesVariable(argument.number, loop.counter); });
    const bool isDisjoint =
        hasConstantStep &&
        (call.evaluateExpr(*step) >= call.multiplySaturating(call.getSize(output.rows), call.getSize(output.cols)) ||
         (output.form == ArrayParameter::Form::vector &&
          call.multiplySaturating(*step, *loop.count) <= call.evaluateExpr(call.getSize(output.stride))));
    if (isDisjoint && !call.batchCount && isLiteral(loop.first, 0))
      call.batchCount = loop.count, call.batchCounter = loop.counter;
    if (call.batchCounter == loop.counter || (call.site.isInKernel && loop.counter == threadCounter) ||
        (hasConstantStep && call.family.level == 1 && !isDisjoint)) {
      call.loops.push_back(loop);
      continue;
    }
    call.builder.sharesOutput = call.builder.sharesOutput || call.site.dependsOn(loop);
    call.builder.addNote(call.site.dependsOn(loop) ? ImportNote::Kind::unanalyzed : ImportNote::Kind::assumption,
                         loop.line,
                         call.site.dependsOn(loop)
                             ? "Only the first iteration of this loop is checked."
                             : "This loop repeats the same call, as a timing loop does, so the call is made once.");
    for (ArgumentValue& argument : call.arguments) {
      Expr& expr = argument.address ? argument.address->offset : argument.number;
      expr = loop.substituteFirst(expr);
    }
  }
}

/// True for the row-major idiom, which passes B before A.
bool swapsFactors(const CallBuilder& call, const std::vector<ArrayBinding>& bindings) {
  if (!call.family.hasParam(Param::transb) || call.family.isMatrixSum) return false;
  const OperandBuilder* first = bindings[call.semantics->findArrayIndex(Param::A)].builder;
  const OperandBuilder* second = bindings[call.semantics->findArrayIndex(Param::B)].builder;
  if (first == nullptr || second == nullptr) return false;
  const bool areBothAllocated =
      call.builder.program.buffers[first->buffer].bytes && call.builder.program.buffers[second->buffer].bytes;
  return areBothAllocated ? first->buffer > second->buffer : first->operand.name > second->operand.name;
}

void chooseOperandLayout(CallBuilder& call, const ArrayParameter& parameter, OperandBuilder& entry,
                         const FormulaCandidate& formula) {
  const CallLayout layout{.offset = call.computeOffset(parameter),
                          .stride = call.getStride(parameter),
                          .batchStride = call.computeBatchStride(parameter),
                          .isStrideASize = call.isSizeArgument(call.getStride(parameter))};
  chooseStrides(call.builder, entry, parameter, layout);
  // With a negative batch stride, the pointer is that of the last entry in memory.
  if (call.builder.isRecorded(entry) && parameter.batchStride != Param::none)
    call.getArgument(parameter.pointer).address->offset =
        makeVerbatim(call.builder.getLayoutExpressions(entry).pointer);
  entry.isEncoded = isEncodedSymbol(call.semantics->formula, call.semantics->findArrayIndex(parameter.pointer));
  if (parameter.form == ArrayParameter::Form::scalar || parameter.form == ArrayParameter::Form::vector ||
      entry.chosenShape.extents.size() < 2)
    return;
  Operand& operand = entry.operand;
  entry.isSolveMatrix = !parameter.written && anyNode(call.semantics->formula, &Formula::isSolve);
  const bool isTransposed = formula.transposedBuffers.contains(entry.buffer) && operand.order == Order::row;
  ArrayParameter expected = parameter;
  if (isTransposed) expected.triangle = parameter.triangle.getTransposed(), std::swap(expected.below, expected.above);
  chooseTriangle(call.builder, entry, expected);
  if (parameter.form == ArrayParameter::Form::band) {
    const bool isSwapped =
        expected.triangle != (isTransposed ? parameter.triangle.getTransposed() : parameter.triangle);
    operand.band = {call.builder.formatExpression(call.getSize(expected.below, 0)),
                    call.builder.formatExpression(call.getSize(expected.above, 0))};
    if (isSwapped) std::ranges::reverse(operand.band);
    const bool isPadded = call.evaluateExpr(layout.stride) > 1.0L +
                                                                 call.evaluateExpr(call.getSize(parameter.below, 0)) +
                                                                 call.evaluateExpr(call.getSize(parameter.above, 0));
    const std::string ld = call.builder.formatExpression(layout.stride);
    operand.ld = call.builder.askLayoutKey(entry, LayoutKey::ld, ld, !isPadded).value_or(isPadded ? ld : "");
  }
}

}  // namespace

std::vector<std::string> listCallFormulas(CaseBuilder& builder) {
  CallBuilder call(builder);
  const std::vector<FormulaCandidate> candidates = listFormulaCandidates(*call.semantics, bindArrays(call), false);
  std::vector<std::string> formulas{candidates.front().text};
  const auto addFormula = [&](const FormulaCandidate& candidate) {
    if (!std::ranges::contains(formulas, candidate.text)) formulas.push_back(candidate.text);
  };
  addFormula(candidates.back());
  std::ranges::for_each(candidates, addFormula);
  return formulas;
}

void buildCallCase(CaseBuilder& builder) {
  using Form = ArrayParameter::Form;
  CallBuilder call(builder);
  const std::vector<ArrayBinding> bindings = bindArrays(call);
  assignManagedScalarMemory(call);
  guessUnknowns(call);
  chooseLoops(call);
  for (const ArrayParameter& parameter : call.semantics->arrays)
    if (OperandBuilder* entry = call.findOperand(parameter);
        entry != nullptr && parameter.form != Form::scalar && parameter.form != Form::vector && !entry->operand.order)
      builder.chooseOrder(*entry, swapsFactors(call, bindings) ? Order::row : parameter.order);
  for (const ArrayParameter& parameter : call.semantics->arrays)
    if (OperandBuilder* entry = call.findOperand(parameter);
        entry != nullptr && entry->shapeOptions.empty() && !isCoefficient(parameter))
      addShapeOptions(call, parameter, *entry);
  const FormulaCandidate formula =
      builder.chooseFormula(listFormulaCandidates(*call.semantics, bindings, !builder.hasOrderEvidence),
                            fmt::format("proposed from what {} does", call.site.name));
  for (const ArrayParameter& parameter : call.semantics->arrays)
    if (OperandBuilder* entry = call.findOperand(parameter); entry != nullptr && !entry->chosenShape.extents.empty())
      chooseOperandLayout(call, parameter, *entry, formula);
  writeCode(call);
}

}  // namespace blascope::frontend
