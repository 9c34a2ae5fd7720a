#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/math/expression/lexer.h"

namespace blascope {

/// The file name under which a kernel's source is compiled.
inline constexpr std::string_view kernelFileName = "blascope-kernel";

struct PtxInstruction {
  Span span;               ///< From its guard to its semicolon.
  std::string_view guard;  ///< "%p1" or "!%p1"
  std::string_view opcode;
  std::vector<std::string_view> operands;
  int line = 0;      ///< The line in the kernel's source, or 0.
  int function = 0;  ///< Registers of the same name differ between functions.
  bool inEntry = false;
  std::vector<std::string_view> predicateOperands;  ///< The operands of a `cp` that are declared `.pred`.

  /// True if `modifier` occurs between the opcode's dots, with or without a "::" suffix.
  bool hasModifier(std::string_view modifier) const;
  std::string_view getMnemonic() const { return opcode.substr(0, opcode.find('.')); }
};

/// Holds views into the PTX text, which must outlive it.
struct PtxModule {
  std::vector<PtxInstruction> instructions;
  std::vector<std::size_t> entryBodies;  ///< The offset after each kernel's opening brace.
  std::vector<std::string> variables;    ///< The variables in global and constant memory.
  std::vector<std::string> dynamicShared;
  std::size_t headerEnd = 0;
};

/// Omits the code of kernels that are not in `entries`.
PtxModule parsePtx(std::string_view text, const std::vector<std::string>& entries = {});

}  // namespace blascope
