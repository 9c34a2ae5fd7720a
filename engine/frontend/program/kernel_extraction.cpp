#include "engine/frontend/program/kernel_extraction.h"

#include <filesystem>
#include <ranges>

#include "engine/frontend/program/source_text.h"

namespace blascope::program {
namespace {

/// A directive, a declaration at namespace scope, or the opening or closing of a namespace.
struct Declaration {
  Index file;
  std::span<const Token> tokens;
  std::set<std::string_view> names;  ///< What it may declare.
  bool isRequired = false;
};

bool hasToken(std::span<const Token> tokens, std::initializer_list<std::string_view> texts) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return isAnyOf(token.text, texts); });
}

class KernelExtractor {
 public:
  explicit KernelExtractor(const capture::Run& run) : run_(run), isSplit_(run.files.size()) {
    for (const capture::SourceFile& file : run.files) tokens_.push_back(tokenizeSource(file.text));
  }

  ExtractedKernels extract(const std::set<std::string>& kernels) {
    std::set<std::string_view> neededNames;
    for (const std::string& kernel : kernels)
      for (const Token& token : tokenizeSource(kernel)) neededNames.insert(token.text);
    for (Index file = 0; file < std::ssize(run_.files); ++file)
      if (hasToken(tokens_[file], {"__global__", "<<<"})) splitFile(file);
    for (bool hasGrown = true; std::exchange(hasGrown, false);)
      for (Declaration& declaration : declarations_) {
        const auto isNeeded = [&](std::string_view name) { return neededNames.contains(name); };
        if (declaration.isRequired || std::ranges::none_of(declaration.names, isNeeded)) continue;
        hasGrown = declaration.isRequired = true;
        for (const Token& token : declaration.tokens) neededNames.insert(token.text);
      }
    for (const std::string& option : run_.compilerOptions)
      if (option.starts_with("-D"))
        appendLine(fmt::format("#define {} {}", option.substr(2, option.find('=') - 2),
                               option.contains('=') ? option.substr(option.find('=') + 1) : "1"),
                   {});
    for (const Declaration& declaration : declarations_)
      if (declaration.isRequired) appendDeclaration(declaration);
    return std::move(result_);
  }

 private:
  void splitFile(Index file) {
    if (isSplit_[file]) return;
    isSplit_[file] = true;
    for (std::span<const Token> remaining = tokens_[file]; !remaining.empty();) {
      const std::size_t length =
          remaining[0].text == "#" ? addDirective(file, remaining) : addDeclaration(file, remaining);
      remaining = remaining.subspan(std::min(length, remaining.size()));
    }
  }

  std::size_t addDirective(Index file, std::span<const Token> tokens) {
    std::size_t length = 1;
    while (length < tokens.size() && !hasLineBreak(file, tokens[length - 1], tokens[length])) ++length;
    tokens = tokens.first(length);
    const std::string_view directive = length > 1 ? tokens[1].text : "";
    if (directive == "define" && length > 2) {
      declarations_.push_back({file, tokens, {tokens[2].text}});
    } else if (directive == "include" && length > 2) {
      addInclude(file, tokens);
    } else if (directive != "pragma") {
      // Every kernel needs the conditionals, and so the macros that they test.
      declarations_.push_back({file, tokens, {"__global__"}});
    }
    return length;
  }

  bool hasLineBreak(Index file, const Token& previous, const Token& next) const {
    const std::string_view gap = Span{previous.span.end, next.span.begin}.getText(run_.files[file].text);
    return gap.contains('\n') && !gap.contains("\\\n") && previous.text != "\\";
  }

  void addInclude(Index file, std::span<const Token> tokens) {
    const std::string_view text = Span{tokens[2].span.begin, tokens.back().span.end}.getText(run_.files[file].text);
    const std::filesystem::path name = text.substr(1, text.size() - 2);
    for (Index other = 0; other < std::ssize(run_.files); ++other)
      if (std::filesystem::path(run_.files[other].path).filename() == name.filename()) return splitFile(other);
    if (isAnyOf(name.string(), {"cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuComplex.h", "mma.h",
                                "cooperative_groups.h", "cooperative_groups/reduce.h", "cooperative_groups/scan.h",
                                "math_constants.h", "limits", "type_traits", "algorithm", "utility"}))
      declarations_.push_back({file, tokens, {}, true});
  }

  std::size_t addDeclaration(Index file, std::span<const Token> tokens) {
    Declaration declaration{file};
    std::size_t end = 0;
    bool isFunction = false;
    for (; end < tokens.size() && !isAnyOf(tokens[end].text, {";", "}"}); ++end) {
      const std::string_view text = tokens[end].text;
      if (end > 0 && tokens[end - 1].kind == Token::Kind::name && isAnyOf(text, {"(", "=", "[", "{", ":", ","}) &&
          !isFunction)
        declaration.names.insert(tokens[end - 1].text);
      if (text == "{" && (tokens[0].text == "namespace" || (end == 2 && tokens[0].text == "extern"))) break;
      if (!isAnyOf(text, {"(", "[", "{"})) continue;
      const std::size_t open = std::exchange(end, findClosingToken(tokens, end));
      const std::span head = tokens.first(open);
      if (text == "{" && hasToken(head, {"enum"}))
        for (const Token& token : tokens.subspan(open, end - open)) declaration.names.insert(token.text);
      if (text == "{" && hasToken(head, {")"}) && !hasToken(head, {"struct", "="})) {
        isFunction = true;
        break;
      }
    }
    end = std::min(end, tokens.size() - 1);
    if (end > 0 && tokens[end].text == ";") declaration.names.insert(tokens[end - 1].text);
    std::erase_if(declaration.names, [](std::string_view name) { return !std::isalpha(name[0]) && name[0] != '_'; });
    declaration.names.erase("__launch_bounds__");
    declaration.tokens = tokens.first(end + 1);
    const bool isScope = !isFunction && tokens[end].text != ";";
    declaration.isRequired = isScope || (tokens[0].text == "using" && hasToken(declaration.tokens, {"namespace"}));
    if (declaration.isRequired ||
                hasToken(declaration.tokens, {"__device__", "__global__", "__constant__", "constexpr"})
            ? !hasToken(declaration.tokens, {"<<<"}) && !declaration.names.contains("main")
            : !isFunction && hasToken(declaration.tokens, {"typedef", "using", "struct", "enum", "const", "namespace"}))
      declarations_.push_back(std::move(declaration));
    return end + 1;
  }

  void appendDeclaration(const Declaration& declaration) {
    const std::string& text = run_.files[declaration.file].text;
    const std::size_t begin = declaration.tokens[0].span.begin;
    Index line = declaration.tokens[0].line;
    for (const auto part : std::views::split(Span{begin, declaration.tokens.back().span.end}.getText(text), '\n'))
      appendLine(std::string_view(part), {declaration.file, line++});
  }

  void appendLine(std::string_view line, ExtractedKernels::Origin origin) {
    (result_.source += line) += '\n';
    result_.origins.push_back(origin);
  }

  const capture::Run& run_;
  std::vector<std::vector<Token>> tokens_;
  std::vector<bool> isSplit_;
  std::vector<Declaration> declarations_;
  ExtractedKernels result_;
};

}  // namespace

ExtractedKernels extractKernels(const capture::Run& run, const std::set<std::string>& kernels) {
  return KernelExtractor(run).extract(kernels);
}

}  // namespace blascope::program
