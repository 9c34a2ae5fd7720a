#include "tests/engine/analysis/diagnose/diagnosed_case.h"

#include <sstream>

#include "engine/core/base/text.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

std::string replaceAllOccurrences(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t position = text.find(from); position != std::string::npos;
       position = text.find(from, position + to.size()))
    text.replace(position, from.size(), to);
  return text;
}

std::string formatOperandLine(const std::string& specification) {
  const std::map<std::string, std::string> keys{
      {"row", "order"}, {"col", "order"}, {"host", "memory"}, {"random", "fill"}, {"ramp", "fill"}};
  std::istringstream tokens(specification);
  std::string name;
  std::string type;
  std::string shape;
  tokens >> name >> type >> shape;
  if (shape.empty()) return fmt::format("{} = {{ {} }}\n", name, type);
  std::string line = fmt::format("{} = {{ type = '{}', shape = [{}]", name, type,
                                 shape == "-" ? "" : "'" + replaceAllOccurrences(shape, ",", "', '") + "'");
  for (std::string token; tokens >> token;)
    line += keys.contains(token) ? fmt::format(", {} = '{}'", keys.at(token), token) : ", " + token;
  return line + " }\n";
}

}  // namespace

DiagnosedCase::DiagnosedCase(const std::string& formula, const std::string& code, const std::string& sizes,
                             const std::vector<std::string>& operands) {
  std::string text =
      fmt::format("format = 1\nmean = '{}'\ncode = '''\n{}\n'''\n[sizes]\n{}\n[operands]\n", formula,
                  replaceAllOccurrences(code, " OP_", " CUBLAS_OP_"), replaceAllOccurrences(sizes, " ", "\n"));
  for (const std::string& operand : operands) text += formatOperandLine(operand);
  const auto device = makeCpuDevice();
  Checker checker(*device);
  outcome = checker.check(parseCase(text));
  static_cast<Diagnosis&>(*this) = diagnose(*outcome, checker);
}

std::string DiagnosedCase::formatFindings() const {
  std::vector<std::string> lines;
  for (const Finding& finding : findings)
    lines.push_back(fmt::format("[{}] {}", getName(finding.kind), formatMessage(finding)));
  return joinStrings(lines, "\n");
}

std::string DiagnosedCase::getFixedCode() const {
  return fix ? replaceAllOccurrences(std::string(trimWhitespace(fix->after)), "CUBLAS_OP_", "OP_") : "";
}

std::vector<std::string> makeProductOperands(const std::string& keys, const std::string& type) {
  return {fmt::format("A {} m,k random {}", type, keys), fmt::format("B {} k,n random {}", type, keys),
          fmt::format("C {} m,n {}", type, keys)};
}

}  // namespace blascope
