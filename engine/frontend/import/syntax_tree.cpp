#include "engine/frontend/import/syntax_tree.h"

#include <algorithm>
#include <utility>

namespace blascope::frontend {
namespace {

constexpr int maxBlockDepth = 100;
constexpr std::size_t maxFunctionCount = 2000;
constexpr std::size_t maxHeadLength = 1000;

/// Removes a leading `template <…>` from `head`, and returns its parameter names.
std::vector<std::string> takeTemplateNames(TokenSpan& head) {
  std::vector<std::string> names;
  const std::size_t closeIndex =
      getTokenText(head, 0) == "template" && getTokenText(head, 1) == "<" ? findClosingBracket(head, 1) : head.size();
  if (closeIndex == head.size()) return names;
  for (const TokenSpan part : splitTokens(head.subspan(2, closeIndex - 2), ","))
    names.emplace_back(getTokenText(part, findAtTopLevel(part, {"="}) - 1));
  head = head.subspan(closeIndex + 1);
  return names;
}

/// The index of the bracket that the last token closes, or 0.
std::size_t findOpeningBracket(TokenSpan tokens) {
  const std::string_view last = getTokenText(tokens, tokens.size() - 1);
  int depth = 0;
  for (std::size_t index = tokens.size(); index-- > 0 && isAnyOf(last, {")", "]"});) {
    depth += tokens[index].text == last ? 1 : (tokens[index].text == (last == ")" ? "(" : "[") ? -1 : 0);
    if (depth == 0) return index;
  }
  return 0;
}

/// Removes the specifiers between a function's parameters and its body.
TokenSpan removeTrailingSpecifiers(TokenSpan head) {
  for (std::size_t distance = 1; distance <= 6 && distance + 1 < head.size(); ++distance)
    if (head[head.size() - distance].text == "->" && head[head.size() - distance - 1].text == ")")
      return head.first(head.size() - distance);
  while (!head.empty() &&
         isAnyOf(head.back().text, {"const", "noexcept", "override", "mutable", "__device__", "__host__"}))
    head = head.first(head.size() - 1);
  return head;
}

/// The index of the capture list's `[`, if a lambda body follows `head`; else 0.
std::size_t findCaptureList(TokenSpan head) {
  head = removeTrailingSpecifiers(head);
  if (getTokenText(head, head.size() - 1) == ")") head = removeTrailingSpecifiers(head.first(findOpeningBracket(head)));
  const std::size_t openIndex = getTokenText(head, head.size() - 1) == "]" ? findOpeningBracket(head) : 0;
  return isAnyOf(getTokenText(head, openIndex - 1), {"=", "(", ","}) ? openIndex : 0;
}

class SyntaxTreeParser {
 public:
  explicit SyntaxTreeParser(TokenSpan tokens) : tokens_(tokens) {}

  SyntaxTree run() {
    while (position_ < tokens_.size()) tree_.root.children.push_back(parseStatement(0));
    return std::move(tree_);
  }

 private:
  bool acceptToken(std::string_view text) {
    if (getTokenText(tokens_, position_) != text) return false;
    ++position_;
    return true;
  }
  TokenSpan getTokensSince(std::size_t start) const { return tokens_.subspan(start, position_ - start); }

  TokenSpan parseBracketed() {
    const std::size_t openIndex = position_;
    position_ = std::min(findClosingBracket(tokens_, openIndex) + 1, tokens_.size());
    return tokens_.subspan(openIndex + 1, std::max(position_, openIndex + 2) - openIndex - 2);
  }

  void skipLabels() {
    while (position_ + 2 < tokens_.size()) {
      const bool isAloneOnLine = tokens_[position_].isName() && tokens_[position_ + 2].line > tokens_[position_].line;
      const bool isKeywordLabel = isAnyOf(tokens_[position_].text, {"public", "private", "protected", "default"});
      const std::size_t colon = position_ + (tokens_[position_].text == "case" ? 2 : 1);
      if (tokens_[colon].text != ":" || (colon == position_ + 1 && !isAloneOnLine && !isKeywordLabel)) return;
      position_ = colon + 1;
    }
  }

