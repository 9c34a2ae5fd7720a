#include "engine/analysis/diagnose/kernel_outline.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

bool isIntegerTypeName(std::string_view name) {
  return isAnyOf(name, {"int", "unsigned", "long", "short", "uint", "size_t", "ptrdiff_t", "auto"}) ||
         ((name.starts_with("int") || name.starts_with("uint")) && name.ends_with("_t"));
}

}  // namespace

KernelOutline::KernelOutline(std::string_view source) : source_(source) {
  readTokens();
  readTopLevel();
  std::map<std::string_view, std::vector<int>> variablesByName;
  for (const auto& [index, variable] : std::views::enumerate(variables_))
    variablesByName[variable.name].push_back(static_cast<int>(index));
  variableIndices_.assign(tokens_.size(), -1);
  for (int token = 0; token < std::ssize(tokens_); ++token) {
    const auto candidates = variablesByName.find(tokens_[token].text);
    if (candidates == variablesByName.end() || isAnyOf((*this)[token - 1].text, {".", "->"})) continue;
    const auto innermost = std::ranges::find_last_if(
        candidates->second, [&](int index) { return variables_[index].scope.contains(token); });
    if (innermost.empty()) continue;
    Variable& variable = variables_[variableIndices_[token] = innermost.front()];
    variable.useCount += token == variable.scope.begin ? 0 : 1;
  }
  readAccesses();
}

const Token& KernelOutline::operator[](int index) const {
  return index >= 0 && index < std::ssize(tokens_) ? tokens_[index] : tokens_.back();
}

bool KernelOutline::containsText(TokenRange range, std::string_view text) const {
  return !range.empty() && std::ranges::any_of(std::views::iota(range.begin, range.end),
                                               [&](int index) { return (*this)[index].text == text; });
}

std::vector<KernelOutline::TokenRange> KernelOutline::split(TokenRange range, std::string_view separator) const {
  std::vector<TokenRange> parts{range};
  for (int index = range.begin; index < range.end; index = std::max(index, getPartner(index)) + 1)
    if ((*this)[index].text == separator) parts.back().end = index, parts.push_back({index + 1, range.end});
  return parts;
}

KernelOutline::TokenRange KernelOutline::findTernaryCondition(TokenRange range) const {
  int end = range.begin;
  while (end < range.end && (*this)[end].text != "?") ++end;
  if (end >= range.end) return {};
  int begin = end;
  while (begin > range.begin && !isAnyOf((*this)[begin - 1].text, {"=", "+=", "(", "[", ",", "return"}))
    begin = std::min(begin - 1, getPartner(begin - 1));
  return getPartner(begin) == end - 1 && end - begin > 2 ? TokenRange{begin + 1, end - 1} : TokenRange{begin, end};
}

const KernelOutline::Variable* KernelOutline::findVariable(int index) const {
  const bool isNamed = index >= 0 && index < std::ssize(variableIndices_) && variableIndices_[index] >= 0;
  return isNamed ? &variables_[variableIndices_[index]] : nullptr;
}

const KernelOutline::Access* KernelOutline::findAccess(TokenRange range) const {
  const auto found = std::ranges::find_last_if(accesses_, [&](const Access& access) {
    return access.tokens.contains(range.begin) && range.end <= access.tokens.end;
  });
  return found.empty() ? nullptr : &found.front();
}

const KernelOutline::Statement* KernelOutline::findAncestor(const Statement& statement, Statement::Kind kind) const {
  for (int index = statement.parent; index >= 0; index = statements_[index].parent)
    if (statements_[index].kind == kind) return &statements_[index];
  return nullptr;
}

