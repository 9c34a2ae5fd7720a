#include <algorithm>

#include "engine/analysis/check/downsampled_matrix.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/core/matrix/number.h"
#include "engine/device/cpu/cpu_device.h"
#include "tests/support/accuracy.h"
#include "tests/support/naive_matrix.h"
#include "tests/support/random_generator.h"

namespace blascope {
namespace {

using Corruption = std::function<Complex(Index element, Complex value)>;

/// The CPU model, with one buffer corrupted after the calls.
class FaultyDevice final : public Device {
 public:
  FaultyDevice(const Case& source, std::string_view operand, Corruption corrupt)
      : buffer_(source.findOperand(operand) - source.operands.data()),
        type_(source.operands[buffer_].type),
        corrupt_(std::move(corrupt)) {}

  const DeviceInfo& getInfo() const override { return model_->getInfo(); }

  RunResult run(const RunRequest& request, const TaskContext& task) override {
    RunResult result = model_->run(request, task);
    ConstHostBufferPtr& bytes = result.outputBuffers.at(buffer_);
    if (!bytes) return result;
    const auto corrupted = HostBuffer::allocate(bytes->size());
    for (Index offset = 0; offset < bytes->size(); offset += getElementSize(type_))
      storeElement(type_, corrupt_(offset / getElementSize(type_), loadElement(type_, bytes->data() + offset)),
                   corrupted->data() + offset);
    bytes = corrupted;
    return result;
  }

 private:
  std::unique_ptr<Device> model_ = makeCpuDevice();
  Index buffer_;
  ElementType type_;
  Corruption corrupt_;
};

CheckResultPtr checkCorrupted(const Case& source, std::string_view operand, const Corruption& corrupt) {
  FaultyDevice device(source, operand, corrupt);
  return Checker(device).check(source);
}

Complex zeroValue(Index /*element*/, Complex /*value*/) { return 0; }
Complex halveValue(Index /*element*/, Complex value) { return value / 2.0; }

TEST(FaultInjection, ZeroHalvedOrMissingTileNeverMatchesInAnyPrecision) {
  constexpr Index extent = 48;
  const std::map<std::string, Corruption> faults{
      {"zero", zeroValue}, {"halved", halveValue}, {"missing tile", [](Index index, Complex value) {
                                                      return index % extent >= extent - 4 && index / extent < 4 ? 0
                                                                                                                : value;
                                                    }}};
  for (const Precision& precision : getPrecisions())
    for (const FillPair& data : getFillPairs())
      for (const Index k : {8, 2048}) {
        if (precision.input == "i8" && data.left != "random" && data.left != "positive") continue;
        for (const auto& [fault, corrupt] : faults)
          EXPECT_NE(checkCorrupted(makeAccuracyCase(precision, data, {1, extent, extent}, k), "C", corrupt)->verdict,
                    Verdict::match)
              << fault << ", " << precision.label << ", " << data.left << " by " << data.right << ", k = " << k;
      }
}

TEST(FaultInjection, ZeroOrHalvedNeverMatchesInAnyRoutine) {
  for (const Family& family : getFamilies())
    for (const ElementType type : getOperationChoices(family).types) {
      if (family.name.starts_with("iamin")) continue;  // iamin returns 1 here, and half of that is not an integer.
      const Case source = applyOperation({}, {std::string(family.name), type, "2", "3"});
      const std::string output = source.mean.substr(0, source.mean.find(' '));
      for (const Corruption& corrupt : {Corruption(zeroValue), Corruption(halveValue)})
        EXPECT_NE(checkCorrupted(source, output, corrupt)->verdict, Verdict::match)
            << family.name << ", " << getName(type);
    }
}

TEST(FaultInjection, ChangedInputIsAMismatch) {
  for (const Precision& precision : getPrecisions()) {
    const CheckResultPtr outcome =
        checkCorrupted(makeAccuracyCase(precision, getFillPairs()[0], {1, 8, 8}, 8), "B",
                       [](Index index, Complex value) { return index == 13 ? value + 1.0 : value; });
    ASSERT_EQ(outcome->verdict, Verdict::mismatch) << precision.label;
    EXPECT_FALSE(outcome->outputs.back().isAssigned);
    EXPECT_EQ(outcome->outputs.back().worstElement, (ElementIndex{0, 5, 1}));
  }
}

TEST(FaultInjection, CodeThatChangesALargeInputIsAMismatch) {
  Case source = makeAccuracyCase(getPrecisions()[1], getFillPairs()[0], {1, 8, 8}, 30'000);
  source.code += "cublasSscal(h, 1, 2, B + 200000, 1);";
  const auto device = makeCpuDevice();
  EXPECT_EQ(Checker(*device).check(source)->summary, "The result matches, but the code changes other data.");
}

TEST(DownsampledMatrix, OneMismatchStaysVisibleAtAnyZoom) {
  RandomGenerator rng(1);
  for (const Shape shape : {Shape{1, 1531, 1201}, Shape{1, 3, 100'003}, Shape{1, 70'001, 1}})
    for (int trial = 0; trial < 4; ++trial) {
      const Index corruptedIndex =
          trial == 0 ? shape.getElementCount() - 1 : rng.drawInteger(0, shape.getElementCount() - 1);
      const ElementIndex element{0, corruptedIndex % shape.rows, corruptedIndex / shape.rows};
      const CheckResultPtr outcome =
          checkCorrupted(makeAccuracyCase(getPrecisions()[1], getFillPairs()[0], shape, 2), "C",
                         [&](Index index, Complex value) { return index == corruptedIndex ? 9 : value; });
      ASSERT_EQ(outcome->outputs[0].mismatchCount, 1);
      for (int view = 0; view < 40; ++view) {
        // Any region that contains the element, at any size.
        Rect region{0, rng.drawInteger(0, element.row), rng.drawInteger(0, element.col)};
        region.rows = rng.drawInteger(element.row + 1, shape.rows) - region.row;
        region.cols = rng.drawInteger(element.col + 1, shape.cols) - region.col;
        if (view % 2 == 0) region = {0, 0, 0, shape.rows, shape.cols};
        if (view % 4 == 1) region = {0, element.row, element.col, shape.rows, shape.cols};
        const DownsampledMatrix downsampled =
            downsampleMatrix(outcome->outputs[0], region, rng.drawInteger(1, 90), rng.drawInteger(1, 90));
        EXPECT_EQ(std::ranges::count_if(downsampled.pixels,
                                        [](const DownsampledMatrix::Pixel& pixel) {
                                          return element_status::isMismatch(pixel.status) && pixel.result == 9;
                                        }),
                  1)
            << formatShape(shape) << ", view " << view;
      }
    }
}

}  // namespace
}  // namespace blascope
