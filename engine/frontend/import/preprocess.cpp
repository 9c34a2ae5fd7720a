#include "engine/frontend/import/preprocess.h"

#include <algorithm>
#include <set>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/text/lines.h"
#include "engine/math/expression/c_value.h"
#include "engine/math/expression/size_expression.h"

namespace blascope::frontend {
namespace {

constexpr Index maxTokenCount = 1'000'000;

/// Reverts the character substitutions and markup of forums, word processors and Visual Studio.
std::string removeMarkup(std::string_view text) {
  static const std::vector<std::pair<std::string_view, std::string_view>> replacements{
      {"\u00a0", " "}, {"“", "\""},   {"”", "\""},     {"‘", "'"},     {"’", "'"},       {"–", "-"},
      {"−", "-"},      {"&lt;", "<"}, {"&gt;", ">"},   {"&amp;", "&"}, {"&quot;", "\""}, {"[code]", ""},
      {"[/code]", ""}, {"```", "//"}, {"<< <", "<<<"}, {">> >", ">>>"}};
  std::string result;
  while (!text.empty()) {
    if (text.starts_with("\x1b[")) {  // An ANSI colour escape sequence.
      text.remove_prefix(std::min(text.find_first_not_of("0123456789;", 2), text.size() - 1) + 1);
      continue;
    }
    const auto found = std::ranges::find_if(
        replacements, [&](const auto& replacement) { return text.starts_with(replacement.first); });
    result += found == replacements.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == replacements.end() ? 1 : found->first.size());
  }
  return result;
}

/// Blanks the numbers that a listing puts before its lines.
std::string removeLineNumbers(std::string text) {
  std::vector<Span> numbers;
  Index lineCount = 0, consecutiveCount = 0, previousNumber = 0;
  for (TextCursor cursor{text}; !cursor.remaining.empty();) {
    const std::string_view line = trimWhitespace(cursor.takeLine().text);
    lineCount += line.empty() ? 0 : 1;
    const std::string_view first = line.substr(0, line.find_first_of(" \t"));
    const auto number = parseIntegerLiteral(first.substr(0, first.find_last_not_of(".:|") + 1));
    if (!number || *number < 1) continue;
    consecutiveCount += *number - 1 == std::exchange(previousNumber, *number) ? 1 : 0;
    const std::size_t begin = first.data() - text.data();
    numbers.push_back({begin, begin + first.size()});
  }
  if (consecutiveCount < 2 || 2 * consecutiveCount < lineCount) return text;
  for (const Span& number : numbers) std::fill(&text[number.begin], &text[number.end], ' ');
  return text;
}

/// Four consecutive non-reserved identifiers indicate prose: no C declaration has that many.
bool isProse(TokenSpan line) {
  int runLength = 0;
  for (const SourceToken& token : line) {
    const bool isReserved = token.text.starts_with("__") || findCTypeByName(token.text) ||
                            isAnyOf(token.text, {"const", "static", "inline", "extern", "typedef", "struct", "else"});
    runLength = token.isName() && !isReserved ? runLength + 1 : 0;
    if (runLength == 4) return true;
  }
  return false;
}

class Preprocessor {
 public:
  Source run(std::string_view text) {
    source_.text = removeLineNumbers(removeMarkup(decodeText(std::string(text))));
    const std::vector<SourceToken> tokens = tokenize();
    for (std::size_t index = 0, end = 0; index < tokens.size(); index = end) {
      const bool isDirective = tokens[index].text == "#";
      const std::size_t lineEndOffset = findLineEnd(tokens[index].span.begin, isDirective);
      for (end = index + 1; end < tokens.size() && tokens[end].span.begin < lineEndOffset;) ++end;
      const TokenSpan line = TokenSpan(tokens).subspan(index, end - index);
      if (isDirective) {
        flushPending();
        processDirective(line);
      } else if (isActive() && isProse(line)) {
        skipLine(line);
      } else if (isActive() && !defineType(line)) {
        pending_.append_range(line);
      }
    }
    flushPending();
    return std::move(source_);
  }

 private:
  struct Macro {
    std::optional<std::vector<std::string>> parameters;
    std::vector<SourceToken> body;
    bool isConstant = false;
  };
  struct Branch {
    bool isActive = true, isTaken = true;
  };

