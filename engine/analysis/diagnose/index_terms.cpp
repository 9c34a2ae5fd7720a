#include "engine/analysis/diagnose/index_terms.h"

#include <algorithm>
#include <ranges>

#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

constexpr std::array<std::string_view, 4> builtInNames{"threadIdx", "blockIdx", "blockDim", "gridDim"};

IndexTerm::Kind getBuiltInKind(std::ptrdiff_t nameIndex) {
  return static_cast<IndexTerm::Kind>(std::to_underlying(IndexTerm::Kind::threadIndex) + nameIndex);
}

IndexTerm makeVariableTerm(const KernelOutline::Variable& variable) {
  constexpr std::array kinds{IndexTerm::Kind::constant, IndexTerm::Kind::size, IndexTerm::Kind::local};
  return {kinds[std::to_underlying(variable.role)], std::string(variable.name), &variable};
}

class ClauseFinder {
 public:
  explicit ClauseFinder(const KernelOutline& outline) : outline_(outline) {}

  std::vector<IndexClause> findClauses() {
    for (const KernelOutline::Access& access : outline_.getAccesses())
      for (const TokenRange subscript : access.subscripts)
        addClause({Kind::subscript, subscript, access.tokens, access.array});
    for (const Statement& statement : outline_.getStatements()) {
      if (statement.kind == Statement::Kind::branch)
        addClause({Kind::condition, statement.condition, statement.condition});
      if (statement.kind == Statement::Kind::simple)
        addSimpleStatement({statement.tokens.begin, statement.tokens.end - 1});
      if (statement.kind != Statement::Kind::loop) continue;
      for (const TokenRange part : outline_.split({statement.header.begin + 2, statement.header.end - 1}, ";"))
        addClause({Kind::loopHeader, part, part});
    }
    return std::move(clauses_);
  }

 private:
  using Kind = IndexClause::Kind;
  using Statement = KernelOutline::Statement;
  using TokenRange = KernelOutline::TokenRange;

  std::optional<IndexTerm> readTerm(int token) const {
    const std::string_view text = outline_[token].text;
    if (const auto name = std::ranges::find(builtInNames, text);
        name != builtInNames.end() && outline_[token + 1].text == ".")
      return IndexTerm{getBuiltInKind(name - builtInNames.begin()),
                       fmt::format("{}.{}", text, outline_[token + 2].text), nullptr, TokenRange{token, token + 3}};
    if (outline_[token].kind == Token::Kind::number && parseIntegerLiteral(text))
      return IndexTerm{IndexTerm::Kind::literal, std::string(text), nullptr, {token, token + 1}};
    const KernelOutline::Variable* variable = outline_.findVariable(token);
    if (variable == nullptr || !variable->isInteger || isAssigned(token)) return std::nullopt;
    IndexTerm term = makeVariableTerm(*variable);
    term.tokens = {token, token + 1};
    return term;
  }

  bool isAssigned(int token) const {
    return isAnyOf(outline_[token + 1].text, {"=", "+=", "-=", "*=", "/=", "<<=", ">>=", "++", "--"}) ||
           isAnyOf(outline_[token - 1].text, {"++", "--"}) || outline_.findVariable(token)->scope.begin == token;
  }

  void addClause(IndexClause clause) {
    for (int token = clause.tokens.begin; token < clause.tokens.end; ++token) {
      if (outline_[token].text == "[") token = outline_.getPartner(token);
      if (const auto term = readTerm(token)) clause.terms.push_back(*term);
    }
    if (!clause.terms.empty()) clauses_.push_back(std::move(clause));
  }

