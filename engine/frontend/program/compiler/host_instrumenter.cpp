#include "engine/frontend/program/compiler/host_instrumenter.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <ranges>
#include <unordered_map>

#include "engine/device/simulator/compiler/ir_rewriter.h"
#include "engine/frontend/program/compiler/comparison_finder.h"
#include "engine/frontend/program/protocol.h"
#include "engine/math/expression/lexer.h"

namespace blascope::program {
namespace {

using simulator::splitIrOperands;

/// What follows the first `key` in `line`; empty if it has none.
std::string_view getTextAfter(std::string_view line, std::string_view key) {
  const std::size_t start = line.find(key);
  return start == std::string_view::npos ? "" : line.substr(start + key.size());
}

/// -1 if `line` has no `key`.
int parseNumberAfter(std::string_view line, std::string_view key) {
  const std::string_view text = getTextAfter(line, key);
  int number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Decodes the contents of a quoted string, in which `\41` is "A".
std::string parseIrString(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size() && text[i] != '"'; ++i) {
    unsigned char byte = text[i];
    if (byte == '\\' && text[++i] != '\\') std::from_chars(&text[i], &text[i] + 2, byte, 16), ++i;
    result += static_cast<char>(byte);
  }
  return result;
}

/// "%x" of "ptr noundef align 4 %x". A constant expression, whose target is static, gives an empty string.
std::string_view getLocalValue(std::string_view operand) {
  const std::size_t start = operand.find(" %");
  return start == std::string_view::npos || operand.ends_with(')') ? "" : operand.substr(start + 1);
}

/// The value of a pointer operand without its type and attributes.
std::string_view getPointerOperand(std::string_view operand) {
  const std::size_t start = std::min({operand.find(" %"), operand.find(" @"), operand.find(" getelementptr ")});
  return start == std::string_view::npos ? "null" : operand.substr(start + 1);
}

/// 0 for a type that holds no numbers of interest, such as a pointer.
int getScalarSize(std::string_view type) {
  static const std::map<std::string_view, int> sizes{{"i8", 1},     {"i16", 2},    {"half", 2},
                                                     {"bfloat", 2}, {"i32", 4},    {"float", 4},
                                                     {"i64", 8},    {"double", 8}, {"<2 x float>", 8}};
  if (type.starts_with("volatile ")) type.remove_prefix(9);
  const auto entry = sizes.find(type.substr(0, type.starts_with('<') ? type.find('>') + 1 : type.find(' ')));
  return entry == sizes.end() ? 0 : entry->second;
}

std::string formatTypeSize(std::string_view type) {
  return fmt::format("i64 ptrtoint (ptr getelementptr ({}, ptr null, i32 1) to i64)", type);
}

bool isArrayType(std::string_view type) { return type.starts_with('[') || type.starts_with("%\"struct.std::array"); }

/// The name of the function that a call or an invoke names first.
std::string_view getCallee(std::string_view line) {
  const std::string_view text = getTextAfter(line, " @");
  return text.substr(0, text.find('('));
}

/// The index of the argument whose bytes `callee` writes to a file, or -1.
int findOutputArgument(std::string_view callee) {
  if (isAnyOf(callee, {"fwrite", "fwrite_unlocked"})) return 0;
  return isAnyOf(callee, {"write", "pwrite", "pwrite64", "_ZNSo5writeEPKcl"}) ? 1 : -1;
}

/// `_ZNSi` starts the members of std::istream.
bool isInputFunction(std::string_view callee) {
  return callee.ends_with("scanf") || callee.starts_with("_ZNSi") || callee.starts_with("_ZSt7getline") ||
         isAnyOf(callee, {"fread", "fread_unlocked", "fgets", "getline", "read", "pread", "pread64", "mmap", "mmap64"});
}

class HostInstrumenter {
 public:
  HostInstrumenter(int unitIndex, const std::vector<std::string>& programFiles)
      : unitIndex_(unitIndex), programFiles_(programFiles) {}

