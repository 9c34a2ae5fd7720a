#include "engine/analysis/benchmark/layout_refit.h"

#include <algorithm>
#include <numeric>

#include "engine/analysis/synthesis/resolve.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/core/base/error.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/semantics.h"
#include "engine/model/case/call_text.h"

namespace blascope {
namespace {

/// A stride of the operand `buffer` that was rewritten.
struct StrideChange {
  int buffer;
  bool isBatchStride;
  Index oldValue, newValue;
};

class LayoutRefitter {
 public:
  LayoutRefitter(const Case& base, Case& variant)
      : base_(base), variant_(variant), baseSizes_(evaluateSizes(base.sizes)), sizes_(evaluateSizes(variant.sizes)) {}

  void refitOperands(void (LayoutRefitter::*refit)(const Operand&, Operand&)) {
    for (Operand& operand : variant_.operands) {
      const Operand* original = base_.findOperand(operand.name);
      if (original == nullptr || !operand.pointers.empty()) continue;
      buffer_ = static_cast<int>(original - base_.operands.data());
      (this->*refit)(*original, operand);
    }
  }

  void refitLd(const Operand& original, Operand& operand) {
    refitStrideList(original, operand);
    if (!operand.ld.empty() && operand.ld == original.ld)
      growStride(operand.ld, false, computeMinLd(original, baseSizes_), computeMinLd(operand, sizes_));
  }

  void refitBatchStride(const Operand& original, Operand& operand) {
    if (!operand.batchStride.empty())
      growStride(operand.batchStride, true, computeMinBatchStride(original, baseSizes_),
                 computeMinBatchStride(operand, sizes_));
  }

  /// Drops an offset that has become too small, and a constant byte count that sufficed for `original`.
  void refitAllocation(const Operand& original, Operand& operand) {
    const Index minOffset = resolveDefaults(operand, sizes_).view.origin / getElementSize(operand.type);
    if (operand.band.empty() && !operand.offset.empty() &&
        evaluateInteger(operand.offset, sizes_, "offset") < minOffset)
      operand.offset.clear();
    Operand unbounded = operand;
    unbounded.resetByteCounts();
    const Index requiredBytes = resolveOperand(unbounded, sizes_).requiredBytes;
    const Index oldRequiredBytes = resolveOperand(original, baseSizes_).requiredBytes;
    for (std::string* bytes : {&operand.allocBytes, &operand.uploadBytes, &operand.downloadBytes})
      if (!bytes->empty() && evaluateInteger(*bytes, baseSizes_, "bytes") >= oldRequiredBytes &&
          evaluateInteger(*bytes, sizes_, "bytes") == evaluateInteger(*bytes, baseSizes_, "bytes") &&
          requiredBytes != oldRequiredBytes)
        bytes->clear();
  }

  /// Rewrites the stride arguments that passed a rewritten stride.
  void updateCalls() const {
    if (changes_.empty() || (variant_.code.empty() && variant_.arguments.empty())) return;
    const ResolvedCasePtr resolved = resolveCase(base_);
    const Program& program = resolved->program;
    std::vector<std::pair<Span, std::string>> edits;
    for (int site = 0; site < std::ssize(program.sites); ++site) {
      const Step* step = program.findFirstStep(site);
      if (step == nullptr) continue;
      std::map<Param, std::string> arguments;
      for (const auto& [param, value] : findStaleArguments(step->getCall())) {
        arguments[param] = std::to_string(value);
        if (variant_.arguments.contains(param)) variant_.arguments[param] = arguments[param];
      }
      edits.append_range(listArgumentEdits(program, site, arguments));
    }
    if (!variant_.code.empty()) variant_.code = replaceSpans(program.code, edits);
  }

 private:
  /// `operand` with default strides from the batch stride up, and the default offset and allocation.
  static ResolvedOperand resolveDefaults(Operand operand, const SizeValues& sizes) {
    operand.batchStride = operand.offset = "";
    operand.resetByteCounts();
    return resolveOperand(operand, sizes);
  }

