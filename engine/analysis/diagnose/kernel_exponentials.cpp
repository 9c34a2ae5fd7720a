#include "engine/analysis/diagnose/kernel_exponentials.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/diagnose/kernel_message_format.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

struct ExponentialCall {
  int line;
  ElementType type;
};

std::optional<ExponentialCall> findExponentialCall(std::string_view kernel, ElementType output) {
  for (TokenStream tokens(kernel, "kernel"); !tokens.isAtEnd();) {
    const Token token = tokens.consumeToken();
    if (!tokens.isNext("(")) continue;
    if (isAnyOf(token.text, {"hexp", "h2exp"})) return ExponentialCall{token.line, output};
    if (isAnyOf(token.text, {"expf", "__expf", "exp2f"})) return ExponentialCall{token.line, ElementType::f32};
    if (isAnyOf(token.text, {"exp", "exp2"}))
      return ExponentialCall{token.line, output == ElementType::f64 ? output : ElementType::f32};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> findExponentOverflow(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  const Comparison& output = *std::ranges::max_element(outcome.outputs, {}, &Comparison::nonFiniteCount);
  const auto assignment = std::ranges::find(resolved.specification, output.operand, &Assignment::target);
  const auto call = findExponentialCall(resolved.source.kernel, output.result.view.type);
  if (outcome.verdict != Verdict::inaccurate || output.nonFiniteCount == 0 || !call ||
      assignment == resolved.specification.end())
    return std::nullopt;
  const ElementTraits& type = getTraits(call->type);
  std::optional<Finding> finding;
  forEachNode(assignment->value, [&](const Formula& node) {
    if (finding || node.op != Formula::Op::softmax) return;
    const ValueRange maxima =
        computeValueRange(evaluateFormula(Formula::makeNode(Formula::Op::rowMax, node.args[0]), outcome.inputs));
    // The row's sum may overflow a little before its largest term does.
    const bool overflows = maxima.maximum > std::log(type.maxValue) - 8;
    if (!overflows && maxima.minimum > std::log(type.minNormal)) return;
    finding = makeFinding(
        FindingKind::overflow, output.operand,
        fmt::format(
            "{}, exp {} {} {} {}, and a row of {} has the maximum {}. So {} of {} {} not finite. Subtract each "
            "row's maximum before exp, which leaves softmax unchanged.",
            formatKernelLocation(resolved, -1, call->line), overflows ? "overflows" : "underflows", type.cName,
            overflows ? "above" : "below", formatRounded(std::log(overflows ? type.maxValue : type.minNormal), 3),
            formatFormula(node.args[0], resolved.names), formatRounded(overflows ? maxima.maximum : maxima.minimum, 4),
            formatCount(output.nonFiniteCount, "element"), resolved.names[output.operand],
            output.nonFiniteCount == 1 ? "is" : "are"));
    finding->kernelLines = {call->line};
  });
  return finding;
}

}  // namespace blascope
