#include "engine/frontend/builder/call_shapes.h"

#include <algorithm>

namespace blascope::frontend {
namespace {

void addVectorOptions(CallBuilder& call, const ArrayParameter& parameter, OperandBuilder& entry,
                      const std::vector<Expr>& factors) {
  const bool isLimited =
      parameter.lengthLimit != Param::none &&
      call.evaluateExpr(call.getSize(parameter.lengthLimit)) < call.evaluateExpr(call.getSize(parameter.rows));
  const Expr length = call.site.substituteFirstIteration(
      call.getSize(isLimited ? parameter.lengthLimit : parameter.rows, std::max<Index>(parameter.fixedLength, 1)));
  if (parameter.stride == Param::none) {
    entry.shapeOptions.push_back({{length}, 0, "as the call reads it"});
    // A bias may have been allocated for the other axis.
    if (call.family.usesDescriptors && !factors.empty()) {
      entry.shapeOptions[0].cost = 3;
      entry.shapeOptions.push_back(
          {{makeProduct(factors)}, 0, "as allocated", {}, call.builder.getAllocationEvidence(factors)});
    }
    return;
  }
  const Expr allocatedLength = makeProduct(factors);
  // A level-1 routine may operate on one row or column of a matrix.
  const bool coversAllocation =
      !factors.empty() && std::abs(call.evaluateExpr(call.getSize(parameter.stride))) <= 1 &&
      (factors.size() == 1 || call.evaluateExpr(allocatedLength) <= call.evaluateExpr(length));
  if (coversAllocation)
    entry.shapeOptions.push_back(
        {{allocatedLength}, 0, "as allocated", {}, call.builder.getAllocationEvidence(factors)});
  const int baseCost = coversAllocation ? (parameter.written ? 8 : 3) : 0;
  entry.shapeOptions.push_back({{length}, baseCost, "as the call reads it"});
  // A recorded vector has values only for the length that the call reads, so transposing the matrix costs less.
  const int resizeCost = baseCost + (call.builder.isRecorded(entry) ? 4 : 1);
  for (const Param param : call.family.params)
    if (call.family.level > 1 && (param == Param::m || param == Param::n))
      entry.shapeOptions.push_back(
          {{call.site.substituteFirstIteration(call.getSize(param))}, resizeCost, "to fit the matrix"});
  for (const ArrayParameter& other : call.semantics->arrays)
    if (const auto hint = other.form == ArrayParameter::Form::matrix && call.findOperand(other) != nullptr
                              ? call.builder.findLayoutHint(call.findOperand(other)->buffer)
                              : std::nullopt)
      for (const Expr& extent : {hint->count, hint->length})
        entry.shapeOptions.push_back({{call.sizes.resolveAlias(extent)}, baseCost + 2, "to fit the matrix"});
}

void addMatrixOptions(CallBuilder& call, const ArrayParameter& parameter, OperandBuilder& entry,
                      const std::vector<Expr>& factors, bool isSubmatrix) {
  const bool isRowMajor = entry.operand.order == Order::row;
  const auto addOption = [&](const Expr& length, const Expr& lineCount, int cost, const std::string& reason,
                             const std::optional<Expr>& pitch) {
    const bool isPadded = pitch && call.evaluateExpr(*pitch) > call.evaluateExpr(length) &&
                          parameter.form == ArrayParameter::Form::matrix;
    const Expr innerExtent = call.sizes.resolveAlias(call.site.substituteFirstIteration(length));
    const Expr outerExtent = call.sizes.resolveAlias(call.site.substituteFirstIteration(lineCount));
    entry.shapeOptions.push_back(
        {isRowMajor ? std::vector{outerExtent, innerExtent} : std::vector{innerExtent, outerExtent}, cost, reason,
         isPadded ? pitch : std::nullopt});
  };
  const auto [rows, cols] = call.getLines(parameter);  // Of the column-major matrix that the call sees.
  const Expr ld = call.getStride(parameter);
  const auto hint =
      parameter.form == ArrayParameter::Form::matrix ? call.builder.findLayoutHint(entry.buffer) : std::nullopt;
  const Index allocatedCount = factors.empty() ? -1 : call.evaluateExpr(makeProduct(factors));
  std::optional<Expr> pitch;
  // A recorded matrix that is not a whole allocation keeps the padding that it was read with.
  const bool isPaddedPart =
      call.builder.isRecorded(entry) && factors.empty() && call.evaluateExpr(ld) > call.evaluateExpr(rows);
  if (hint)
    pitch = hint->pitch;
  else if (isSubmatrix || isPaddedPart ||
           (!call.isSizeArgument(ld) && (allocatedCount < 0 || allocatedCount >= call.multiplySaturating(ld, cols))))
    pitch = ld;
  const bool hasShapeEvidence =
      !isSubmatrix && parameter.form == ArrayParameter::Form::matrix && (hint || (factors.size() == 2 && !pitch));
  if (hasShapeEvidence && hint) {
    // A loop that prints a submatrix determines the pitch, but not the shape.
    const bool coversSubmatrix = allocatedCount > call.multiplySaturating(hint->count, hint->pitch) &&
                                 !call.builder.spansAllocation(entry, *hint);
    addOption(hint->length, hint->count, coversSubmatrix && factors.size() == 2 ? 15 : 0, hint->description, pitch);
    if (!coversSubmatrix && hint->evidence != LayoutHint::Evidence::none)
      entry.shapeOptions.back().evidence = ShapeOption::Evidence::indexing;
  }
  if (hasShapeEvidence && factors.size() == 2)
    for (const int permutation : {0, 1}) {
      const Expr& length = factors[isRowMajor == (permutation == 0) ? 1 : 0];
      if (hint && call.evaluateExpr(length) != call.evaluateExpr(hint->pitch)) continue;
      addOption(length, factors[isRowMajor == (permutation == 0) ? 0 : 1], permutation + (hint ? 10 : 0),
                "as allocated", {});
      entry.shapeOptions.back().evidence = call.builder.getAllocationEvidence(factors);
    }
  const int penalty =
      hasShapeEvidence
          ? 20
          : (allocatedCount >= 0 && !pitch && allocatedCount != call.multiplySaturating(rows, cols) ? 3 : 0);
  addOption(rows, cols, penalty, "as the call reads it", pitch);
  addOption(cols, rows, penalty + (entry.operand.order != parameter.order ? 0 : 7), "from the call's sizes", pitch);
}

}  // namespace

void addShapeOptions(CallBuilder& call, const ArrayParameter& parameter, OperandBuilder& entry) {
  std::vector<Expr> factors = call.builder.getElementCountFactors(entry.buffer);
  const auto step = call.computeBatchStride(parameter);
  // An output with a batch stride of 0 is a fault of the call, not a broadcast.
  bool isBatched =
      step && (call.evaluateExpr(*step) != 0 || parameter.written) && parameter.memory != MemorySpace::host;
  const auto batchFactor =
      call.batchCount ? std::ranges::find(factors, call.sizes.resolveAlias(*call.batchCount)) : factors.end();
  if (batchFactor != factors.end() && (isBatched || factors.size() > 2))
    isBatched = true, factors.erase(batchFactor);
  else if (isBatched)
    factors.clear();
  const bool isSubmatrix = std::ranges::any_of(call.semantics->arrays, [&](const ArrayParameter& array) {
    return call.findDataAddress(array) && call.evaluateExpr(call.computeOffset(array)) != 0;
  });
  if (parameter.form == ArrayParameter::Form::scalar)
    entry.shapeOptions.emplace_back();
  else if (parameter.form == ArrayParameter::Form::vector)
    addVectorOptions(call, parameter, entry, isSubmatrix ? std::vector<Expr>() : factors);
  else
    addMatrixOptions(call, parameter, entry, factors, isSubmatrix);
  for (ShapeOption& option : entry.shapeOptions) {
    if (!isBatched) break;
    option.extents.resize(2, makeLiteral(1));
    option.extents.insert(option.extents.begin(), *call.batchCount);
  }
}

}  // namespace blascope::frontend
