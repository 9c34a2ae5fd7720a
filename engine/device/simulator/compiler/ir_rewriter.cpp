#include "engine/device/simulator/compiler/ir_rewriter.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <set>
#include <vector>

namespace blascope::simulator {
namespace {

constexpr int maxUnrolledCopyBytes = 1024;

/// The number after `prefix` at the start of `text`, or 0.
int parseIrNumber(std::string_view text, std::string_view prefix) {
  int number = 0;
  if (text.starts_with(prefix)) std::from_chars(text.data() + prefix.size(), text.data() + text.size(), number);
  return number;
}

/// "%x" of "ptr align 4 %x"
std::string_view getPointerValue(std::string_view operand) {
  return operand.substr(operand.find(' ', operand.starts_with("ptr align ") ? 10 : 0) + 1);
}

std::string formatPseudoInstruction(std::string_view text, std::string_view constraints, std::string_view arguments,
                                    std::string_view originalLine) {
  const std::string_view metadata = originalLine.substr(std::min(originalLine.find(", !dbg "), originalLine.size()));
  return fmt::format(R"(  call void asm sideeffect "{};", "{},~{{memory}}"({}){})", text, constraints, arguments,
                     metadata);
}

class IrRewriter {
 public:
  std::string rewrite(std::string_view ir) {
    std::string result;
    for (const auto line : std::views::split(ir, '\n')) (result += rewriteLine(std::string_view(line))) += '\n';
    return result + declarations_;
  }

 private:
  std::string rewriteLine(std::string_view line) {
    if (line.starts_with("define ")) locals_.clear();
    if (line.starts_with("  %") && line.contains(" = alloca ")) return rewriteAlloca(line);
    // -ftrivial-auto-var-init annotates the fill that it adds at each declaration.
    if (line.starts_with("  store ") && line.contains("!annotation"))
      return rewriteDeclaration(splitIrOperands(line).at(1), line);
    if (!line.starts_with("  call void @llvm.mem")) return std::string(line);
    const auto operands = splitIrOperands(line.substr(line.find('(') + 1));
    if (line.contains("!annotation")) return rewriteDeclaration(operands[0], line);
    return line.contains("@llvm.memcpy.p0.p0") ? rewriteCopy(operands, line) : std::string(line);
  }

  std::string rewriteAlloca(std::string_view line) {
    constexpr std::string_view keyword = " = alloca ";
    const std::size_t keywordStart = line.find(keyword);
    const std::string_view value = line.substr(2, keywordStart - 2);
    const auto operands = splitIrOperands(line.substr(keywordStart + keyword.size()));
    if (operands.size() < 2 || !operands[1].starts_with("align ")) return std::string(line);
    const std::string symbol = fmt::format("@{}.{}", getVariableName(value), symbolCount_++);
    declarations_ += fmt::format("{} = internal addrspace(5) global {} undef, {}\n", symbol, operands[0], operands[1]);
    locals_.insert(value);
    return fmt::format("  {} = addrspacecast ptr addrspace(5) {} to ptr", value, symbol);
  }

  /// Clang appends ".addr" to the name of a parameter, and numbers its own temporaries.
  static std::string_view getVariableName(std::string_view value) {
    value = value.substr(0, value.find('.'));
    if (value.size() < 2 || value[1] == '"' || (value[1] >= '0' && value[1] <= '9')) return "variable";
    return value.substr(1);
  }

  std::string rewriteDeclaration(std::string_view pointer, std::string_view line) const {
    const std::string_view value = getPointerValue(pointer);
    if (!locals_.contains(value)) return "";
    return formatPseudoInstruction("blascope.declare [$0]", "l", fmt::format("ptr {}", value), line);
  }

  static std::string rewriteCopy(const std::vector<std::string_view>& operands, std::string_view line) {
    const int size = parseIrNumber(operands.at(2), "i64 ");
    if (size <= 0 || size > maxUnrolledCopyBytes) return std::string(line);
    const int alignment = std::min(parseIrNumber(operands[0], "ptr align "), parseIrNumber(operands[1], "ptr align "));
    return formatPseudoInstruction(
        fmt::format("blascope.copy [$0], [$1], {}, {}", size, std::max(alignment, 1)), "l,l",
        fmt::format("ptr {}, ptr {}", getPointerValue(operands[0]), getPointerValue(operands[1])), line);
  }

  std::set<std::string_view> locals_;
  std::string declarations_;
  int symbolCount_ = 0;
};

}  // namespace

std::vector<std::string_view> splitIrOperands(std::string_view text) {
  std::vector<std::string_view> operands;
  std::size_t start = 0, end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    depth += std::string_view("([{<").contains(text[end]) - std::string_view(")]}>").contains(text[end]);
    if (depth < 0) break;
    if (text[end] == '"') end = std::min(text.find('"', end + 1), text.size() - 1);
    if (depth > 0 || text.substr(end, 2) != ", ") continue;
    operands.push_back(text.substr(start, end - start));
    start = end + 2;
  }
  operands.push_back(text.substr(start, end - start));
  return operands;
}

std::string rewriteIr(std::string_view ir) { return IrRewriter().rewrite(ir); }

}  // namespace blascope::simulator
