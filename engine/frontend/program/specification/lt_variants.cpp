#include "engine/frontend/program/specification/lt_variants.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "engine/model/blas/lt_call.h"

namespace blascope::program {
namespace {

void setContiguousLayout(Call& call, const LtLayout& layout, Index rows, Index cols, bool isRowMajor) {
  call[layout.rows].integer = rows;
  call[layout.cols].integer = cols;
  call[layout.order].integer = isRowMajor ? cublas::rowOrder : cublas::columnOrder;
  call[layout.ld].integer = isRowMajor ? cols : rows;
  if (call[layout.stride].integer != 0) call[layout.stride].integer = rows * cols;
}

/// In elements, with the padding.
Index getMatrixSize(const Call& call, const LtLayout& layout) {
  return call[layout.ld].integer *
         call[call[layout.order].integer == cublas::rowOrder ? layout.rows : layout.cols].integer;
}

/// Exchanges A with B, with their layouts and scales.
Call swapFactors(Call call) {
  for (const auto member : {&LtLayout::pointer, &LtLayout::type, &LtLayout::order, &LtLayout::rows, &LtLayout::cols,
                            &LtLayout::ld, &LtLayout::batch, &LtLayout::stride, &LtLayout::batchMode})
    std::swap(call[ltLayoutA.*member], call[ltLayoutB.*member]);
  for (const auto& [first, second] : {std::pair{Param::transa, Param::transb},
                                      {Param::scaleA, Param::scaleB},
                                      {Param::scaleModeA, Param::scaleModeB}})
    std::swap(call[first], call[second]);
  return call;
}

/// The same product, in which the epilogue runs along the other axis.
Call transposeProduct(const Call& original) {
  Call call = swapFactors(original);
  for (const LtLayout& layout : getLtLayouts(call.getFamily())) {
    std::swap(call[layout.rows], call[layout.cols]);
    call[layout.order].integer =
        call[layout.order].integer == cublas::rowOrder ? cublas::columnOrder : cublas::rowOrder;
  }
  return call;
}

class LtVariantList {
 public:
  LtVariantList(const RecordedRun& recorded, const Slice& slice, const Call& original)
      : recorded_(recorded), slice_(slice), original_(original) {}

  std::vector<Call> listLayouts() && {
    // It comes first, since the reference also agrees with a call that computes only some of the entries.
    if (auto batched = makeBatchedCall()) addVariant(*std::move(batched));
    addVariant(original_);
    if (original_.routine != &getLtMatmul()) return addTransformLayouts(), std::move(variants_);
    addOtherBiasGradient();
    const auto [m, n, k] = getProductSizes(original_);
    addProductLayouts(original_, {m, n, k});
    addProductLayouts(swapFactors(original_), {n, m, k});
    addProductLayouts(swapFactors(original_), {m, n, k});
    addVariant(transposeProduct(original_));
    return std::move(variants_);
  }

  std::vector<Call> listTerms() && {
    if (original_.routine != &getLtMatmul()) return {};
    addEpilogues(original_);
    addEpilogues(transposeProduct(original_));
    addSummands();
    addScales();
    return std::move(variants_);
  }

 private:
  void addVariant(Call call) {
    if (!std::ranges::contains(variants_, call)) variants_.push_back(std::move(call));
  }

  void addOtherBiasGradient() {
    constexpr Index gradientBits = cublas::biasGradientABit | cublas::biasGradientBBit;
    Call call = original_;
    if ((call[Param::epilogue].integer & gradientBits) != 0) call[Param::epilogue].integer ^= gradientBits;
    addVariant(std::move(call));
  }

  void addTransformLayouts() {
    for (const unsigned orders : std::views::iota(0U, 8U)) {
      Call call = original_;
      call[Param::transa].integer = call[Param::transb].integer = cublas::opN;
      for (const auto& [bit, layout] : std::views::enumerate(getLtLayouts(call.getFamily())))
        setContiguousLayout(call, layout, call[Param::rowsC].integer, call[Param::colsC].integer,
                            (orders >> bit & 1U) != 0);
      addVariant(std::move(call));
    }
  }

  /// A transposed factor is one in the other order.
  void addProductLayouts(Call call, ProductSizes sizes) {
    call[Param::transa].integer = call[Param::transb].integer = cublas::opN;
    for (const unsigned orders : {0U, 7U, 1U, 2U, 3U, 4U, 5U, 6U}) {
      setContiguousLayout(call, ltLayoutA, sizes.m, sizes.k, (orders & 1U) != 0);
      setContiguousLayout(call, ltLayoutB, sizes.k, sizes.n, (orders & 2U) != 0);
      for (const LtLayout& layout : {ltLayoutC, ltLayoutD})
        setContiguousLayout(call, layout, sizes.m, sizes.n, (orders & 4U) != 0);
      addVariant(call);
    }
  }

