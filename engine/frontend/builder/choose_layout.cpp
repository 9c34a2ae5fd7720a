#include "engine/frontend/builder/choose_layout.h"

#include <algorithm>

#include "engine/analysis/synthesis/operation.h"

namespace blascope::frontend {
namespace {

class StrideChooser {
 public:
  StrideChooser(CaseBuilder& builder, OperandBuilder& entry)
      : builder_(builder),
        entry_(entry),
        extents_(entry.chosenShape.extents),
        factors_(builder.getElementCountFactors(entry.buffer)) {}

  void chooseOffset(const CallLayout& call, bool isVector) {
    const bool hasOffset = evaluateExpr(call.offset) > 0 && !(isVector && evaluateExpr(call.stride) < 0);
    if (hasOffset && !fillsAllocation(makeProduct(extents_)))
      entry_.operand.offset = builder_.formatExpression(call.offset);
    assignLayoutKey(entry_.operand.offset, LayoutKey::offset, makeLiteral(0), entry_.operand.offset.empty());
  }

  void chooseIncrement(const Expr& increment) {
    const Index value = evaluateExpr(increment);
    const bool isContiguous = fillsAllocation(extents_[0]) && !builder_.isGuessed(Question::Kind::mean, "");
    if (!isContiguous && value != 1 && value != 0) entry_.operand.inc = builder_.formatExpression(increment);
    const bool isDetermined =
        isContiguous || (value > 1 && fillsAllocation(makeBinary("*", extents_[0], increment))) ||
        (entry_.operand.inc.empty() && (factors_.empty() || countAllocated() < 2 * evaluateExpr(extents_[0])));
    assignLayoutKey(entry_.operand.inc, LayoutKey::inc, makeLiteral(1), isDetermined);
  }

  /// `callLd` is the leading dimension that the call passes; it is empty for a kernel.
  void chooseLd(const std::optional<Expr>& callLd, bool isCallLdASize) {
    const Expr length = getLineLength();
    std::optional<Expr>& ld = entry_.chosenShape.ld;
    const std::optional<Expr> knownLd = findKnownLd();
    const bool isCallPadded = callLd && evaluateExpr(*callLd) > evaluateExpr(length);
    if (knownLd)
      ld = evaluateExpr(*knownLd) > evaluateExpr(length) ? knownLd : std::nullopt;
    else if (isCallPadded && !isCallLdASize && isShapeStated())
      ld = callLd;
    if (ld) entry_.operand.ld = builder_.formatExpression(*ld);
    const bool hasSpareElements =
        extents_.size() == 2 && countAllocated() >= (evaluateExpr(length) + 1.0L) * evaluateExpr(getLineCount());
    const bool isShapeGuessed = builder_.isGuessed(Question::Kind::shape, entry_.operand.name);
    const bool isDetermined = knownLd || (!ld && !isCallPadded && (!hasSpareElements || isShapeGuessed));
    if (const auto answer = assignLayoutKey(entry_.operand.ld, LayoutKey::ld, length, isDetermined)) ld = answer;
  }

  void chooseBatchStride(const Expr& step, const std::optional<Expr>& vectorIncrement) {
    Operand& operand = entry_.operand;
    const Expr entrySize = makeBinary("*", entry_.chosenShape.ld.value_or(getLineLength()), getLineCount());
    if (vectorIncrement) {
      operand.strides = {builder_.formatExpression(step), builder_.formatExpression(*vectorIncrement), "1"};
      operand.order.reset();
      builder_.askLayoutKey(entry_, LayoutKey::inc, operand.strides[1], false);
      return;
    }
    std::optional<Expr> knownStride;
    if (fillsAllocation(makeBinary("*", extents_[0], entrySize))) knownStride = entrySize;
    if (const auto quotient = divideAllocation({extents_[0]});
        !knownStride && quotient && evaluateExpr(*quotient) > evaluateExpr(entrySize) && isShapeStated())
      knownStride = quotient;
    const Expr stride = knownStride.value_or(step);
    const bool isReversed = builder_.isRecorded(entry_) && -1.0L * evaluateExpr(stride) >= evaluateExpr(entrySize);
    const bool isPadded = isReversed || evaluateExpr(stride) > evaluateExpr(entrySize);
    if (isPadded && (factors_.empty() || countAllocated() >= (evaluateExpr(extents_[0]) - 1.0L) * evaluateExpr(stride) +
                                                                 evaluateExpr(entrySize)))
      operand.batchStride = builder_.formatExpression(stride);
    assignLayoutKey(operand.batchStride, LayoutKey::batchStride, entrySize,
                    knownStride || (!isPadded && factors_.empty()));
  }

 private:
  Index evaluateExpr(const Expr& value) const {
    return builder_.program.sizes.evaluateAsInteger(builder_.site.substituteFirstIteration(value)).value_or(-1);
  }
  Index countAllocated() const { return factors_.empty() ? -1 : evaluateExpr(makeProduct(factors_)); }
  bool fillsAllocation(const Expr& elementCount) const {
    return !factors_.empty() && countAllocated() == evaluateExpr(elementCount);
  }
  bool isShapeStated() const { return builder_.findAnswer(Question::Kind::shape, entry_.operand.name) != nullptr; }
  Expr getLineLength() const { return extents_.end()[entry_.operand.order == Order::row ? -1 : -2]; }
  Expr getLineCount() const { return extents_.end()[entry_.operand.order == Order::row ? -2 : -1]; }

