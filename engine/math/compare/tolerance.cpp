#include "engine/math/compare/tolerance.h"

namespace blascope {

void Tolerance::bindFormula(const Formula& formula, const std::vector<Matrix>& inputs, const Matrix& reference,
                            const ValueRange& range, const TaskContext& task) {
  magnitude = std::make_shared<const Magnitude>(formula, inputs, reference);
  if (!allowsIllConditioning) cap = capFraction * range.rootMeanSquare;
  // Tensor cores align and truncate a sum's terms as if a subnormal half were the smallest normal half.
  double peak = 0;
  forEachNode(formula, [&](const Formula& node) {
    if (factor > 0 && node.symbol >= 0 && inputs[node.symbol].view.type == ElementType::f16)
      peak = std::max(peak, computeValueRange(inputs[node.symbol], task).getMaxAbs());
  });
  floor += factor * getTraits(ElementType::f16).minNormal * peak;
}

}  // namespace blascope