  std::vector<SourceToken> tokenize() {
    std::vector<SourceToken> result;
    std::set<int> invalidLines;
    for (TokenStream cursor(source_.text, "code"); !cursor.isAtEnd();) {
      const Token& token = cursor.consumeToken();
      if (static_cast<unsigned char>(token.text[0]) < 0x7f && token.text[0] >= ' ') {
        result.push_back({std::string(token.text), token.kind, token.line, token.span});
        continue;
      }
      std::fill_n(source_.text.begin() + token.span.begin, token.text.size(), ' ');
      invalidLines.insert(token.line);
    }
    // A comment may be in any encoding, but a kernel's source must be valid in a case file.
    std::ranges::replace_if(source_.text, [](char c) { return static_cast<unsigned char>(c) > 0x7f; }, ' ');
    if (!invalidLines.empty())
      source_.notes.push_back({ImportNote::Kind::assumption, *invalidLines.begin(),
                               fmt::format("Characters that are not C were dropped from {}, starting here.",
                                           formatCount(std::ssize(invalidLines), "line"))});
    return result;
  }

  std::size_t findLineEnd(std::size_t offset, bool allowsContinuation) const {
    std::size_t end = source_.text.find('\n', offset);
    while (allowsContinuation && end != std::string::npos && source_.text[end - 1] == '\\')
      end = source_.text.find('\n', end + 1);
    return end;
  }

  bool isActive() const { return branches_.empty() || branches_.back().isActive; }
  void skipLine(TokenSpan line) {
    source_.notes.push_back({ImportNote::Kind::skipped, line[0].line, formatTokens(line)});
  }
  void flushPending() { expandMacros(std::exchange(pending_, {}), source_.tokens, 0); }

  void recordDefinition(const std::string& name, TokenSpan line) {
    source_.definitions.emplace_back(name, Span{line[0].span.begin, line.back().span.end}.getText(source_.text));
  }

  bool defineType(TokenSpan line) {
    const bool isAlias = line[0].text == "using" && getTokenText(line, 2) == "=";
    if ((line[0].text != "typedef" && !isAlias) || line.size() < 4 || line.back().text != ";" ||
        findAtTopLevel(line, {"{", "(", "["}) < line.size())
      return false;
    flushPending();
    const TokenSpan body = isAlias ? line.subspan(3, line.size() - 4) : line.subspan(1, line.size() - 3);
    const std::string& name = line[isAlias ? 1 : line.size() - 2].text;
    macros_[name] = {.body = {body.begin(), body.end()}};
    recordDefinition(name, line);
    return true;
  }

  void processDirective(TokenSpan line) {
    const std::string_view keyword = getTokenText(line, 1);
    const TokenSpan operands = line.subspan(std::min<std::size_t>(2, line.size()));
    if (isAnyOf(keyword, {"if", "ifdef", "ifndef"})) branches_.push_back({.isTaken = !isActive()});
    if (isAnyOf(keyword, {"if", "ifdef", "ifndef", "elif", "else", "endif"})) {
      if (branches_.empty()) return;
      if (keyword == "endif") return branches_.pop_back();
      Branch& branch = branches_.back();
      const bool isIfdef = keyword.ends_with("def");
      branch.isActive = !branch.isTaken &&
                        (keyword == "else" || (isIfdef ? isDefined(getTokenText(operands, 0)) == (keyword == "ifdef")
                                                       : evaluateCondition(operands)));
      branch.isTaken = branch.isTaken || branch.isActive;
    } else if (!isActive()) {
      return;
    } else if (keyword == "define" && !operands.empty()) {
      defineMacro(operands);
      recordDefinition(operands[0].text, line);
    } else if (keyword == "undef") {
      macros_.erase(std::string(getTokenText(operands, 0)));
    } else if (keyword == "include") {
      std::string header = formatTokens(operands);
      std::erase_if(header, [](char c) { return c == '<' || c == '>' || c == '"' || c == ' '; });
      source_.headers.emplace(std::filesystem::path(header).filename().string(), line[0].line);
    } else if (keyword == "pragma" && getTokenText(operands, 0) == "acc") {
      source_.tokens.push_back({"#acc", Token::Kind::symbol, line[0].line, line[0].span});
      expandMacros(operands.subspan(1), source_.tokens, 0);
      source_.tokens.push_back({";", Token::Kind::symbol, line[0].line, line.back().span});
    } else if (keyword != "pragma") {
      skipLine(line);
    }
  }

  bool isDefined(std::string_view name) const {
    return macros_.contains(std::string(name)) || name == "__CUDACC__" || name == "__cplusplus";
  }

  bool evaluateCondition(TokenSpan condition) {
    std::vector<SourceToken> substituted(condition.begin(), condition.end());
    for (std::size_t i = 0; i < substituted.size(); ++i) {
      const std::size_t nameIndex = i + (getTokenText(substituted, i + 1) == "(" ? 2 : 1);
      if (substituted[i].text != "defined" || nameIndex >= substituted.size()) continue;
      substituted[i] = {"+"};
      substituted[nameIndex] = {isDefined(substituted[nameIndex].text) ? "1" : "0", Token::Kind::number};
    }
    std::vector<SourceToken> expanded;
    expandMacros(substituted, expanded, 0, true);
    try {
      return evaluateC(parseTokenExpression(expanded), [](const std::string&) { return CValue(); }).toNumber() != 0.0;
    } catch (const InputError&) {
      if (!condition.empty()) skipLine(condition);
      return false;
    }
  }

