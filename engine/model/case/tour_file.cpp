#include "engine/model/case/tour_file.h"

#include <toml++/toml.h>

#include <map>

#include "engine/core/base/error.h"

namespace blascope {
namespace {

template <class Value>
Value readTourValue(const toml::key& key, const toml::node& node, const char* expectedType) {
  const std::optional<Value> value = node.value_exact<Value>();
  if (!value) throw InputError("line {}: {} must be {}", key.source().begin.line, key.str(), expectedType);
  return *value;
}

/// A step without `file` continues with `previousFile`.
TourStep readTourStep(const toml::table& table, const std::string& previousFile) {
  static const std::map<std::string_view, std::string TourStep::*> textKeys{
      {"file", &TourStep::file}, {"title", &TourStep::title}, {"caption", &TourStep::caption}, {"tab", &TourStep::tab}};
  TourStep step{.file = previousFile};
  for (const auto& [key, node] : table) {
    if (key == "fix")
      step.appliesFix = readTourValue<bool>(key, node, "true or false");
    else if (textKeys.contains(key.str()))
      step.*textKeys.at(key.str()) = readTourValue<std::string>(key, node, "a string");
    else
      throw InputError("line {}: a step has no key {}; it has file, title, caption, tab and fix",
                       key.source().begin.line, key.str());
  }
  if (step.file.empty()) throw InputError("line {}: the step needs a file", table.source().begin.line);
  return step;
}

}  // namespace

std::vector<TourStep> parseTour(std::string_view text) {
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("line {}: {}", error.source().begin.line, error.description());
  }
  if (root["format"].value_exact<std::int64_t>() != 1) throw InputError("a tour must start with format = 1");
  for (const auto& [key, node] : root)
    if (key != "format" && key != "step")
      throw InputError("line {}: a tour has no key {}; it has format and [[step]]", key.source().begin.line, key.str());
  if (!root["step"].is_array_of_tables()) throw InputError("a tour needs at least one [[step]]");
  std::vector<TourStep> steps;
  for (const toml::node& node : *root["step"].as_array())
    steps.push_back(readTourStep(*node.as_table(), steps.empty() ? "" : steps.back().file));
  return steps;
}

}  // namespace blascope
