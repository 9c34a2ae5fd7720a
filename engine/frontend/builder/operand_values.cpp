#include "engine/frontend/builder/operand_values.h"

#include <algorithm>

#include "engine/core/matrix/number.h"
#include "engine/model/case/encoded_data.h"
#include "engine/model/case/resolved_case.h"

namespace blascope::frontend {
namespace {

constexpr Index maxListedElements = 65'536;

/// Makes `values` conform to the operand's structure, if they hold one triangle and zeros.
void conformToStructure(Operand& operand, const Shape& shape, std::vector<Complex>& values) {
  if (operand.structure == Structure::general || shape.rows != shape.cols || shape.batch != 1 || operand.packed ||
      !operand.band.empty())
    return;
  const Index n = shape.rows;
  bool hasLowerValues = false, hasUpperValues = false;
  for (Index i = 0; i < n * n; ++i)
    if (values[i] != 0.0 && i / n != i % n) (i / n > i % n ? hasLowerValues : hasUpperValues) = true;
  if (hasLowerValues == hasUpperValues) return;
  if (!isMirrored(operand.structure)) {
    const bool isUnitDiagonal = isUnit(operand.structure);
    operand.structure = hasLowerValues ? (isUnitDiagonal ? Structure::unitLower : Structure::lower)
                                       : (isUnitDiagonal ? Structure::unitUpper : Structure::upper);
    return;
  }
  operand.stored = hasLowerValues ? Triangle::lower : Triangle::upper;
  for (Index i = 0; i < n * n; ++i) {
    const Complex opposite = values[i % n * n + i / n];
    if (i / n != i % n && (i / n < i % n) == hasLowerValues)
      values[i] = operand.structure == Structure::hermitian ? std::conj(opposite) : opposite;
  }
}

std::string makeFillFormula(CaseBuilder& builder, const OperandBuilder& entry, const BufferContents& contents) {
  Expr value = contents.values[0];
  if (const auto constant = builder.program.sizes.evaluateValue(value)) return formatCValue(*constant);
  // A fill formula uses real division, and its element index is (i, j).
  const auto isIntegerDivision = [](const Expr& node) {
    return node.text == "/" && !anyNode(node, [](const Expr& descendant) {
             return descendant.kind == Expr::Kind::cast || descendant.text.contains('.');
           });
  };
  const std::vector<Expr>& extents = entry.chosenShape.extents;
  if (anyNode(value, isIntegerDivision) || extents.empty() || extents.size() > 2 || !entry.operand.inc.empty() ||
      !entry.operand.offset.empty())
    return "";
  const bool isRowMajor = entry.operand.order == Order::row;
  const Expr innerIndex = makeVerbatim(extents.size() == 2 && isRowMajor ? "j" : "i");
  const Expr outerIndex = makeVerbatim(isRowMajor ? "i" : "j");
  const Expr pitch = entry.chosenShape.ld.value_or(extents[extents.size() == 2 && isRowMajor ? 1 : 0]);
  Expr start = contents.index;
  const auto affectsIndex = [&](const Loop& loop) { return usesVariable(contents.index, loop.counter); };
  const bool isFlatLoop = std::ranges::count_if(contents.loops, affectsIndex) == 1;
  for (const Loop& loop : contents.loops) {
    if (!affectsIndex(loop)) continue;
    const auto coefficient = builder.program.sizes.evaluateAsInteger(
        computeCoefficient(contents.index, loop.counter).value_or(makeUnknown()));
    if (!loop.count || !isLiteral(loop.first, 0) ||
        (coefficient != 1 &&
         (extents.size() < 2 || isFlatLoop || coefficient != builder.program.sizes.evaluateAsInteger(pitch))))
      return "";
    const Expr linearIndex =
        extents.size() == 2 ? makeBinary("+", makeBinary("*", outerIndex, pitch), innerIndex) : innerIndex;
    value = substituteVariable(value, loop.counter,
                               isFlatLoop ? linearIndex : (coefficient == 1 ? innerIndex : outerIndex));
    start = substituteVariable(start, loop.counter, makeLiteral(0));
  }
  if (builder.program.sizes.evaluateAsInteger(start) != 0 ||
      !builder.program.sizes.evaluateValue(substituteVariable(
          substituteVariable(value, makeVerbatim("i"), makeLiteral(1)), makeVerbatim("j"), makeLiteral(1))))
    return "";
  return builder.formatExpression(value);
}

std::optional<Values> makeValues(CaseBuilder& builder, OperandBuilder& entry, const BufferContents& contents) {
  const View view = builder.resolveEntryStorage(entry).view;
  if (view.shape.getElementCount() > maxListedElements || !view.isFullyStored()) return std::nullopt;
  std::vector<Complex> values;
  for (Index i = 0; i < view.shape.getElementCount(); ++i) {
    const Index index = view.getAddress({i / view.shape.cols / view.shape.rows, i / view.shape.cols % view.shape.rows,
                                         i % view.shape.cols}) /
                        getElementSize(view.type);
    const auto value = index >= 0 && index < std::ssize(contents.values)
                           ? builder.program.sizes.evaluateValue(contents.values[index])
                           : CValue();
    if (!value) return std::nullopt;
    const Complex exact = value->toNumber();
    values.push_back(value->type == ElementType::f32 && view.type == ElementType::f32
                         ? parseNumber(formatNumber(exact, value->type)).value_or(exact)
                         : exact);
  }
  conformToStructure(entry.operand, view.shape, values);
  return Values{Matrix::fromValues(view.shape, values)};
}

}  // namespace

std::string getRandomFill(const OperandBuilder& entry) {
  if (entry.isScale) return entry.operand.shape.empty() ? "0.75" : "0.5 + 0.25 * (i % 5)";
  if (entry.isEncoded) return makeEncodedFill(entry.operand);
  return entry.isSolveMatrix ? "well-conditioned" : (isInteger(entry.operand.type) ? "integers" : "random");
}

void assignContents(CaseBuilder& builder, OperandBuilder& entry) {
  Operand& operand = entry.operand;
  const BufferContents& contents = builder.site.getContents(entry.buffer);
  if (operand.isInitialized() || contents.kind == BufferContents::Kind::uninitialized) return;
  const bool isAllZero =
      contents.kind == BufferContents::Kind::list && contents.values.size() <= 1 &&
      (contents.values.empty() ||
       builder.program.sizes.evaluateValue(contents.values[0]).value_or(CValue::fromInteger(1)).toNumber() == 0.0);
  if (isAllZero)
    operand.fill = "0";
  else if (contents.kind == BufferContents::Kind::list)
    operand.values = makeValues(builder, entry, contents);
  else if (contents.kind == BufferContents::Kind::formula)
    operand.fill = makeFillFormula(builder, entry, contents);
}

void applyRecording(CaseBuilder& builder, OperandBuilder& entry, const RecordedMemory& recorded) {
  Operand& operand = entry.operand;
  if (recorded.availableBytes) {
    // The case keeps as much of the allocation as the operand or the call uses.
    const Index requiredBytes = builder.resolveEntryStorage(entry).requiredBytes;
    const Index usedBytes = std::min(*recorded.availableBytes, std::max(requiredBytes, recorded.accessedBytes));
    if (usedBytes != requiredBytes) operand.allocBytes = std::to_string(usedBytes);
    if (recorded.copiedBytes && *recorded.copiedBytes < std::min(requiredBytes, usedBytes))
      operand.uploadBytes = std::to_string(*recorded.copiedBytes);
  }
  if (builder.site.getContents(entry.buffer).kind == BufferContents::Kind::uninitialized) return;
  if (builder.program.loadValues)
    operand.values =
        builder.program.loadValues(entry.buffer, operand, evaluateSizes(builder.imported.importedCase.sizes));
  if (!operand.values) operand.fill = getRandomFill(entry);
}

}  // namespace blascope::frontend
