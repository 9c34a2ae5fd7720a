#include "engine/analysis/diagnose/kernel_accumulators.h"

#include <algorithm>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/kernel_message_format.h"

namespace blascope {
namespace {

/// "is an integer"; empty if `accumulator` is wide enough, or its type is unknown.
std::string describeNarrowType(const CheckResult& outcome, const KernelOutline& outline,
                               const KernelOutline::Variable& accumulator) {
  const ResolvedCase& resolved = *outcome.resolved;
  const ElementType output = getTraits(resolved.operands[resolved.specification[0].target].view.type).component;
  const auto hasType = [&](std::string_view name) { return outline.containsText(accumulator.type, name); };
  if (isInteger(output) || hasType("double")) return "";
  if (accumulator.isInteger && !hasType("auto")) return "an integer, which drops every fraction. Sum in floating point";
  if (hasType("float"))
    return output == ElementType::f64 ? "a float, although the result is double. Sum in double" : "";
  return outcome.kernel->report.traits.hasHalfPrecisionSums
             ? "a 16-bit float, which loses small terms as the sum grows. Sum in float, and convert once at the end"
             : "";
}

}  // namespace

std::optional<Finding> findNarrowAccumulator(const CheckResult& outcome, const KernelOutline& outline) {
  using Statement = KernelOutline::Statement;
  for (const Statement& statement : outline.getStatements()) {
    const KernelOutline::Variable* accumulator = outline.findVariable(statement.tokens.begin);
    if (statement.kind != Statement::Kind::simple || accumulator == nullptr ||
        outline.findAncestor(statement, Statement::Kind::loop) == nullptr)
      continue;
    const KernelOutline::TokenRange value{outline.split(statement.tokens, "=")[0].end, statement.tokens.end};
    const bool isUpdate =
        outline.split(statement.tokens, "+=").size() > 1 || outline.containsText(value, accumulator->name);
    // An integer that sums no array's elements is an index.
    if (!isUpdate || (accumulator->isInteger && !outline.containsText(statement.tokens, "["))) continue;
    const std::string description = describeNarrowType(outcome, outline, *accumulator);
    if (description.empty()) continue;
    const int line = outline[statement.tokens.begin].line;
    return Finding{
        .kind = FindingKind::type,
        .message = fmt::format("{}, the sum is kept in `{}`, {}.", formatKernelLocation(*outcome.resolved, -1, line),
                               accumulator->name, description),
        .kernelLines = listKernelLines(line, outline[accumulator->scope.begin].line)};
  }
  return std::nullopt;
}

}  // namespace blascope