  Node parseStatement(int depth) {
    if (depth > maxBlockDepth)
      throw InputError("the code nests more than {} blocks, which is the limit", maxBlockDepth);
    skipLabels();
    const std::size_t start = position_;
    const std::string_view first = getTokenText(tokens_, position_);
    Node node;
    if (acceptToken("{")) {
      while (position_ < tokens_.size() && !acceptToken("}")) node.children.push_back(parseStatement(depth + 1));
    } else if (isAnyOf(first, {"if", "for", "while", "switch", "catch"}) &&
               getTokenText(tokens_, position_ + 1) == "(") {
      ++position_;
      node.kind = first == "for" ? Node::Kind::forLoop : (first == "if" ? Node::Kind::branch : Node::Kind::whileLoop);
      node.head = parseBracketed();
      node.children.push_back(parseStatement(depth + 1));
      if (first == "if" && acceptToken("else")) node.children.push_back(parseStatement(depth + 1));
      if (first == "catch") node = {};
    } else if (acceptToken("do") || acceptToken("try")) {
      node.children.push_back(parseStatement(depth + 1));
    } else if (acceptToken("#acc")) {
      node = parseSimpleStatement(depth);
      node.kind = Node::Kind::directive;
      if (!isAnyOf(getTokenText(node.head, 0), {"enter", "exit", "update", "wait", "declare", "routine"}))
        node.children.push_back(parseStatement(depth + 1));
    } else if (!acceptToken("}") && position_ < tokens_.size()) {
      node = parseSimpleStatement(depth);
    }
    node.tokens = getTokensSince(start);
    return node;
  }

  Node parseSimpleStatement(int depth) {
    const std::size_t start = position_;
    Node node{.kind = Node::Kind::simpleStatement};
    int parenthesisDepth = 0;
    for (; position_ < tokens_.size(); ++position_) {
      const SourceToken& token = tokens_[position_];
      const bool startsLine = position_ > start && token.line != tokens_[position_ - 1].line;
      if (token.text == ";" || token.text == "}") break;
      if (startsLine && isAnyOf(token.text, {"for", "if", "while", "#acc", "template"})) break;
      if (startsLine && token.text == "__global__" && tokens_[start].text != "template" &&
          tokens_[start].text != "extern")
        break;
      parenthesisDepth += token.text == "(" ? 1 : (token.text == ")" ? -1 : 0);
      if (token.text != "{") continue;
      const TokenSpan head = getTokensSince(start);
      if (head.size() > maxHeadLength) {
        position_ = std::min(findClosingBracket(tokens_, position_), tokens_.size() - 1);
      } else if (const std::size_t captures = findCaptureList(head); captures > 0) {
        if (captures > 1 && parenthesisDepth == 0)
          return addFunction({.name = head[captures - 2].text, .isLambda = true}, start, removeTrailingSpecifiers(head),
                             depth);
        node.children.push_back(parseStatement(depth + 1));
        --position_;
      } else if (const auto definition = parenthesisDepth <= 0 ? parseDefinition(start, depth) : std::nullopt) {
        return *definition;
      } else if (head.empty() || isAnyOf(head[0].text, {"namespace", "extern"})) {
        return node;
      } else {
        position_ = std::min(findClosingBracket(tokens_, position_), tokens_.size() - 1);
      }
    }
    node.head = getTokensSince(start);
    acceptToken(";");
    return node;
  }

