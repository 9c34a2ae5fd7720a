#include "engine/analysis/inspect/argument_assessment.h"

#include <algorithm>
#include <map>

#include "engine/analysis/inspect/element_explanation.h"

namespace blascope::inspect {
namespace {

/// The inputs of one output element.
struct ElementProbe {
  ElementFormula expected, actual;
  std::optional<ElementFormula> transposedExpected;  ///< The expected formula of the transposed output element.
};

/// Returns the stored elements among the corners of `rect` and the neighbours of its first element.
std::vector<ElementIndex> sampleElements(const View& view, const Rect& rect) {
  std::vector<ElementIndex> elements;
  for (const Index row : {Index{0}, Index{1}, rect.rows - 1})
    for (const Index col : {Index{0}, Index{1}, rect.cols - 1})
      if (const ElementIndex element{rect.batchIndex, rect.row + row, rect.col + col};
          row >= 0 && col >= 0 && row < rect.rows && col < rect.cols && view.isStored(element.row, element.col) &&
          !std::ranges::contains(elements, element))
        elements.push_back(element);
  return elements;
}

std::optional<ElementIndex> findTransposedElement(const View& view, const ElementIndex& element) {
  if (element.col >= view.shape.rows || element.row >= view.shape.cols || !view.isStored(element.col, element.row))
    return {};
  return ElementIndex{element.batchIndex, element.col, element.row};
}

/// Empty unless the step alone computes its output elements, from the operands' initial values.
std::vector<ElementProbe> makeElementProbes(const MemoryReplayPtr& replay, std::span<const ArrayArgument> arguments) {
  const auto& outputs = replay->getCheckResult().outputs;
  const auto& operands = replay->getResolvedCase().operands;
  std::vector<ElementProbe> probes;
  for (const ArrayArgument& argument : arguments) {
    if (argument.reads && !argument.writes)
      if (const auto writes = replay->findWrites(argument.operand, {0, operands[argument.operand].allocBytes});
          !writes.empty() && writes[0].step < argument.step)
        return {};
    const int output = std::ranges::find(outputs, argument.operand, &Comparison::operand) - outputs.begin();
    if (!argument.writes || argument.getBatchCount() == 0 || output == std::ssize(outputs)) continue;
    const View written = argument.getView(0);
    const View& stored = operands[argument.operand].view;
    for (const ElementIndex& sample : sampleElements(written, Region::fromView(written).rect)) {
      const Index address = written.getAddress(sample);
      const auto element = Region::fromView(stored).findElement({address, address + 1});
      if (!element) continue;
      const ElementExplanation explanation = explainElement(replay, output, *element);
      if (explanation.writes.size() != 1) return {};
      probes.emplace_back(explanation.expectedFormula, replay->makeFormula(explanation.writes[0]),
                          findTransposedElement(stored, *element).transform([&](const ElementIndex& transposed) {
                            return explainElement(replay, output, transposed).expectedFormula;
                          }));
    }
  }
  return probes;
}

/// True if `expected` uses the elements that `actual` reads through `argument`, or their transposes if `isTransposed`.
bool readsExpectedElements(const ResolvedOperand& storage, const ArrayArgument& argument, const ElementFormula& actual,
                           const ElementFormula& expected, bool isTransposed) {
  const std::vector<Region> expectedRegions = expected.getSources();
  const auto isExpected = [&](const std::optional<ElementIndex>& element) {
    const Index address = element ? storage.view.getAddress(*element) : 0;
    return element && overlapsBytes(expectedRegions, argument.operand, {address, address + 1});
  };
  const bool isSymmetric = storage.structure == Structure::symmetric || storage.structure == Structure::hermitian;
  for (const Region& region : actual.getSources()) {
    if (region.symbol != argument.symbol) continue;
    for (const ElementIndex& sample : sampleElements(region.view, region.rect)) {
      const Index address = region.view.getAddress(sample);
      const auto element = Region::fromView(storage.view).findElement({address, address + 1});
      if (!element) return false;
      if (!((isSymmetric || !isTransposed) && isExpected(element)) &&
          !((isSymmetric || isTransposed) && isExpected(findTransposedElement(storage.view, *element))))
        return false;
    }
  }
  return true;
}

/// By address. Bit 0 is set if a factor is the element itself, and bit 1 if one is its conjugate.
using ConjugationMasks = std::map<Index, int>;

void collectConjugations(const ScalarExpression& expression, int operand, bool isConjugated, ConjugationMasks& masks) {
  using enum ScalarExpression::Kind;
  if (expression.kind == element && expression.element.operand == operand && expression.element.address)
    masks[*expression.element.address] |= isConjugated ? 2 : 1;
  const bool conjugates = expression.kind == operation && expression.op == Formula::Op::conj;
  if (conjugates || expression.kind == sum || expression.kind == product || expression.kind == quotient)
    for (const ScalarExpression& child : expression.children)
      collectConjugations(child, operand, isConjugated != conjugates, masks);
}

bool hasConjugationMismatch(const ElementProbe& probe, int operand) {
  const auto getMasks = [&](const ElementFormula& formula) {
    constexpr Index maxFactorCount = 8;
    WorkBudget zeroBudget{0};
    ConjugationMasks masks;
    collectConjugations(formula.expandFormula(maxFactorCount, zeroBudget), operand, false, masks);
    return masks;
  };
  const ConjugationMasks expected = getMasks(probe.expected);
  return std::ranges::any_of(getMasks(probe.actual), [&](const auto& entry) {
    return expected.contains(entry.first) && (expected.at(entry.first) & entry.second) == 0;
  });
}

class ArgumentAssessor {
 public:
  using Kind = ArgumentAssessment::Kind;

