#include "engine/model/case/resolved_case.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/model/case/buffer_init.h"

namespace blascope {
namespace {

constexpr std::size_t maxOperandCount = 256;
constexpr Index maxScalarAllocationBytes = 4096;

/// Runs `action`, and prefixes the message of any InputError with the location.
template <class Action>
void runWithErrorLocation(const Case& source, const std::string& key, std::string_view subject, Action action) {
  try {
    action();
  } catch (const InputError& error) {
    throw InputError("{}{}{}", source.lines.formatPrefix(key), subject, error.what());
  }
}

template <class Action>
void forEachOperand(ResolvedCase& resolved, Action action) {
  for (std::size_t i = 0; i < resolved.source.operands.size(); ++i) {
    const Operand& operand = resolved.source.operands[i];
    runWithErrorLocation(resolved.source, "operand " + operand.name, fmt::format("operand {}: ", operand.name),
                         [&] { action(operand, static_cast<int>(i)); });
  }
}

void requireIdentifier(const std::string& name) {
  const TokenStream tokens(name, "");
  if (tokens.peekToken().kind != Token::Kind::name || tokens.peekToken().text != name)
    throw InputError("'{}' must be a name that C allows: letters, digits and underscores", name);
}

/// Both forms are called GELU, so a plain `gelu` is the one that the code uses. cublasLt has only the tanh form.
bool usesErfGelu(const Case& source) {
  if (source.kernel.empty())
    return source.code.empty() &&
           std::ranges::any_of(source.operands, [](const Operand& operand) { return operand.observed.has_value(); });
  const TokenStream tokens(source.kernel, "");
  for (std::size_t i = 0; tokens.peekToken(i).kind != Token::Kind::end; ++i)
    if (isAnyOf(tokens.peekToken(i).text, {"erf", "erff", "erfc", "erfcf", "normcdf", "normcdff"})) return true;
  return false;
}

/// Rewrites each `/` by an expression of scalar operands as `./`, so that it is not judged as a solve.
Formula replaceScalarSolves(const Formula& formula, const ResolvedCase& resolved) {
  if (formula.args.empty()) return formula;
  Formula result = formula.withArguments(
      transformToVector(formula.args, [&](const Formula& arg) { return replaceScalarSolves(arg, resolved); }));
  const auto isArray = [&](const Formula& node) { return node.symbol >= 0 && resolved.operands[node.symbol].rank > 0; };
  if (result.op == Formula::Op::solveRight && !anyNode(result.args[1], isArray)) result.op = Formula::Op::divide;
  return result;
}

void resolveFormula(ResolvedCase& resolved) {
  if (trimWhitespace(resolved.source.mean).empty())
    throw InputError("mean is missing: state the formula, such as \"C = A*B\"");
  resolved.statements =
      parseStatements(resolved.source.mean, resolved.names,
                      {.hasInitialValue = [&](int symbol) { return resolved.operands[symbol].isInitialized; },
                       .sizes = {std::from_range, resolved.sizes},
                       .usesErfGelu = usesErfGelu(resolved.source)});
  const std::vector<Shape> shapes = resolved.getShapes();
  std::vector<bool> broadcastsScalar;  // Indexed by statement.
  for (FormulaStatement& assignment : resolved.statements) {
    for (const auto& [symbol, definition] : assignment.definitions)
      if (broadcastsScalar[definition])
        throw InputError("mean: {0} is filled with a scalar and then read; write the scalar in place of {0}",
                         resolved.names[symbol]);
    if (anyNode(assignment.value, isNonlinear)) assignment.value = replaceScalarSolves(assignment.value, resolved);
    ResolvedOperand& target = resolved.operands[assignment.target];
    const Shape expected = target.view.shape;
    Shape actual;
    try {
      actual = computeShape(assignment.value, shapes, resolved.names);
    } catch (const InputError& error) {
      throw InputError("mean: {}", error.what());
    }
    if (target.rank == 1 && actual.rows == 1 && actual.cols == expected.rows && actual.cols != 1) {
      assignment.value = Formula::makeNode(Formula::Op::transpose, std::move(assignment.value));
      actual = actual.getTransposed();
    }
    const bool isCompatible = (actual.isScalar() || (actual.rows == expected.rows && actual.cols == expected.cols)) &&
                              (actual.batch == expected.batch || actual.batch == 1);
    if (!isCompatible)
      throw InputError("mean: {} is {}, but {} is {}", formatFormula(assignment.value, resolved.names),
                       formatShape(actual), target.name, formatShape(expected));
    target.isAssigned = true;
    broadcastsScalar.push_back(actual.isScalar() && !expected.isScalar());
    forEachNode(assignment.value, [&](const Formula& node) {
      if (node.op == Formula::Op::symbol && !assignment.definitions.contains(node.symbol))
        resolved.operands[node.symbol].isReadBySpecification = true;
    });
  }
  resolved.specification = inlineStatements(resolved.statements, resolved.names);
  for (const Assignment& assignment : resolved.specification)
    validateFunctions(
        assignment.value, [&](int symbol) { return isComplex(resolved.operands[symbol].view.type); }, resolved.names);
  for (const ResolvedOperand& operand : resolved.operands)
    if (!operand.pointers.empty() && (operand.isReadBySpecification || operand.isAssigned))
      throw InputError("mean: {} is an array of pointers; name the operand that it points into", operand.name);
}

}  // namespace

int ResolvedCase::findOperandIndex(std::string_view name) const {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

std::vector<Shape> ResolvedCase::getShapes() const {
  return transformToVector(operands, [](const ResolvedOperand& operand) { return operand.view.shape; });
}

Case ResolvedCase::toExplicitCase() const {
  Case result = source;
  result.code = program.code;
  result.arguments.clear();
  return result;
}

ResolvedCase resolveData(const Case& source) {
  ResolvedCase resolved{.source = source};
  if (source.operands.empty()) throw InputError("the case has no [operands]");
  if (source.operands.size() > maxOperandCount || source.sizes.size() > maxOperandCount)
    throw InputError("a case has at most {} operands, and as many sizes", maxOperandCount);
  runWithErrorLocation(source, "sizes", "", [&] {
    for (const auto& size : source.sizes) requireIdentifier(size.first);
    resolved.sizes = evaluateSizes(source.sizes);
  });
  forEachOperand(resolved, [&](const Operand& operand, int) {
    requireIdentifier(operand.name);
    if (resolved.sizes.contains(operand.name) || resolved.findOperandIndex(operand.name) >= 0)
      throw InputError("a size or another operand has that name");
    resolved.operands.push_back(resolveOperand(operand, resolved.sizes));
    resolved.names.push_back(operand.name);
  });
  forEachOperand(resolved, [&](const Operand& operand, int index) {
    for (const std::string& text : operand.pointers)
      resolved.operands[index].pointers.push_back(evaluatePointer(text, resolved.sizes, resolved.operands));
  });
  runWithErrorLocation(source, "mean", "", [&] { resolveFormula(resolved); });
  forEachOperand(resolved, [&](const Operand& operand, int index) {
    ResolvedOperand& storage = resolved.operands[index];
    if (!storage.pointers.empty()) return;
    validateData(resolved, index);
    if (storage.view.shape == Shape{} && operand.isInitialized() && storage.allocBytes <= maxScalarAllocationBytes)
      storage.scalarBytes =
          makeInitialBuffer(resolved, index, UninitializedFill::poison, HostBuffer::Sharing::local, {});
  });
  return resolved;
}

}  // namespace blascope
