#include "engine/analysis/check/previewer.h"

#include <algorithm>
#include <condition_variable>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/check/tolerance.h"
#include "engine/core/base/error.h"
#include "engine/core/base/transform.h"
#include "engine/math/reference/leaf_product.h"

namespace blascope {
namespace {

/// The expected formula, with the values of its scalar operands.
Assignment makePreviewAssignment(const ResolvedCase& resolved) {
  Assignment assignment = getSpecificationToCompute(resolved).front();
  assignment.value = replaceLeaves(assignment.value, [&](const Formula& leaf) {
    const auto value = leaf.isNumber() ? std::nullopt : resolved.operands[leaf.symbol].getScalarValue();
    return value ? Formula::fromNumber(*value) : leaf;
  });
  return assignment;
}

/// Operand i is buffer i.
std::vector<BufferView> listOperandViews(const ResolvedCase& resolved) {
  std::vector<BufferView> views;
  for (const ResolvedOperand& operand : resolved.operands)
    views.push_back({static_cast<int>(views.size()), operand.view});
  return views;
}

double countOperandElements(const ResolvedCase& resolved) {
  double elementCount = 0;
  for (const Shape& shape : resolved.getShapes()) elementCount += static_cast<double>(shape.getElementCount());
  return elementCount;
}

SampledFormula makeArrayFormula(const BufferView& array, Index batchIndex) {
  return makeSampledFormula(Formula::fromSymbol(0), std::array{array}, batchIndex).value();
}

/// What the code stores in `output`, over the initial buffers. Empty unless it is one call that writes
/// exactly the output's elements.
std::optional<SampledFormula> makeCallFormula(const AccessAnalysis& trace, const BufferView& output, Index batchIndex) {
  if (trace.effects.size() != 1 || trace.effects[0].size() != 1 || trace.effects[0][0].formula.size() != 1)
    return std::nullopt;
  const auto& [accesses, assignments] = trace.effects[0][0];
  const Access& target = accesses[assignments[0].target];
  const bool isTransposed = !areViewsEquivalent(target.view, output.view);
  if (target.buffer != output.buffer || (isTransposed && !areViewsEquivalent(target.view.getTransposed(), output.view)))
    return std::nullopt;
  std::vector<BufferView> symbols;
  for (const Access& access : accesses) symbols.push_back({access.buffer, access.view});
  const Formula formula = replaceLeaves(assignments[0].value, [&](const Formula& leaf) {
    return leaf.isNumber() || !accesses[leaf.symbol].literal ? leaf
                                                             : Formula::fromNumber(*accesses[leaf.symbol].literal);
  });
  return makeSampledFormula(formula, symbols, batchIndex).transform([&](const SampledFormula& sampled) {
    return isTransposed ? sampled.getTransposed() : sampled;
  });
}

}  // namespace

bool Previewer::isApplicable(const CheckResult& outcome, const CheckOptions& options) {
  constexpr double minElementCount = 1 << 20, minWorkload = 1 << 27;
  const ResolvedCase& resolved = *outcome.resolved;
  if (!options.getVisibleRegion || !options.onProvisionalResult || resolved.statements.size() != 1 ||
      outcome.trace->status != Status::success || outcome.trace->exceedsGuardLimit || outcome.comparesObserved)
    return false;
  if (countOperandElements(resolved) < minElementCount && estimateWorkload(resolved) < minWorkload) return false;
  const Assignment assignment = makePreviewAssignment(resolved);
  const View& output = resolved.operands[assignment.target].view;
  return !output.shape.empty() && BufferView{.view = output}.isDense() &&
         makeSampledFormula(assignment.value, listOperandViews(resolved), 0);
}

Previewer::Previewer(CheckResult outcome, const CheckOptions& options, ElementStatus nanStatus)
    : outcome_(std::move(outcome)),
      options_(options),
      nanStatus_(nanStatus),
      assignment_(makePreviewAssignment(*outcome_.resolved)),
      outputView_(outcome_.resolved->operands[assignment_.target].view),
      evaluator_([this] { return getVisibleRect(); }),
      tolerance_(computeRoundingTolerances(*outcome_.resolved, *outcome_.trace, outcome_.device)[assignment_.target]) {
  outcome_.isProvisional = true;
  const ConstHostBufferPtr noValues = HostBuffer::allocate(0);
  outcome_.outputs = {
      {.operand = assignment_.target, .reference = {noValues, outputView_}, .result = {noValues, outputView_}}};
}

Previewer::~Previewer() { threadTask_.supersede(); }

Rect Previewer::getVisibleRect() const {
  const auto [shape, rect] = options_.getVisibleRegion();
  const bool isUsable = shape == outputView_.shape && rect.getElementCount() > 0;
  return isUsable ? rect : Rect{0, 0, 0, outputView_.shape.rows, outputView_.shape.cols};
}

void Previewer::sampleOnDevice(Device& device, RunRequest request,
                               const std::function<ConstHostBufferPtr(int)>& getInitialBuffer,
                               const TaskContext& task) {
  const ResolvedCase& resolved = *outcome_.resolved;
  const auto isReadable = [&](int index) {
    const ResolvedOperand& operand = resolved.operands[index];
    return operand.memory == MemorySpace::device && isFullyUploaded(operand) &&
           isDeviceReadable(operand.view, operand.allocBytes);
  };
  if (!outcome_.device.capabilities.computesPreviews || resolved.program.hasLaunches() ||
      !isReadable(assignment_.target) || anyNode(assignment_.value, [&](const Formula& node) {
        return node.isNumber() ? node.value.imag() != 0 : node.symbol >= 0 && !isReadable(node.symbol);
      }))
    return;

  auto preview = std::make_shared<PreviewRequest>();
  std::vector<BufferView> symbols = listOperandViews(resolved);
  const BufferView output = symbols[assignment_.target];
  for (int i = 0; i < std::ssize(symbols); ++i) {
    const auto spec = makeFillSpec(resolved, i, outcome_.uninitializedFill);
    const bool isGenerated = spec && request.buffers[i].memory == MemorySpace::device && isDeviceGenerable(*spec);
    request.buffers[i].readBack = false;
    request.buffers[i].bytes = isGenerated ? nullptr : getInitialBuffer(i);
    // The formula reads values from before the calls, so it gets its own copy of a buffer that they write.
    if (containsSymbol(assignment_.value, i) && !outcome_.trace->buffers[i].written.empty()) {
      symbols[i].buffer = static_cast<int>(request.buffers.size());
      request.buffers.push_back(Buffer(request.buffers[i]));
    }
    if (isGenerated) preview->fills.insert({{i, *spec}, {symbols[i].buffer, *spec}});
  }
  const Rect rect = getVisibleRect();
  const SampledFormula expected = makeSampledFormula(assignment_.value, symbols, rect.batchIndex).value();
  preview->samples = {expected, makeArrayFormula(output, rect.batchIndex), rect, expected};
  request.preview = preview;
  try {
    if (const RunResult result = device.run(request, task); result.previewSamples)
      publishSamples(preview->samples, result.previewSamples, tolerance_, task);
  } catch (const DeviceError&) {
    return;  // The check's own run reports any failure that matters.
  }
}

void Previewer::setInputs(const CheckResult& outcome) {
  outcome_.inputs = outcome.inputs;
  outcome_.initialBuffers = outcome.initialBuffers;
  if (outcome_.samples) publishOutcome();
}

void Previewer::followVisibleRegion(const TaskContext& task) {
  sampleOnHost(task);
  thread_ = std::jthread([this](const std::stop_token& stop) {
    constexpr std::chrono::milliseconds pollInterval(10);
    std::mutex waitMutex;
    std::unique_lock lock(waitMutex);
    try {
      while (!std::condition_variable_any().wait_for(lock, stop, pollInterval, [&] { return stop.stop_requested(); }))
        sampleOnHost(threadTask_);
    } catch (const std::exception&) {
      return;  // The check has ended, or memory is too short for more previews.
    }
  });
}

void Previewer::setResult(ConstHostBufferPtr bytes, const Tolerance& tolerance) {
  const std::lock_guard lock(mutex_);
  resultBytes_ = std::move(bytes);
  tolerance_ = tolerance;
}

void Previewer::sampleOnHost(const TaskContext& task) {
  std::unique_lock lock(mutex_);
  const ConstHostBufferPtr resultBytes = resultBytes_;
  const Tolerance tolerance = tolerance_;
  lock.unlock();

  std::vector<ConstHostBufferPtr> buffers = outcome_.initialBuffers;
  const auto addBuffer = [&](const Matrix& matrix) {
    if (!std::ranges::contains(buffers, matrix.bytes)) buffers.push_back(matrix.bytes);
    return BufferView{static_cast<int>(std::ranges::find(buffers, matrix.bytes) - buffers.begin()), matrix.view};
  };
  const Rect rect = getVisibleRect();
  SampleRequest request{
      .expected =
          makeSampledFormula(assignment_.value, transformToVector(outcome_.inputs, addBuffer), rect.batchIndex).value(),
      .region = rect,
      .isComplex = isComplex(outputView_.type)};
  if (resultBytes) {
    request.actual = makeArrayFormula(addBuffer({resultBytes, outputView_}), rect.batchIndex);
    // A formula with no checksums of its own gets them once its reference is complete in the region.
    const auto reference = request.expected.hasChecksums() ? std::nullopt : evaluator_.findPartialMatrix(rect);
    request.checksummed = reference ? makeArrayFormula(addBuffer(*reference), rect.batchIndex) : request.expected;
  } else {
    const auto call = makeCallFormula(*outcome_.trace, {assignment_.target, outputView_}, rect.batchIndex);
    if (outcome_.device.isGpu || !call) return;
    request.actual = *call;
    // Checksums read each operand several times, so they would only delay the model of a call with short sums.
    constexpr double minWorkloadPerElement = 16;
    const ResolvedCase& resolved = *outcome_.resolved;
    if (!outcome_.isProved && estimateWorkload(resolved) >= minWorkloadPerElement * countOperandElements(resolved))
      request.checksummed = request.expected;
  }
  const bool isPublished =
      outcome_.samples && outcome_.samples->region == rect && (hasUsedChecksums_ || !request.usesChecksums());
  // A sample takes up to four sums, so those of a small output would take about as long as all of it.
  constexpr Index minElementsPerSample = 8;
  const Shape grid = request.getSampleView().shape;
  if (isPublished || outputView_.shape.getElementCount() < minElementsPerSample * grid.rows * grid.cols) return;
  const auto bytes = HostBuffer::allocate(request.getSampleBytes());
  sampleFormulas(request, *makeHostArrayReader(std::move(buffers), task), bytes->getBytes(), task);
  publishSamples(request, bytes, tolerance, task);
}

void Previewer::publishSamples(const SampleRequest& request, ConstHostBufferPtr bytes, const Tolerance& tolerance,
                               const TaskContext& task) {
  Comparison comparison = compareSamples({std::move(bytes), request.getSampleView()}, outputView_.type,
                                         {.rounding = tolerance, .nanStatus = nanStatus_}, task);
  comparison.operand = assignment_.target;
  outcome_.samples = std::make_shared<const SampledComparison>(request.region, std::move(comparison));
  hasUsedChecksums_ = request.usesChecksums();
  publishOutcome();
}

void Previewer::publishOutcome() const { options_.onProvisionalResult(std::make_shared<const CheckResult>(outcome_)); }

}  // namespace blascope