  void addSimpleStatement(TokenRange statement) {
    if (isAnyOf(outline_[statement.begin].text, {"assert", "static_assert", "printf", "asm"})) return;
    for (int token = statement.begin; token < statement.end; ++token) {
      const KernelOutline::Variable* variable = outline_.findVariable(token);
      if (variable != nullptr && variable->isArray && variable->scope.begin == token) addArraySizes(token);
      if (variable != nullptr && (variable->isInteger || variable->isArray) && isAssigned(token) &&
          outline_[token + 1].text.ends_with('=')) {
        const int end = outline_.split({token, statement.end}, ",")[0].end;
        addClause({Kind::value, {token + 2, end}, {token, end}, findArray({token + 2, end})});
        token = end;
      } else if (outline_[token].kind == Token::Kind::name && outline_[token + 1].text == "(") {
        addArguments({token, outline_.getPartner(token + 1) + 1});
      } else if (outline_[token].text == ")" && outline_[token + 1].text == "[") {  // A cast pointer is indexed.
        const int close = outline_.getPartner(token + 1);
        addClause({Kind::subscript, {token + 2, close}, {outline_.getPartner(token), close + 1}});
      }
    }
    if (const TokenRange condition = outline_.findTernaryCondition(statement); !condition.empty())
      addClause({Kind::condition, condition, condition});
  }

  void addArraySizes(int name) {
    for (int open = name + 1; outline_[open].text == "["; open = outline_.getPartner(open) + 1)
      addClause({Kind::arraySize, {open + 1, outline_.getPartner(open)}, {name, outline_.getPartner(open) + 1}});
  }

  /// One clause for all of a call's arguments, so that a pointer's offset and its stride can change together.
  void addArguments(TokenRange call) {
    const TokenRange arguments{call.begin + 2, call.end - 1};
    const bool isMasked = outline_[call.begin].text.starts_with("__") && outline_[call.begin].text.ends_with("_sync");
    addClause({Kind::value,
               {isMasked ? outline_.split(arguments, ",")[0].end : arguments.begin, arguments.end},
               call,
               findArray(arguments)});
  }

  /// The first pointer that `range` offsets.
  const KernelOutline::Variable* findArray(TokenRange range) const {
    for (int token = range.begin; token < range.end; ++token)
      if (const auto* variable = outline_.findVariable(token);
          variable && variable->isArray && outline_[token + 1].text == "+")
        return variable;
    return nullptr;
  }

  const KernelOutline& outline_;
  std::vector<IndexClause> clauses_;
};

/// True if the source bounds `index` by `size`, or adds it to a multiple of `size`.
bool isPairedWithSize(const KernelOutline& outline, const IndexTerm& index, const IndexTerm& size) {
  for (int token = std::max(0, size.variable->scope.begin); token < size.variable->scope.end; ++token)
    if (outline[token].text == size.text &&
        ((isAnyOf(outline[token - 1].text, {"<", ">="}) && outline[token - 2].text == index.text) ||
         (outline[token + 1].text == "+" && outline[token + 2].text == index.text)))
      return true;
  return false;
}

std::optional<double> estimateSizeConfusionCost(const KernelOutline& outline, const KernelEvidence& evidence,
                                                const IndexClause& clause, const IndexTerm& written,
                                                const IndexTerm& intended) {
  const auto *from = evidence.findArgument(*written.variable), *to = evidence.findArgument(*intended.variable);
  if (from != nullptr && to != nullptr && from->value.integer == to->value.integer) return std::nullopt;
  const auto previous =
      std::ranges::find(clause.terms, written.tokens.begin - 1, [](const IndexTerm& term) { return term.tokens.end; });
  const bool isBound = clause.kind != IndexClause::Kind::subscript && previous != clause.terms.end();
  return 0.8 - estimateStrideBonus(evidence, clause, intended) -
         (isPairedWithSize(outline, isBound ? *previous : clause.terms.back(), intended) ? 0.2 : 0);
}

