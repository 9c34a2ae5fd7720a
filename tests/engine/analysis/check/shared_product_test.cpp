#include <gtest/gtest.h>

#include "engine/analysis/synthesis/operation.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/math/reference/product_cache.h"
#include "tests/support/accuracy.h"

namespace blascope {
namespace {

/// The CPU model, which keeps the last run's cache, or else runs without it.
class ProductRecordingDevice final : public Device {
 public:
  explicit ProductRecordingDevice(bool sharesProducts) : sharesProducts_(sharesProducts) {}

  const DeviceInfo& getInfo() const override { return model_->getInfo(); }
  RunResult run(const RunRequest& original, const TaskContext& task) override {
    RunRequest request = original;
    products = request.products;
    if (!sharesProducts_) request.products.reset();
    return model_->run(request, task);
  }

  std::shared_ptr<ProductCache> products;

 private:
  std::unique_ptr<Device> model_ = makeCpuDevice();
  bool sharesProducts_;
};

/// Also expects the same result as from a model that shares nothing.
void expectProductCount(const Case& source, Verdict verdict, Index productCount) {
  ProductRecordingDevice sharing(true), separate(false);
  const CheckResultPtr outcome = Checker(sharing).check(source);
  EXPECT_EQ(getName(outcome->verdict), getName(verdict));
  EXPECT_EQ(sharing.products->getComputedCount(), productCount);
  const CheckResultPtr expected = Checker(separate).check(source);
  EXPECT_TRUE(
      std::ranges::equal(outcome->outputs[0].result.bytes->getBytes(), expected->outputs[0].result.bytes->getBytes()));
}

Case makeSquareOperation(const std::string& family, ElementType type, Order order) {
  Case source = applyOperation({}, {family, type, "0.7", "-0.3"}, order);
  for (auto& size : source.sizes) size.second = "48";
  for (Operand& operand : source.operands) operand.fill = "random", operand.values.reset();
  return source;
}

TEST(SharedProduct, CorrectCallTakesOneProductInEitherOrder) {
  for (const Order order : {Order::row, Order::col})
    for (const auto& [family, type] : {std::pair{"gemm", ElementType::f32},
                                       {"gemm", ElementType::cf32},
                                       {"gemv", ElementType::f32},
                                       {"symm", ElementType::f32},
                                       {"syrk", ElementType::f32}}) {
      SCOPED_TRACE(family);
      expectProductCount(makeSquareOperation(family, type, order), Verdict::match, 1);
    }
}

TEST(SharedProduct, WrongCallHasItsOwnProductOnlyIfItsFactorsDiffer) {
  Case source = makeSquareOperation("gemm", ElementType::f32, Order::row);
  source.arguments = {{Param::alpha, "2"}};
  expectProductCount(source, Verdict::mismatch, 1);
  source.arguments = {{Param::transa, "CUBLAS_OP_T"}};
  expectProductCount(source, Verdict::mismatch, 2);
  source.arguments = {{Param::k, "47"}};
  expectProductCount(source, Verdict::mismatch, 2);
}

TEST(SharedProduct, ModelStillRoundsItsInputsToTf32) {
  const Precision& tf32 = *std::ranges::find(getPrecisions(), "TF32", &Precision::label);
  const Case source = makeAccuracyCase(tf32, {"random", "random"}, {1, 48, 48}, 48);
  expectProductCount(source, Verdict::match, 1);
  EXPECT_GT(Checker(*makeCpuDevice()).check(source)->outputs[0].relativeError, 1e-4);
}

TEST(SharedProduct, OverwrittenFactorIsNotShared) {
  Case source = makeAccuracyCase(getPrecisions()[1], {"random", "random"}, {1, 48, 48}, 48);
  source.code = "cublasSscal(h, 1, 2, A + 5, 1);" + source.code;
  expectProductCount(source, Verdict::mismatch, 1);
}

}  // namespace
}  // namespace blascope
