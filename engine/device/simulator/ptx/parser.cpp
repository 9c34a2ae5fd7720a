#include "engine/device/simulator/ptx/parser.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "engine/device/simulator/ptx/lexer.h"

namespace blascope::simulator::ptx {
namespace {

constexpr Index maxVariableBytes = Index{1} << 32;

template <class T, class... Base>
bool parseNumber(std::string_view text, T& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size();
}

std::optional<Operand> parseLiteral(std::string_view text) {
  Operand literal{.kind = Operand::Kind::integer};
  const char radix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (text.ends_with('U')) text.remove_suffix(1);
  bool isValid = false;
  if (radix == 'x' || radix == 'b' || radix == 'f' || radix == 'd') {
    if (radix == 'f' || radix == 'd') literal.kind = radix == 'f' ? Operand::Kind::float32 : Operand::Kind::float64;
    isValid = parseNumber(text.substr(2), literal.value, radix == 'b' ? 2 : 16);
  } else if (double value = 0; text.contains('.')) {
    isValid = parseNumber(text, value);
    literal = {.kind = Operand::Kind::float64, .value = std::bit_cast<std::uint64_t>(value)};
  } else {
    isValid = parseNumber(text, literal.value, text.starts_with('0') ? 8 : 10);
  }
  return isValid ? std::optional(literal) : std::nullopt;
}

std::optional<StateSpace> findStateSpace(std::string_view directive) {
  static const std::map<std::string_view, StateSpace> spaces{
      {".reg", StateSpace::reg},       {".param", StateSpace::param},   {".local", StateSpace::local},
      {".shared", StateSpace::shared}, {".global", StateSpace::global}, {".const", StateSpace::constant}};
  const auto found = spaces.find(directive.substr(0, directive.find('.', 1)));
  return found == spaces.end() ? std::nullopt : std::optional(found->second);
}

/// 0 if `directive` is not a type.
int getTypeBytes(std::string_view directive) {
  if (directive == ".pred") return 1;
  if (directive == ".f16x2" || directive == ".bf16x2") return 4;
  int bits = 0;
  const bool isType =
      directive.size() > 2 && std::string_view("bfsu").contains(directive[1]) && parseNumber(directive.substr(2), bits);
  return isType && (bits == 8 || bits == 16 || bits == 32 || bits == 64 || bits == 128) ? bits / 8 : 0;
}

class ModuleParser {
 public:
  explicit ModuleParser(std::string_view text) : lexer_(text) {}

  Module parse() {
    while (!lexer_.peekToken().empty()) parseTopLevel();
    return std::move(module_);
  }

 private:
  void parseTopLevel() {
    const std::string_view token = lexer_.peekToken();
    if (token == ".version" || token == ".target" || token == ".address_size" || token == ".pragma" ||
        token == ".alias")
      return lexer_.skipLine();
    if (token == ".file") return parseFile();
    if (token == ".section") return skipPast("}");
    const bool isExtern = lexer_.acceptToken(".extern");
    std::ignore = lexer_.acceptToken(".visible") || lexer_.acceptToken(".weak") || lexer_.acceptToken(".common");
    if (lexer_.peekToken() == ".entry" || lexer_.peekToken() == ".func") return parseFunction();
    for (Variable& variable : parseDeclaration()) {
      variable.isExtern = isExtern;
      module_.variables[variable.name] = variable;
    }
  }

  void skipPast(std::string_view token) {
    while (!lexer_.acceptToken(token))
      if (lexer_.takeToken().empty()) lexer_.expectToken(token);
  }

  /// `.file 1 "directory" "name"`, where the directory is optional.
  void parseFile() {
    lexer_.takeToken();
    std::string& path = module_.files[static_cast<int>(parseCount())];
    while (lexer_.peekToken().starts_with('"')) {
      const std::string_view quoted = lexer_.takeToken();
      const std::string_view part = quoted.substr(1, quoted.size() - 2);
      if (part.starts_with('/') || path == ".") path.clear();
      if (!path.empty() && !path.ends_with('/')) path += '/';
      path += part;
    }
  }

  Index parseCount() {
    Index count = 0;
    if (!parseNumber(lexer_.peekToken(), count) || count > maxVariableBytes) lexer_.throwExpected("a count");
    lexer_.takeToken();
    return count;
  }

