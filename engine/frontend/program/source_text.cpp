#include "engine/frontend/program/source_text.h"

#include <map>
#include <ranges>

#include "engine/core/base/files.h"

namespace blascope::program {
namespace {

bool isName(std::span<const Token> tokens, std::size_t index) {
  return index < tokens.size() && tokens[index].kind == Token::Kind::name;
}
std::string_view getText(std::span<const Token> tokens, std::size_t index) {
  return index < tokens.size() ? tokens[index].text : "";
}

/// The comma-separated parts between the bracket at `openIndex` and the one that closes it.
std::vector<capture::TextRange> splitArguments(std::span<const Token> tokens, std::size_t openIndex) {
  std::vector<capture::TextRange> arguments;
  const std::size_t closeIndex = findClosingToken(tokens, openIndex);
  for (std::size_t start = openIndex + 1, index = start; index <= closeIndex && closeIndex < tokens.size(); ++index) {
    if (index < closeIndex && tokens[index].text != ",") {
      if (isAnyOf(tokens[index].text, {"(", "[", "{"})) index = findClosingToken(tokens, index);
      continue;
    }
    if (index > start)
      arguments.push_back(
          {static_cast<Index>(tokens[start].span.begin), static_cast<Index>(tokens[index - 1].span.end)});
    start = index + 1;
  }
  return arguments;
}

/// True for the "(" of `(const float*)x`.
bool isCast(std::span<const Token> tokens, std::size_t openIndex) {
  const std::size_t closeIndex = findClosingToken(tokens, openIndex);
  return closeIndex + 1 < tokens.size() && tokens[closeIndex - 1].text == "*";
}

/// Follows `typedef` and `using` and `#define`.
std::optional<ElementType> resolveTypeName(std::span<const Token> tokens, std::string_view name, int depth = 0) {
  if (const auto type = findElementTypeByCName(name)) return type;
  std::optional<std::string_view> target;
  for (std::size_t i = 2; i + 2 < tokens.size() && depth < 4; ++i) {
    if (tokens[i].text != name) continue;
    const std::string_view aliased = tokens[i - 2].text == "typedef"  ? tokens[i - 1].text
                                     : tokens[i - 1].text == "using"  ? tokens[i + 2].text
                                     : tokens[i - 1].text == "define" ? tokens[i + 1].text
                                                                      : "";
    if (aliased.empty()) continue;
    if (target) return std::nullopt;  // The preprocessor chooses one of several.
    target = aliased;
  }
  return target ? resolveTypeName(tokens, *target, depth + 1) : std::nullopt;
}

/// The index of the type in `type *a, *b = 0, *name`, where `index` is that of the last `*`.
std::size_t findDeclarationType(std::span<const Token> tokens, std::size_t index) {
  while (index > 1 && tokens[index - 1].text == ",") {
    const auto previous = std::ranges::find_last_if(
        tokens.first(index), [](const Token& token) { return isAnyOf(token.text, {"*", ";", "(", "{"}); });
    if (previous.empty() || previous.front().text != "*") return tokens.size();
    index = previous.begin() - tokens.begin();
  }
  return index - (index > 1 && tokens[index - 1].text == "const" ? 2 : 1);
}

}  // namespace

std::string readSourceFile(const std::string& path) { return readFile(path, Index{16} << 20); }

std::string normalizePath(const std::string& path) { return std::filesystem::path(path).lexically_normal(); }

bool containsIdentifier(std::string_view text, std::string_view identifier) {
  return std::ranges::contains(tokenizeSource(text), identifier, &Token::text);
}

std::string formatUnsupportedFeature(std::string_view feature, const std::string& file, int line) {
  return fmt::format(
      "{}{} is not simulated. To check this program's cuBLAS calls, build it with nvcc and run it on a GPU under "
      "`blascope capture`",
      line > 0 ? fmt::format("{}:{}: ", file, line) : "", feature);
}

std::vector<Token> tokenizeSource(std::string_view text) {
  std::vector<Token> tokens;
  for (TokenStream stream(text, "source"); !stream.isAtEnd();) tokens.push_back(stream.consumeToken());
  return tokens;
}

std::size_t findClosingToken(std::span<const Token> tokens, std::size_t openIndex) {
  const bool isLaunch = tokens[openIndex].text == "<<<";
  int depth = 0;
  for (std::size_t index = openIndex; index < tokens.size(); ++index) {
    const std::string_view text = tokens[index].text;
    depth +=
        isLaunch ? (text == "<<<") - (text == ">>>") : isAnyOf(text, {"(", "[", "{"}) - isAnyOf(text, {")", "]", "}"});
    if (depth == 0) return index;
  }
  return tokens.size();
}

void locateCall(std::span<const Token> tokens, std::string_view text, int column, std::string_view function,
                std::size_t argumentCount, capture::RunSite& site) {
  const auto getPosition = [&](const Token& token) {
    return std::pair<Index, Index>(token.line, token.span.end - text.rfind('\n', token.span.begin) - 1);
  };
  const std::size_t first =
      std::ranges::lower_bound(tokens, std::pair<Index, Index>(site.line, column), {}, getPosition) - tokens.begin();
  for (std::size_t index = first; index < tokens.size() && tokens[index].text != ";"; ++index) {
    std::size_t openIndex = index + 1;
    if (function.empty()) {
      if (tokens[index].text != "<<<") continue;
      site.launchConfiguration = splitArguments(tokens, index);
      openIndex = findClosingToken(tokens, index) + 1;
    }
    if (getText(tokens, openIndex) != "(" || (!function.empty() && !isName(tokens, index))) continue;
    std::vector<capture::TextRange> arguments = splitArguments(tokens, openIndex);
    const bool isSameFunction = tokens[index].text.starts_with(function);
    if (!isSameFunction && (argumentCount < 6 || arguments.size() != argumentCount)) continue;
    const std::size_t closeIndex = std::min(findClosingToken(tokens, openIndex), tokens.size() - 1);
    site.call = {static_cast<Index>(tokens[function.empty() ? first : index].span.begin),
                 static_cast<Index>(tokens[closeIndex].span.end)};
    if (arguments.size() <= argumentCount) site.arguments = std::move(arguments);
    return;
  }
}

std::string findVariableName(std::string_view argument) {
  const std::vector<Token> tokens = tokenizeSource(argument);
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index].text == "(" && isCast(tokens, index)) index = findClosingToken(tokens, index);
    if (tokens[index].text.ends_with("_cast"))
      while (index < tokens.size() && tokens[index].text != "(") ++index;
    if (!isName(tokens, index) || isAnyOf(getText(tokens, index + 1), {"(", "::"})) continue;
    while (isAnyOf(getText(tokens, index + 1), {".", "->"}) && isName(tokens, index + 2) &&
           getText(tokens, index + 3) != "(")
      index += 2;
    return isAnyOf(tokens[index].text, {"NULL", "nullptr"}) ? "" : std::string(tokens[index].text);
  }
  return "";
}

