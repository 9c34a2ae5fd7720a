#include <algorithm>
#include <set>

#include "engine/core/matrix/byte_set.h"
#include "engine/core/matrix/number.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/access/access.h"
#include "engine/model/blas/legality.h"
#include "tests/support/naive_matrix.h"
#include "tests/support/random_call_digest.h"
#include "tests/support/random_view.h"

namespace blascope {
namespace {

/// A ByteSet that is checked against one flag per byte.
class CheckedByteSet {
 public:
  CheckedByteSet(Index size, Index granule) : set_(size, granule), flags_(size) {}

  void expectCoverage(const RandomView& layout) const {
    ByteSet::Coverage expected;
    forEachByte(layout, [&](Index byte) { ++(flags_[byte] ? expected.insideBytes : expected.outsideBytes); });
    EXPECT_EQ(set_.computeCoverage(layout.view).insideBytes, expected.insideBytes);
    EXPECT_EQ(set_.computeCoverage(layout.view).outsideBytes, expected.outsideBytes);
  }

  void add(const RandomView& layout) {
    Index existingBytes = 0;
    forEachByte(layout, [&](Index byte) { existingBytes += std::exchange(flags_[byte], 1); });
    EXPECT_EQ(set_.add(layout.view), existingBytes);
  }

  void remove(const RandomView& layout) {
    forEachByte(layout, [&](Index byte) { flags_[byte] = 0; });
    set_.remove(layout.view);
  }

  void remove(Range bytes) {
    std::fill(flags_.begin() + bytes.begin, flags_.begin() + bytes.end, 0);
    set_.remove(bytes);
  }

  void expectSameBytes() const {
    for (Index byte = 0; byte < std::ssize(flags_); ++byte) ASSERT_EQ(set_.contains(byte), flags_[byte] != 0) << byte;
    EXPECT_EQ(set_.countBytes({-5, Band::unbounded}), std::ranges::count(flags_, 1));
  }

 private:
  template <class Visit>
  void forEachByte(const RandomView& layout, Visit visit) const {
    for (const auto& [element, address] : layout.addresses)
      for (Index byte = address; byte < std::min(address + getElementSize(layout.view.type), std::ssize(flags_));
           ++byte)
        visit(byte);
  }

  ByteSet set_;
  std::vector<char> flags_;
};

TEST(ByteSet, ThrowsIfTheBitmapExceedsMemory) {
  ByteSet set(Index{1} << 56, 4);
  set.add(Range{0, 8});
  EXPECT_TRUE(set.contains(7));
  EXPECT_THROW(set.add(Range{16, 24}), InputError);
}

TEST(ByteSet, MatchesPerByteFlags) {
  for (int seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomGenerator rng(seed);
    const Index granule = rng.pickOne({1, 2, 4});
    const Index granuleCount = rng.drawInteger(1, 400);
    CheckedByteSet set(granule * granuleCount, granule);
    for (int step = 0; step < 6; ++step) {
      const Index rows = rng.drawInteger(1, 9);
      const Shape shape{rng.pickOne({1, 1, 3}), rows, rng.pickOne<Index>({1, rows, 5})};
      const RandomView layout = makeRandomView(rng, rng.pickOne({ElementType::f32, ElementType::f64}), shape, true);
      const Index first = rng.drawInteger(0, granuleCount);
      set.expectCoverage(layout);
      if (!rng.drawOneIn(3))
        set.add(layout);
      else if (rng.drawOneIn(2))
        set.remove(layout);
      else
        set.remove({first * granule, rng.drawInteger(first, granuleCount) * granule});
      set.expectSameBytes();
    }
  }
}

TEST(ByteSet, PaddedMatricesNeedNoBitmap) {
  constexpr Index order = Index{1} << 26;
  const View matrix{.type = ElementType::f32, .shape = {1, order - 1, order}, .colStride = order};
  View block = matrix;
  block.origin = 4 * (order + 1), block.shape = {1, order - 2, 5};
  ByteSet set(4 * order * order, 4);
  EXPECT_EQ(set.add(matrix), 0);
  EXPECT_EQ(set.add(block), 4 * (order - 2) * 5);
  EXPECT_EQ(set.computeCoverage(block).outsideBytes, 0);
  EXPECT_EQ(set.countBytes({0, 8 * order}), 8 * (order - 1));
  ++block.shape.rows;
  EXPECT_EQ(set.computeCoverage(block).outsideBytes, 4 * 5);
}

struct Footprint {
  std::vector<ByteSet> read, written;
};

Footprint computeFootprint(const RandomCall& randomCall) {
  const std::vector<Buffer>& buffers = randomCall.request.buffers;
  Footprint footprint;
  for (const Buffer& buffer : buffers) footprint.read.emplace_back(buffer.size, 1);
  footprint.written = footprint.read;
  const MemoryQueries queries{
      [&](int buffer) { return buffers[buffer].memory; }, [&](int buffer) { return &buffers[buffer].pointers; },
      [&](const Access& scalar) { return std::optional(Matrix{buffers[scalar.buffer].bytes, scalar.view}.at({})); }};
  for (const Effect& effect : computeEffects(randomCall.getCall(), queries).effects)
    for (const Access& access : effect.accesses) {
      if (access.reads && !access.literal) footprint.read[access.buffer].add(access.view);
      if (access.writes) footprint.written[access.buffer].add(access.view);
    }
  return footprint;
}

/// Returns `randomCall` with every array element changed that is neither read nor a scalar.
RandomCall modifyUnreadElements(RandomCall randomCall, const Footprint& footprint) {
  for (std::size_t i = 0; i < randomCall.types.size(); ++i) {
    ConstHostBufferPtr& bytes = randomCall.request.buffers[i].bytes;
    if (!bytes || getParamKind(randomCall.params[i]) == ParamKind::scalar) continue;
    const auto buffer = HostBuffer::allocate(bytes->size());
    std::ranges::copy(bytes->getBytes(), buffer->data());
    for (Index offset = 0; offset < buffer->size(); offset += getElementSize(randomCall.types[i]))
      if (!footprint.read[i].contains(offset)) storeElement(randomCall.types[i], 77, buffer->data() + offset);
    bytes = buffer;
  }
  return randomCall;
}

// Other tests compare the model's values with the real library's. This one compares its footprints with its values.
TEST(Footprint, ContainsEveryReadOrWrittenByte) {
  const auto model = makeCpuDevice();
  for (const Routine& routine : getClassicRoutines())
    for (int seed = 0; seed < 25; ++seed) {
      const RandomCall randomCall = makeRandomCall(routine, seed);
      if (findRejection(randomCall.getCall())) continue;
      const Footprint footprint = computeFootprint(randomCall);
      const RandomCall changed = modifyUnreadElements(randomCall, footprint);
      const RunResult first = model->run(randomCall.request, {});
      const RunResult second = model->run(changed.request, {});
      for (std::size_t i = 0; i < second.outputBuffers.size(); ++i)
        for (Index offset = 0; second.outputBuffers[i] && offset < second.outputBuffers[i]->size(); ++offset) {
          const ConstHostBufferPtr& expected =
              footprint.written[i].contains(offset) ? first.outputBuffers[i] : changed.request.buffers[i].bytes;
          ASSERT_EQ(second.outputBuffers[i]->data()[offset], expected->data()[offset])
              << formatRandomCall(randomCall) << ", byte " << offset;
        }
    }
}

}  // namespace
}  // namespace blascope
