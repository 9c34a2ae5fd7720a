#include "engine/analysis/benchmark/layout_note.h"

#include <algorithm>

#include "engine/analysis/benchmark/measure.h"
#include "engine/core/base/text.h"
#include "engine/model/blas/arithmetic.h"

namespace blascope {

std::optional<Call> findFasterLayout(const Call& call) {
  constexpr Index minElementCount = 1 << 20, maxLoadBytes = 16, cacheLineBytes = 128;
  std::vector<ArrayParameter> arrays = getRoutineSemantics(call).arrays;
  std::erase_if(arrays, [](const ArrayParameter& array) { return !array.isUsed; });
  if (std::ranges::any_of(arrays, &ArrayParameter::isPointerArray)) return std::nullopt;
  const auto isLarge = [&](const ArrayParameter& array) {
    return makeView(array, call, 0).shape.getElementCount() >= minElementCount;
  };
  const auto isScalarInMemory = [&](const ArrayParameter& array) {
    return getParamKind(array.pointer) == ParamKind::scalar && !call[array.pointer].literal;
  };
  // Constant data cannot replace a scalar, whose value determines what is read.
  if (std::ranges::none_of(arrays, isLarge) || std::ranges::any_of(arrays, isScalarInMemory)) return std::nullopt;

  const bool usesTensorCores = !getArithmetic(call).reducedPrecision.empty();
  Call optimizedCall = call;
  for (const ArrayParameter& array : arrays) {
    if (array.form == ArrayParameter::Form::vector && isLarge(array) && std::abs(call.getInteger(array.stride)) > 1)
      optimizedCall[array.stride].integer = 1;
    if (array.form != ArrayParameter::Form::matrix || array.stride == Param::none || array.rowBlock > 1 ||
        !usesTensorCores)
      continue;
    const Index elementBytes = getElementSize(array.type);
    if (call[array.pointer].pointer.offset % maxLoadBytes != 0) optimizedCall[array.pointer].pointer.offset = 0;
    if (call[array.stride].integer * elementBytes % maxLoadBytes == 0) continue;
    const auto [inner, outer] =
        array.order == Order::row ? std::pair(array.cols, array.rows) : std::pair(array.rows, array.cols);
    optimizedCall[array.stride].integer = roundUp(call.getInteger(inner), cacheLineBytes / elementBytes);
    if (call.getInteger(array.batchStride, 0) != 0)
      optimizedCall[array.batchStride].integer = optimizedCall[array.stride].integer * call.getInteger(outer);
  }
  return optimizedCall == call ? std::nullopt : std::optional(optimizedCall);
}

std::optional<Finding> findLayoutWarning(const CheckResult& outcome, Device& device, const TaskContext& task) {
  constexpr double samplingMs = 10, minSpeedup = 1.25;
  const Program& program = outcome.resolved->program;
  if (!outcome.device.capabilities.measuresTime || !outcome.hasRun || outcome.verdict != Verdict::match ||
      program.countCalls() != 1)
    return std::nullopt;
  const Call& call = *program.findLastCall();
  const std::optional<Call> optimizedCall = findFasterLayout(call);
  if (!optimizedCall) return std::nullopt;

  task.beginStage("Timing a better layout");
  double originalMs = 0;
  double optimizedMs = 0;
  try {
    originalMs = timeWithoutData(call, device, samplingMs, task);
    optimizedMs = timeWithoutData(*optimizedCall, device, samplingMs, task);
  } catch (const DeviceError&) {
    return std::nullopt;  // The padded layout does not fit in GPU memory; the verdict does not depend on the note.
  }
  if (optimizedMs <= 0 || originalMs < minSpeedup * optimizedMs) return std::nullopt;

  Finding finding{FindingKind::performance};
  std::vector<std::string> suggestions;
  for (const Param param : call.getFamily().params) {
    if (call[param] == (*optimizedCall)[param]) continue;
    finding.arguments.push_back({0, param});  // The only call site.
    suggestions.push_back(
        isPointer(getParamKind(param))
            ? fmt::format("{} starting on a multiple of 16 bytes",
                          outcome.resolved->names.at(call[param].pointer.buffer))
            : fmt::format("{} = {} (now {})", getName(param), (*optimizedCall)[param].integer, call[param].integer));
  }
  finding.message =
      fmt::format("This layout makes the call {:.1f}× slower: it takes {} on this GPU, and {} when stored with {}. {}",
                  originalMs / optimizedMs, formatTime(originalMs), formatTime(optimizedMs), formatList(suggestions),
                  getArithmetic(call).reducedPrecision.empty()
                      ? "The GPU fetches the gaps between a vector's elements too."
                      : "The fastest tensor-core kernels need each column to start on a multiple of 16 bytes.");
  return finding;
}

}  // namespace blascope
