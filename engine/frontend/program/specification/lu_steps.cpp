#include "engine/frontend/program/specification/lu_steps.h"

#include <algorithm>

#include "engine/frontend/program/runtime/site_table.h"
#include "engine/frontend/program/specification/specification_check.h"

namespace blascope::program {
namespace {

struct SolverStep {
  Index index;
  Call call;
};

/// The first call of the slice that satisfies `predicate`.
std::optional<SolverStep> findSolverStep(const RecordedRun& recorded, const Slice& slice,
                                         const std::function<bool(const Call&)>& predicate) {
  for (const Index index : slice.steps)
    if (auto call = recorded.makeCall(recorded.steps[index]); call && predicate(*call))
      return SolverStep{index, *std::move(call)};
  return std::nullopt;
}

bool writesPivots(const Call& call) {
  return call.getFamily().hasParam(Param::P) && getRoutineSemantics(call).getOutput().pointer == Param::A;
}

bool readsFactors(const Call& call) { return call.getFamily().hasParam(Param::P) && !writesPivots(call); }

std::optional<capture::RunFinding> findMissingPivots(const RecordedRun& recorded, const Slice& slice) {
  const auto factorization = findSolverStep(recorded, slice, writesPivots);
  const auto use = findSolverStep(
      recorded, slice, [](const Call& call) { return readsFactors(call) && call[Param::P].pointer.buffer < 0; });
  if (!factorization || !use || use->index < factorization->index || factorization->call[Param::P].pointer.buffer < 0)
    return std::nullopt;
  const capture::RunStep &source = recorded.steps[factorization->index], &step = recorded.steps[use->index];
  const std::string& pivots = recorded.run.buffers[factorization->call[Param::P].pointer.buffer].name;
  capture::RunFinding finding = makeSliceFinding(
      recorded, {.steps = {use->index}}, "routine",
      fmt::format("{} is given NULL pivots, so it takes the factors as unpivoted. But {} on {} pivots, and stores its "
                  "row exchanges in {}: pass that here too.",
                  step.name, source.name, formatSite(recorded.run, source.site, step.site), pivots));
  if (source.site >= 0 && recorded.run.sites[source.site].file == finding.file)
    finding.lines.push_back(recorded.run.sites[source.site].line);
  return finding;
}

std::optional<capture::RunFinding> findMissingFactorization(const RecordedRun& recorded, const Slice& slice) {
  const auto use = findSolverStep(recorded, slice, readsFactors);
  if (!use || use->index != slice.steps[0]) return std::nullopt;
  return makeSliceFinding(
      recorded, {.steps = {use->index}}, "routine",
      fmt::format("{} takes LU factors, but no step has factorized its matrices: call getrfBatched first.",
                  recorded.steps[use->index].name));
}

/// If getrs solves with the transpose and the formula does not, or the reverse.
std::optional<capture::RunFinding> findTransposedSolve(const RecordedRun& recorded, const Slice& slice,
                                                       bool isTransposed) {
  const auto solve = findSolverStep(
      recorded, slice, [](const Call& call) { return readsFactors(call) && call.getFamily().hasParam(Param::trans); });
  if (!solve || (solve->call.getInteger(Param::trans) != cublas::opN) == isTransposed) return std::nullopt;
  return makeSliceFinding(
      recorded, {.steps = {solve->index}}, "transpose",
      fmt::format("trans is {}, but the reference needs {}. getrf factorizes the transpose of a row-major matrix, so "
                  "only such a matrix needs CUBLAS_OP_T in {}.",
                  getEnumeratorName(ParamKind::operation, solve->call.getInteger(Param::trans)),
                  isTransposed ? "CUBLAS_OP_T" : "CUBLAS_OP_N", recorded.steps[solve->index].name));
}

}  // namespace

std::vector<Specification> listSolverFormulas(const RecordedRun& recorded, const Slice& slice, Index output) {
  const auto first = findSolverStep(recorded, slice, [](const Call& call) {
    return call.getFamily().hasParam(Param::P) || call.getFamily().hasParam(Param::Ainv);
  });
  if (!first) return {};
  const Index n = first->call.getInteger(Param::n), batchCount = first->call.getInteger(Param::batchCount);
  if (n < 1 || batchCount < 1) return {};
  const Index columnCount = recorded.countElements(output) / batchCount / n;
  std::vector<Specification> specifications;
  for (const capture::BufferAccess& access : recorded.steps[first->index].accesses) {
    if (!access.isRead || access.buffer == output || recorded.getType(access.buffer) != first->call.routine->type ||
        recorded.countElements(access.buffer) / batchCount != n * n)
      continue;
    std::vector operands{makeOperand(recorded, output, {batchCount, n, columnCount}, Order::col),
                         makeOperand(recorded, access.buffer, {batchCount, n, n}, Order::col)};
    if (operands[0].operand.name == operands[1].operand.name) operands[0].operand.name += '_';
    for (const std::string_view pattern : {"{0} = inv({1})", "{0} = {1} \\ {0}", "{0} = {1}^T \\ {0}"})
      specifications.push_back(
          {.formula = fmt::format(fmt::runtime(pattern), operands[0].operand.name, operands[1].operand.name),
           .operands = operands,
           .cause = findTransposedSolve(recorded, slice, pattern.contains("^T"))});
  }
  return specifications;
}

std::optional<capture::RunFinding> findSolverMistake(const RecordedRun& recorded, const Slice& slice) {
  return findMissingPivots(recorded, slice).or_else([&] { return findMissingFactorization(recorded, slice); });
}

}  // namespace blascope::program
