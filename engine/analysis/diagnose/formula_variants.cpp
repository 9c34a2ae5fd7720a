#include "engine/analysis/diagnose/formula_variants.h"

#include <algorithm>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/check/kernel_probes.h"
#include "engine/core/base/text.h"
#include "engine/math/compare/policy.h"

namespace blascope {
namespace {

class VariantGenerator {
 public:
  explicit VariantGenerator(const ResolvedCase& resolved) : names_(resolved.names), shapes_(resolved.getShapes()) {}

  /// The variants may have any shape, or none.
  void visitVariants(const Formula& formula, const VariantVisitor& visit) const {
    visitAlgebraicVariants(formula, visit);
    visitFunctionVariants(formula, visit);
    for (int arg = 0; arg < std::ssize(formula.args) && !formula.isInverse(); ++arg) {
      const auto replaceArgument = [&](Formula subformula, FindingKind kind, const Phrase& label) {
        Formula variant = formula;
        variant.args[arg] = std::move(subformula);
        visit(std::move(variant), kind, label);
      };
      if (formula.op == Op::add)
        visit(formula.args[1 - arg], isBroadcast(formula, arg) ? FindingKind::bias : FindingKind::scalar,
              {"the term ", {formatArgument(formula, arg)}, " left out"});
      if (isBroadcast(formula, arg))
        replaceArgument(transpose(formula.args[arg]), FindingKind::bias,
                        {"", {formatArgument(formula, arg)}, " applied along the other axis"});
      visitVariants(formula.args[arg], replaceArgument);
    }
  }

  /// True if argument `arg` is a vector that `formula` repeats for each row or column.
  bool isBroadcast(const Formula& formula, int arg) const {
    if (formula.getClass() != OperatorClass::elementwise || formula.args.size() != 2) return false;
    const Shape part = getShape(formula.args[arg]), whole = getShape(formula);
    return !part.isScalar() && (part.rows != whole.rows || part.cols != whole.cols);
  }
  Shape getShape(const Formula& formula) const { return computeShape(formula, shapes_, names_); }

 private:
  using Op = Formula::Op;

  static Formula transpose(Formula formula) { return Formula::makeNode(Op::transpose, std::move(formula)); }
  std::string formatArgument(const Formula& formula, int arg) const { return formatFormula(formula.args[arg], names_); }

  void visitAlgebraicVariants(const Formula& formula, const VariantVisitor& visit) const {
    const std::vector<Formula>& args = formula.args;
    if (formula.op == Op::product && args[0].isNumber()) {
      visit(args[1], FindingKind::scalar, {"the factor ", {formatArgument(formula, 0)}, " left out"});
    } else if (formula.op == Op::product) {
      visit(args[1] * args[0], FindingKind::order,
            {"", {formatArgument(formula, 0), formatArgument(formula, 1)}, " exchanged"});
      visit(Formula::makeNode(Op::elementwise, args[0], args[1]), FindingKind::routine,
            {"the product taken elementwise"});
    }
    if (formula.op == Op::conj) visit(args[0], FindingKind::transpose, {"no conjugation"});
    if (formula.op == Op::divide)
      visit(args[0], FindingKind::scalar, {"the division by ", {formatArgument(formula, 1)}, " left out"});
  }

  void visitFunctionVariants(const Formula& formula, const VariantVisitor& visit) const {
    const std::string name(getOperator(formula.op).spelling);
    const auto replaceOperator = [&](Op op) {
      visit(Formula::makeNode(op, formula.args[0]), FindingKind::routine,
            {"", {std::string(getOperator(op).spelling)}, " in place of " + name});
    };
    if (formula.getClass() == OperatorClass::function)
      visit(formula.args[0], FindingKind::routine, {"", {name}, " left out"});
    constexpr std::array activations{Op::relu, Op::geluErf, Op::geluTanh};
    for (const Op op : activations)
      if (op != formula.op && std::ranges::contains(activations, formula.op)) replaceOperator(op);
    if (formula.op == Op::rowMean) replaceOperator(Op::rowSum);
    if (formula.op == Op::softmax) replaceOperator(Op::exp);
    if (formula.op == Op::softmax || formula.getClass() == OperatorClass::rowReduction) {
      Formula alongColumns = Formula::makeNode(formula.op, transpose(formula.args[0]));
      visit(formula.op == Op::softmax ? transpose(std::move(alongColumns)) : std::move(alongColumns),
            FindingKind::order,
            {"the ", {name.starts_with("row") ? name.substr(3) : name}, " taken along the other axis"});
    }
  }

