#include "engine/analysis/diagnose/lt_findings.h"

#include <algorithm>

#include "engine/analysis/diagnose/message_format.h"
#include "engine/analysis/synthesis/lt_pattern.h"
#include "engine/core/base/text.h"
#include "engine/model/blas/legality.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/lt_families.h"

namespace blascope {
namespace {

/// True if the call's D is the transpose of the operand, and empty if it is not that operand at all.
std::optional<bool> findOutputOrientation(const ResolvedCase& resolved, const Call& call) {
  const View actual = makeView(getRoutineSemantics(call).getOutput(), call, 0);
  const View& stored = resolved.operands[call[Param::D].pointer.buffer].view;
  for (const bool isTransposed : {false, true})
    if (const View view = isTransposed ? stored.getTransposed() : stored;
        view.shape == actual.shape && view.rowStride == actual.rowStride && view.colStride == actual.colStride)
      return isTransposed;
  return std::nullopt;
}

}  // namespace

bool usesLt(const Program& program) {
  return std::ranges::any_of(program.sites, [](const CallSite& site) { return site.getFamily().usesDescriptors; });
}

std::optional<Finding> findMisplacedBias(const ResolvedCase& resolved, int site) {
  const Step* step = resolved.program.findFirstStep(site);
  if (step == nullptr || !Epilogue(step->getCall()).hasAny(cublas::biasBit) || findRejection(step->getCall()))
    return std::nullopt;
  const Call& call = step->getCall();
  const int bias = call[Param::bias].pointer.buffer, output = call[Param::D].pointer.buffer;
  const auto statement = std::ranges::find(resolved.statements, output, &Assignment::target);
  const auto isTransposed =
      statement == resolved.statements.end() ? std::nullopt : findOutputOrientation(resolved, call);
  const auto pattern = isTransposed ? findLtPattern(resolved, statement->value, *isTransposed) : std::nullopt;
  const auto runsAlongRows = [&](const LinearTerm& term) {
    return term.chain.size() == 1 && term.chain[0].operand == bias && getShape(resolved, term.chain[0]).cols > 1;
  };
  if (!pattern || std::ranges::none_of(pattern->terms, runsAlongRows)) return std::nullopt;
  return Finding{
      FindingKind::epilogue,
      FindingText::fromClause(
          "the epilogue adds {0}[i] to {1} i of {2}, but the formula adds it to {3} i. cublasLt's bias always "
          "runs along the contiguous axis of the output.",
          resolved.names[bias], *isTransposed ? "column" : "row", resolved.names[output],
          *isTransposed ? "row" : "column"),
      {{site, Param::epilogue}, {site, Param::bias}},
      bias};
}

std::optional<Finding> explainAttributeChange(const ResolvedCase& resolved, const ResolvedCase& repaired, int site,
                                              Param param) {
  const CallSite &actual = resolved.program.sites[site], &expected = repaired.program.sites[site];
  const Family& family = actual.getFamily();
  if (!family.usesDescriptors) return std::nullopt;
  const FindingKind kind = getFindingKind(param);
  const LtAttribute* attribute = getLtSources(family)[family.getParamIndex(param)].getAttribute();
  const Call& call = repaired.program.findFirstStep(site)->getCall();
  const Span span = actual.argumentSpans[family.getParamIndex(param)];
  const std::string prefix = resolved.program.sites.size() > 1 ? fmt::format("On line {}, ", actual.line) : "";
  const std::string state = span.begin == span.end ? "is not set" : "is " + actual[param];
  const std::span<const LtLayout> layouts = getLtLayouts(family);
  if (const auto layout = std::ranges::find(layouts, param, &LtLayout::order); layout != layouts.end())
    return Finding{kind,
                   fmt::format("{}{} {} in the layout of {}, but {} needs {}.", prefix, attribute->name, state,
                               getName(layout->pointer), expected[layout->pointer], expected[param]),
                   {{site, param}},
                   call[layout->pointer].pointer.buffer};
  if (kind != FindingKind::epilogue && kind != FindingKind::scale && param != Param::pointerMode) return std::nullopt;
  const int buffer = call[param].pointer.buffer;
  if (buffer >= 0 && buffer == resolved.program.findFirstStep(site)->getCall()[param].pointer.buffer)
    return std::nullopt;  // Only its offset is incorrect.
  return Finding{
      kind,
      fmt::format("{}{} {}, but {} needs {}.", prefix, attribute->name, state, trimWhitespace(resolved.source.mean),
                  expected[param] == "NULL" ? "none" : expected[param]),
      {{site, param}},
      buffer};
}

}  // namespace blascope
