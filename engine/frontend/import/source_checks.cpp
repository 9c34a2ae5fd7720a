#include "engine/frontend/import/source_checks.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/model/blas/grouped_batch.h"

namespace blascope::frontend {
namespace {

/// True for a compute routine of NVIDIA's libraries; false for their setup and error-handling functions.
bool isLibraryRoutine(std::string_view name) {
  const std::string lower = toLowercase(name);
  const auto hasPrefix = [&](std::string_view prefix) {
    return name.starts_with(prefix) && name.size() > prefix.size() && std::isupper(name[prefix.size()]) != 0;
  };
  const auto hasSubstring = [&](std::string_view substring) { return name.contains(substring); };
  const auto hasLowercaseSubstring = [&](std::string_view substring) { return lower.contains(substring); };
  return std::ranges::any_of(std::array{"cublas", "cusolver", "cusparse", "cufft", "cudnn", "cutensor"}, hasPrefix) &&
         std::ranges::none_of(std::array{"Set", "Get", "Create", "Destroy", "Init", "Shutdown", "Free", "Alloc",
                                         "Select", "Plan", "Logger", "Status", "Handle"},
                              hasSubstring) &&
         std::ranges::none_of(std::array{"check", "safe", "err", "buffersize", "assert"}, hasLowercaseSubstring);
}

void checkHeader(CaseBuilder& builder, const Source& source) {
  const Site& site = builder.site;
  const bool hasV2Header = source.headers.contains("cublas_v2.h");
  const auto addFault = [&](const char* header, std::string message) {
    builder.addFault({HostFault::Kind::interface, source.headers.at(header), std::move(message)});
  };
  if (site.isLegacy)
    builder.addNote(ImportNote::Kind::assumption, site.line,
                    fmt::format("{} is called in its legacy form; the case uses the form with a handle.", site.name));
  if (site.isLegacy && hasV2Header && !source.headers.contains("cublas.h"))
    addFault("cublas_v2.h", fmt::format("With cublas_v2.h, {} takes a handle first, enumerations for its flags "
                                        "and pointers to its scalars. This call is written for cublas.h.",
                                        site.name));
  if (site.isLegacy || hasV2Header || site.name.contains("_v2") || site.name.contains("Batched") ||
      site.name.ends_with("Ex"))
    return;
  if (source.headers.contains("cublas.h"))
    addFault(
        "cublas.h",
        fmt::format("cublas.h declares the legacy {}, which takes no handle. Include cublas_v2.h instead.", site.name));
  else if (source.headers.contains("cublasXt.h"))
    addFault("cublasXt.h", fmt::format("cublasXt.h is the header of the multi-GPU routines, and does not declare "
                                       "{}. Include cublas_v2.h.",
                                       site.name));
}

/// True if the handle is declared with no value, and no function is given its address or assigns it.
bool isHandleNeverCreated(const Source& source, const std::string& handle) {
  const std::vector<SourceToken>& tokens = source.tokens;
  bool isDeclared = false;
  for (std::size_t index = 1; index + 1 < tokens.size(); ++index) {
    if (tokens[index].text.starts_with("cublasCreate")) return false;
    if (tokens[index].text != handle) continue;
    const std::string& previous = tokens[index - 1].text;
    const bool isOnlyArgument =
        previous == "(" && tokens[index + 1].text == ")" && index > 1 && !tokens[index - 2].text.starts_with("cublas");
    if (previous == "&" || tokens[index + 1].text == "=" || isOnlyArgument) return false;
    isDeclared = isDeclared || (previous == "cublasHandle_t" && tokens[index + 1].text == ";" &&
                                (index < 2 || tokens[index - 2].text != "extern"));
  }
  return isDeclared && std::ranges::contains(tokens, "main", &SourceToken::text);
}

bool isSameArgument(const ArgumentValue& a, const ArgumentValue& b) {
  if (a.address && b.address) return a.address->buffer == b.address->buffer && a.address->offset == b.address->offset;
  return !a.address && !b.address && a.number == b.number;
}

}  // namespace

std::vector<ImportNote> findUnsupportedRoutines(const Source& source, const SyntaxTree& tree) {
  std::vector<ImportNote> notes;
  std::set<std::string> names;
  for (std::size_t index = 0; index + 1 < source.tokens.size(); ++index) {
    const SourceToken& token = source.tokens[index];
    if (source.tokens[index + 1].text == "(" && isLibraryRoutine(token.text) &&
        (!findRoutineByName(token.text) || isGroupedRoutine(token.text)) &&
        tree.findFunction(token.text, token.line) == nullptr && names.insert(token.text).second)
      notes.push_back({ImportNote::Kind::unchecked, token.line,
                       fmt::format("{} is not a routine that Blascope can run.", token.text)});
  }
  return notes;
}

void checkLibraryUse(CaseBuilder& builder, const Source& source) {
  const Site& site = builder.site;
  if (site.variant && !site.variant->routine->family->usesDescriptors) checkHeader(builder, source);
  if (site.variant && !site.isLegacy && isHandleNeverCreated(source, site.handle))
    builder.addFault({HostFault::Kind::lifetime, site.line,
                      fmt::format("The handle {} is used, but cublasCreate is never called.", site.handle)});
  const auto findToken = [&](std::string_view substring) {
    return std::ranges::find_if(source.tokens, [&](const SourceToken& token) {
      return token.text.starts_with("cu") && token.text.contains(substring);
    });
  };
  if (findToken("Synchronize") != source.tokens.end()) return;
  for (const std::string_view substring : {"Async", "cudaMallocManaged"})
    if (const auto token = findToken(substring); token != source.tokens.end())
      builder.addNote(
          ImportNote::Kind::unanalyzed, token->line,
          fmt::format("The code uses {} and never synchronizes; the order of host and GPU accesses is not followed.",
                      token->text));
}

void reportOtherCalls(CaseBuilder& builder) {
  constexpr std::size_t maxListedCalls = 5;
  const Site& site = builder.site;
  std::vector<std::string> descriptions;
  for (const Site& other : builder.program.sites) {
    if (&other == &site ||
        (other.name == site.name && std::ranges::equal(other.arguments, site.arguments, isSameArgument)))
      continue;
    if (descriptions.size() < maxListedCalls)
      descriptions.push_back(fmt::format("{} on line {}", other.name, other.line));
    const bool onlyInitializes =
        &other < &site && other.kernel != nullptr &&
        std::ranges::none_of(other.stores, [](const auto& store) { return readsMemory(store.second); });
    if (!onlyInitializes && builder.isGuessed(Question::Kind::call, "") &&
        std::ranges::any_of(site.outputs, [&](int buffer) { return other.outputs.contains(buffer); }))
      builder.sharesOutput = true;
  }
  if (descriptions.size() == maxListedCalls && builder.program.sites.size() > maxListedCalls + 1)
    descriptions.emplace_back("others");
  if (!descriptions.empty())
    builder.addNote(ImportNote::Kind::unchecked, 0, fmt::format("Left unchecked: {}.", formatList(descriptions)));
}

}  // namespace blascope::frontend
