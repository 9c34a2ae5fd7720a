// Selects the formula and operand shapes that are mutually compatible and best supported by the code.
#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/frontend/builder/case_builder.h"
#include "engine/math/expression/formula.h"

namespace blascope::frontend {
namespace {

/// Penalty for shapes that are compatible only because two sizes are equal.
constexpr int coincidenceCost = 5;
constexpr Index maxCombinations = 20'000;

Shape evaluateShape(const SizeTable& sizes, const ShapeOption& option, bool useGenericSizes) {
  std::vector<Index> extents;
  for (const Expr& extent : option.extents)
    extents.push_back(sizes.evaluateAsInteger(extent, useGenericSizes).value_or(-1));
  return makeShape(extents);
}

bool areShapesCompatible(const std::vector<Assignment>& assignments, const std::vector<Shape>& shapes,
                         const std::vector<std::string>& names) {
  try {
    return std::ranges::all_of(assignments, [&](const Assignment& assignment) {
      const Shape actual = computeShape(assignment.value, shapes, names);
      const Shape& expected = shapes[assignment.target];
      const bool isBroadcast = assignment.value.isNumber() || actual == Shape{1, expected.rows, expected.cols};
      return actual == expected || isBroadcast || (expected.cols == 1 && actual.getTransposed() == expected);
    });
  } catch (const InputError&) {
    return false;
  }
}

std::string formatExtents(const ShapeOption& option) {
  return joinStrings(transformToVector(option.extents, formatExpr), ", ");
}

struct ShapeSelection {
  int cost = 0;
  std::vector<std::size_t> optionIndices;
};

/// Searches the combinations of the operands' shape options for one formula.
class ShapeSearch {
 public:
  ShapeSearch(const CaseBuilder& builder, const FormulaCandidate& candidate)
      : operands_(builder.operands), baseCost_(candidate.cost) {
    for (const OperandBuilder& entry : operands_) {
      names_.push_back(entry.operand.name);
      for (const bool useGenericSizes : {false, true})
        shapeTables_.at(useGenericSizes ? 1 : 0)
            .push_back(transformToVector(entry.shapeOptions, [&](const ShapeOption& option) {
              return evaluateShape(builder.program.sizes, option, useGenericSizes);
            }));
    }
    try {
      formula_ = parseAssignments(candidate.text, names_);
    } catch (const InputError&) {
      formula_.clear();
    }
  }

  std::optional<ShapeSelection> findBestSelection() const {
    std::optional<ShapeSelection> best;
    forEachCombination([&](const std::vector<std::size_t>& optionIndices) {
      int cost = baseCost_;
      for (std::size_t i = 0; i < optionIndices.size(); ++i) cost += operands_[i].shapeOptions[optionIndices[i]].cost;
      if ((best && cost >= best->cost) || !matchesFormula(optionIndices, false)) return;
      cost += matchesFormula(optionIndices, true) ? 0 : coincidenceCost;
      if (!best || cost < best->cost) best = {cost, optionIndices};
    });
    return best;
  }

  /// True if the host code supports a second shape for `operandIndex`. If `mustMatchFormula`, that shape must be
  /// compatible with the formula.
  bool isAmbiguous(const ShapeSelection& selection, std::size_t operandIndex, bool mustMatchFormula) const {
    const std::vector<Shape>& shapes = shapeTables_[0][operandIndex];
    bool found = false;
    forEachCombination([&](const std::vector<std::size_t>& optionIndices) {
      if (found || shapes[optionIndices[operandIndex]] == shapes[selection.optionIndices[operandIndex]]) return;
      for (std::size_t i = 0; i < optionIndices.size(); ++i) {
        const auto evidence = operands_[i].shapeOptions[optionIndices[i]].evidence;
        if ((mustMatchFormula || i == operandIndex) &&
            evidence < operands_[i].shapeOptions[selection.optionIndices[i]].evidence)
          return;
      }
      found = !mustMatchFormula || matchesFormula(optionIndices, false);
    });
    return found;
  }

  /// In a matrix product or solve, the operands' element counts determine the sizes.
  bool couplesDimensions() const {
    const auto hasArray = [&](const Formula& factor) {
      return anyNode(factor, [&](const Formula& node) {
        return node.op == Formula::Op::symbol && !operands_[node.symbol].chosenShape.extents.empty();
      });
    };
    return anyNode(formula_, [&](const Formula& node) {
      return node.isSolve() || (node.op == Formula::Op::product && std::ranges::all_of(node.args, hasArray));
    });
  }

 private:
  bool matchesFormula(const std::vector<std::size_t>& optionIndices, bool useGenericSizes) const {
    std::vector<Shape> shapes;
    for (std::size_t i = 0; i < optionIndices.size(); ++i)
      shapes.push_back(shapeTables_.at(useGenericSizes ? 1 : 0)[i][optionIndices[i]]);
    return areShapesCompatible(formula_, shapes, names_);
  }