  std::string parseName() {
    const std::string_view token = lexer_.peekToken();
    if (token.empty() || !isWordCharacter(token[0]) || token[0] == '.') lexer_.throwExpected("a name");
    return std::string(lexer_.takeToken());
  }

  /// The state space, alignment and type, with or without spaces between the directives.
  Variable parseVariableType() {
    const auto space = findStateSpace(lexer_.peekToken());
    if (!space) lexer_.throwExpected("a declaration");
    Variable variable{.space = *space, .elementBytes = 0};
    while (lexer_.peekToken().starts_with('.')) {
      const std::string_view directive = lexer_.peekToken();
      if (directive.contains(".v2") || directive.contains(".v4")) lexer_.throwExpected("a scalar type");
      lexer_.takeToken();
      const std::string_view last = directive.substr(directive.rfind('.'));
      if (last == ".align") parseCount();
      if (last == ".attribute") skipPast(")");
      variable.elementBytes = std::max(variable.elementBytes, getTypeBytes(last));
    }
    if (variable.elementBytes == 0) lexer_.throwExpected("a type");
    return variable;
  }

  Variable parseDeclarator(Variable variable) {
    variable.name = parseName();
    variable.size = variable.elementBytes;
    if (lexer_.acceptToken("<")) {
      variable.registerCount = parseCount();
      lexer_.expectToken(">");
    }
    while (lexer_.acceptToken("[")) {
      const Index count = lexer_.peekToken() == "]" ? 0 : parseCount();
      if (count > 0 && variable.size > maxVariableBytes / count) lexer_.throwExpected("a size up to 4 GiB");
      variable.size *= count;
      lexer_.expectToken("]");
    }
    if (lexer_.acceptToken("=")) parseInitializer(variable);
    return variable;
  }

  void parseInitializer(Variable& variable) {
    const bool isList = lexer_.acceptToken("{");
    do {
      if (std::ssize(variable.initializer) >= variable.size / variable.elementBytes)
        lexer_.throwExpected("the end of the initializer");
      const bool isGeneric = lexer_.acceptToken("generic") && lexer_.acceptToken("(");
      Operand element = parseScalarOperand();
      if (isGeneric) {
        lexer_.expectToken(")");
        element.value = parseDisplacement();
      }
      variable.initializer.push_back(std::move(element));
    } while (isList && lexer_.acceptToken(","));
    if (isList) lexer_.expectToken("}");
  }

  std::vector<Variable> parseDeclaration() {
    const Variable type = parseVariableType();
    std::vector<Variable> variables;
    do variables.push_back(parseDeclarator(type));
    while (lexer_.acceptToken(","));
    lexer_.expectToken(";");
    return variables;
  }

  std::vector<Variable> parseParameters() {
    std::vector<Variable> parameters;
    if (!lexer_.acceptToken("(") || lexer_.acceptToken(")")) return parameters;
    do parameters.push_back(parseDeclarator(parseVariableType()));
    while (lexer_.acceptToken(","));
    lexer_.expectToken(")");
    return parameters;
  }

  void parseFunction() {
    Function function{.isKernel = lexer_.takeToken() == ".entry"};
    function.results = parseParameters();
    const std::string name = parseName();
    function.parameters = parseParameters();
    while (lexer_.peekToken().starts_with('.')) parseFunctionDirective(function);
    if (lexer_.acceptToken(";")) return;
    lexer_.expectToken("{");
    parseBody(function.body);
    module_.functions[name] = std::move(function);
  }

  void parseFunctionDirective(Function& function) {
    const std::string_view directive = lexer_.takeToken();
    Index product = 1;
    while (parseLiteral(lexer_.peekToken())) {
      product = std::min(product * std::min<Index>(parseCount(), 1024), maxVariableBytes);
      lexer_.acceptToken(",");
    }
    if (directive == ".maxntid")
      function.maxThreadCount = product;
    else if (directive != ".minnctapersm" && directive != ".maxnreg" && directive != ".noreturn")
      function.unrecognizedDirective = directive;
  }

