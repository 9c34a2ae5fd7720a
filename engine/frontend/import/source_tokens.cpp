#include "engine/frontend/import/source_tokens.h"

#include <algorithm>
#include <utility>

#include "engine/math/expression/algebra.h"
#include "engine/math/expression/c_value.h"

namespace blascope::frontend {
namespace {

constexpr std::size_t maxExpressionLength = 1 << 20;

bool isOpeningBracket(std::string_view text) { return isAnyOf(text, {"(", "[", "{"}); }

bool isQualifier(std::string_view text) {
  return isAnyOf(text,
                 {"const", "constexpr", "static", "volatile", "extern", "inline", "register", "struct", "typename",
                  "restrict", "__restrict", "__restrict__", "__shared__", "__device__", "__constant__", "__managed__"});
}

bool isIntegerKeyword(std::string_view text) {
  return isAnyOf(text, {"unsigned", "signed", "long", "short", "int", "char"});
}

std::string normalizeTypeName(const std::string& name) {
  if (isAnyOf(name, {"short", "unsigned short", "bool", "uint", "cublasStatus_t", "cublasStatus"})) return "int";
  return name == "long unsigned int" || name == "unsigned long int" ? "size_t" : name;
}

/// Reads a type without its pointer suffix, and advances `index` past it.
std::optional<Type> readType(TokenSpan tokens, std::size_t& index, int depth = 0) {
  while (isQualifier(getTokenText(tokens, index))) ++index;
  while (getTokenText(tokens, index + 1) == "::") index += 2;
  if (index >= tokens.size() || !tokens[index].isName() || depth > 8) return std::nullopt;
  if (isAnyOf(tokens[index].text, {"return", "delete", "new", "goto", "else", "using", "throw"})) return std::nullopt;
  Type type{tokens[index++].text};
  while (isIntegerKeyword(tokens[index - 1].text) && isIntegerKeyword(getTokenText(tokens, index)))
    type.name += " " + tokens[index++].text;
  type.name = normalizeTypeName(type.name);
  if (getTokenText(tokens, index) != "<") return type;
  const std::size_t closeIndex = findClosingBracket(tokens, index);
  if (closeIndex == tokens.size()) return std::nullopt;
  type.arguments = tokens.subspan(index + 1, closeIndex - index - 1);
  const auto inner = readType(tokens, ++index, depth + 1);
  const std::string templateName = type.templateName = type.name;
  if (inner) type.name = inner->name;
  type.pointerDepth = getTokenText(tokens, index) == "*" ? 1 : 0;
  index = closeIndex + 1;
  if (templateName == "complex") type.name = type.name == "float" ? "cuComplex" : "cuDoubleComplex";
  if (templateName.ends_with("_ptr")) type.pointerDepth = 1;
  if (templateName.ends_with("vector") || templateName == "array")
    type.container = templateName == "device_vector" ? Type::Container::deviceVector : Type::Container::hostVector;
  return type;
}

void readPointerSuffix(TokenSpan tokens, std::size_t& index, Type& type) {
  for (; isQualifier(getTokenText(tokens, index)) || isAnyOf(getTokenText(tokens, index), {"*", "&", "&&"}); ++index) {
    if (tokens[index].text == "*") ++type.pointerDepth;
    if (tokens[index].text[0] == '&') type.isReference = true;
  }
}

/// The type name, if `tokens` is unambiguously a type and nothing more.
std::optional<std::string> parseTypeName(TokenSpan tokens) {
  if (getTokenText(tokens, 1) == "(" && getTokenText(tokens, 2) == "*" && getTokenText(tokens, 3) == ")")
    return "void*";  // A pointer to an array.
  std::size_t index = 0;
  auto type = readType(tokens, index);
  if (!type) return std::nullopt;
  readPointerSuffix(tokens, index, *type);
  const bool isKnownType = findCTypeByName(type->name).has_value();
  if (index != tokens.size() || (!isKnownType && type->pointerDepth == 0)) return std::nullopt;
  return (isKnownType ? type->name : "void") + std::string(type->pointerDepth, '*');
}

/// Sets the extent of `std::array<T, N> a`, and reads `auto v = std::vector<T>(n)` as a constructor call.
void readContainer(Declarator& declarator) {
  if (const std::vector<TokenSpan> parts = splitTokens(declarator.type.arguments, ",");
      declarator.type.templateName == "array" && parts.size() == 2)
    declarator.extents.push_back(parts[1]);
  std::size_t index = 0;
  const auto type = readType(declarator.initializer, index);
  if (!type || type->container == Type::Container::none || getTokenText(declarator.initializer, index) != "(" ||
      findClosingBracket(declarator.initializer, index) + 1 != declarator.initializer.size())
    return;
  declarator.type = *type;
  declarator.constructorArguments =
      splitTokens(declarator.initializer.subspan(index + 1, declarator.initializer.size() - index - 2), ",");
  declarator.initializer = {};
}

/// Converts `tokens` to the C subset that parseExpression accepts.
std::string convertToC(TokenSpan tokens, int depth) {
  if (depth > 100) throw InputError("too many brackets");
  std::string output;
  std::string value;  // The operand being read, with its member accesses.
  const auto flushOperand = [&](std::string_view next) {
    output.append(std::exchange(value, "")).append(" ").append(next);
  };
  const auto takeGroup = [&](std::size_t& index) {
    const std::size_t openIndex = index;
    index = findClosingBracket(tokens, openIndex);
    if (index >= tokens.size()) throw InputError("a bracket is not closed");
    return tokens.subspan(openIndex + 1, index - openIndex - 1);
  };
  // For a parenthesized assignment, as in CHECK(status = call()), only the right-hand side is converted.
  for (std::size_t index = depth > 0 && getTokenText(tokens, 1) == "=" ? 2 : 0; index < tokens.size(); ++index) {
    const SourceToken& token = tokens[index];
    if (token.kind == Token::Kind::string) {
      value = "0";
    } else if (token.text == "[" && value.empty()) {  // A lambda.
      index += findAtTopLevel(tokens.subspan(index), {"{"});
      takeGroup(index);
      value = "0";
    } else if (token.text == "::") {
      value.clear();
    } else if (token.text == "new") {
      auto type = readType(tokens, ++index);
      if (type) readPointerSuffix(tokens, index, *type);
      if (!type) throw InputError("new has no type");
      const std::string count =
          getTokenText(tokens, index) == "[" ? convertToC(takeGroup(index), depth + 1) : (--index, "1");
      value = fmt::format("malloc(({}) * sizeof({}))", count, type->pointerDepth > 0 ? "void*" : type->name);
      if (getTokenText(tokens, index + 1) == "(" || getTokenText(tokens, index + 1) == "{")
        takeGroup(++index), value.replace(0, 1, "c");
    } else if (token.text == "sizeof" && getTokenText(tokens, index + 1) != "(") {
      value = fmt::format(
          "sizeof({})",
          convertToC(tokens.subspan(index + 1, std::min<std::size_t>(tokens.size() - index - 1,
                                                                     getTokenText(tokens, index + 1) == "*" ? 2 : 1)),
                     depth + 1));
      index += getTokenText(tokens, index + 1) == "*" ? 2 : 1;
    } else if (token.text == "<" && index > 0 && tokens[index - 1].isName() &&
               getTokenText(tokens, findClosingBracket(tokens, index) + 1) == "(") {
      const auto type = parseTypeName(takeGroup(index));
      if (value == "complex") value = "make_cuDoubleComplex";
      if (value.ends_with("_cast")) value = type && !value.ends_with("pointer_cast") ? "(" + *type + ")" : "";
    } else if ((token.text == "." || token.text == "->") && index + 1 < tokens.size()) {
      const std::string& member = tokens[++index].text;
      if (getTokenText(tokens, index + 1) == "<" &&
          getTokenText(tokens, findClosingBracket(tokens, index + 1) + 1) == "(")
        takeGroup(++index);
      value = fmt::format("{} ->{}", value.empty() ? "0" : value, member);
    } else if (token.text == "++" || token.text == "--") {
      value = value.empty() && index + 1 < tokens.size() ? tokens[++index].text : value;
      value = fmt::format("stepped({})", value);
    } else if (isOpeningBracket(token.text)) {
      TokenSpan inner = takeGroup(index);
      if (!inner.empty() && inner.back().text == ",") inner = inner.first(inner.size() - 1);
      const auto type = token.text == "(" && (value.empty() || value == "sizeof") ? parseTypeName(inner) : std::nullopt;
      const bool precedesValue = index + 1 < tokens.size() && tokens[index + 1].kind != Token::Kind::symbol;
      if (token.text == "(" && value.empty() && !type && precedesValue) continue;  // A cast to an unknown type.
      value += token.text + (type ? *type : convertToC(inner, depth + 1)) + tokens[index].text;
      if (type && !value.starts_with("sizeof")) flushOperand("");
    } else if (token.kind == Token::Kind::symbol) {
      flushOperand(token.text);
    } else {
      flushOperand("");
      value = token.text == "true" ? "1" : (token.text == "false" ? "0" : token.text);
    }
    if (value.size() > maxExpressionLength) throw InputError("the expression is too long");
  }
  return output + value;
}

/// Replaces the intrinsics that only add, multiply or load with operators.
Expr replaceIntrinsics(Expr expr) {
  for (Expr& arg : expr.args) arg = replaceIntrinsics(std::move(arg));
  if (expr.kind != Expr::Kind::call) return expr;
  std::vector<Expr>& args = expr.args;

  const auto matchesCall = [&](std::size_t count, std::initializer_list<std::string_view> names) {
    return args.size() == count && isAnyOf(expr.text, names);
  };
  if (matchesCall(3, {"fma", "fmaf", "__fmaf_rn", "__fma_rn", "__hfma", "cuCfma", "cuCfmaf"}))
    return makeBinary("+", std::move(args[2]), makeBinary("*", std::move(args[0]), std::move(args[1])));
  if (matchesCall(2, {"__fadd_rn", "__dadd_rn", "__hadd", "cuCadd", "cuCaddf"}))
    return makeBinary("+", std::move(args[0]), std::move(args[1]));
  if (matchesCall(2, {"__fmul_rn", "__dmul_rn", "__hmul", "__mul24", "cuCmul", "cuCmulf"}))
    return makeBinary("*", std::move(args[0]), std::move(args[1]));
  if (matchesCall(1, {"__half2float", "__bfloat162float"})) return {Expr::Kind::cast, "float", std::move(args)};
  if (matchesCall(1, {"__ldg"})) return {Expr::Kind::unary, "*", std::move(args)};
  return expr;
}

}  // namespace

std::string_view getTokenText(TokenSpan tokens, std::size_t index) {
  return index < tokens.size() ? std::string_view(tokens[index].text) : std::string_view();
}

std::string formatTokens(TokenSpan tokens) {
  std::string text;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool needsSpace =
        i > 0 && (tokens[i].span.begin > tokens[i - 1].span.end || (tokens[i].isName() && tokens[i - 1].isName()));
    text.append(needsSpace ? " " : "").append(tokens[i].text);
  }
  return text;
}

