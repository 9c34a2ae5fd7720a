#include "engine/frontend/program/specification/formula_search.h"

#include <random>
#include <ranges>

#include "engine/core/matrix/number.h"
#include "engine/frontend/program/specification/call_variants.h"
#include "engine/frontend/program/specification/layer_candidates.h"
#include "engine/frontend/program/specification/lu_steps.h"

namespace blascope::program {
namespace {

/// Candidates that use whole buffers, which are all that a kernel's arguments show.
class WholeBufferCandidates {
 public:
  WholeBufferCandidates(const RecordedRun& recorded, const Slice& slice, Index output)
      : recorded_(recorded), slice_(slice), output_(output), sizes_(listKnownSizes(recorded, slice)) {}

  std::vector<Specification> list() && {
    constexpr std::size_t maxInputCount = 4;
    std::vector<Index> inputs;
    for (const Index buffer : slice_.readBuffers)
      if (recorded_.run.buffers[buffer].space != capture::RunBuffer::Space::symbol &&
          !slice_.getInput(recorded_, buffer).empty() && (buffer == output_ || !slice_.writtenBuffers.contains(buffer)))
        inputs.push_back(buffer);
    // With more inputs, a formula of two of them describes only an intermediate result.
    const auto otherInputCount = std::ranges::count_if(inputs, [&](Index buffer) { return buffer != output_; });
    if (inputs.size() > maxInputCount || otherInputCount > 2) return {};
    collectScalars();
    for (const Index left : inputs) {
      if (otherInputCount <= 1) addUnary(left);
      for (const Index right : inputs)
        if (left != right && (otherInputCount < 2 || (left != output_ && right != output_)))
          addElementwise(left, right), addProducts(left, right);
    }
    return std::move(candidates_);
  }

 private:
  void collectScalars() {
    const capture::RunStep& last = recorded_.steps[slice_.steps.back()];
    std::vector<std::optional<Complex>> values;
    if (const auto call = recorded_.makeCall(last))
      for (const Argument& argument : call->arguments) values.push_back(argument.literal);
    else
      for (std::size_t i = 0; i < last.arguments.size(); ++i)
        if (!isIntegerArgument(last, i)) values.push_back(findNumber(last, i));
    for (const auto& value : values)
      if (value && isFinite(*value)) scalars_.push_back(fmt::format("({})*", formatNumber(*value)));
  }

  Index count(Index buffer) const { return recorded_.countElements(buffer); }

  void add(const std::string& pattern, std::vector<BoundOperand> operands) {
    candidates_.push_back(makeCandidate(pattern, std::move(operands)));
  }

  BoundOperand makeVector(Index buffer) const { return makeOperand(recorded_, buffer, {count(buffer)}, Order::row); }
  BoundOperand makeMatrix(Index buffer, Index rows, Index cols, Order order = Order::row) const {
    return cols == 1 ? makeVector(buffer) : makeOperand(recorded_, buffer, {rows, cols}, order);
  }

  void addUnary(Index input) {
    if (count(input) != count(output_)) return;
    for (const std::string& scalar : scalars_) add(scalar + "{1}", {makeVector(output_), makeVector(input)});
    for (const Index rows : sizes_)
      if (const Index cols = count(input) / rows;
          input != output_ && rows > 1 && cols > 1 && rows * cols == count(input))
        add("{1}^T", {makeMatrix(output_, cols, rows), makeMatrix(input, rows, cols)});
  }

  void addElementwise(Index left, Index right) {
    if (count(left) != count(output_) || count(right) != count(output_)) return;
    std::vector<std::string> patterns{"{1} - {2}"};
    if (left < right) patterns.insert(patterns.end(), {"{1} + {2}", "{1} .* {2}"});
    for (const std::string& scalar : scalars_) patterns.push_back(scalar + "{1} + {2}");
    for (const std::string& pattern : patterns)
      add(pattern, {makeVector(output_), makeVector(left), makeVector(right)});
  }