  ArgumentAssessor(const MemoryReplayPtr& replay, std::span<const ArrayArgument> arguments)
      : outcome_(replay->getCheckResult()), probes_(makeElementProbes(replay, arguments)) {
    const auto readsTransposedOutputInputs = [&](const ArrayArgument& argument) {
      return !isInputArray(argument) || std::ranges::all_of(probes_, [&](const ElementProbe& probe) {
        return probe.transposedExpected &&
               readsExpectedElements(getStorage(argument), argument, probe.actual, *probe.transposedExpected, false);
      });
    };
    const auto isExplained = [&](bool allowsTranspose) {
      return std::ranges::all_of(arguments, [&](const ArrayArgument& argument) {
        return !isInputArray(argument) || usesExpectedElements(argument, false) ||
               (allowsTranspose && usesExpectedElements(argument, true));
      });
    };
    isOutputTransposed_ = !isExplained(false) && std::ranges::all_of(arguments, readsTransposedOutputInputs);
    isOutputInPosition_ = isExplained(true);
  }

  ArgumentAssessment assessArgument(const ArrayArgument& argument) const {
    using enum LayoutRelation::Kind;
    const auto [relation, text] = computeLayoutRelation(*outcome_.resolved, argument);
    if (relation == unused) return {Kind::unused, text};
    if (outcome_.isProved) return {Kind::correct, text};
    if (relation == different || relation == partial)
      return {relation == different ? Kind::incorrect : Kind::suspect, text};
    if (probes_.empty()) return {outcome_.verdict == Verdict::match ? Kind::correct : Kind::unverified, text};
    ArgumentAssessment transposeMistake{Kind::incorrect,
                                        relation == same ? text + ", not its transpose" : text + " in error"};
    if (argument.writes && isOutputTransposed_) return transposeMistake;
    if (argument.writes) return {isOutputInPosition_ ? Kind::correct : Kind::unverified, text};
    if (!isInputArray(argument) || isOutputTransposed_) return {Kind::correct, text};
    if (!usesExpectedElements(argument, false))
      return usesExpectedElements(argument, true) ? transposeMistake
                                                  : ArgumentAssessment{Kind::suspect, text + ", but other elements"};
    const auto isMisconjugated = [&](const ElementProbe& probe) {
      return hasConjugationMismatch(probe, argument.operand);
    };
    if (getStorage(argument).structure != Structure::hermitian && std::ranges::any_of(probes_, isMisconjugated))
      return {Kind::incorrect, "the opposite conjugation of " + getStorage(argument).name};
    return {Kind::correct, text};
  }

 private:
  const ResolvedOperand& getStorage(const ArrayArgument& argument) const {
    return outcome_.resolved->operands[argument.operand];
  }
  bool isInputArray(const ArrayArgument& argument) const {
    return argument.reads && !argument.writes && !argument.isPointerArray && getStorage(argument).rank > 0;
  }
  bool usesExpectedElements(const ArrayArgument& argument, bool isTransposed) const {
    return std::ranges::all_of(probes_, [&](const ElementProbe& probe) {
      return readsExpectedElements(getStorage(argument), argument, probe.actual, probe.expected, isTransposed);
    });
  }

  const CheckResult& outcome_;
  std::vector<ElementProbe> probes_;
  bool isOutputTransposed_ = false;
  bool isOutputInPosition_ = false;  ///< Each input is read as expected, or transposed.
};

}  // namespace

std::vector<ArgumentAssessment> assessArguments(const MemoryReplayPtr& replay,
                                                std::span<const ArrayArgument> arguments) {
  using enum ArgumentAssessment::Kind;
  const ArgumentAssessor assessor(replay, arguments);
  std::vector<ArgumentAssessment> assessments;
  for (const ArrayArgument& argument : arguments) assessments.push_back(assessor.assessArgument(argument));
  // One incorrect argument can change which elements of the others are read.
  if (!std::ranges::contains(assessments, incorrect, &ArgumentAssessment::kind)) return assessments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const LayoutRelation relation = computeLayoutRelation(replay->getResolvedCase(), arguments[i]);
    if (assessments[i].kind == suspect && relation.kind != LayoutRelation::Kind::partial)
      assessments[i] = {unverified, relation.text};
  }
  return assessments;
}

}  // namespace blascope::inspect