  /// The product of the allocation's factors other than `divisors`; empty unless each of those is a factor.
  std::optional<Expr> divideAllocation(const std::vector<Expr>& divisors) const {
    std::vector<Expr> remaining = factors_;
    for (const Expr& divisor : divisors) {
      const auto factor =
          std::ranges::find(remaining, evaluateExpr(divisor), [&](const Expr& value) { return evaluateExpr(value); });
      if (factor == remaining.end()) return std::nullopt;
      remaining.erase(factor);
    }
    // A constant factor, as in 2 * m * k, more often allocates a second matrix.
    const bool hasConstant = std::ranges::contains(remaining, Expr::Kind::number, &Expr::kind);
    return remaining.empty() || (hasConstant && remaining.size() > 1) ? std::nullopt
                                                                      : std::optional(makeProduct(remaining));
  }

  std::optional<Expr> findKnownLd() const {
    Expr length = getLineLength();
    if (const auto layout = builder_.findLayoutHint(entry_.buffer);
        layout && layout->evidence != LayoutHint::Evidence::none &&
        evaluateExpr(layout->pitch) >= evaluateExpr(length) &&
        (evaluateExpr(layout->length) == evaluateExpr(length) || !fillsAllocation(makeProduct(extents_))))
      return layout->pitch;
    if (fillsAllocation(makeProduct(extents_))) return length;
    std::vector<Expr> divisors{getLineCount()};
    if (extents_.size() == 3) divisors.push_back(extents_[0]);
    const std::optional<Expr> quotient = isShapeStated() ? divideAllocation(divisors) : std::nullopt;
    return quotient && evaluateExpr(*quotient) >= evaluateExpr(length) ? quotient : std::nullopt;
  }

  /// Asks for `key`, whose proposed value is `field`, or `defaultValue` if that is empty. Returns the answer.
  std::optional<Expr> assignLayoutKey(std::string& field, LayoutKey key, const Expr& defaultValue, bool isDetermined) {
    const auto answer =
        builder_.askLayoutKey(entry_, key, field.empty() ? formatExpr(defaultValue) : field, isDetermined);
    if (!answer) return std::nullopt;
    Expr value = parseExpression(*answer, formatAssumption(entry_.operand.name, key));
    field = builder_.formatExpression(value);
    return value;
  }

  CaseBuilder& builder_;
  OperandBuilder& entry_;
  const std::vector<Expr> extents_;
  const std::vector<Expr> factors_;
};

}  // namespace

void chooseStrides(CaseBuilder& builder, OperandBuilder& entry, const ArrayParameter& parameter,
                   const CallLayout& call) {
  StrideChooser chooser(builder, entry);
  const std::size_t rank = entry.chosenShape.extents.size();
  const bool isVector = parameter.form == ArrayParameter::Form::vector;
  chooser.chooseOffset(call, isVector);
  if (isVector && rank == 1) chooser.chooseIncrement(call.stride);
  if (isVector && rank == 2) {  // The call works on rows or columns of a matrix.
    builder.chooseOrder(entry, Order::col);
    chooser.chooseLd(std::nullopt, false);
  }
  if (parameter.form == ArrayParameter::Form::matrix && rank >= 2) chooser.chooseLd(call.stride, call.isStrideASize);
  const Index stride =
      builder.program.sizes.evaluateAsInteger(builder.site.substituteFirstIteration(call.stride)).value_or(1);
  if (call.batchStride && rank == 3)
    chooser.chooseBatchStride(*call.batchStride,
                              isVector && stride != 1 && stride != 0 ? std::optional(call.stride) : std::nullopt);
}

void chooseKernelLd(CaseBuilder& builder, OperandBuilder& entry) {
  StrideChooser(builder, entry).chooseLd(std::nullopt, false);
}

void chooseTriangle(CaseBuilder& builder, OperandBuilder& entry, ArrayParameter& parameter) {
  Operand& operand = entry.operand;
  // Nothing is known of the other triangle of a recorded matrix.
  bool isTriangleStored =
      parameter.written || parameter.form != ArrayParameter::Form::matrix || builder.isRecorded(entry);
  if (parameter.triangle != Band{}) {
    const std::string proposal = fmt::format("{}{}", parameter.unitDiagonal ? "unit-" : "",
                                             parameter.triangle == Band::makeLower() ? "lower" : "upper");
    if (const auto answer = builder.askLayoutKey(entry, LayoutKey::stored, proposal, false)) {
      if (!isAnyOf(*answer, {"lower", "upper", "unit-lower", "unit-upper"}))
        throw InputError("{}.stored is \"{}\", but must be lower, upper, unit-lower or unit-upper", operand.name,
                         *answer);
      parameter.triangle = answer->ends_with("lower") ? Band::makeLower() : Band::makeUpper();
      parameter.unitDiagonal = answer->starts_with("unit");
      isTriangleStored = isTriangleStored || parameter.mirror != Mirror::none;
    }
    if (isTriangleStored) operand.stored = parameter.triangle == Band::makeLower() ? Triangle::lower : Triangle::upper;
  } else if (parameter.form == ArrayParameter::Form::band && builder.isRecorded(entry)) {
    builder.askLayoutKey(entry, LayoutKey::stored, "band", false);
  }
  operand.structure = getStructure(parameter);
  operand.packed = parameter.form == ArrayParameter::Form::packed;
}

}  // namespace blascope::frontend