void KernelOutline::readTokens() {
  TokenStream stream(source_, "kernel");
  while (!stream.isAtEnd()) {
    if (!stream.isNext("#")) {
      tokens_.push_back(stream.consumeToken());
      continue;
    }
    const Token &name = stream.peekToken(2), &value = stream.peekToken(3);
    if (stream.peekToken(1).text == "define" && value.line == name.line && value.span.begin > name.span.end &&
        !value.text.contains('.'))
      variables_.push_back({.name = name.text,
                            .role = Variable::Role::constant,
                            .isInteger = true,
                            .literalValue = parseIntegerLiteral(value.text)});
    std::size_t end = stream.peekToken().span.begin;
    do end = source_.find('\n', end + 1);
    while (end != std::string_view::npos && source_[end - 1] == '\\');
    while (!stream.isAtEnd() && stream.peekToken().span.begin < end) stream.consumeToken();
  }
  tokens_.push_back(stream.peekToken());
  const int tokenCount = static_cast<int>(tokens_.size());
  for (Variable& macro : variables_) macro.scope = {-1, tokenCount}, macro.type = {-1, -1};

  partners_.assign_range(std::views::iota(0, tokenCount));
  std::vector<int> openBrackets;
  for (int index = 0; index < tokenCount; ++index) {
    if (isAnyOf(tokens_[index].text, {"(", "[", "{"})) openBrackets.push_back(index);
    if (!isAnyOf(tokens_[index].text, {")", "]", "}"}) || openBrackets.empty()) continue;
    std::swap(partners_[index], partners_[openBrackets.back()]);
    openBrackets.pop_back();
  }
}

/// Enters namespaces and structs as if their braces were absent.
void KernelOutline::readTopLevel() {
  const int end = static_cast<int>(tokens_.size()) - 1;
  for (int begin = 0, index = 0; index < end; ++index) {
    const std::string_view text = tokens_[index].text;
    if (text == ";") readDeclaration({begin, index}, end, Variable::Role::constant);
    if (text == "{" && containsText({begin, index}, ")") && !isAnyOf((*this)[index - 1].text, {"=", "]"})) {
      readFunction({begin, index}, index);
      index = getPartner(index);
    }
    if (isAnyOf(text, {";", "{", "}"})) begin = index + 1;
  }
}

void KernelOutline::readFunction(TokenRange head, int body) {
  const int scopeEnd = getPartner(body);
  int close = body - 1;
  while (tokens_[close].text != ")") --close;
  const int open = getPartner(close);
  const std::string_view name = (*this)[open - 1].text;
  if (tokens_[head.begin].text == "template") {
    int end = head.begin;
    while (end < open && tokens_[end].text != ">") ++end;
    for (const TokenRange parameter : split({head.begin + 2, end}, ","))
      readDeclaration(parameter, scopeEnd, Variable::Role::constant);
  }
  for (const auto [index, parameter] : std::views::enumerate(split({open + 1, close}, ","))) {
    const std::size_t previousCount = variables_.size();
    readDeclaration(parameter, scopeEnd, Variable::Role::parameter);
    if (variables_.size() == previousCount) continue;
    variables_.back().function = name;
    variables_.back().parameterIndex = static_cast<int>(index);
  }
  const std::size_t firstStatement = statements_.size();
  readStatement(body, -1, 0);
  for (Statement& statement : std::span(statements_).subspan(firstStatement)) statement.function = name;
}

/// Returns the index of the token after the statement.
int KernelOutline::readStatement(int begin, int parent, int depth) {
  constexpr int maxDepth = 100;
  const int index = static_cast<int>(statements_.size());
  const int limit = parent < 0 ? getPartner(begin) + 1 : statements_[parent].tokens.end;
  const std::string_view keyword = (*this)[begin].text;
  const int open = begin + ((*this)[begin + 1].text == "constexpr" ? 2 : 1);
  statements_.push_back({.tokens = {begin, limit}, .header = {begin, begin + 1}, .parent = parent});
  int end = begin;
  if (keyword == "{" && depth < maxDepth) {
    statements_[index].kind = Statement::Kind::block;
    end = statements_[index].tokens.end = getPartner(begin) + 1;
    for (int next = begin + 1; next < end - 1;) next = readStatement(next, index, depth + 1);
  } else if (isAnyOf(keyword, {"if", "for", "while"}) && getPartner(open) > open && depth < maxDepth) {
    const int close = getPartner(open);
    const std::vector<TokenRange> parts = split({open + 1, close}, ";");
    statements_[index].kind = keyword == "if" ? Statement::Kind::branch : Statement::Kind::loop;
    statements_[index].header.end = close + 1;
    statements_[index].condition = parts[parts.size() > 1 ? 1 : 0];
    const std::size_t firstCounter = variables_.size();
    if (parts.size() > 1) readDeclaration(parts[0], limit, Variable::Role::local);
    const std::size_t counterEnd = variables_.size();
    end = readStatement(close + 1, index, depth + 1);
    if (keyword == "if" && (*this)[end].text == "else") end = readStatement(end + 1, index, depth + 1);
    for (std::size_t counter = firstCounter; counter < counterEnd; ++counter) variables_[counter].scope.end = end;
  } else {
    while (end < limit - 1 && tokens_[end].text != ";") end = std::max(end, getPartner(end)) + 1;
    const bool isConstant = containsText({begin, end}, "constexpr");
    readDeclaration({begin, end}, limit, isConstant ? Variable::Role::constant : Variable::Role::local);
    statements_[index].header.end = ++end;
  }
  return statements_[index].tokens.end = end;
}

