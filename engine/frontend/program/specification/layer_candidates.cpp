#include "engine/frontend/program/specification/layer_candidates.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/frontend/program/specification/formula_search.h"

namespace blascope::program {
namespace {

/// Each method returns candidates whose `formula` is a right-hand side over the operands {1}, {2} and {3}.
class LayerCandidates {
 public:
  LayerCandidates(const RecordedRun& recorded, const Slice& slice, Index output)
      : recorded_(recorded), output_(output), sizes_(listKnownSizes(recorded, slice)) {
    for (const Index buffer : slice.readBuffers)
      if (!slice.getInput(recorded, buffer).empty() && !slice.writtenBuffers.contains(buffer))
        inputs_.push_back(buffer);
    // An activation or a bias may be applied in place.
    if (inputs_.size() < 2 && slice.readBuffers.contains(output) && !slice.getInput(recorded, output).empty())
      inputs_.push_back(output);
  }

  std::vector<std::vector<Specification>> listGroups() {
    if (inputs_.empty() || inputs_.size() > 3) return {};
    std::vector<Specification> arguments, attention;
    std::ranges::sort(inputs_);
    do {
      arguments.append_range(inputs_.size() == 1 ? listCopies() : listProducts());
      if (inputs_.size() == 2) arguments.append_range(listBiasedInputs());
      if (inputs_.size() == 3) attention.append_range(listAttention());
    } while (std::ranges::next_permutation(inputs_).found);
    std::vector<std::vector<Specification>> groups;
    for (const std::string_view activation : {"", "relu", "gelu", "gelu_erf", "tanh", "sigmoid"})
      if (!activation.empty() || inputs_.size() > 1) groups.push_back(applyFunction(activation, arguments));
    groups.push_back(applyFunction("", attention));
    if (inputs_.size() > 1) return groups;
    groups.push_back(applyFunction("softmax", listMatrices(true)));
    for (const std::string_view reduction : {"rowsum", "rowmean", "rowmax"})
      groups.push_back(applyFunction(reduction, listMatrices(false)));
    return groups;
  }

 private:
  Index count(Index buffer) const { return recorded_.countElements(buffer); }
  BoundOperand makeVector(Index buffer) const { return makeOperand(recorded_, buffer, {count(buffer)}, Order::row); }
  BoundOperand makeMatrix(Index buffer, Index rows, Order order = Order::row) const {
    return makeOperand(recorded_, buffer, {rows, count(buffer) / rows}, order);
  }

  static std::vector<Specification> applyFunction(std::string_view function,
                                                  const std::vector<Specification>& arguments) {
    std::vector<Specification> candidates;
    for (const Specification& argument : arguments)
      candidates.push_back(makeCandidate(
          function.empty() ? argument.formula : fmt::format("{}({})", function, argument.formula), argument.operands));
    return candidates;
  }

  std::vector<Specification> listCopies() const {
    if (count(inputs_[0]) != count(output_)) return {};
    return {{"{1}", {makeVector(output_), makeVector(inputs_[0])}}};
  }

  /// The input as a matrix, for an output that has its shape if `keepsShape`, and otherwise one value for each row.
  std::vector<Specification> listMatrices(bool keepsShape) const {
    const Index input = inputs_[0], total = count(input);
    std::set<Index> rowCounts{keepsShape ? 1 : count(output_)};
    for (const Index size : sizes_)
      if (keepsShape && total % size == 0) rowCounts.insert({size, total / size});
    std::vector<Specification> candidates;
    for (const Index rows : rowCounts)
      for (const Order order : {Order::row, Order::col})
        if (rows < total && total % rows == 0 && (count(output_) == total) == keepsShape)
          candidates.push_back(
              {"{1}",
               {keepsShape ? makeMatrix(output_, rows, order) : makeVector(output_), makeMatrix(input, rows, order)}});
    return candidates;
  }

  std::vector<Specification> listBiasedInputs() const {
    const Index input = inputs_[0], bias = inputs_[1], total = count(output_);
    if (count(input) != total || total % count(bias) != 0) return {};
    if (count(bias) == total) return {{"{1} + {2}", {makeVector(output_), makeVector(input), makeVector(bias)}}};
    const Index rows = total / count(bias);
    return {{"{1} + {2}^T", {makeMatrix(output_, rows), makeMatrix(input, rows), makeVector(bias)}},
            {"{1} + {2}", {makeMatrix(output_, count(bias)), makeMatrix(input, count(bias)), makeVector(bias)}}};
  }

  /// A row-major output loses no generality, since the other order of the factors is tried too.
  std::vector<Specification> listProducts() const {
    const Index left = inputs_[0], right = inputs_[1];
    const Index k = std::llround(std::sqrt(static_cast<double>(count(left)) * static_cast<double>(count(right)) /
                                           static_cast<double>(count(output_))));
    if (k == 0 || std::ranges::contains(inputs_, output_) || count(left) % k != 0 || count(right) % k != 0) return {};
    const Index m = count(left) / k, n = count(right) / k;
    if (m * n != count(output_)) return {};
    std::vector<Specification> candidates;
    for (const Order leftOrder : {Order::row, Order::col})
      for (const Order rightOrder : {Order::row, Order::col}) {
        std::vector operands{makeMatrix(output_, m), makeMatrix(left, m, leftOrder), makeMatrix(right, k, rightOrder)};
        if (inputs_.size() == 2) {
          candidates.push_back({"{1}*{2}", operands});
          continue;
        }
        operands.push_back(makeVector(inputs_[2]));
        if (count(inputs_[2]) == n) candidates.push_back({"{1}*{2} + {3}^T", operands});
        if (count(inputs_[2]) == m) candidates.push_back({"{1}*{2} + {3}", operands});
      }
    return candidates;
  }

  std::vector<Specification> listAttention() const {
    constexpr Index maxLogitCount = Index{1} << 20;  // Each candidate computes all of them.
    const Index queries = inputs_[0], keys = inputs_[1], values = inputs_[2];
    std::vector<Specification> candidates;
    for (const Index depth : sizes_) {
      const Index queryCount = count(queries) / depth, keyCount = count(keys) / depth;
      if (count(queries) % depth != 0 || count(keys) % depth != 0 || count(values) != count(keys) ||
          count(output_) != count(queries) || keyCount < 2 || queryCount * keyCount > maxLogitCount)
        continue;
      candidates.push_back({fmt::format("softmax({{1}}*{{2}}^T/sqrt({}))*{{3}}", depth),
                            {makeMatrix(output_, queryCount), makeMatrix(queries, queryCount),
                             makeMatrix(keys, keyCount), makeMatrix(values, keyCount)}});
    }
    return candidates;
  }

  const RecordedRun& recorded_;
  Index output_;
  std::set<Index> sizes_;
  std::vector<Index> inputs_;
};

}  // namespace

std::vector<std::vector<Specification>> listLayerCandidates(const RecordedRun& recorded, const Slice& slice,
                                                            Index output) {
  return LayerCandidates(recorded, slice, output).listGroups();
}

}  // namespace blascope::program
