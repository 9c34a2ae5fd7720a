#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix_io/nested_text.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/case/case_file.h"
#include "engine/model/case/operand_keys.h"

// The writer does not use toml++, which sorts keys and cannot keep an operand on one line.
namespace blascope {
namespace {

constexpr bool isControl(char c) { return (c >= 0 && c < ' ') || c == 0x7f; }

std::string formatTomlString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += isControl(c) ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

std::string formatTomlBlock(const std::string& text) {
  const bool isLiteralSafe = !text.contains("'''") && !text.ends_with('\'') &&
                             std::ranges::none_of(text, [](char c) { return isControl(c) && c != '\n' && c != '\t'; });
  return isLiteralSafe ? fmt::format("'''\n{}'''", text) : formatTomlString(text);
}

std::string formatTomlKey(const std::string& name) {
  const bool isBareKey =
      !name.empty() && std::ranges::all_of(name, [](char c) { return c > 0 && (std::isalnum(c) != 0 || c == '_'); });
  return isBareKey ? name : formatTomlString(name);
}

std::string formatTomlInteger(const std::string& text) {
  const auto value = parseIntegerLiteral(text);
  return value && std::to_string(*value) == text ? text : formatTomlString(text);
}

std::string formatTomlNumber(Complex value) {
  if (value.imag() != 0) return formatTomlString(formatNumber(value));
  return value.real() == 0 && std::signbit(value.real()) ? "-0.0" : formatNumber(value);
}

std::string formatTomlNumberOrString(const std::string& text) {
  const auto value = parseNumber(text);
  return value && formatNumber(*value) == text ? formatTomlNumber(*value) : formatTomlString(text);
}

template <class Items, class Formatter>
std::string formatTomlList(const Items& items, Formatter formatItem) {
  return fmt::format("[{}]", joinStrings(transformToVector(items, formatItem), ", "));
}

/// Nests `rank` levels of lists, or more if the shape needs them.
std::string formatTomlValues(const Matrix& matrix, std::size_t rank) {
  const Shape& shape = matrix.getShape();
  int depth = rank == 1 || shape.rows != 1 ? 1 : 0;
  if (rank >= 2 || shape.cols != 1) depth = 2;
  if (rank == 3 || shape.batch != 1) depth = 3;
  return formatNestedList(shape, depth, {},
                          [&](const ElementIndex& index) { return formatTomlNumber(matrix.at(index)); });
}

std::string formatOperandLine(const Operand& operand, const std::filesystem::path& directory) {
  std::vector<std::string> keys;
  const auto addKey = [&](std::string_view key, const std::string& value) {
    keys.push_back(fmt::format("{} = {}", key, value));
  };
  const auto addEnumKey = [&](std::string_view key, std::span<const std::string_view> keywords, auto value) {
    if (static_cast<int>(value) != 0) addKey(key, formatTomlString(keywords[static_cast<int>(value)]));
  };
  const auto addValues = [&](const Values& values, std::string_view key, std::string_view fileKey) {
    if (values.file.empty()) return addKey(key, formatTomlValues(values.matrix, operand.shape.size()));
    addKey(fileKey,
           formatTomlString(std::filesystem::path(values.file)
                                .lexically_proximate(std::filesystem::absolute(directory / ".").lexically_normal())
                                .string()));
  };
  if (operand.pointers.empty()) {
    addKey("type", formatTomlString(getName(operand.type)));
    addKey("shape", formatTomlList(operand.shape, formatTomlInteger));
  } else {
    addKey("pointers", formatTomlList(operand.pointers, formatTomlString));
  }
  if (operand.order) addKey("order", formatTomlString(orderNames.at(static_cast<int>(*operand.order))));
  addEnumKey("structure", structureNames, operand.structure);
  addEnumKey("stored", triangleNames, operand.stored);
  if (operand.packed) addKey("packed", "true");
  for (const auto& [key, field] : listKeys)
    if (!(operand.*field).empty()) addKey(key, formatTomlList(operand.*field, formatTomlInteger));
  for (const auto& [key, field] : integerKeys)
    if (!(operand.*field).empty()) addKey(key, formatTomlInteger(operand.*field));
  addEnumKey("memory", memoryNames, operand.memory);
  if (!operand.fill.empty()) addKey("fill", formatTomlNumberOrString(operand.fill));
  if (operand.values) addValues(*operand.values, "values", "file");
  if (operand.values && !operand.values->array.empty()) addKey("array", formatTomlString(operand.values->array));
  if (!operand.elementEdits.empty())
    addKey("cells", formatTomlList(operand.elementEdits, [](const auto& edit) {
             return fmt::format("[{}, {}, {}, {}]", edit.first.batchIndex, edit.first.row, edit.first.col,
                                formatTomlNumber(edit.second));
           }));
  if (operand.observed) addValues(*operand.observed, "observed", "observed_file");
  if (operand.observed && !operand.observed->array.empty())
    addKey("observed_array", formatTomlString(operand.observed->array));
  if (operand.observed && (operand.observed->printTolerance > 0 || operand.observed->isExact))
    addKey("observed_within", formatTomlNumber(operand.observed->printTolerance));
  return fmt::format("{} = {{ {} }}\n", formatTomlKey(operand.name), joinStrings(keys, ", "));
}

std::string formatOperationTable(const Operation& operation) {
  std::string text = fmt::format("\n[operation]\nroutine = {}\ntype = {}\nalpha = {}\nbeta = {}\n",
                                 formatTomlString(operation.routine), formatTomlString(getName(operation.type)),
                                 formatTomlNumberOrString(operation.alpha), formatTomlNumberOrString(operation.beta));
  for (const auto& [flag, value] : operation.flags)
    text += fmt::format("{} = \"{}\"\n", getName(flag), getFlagKeywords(flag).at(value));
  return operation.tf32 ? text + "tf32 = true\n" : text;
}

}  // namespace

std::string formatCase(const Case& source, const std::filesystem::path& directory) {
  std::string text = fmt::format("format = {}\n", caseFormatVersion);
  if (!source.title.empty()) text += fmt::format("title = {}\n", formatTomlString(source.title));
  if (!source.lesson.empty()) text += fmt::format("lesson = {}\n", formatTomlString(source.lesson));
  text += fmt::format("mean = {}\n", formatTomlString(source.mean));
  if (!source.assumed.empty()) text += fmt::format("assumed = {}\n", formatTomlList(source.assumed, formatTomlString));
  if (!source.hostFaults.empty()) {
    text += "host_faults = [\n";
    for (const HostFault& fault : source.hostFaults)
      text +=
          fmt::format("  {{ kind = \"{}\", line = {}, message = {} }},\n",
                      hostFaultNames.at(std::to_underlying(fault.kind)), fault.line, formatTomlString(fault.message));
    text += "]\n";
  }
  if (source.seed != 0) text += fmt::format("seed = {}\n", static_cast<Index>(source.seed));
  if (!source.code.empty()) text += fmt::format("code = {}\n", formatTomlBlock(source.code));
  if (!source.kernel.empty()) text += fmt::format("kernel = {}\n", formatTomlBlock(source.kernel));
  if (const std::string& recording = source.recording; !recording.empty())
    text += fmt::format("recording = {}\n",
                        recording.starts_with('{') ? formatTomlBlock(recording) : formatTomlString(recording));
  if (!source.sizes.empty()) text += "\n[sizes]\n";
  for (const auto& [name, value] : source.sizes)
    text += fmt::format("{} = {}\n", formatTomlKey(name), formatTomlInteger(value));
  text += "\n[operands]\n";
  for (const Operand& operand : source.operands) text += formatOperandLine(operand, directory);
  if (!source.arguments.empty()) text += "\n[arguments]\n";
  for (const auto& [param, value] : source.arguments)
    text += fmt::format("{} = {}\n", getName(param), formatTomlInteger(value));
  return source.operation ? text + formatOperationTable(*source.operation) : text;
}

}  // namespace blascope
