#include "engine/analysis/diagnose/kernel_layout_hypotheses.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/check/tolerance.h"
#include "engine/analysis/diagnose/message_format.h"
#include "engine/analysis/diagnose/result_patterns.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix/tiling.h"

namespace blascope {
namespace {

/// By operand: the view that the kernel may be using instead of the stored one.
using ViewOverrides = std::map<int, View>;

View applyLayout(View view, bool isRowMajor, Index ld) {
  view.rowStride = isRowMajor ? ld : 1;
  view.colStride = isRowMajor ? 1 : ld;
  return view;
}

View makeContiguousView(const View& view, bool isRowMajor) {
  View contiguous = applyLayout(view, isRowMajor, isRowMajor ? view.shape.cols : view.shape.rows);
  contiguous.batchStride = view.shape.batch > 1 ? view.shape.rows * view.shape.cols : view.batchStride;
  return contiguous;
}

class KernelLayoutSearch {
 public:
  KernelLayoutSearch(const CheckResult& outcome, std::size_t index, const TaskContext& task)
      : outcome_(outcome),
        resolved_(*outcome.resolved),
        output_(outcome.outputs[index]),
        formula_(getSpecificationToCompute(resolved_)[index].value),
        task_(task) {
    constexpr Index sampleExtent = 24;
    const Shape& shape = output_.reference.getShape();
    for (Index batchIndex = 0; batchIndex < std::min<Index>(shape.batch, 2); ++batchIndex)
      sampleRects_.push_back(
          {batchIndex, 0, 0, std::min(shape.rows, sampleExtent), std::min(shape.cols, sampleExtent)});
    for (int i = 0; i < std::ssize(resolved_.operands); ++i)
      if (const ResolvedOperand& operand = resolved_.operands[i]; operand.rank > 0 &&
                                                                  operand.view.packing == Packing::none &&
                                                                  (containsSymbol(formula_, i) || i == output_.operand))
        candidateOperands_.push_back(i);
  }

  std::vector<Finding> run() const {
    constexpr Index maxSampledTermCount = 2'000'000;
    const Index candidateCount = maxSampledTermCount / (1 + countSummedTerms(formula_, resolved_.getShapes()));
    for (const ViewOverrides& views : listCandidates() | std::views::take(std::max<Index>(1, candidateCount))) {
      if (!reproducesResult(views)) continue;
      std::vector<Finding> findings;
      for (const auto& [operand, view] : views) findings.push_back(makeLayoutFinding(operand, view));
      return findings;
    }
    return {};
  }

 private:
  /// Single operands first, and then combinations of operands treated as contiguous, in either order.
  std::vector<ViewOverrides> listCandidates() const {
    constexpr std::size_t maxCombinationCount = 256;
    std::vector<ViewOverrides> combinations{{}};
    for (const int operand : candidateOperands_) {
      const View& view = resolved_.operands[operand].view;
      const bool isMatrix = resolved_.operands[operand].rank > 1;
      for (std::size_t i = 0, previousCount = combinations.size();
           i < previousCount && combinations.size() < maxCombinationCount; ++i)
        for (const bool isRowMajor : {view.isRowMajorLike(), !view.isRowMajorLike()}) {
          const View contiguous = makeContiguousView(view, isRowMajor && isMatrix);
          if (contiguous.rowStride == view.rowStride &&
              (!isMatrix || (contiguous.colStride == view.colStride && contiguous.batchStride == view.batchStride)))
            continue;
          combinations.push_back(combinations[i]);
          combinations.back()[operand] = contiguous;
        }
    }
    for (const int operand : candidateOperands_)
      for (const bool isTransposed : {false, true})
        for (const Index stride : listExtentsAndStrides(resolved_)) {
          View view = resolved_.operands[operand].view;
          if (resolved_.operands[operand].rank > 1)
            combinations.push_back({{operand, applyLayout(view, view.isRowMajorLike() != isTransposed, stride)}});
          view.batchStride = isTransposed ? 0 : stride;
          if (view.shape.batch > 1) combinations.push_back({{operand, view}});
        }
    combinations.erase(combinations.begin());
    std::ranges::stable_sort(combinations,
                             [](const ViewOverrides& a, const ViewOverrides& b) { return a.size() < b.size(); });
    return combinations;
  }

  /// True if the kernel read exactly the bytes of `view`, and not all stored elements. Reading padding turns every
  /// mismatch into NaN, which leaves only this evidence.
  bool readsOnly(int operand, const View& view) const {
    const ResolvedOperand& storage = resolved_.operands[operand];
    const ByteSet& read = outcome_.kernel->operandAccesses[operand].read;
    const ByteSet::Coverage coverage = read.computeCoverage(view);
    return !read.empty() && coverage.outsideBytes == 0 &&
           coverage.insideBytes == read.countBytes({0, storage.allocBytes}) &&
           read.computeCoverage(storage.view).outsideBytes > 0;
  }