std::optional<double> estimateKindConfusionCost(const KernelOutline& outline, const IndexTerm& written,
                                                const IndexTerm& intended) {
  using enum IndexTerm::Kind;
  const auto isExtent = [](const IndexTerm& term) {
    return term.kind == size || term.kind == constant || term.kind == blockSize || term.kind == literal;
  };
  const auto isPosition = [](const IndexTerm& term) { return term.kind == local || term.kind == threadIndex; };
  if (written.isBuiltIn() && intended.isBuiltIn()) {
    if (written.kind == intended.kind) return 0.7;
    return written.text.back() == intended.text.back() ? std::optional(1.7) : std::nullopt;
  }
  if (written.kind == literal && parseIntegerLiteral(written.text) < 2) return std::nullopt;
  if (written.kind == local && intended.kind == local) {
    const int distance = outline[written.variable->scope.begin].line - outline[intended.variable->scope.begin].line;
    return std::abs(distance) <= 1 ? 0.9 : 1.4;
  }
  if (written.kind == constant && intended.kind == constant) return 1.2;
  if (isExtent(intended) && isAnyOf(outline[written.tokens.begin - 1].text, {"<", ">="})) return 1.5;
  if (isExtent(written) && isExtent(intended)) return 2;
  if (isPosition(written) && isPosition(intended)) return 2;
  return written.variable != nullptr && intended.variable != nullptr ? std::optional(2.4) : std::nullopt;
}

/// A term was probably meant to be used if nothing uses it, or if it counts a loop and a line inside lacks it.
double estimateAbsenceBonus(const KernelOutline& outline, const IndexClause& clause, const IndexTerm& term) {
  if (term.kind == IndexTerm::Kind::threadIndex || term.kind == IndexTerm::Kind::blockIndex)
    return outline.getSource().contains(term.text) ? 0 : 1.2;
  if (term.variable == nullptr || term.kind == IndexTerm::Kind::constant) return 0;
  if (term.variable->useCount == 0) return 1;
  const bool isLoopCounter = outline[term.variable->type.begin - 2].text == "for";
  return isLoopCounter && !outline.containsText(clause.context, term.text) ? 0.5 : 0;
}

}  // namespace

std::vector<IndexClause> listIndexClauses(const KernelOutline& outline) { return ClauseFinder(outline).findClauses(); }

std::vector<IndexTerm> listAvailableTerms(const KernelOutline& outline, const KernelEvidence& evidence, int token) {
  std::vector<IndexTerm> terms;
  for (const KernelOutline::Variable& variable : outline.getVariables())
    if (variable.isInteger && variable.scope.contains(token) && !variable.initializer.contains(token))
      terms.push_back(makeVariableTerm(variable));
  const LaunchList launches = listActions<Launch>(evidence.getCase().program.steps);
  for (int axis = 0; axis < 3; ++axis)
    if (axis == 0 || std::ranges::any_of(launches, [&](const Launch& launch) {
          return launch.grid[axis] > 1 || launch.block[axis] > 1;
        }))
      for (const auto [index, name] : std::views::enumerate(builtInNames))
        terms.push_back({getBuiltInKind(index), fmt::format("{}.{}", name, "xyz"[axis])});
  return terms;
}

std::optional<double> estimateConfusionCost(const KernelOutline& outline, const KernelEvidence& evidence,
                                            const IndexClause& clause, const IndexTerm& written,
                                            const IndexTerm& intended) {
  if (written.text == intended.text) return std::nullopt;
  const auto cost = written.kind == IndexTerm::Kind::size && intended.kind == IndexTerm::Kind::size
                        ? estimateSizeConfusionCost(outline, evidence, clause, written, intended)
                        : estimateKindConfusionCost(outline, written, intended);
  return cost.transform([&](double value) { return value - estimateAbsenceBonus(outline, clause, intended); });
}

double estimateStrideBonus(const KernelEvidence& evidence, const IndexClause& clause, const IndexTerm& size) {
  const auto* array = clause.array != nullptr ? evidence.findArgument(*clause.array) : nullptr;
  const auto* argument = size.variable != nullptr ? evidence.findArgument(*size.variable) : nullptr;
  if (array == nullptr || argument == nullptr || array->value.buffer < 0) return 0;
  const int operand = array->value.buffer;
  const ResolvedOperand& storage = evidence.getCase().operands[operand];
  if (storage.rank < 2 || argument->value.integer != std::max(storage.view.rowStride, storage.view.colStride)) return 0;
  return makeLayoutExpressions(evidence.getCase().source.operands[operand], storage).ld == argument->text ? 1 : 0.7;
}

}  // namespace blascope