  static Index computeMinLd(Operand operand, const SizeValues& sizes) {
    operand.ld.clear();
    return evaluateInteger(makeLayoutExpressions(operand, resolveDefaults(operand, sizes)).ld, sizes, "ld");
  }

  static Index computeMinBatchStride(const Operand& operand, const SizeValues& sizes) {
    View view = resolveDefaults(operand, sizes).view;
    view.shape.batch = 1;
    return view.getExtent().size() / getElementSize(view.type);
  }

  /// A stride that was below its minimum, such as 0, overlaps on purpose and stays.
  void growStride(std::string& text, bool isBatchStride, Index oldMinimum, Index newMinimum) {
    const Index oldValue = evaluateInteger(text, baseSizes_, "stride");
    if (oldValue < oldMinimum || evaluateInteger(text, sizes_, "stride") >= newMinimum) return;
    const Index newValue = newMinimum + oldValue - oldMinimum;
    const auto size = std::ranges::find(variant_.sizes, text, &Sizes::value_type::first);
    if (size != variant_.sizes.end() && parseIntegerLiteral(size->second) &&
        !std::ranges::contains(getShapeSizeNames(variant_), text)) {
      size->second = std::to_string(newValue);  // The code can name this size too.
      sizes_ = evaluateSizes(variant_.sizes);
      return;
    }
    if (!variant_.kernel.empty() && oldValue != oldMinimum)
      throw InputError("{} has the fixed stride {}, which is too small here; name it in [sizes], and pass that name",
                       base_.operands[buffer_].name, text);
    text = std::to_string(newValue);
    changes_.push_back({buffer_, isBatchStride, oldValue, newValue});
  }

  /// Grows each entry of `strides`, from the smallest up, to span the axes inside it.
  void refitStrideList(const Operand& original, Operand& operand) {
    if (operand.strides.size() != operand.shape.size()) return;
    const auto getOldStride = [&](std::size_t axis) {
      return evaluateInteger(original.strides[axis], baseSizes_, "strides");
    };
    std::vector<std::size_t> axes(operand.strides.size());
    std::ranges::iota(axes, 0);
    std::ranges::stable_sort(axes, {}, getOldStride);
    Index oldSpan = 1, newSpan = 1;
    for (const std::size_t axis : axes) {
      if (getOldStride(axis) <= 0) continue;
      growStride(operand.strides[axis], axes.size() == 3 && axis == 0, oldSpan, newSpan);
      oldSpan = multiplyExtent(getOldStride(axis), evaluateInteger(original.shape[axis], baseSizes_, "shape"));
      newSpan = multiplyExtent(evaluateInteger(operand.strides[axis], sizes_, "strides"),
                               evaluateInteger(operand.shape[axis], sizes_, "shape"));
    }
  }

  /// Saturates, so that resolving the operand reports an excessive size.
  static Index multiplyExtent(Index stride, Index count) {
    return static_cast<Index>(std::clamp(static_cast<double>(stride) * static_cast<double>(count), 0.0, 0x1p52));
  }

  std::map<Param, Index> findStaleArguments(const Call& call) const {
    std::map<Param, Index> newValues;
    for (const ArrayParameter& array : getRoutineSemantics(call).arrays)
      for (const StrideChange& change : changes_) {
        const Param param = change.isBatchStride ? array.batchStride : array.stride;
        if (param != Param::none && call[array.pointer].pointer.buffer == change.buffer &&
            call[param].integer == change.oldValue)
          newValues[param] = change.newValue;
      }
    return newValues;
  }

  const Case& base_;
  Case& variant_;
  SizeValues baseSizes_, sizes_;
  int buffer_ = 0;  ///< The index in `base_` of the operand that is being refitted.
  std::vector<StrideChange> changes_;
};

}  // namespace

Case refitLayout(const Case& base, Case variant) {
  LayoutRefitter refitter(base, variant);
  // Operands can share a named stride, so every ld is final before the values that depend on it.
  for (const auto refit :
       {&LayoutRefitter::refitLd, &LayoutRefitter::refitBatchStride, &LayoutRefitter::refitAllocation})
    refitter.refitOperands(refit);
  refitter.updateCalls();
  return variant;
}

}  // namespace blascope