std::optional<ElementType> findElementTypeByCName(std::string_view name) {
  using enum ElementType;
  static const std::map<std::string_view, ElementType> otherNames{
      {"half", f16},       {"nv_bfloat16", bf16}, {"cuFloatComplex", cf32}, {"int32_t", i32},
      {"signed char", i8}, {"float2", cf32},      {"double2", cf64}};
  if (const auto entry = otherNames.find(name); entry != otherNames.end()) return entry->second;
  const auto* const traits = std::ranges::find(elementTraits, name, &ElementTraits::cName);
  return traits == elementTraits.end() ? std::nullopt : findElementTypeByName(traits->name);
}

std::optional<ElementType> findDeclaredType(std::span<const Token> tokens, std::string_view name, int line) {
  std::string_view typeName;
  for (std::size_t index = 2; index < tokens.size() && (typeName.empty() || tokens[index].line <= line); ++index) {
    if (tokens[index].text != name || tokens[index - 1].text != "*") continue;
    const std::size_t typeIndex = findDeclarationType(tokens, index - 1);
    if (getText(tokens, typeIndex) == ">") typeName = ">";
    if (isName(tokens, typeIndex) &&
        (typeIndex == 0 || !isAnyOf(tokens[typeIndex - 1].text, {"=", "+", "*", "unsigned"})))
      typeName = tokens[typeIndex].text;
  }
  return typeName.empty() ? std::nullopt : resolveTypeName(tokens, typeName);
}

std::optional<ElementType> findScalarType(std::span<const Token> tokens, std::string_view name, int line) {
  std::string_view typeName;
  std::size_t statementStart = 0;
  for (std::size_t index = 1; index < tokens.size() && tokens[index].line <= line; ++index) {
    if (isAnyOf(tokens[index - 1].text, {";", "{", "}"}) ||
        (statementStart == index - 1 && isAnyOf(tokens[index - 1].text, {"const", "constexpr", "static"})))
      statementStart = index;
    if (tokens[index].text != name) continue;
    if (isName(tokens, index - 1))
      typeName = tokens[index - 1].text;
    else if (tokens[index - 1].text == "," && getText(tokens, index + 1) == "=")
      typeName = tokens[statementStart].text;
  }
  return typeName.empty() ? std::nullopt : resolveTypeName(tokens, typeName);
}

std::string getArgumentText(const capture::Run& run, Index site, std::size_t index) {
  if (site < 0 || index >= run.sites[site].arguments.size()) return "";
  std::string text(run.getText(run.sites[site], run.sites[site].arguments[index]));
  std::ranges::replace_if(text, [](char character) { return character == '\n' || character == '\r'; }, ' ');
  return text;
}

std::string getArgumentText(const capture::Run& run, const capture::RunStep& step, std::size_t index) {
  if (step.origins.empty() || index == 0) return getArgumentText(run, step.site, index);
  if (index > step.origins.size()) return "";
  const capture::ArgumentOrigin& origin = step.origins[index - 1];
  const std::string text = getArgumentText(run, origin.site, origin.argument);
  return origin.descriptorSite >= 0 && text.starts_with('&') ? text.substr(1) : text;
}

}  // namespace blascope::program