  InstrumentedUnit instrument(std::string_view ir) && {
    const std::vector lines(std::from_range, std::views::split(ir, '\n') | std::views::transform([](auto line) {
                                               return std::string_view(line);
                                             }));
    for (const std::string_view line : lines)
      if (line.starts_with('!')) metadata_[parseNumberAfter(line, "!")] = line;
    for (const auto& [index, line] : std::views::enumerate(lines)) {
      // An invoke has its debug location on its second line.
      const bool isInvoke = line.contains(" invoke ") && index + 1 < std::ssize(lines);
      addLine(line, parseNumberAfter(isInvoke ? lines[index + 1] : line, "!dbg !"));
    }
    unit_.ir += fmt::format(R"(
declare void @blascopeAddStackArray(ptr, i64, i32) nounwind
declare void @blascopeRemoveStackArray(ptr) nounwind
declare void @blascopeRestoreStack(ptr) nounwind
declare void @blascopeRecordInput() nounwind
declare void @blascopeAddStaticArray(ptr, i64) nounwind
define internal void @blascopeAddStaticArrays() {{
{}  ret void
}}
@blascopeInitializer{} = global ptr @blascopeAddStaticArrays, section ".init_array.00100"
)",
                            staticArrays_, unitIndex_);
    return std::move(unit_);
  }

 private:
  template <class... Args>
  void emit(fmt::format_string<Args...> format, Args&&... args) {
    (unit_.ir += "  " + fmt::format(format, std::forward<Args>(args)...)) += '\n';
  }

  void addLine(std::string_view line, int location) {
    if (line.starts_with("define ")) {
      locals_.clear();
      comparisons_ = {};
      isProgramFunction_ = std::ranges::contains(programFiles_, getFile(metadata_[parseNumberAfter(line, "!dbg !")]));
      isInstrumented_ = !line.contains("@blascopeHook") && !line.contains("__device_stub__");
    }
    if (line.starts_with('@')) addStaticArray(line);
    if (isInstrumented_ && line.starts_with("  ")) addHooksBefore(line, location);
    // LLVM discards debug information of an unknown version.
    const bool isVersion = line.starts_with('!') && line.contains("!\"Debug Info Version\"");
    (unit_.ir += isVersion ? fmt::format("{}i32 0}}", line.substr(0, line.rfind("i32"))) : line) += '\n';
    if (isInstrumented_ && line.starts_with("  ")) addHooksAfter(line, location);
  }

  void addStaticArray(std::string_view line) {
    const std::string_view definition = getTextAfter(line, " global ");
    if (!definition.starts_with('[') || line.contains(" external ") || line.contains("thread_local") ||
        line.starts_with("@llvm.") || line.substr(0, line.find(" global ")).contains(" constant "))
      return;
    const std::string_view type = definition.substr(0, splitIrOperands(definition.substr(1))[0].size() + 2);
    staticArrays_ += fmt::format("  call void @blascopeAddStaticArray(ptr {}, {})\n", line.substr(0, line.find(" = ")),
                                 formatTypeSize(type));
  }

  void addHooksBefore(std::string_view line, int location) {
    if (const auto comparison = isProgramFunction_ ? comparisons_.addInstruction(line) : std::nullopt)
      emit("call void @blascopeHookComparison_{0}({0} {1}, {0} {2})", comparison->type, comparison->actual,
           comparison->expected);
    const std::string_view instruction = line.starts_with("  %") ? getTextAfter(line, " = ") : line.substr(2);
    if (instruction.starts_with("load ") || instruction.starts_with("store ")) return hookAccess(instruction, location);
    if (!instruction.starts_with("call ") && !instruction.starts_with("invoke ")) return;
    hookFileAccess(line, location);
    const auto getOperands = [&] { return splitIrOperands(getTextAfter(getTextAfter(line, "@llvm."), "(")); };
    if (line.contains("@llvm.mem")) {
      const auto operands = getOperands();
      for (const int index : {0, 1})
        if (const std::string_view pointer = getPointerOperand(operands[index]);
            operands[index].starts_with("ptr ") && !isLocalScalar(pointer) && operands[2].starts_with("i64 "))
          emit("call void @blascopeHookRange(ptr {}, {}, i32 {}, i32 {})", pointer, operands[2], 1 - index,
               getSite(location));
    } else if (line.contains("@llvm.lifetime.end")) {
      if (const std::string_view pointer = getLocalValue(getOperands().back()); isLocalArray(pointer))
        emit("call void @blascopeRemoveStackArray(ptr {})", pointer);
    } else if (line.contains("@llvm.stackrestore")) {
      emit("call void @blascopeRestoreStack({})", getOperands()[0]);
    } else if (const unsigned site = line.contains("@llvm.") ? 0 : getSite(location); site != 0) {
      emit("call void @blascopeHookSite(i32 {})", site);
    }
  }