  /// An operand that the formula does not reference keeps its first option.
  void forEachCombination(const std::function<void(const std::vector<std::size_t>&)>& visit) const {
    const auto isNamed = [&](std::size_t operandIndex) {
      return std::ranges::any_of(formula_, [&](const Assignment& assignment) {
        return assignment.target == static_cast<int>(operandIndex) ||
               containsSymbol(assignment.value, static_cast<int>(operandIndex));
      });
    };
    std::vector<std::size_t> optionIndices(names_.size());
    for (Index iteration = 0; iteration < maxCombinations && !formula_.empty(); ++iteration) {
      visit(optionIndices);
      std::size_t digit = 0;
      while (digit < optionIndices.size() &&
             (!isNamed(digit) || ++optionIndices[digit] == operands_[digit].shapeOptions.size()))
        optionIndices[digit++] = 0;
      if (digit == optionIndices.size()) break;
    }
  }

  const std::deque<OperandBuilder>& operands_;
  int baseCost_;
  std::vector<std::string> names_;
  std::array<std::vector<std::vector<Shape>>, 2> shapeTables_;  ///< Shapes at actual, then generic, sizes.
  std::vector<Assignment> formula_;
};

/// True if each array's allocation holds exactly the elements of its chosen shape.
bool fillsEveryAllocation(const CaseBuilder& builder) {
  const SizeTable& sizes = builder.program.sizes;
  return std::ranges::all_of(builder.operands, [&](const OperandBuilder& entry) {
    const std::vector<Expr> factors = builder.getElementCountFactors(entry.buffer);
    return entry.chosenShape.extents.empty() || (!factors.empty() && !sizes.dependsOnGuess(makeProduct(factors)) &&
                                                 sizes.evaluateAsInteger(makeProduct(factors)) ==
                                                     sizes.evaluateAsInteger(makeProduct(entry.chosenShape.extents)));
  });
}

}  // namespace

FormulaCandidate CaseBuilder::chooseFormula(std::vector<FormulaCandidate> candidates, const std::string& reason) {
  using Evidence = ShapeOption::Evidence;
  for (OperandBuilder& entry : operands) {
    std::ranges::stable_sort(entry.shapeOptions, {}, &ShapeOption::cost);
    if (entry.shapeOptions.empty()) entry.shapeOptions.emplace_back();
    if (const std::string* answer = findAnswer(Question::Kind::shape, entry.operand.name))
      entry.shapeOptions = {{.extents = parseExpression("{" + *answer + "}", "the shape of " + entry.operand.name).args,
                             .evidence = Evidence::indexing}};
    if (entry.shapeOptions[0].extents.size() > 3)
      throw InputError("the shape of {} has more than three entries", entry.operand.name);
  }
  std::multimap<int, const FormulaCandidate*> ranked;
  for (const FormulaCandidate& candidate : candidates)
    if (const auto selection = ShapeSearch(*this, candidate).findBestSelection())
      ranked.emplace(selection->cost, &candidate);
  Question question{Question::Kind::mean, "", candidates.empty() ? "" : candidates[0].text, {}, reason, true};
  for (const auto& [cost, candidate] : ranked)
    if (std::ranges::count(question.choices, candidate->text) == 0 && question.choices.size() < 8)
      question.choices.push_back(candidate->text);
  if (!ranked.empty()) question.answer = question.choices[0];
  FormulaCandidate chosen{askQuestion(question)};
  const auto match =
      std::ranges::find_if(ranked, [&](const auto& rankedEntry) { return rankedEntry.second->text == chosen.text; });
  if (match != ranked.end()) chosen = *match->second;
  imported.importedCase.mean = chosen.text;

  const ShapeSearch search(*this, chosen);
  const auto selection = search.findBestSelection();
  hasCompatibleShapes = selection.has_value();
  for (std::size_t i = 0; i < operands.size(); ++i)
    operands[i].chosenShape = operands[i].shapeOptions[selection ? selection->optionIndices[i] : 0];
  const bool isFormulaStated = !isGuessed(Question::Kind::mean, "");
  const bool areShapesDetermined = isFormulaStated && search.couplesDimensions() && fillsEveryAllocation(*this);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    OperandBuilder& entry = operands[i];
    if (entry.chosenShape.extents.empty()) continue;
    const bool isDetermined = areShapesDetermined || entry.chosenShape.evidence == Evidence::indexing ||
                              (selection && entry.chosenShape.evidence == Evidence::allocation &&
                               !search.isAmbiguous(*selection, i, isFormulaStated));
    std::vector<std::string> choices;
    for (const ShapeOption& option : entry.shapeOptions)
      if (std::ranges::count(choices, formatExtents(option)) == 0) choices.push_back(formatExtents(option));
    askQuestion({Question::Kind::shape, entry.operand.name, formatExtents(entry.chosenShape), choices,
                 entry.chosenShape.reason, !isDetermined});
    for (const Expr& extent : entry.chosenShape.extents) entry.operand.shape.push_back(formatExpression(extent));
    if (entry.chosenShape.extents.size() < 2) entry.operand.order.reset();
    if (entry.chosenShape.extents.size() >= 2 && !entry.operand.order) entry.operand.order = Order::row;
  }
  return chosen;
}

}  // namespace blascope::frontend