  void parseBody(std::vector<Statement>& body) {
    int depth = 1, fileIndex = 0, line = 0;
    while (true) {
      if (lexer_.peekToken().empty()) lexer_.expectToken("}");
      if (lexer_.acceptToken(".loc")) {
        fileIndex = static_cast<int>(parseCount());
        line = static_cast<int>(parseCount());
        lexer_.skipLine();
      } else if (lexer_.peekToken() == ".pragma") {
        skipPast(";");
      } else if (!lexer_.acceptToken(";")) {
        Statement statement = parseStatement();
        if (statement.kind == Statement::Kind::beginScope) ++depth;
        if (statement.kind == Statement::Kind::endScope && --depth == 0) return;
        statement.fileIndex = fileIndex;
        statement.line = line;
        body.push_back(std::move(statement));
      }
    }
  }

  Statement parseStatement() {
    if (lexer_.acceptToken("{")) return {.kind = Statement::Kind::beginScope};
    if (lexer_.acceptToken("}")) return {.kind = Statement::Kind::endScope};
    Statement statement{.name = std::string(lexer_.peekToken())};
    try {
      if (findStateSpace(lexer_.peekToken()))
        return {.kind = Statement::Kind::declaration, .variables = parseDeclaration()};
      parseInstruction(statement);
    } catch (const InputError&) {
      statement.kind = Statement::Kind::unrecognized;
      skipPast(";");
    }
    return statement;
  }

  void parseInstruction(Statement& statement) {
    if (lexer_.acceptToken("@")) statement.guard = parseScalarOperand();
    statement.name = parseName();
    if (lexer_.acceptToken(":")) {
      statement.kind = Statement::Kind::label;
      if (lexer_.peekToken() == ".callprototype") return skipPast(";");
      if (!lexer_.acceptToken(".branchtargets")) return;
      statement.kind = Statement::Kind::branchTargets;
    }
    while (lexer_.peekToken().starts_with('.')) statement.name += lexer_.takeToken();
    if (lexer_.acceptToken(";")) return;
    do statement.operands.push_back(parseOperand());
    while (lexer_.acceptToken(","));
    lexer_.expectToken(";");
  }

  Operand parseOperand() {
    if (lexer_.acceptToken("{")) return parseList("}");
    if (lexer_.acceptToken("(")) return parseList(")");
    if (lexer_.acceptToken("[")) {
      Operand address = parseScalarOperand();
      address.kind = Operand::Kind::address;
      lexer_.expectToken("]");
      return address;
    }
    Operand first = parseScalarOperand();
    if (!lexer_.acceptToken("|")) return first;
    return {.kind = Operand::Kind::pair, .elements = {first, parseScalarOperand()}};
  }

  Operand parseList(std::string_view closingToken) {
    Operand list{.kind = Operand::Kind::list};
    if (lexer_.acceptToken(closingToken)) return list;
    do list.elements.push_back(parseScalarOperand());
    while (lexer_.acceptToken(","));
    lexer_.expectToken(closingToken);
    return list;
  }

  Operand parseScalarOperand() {
    const std::string_view token = lexer_.peekToken();
    if (token == "-" || (!token.empty() && token[0] >= '0' && token[0] <= '9')) return parseSignedLiteral();
    Operand operand{.isNegated = lexer_.acceptToken("!")};
    operand.name = parseName();
    operand.value = parseDisplacement();
    return operand;
  }

  std::uint64_t parseDisplacement() {
    std::uint64_t displacement = 0;
    while (lexer_.acceptToken("+") || lexer_.peekToken() == "-") displacement += parseSignedLiteral().value;
    return displacement;
  }

  Operand parseSignedLiteral() {
    const bool isNegative = lexer_.acceptToken("-");
    auto literal = parseLiteral(lexer_.peekToken());
    if (!literal) lexer_.throwExpected("a number");
    lexer_.takeToken();
    if (isNegative && literal->kind == Operand::Kind::integer)
      literal->value = 0 - literal->value;
    else if (isNegative)
      literal->value ^= 1ULL << (literal->kind == Operand::Kind::float32 ? 31 : 63);
    return *literal;
  }

  Lexer lexer_;
  Module module_;
};

}  // namespace

Module parseModule(std::string_view text) { return ModuleParser(text).parse(); }

}  // namespace blascope::simulator::ptx
