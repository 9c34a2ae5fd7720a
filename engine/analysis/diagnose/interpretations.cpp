#include "engine/analysis/diagnose/interpretations.h"

#include <algorithm>

#include "engine/analysis/diagnose/candidate_evaluator.h"
#include "engine/analysis/synthesis/call_formula.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/model/case/assumptions.h"

namespace blascope {
namespace {

/// Above this number of assumed orders, only all row-major and all column-major are tried.
constexpr std::size_t maxMixedOrderCount = 4;

bool hasExplicitValues(const Operand& operand) {
  return operand.values || !operand.elementEdits.empty() ||
         (!operand.fill.empty() && !isNamedFill(operand.fill) && !parseNumber(operand.fill));
}

/// Builds the cases that a call implies, given the order of each operand whose order is assumed.
class InterpretationBuilder {
 public:
  InterpretationBuilder(const CheckResult& outcome, const Checker& checker, const TaskContext& task)
      : outcome_(outcome), resolved_(*outcome.resolved), checker_(checker.getDevice()), evaluator_(task) {}

  /// `rowMajorMask` has a bit for each entry of `operandIndices`.
  std::optional<Interpretation> build(std::span<const int> operandIndices, unsigned rowMajorMask) {
    Case candidate = resolved_.toExplicitCase();
    for (std::size_t bit = 0; bit < operandIndices.size(); ++bit)
      candidate.operands[operandIndices[bit]].order = (rowMajorMask >> bit % 32 & 1U) != 0 ? Order::row : Order::col;
    for (int index = 0; index < std::ssize(candidate.operands); ++index)
      applyCallLayout(index, candidate.operands[index]);

    Interpretation result{.confirmed = candidate};
    candidate.mean = formatCodeFormula(candidate);
    if (!candidate.mean.empty() && usesSameOperands(candidate) && hasFault(candidate) == false)
      result.computedFormula = candidate.mean;
    if (isFormulaOpen(resolved_.source) && !result.computedFormula.empty()) {
      result.confirmed.mean = result.computedFormula;
    } else {
      const std::optional<bool> fault = hasFault(result.confirmed);
      if (!fault) return std::nullopt;
      result.hasFault = *fault;
      if (!*fault) result.computedFormula = trimWhitespace(result.confirmed.mean);
    }
    return result;
  }

 private:
  /// The first access to the operand, with the call site that makes it.
  std::pair<const Access*, const CallSite*> findFirstAccess(int operandIndex) const {
    for (std::size_t step = 0; step < outcome_.trace->effects.size(); ++step)
      for (const Effect& effect : outcome_.trace->effects[step])
        for (const Access& access : effect.accesses)
          if (access.buffer == operandIndex && !access.literal && (access.reads || access.writes))
            return {&access, &resolved_.program.sites[resolved_.program.steps[step].site]};
    return {};
  }

  /// Replaces each assumed property of `operand` with the value that the call implies.
  void applyCallLayout(int operandIndex, Operand& operand) const {
    const auto [access, site] = findFirstAccess(operandIndex);
    if (access == nullptr || operand.shape.empty() || !operand.strides.empty()) return;
    const ArrayParameter& use = *access->parameter;
    const View& view = access->view;
    const auto isOpen = [&](LayoutKey key) { return isAssumed(resolved_.source, operand, key); };
    const auto formatArgument = [&](Param param, Index value) {
      const bool isSize = site->getFamily().hasParam(param) && resolved_.sizes.contains((*site)[param]);
      return isSize ? (*site)[param] : std::to_string(value);
    };
    const bool rowMajor = operand.order == Order::row;
    const std::size_t rank = operand.shape.size();
    if (isOpen(LayoutKey::offset) && view.origin == view.getExtent().begin)
      operand.offset = view.origin > 0 ? std::to_string(view.origin / getElementSize(operand.type)) : "";
    if (isOpen(LayoutKey::batchStride) && rank == 3 && view.shape.batch > 1)
      operand.batchStride = formatArgument(use.batchStride, view.batchStride);
    if (use.form == ArrayParameter::Form::vector && rank == 1) {
      if (isOpen(LayoutKey::shape)) operand.shape = {formatArgument(use.rows, view.shape.rows)};
      if (isOpen(LayoutKey::inc)) operand.inc = view.rowStride == 1 ? "" : formatArgument(use.stride, view.rowStride);
    }
    if (use.form == ArrayParameter::Form::vector || use.form == ArrayParameter::Form::scalar || rank < 2) return;
    if (isOpen(LayoutKey::shape)) {
      operand.shape[rank - (rowMajor ? 1 : 2)] = formatArgument(use.rows, view.shape.rows);
      operand.shape[rank - (rowMajor ? 2 : 1)] = formatArgument(use.cols, view.shape.cols);
    } else if (const ResolvedOperand& original = resolved_.operands[operandIndex];
               operand.order != resolved_.source.operands[operandIndex].order &&
               view.shape.rows == (rowMajor ? original.view.shape.rows : original.view.shape.cols)) {
      std::swap(operand.shape[rank - 1], operand.shape[rank - 2]);  // The same memory, in the opposite order.
    }
    if (isOpen(LayoutKey::ld) && use.form == ArrayParameter::Form::matrix)
      operand.ld = view.colStride > view.shape.rows ? formatArgument(use.stride, view.colStride) : "";
    if (isOpen(LayoutKey::stored)) applyCallTriangle(*access, rowMajor, operand);
  }

