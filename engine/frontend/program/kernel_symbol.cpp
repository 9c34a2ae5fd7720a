#include "engine/frontend/program/kernel_symbol.h"

namespace blascope::program {

KernelSymbol parseKernelSymbol(const std::string& symbol) {
  // clang gives the symbols of internal linkage a suffix.
  const std::string mangled = symbol.substr(0, std::min(symbol.find("__intern__"), symbol.find("__static__")));
  std::string text = mangled.starts_with("_Z") ? demangleSymbol(mangled) : "";
  constexpr std::string_view anonymous = "(anonymous namespace)::", result = "void ";
  for (std::size_t start = 0; (start = text.find(anonymous)) != std::string::npos;) text.erase(start, anonymous.size());
  if (text.starts_with(result)) text.erase(0, result.size());
  if (!text.ends_with(')')) return {text.empty() ? mangled : text};
  std::size_t openIndex = text.size() - 1;
  for (int depth = 0; (depth += (text[openIndex] == ')') - (text[openIndex] == '(')) > 0 && openIndex > 0;) --openIndex;
  return {text.substr(0, openIndex), parseParameterTypes(std::string_view(text).substr(openIndex + 1))};
}

Launch makeLaunch(const capture::RunStep& step) {
  const std::vector<Index>& values = step.launchConfiguration;
  return {step.name, {values[0], values[1], values[2]}, {values[3], values[4], values[5]}, values[6]};
}

}  // namespace blascope::program