  /// The counts m·k, k·n and m·n determine the sizes.
  void addProducts(Index left, Index right) {
    const Index k = std::llround(std::sqrt(static_cast<double>(count(left)) * static_cast<double>(count(right)) /
                                           static_cast<double>(count(output_))));
    if (k == 0 || left == output_ || right == output_ || count(left) % k != 0 || count(right) % k != 0) return;
    const Index m = count(left) / k, n = count(right) / k;
    if (m * n != count(output_) || (m == 1 && n > 1)) return;
    std::vector<std::string> patterns{"{1}*{2}"};
    if (!scalars_.empty()) patterns.push_back(scalars_[0] + "{1}*{2}");
    if (scalars_.size() > 1 && slice_.readBuffers.contains(output_))
      patterns.push_back(fmt::format("{}{{1}}*{{2}} + {}{{0}}", scalars_[0], scalars_[1]));
    // Exchanging the operands and all orders gives the same result, so `left` is the earlier buffer of a matrix
    // product.
    if (left > right && n > 1 && m != n) return;
    for (const std::string& pattern : patterns)
      for (const unsigned orders : {0U, 7U, 4U, 2U, 1U, 3U, 5U, 6U}) {
        const auto getOrder = [&](unsigned bit) { return (orders >> bit & 1U) != 0 ? Order::col : Order::row; };
        add(pattern, {makeMatrix(output_, m, n, getOrder(0)), makeOperand(recorded_, left, {m, k}, getOrder(1)),
                      makeMatrix(right, k, n, getOrder(2))});
      }
  }

