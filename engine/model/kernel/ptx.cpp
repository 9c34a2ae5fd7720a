#include "engine/model/kernel/ptx.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "engine/core/base/text.h"

namespace blascope {
namespace {

constexpr std::string_view whitespace = " \t\r\n";

std::vector<std::string_view> splitOperands(std::string_view text) {
  std::vector<std::string_view> operands;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : ',';
    depth += (c == '[' || c == '{' || c == '(' ? 1 : 0) - (c == ']' || c == '}' || c == ')' ? 1 : 0);
    if (c != ',' || depth > 0) continue;
    if (const auto operand = trimWhitespace(text.substr(start, i - start)); !operand.empty())
      operands.push_back(operand);
    start = i + 1;
  }
  return operands;
}

class PtxScanner {
 public:
  PtxScanner(std::string_view text, const std::vector<std::string>& entries) : text_(text), entries_(entries) {
    const std::size_t name = text.rfind(fmt::format("{}\"", kernelFileName));
    if (const std::size_t file = text.rfind(".file", name); name != std::string_view::npos && file < name)
      std::sscanf(std::string(text.substr(file, 20)).c_str(), ".file %d", &userFile_);
  }

  PtxModule scan() {
    while ((position_ = text_.find_first_not_of(whitespace, position_)) < text_.size()) {
      const std::string_view remaining = text_.substr(position_);
      if (remaining.starts_with("//")) {
        consumeUntil("\n");
      } else if (remaining.starts_with("/*")) {
        position_ = std::min(text_.find("*/", position_), text_.size()) + 2;
      } else if (remaining[0] == '{' || remaining[0] == '}' || remaining[0] == ';') {
        ++position_;
        if (remaining[0] == '{' && depth_ == 0) ++function_;
        if (remaining[0] == '{' && depth_++ == 0 && inEntry_) module_.entryBodies.push_back(position_);
        if (remaining[0] == '}') --depth_;
        while (!registers_.empty() && registers_.back().depth > depth_) registers_.pop_back();
      } else if (remaining.starts_with(".section")) {
        break;  // Debugging data comes last.
      } else if (remaining[0] == '.') {
        parseDirective(remaining.substr(0, remaining.find_first_of(whitespace)));
      } else {
        parseInstruction();
      }
    }
    return std::move(module_);
  }

 private:
  struct RegisterDeclaration {
    std::string_view name;  ///< "flag", or "%p<5>" for %p0 to %p4.
    bool isPredicate;
    int depth;
  };

  std::string_view consumeUntil(std::string_view delimiters) {
    const std::size_t start =
        std::exchange(position_, std::min(text_.find_first_of(delimiters, position_), text_.size()));
    return text_.substr(start, position_ - start);
  }

  void parseDirective(std::string_view keyword) {
    if (keyword == ".loc") return parseLocation(std::string(consumeUntil("\n")));
    if (keyword == ".version" || keyword == ".target" || keyword == ".address_size" || keyword == ".file") {
      consumeUntil("\n");
      if (keyword == ".address_size") module_.headerEnd = position_;
      return;
    }
    const std::string_view head = consumeUntil(depth_ == 0 ? ";{=" : ";");
    if (depth_ > 0 && keyword.starts_with(".reg")) declareRegisters(head);
    if (depth_ > 0) return;
    inEntry_ = head.contains(".entry");
    isSelected_ = !inEntry_ || std::ranges::any_of(entries_, [&](const std::string& entry) {
      return head.contains(fmt::format(" {}(", entry));
    });
    if (inEntry_ || head.contains(".func")) return void(line_ = 0);
    consumeUntil(";");
    const std::string_view declaration = trimWhitespace(head.substr(0, head.find('[')));
    const std::string_view name = declaration.substr(declaration.find_last_of(whitespace) + 1);
    if (!head.contains(".shared")) module_.variables.emplace_back(name);
    if (head.starts_with(".extern .shared")) module_.dynamicShared.emplace_back(name);
  }

  void declareRegisters(std::string_view declaration) {
    for (const std::string_view modifier : splitOperands(declaration))
      registers_.push_back(
          {modifier.substr(modifier.find_last_of(whitespace) + 1), declaration.contains(".pred"), depth_});
  }

  /// True if the innermost declaration of `operand` is `.pred`.
  bool isPredicate(std::string_view operand) const {
    operand.remove_prefix(operand.starts_with('!') ? 1 : 0);
    const std::string_view prefix = operand.substr(0, operand.find_last_not_of("0123456789") + 1);
    const auto instruction =
        std::find_if(registers_.rbegin(), registers_.rend(), [&](const RegisterDeclaration& declared) {
          return declared.name == operand ||
                 (prefix != operand && declared.name.starts_with(std::string(prefix) + '<'));
        });
    return instruction != registers_.rend() && instruction->isPredicate;
  }

  /// Code from a header is attributed to the line at which it was inlined.
  void parseLocation(const std::string& loc) {
    int file = 0;
    int line = 0;
    std::sscanf(loc.c_str(), ".loc %d %d", &file, &line);
    if (const std::size_t inlinedAtIndex = loc.find("inlined_at");
        file != userFile_ && inlinedAtIndex != std::string::npos)
      std::sscanf(loc.c_str() + inlinedAtIndex, "inlined_at %d %d", &file, &line);
    if (file == userFile_ && line > 0) line_ = line;
  }

  void parseInstruction() {
    PtxInstruction instruction{.span = {position_}, .line = line_, .function = function_, .inEntry = inEntry_};
    if (text_[position_] == '@') {
      instruction.guard = consumeUntil(whitespace).substr(1);
      position_ = std::min(text_.find_first_not_of(whitespace, position_), text_.size());
    }
    const std::size_t start = position_;
    instruction.opcode = consumeUntil(" \t\r\n;[{%(");
    if (const std::size_t colon = instruction.opcode.find(':'); colon < instruction.opcode.find('.'))
      return void(position_ = start + colon + 1);  // A label.
    instruction.operands = splitOperands(consumeUntil(";"));
    if (position_ == text_.size()) return;  // The instruction is unterminated.
    instruction.span.end = ++position_;
    if (instruction.getMnemonic() == "cp")
      std::ranges::copy_if(instruction.operands, std::back_inserter(instruction.predicateOperands),
                           [this](std::string_view operand) { return isPredicate(operand); });
    if (isSelected_) module_.instructions.push_back(std::move(instruction));
  }

  std::string_view text_;
  const std::vector<std::string>& entries_;
  PtxModule module_;
  std::vector<RegisterDeclaration> registers_;  ///< The declarations in scope, innermost last.
  std::size_t position_ = 0;
  int depth_ = 0, userFile_ = 1, line_ = 0, function_ = 0;
  bool inEntry_ = false, isSelected_ = true;
};

}  // namespace

bool PtxInstruction::hasModifier(std::string_view modifier) const {
  for (std::size_t dot = opcode.find('.'); dot != std::string_view::npos; dot = opcode.find('.', dot + 1))
    if (opcode.substr(dot + 1, opcode.find_first_of(".:", dot + 1) - dot - 1) == modifier) return true;
  return false;
}

PtxModule parsePtx(std::string_view text, const std::vector<std::string>& entries) {
  return PtxScanner(text, entries).scan();
}

}  // namespace blascope
