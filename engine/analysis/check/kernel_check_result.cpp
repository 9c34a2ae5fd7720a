#include "engine/analysis/check/kernel_check_result.h"

namespace blascope {

std::string KernelCheckResult::formatSkippedChecks() const {
  std::string text;
  for (const std::string& sentence : skippedChecks) text += " " + sentence;
  return text;
}

std::optional<ElementWriters> findWriters(const CheckResult& outcome, int operand, Index byteOffset) {
  if (!outcome.kernel || !outcome.kernel->isRecorded) return std::nullopt;
  const KernelOperandAccess& usage = outcome.kernel->operandAccesses.at(operand);
  std::optional<ElementWriters> writers = usage.findWriters ? usage.findWriters(byteOffset) : std::nullopt;
  if (writers && writers->count > 0) writers->hasRace = usage.raced.contains(byteOffset);
  return writers;
}

}  // namespace blascope