  const std::vector<std::string>& names_;
  std::vector<Shape> shapes_;
};

}  // namespace

std::string replaceGeluForm(const std::string& mean, std::string_view form, bool keepsStatedForms) {
  std::vector<std::pair<Span, std::string>> edits;
  for (TokenStream tokens(mean, "mean"); !tokens.isAtEnd();) {
    const Token token = tokens.consumeToken();
    const std::string_view function = keepsStatedForms ? token.text : token.text.substr(0, token.text.find('_'));
    if (tokens.isNext("(") && isAnyOf(function, {"gelu", "dgelu"}))
      edits.emplace_back(token.span, fmt::format("{}_{}", function, form));
  }
  return replaceSpans(mean, edits);
}

void forEachFormulaVariant(const Formula& formula, const ResolvedCase& resolved, const VariantVisitor& visit) {
  const VariantGenerator generator(resolved);
  generator.visitVariants(formula, [&](Formula variant, FindingKind kind, const Phrase& label) {
    try {
      if (generator.getShape(variant) != generator.getShape(formula)) return;
    } catch (const InputError&) {
      return;
    }
    visit(std::move(variant), kind, label);
  });
}

std::optional<Finding> findComputedVariant(const CheckResult& outcome, const TaskContext& task) {
  constexpr double maxWorkload = 1e9;
  const ResolvedCase& resolved = *outcome.resolved;
  const VariantGenerator generator(resolved);
  const bool isLayer = anyNode(resolved.specification, [&](const Formula& node) {
    return isNonlinear(node) || node.getClass() == OperatorClass::rowReduction || generator.isBroadcast(node, 0) ||
           generator.isBroadcast(node, 1);
  });
  const auto output = std::ranges::find_if(outcome.outputs, [](const Comparison& comparison) {
    return comparison.isAssigned && comparison.mismatchCount > 0;
  });
  if (!isLayer || outcome.verdict != Verdict::mismatch || output == outcome.outputs.end() || output->unwrittenCount > 0)
    return std::nullopt;
  const Assignment assignment = getSpecificationToCompute(resolved).at(output - outcome.outputs.begin());
  const Tolerance tolerance = computeKernelTolerance(resolved, assignment, outcome.kernel->report.traits);
  std::optional<Finding> finding;
  double bestError = output->relativeError / 8, workload = 0;
  forEachFormulaVariant(assignment.value, resolved, [&](const Formula& variant, FindingKind kind, const Phrase& label) {
    if ((workload += estimateWorkload(resolved)) > maxWorkload) return;
    const Comparison comparison = compareWithFormula(variant, outcome.inputs, output->result, tolerance, task);
    if (!comparison.isMatch || !(comparison.relativeError < bestError)) return;
    bestError = comparison.relativeError / 8;
    finding = makeFinding(kind, assignment.target,
                          fmt::format("The kernel's result is that of the formula with {}: {}.", formatPhrase(label),
                                      formatAssignments({{assignment.target, variant}}, resolved.names)));
  });
  return finding;
}

bool explainGeluForm(const CheckResult& outcome, Checker& checker, Diagnosis& diagnosis, const TaskContext& task) {
  using Op = Formula::Op;
  const ResolvedCase& resolved = *outcome.resolved;
  const auto hasForm = [&](Op function, Op derivative) {
    return anyNode(resolved.specification,
                   [&](const Formula& node) { return node.op == function || node.op == derivative; });
  };
  const bool expectsErf = hasForm(Op::geluErf, Op::geluErfDerivative);
  if (expectsErf == hasForm(Op::geluTanh, Op::geluTanhDerivative) || outcome.comparesObserved ||
      (outcome.verdict != Verdict::mismatch && outcome.verdict != Verdict::inaccurate))
    return false;
  Case source = resolved.toExplicitCase();
  source.mean = trimWhitespace(replaceGeluForm(source.mean, expectsErf ? "tanh" : "erf", false));
  if (isFault(checker.check(source, task, {.matchOnly = true})->verdict)) return false;
  diagnosis.findings.push_back(makeFinding(
      FindingKind::routine, -1,
      fmt::format(
          "The code uses GELU's {} form, and the formula its {} form. They differ by up to 4.7e-4: cublasLt has "
          "only the tanh form, and PyTorch defaults to erf. To accept the code's form, write \"{}\".",
          expectsErf ? "tanh" : "erf", expectsErf ? "erf" : "tanh", source.mean)));
  diagnosis.computedFormula = source.mean;
  return true;
}

}  // namespace blascope
