#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/formula_sequence.h"
#include "engine/math/expression/lexer.h"
#include "engine/math/expression/matrix_function.h"

namespace blascope {
namespace {

class FormulaParser {
 public:
  FormulaParser(std::string_view text, const std::vector<std::string>& names, const FormulaContext& context)
      : tokens_(text, "mean"), names_(names), context_(context) {}

  std::vector<FormulaStatement> parse() {
    constexpr std::size_t maxStatementCount = 1024;
    std::vector<FormulaStatement> statements;
    std::map<int, int> visible;  // By symbol: the statement that a read of it refers to.
    std::map<int, int> pending;  // The statements since the last `then`.
    do {
      if (statements.size() == maxStatementCount)
        throw tokens_.makeError(fmt::format("there are over {} assignments", maxStatementCount));
      const int target = resolveSymbol(tokens_.expectName());
      const int index = static_cast<int>(statements.size());
      if (!pending.emplace(target, index).second)
        throw tokens_.makeError(
            fmt::format("{} is assigned twice; separate a sequence with 'then', not ';'", names_[target]));
      tokens_.expectToken("=");
      FormulaStatement statement{{target, parseSum()}};
      forEachNode(statement.value, [&](const Formula& node) {
        if (const auto found = visible.find(node.symbol); found != visible.end()) statement.definitions.insert(*found);
      });
      statements.push_back(std::move(statement));
      if (!context_.hasInitialValue(target)) visible.emplace(target, index);

      const bool hasSemicolon = tokens_.acceptToken(";");
      // An operand may be named `then`.
      if (!(hasSemicolon && std::ranges::contains(names_, "then")) && tokens_.acceptToken("then")) {
        if (tokens_.isAtEnd()) throw tokens_.makeUnexpectedTokenError("an assignment after 'then'");
        for (const auto& [assigned, definition] : std::exchange(pending, {})) visible[assigned] = definition;
      } else if (!hasSemicolon && !tokens_.isAtEnd()) {
        throw tokens_.makeUnexpectedTokenError("an operator, ';' or 'then'");
      }
    } while (!tokens_.isAtEnd());
    return statements;
  }

 private:
  int resolveSymbol(const std::string& name) const {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end())
      throw tokens_.makeError(
          fmt::format("{} is not an operand; the nearest is {}", name, findClosestMatch(name, names_)));
    return static_cast<int>(found - names_.begin());
  }

  Formula parseSum() {
    TokenStream::DepthGuard depth(tokens_);
    Formula value = parseTerm();
    while (tokens_.isNext("+") || tokens_.isNext("-")) {
      depth.incrementDepth();
      const bool isSubtraction = tokens_.consumeToken().text == "-";
      value = std::move(value) + (isSubtraction ? Formula::fromNumber(-1) * parseTerm() : parseTerm());
    }
    return value;
  }

  const FormulaOperator* acceptProductOperator() {
    // In `1./X`, the lexer reads the dot as part of the number.
    if (tokens_.peekToken().span.begin == trailingDotEnd_ && tokens_.acceptToken("/"))
      return &getOperator(Formula::Op::divide);
    if (tokens_.peekToken().span.begin == trailingDotEnd_ && tokens_.acceptToken("*"))
      return &getOperator(Formula::Op::elementwise);
    for (const FormulaOperator& entry : formulaOperators)
      if (entry.precedence == FormulaOperator::Precedence::product && tokens_.acceptToken(entry.spelling))
        return &entry;
    return nullptr;
  }

  Formula parseTerm() {
    TokenStream::DepthGuard depth(tokens_);
    Formula value = parseSignedFactor();
    while (const FormulaOperator* entry = acceptProductOperator()) {
      depth.incrementDepth();
      value = Formula::makeNode(entry->op, std::move(value), parseSignedFactor());
    }
    return value;
  }

  Formula parseSignedFactor() {
    TokenStream::DepthGuard depth(tokens_);
    if (tokens_.acceptToken("-")) return Formula::fromNumber(-1) * parseSignedFactor();
    if (tokens_.acceptToken("+")) return parseSignedFactor();
    Formula value = parsePrimary();
    while (tokens_.isNext("^") || tokens_.isNext("[")) {
      depth.incrementDepth();
      if (tokens_.consumeToken().text == "[") {
        value = parseBlock(std::move(value));
        continue;
      }
      if (!tokens_.isNext("T") && !tokens_.isNext("H")) throw tokens_.makeUnexpectedTokenError("T or H after '^'");
      value = Formula::makeNode(Formula::Op::transpose, std::move(value));
      if (tokens_.consumeToken().text == "H") value = Formula::makeNode(Formula::Op::conj, std::move(value));
    }
    return value;
  }