std::size_t findClosingBracket(TokenSpan tokens, std::size_t openIndex) {
  const std::string_view first = getTokenText(tokens, openIndex);
  const std::string_view last = first == "(" ? ")" : (first == "[" ? "]" : (first == "{" ? "}" : ">"));
  int depth = 0;
  for (std::size_t index = openIndex; index < tokens.size(); ++index) {
    const std::string& text = tokens[index].text;
    if (first == "<" && (index > openIndex + 24 || isAnyOf(text, {"(", ")", ";", "&&", "||", "?", "+", "-", "["})))
      break;
    depth += text == first ? 1 : (text == last ? -1 : (first == "<" && text == ">>" ? -2 : 0));
    if (depth <= 0) return index;
  }
  return tokens.size();
}

std::size_t findAtTopLevel(TokenSpan tokens, std::initializer_list<std::string_view> candidates) {
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (isAnyOf(tokens[index].text, candidates)) return index;
    if (isOpeningBracket(tokens[index].text)) index = findClosingBracket(tokens, index);
  }
  return tokens.size();
}

std::vector<TokenSpan> splitTokens(TokenSpan tokens, std::string_view separator) {
  std::vector<TokenSpan> parts;
  while (!tokens.empty()) {
    const std::size_t end = findAtTopLevel(tokens, {separator});
    parts.push_back(tokens.first(end));
    tokens = tokens.subspan(std::min(end + 1, tokens.size()));
  }
  return parts;
}

