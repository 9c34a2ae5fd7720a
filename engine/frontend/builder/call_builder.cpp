#include "engine/frontend/builder/call_builder.h"

#include <algorithm>
#include <limits>

#include "engine/frontend/builder/call_guesses.h"

namespace blascope::frontend {

bool isCoefficient(const ArrayParameter& parameter) {
  return getParamKind(parameter.pointer) == ParamKind::scalar && parameter.form == ArrayParameter::Form::scalar;
}

CallBuilder::CallBuilder(CaseBuilder& caseBuilder)
    : builder(caseBuilder),
      sizes(builder.program.sizes),
      site(builder.site),
      family(*site.variant->routine->family),
      arguments(site.arguments) {
  readFlags(*this);
}

const Expr& CallBuilder::getBatchIndexCounter() {
  static const Expr counter = makeCounter("batch index");
  return counter;
}

ArgumentValue& CallBuilder::getArgument(Param param) { return arguments.at(family.getParamIndex(param)); }

Expr CallBuilder::getSize(Param param, Index fallback) {
  return family.hasParam(param) ? sizes.resolveAlias(getArgument(param).number) : makeLiteral(fallback);
}

std::pair<Expr, Expr> CallBuilder::getLines(const ArrayParameter& parameter) {
  const auto countBlocks = [&](Param size, Index block) {
    return block == 1 ? getSize(size)
                      : makeBinary("/", makeBinary("+", getSize(size), makeLiteral(block - 1)), makeLiteral(block));
  };
  const Expr rows = countBlocks(parameter.rows, parameter.rowBlock),
             cols = countBlocks(parameter.cols, parameter.colBlock);
  return parameter.order == Order::row ? std::pair(cols, rows) : std::pair(rows, cols);
}

Expr CallBuilder::getStride(const ArrayParameter& parameter) {
  if (parameter.rowBlock * parameter.colBlock == 1) return getSize(parameter.stride);
  if (parameter.stride != Param::none)
    return makeBinary("/", getSize(parameter.stride), makeLiteral(parameter.rowBlock));
  return makeBinary("*", makeBinary("/", makeBinary("+", getLines(parameter).first, makeLiteral(3)), makeLiteral(4)),
                    makeLiteral(4));
}

Index CallBuilder::evaluateExpr(const Expr& expr) const {
  return sizes.evaluateAsInteger(site.substituteFirstIteration(expr)).value_or(-1);
}

Expr CallBuilder::getEntrySize(const ArrayParameter& parameter) {
  return makeBinary(
      "*", getStride(parameter),
      parameter.form == ArrayParameter::Form::vector ? getSize(parameter.rows) : getLines(parameter).second);
}

Index CallBuilder::multiplySaturating(const Expr& a, const Expr& b) const {
  Index product = 0;
  return __builtin_mul_overflow(evaluateExpr(a), evaluateExpr(b), &product) ? std::numeric_limits<Index>::max()
                                                                            : product;
}

bool CallBuilder::isUnknown(const Expr& expr) const {
  const SizeTable::Entry* entry = sizes.find(sizes.resolveAlias(expr));
  return entry != nullptr && entry->isUnknown;
}

bool CallBuilder::isSizeArgument(const Expr& value) {
  return std::ranges::any_of(family.params, [&](Param param) {
    return getParamKind(param) == ParamKind::size && evaluateExpr(getSize(param)) == evaluateExpr(value);
  });
}

std::optional<Address> CallBuilder::findDataAddress(const ArrayParameter& parameter) {
  const auto& address = getArgument(parameter.pointer).address;
  if (!address || address->buffer < 0 || !parameter.isUsed) return std::nullopt;
  if (!parameter.isPointerArray) return address;
  const BufferContents& pointerArray = site.initialContents.at(address->buffer);
  if (pointerArray.entries && pointerArray.entries->buffer >= 0 && isKnown(pointerArray.entries->offset))
    return Address{pointerArray.entries->buffer,
                   substituteVariable(pointerArray.entries->offset, pointerArray.index, getBatchIndexCounter())};
  const auto [position, isInserted] =
      syntheticBuffers_.emplace(address->buffer, static_cast<int>(builder.program.buffers.size()));
  if (isInserted)
    builder.program.buffers.push_back(
        {builder.program.buffers[address->buffer].name + "_data", "", MemorySpace::device});
  return Address{position->second};
}

OperandBuilder* CallBuilder::findOperand(const ArrayParameter& parameter) {
  const auto data = findDataAddress(parameter);
  return data ? &builder.getOrAddOperand(data->buffer, parameter.type, parameter.memory == MemorySpace::host) : nullptr;
}

Expr CallBuilder::computeOffset(const ArrayParameter& parameter) {
  return sizes.resolveAlias(site.substituteFirstIteration(
      substituteVariable(findDataAddress(parameter)->offset, getBatchIndexCounter(), makeLiteral(0))));
}

std::optional<Expr> CallBuilder::computeBatchStride(const ArrayParameter& parameter) {
  if (!batchCount) return std::nullopt;
  if (parameter.batchStride != Param::none && !parameter.isPointerArray)
    return makeBinary("/", getSize(parameter.batchStride), makeLiteral(parameter.rowBlock));
  if (parameter.isContiguousBatch) return getEntrySize(parameter);
  if (syntheticBuffers_.contains(getArgument(parameter.pointer).address->buffer)) return getEntrySize(parameter);
  return computeCoefficient(findDataAddress(parameter)->offset, batchCounter);
}

}  // namespace blascope::frontend