  /// True if `views` reproduce every comparable element, including at least one mismatch.
  bool reproducesResult(const ViewOverrides& views) const {
    std::vector<Matrix> inputs = outcome_.inputs;
    Matrix result = output_.result;
    for (const auto& [operand, view] : views) {
      inputs[operand] = {outcome_.initialBuffers[operand], view};
      if (operand == output_.operand) result.view = view;
    }
    const Expression expression(formula_, inputs, task_);
    const KernelOperandAccess& use = outcome_.kernel->operandAccesses[output_.operand];
    const ByteSet& written = outcome_.trace->buffers[output_.operand].written;
    const double relativeTolerance = std::max(1e-4, 8 * getTraits(result.view.type).roundoff);
    const bool isConfirmedByReads =
        std::ranges::any_of(views, [&](const auto& entry) { return readsOnly(entry.first, entry.second); });
    Index explainedCount = 0;
    for (const Rect& rect : sampleRects_) {
      const std::vector<Complex> values = dispatchTileType(expression.isComplex(), [&]<class T>(T) {
        std::vector<T> tile(rect.getElementCount());
        expression.evaluateTile(rect, tile.data(), task_);
        return std::vector<Complex>(tile.begin(), tile.end());
      });
      for (Index i = 0; i < rect.getElementCount(); ++i) {
        const ElementIndex element{rect.batchIndex, i % rect.rows, i / rect.rows};
        const Index address = result.view.getAddress(element);
        const Complex predicted = values[i];
        const Complex actual = result.at(element);
        const bool isOutOfBounds = address >= resolved_.operands[output_.operand].allocBytes;
        if (isOutOfBounds || use.raced.contains(address) ||
            (!written.contains(address) && !views.contains(output_.operand)))
          continue;
        if (!isFinite(predicted) && !isFinite(actual)) {
          explainedCount += isConfirmedByReads ? 1 : 0;
          continue;
        }
        const double tolerance = relativeTolerance * std::max(std::abs(predicted), output_.range.rootMeanSquare);
        if (!(std::abs(actual - predicted) <= tolerance)) return false;
        const bool isMatch = std::abs(output_.result.at(element) - output_.reference.at(element)) <= tolerance;
        const bool isRaced = use.raced.contains(output_.result.view.getAddress(element));
        explainedCount += isMatch || isRaced ? 0 : 1;
      }
    }
    return explainedCount > 0;
  }

  Finding makeLayoutFinding(int index, const View& actualView) const {
    const ResolvedOperand& operand = resolved_.operands[index];
    const View& view = operand.view;
    const KernelOperandAccess& use = outcome_.kernel->operandAccesses[index];
    const int line = index == output_.operand ? use.writeLine : use.readLine;
    const auto makeAccessFinding = [&](FindingKind kind, const std::string& manner) {
      const std::string message =
          fmt::format("{} kernel {} {} as {}.", line > 0 ? fmt::format("On line {}, the", line) : "The",
                      index == output_.operand ? "writes" : "reads", operand.name, manner);
      return Finding{kind, message, {}, index, {}, {line}};
    };
    const auto makeStrideFinding = [&](FindingKind kind, std::string_view noun, Index View::* stride) {
      return makeAccessFinding(kind,
                               fmt::format("if its {} were {} apart, but they are {} apart", noun,
                                           formatCount(actualView.*stride, "element"), formatInteger(view.*stride)));
    };
    if (operand.rank == 1) return makeStrideFinding(FindingKind::stride, "elements", &View::rowStride);
    if (actualView.rowStride == view.rowStride && actualView.colStride == view.colStride)
      return makeStrideFinding(FindingKind::stride, "batch entries", &View::batchStride);
    const bool isRowMajor = view.isRowMajorLike();
    if (isRowMajor && actualView.colStride == 1)
      return makeStrideFinding(FindingKind::leadingDimension, "rows", &View::rowStride);
    if (!isRowMajor && actualView.rowStride == 1)
      return makeStrideFinding(FindingKind::leadingDimension, "columns", &View::colStride);
    return makeAccessFinding(FindingKind::order, fmt::format("{}, but it is stored {}: its two indices are exchanged",
                                                             formatOrder(!isRowMajor), formatOrder(isRowMajor)));
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
  const Comparison& output_;
  const Formula formula_;
  const TaskContext& task_;
  std::vector<Rect> sampleRects_;
  std::vector<int> candidateOperands_;
};

const Comparison* findFirstMismatch(const CheckResult& outcome) {
  for (const Comparison& output : outcome.outputs)
    if (outcome.status == Status::success && output.isAssigned && output.mismatchCount > 0) return &output;
  return nullptr;
}

}  // namespace

std::vector<Index> listExtentsAndStrides(const ResolvedCase& resolved) {
  std::set<Index> values;
  for (const ResolvedOperand& operand : resolved.operands) {
    const View& view = operand.view;
    if (!operand.isReadBySpecification && !operand.isAssigned) continue;
    values.insert({view.shape.rows, view.shape.cols, view.shape.batch, view.shape.rows * view.shape.cols,
                   view.shape.getElementCount(), view.rowStride, view.colStride, view.batchStride});
  }
  return {values.upper_bound(1), values.end()};
}

std::vector<Finding> findKernelLayoutErrors(const CheckResult& outcome, const TaskContext& task) {
  const Comparison* output = findFirstMismatch(outcome);
  if (output == nullptr) return {};
  std::vector<Finding> findings = KernelLayoutSearch(outcome, output - outcome.outputs.data(), task).run();
  if (!findings.empty()) return findings;
  // No invalid access causes a factor, so one is a fault of its own. Any other pattern may be a hazard's effect.
  findings = findKernelResultPattern(outcome, task);
  std::erase_if(findings, [](const Finding& finding) { return finding.kind != FindingKind::scalar; });
  return findings;
}

std::vector<Finding> findKernelResultPattern(const CheckResult& outcome, const TaskContext& task) {
  const Comparison* output = findFirstMismatch(outcome);
  if (output == nullptr) return {};
  const ByteSet& raced = outcome.kernel->operandAccesses[output->operand].raced;
  const ByteSet& written = outcome.trace->buffers[output->operand].written;
  ResultPatternOptions options;
  if (output->unwrittenCount > 0 || !raced.empty())
    options.isIgnored = [&](const ElementIndex& element) {
      const Index address = output->result.view.getAddress(element);
      return raced.contains(address) || !written.contains(address);
    };
  const std::optional<Finding> finding = findResultPattern(outcome, *output, options, task);
  return finding ? std::vector{*finding} : std::vector<Finding>();
}

}  // namespace blascope
