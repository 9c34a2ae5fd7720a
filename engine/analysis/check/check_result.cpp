#include "engine/analysis/check/check_result.h"

namespace blascope {

std::string_view getName(Verdict verdict) {
  constexpr std::array<std::string_view, 6> names{"rejected",   "undefined",  "mismatch",
                                                  "inaccurate", "consistent", "match"};
  return names.at(static_cast<int>(verdict));
}

double CheckResult::getTolerance(int output, const ElementIndex& element) const {
  const Tolerance& tolerance = outputs.at(output).tolerance;
  const Complex reference = outputs[output].reference.at(element);
  return tolerance.computeLimit(reference, tolerance.getMagnitude(element, reference, {}));
}

std::string_view CheckResult::getResultLabel() const {
  if (!comparesObserved && !resolved->referenceOnlyReason.empty()) return "No result";
  return comparesObserved ? "Observed" : (device.isGpu ? "GPU result" : "CPU model");
}

}  // namespace blascope