  void defineMacro(TokenSpan tokens) {
    Macro macro;
    TokenSpan body = tokens.subspan(1);
    if (getTokenText(body, 0) == "(" && body[0].span.begin == tokens[0].span.end) {
      const std::size_t closeIndex = findClosingBracket(body, 0);
      macro.parameters.emplace();
      for (const TokenSpan part : splitTokens(body.subspan(1, closeIndex - 1), ","))
        macro.parameters->emplace_back(getTokenText(part, 0) == "." ? "__VA_ARGS__" : getTokenText(part, 0));
      body = body.subspan(std::min(closeIndex + 1, body.size()));
    }
    macro.body.assign(body.begin(), body.end());
    // An unparenthesized sum is expanded textually, to reproduce its precedence errors.
    const auto isArithmetic = [&](const SourceToken& token) {
      return token.isName() ? macros_.contains(token.text) && macros_[token.text].isConstant
                            : token.kind != Token::Kind::string;
    };
    const bool isPrimaryExpression =
        body.size() == 1 || (getTokenText(body, 0) == "(" && findClosingBracket(body, 0) + 1 == body.size());
    macro.isConstant = !macro.parameters && isPrimaryExpression && std::ranges::all_of(body, isArithmetic);
    if (macro.isConstant) source_.constants.push_back({tokens[0].text, macro.body, tokens[0].line});
    macros_[tokens[0].text] = std::move(macro);
  }

  std::vector<SourceToken> instantiateMacro(const Macro& macro, TokenSpan argumentTokens,
                                            const SourceToken& invocation) {
    const std::vector<TokenSpan> args = splitTokens(argumentTokens, ",");
    const std::vector<std::string> parameters = macro.parameters.value_or(std::vector<std::string>());
    std::vector<SourceToken> result;
    for (std::size_t i = 0; i < macro.body.size(); ++i) {
      SourceToken token = macro.body[i];
      token.line = invocation.line, token.span = invocation.span;
      const std::size_t parameterIndex = std::ranges::find(parameters, token.text) - parameters.begin();
      TokenSpan value(&token, 1);
      if (parameterIndex < parameters.size()) value = parameterIndex < args.size() ? args[parameterIndex] : TokenSpan();
      if (token.text == "__VA_ARGS__" && !value.empty())
        value = TokenSpan(value.data(), argumentTokens.data() + argumentTokens.size());
      const bool isStringized = i > 0 && macro.body[i - 1].text == "#";
      if (token.text == "#") continue;
      if (isStringized && i > 1 && macro.body[i - 2].text == "#" && !result.empty())
        result.back().text += formatTokens(value).substr(0, 100);
      else if (isStringized)
        result.push_back({"\"\"", Token::Kind::string, invocation.line, invocation.span});
      else
        result.append_range(value);
      consumeBudget(std::ssize(value));
    }
    return result;
  }

  void consumeBudget(Index tokenCount) {
    if ((expandedCount_ += tokenCount + 1) > maxTokenCount)
      throw InputError("the code's macros expand past the limit of {} tokens", formatInteger(maxTokenCount));
  }

  void expandMacros(TokenSpan tokens, std::vector<SourceToken>& output, int depth, bool expandsConstants = false) {
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const SourceToken& token = tokens[index];
      const auto found = macros_.find(token.text);
      const bool takesArguments = found != macros_.end() && found->second.parameters;
      const std::size_t closeIndex =
          takesArguments && getTokenText(tokens, index + 1) == "(" ? findClosingBracket(tokens, index + 1) : index;
      consumeBudget(static_cast<Index>(closeIndex - index));
      if (found == macros_.end() || (found->second.isConstant && !expandsConstants) || depth > 12 ||
          (takesArguments && (closeIndex == index || closeIndex == tokens.size()))) {
        output.push_back(token);
        continue;
      }
      const TokenSpan argumentTokens = takesArguments ? tokens.subspan(index + 2, closeIndex - index - 2) : TokenSpan();
      expandMacros(instantiateMacro(found->second, argumentTokens, token), output, depth + 1, expandsConstants);
      index = closeIndex;
    }
  }

  Source source_;
  std::map<std::string, Macro> macros_;
  std::vector<Branch> branches_;
  std::vector<SourceToken> pending_;
  Index expandedCount_ = 0;
};

}  // namespace

Source preprocessSource(std::string_view text) {
  if (std::ssize(text) > maxSourceBytes)
    throw InputError("the code is larger than the limit of {}", formatByteSize(maxSourceBytes));
  return Preprocessor().run(text);
}

}  // namespace blascope::frontend