/// The index of the first declarator, or `range.begin` if `range` is no declaration.
int KernelOutline::skipType(TokenRange range) const {
  if (isAnyOf((*this)[range.begin].text, {"return", "using", "typedef", "namespace", "class", "typename", "do"}))
    return range.begin;
  int index = range.begin;
  while (index < range.end && tokens_[index].kind == Token::Kind::name) {
    int next = index + 1;
    if (tokens_[index].text == "__align__") next = getPartner(next) + 1;
    if ((*this)[next].text == "<")
      while (next < range.end && tokens_[next++].text != ">") continue;
    if ((*this)[next].text == "::") ++next;
    if (next >= range.end) break;
    if (isAnyOf(tokens_[next].text, {"*", "&"})) return next;
    if (tokens_[next].kind != Token::Kind::name) break;
    index = next;
  }
  return index;
}

void KernelOutline::readDeclaration(TokenRange range, int scopeEnd, Variable::Role role) {
  const TokenRange type{range.begin, skipType(range)};
  if (type.empty()) return;
  const bool hasIntegerType = std::ranges::any_of(std::views::iota(type.begin, type.end),
                                                  [&](int index) { return isIntegerTypeName(tokens_[index].text); }) &&
                              !containsText(type, "<");
  for (const TokenRange declarator : split({type.end, range.end}, ",")) {
    int name = declarator.begin;
    while (isAnyOf((*this)[name].text, {"*", "&", "const", "__restrict__", "__restrict"})) ++name;
    if (name >= declarator.end || tokens_[name].kind != Token::Kind::name) continue;
    const std::vector<TokenRange> sides = split(declarator, "=");
    const bool isArray = containsText({declarator.begin, name}, "*") || (*this)[name + 1].text == "[";
    variables_.push_back({.name = tokens_[name].text,
                          .role = role,
                          .scope = {name, scopeEnd},
                          .type = type,
                          .initializer = sides.size() > 1 ? TokenRange{sides[1].begin, declarator.end} : TokenRange{},
                          .isInteger = hasIntegerType && !isArray && !containsText(type, "__shared__"),
                          .isArray = isArray,
                          .isShared = containsText(type, "__shared__")});
    if (Variable& variable = variables_.back(); !variable.initializer.empty() && role == Variable::Role::constant)
      variable.literalValue = parseIntegerLiteral(getText(variable.initializer));
  }
}

void KernelOutline::readAccesses() {
  for (int index = 0; index < std::ssize(tokens_); ++index) {
    const Variable* array = findVariable(index);
    if (array == nullptr || array->scope.begin == index) continue;
    Access access{array, {index, index + 1}};
    for (int& end = access.tokens.end; (*this)[end].text == "[" && getPartner(end) > end + 1; end = getPartner(end) + 1)
      access.subscripts.push_back({end + 1, getPartner(end)});
    access.isStore = isAnyOf((*this)[access.tokens.end].text, {"=", "+=", "-=", "*=", "/="});
    if (!access.subscripts.empty()) accesses_.push_back(std::move(access));
  }
}

}  // namespace blascope
