#include "engine/frontend/import/import.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/frontend/import/abstract_interpreter.h"
#include "engine/frontend/import/kernel_source.h"
#include "engine/frontend/import/source_checks.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

using namespace frontend;

std::map<std::string, Expr> parseValueAnswers(const Answers& answers) {
  std::map<std::string, Expr> values;
  for (const auto& [question, answer] : answers)
    if (question.first == Question::Kind::value)
      values[question.second] = parseExpression(answer, "the value of " + question.second);
  return values;
}

/// Products come before the calls and kernels that only prepare their data.
int computeSitePriority(const Site& site) {
  if (site.variant) return 1 + site.variant->routine->family->level;
  int priority = 0;
  for (const auto& [buffer, value] : site.stores)
    if (readsMemory(value)) priority = std::max(priority, containsKind(value, Expr::Kind::reduction) ? 4 : 1);
  return site.isSynthesized ? priority - 5 : priority;
}

const Site& chooseSite(const ProgramInfo& program, const Answers& answers, Import& imported) {
  const auto& sites = program.sites;
  // A call in a complete program ranks above an isolated call.
  const auto getSortKey = [&](const Site& site) {
    return std::pair(computeSitePriority(site), std::ranges::any_of(site.initialContents, [&](const auto& entry) {
                       return program.buffers[entry.first].bytes.has_value();
                     }));
  };
  Index siteIndex = std::ranges::max_element(sites, {}, getSortKey) - sites.begin();
  const auto answer = answers.find({Question::Kind::call, ""});
  if (answer != answers.end()) siteIndex = parseIntegerLiteral(answer->second).value_or(0) - 1;
  if (siteIndex < 0 || siteIndex >= std::ssize(sites))
    throw InputError("there is no call {}; the code has {}", answer->second, formatCount(std::ssize(sites), "call"));
  if (sites.size() == 1) return sites[0];
  Question question{
      Question::Kind::call,   "", std::to_string(siteIndex + 1), {}, "a case checks one call; the others are left out",
      answer == answers.end()};
  for (const Site& site : sites) question.choices.push_back(fmt::format("{} on line {}", site.name, site.line));
  imported.questions.push_back(std::move(question));
  return sites[siteIndex];
}

/// Defaults that do not prevent `match`. The other guesses are in Case::assumed.
std::string formatDefaults(const std::vector<Question>& questions) {
  std::vector<std::string> parts;
  for (const auto& [kind, noun] :
       {std::pair(Question::Kind::value, "the value of "), {Question::Kind::memory, "the memory of "}}) {
    std::vector<std::string> subjects;
    for (const Question& question : questions)
      if (question.kind == kind && question.isGuessed) subjects.push_back(question.subject);
    if (!subjects.empty()) parts.push_back(noun + formatList(subjects));
  }
  return parts.empty() ? "" : "Guessed on import: " + joinStrings(parts, "; ") + ".";
}

void replaceNonAscii(std::string& text) {
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~'; }, '?');
}

void finalizeNotes(Import& imported) {
  constexpr std::size_t maxQuoteLength = 100;
  for (ImportNote& note : imported.notes) {
    if (note.kind == ImportNote::Kind::skipped && note.text.size() > maxQuoteLength)
      note.text.replace(maxQuoteLength, std::string::npos, "...");
    replaceNonAscii(note.text);
  }
  std::sort(imported.notes.begin(), imported.notes.end());
  imported.notes.erase(std::unique(imported.notes.begin(), imported.notes.end()), imported.notes.end());
  std::ranges::stable_sort(imported.questions, {}, &Question::kind);
  std::vector<std::string> remarks;
  for (const ImportNote& note : imported.notes)
    if (note.kind < ImportNote::Kind::assumption) remarks.push_back(formatNote(note));
  remarks.push_back(formatDefaults(imported.questions));
  imported.importedCase.lesson = trimWhitespace(joinStrings(remarks, " "));

  // The report lists the faults as findings, so only the form needs them as notes.
  std::vector<HostFault>& faults = imported.importedCase.hostFaults;
  std::ranges::sort(faults, {}, [](const HostFault& fault) { return std::tie(fault.line, fault.message); });
  faults.erase(std::ranges::unique(faults).begin(), faults.end());
  for (HostFault& fault : std::views::reverse(faults)) {
    replaceNonAscii(fault.message);
    imported.notes.insert(imported.notes.begin(), {ImportNote::Kind::warning, fault.line, fault.message});
  }
}

}  // namespace

Import importSource(std::string_view text, const Answers& answers) {
  const Source source = preprocessSource(text);
  const SyntaxTree tree = parseSyntaxTree(source.tokens);
  ProgramInfo program = interpretProgram(source, tree, parseValueAnswers(answers));
  Import imported{.notes = program.notes};
  const std::vector<ImportNote> unsupported = findUnsupportedRoutines(source, tree);
  imported.notes.append_range(unsupported);
  if (program.sites.empty()) {
    finalizeNotes(imported);
    if (!unsupported.empty()) throw InputError("{}", joinStrings(transformToVector(unsupported, formatNote), " "));
    const auto cause = std::ranges::find_if(imported.notes, [](const ImportNote& note) {
      return note.kind == ImportNote::Kind::unchecked || note.text.contains("cublas") || note.text.contains("<<<");
    });
    throw InputError("the code has no cuBLAS call or kernel to check{}",
                     cause == imported.notes.end() ? "" : ". " + formatNote(*cause));
  }
  const Site& site = chooseSite(program, answers, imported);
  imported.notes.append_range(site.notes);
  imported.importedCase.hostFaults = program.faults;
  imported.importedCase.hostFaults.append_range(site.faults);
  imported.line = site.line;
  imported.importedCase.title = fmt::format("{} on line {}", site.name, site.line);
  try {
    CaseBuilder builder(program, site, answers, imported);
    checkLibraryUse(builder, source);
    reportOtherCalls(builder);
    if (!site.variant) imported.importedCase.kernel = extractKernelSource(builder, source, tree);
    builder.buildCase();
    resolveCase(imported.importedCase);
  } catch (const InputError& error) {
    imported.error = error.what();
  }
  finalizeNotes(imported);
  return imported;
}

std::string formatNote(const ImportNote& note) {
  const std::string text = note.kind == ImportNote::Kind::skipped ? "Not understood: " + note.text : note.text;
  return note.line > 0 ? fmt::format("Line {}: {}", note.line, text) : text;
}

bool isSourceFile(const std::filesystem::path& path) {
  return isAnyOf(toLowercase(path.extension().string()), {".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"});
}

}  // namespace blascope
