#include "app/cli/import.h"

#include <algorithm>

#include "app/exit_status.h"
#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/core/base/output_file.h"
#include "engine/core/base/text.h"
#include "engine/frontend/import/import.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

using Kind = Question::Kind;

/// The command-line option that selects the question's current answer.
std::string formatOption(const Question& question) {
  const std::string assignment = question.subject + "=" + question.answer;
  const std::string quoted =
      assignment.find_first_of(" *()") == std::string::npos ? assignment : "'" + assignment + "'";
  switch (question.kind) {
    case Kind::call: return "--call " + question.answer;
    case Kind::value: return "--set " + quoted;
    case Kind::memory: return fmt::format("--on-{} {}", question.answer, question.subject);
    case Kind::order: return "--order " + quoted;
    case Kind::shape: return "--shape " + quoted;
    case Kind::layout: return "--layout " + quoted;
    case Kind::mean: break;
  }
  return fmt::format("--mean '{}'", question.answer);
}

void printAssumptions(const Import& imported) {
  fmt::print(stderr, "Imported with these settings. Pass an option to change one; ? marks a guess.\n");
  for (const Question& question : imported.questions) {
    fmt::print(stderr, "{} {:<34} {}\n", question.isGuessed ? '?' : ' ', formatOption(question), question.reason);
    for (std::size_t i = 0; i < question.choices.size() && question.kind == Kind::call; ++i)
      fmt::print(stderr, "      {}: {}\n", i + 1, question.choices[i]);
  }
  for (const ImportNote& note : imported.notes)
    fmt::print(stderr, "{}{}\n", note.kind == ImportNote::Kind::warning ? "Warning. " : "", formatNote(note));
}

}  // namespace

Answers parseAnswers(const ImportCommand& command) {
  Answers answers;
  const auto addAnswers = [&](Kind kind, const char* option, const std::vector<std::string>& assignments) {
    for (const std::string& assignment : assignments) {
      const std::size_t equalsIndex = assignment.find('=');
      if (equalsIndex == std::string::npos && kind != Kind::order)
        throw InputError("{} takes NAME=VALUE, not {}", option, assignment);
      const std::string name = equalsIndex == std::string::npos ? "" : assignment.substr(0, equalsIndex);
      answers[{kind, std::string(trimWhitespace(name))}] = trimWhitespace(assignment.substr(equalsIndex + 1));
    }
  };
  addAnswers(Kind::value, "--set", command.values);
  addAnswers(Kind::order, "--order", command.orders);
  addAnswers(Kind::shape, "--shape", command.shapes);
  addAnswers(Kind::layout, "--layout", command.layouts);
  for (const std::string& name : command.onHost) answers[{Kind::memory, name}] = "host";
  for (const std::string& name : command.onDevice) answers[{Kind::memory, name}] = "device";
  if (!command.call.empty()) answers[{Kind::call, ""}] = command.call;
  if (!command.formula.empty()) answers[{Kind::mean, ""}] = command.formula;
  return answers;
}

int runImport(const ImportCommand& command) {
  const std::string source = readFile(command.file == "-" ? "/dev/stdin" : command.file, maxSourceBytes);
  requireReplaceable(command.output, OutputKind::caseFile);
  const Answers answers = parseAnswers(command);
  Import imported;
  try {
    imported = importSource(source, answers);
  } catch (const InputError& error) {
    throw InputError("{}: {}", command.file, error.what());
  }
  printAssumptions(imported);
  if (!imported.error.empty()) throw InputError("{}: {}", command.file, imported.error);
  const auto getKey = [](const Question& question) { return std::pair(question.kind, question.subject); };
  for (const auto& [key, answer] : answers)
    if (!key.second.empty() && !std::ranges::contains(imported.questions, key, getKey))
      throw InputError("the answer {}={} fits none of the questions above", key.second, answer);
  if (command.output.empty())
    fmt::print("{}", formatCase(imported.importedCase));
  else
    writeCase(imported.importedCase, command.output);
  return exitMatch;
}

}  // namespace blascope