  /// Reads the function, class or enumeration whose body opens here, if one does.
  std::optional<Node> parseDefinition(std::size_t start, int depth) {
    TokenSpan head = getTokensSince(start);
    Function function{.owner = owner_, .templateNames = takeTemplateNames(head)};
    if (const std::size_t colon = findAtTopLevel(head, {":"});
        colon < head.size() && getTokenText(head, colon - 1) == ")" && isAnyOf(head.back().text, {")", "}"}))
      function.initializers = head.subspan(colon + 1), head = head.first(colon);
    head = removeTrailingSpecifiers(head);
    const std::size_t openIndex = getTokenText(head, head.size() - 1) == ")" ? findOpeningBracket(head) : 0;
    if (const std::size_t index = findAtTopLevel(head, {"operator"}); index + 2 < openIndex)
      function.name = "operator" + formatTokens(head.subspan(index + 1, openIndex - index - 1));
    else if (openIndex > 0 && head[openIndex - 1].isName())
      function.name = head[openIndex - 1].text;
    if (!function.name.empty()) {
      if (getTokenText(head, openIndex - 2) == "::" && tree_.records.contains(getTokenText(head, openIndex - 3)))
        function.owner = head[openIndex - 3].text;
      function.isKernel = findAtTopLevel(head, {"__global__"}) < openIndex;
      function.isDeviceFunction = function.isKernel || findAtTopLevel(head, {"__device__"}) < openIndex;
      function.returnsPointer = findAtTopLevel(head, {"*"}) < openIndex;
      return addFunction(std::move(function), start, head, depth);
    }
    const std::size_t keyword = findAtTopLevel(head, {"struct", "class", "enum", "union"});
    if (keyword == head.size() || findAtTopLevel(head, {"="}) < head.size()) return std::nullopt;
    if (head[keyword].text != "enum")
      return addRecord({std::string(getTokenText(head, keyword + 1)), std::move(function.templateNames)}, start, depth);
    return Node{.kind = Node::Kind::enumeration, .head = parseBracketed()};
  }

  Node addRecord(Record record, std::size_t start, int depth) {
    if (tokens_[start].text == "typedef")
      record.name = getTokenText(tokens_, findClosingBracket(tokens_, position_) + 1);
    const std::string outerOwner = std::exchange(owner_, record.name);
    for (const Node& child : parseStatement(depth + 1).children)
      if (!child.head.empty() && !isAnyOf(child.head.back().text, {")", "const", "default", "delete"}))
        for (Declarator& member : parseDeclarators(child.head)) record.members.push_back(std::move(member));
    owner_ = outerOwner;
    if (getTokenText(tokens_, position_ + 1) == ";" && tokens_[position_].isName()) ++position_;
    acceptToken(";");
    record.tokens = getTokensSince(start);
    const std::string name = record.name;
    if (!name.empty()) tree_.records[name] = std::move(record);
    return {};
  }

  /// `head` ends with the function's parameter list, if there is one.
  Node addFunction(Function function, std::size_t start, TokenSpan head, int depth) {
    if (tree_.functions.size() >= maxFunctionCount)
      throw InputError("the code has more than {} functions, which is the limit", maxFunctionCount);
    const std::size_t openIndex = findOpeningBracket(head);
    for (const TokenSpan part : splitTokens(head.subspan(openIndex + 1, head.size() - openIndex - 2), ",")) {
      if (head.back().text != ")" || (getTokenText(part, 0) == "void" && part.size() == 1)) break;
      const std::vector<Declarator> declarators = parseDeclarators(part);
      function.parameters.push_back(declarators.empty() ? Declarator() : declarators[0]);
      function.parameterTokens.push_back(part);
    }
    function.body = parseStatement(depth + 1);
    function.tokens = getTokensSince(start);
    tree_.functionIndices.emplace(function.name, tree_.functions.size());
    tree_.functions.push_back(std::move(function));
    return {};
  }

  TokenSpan tokens_;
  std::size_t position_ = 0;
  std::string owner_;  ///< The class whose body is being read.
  SyntaxTree tree_;
};

}  // namespace

std::vector<const Function*> SyntaxTree::findOverloads(std::string_view name) const {
  std::vector<const Function*> overloads;
  for (auto [entry, end] = functionIndices.equal_range(name); entry != end; ++entry)
    overloads.push_back(&functions[entry->second]);
  return overloads;
}

const Function* SyntaxTree::findFunction(std::string_view name, int line) const {
  const std::vector<const Function*> overloads = findOverloads(name);
  const auto getDistance = [&](const Function* function) { return std::abs(function->tokens[0].line - line); };
  return overloads.empty() ? nullptr : std::ranges::min(overloads, {}, getDistance);
}

const Record* SyntaxTree::findRecord(const Type& type) const {
  const auto found = records.find(type.templateName.empty() ? type.name : type.templateName);
  return found == records.end() ? nullptr : &found->second;
}

SyntaxTree parseSyntaxTree(TokenSpan tokens) { return SyntaxTreeParser(tokens).run(); }

}  // namespace blascope::frontend
