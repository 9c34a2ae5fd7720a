#include "engine/frontend/builder/call_code.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/frontend/builder/copy_checks.h"
#include "engine/model/case/call_text.h"

namespace blascope::frontend {
namespace {

constexpr Index maxPointerCount = 4096;

/// The number of allocated and copied entries in an array of pointers. Empty if that is all of them.
std::optional<Index> countValidPointers(CallBuilder& call, int buffer) {
  const Allocation& pointerArray = call.builder.program.buffers[buffer];
  const BufferContents& contents = call.site.initialContents.at(buffer);
  if (pointerArray.memory != MemorySpace::device || pointerArray.isManaged || !pointerArray.bytes) return std::nullopt;
  if (contents.kind == BufferContents::Kind::uninitialized && call.builder.program.hasUploads) return 0;
  for (const auto& bytes : {pointerArray.bytes, getPrefixLength(contents.regions)})
    if (bytes && call.evaluateExpr(*bytes) >= 0 && !call.sizes.dependsOnGuess(*bytes) &&
        call.evaluateExpr(*bytes) / Index{sizeof(void*)} < call.evaluateExpr(*call.batchCount))
      return call.evaluateExpr(*bytes) / Index{sizeof(void*)};
  return std::nullopt;
}

void addPointerArray(CallBuilder& call, const ArrayParameter& parameter) {
  const OperandBuilder& data = *call.findOperand(parameter);
  Operand& pointerArray =
      call.builder.getOrAddOperand(call.getArgument(parameter.pointer).address->buffer, parameter.type).operand;
  const auto& recorded = call.builder.program.buffers[data.buffer].recorded;
  if (!recorded && call.evaluateExpr(*call.batchCount) > maxPointerCount)
    throw InputError("the batch has {} entries, and the limit for an array of pointers is {}; give a smaller size",
                     formatInteger(call.evaluateExpr(*call.batchCount)), formatInteger(maxPointerCount));
  pointerArray = {.name = pointerArray.name, .memory = pointerArray.memory};
  // Recorded entries may lie anywhere, so their values are gathered into the chosen layout.
  const Expr step = recorded ? makeVerbatim(call.builder.getLayoutExpressions(data).batchStride)
                             : call.computeBatchStride(parameter).value_or(makeLiteral(0));
  const Index count = recorded ? std::min(recorded->pointerCount, call.evaluateExpr(*call.batchCount))
                               : call.evaluateExpr(*call.batchCount);
  for (Index batchIndex = 0; batchIndex < std::max<Index>(recorded ? 0 : 1, count); ++batchIndex)
    pointerArray.pointers.push_back(call.builder.formatAddress(
        {data.buffer, makeBinary("+", call.computeOffset(parameter), makeBinary("*", makeLiteral(batchIndex), step))}));
  const auto validCount = countValidPointers(call, call.getArgument(parameter.pointer).address->buffer);
  if (!validCount) return;
  std::fill(pointerArray.pointers.begin() + *validCount, pointerArray.pointers.end(), "NULL");
  call.builder.addNote(
      ImportNote::Kind::warning, call.site.line,
      fmt::format("{} gets {} of its {}, which take 8 bytes each. The rest are set to NULL.", pointerArray.name,
                  formatInteger(*validCount), formatCount(call.evaluateExpr(*call.batchCount), "pointer")));
}

}  // namespace

void writeCode(CallBuilder& call) {
  for (const ArrayParameter& parameter : call.semantics->arrays)
    if (parameter.isPointerArray && call.findDataAddress(parameter)) addPointerArray(call, parameter);
  std::string& code = call.builder.imported.importedCase.code;
  for (const auto& [setter, mode] : call.site.modes)
    if (call.sizes.evaluateAsInteger(mode))
      code += fmt::format("{}({}, {});\n", setter, call.site.handle, call.builder.formatExpression(mode));
  for (const ArrayParameter& parameter : call.semantics->arrays)
    if (!parameter.isUsed) call.getArgument(parameter.pointer).codeOverride = "NULL";
  std::vector<std::string> arguments;
  for (const ArgumentValue& argument : call.arguments)
    arguments.push_back(!argument.codeOverride.empty() ? argument.codeOverride
                        : argument.address             ? call.builder.formatAddress(*argument.address)
                                                       : call.builder.formatExpression(argument.number));
  code += call.builder.wrapInLoops(
      call.family.usesDescriptors
          ? formatCallStatements(*call.site.variant, call.site.handle, arguments, !call.loops.empty())
          : fmt::format("{}({}, {});", call.site.name, call.site.handle, joinStrings(arguments, ", ")),
      call.loops);
}

}  // namespace blascope::frontend
