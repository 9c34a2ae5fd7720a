#include "engine/frontend/program/specification/call_variants.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/synthesis/call_formula.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/frontend/program/specification/lt_variants.h"
#include "engine/frontend/program/specification/scalar_causes.h"
#include "engine/model/blas/legality.h"

namespace blascope::program {
namespace {

using Form = ArrayParameter::Form;

bool hasSameLayout(const Operand& a, const Operand& b) {
  return std::tie(a.shape, a.ld, a.inc, a.offset, a.batchStride) ==
         std::tie(b.shape, b.ld, b.inc, b.offset, b.batchStride);
}

std::vector<ArgumentBinding> bindLiterals(const Call& call) {
  std::vector<ArgumentBinding> bindings;
  for (const ArrayParameter& array : getRoutineSemantics(call).arrays)
    bindings.push_back({"0", call[array.pointer].literal.and_then(
                                 [&](Complex value) { return parseNumber(formatNumber(value, array.type)); })});
  return bindings;
}

/// `cost` counts what makes the reading unconventional: transposes, and products whose later buffer comes first.
std::optional<Specification> describeCalls(const RecordedRun& recorded, const std::vector<Call>& calls, Order order,
                                           int& cost) {
  Specification specification;
  std::vector<std::string> formulas;
  for (const Call& call : calls) {
    if (!call.getFamily().usesDescriptors && findRejection(call)) return std::nullopt;
    const RoutineSemantics& semantics = getRoutineSemantics(call);
    std::vector<ArgumentBinding> bindings = bindLiterals(call);
    const std::vector<Assignment> formula = bindCallFormula(semantics, bindings);
    for (const auto& [symbol, array] : std::views::enumerate(semantics.arrays)) {
      if (!array.written && !anyNode(formula, [&](const Formula& node) { return node.symbol == symbol; })) continue;
      auto bound = makeCallOperand(recorded, call, array, order);
      if (!bound || array.isPointerArray || array.triangle != Band{}) return std::nullopt;
      auto& operands = specification.operands;
      auto same = std::ranges::find(operands, bound->buffer, &BoundOperand::buffer);
      if (same != operands.end() && !hasSameLayout(same->operand, bound->operand)) return std::nullopt;
      if (same == operands.end()) {
        if (std::ranges::any_of(operands,
                                [&](const BoundOperand& other) { return other.operand.name == bound->operand.name; }))
          bound->operand.name += std::to_string(operands.size());
        same = operands.insert(operands.end(), *bound);
      }
      bindings[symbol] = {same->operand.name, std::nullopt, isReadTransposed(array, order)};
    }
    formulas.push_back(formatCallFormula(semantics, bindings));
    int previousBuffer = -1;
    for (const Assignment& assignment : bindCallFormula(semantics, bindings))
      forEachNode(assignment.value, [&](const Formula& node) {
        cost += node.op == Formula::Op::transpose ? 2 : 0;
        if (node.symbol < 0 || node.symbol == assignment.target) return;
        const int buffer = call[semantics.arrays[node.symbol].pointer].pointer.buffer;
        cost += std::exchange(previousBuffer, buffer) > buffer ? 1 : 0;
      });
  }
  specification.formula = joinStrings(formulas, " then ");
  return specification;
}

/// Sets the leading dimensions, or the increments and batch strides, to those of contiguous operands.
Call makeContiguous(Call call, bool changesLeadingDimensions) {
  for (const ArrayParameter& array : getRoutineSemantics(call).arrays) {
    if (array.stride != Param::none && changesLeadingDimensions)
      call[array.stride].integer = array.form == Form::vector ? 1 : call.getInteger(array.rows);
    if (array.batchStride != Param::none)
      call[array.batchStride].integer =
          call.getInteger(array.stride) * call.getInteger(array.form == Form::vector ? array.rows : array.cols);
  }
  return call;
}

std::vector<Call> listVariants(const Call& original) {
  const Family& family = original.getFamily();
  std::vector<Call> variants{original};
  const auto addVariants = [&](const auto& change) {
    for (Call call : std::vector(variants)) {
      change(call);
      if (!std::ranges::contains(variants, call)) variants.push_back(std::move(call));
    }
  };
  for (const Param param : family.params)
    if (getParamKind(param) == ParamKind::operation)
      addVariants(
          [&](Call& call) { call[param].integer = call[param].integer == cublas::opN ? cublas::opT : cublas::opN; });
  for (const auto& [first, second] : {std::pair{Param::A, Param::B},
                                      {Param::x, Param::y},
                                      {Param::m, Param::n},
                                      {Param::m, Param::k},
                                      {Param::n, Param::k}})
    if (family.hasParam(first) && family.hasParam(second) && (first != Param::x || family.level == 2))
      addVariants([&](Call& call) {
        std::swap(call[first], call[second]);
        if (first == Param::A) std::swap(call[Param::lda], call[Param::ldb]);
      });
  addVariants([](Call& call) { call = makeContiguous(call, true); });
  variants.push_back(makeContiguous(original, false));
  for (const auto& [param, value] : {std::pair{Param::alpha, 1.0}, {Param::beta, 0.0}, {Param::beta, 1.0}})
    if (family.hasParam(param)) variants.emplace_back(original)[param].literal = value;
  return variants;
}

}  // namespace

std::optional<BoundOperand> makeCallOperand(const RecordedRun& recorded, const Call& call, const ArrayParameter& array,
                                            Order order) {
  const Pointer pointer = call[array.pointer].pointer;
  const View view = makeView(array, call, 0);
  const bool isMatrix = array.form == Form::matrix, hasRows = array.order == Order::row;
  const Index lineLength = hasRows ? view.shape.cols : view.shape.rows,
              lineCount = hasRows ? view.shape.rows : view.shape.cols;
  const Index stride = isMatrix && !hasRows ? view.colStride : view.rowStride;
  if (pointer.buffer < 0 || array.form > Form::matrix || (array.form != Form::scalar && stride < 1))
    return std::nullopt;
  // Every call of cublasLt has batch parameters.
  const bool isBatched = call.getFamily().usesDescriptors
                             ? view.shape.batch > 1 && (view.batchStride != 0 || array.written)
                             : array.batchStride != Param::none;
  std::vector<Index> extents;
  if (isBatched) extents = {view.shape.batch};
  if (isMatrix)
    extents.insert(extents.end(),
                   {order == Order::col ? lineLength : lineCount, order == Order::col ? lineCount : lineLength});
  if (array.form == Form::vector && isBatched) return std::nullopt;
  if (array.form == Form::vector) extents = {lineLength};
  BoundOperand bound = makeOperand(recorded, pointer.buffer, extents, order);
  Operand& operand = bound.operand;
  if (getElementSize(operand.type) != getElementSize(array.type) && isComplex(operand.type) != isComplex(array.type))
    operand.type = array.type;
  if (isMatrix && stride != lineLength) operand.ld = std::to_string(stride);
  if (array.form == Form::vector && stride != 1) operand.inc = std::to_string(stride);
  if (isBatched && view.batchStride != stride * lineCount) operand.batchStride = std::to_string(view.batchStride);
  if (pointer.offset != 0) operand.offset = std::to_string(pointer.offset / getElementSize(operand.type));
  return bound;
}

std::vector<Specification> listCallVariants(const RecordedRun& recorded, const Slice& slice) {
  constexpr std::size_t maxCallCount = 4;
  if (slice.steps.size() > maxCallCount || !slice.isReplayable) return {};
  std::vector<Call> calls;
  for (const Index step : slice.steps) {
    const auto call = recorded.makeCall(recorded.steps[step]);
    if (!call) return {};
    calls.push_back(applyDeclaredScalars(recorded.steps[step], *call));
  }
  std::vector<Specification> specifications;
  bool hasOriginal = false;
  for (auto [call, step] : std::views::zip(calls, slice.steps)) {
    const Call original = call;
    const auto addVariants = [&](const std::vector<Call>& variants, bool losesTies) {
      for (const Call& variant : variants) {
        if (variant == original && std::exchange(hasOriginal, true)) continue;
        call = variant;
        int columnCost = 0, rowCost = 0;
        const auto columnMajor = describeCalls(recorded, calls, Order::col, columnCost);
        const auto rowMajor = columnMajor ? describeCalls(recorded, calls, Order::row, rowCost) : std::nullopt;
        if (!columnMajor) continue;
        Specification& added =
            specifications.emplace_back(rowMajor && rowCost <= columnCost ? *rowMajor : *columnMajor);
        added.losesTies = losesTies;
        added.cause = findInvertedScale(recorded, step, variant);
      }
    };
    const bool isLt = original.getFamily().usesDescriptors;
    addVariants(isLt ? listLtLayoutVariants(recorded, slice, original) : listVariants(original), false);
    if (isLt) addVariants(listLtTermVariants(recorded, slice, original), true);
    call = original;
  }
  return specifications;
}

}  // namespace blascope::program