  /// The first few buffers of `elementCount` elements that the program has filled, and that no computation reads.
  std::vector<Pointer> listUnusedBuffers(Index elementCount) const {
    constexpr std::size_t maxBufferCount = 3;
    std::set<Index> buffers;
    for (const capture::RunStep& step : recorded_.steps | std::views::take(slice_.endStep))
      for (const capture::BufferAccess& access : step.accesses)
        if (step.isComputation())
          buffers.erase(access.buffer);
        else if (step.action == capture::RunStep::Action::upload && access.isWritten &&
                 recorded_.countElements(access.buffer) == elementCount)
          buffers.insert(access.buffer);
    return {std::from_range, buffers | std::views::take(maxBufferCount) |
                                 std::views::transform([](Index buffer) { return Pointer{static_cast<int>(buffer)}; })};
  }

  void addEpilogues(Call call) {
    using namespace cublas;
    if ((call[Param::epilogue].integer & ~(noEpilogue | biasBit | reluBit | geluBit)) != 0) return;
    std::vector<Pointer> biases = listUnusedBuffers(call[Param::rowsD].integer);
    biases.insert(biases.begin(), {call[Param::bias].pointer, Pointer{}});
    for (const auto& [bias, activation] : std::views::cartesian_product(biases, std::array{0, reluBit, geluBit})) {
      call[Param::bias].pointer = bias;
      call[Param::epilogue].integer = std::max(noEpilogue, activation | (bias.buffer >= 0 ? biasBit : 0));
      addVariant(call);
    }
  }

  /// The call on as many contiguous batch entries as the output's buffer holds. A smaller input is broadcast.
  std::optional<Call> makeBatchedCall() const {
    Call call = original_;
    const auto countEntries = [&](const LtLayout& layout) {
      const Index buffer = call[layout.pointer].pointer.buffer, size = getMatrixSize(call, layout);
      return buffer < 0 || size <= 0 ? 0 : recorded_.countElements(buffer) / size;
    };
    const std::span<const LtLayout> layouts = getLtLayouts(call.getFamily());
    const Index count = countEntries(layouts.back());
    if (count < 2 || call[layouts.back().pointer].pointer.offset != 0) return std::nullopt;
    for (const LtLayout& layout : layouts) {
      call[layout.batch].integer = count;
      call[layout.stride].integer = countEntries(layout) < count ? 0 : getMatrixSize(call, layout);
    }
    return call;
  }

  void addSummands() {
    const Pointer output = original_[Param::D].pointer;
    if (!original_[Param::beta].literal || output.buffer < 0) return;
    for (const auto& [param, value] : {std::pair{Param::alpha, 1.0}, {Param::beta, 0.0}, {Param::beta, 1.0}}) {
      Call call = original_;
      call[param].literal = value;
      addVariant(std::move(call));
    }
    for (const Pointer summand : listUnusedBuffers(recorded_.countElements(output.buffer))) {
      Call call = original_;
      call[Param::C].pointer = summand;
      if (call[Param::beta].literal == 0.0) call[Param::beta].literal = 1;
      addVariant(std::move(call));
    }
  }

  void addScales() {
    using enum Param;
    std::vector<Call> calls{original_};
    for (const Pointer scale : listUnusedBuffers(1))
      for (const Call& call : std::vector(calls))
        for (const Param param : {scaleD, scaleB, scaleA})
          if (call[param].pointer.buffer < 0 || (param != scaleD && call[scaleA] == call[scaleB]))
            calls.emplace_back(call)[param].pointer = scale;
    Call& swapped = calls.emplace_back(original_);
    std::swap(swapped[scaleA], swapped[scaleB]);
    // A correct program may undo the output's scale on the host, so that its reference has none.
    const bool hasFailed = recorded_.run.exitStatus != 0;
    std::vector<Call> inverted{original_};
    for (const Param param : {scaleA, scaleB, scaleD}) {
      const auto value = loadScale(original_[param].pointer);
      if (!value || value == 1.0) continue;
      if (hasFailed) calls.emplace_back(original_)[param] = {};
      if (hasFailed || param == scaleD || original_[scaleD].pointer.buffer < 0)
        for (const Call& call : std::vector(inverted)) inverted.emplace_back(call)[param].literal = 1.0 / *value;
    }
    calls.append_range(inverted);
    for (Call& call : calls) addVariant(std::move(call));
  }

  /// Empty unless `pointer` is that of a buffer with one nonzero float.
  std::optional<double> loadScale(Pointer pointer) const {
    const auto bytes =
        pointer.buffer < 0 ? nullptr : recorded_.loadBytes(slice_.getInput(recorded_, pointer.buffer), sizeof(float));
    return bytes && std::isnormal(*bytes->as<float>()) ? std::optional(*bytes->as<float>()) : std::nullopt;
  }

  const RecordedRun& recorded_;
  const Slice& slice_;
  const Call& original_;
  std::vector<Call> variants_;
};

}  // namespace

std::vector<Call> listLtLayoutVariants(const RecordedRun& recorded, const Slice& slice, const Call& original) {
  return LtVariantList(recorded, slice, original).listLayouts();
}

std::vector<Call> listLtTermVariants(const RecordedRun& recorded, const Slice& slice, const Call& original) {
  return LtVariantList(recorded, slice, original).listTerms();
}

}  // namespace blascope::program