std::vector<Declarator> parseDeclarators(TokenSpan tokens) {
  std::size_t start = 0;
  const auto type = readType(tokens, start);
  std::vector<Declarator> declarators;
  if (!type) return declarators;
  for (const TokenSpan part : splitTokens(tokens.subspan(start), ",")) {
    Declarator declarator{*type};
    std::size_t index = 0;
    readPointerSuffix(part, index, declarator.type);
    declarator.isPointerToArray = getTokenText(part, index) == "(" && getTokenText(part, index + 1) == "*" &&
                                  getTokenText(part, index + 3) == ")" && getTokenText(part, index + 4) == "[";
    if (declarator.isPointerToArray) index += 2, declarator.extents.emplace_back();
    if (index == part.size() || !part[index].isName()) return {};
    declarator.name = part[index].text;
    index += declarator.isPointerToArray ? 2 : 1;
    for (std::size_t closeIndex = 0; isAnyOf(getTokenText(part, index), {"[", "("}); index = closeIndex + 1) {
      closeIndex = findClosingBracket(part, index);
      if (closeIndex == part.size()) return {};
      const TokenSpan inner = part.subspan(index + 1, closeIndex - index - 1);
      if (part[index].text == "[")
        declarator.extents.push_back(inner);
      else
        declarator.constructorArguments = splitTokens(inner, ",");
    }
    if (index < part.size() && !isAnyOf(part[index].text, {"=", "{"})) return {};
    declarator.initializer = part.subspan(index + (getTokenText(part, index) == "=" ? 1 : 0));
    readContainer(declarator);
    declarators.push_back(std::move(declarator));
  }
  return declarators;
}

Expr parseTokenExpression(TokenSpan tokens) {
  return replaceIntrinsics(parseExpression(convertToC(tokens, 0), "the expression"));
}

}  // namespace blascope::frontend