  const RecordedRun& recorded_;
  const Slice& slice_;
  Index output_;
  std::set<Index> sizes_;
  std::vector<std::string> scalars_;  ///< Each as a factor: "(0.5)*".
  std::vector<Specification> candidates_;
};

/// The first elements of the output's buffer, where the inputs are random.
std::vector<Complex> computeOnRandomInputs(const RecordedRun& recorded, BoundFormula formula,
                                           const Assignment& assignment,
                                           std::map<Index, ConstHostBufferPtr>& randomInputs, const TaskContext& task) {
  formula.loadInputs([&](Index buffer) {
    ConstHostBufferPtr& input = randomInputs[buffer];
    if (input) return input;
    const auto bytes = HostBuffer::allocate(recorded.run.buffers[buffer].size);
    std::minstd_rand generator(buffer + 1);
    const ElementType type = recorded.getType(buffer);
    const auto draw = [&] { return static_cast<double>(generator() % 64) - 32; };
    for (Index index = 0; index < recorded.countElements(buffer); ++index)
      storeElement(type, {draw(), draw()}, bytes->data() + index * getElementSize(type));
    return input = bytes;
  });
  // Candidates differ in their layouts, so elements are chosen by their addresses.
  constexpr Index sampleCount = 16;
  const View& view = formula.getResolved().operands[assignment.target].view;
  const Expression expression(assignment.value, formula.inputs, task);
  const Shape& shape = view.shape;
  std::vector<Complex> values;
  for (Index sample = 0; sample < sampleCount; ++sample) {
    const Index index = (sample * 2'654'435'761 + shape.getElementCount() - 1) % shape.getElementCount();
    const Index inner = view.isRowMajorLike() ? shape.cols : shape.rows, outer = shape.rows * shape.cols / inner;
    const Index minor = index % inner, major = index / inner % outer, batchIndex = index / inner / outer;
    values.push_back(expression.evaluateElement(
        view.isRowMajorLike() ? ElementIndex{batchIndex, major, minor} : ElementIndex{batchIndex, minor, major}, task));
  }
  return values;
}

/// Keeps the candidate that agrees best with a reference. The tolerance of narrow types lets several agree.
class CandidateMatcher {
 public:
  CandidateMatcher(const RecordedRun& recorded, const Slice& slice, Index output, ConstHostBufferPtr reference,
                   ElementType referenceType, const TaskContext& task)
      : recorded_(recorded),
        slice_(slice),
        output_(output),
        reference_(std::move(reference)),
        referenceType_(referenceType),
        task_(task) {
    // Zeros in the output are no data: whether a formula adds them is not open.
    if (const auto initial = recorded.loadBytes(slice.getInput(recorded, output), recorded.run.buffers[output].size);
        initial && std::ranges::all_of(initial->getBytes(), [](std::byte value) { return value == std::byte{0}; }))
      randomInputs_[output] = initial;
  }

  /// These lose ties with the candidates of earlier calls.
  std::optional<RecoveredFormula> findBest(const std::vector<Specification>& candidates) {
    const bool hasEarlierMatch = best_.has_value();
    constexpr std::size_t maxMatchCount = 8;
    for (const Specification& candidate : candidates) try {
        task_.throwIfStopped();
        addCandidate(candidate, hasEarlierMatch || candidate.losesTies);
        if (matchedValues_.size() >= maxMatchCount || (best_ && best_->isAmbiguous && bestError_ <= negligibleError))
          break;
      } catch (const InputError&) {  // Its shapes do not fit.
        continue;
      }
    return best_;
  }

 private:
  static constexpr double negligibleError = 1e-4;

  void addCandidate(const Specification& candidate, bool losesTies) {
    if (best_ && losesTies && bestError_ <= negligibleError) return;
    const BoundFormula formula(recorded_, slice_, candidate);
    const std::vector<Assignment>& assignments = formula.getResolved().specification;
    const auto assignment = std::ranges::find(
        assignments, output_, [&](const Assignment& other) { return candidate.operands[other.target].buffer; });
    if (assignment == assignments.end() || !formula.isComputable()) return;
    const Matrix expected = formula.viewResult(*assignment, reference_, referenceType_);
    // An empty output would agree with any reference.
    if (expected.getShape().empty() || !formula.agreesAtSamples(*assignment, expected, task_)) return;
    std::vector<Complex> values = computeOnRandomInputs(recorded_, formula, *assignment, randomInputs_, task_);
    // On the random inputs, whose sums are large, GELU equals ReLU.
    if (!losesTies &&
        std::ranges::any_of(matchedValues_, [&](const auto& other) { return areClose(values, other, 1e-6); }))
      return;
    const Comparison comparison = formula.compareResult(*assignment, expected, true, task_);
    if (!comparison.isMatch) return;
    if (!losesTies) matchedValues_.push_back(std::move(values));
    const double error = std::max(comparison.relativeError, negligibleError);
    if (!best_ || 2 * error < bestError_)
      best_ = {candidate}, bestError_ = error;
    else if (error <= 2 * bestError_ && !losesTies)
      best_->isAmbiguous = true;
  }

  const RecordedRun& recorded_;
  const Slice& slice_;
  Index output_;
  ConstHostBufferPtr reference_;
  ElementType referenceType_;
  const TaskContext& task_;
  std::map<Index, ConstHostBufferPtr> randomInputs_;
  std::vector<std::vector<Complex>> matchedValues_;  ///< Of each candidate that agrees, on the random inputs.
  std::optional<RecoveredFormula> best_;
  double bestError_ = 0;
};

}  // namespace

Specification makeCandidate(const std::string& pattern, std::vector<BoundOperand> operands) {
  std::array<std::string, 4> names;
  Specification candidate;
  for (const auto& [index, bound] : std::views::enumerate(operands)) {
    const auto same = std::ranges::find(candidate.operands, bound.buffer, &BoundOperand::buffer);
    if (same == candidate.operands.end() && std::ranges::contains(names, bound.operand.name))
      bound.operand.name += std::to_string(index);
    names[index] = same != candidate.operands.end() ? same->operand.name : bound.operand.name;
    if (same == candidate.operands.end()) candidate.operands.push_back(bound);
  }
  candidate.formula = fmt::format(fmt::runtime("{0} = " + pattern), names[0], names[1], names[2], names[3]);
  return candidate;
}

std::set<Index> listKnownSizes(const RecordedRun& recorded, const Slice& slice) {
  constexpr std::size_t maxStepCount = 16;
  std::set<Index> sizes;
  for (const Index index : slice.steps | std::views::take(maxStepCount)) {
    const capture::RunStep& step = recorded.steps[index];
    for (std::size_t i = 0; i < step.arguments.size(); ++i)
      if (isIntegerArgument(step, i) && step.arguments[i].value > 0) sizes.insert(step.arguments[i].value);
    for (std::size_t axis = 0; axis < 2 && !step.launchConfiguration.empty(); ++axis)
      sizes.insert(std::max<Index>(1, step.launchConfiguration[axis] * step.launchConfiguration[axis + 3]));
  }
  return sizes;
}

std::optional<RecoveredFormula> recoverFormula(const RecordedRun& recorded, const Slice& slice, Index output,
                                               const ConstHostBufferPtr& reference, ElementType referenceType,
                                               const TaskContext& task) {
  if (slice.steps.empty()) return std::nullopt;
  std::vector<Specification> candidates = listCallVariants(recorded, slice);
  candidates.append_range(listSolverFormulas(recorded, slice, output));
  candidates.append_range(WholeBufferCandidates(recorded, slice, output).list());
  CandidateMatcher matcher(recorded, slice, output, reference, referenceType, task);
  if (auto recovered = matcher.findBest(candidates)) return recovered;
  std::optional<RecoveredFormula> recovered;
  for (const std::vector<Specification>& group : listLayerCandidates(recorded, slice, output))
    recovered = matcher.findBest(group);
  // A reference's form of GELU is no requirement on the code: programs accept the difference.
  if (const std::size_t position = recovered ? recovered->specification.formula.find("gelu_erf(") : std::string::npos;
      position != std::string::npos)
    recovered->specification.formula.replace(position, std::string_view("gelu_erf").size(), "gelu");
  return recovered;
}

}  // namespace blascope::program