  /// A result that goes through a file must not become its own reference. Only the first byte of a write counts as
  /// read, since no array is computed from it until the program reads a file.
  void hookFileAccess(std::string_view line, int location) {
    const std::string_view callee = getCallee(line);
    if (isInputFunction(callee)) return emit("call void @blascopeRecordInput()");
    const int index = findOutputArgument(callee);
    if (index < 0) return;
    if (const auto operands = splitIrOperands(getTextAfter(getTextAfter(line, " @"), "("));
        index < std::ssize(operands) && operands[index].starts_with("ptr "))
      emit("call void @blascopeHookRange(ptr {}, i64 1, i32 0, i32 {})", getPointerOperand(operands[index]),
           getSite(location));
  }

  void hookAccess(std::string_view instruction, int location) {
    const auto operands = splitIrOperands(getTextAfter(instruction, " "));
    const int size = getScalarSize(operands[0]);
    if (size == 0 || operands.size() < 2) return;
    const std::string_view pointer = getPointerOperand(operands[1]);
    if (isLocalScalar(pointer)) return;
    if (instruction.starts_with("load "))
      emit("call void @blascopeHookLoad(ptr {}, i64 {}, i32 {})", pointer, size, getSite(location));
    else
      emit("call void @blascopeHookAccess(ptr {}, i64 {}, i32 1, i32 {})", pointer, size, getSite(location));
  }

  void addHooksAfter(std::string_view line, int location) {
    if (const std::string_view allocation = getTextAfter(line, " = alloca "); !allocation.empty()) {
      const std::string_view pointer = line.substr(2, line.find(" = ") - 2);
      const auto operands = splitIrOperands(allocation);
      const bool hasVariableLength = operands.size() > 1 && operands[1].starts_with("i64 ");
      if (!hasVariableLength) return void(locals_[pointer] = isArrayType(operands[0]) ? operands[0] : "");
      emit("%blascope.size{} = mul {}, {}", ++valueCount_, operands[1], formatTypeSize(operands[0]).substr(4));
      emit("call void @blascopeAddStackArray(ptr {}, i64 %blascope.size{}, i32 {})", pointer, valueCount_,
           getSite(location));
    } else if (line.contains("call void @llvm.lifetime.start")) {
      const std::string_view pointer = getLocalValue(splitIrOperands(getTextAfter(line, "(")).back());
      if (isLocalArray(pointer) && getSite(location) != 0)
        emit("call void @blascopeAddStackArray(ptr {}, {}, i32 {})", pointer, formatTypeSize(locals_[pointer]),
             getSite(location));
    }
  }

  bool isLocalArray(std::string_view value) const { return locals_.contains(value) && !locals_.at(value).empty(); }
  bool isLocalScalar(std::string_view value) const { return locals_.contains(value) && locals_.at(value).empty(); }

  /// `scope` is the metadata node of a function or a block.
  std::string getFile(std::string_view scope) {
    const std::string_view fileNode = metadata_[parseNumberAfter(scope, "file: !")];
    return std::filesystem::path(parseIrString(getTextAfter(fileNode, "filename: \""))).lexically_normal();
  }

  /// 0 if the metadata node `location` is not in the program's own files.
  unsigned getSite(int location) {
    const auto [entry, isNew] = sites_.try_emplace(location, 0);
    if (!isNew || location < 0) return entry->second;
    const std::string_view node = metadata_[location];
    const std::string file = getFile(metadata_[parseNumberAfter(node, "scope: !")]);
    const int line = parseNumberAfter(node, "line: ");
    if (line <= 0 || !std::ranges::contains(programFiles_, file) || unit_.sites.size() + 1 >= 1U << siteIndexBits)
      return 0;
    unit_.sites.push_back({file, line, parseNumberAfter(node, "column: ")});
    return entry->second = unitIndex_ << siteIndexBits | unit_.sites.size();
  }

  int unitIndex_;
  const std::vector<std::string>& programFiles_;
  InstrumentedUnit unit_;
  std::unordered_map<int, std::string_view> metadata_;
  std::unordered_map<int, unsigned> sites_;  ///< By debug location.
  /// The current function's variables, with the type of each array.
  std::unordered_map<std::string_view, std::string_view> locals_;
  std::string staticArrays_;
  ComparisonFinder comparisons_;
  bool isInstrumented_ = false, isProgramFunction_ = false;
  int valueCount_ = 0;
};

}  // namespace

InstrumentedUnit instrumentHostCode(std::string_view ir, int unitIndex, const std::vector<std::string>& programFiles) {
  return HostInstrumenter(unitIndex, programFiles).instrument(ir);
}

}  // namespace blascope::program