  Formula parsePrimary() {
    if (tokens_.peekToken().kind == Token::Kind::number) {
      const auto number = parseNumber(tokens_.peekToken().text);
      if (!number) throw tokens_.makeUnexpectedTokenError("a number");
      if (const Token& token = tokens_.consumeToken(); token.text.ends_with('.')) trailingDotEnd_ = token.span.end;
      return Formula::fromNumber(*number);
    }
    if (tokens_.isNext("(")) return parseParenthesized();
    if (tokens_.peekToken().kind != Token::Kind::name) throw tokens_.makeUnexpectedTokenError("an operand or a number");
    const std::string name = tokens_.expectName();
    if (tokens_.isNext("(")) return parseFunction(name);
    const auto size = context_.sizes.find(name);
    return size == context_.sizes.end() ? Formula::fromSymbol(resolveSymbol(name))
                                        : Formula::fromNumber(static_cast<double>(size->second));
  }

  Formula parseFunction(std::string name) {
    using Op = Formula::Op;
    if (name == "inv") return makeInverse(parseParenthesized());
    if (const MatrixFunction* function = findMatrixFunction(name)) return parseAlgorithm(*function);
    if (name == "gelu" || name == "dgelu") name += context_.usesErfGelu ? "_erf" : "_tanh";
    std::vector<std::string> functionNames{"gelu", "dgelu", "inv", "lu", "qr"};
    for (const FormulaOperator& entry : formulaOperators) {
      if (entry.precedence != FormulaOperator::Precedence::primary || entry.spelling.empty()) continue;
      if (entry.spelling == name)
        return entry.arity == 1 ? Formula::makeNode(entry.op, parseParenthesized()) : parseTwoArguments(entry.op);
      functionNames.emplace_back(entry.spelling);
      if (entry.operatorClass != OperatorClass::rowReduction) continue;
      if (functionNames.emplace_back(entry.spelling).replace(0, 3, "col") == name)
        return Formula::makeNode(Op::transpose,
                                 Formula::makeNode(entry.op, Formula::makeNode(Op::transpose, parseParenthesized())));
    }
    std::ranges::sort(functionNames);
    throw tokens_.makeError(fmt::format("{} is not a function; there are {}", name, joinStrings(functionNames, ", ")));
  }

  Formula makeInverse(Formula matrix) const {
    constexpr int maxNodeCount = 1024;  // The argument is copied, so nesting doubles the size.
    int nodeCount = 0;
    forEachNode(matrix, [&](const Formula&) { ++nodeCount; });
    if (nodeCount > maxNodeCount)
      throw tokens_.makeError(fmt::format("the argument of inv has over {} operands and operators", maxNodeCount));
    Formula identity = Formula::makeNode(Formula::Op::identity, matrix);
    return Formula::makeNode(Formula::Op::solveLeft, std::move(matrix), std::move(identity));
  }

  Formula parseAlgorithm(const MatrixFunction& function) {
    Formula node{.op = Formula::Op::algorithm, .function = &function};
    for (int index = 0; index < function.getArity(); ++index) {
      tokens_.expectToken(index == 0 ? "(" : ",");
      node.args.push_back(parseSum());
    }
    tokens_.expectToken(")");
    return node;
  }

  Formula parseTwoArguments(Formula::Op op) {
    tokens_.expectToken("(");
    Formula first = parseSum();
    tokens_.expectToken(",");
    Formula second = parseSum();
    tokens_.expectToken(")");
    return Formula::makeNode(op, std::move(first), std::move(second));
  }

  /// Parses `0:4, :]`. Without a comma, the bounds are those of the rows.
  Formula parseBlock(Formula matrix) {
    Formula block{.op = Formula::Op::block, .rows = parseBounds()};
    block.cols = tokens_.acceptToken(",") ? parseBounds() : Range{0, Band::unbounded};
    tokens_.expectToken("]");
    block.args.push_back(std::move(matrix));
    return block;
  }

  Range parseBounds() {
    const Index begin = tokens_.isNext(":") ? 0 : parseIndex();
    if (!tokens_.acceptToken(":")) return {begin, begin + 1};
    return {begin, tokens_.isNext(",") || tokens_.isNext("]") ? Band::unbounded : parseIndex()};
  }

  Index parseIndex() {
    const Formula index = parseSum();
    if (!index.isNumber() || index.value != std::abs(std::round(index.value.real())) || index.value.real() > 0x1p53)
      throw tokens_.makeError(
          fmt::format("a block's bound must be a nonnegative integer, made of numbers and sizes, not {}",
                      formatFormula(index, names_)));
    return static_cast<Index>(index.value.real());
  }

  Formula parseParenthesized() {
    tokens_.expectToken("(");
    Formula value = parseSum();
    tokens_.expectToken(")");
    return value;
  }

  TokenStream tokens_;
  const std::vector<std::string>& names_;
  const FormulaContext& context_;
  std::size_t trailingDotEnd_ = std::string_view::npos;  ///< The end of the last number that ends in a dot.
};

}  // namespace

std::vector<FormulaStatement> parseStatements(std::string_view text, const std::vector<std::string>& names,
                                              const FormulaContext& context) {
  return FormulaParser(text, names, context).parse();
}

std::vector<Assignment> parseAssignments(std::string_view text, const std::vector<std::string>& names) {
  return {std::from_range, parseStatements(text, names, {})};
}

}  // namespace blascope