  static void applyCallTriangle(const Access& access, bool rowMajor, Operand& operand) {
    ArrayParameter use = *access.parameter;
    const Band band = rowMajor ? access.view.stored.getTransposed() : access.view.stored;
    if (rowMajor) use.triangle = use.triangle.getTransposed();
    operand.structure = getStructure(use);
    if (operand.stored != Triangle::all && use.triangle != Band{})
      operand.stored = use.triangle == Band::makeLower() ? Triangle::lower : Triangle::upper;
    if (use.form == ArrayParameter::Form::band)
      operand.band = {std::to_string(std::max<Index>(0, band.below)), std::to_string(std::max<Index>(0, band.above))};
  }

  /// The formula of each call site over the candidate's operands; empty if an argument has no operand.
  std::string formatCodeFormula(const Case& candidate) const {
    std::vector<std::string> statements;
    std::vector<bool> isVisited(resolved_.program.sites.size());
    for (std::size_t step = 0; step < outcome_.trace->effects.size(); ++step) {
      const std::vector<Effect>& effects = outcome_.trace->effects[step];
      const Step& current = resolved_.program.steps[step];
      if (effects.empty() || isVisited[current.site]) continue;
      isVisited[current.site] = true;
      const auto bindAccess = [&](const Access& access) { return bindArgument(candidate, access); };
      statements.push_back(formatCallFormula(getRoutineSemantics(current.getCall()),
                                             transformToVector(effects[0].accesses, bindAccess)));
    }
    return resolved_.program.hasLaunches() ? "" : joinStrings(statements, " then ");
  }

  ArgumentBinding bindArgument(const Case& candidate, const Access& access) const {
    if (access.literal) return {.value = parseNumber(formatNumber(*access.literal, access.parameter->type))};
    if (access.buffer < 0) return {.value = 0};
    const ResolvedOperand& storage = resolved_.operands[access.buffer];
    const Operand& operand = candidate.operands[access.buffer];
    if (const auto value = storage.getScalarValue(); value && !storage.isAssigned && !storage.isReadBySpecification)
      return {.value = parseNumber(formatNumber(*value, storage.view.type))};
    const ArrayParameter::Form form = access.parameter->form;
    if (form == ArrayParameter::Form::scalar || form == ArrayParameter::Form::vector) return {operand.name};
    const Shape& shape = access.view.shape;
    // A single row or column is the same in both orders, so only its shape shows the orientation.
    if (shape.rows != shape.cols && operand.shape.size() >= 2)
      return {.operandName = operand.name,
              .isTransposed = evaluateInteger(operand.shape.end()[-2], resolved_.sizes, "shape") != shape.rows};
    return {.operandName = operand.name,
            .isTransposed = operand.order ? operand.order == Order::row : storage.view.isRowMajorLike()};
  }

  /// A formula that ignores an input, or assigns another output, is not a plausible specification.
  bool usesSameOperands(const Case& candidate) const {
    const std::optional<ResolvedCase> resolved = CandidateEvaluator::tryResolve(applyGenericValues(candidate));
    if (!resolved) return false;
    return std::ranges::equal(
        resolved_.operands, resolved->operands, [](const ResolvedOperand& a, const ResolvedOperand& b) {
          return (!a.isAssigned || b.isAssigned) &&
                 (!a.isReadBySpecification || a.isAssigned || a.rank == 0 || b.isReadBySpecification);
        });
  }

  /// Explicit values for one layout are invalid in another, so generic values replace them.
  Case applyGenericValues(Case candidate) const {
    for (std::size_t index = 0; index < candidate.operands.size(); ++index) {
      Operand& operand = candidate.operands[index];
      if (operand == resolved_.source.operands[index] || !hasExplicitValues(operand)) continue;
      operand.values.reset();
      operand.elementEdits.clear();
      operand.fill = isInteger(operand.type) ? "integers" : "well-conditioned";
    }
    return candidate;
  }

