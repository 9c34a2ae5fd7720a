#include "engine/model/blas/lt_rule_checker.h"

#include "engine/core/base/text.h"

namespace blascope {

bool LtRuleChecker::isMemoryCopy() const {
  return get(pointerMode) == cublas::hostScalars && call_[alpha].literal == 1.0 && call_[beta].literal == 0.0 &&
         !isSet(B) && get(Atype) == get(Ctype) && (get(orderA) != get(orderC)) == isTransposed(transa) &&
         get(lda) == get(ldc) && get(batchA) == get(batchCount) && get(strideA) == get(strideC);
}

std::string LtRuleChecker::formatValue(Param param) const {
  const ParamKind kind = getParamKind(param);
  if (isPointer(kind)) return isSet(param) ? "set" : "null";
  if (kind == ParamKind::dataType && get(param) == unsetDataType) return "not set";
  const std::string_view name = isEnumeration(kind) ? getEnumeratorName(kind, get(param)) : "";
  return name.empty() ? formatInteger(get(param)) : std::string(name);
}

void LtRuleChecker::reject(Status status, Param param, std::string_view rule) {
  if (!rejection_) rejection_ = {status, param, fmt::format("{} is {}; {}.", getName(param), formatValue(param), rule)};
}

void LtRuleChecker::requireEqual(Param param, Param other, std::string_view rule) {
  if (get(param) != get(other))
    reject(Status::invalidValue, param, fmt::format("{}, and {} is {}", rule, getName(other), formatValue(other)));
}

void LtRuleChecker::requireAlignment(Param param, ElementType type, Index byteCount, std::string_view subject,
                                     Status status) {
  const bool isAddress = isPointer(getParamKind(param));
  const Index multiple = isAddress ? byteCount : std::max<Index>(1, byteCount / getElementSize(type));
  if (rejection_ || (isAddress ? call_[param].pointer.offset : get(param)) % multiple == 0) return;
  rejection_ = {status, param,
                isAddress ? fmt::format("{} is not aligned to {} bytes, which {} needs on this GPU.", getName(param),
                                        byteCount, subject)
                          : fmt::format("{} is {}; {} needs a multiple of {} on this GPU.", getName(param),
                                        formatValue(param), subject, multiple),
                true};
}

}  // namespace blascope