  /// Empty if the candidate is not a valid case.
  std::optional<bool> hasFault(const Case& candidate) {
    if (candidate == resolved_.toExplicitCase()) return isFault(outcome_.verdict);
    std::optional<ResolvedCase> resolved = CandidateEvaluator::tryResolve(applyGenericValues(candidate));
    if (!resolved) return std::nullopt;
    const bool hasObserved =
        std::ranges::any_of(candidate.operands, [](const Operand& operand) { return operand.observed.has_value(); });
    if (!resolved->program.hasLaunches() && !hasObserved)
      if (const CandidateEvaluator::Result answer = evaluator_.evaluate(*resolved);
          answer != CandidateEvaluator::Result::tooCostly)
        return answer == CandidateEvaluator::Result::incorrect;
    try {
      const auto candidateCase = std::make_shared<const ResolvedCase>(std::move(*resolved));
      const CheckOptions options{.uninitializedFill = outcome_.uninitializedFill, .matchOnly = true};
      return isFault(checker_.check(candidateCase, evaluator_.getTask(), options)->verdict);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
  Checker checker_;
  CandidateEvaluator evaluator_;
};

std::string formatLabelledFormula(const std::string& label, std::string formula) {
  for (const auto& [syntax, symbol] :
       {std::pair<std::string_view, const char*>(".*", "∘"), {"*", "·"}, {"^T", "ᵀ"}, {"^H", "ᴴ"}})
    for (std::size_t position = 0; (position = formula.find(syntax, position)) != std::string::npos;)
      formula.replace(position, syntax.size(), symbol);
  return label.empty() ? formula : fmt::format("{}: {}", label, formula);
}

std::string formatMixedOrders(const Case& source, std::span<const int> operandIndices) {
  std::array<std::vector<std::string>, 2> namesByOrder;
  for (const int index : operandIndices)
    namesByOrder.at(source.operands[index].order == Order::row ? 0 : 1).push_back(source.operands[index].name);
  return fmt::format("{} row-major, {} column-major", formatList(namesByOrder[0]), formatList(namesByOrder[1]));
}

}  // namespace

std::vector<Interpretation> findInterpretations(const CheckResult& outcome, const Checker& checker,
                                                const TaskContext& task) {
  const Case& source = outcome.resolved->source;
  std::vector<int> openIndices;
  for (int index = 0; index < std::ssize(source.operands); ++index)
    if (source.operands[index].order && isAssumed(source, source.operands[index], LayoutKey::order))
      openIndices.push_back(index);
  InterpretationBuilder builder(outcome, checker, task);
  std::vector<Interpretation> interpretations;
  const auto addInterpretation = [&](unsigned rowMajorMask, const std::string& label) {
    if (auto interpretation = builder.build(openIndices, rowMajorMask))
      interpretations.emplace_back(std::move(*interpretation)).label = label;
  };
  if (!openIndices.empty()) addInterpretation(~0U, "row-major");
  addInterpretation(0, openIndices.empty() ? "" : "column-major");
  if (openIndices.size() > maxMixedOrderCount) return interpretations;
  for (unsigned mask = 1; mask + 1 < 1U << openIndices.size(); ++mask) {
    if (!std::ranges::all_of(interpretations, &Interpretation::hasFault)) break;
    if (auto mixed = builder.build(openIndices, mask); mixed && !mixed->hasFault) {
      mixed->label = formatMixedOrders(mixed->confirmed, openIndices);
      interpretations.push_back(std::move(*mixed));
    }
  }
  return interpretations;
}

std::string formatInterpretation(const Interpretation& interpretation) {
  return formatLabelledFormula(interpretation.label, interpretation.computedFormula);
}

std::string formatChoice(const Interpretation& interpretation) {
  return formatLabelledFormula(interpretation.label, std::string(trimWhitespace(interpretation.confirmed.mean)));
}

Case confirmInterpretation(const ResolvedCase& original, const Interpretation& interpretation) {
  Case confirmed = interpretation.confirmed;
  std::erase_if(confirmed.assumed, [](const std::string& entry) { return entry != assumedHostCode; });
  for (int index = 0; index < std::ssize(confirmed.operands); ++index) {
    Operand& operand = confirmed.operands[index];
    if (operand == original.source.operands[index] || !hasExplicitValues(operand)) continue;
    const View view = resolveOperand(operand, original.sizes).view;
    if (view == original.operands[index].view) continue;
    operand.values =
        Values{{makeInitialBuffer(original, index, UninitializedFill::zeros, HostBuffer::Sharing::local, {}), view}};
    operand.fill.clear();
    operand.elementEdits.clear();
  }
  return confirmed;
}

}  // namespace blascope
