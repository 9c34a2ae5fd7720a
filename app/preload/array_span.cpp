#include "app/preload/array_span.h"

namespace blascope::capture {
namespace {

class RoutineArrayList {
 public:
  RoutineArrayList(const ControlBlock& control, const RoutineExtents& routine, const CallStart& call)
      : control_(control), routine_(routine), call_(call) {}

  std::vector<ArraySpan> listArrays(bool uses64BitIndices) const {
    int variant = uses64BitIndices ? 4 : 0;
    for (const int bit : {0, 1})
      if (getInteger(routine_.flags[bit], 0) != 0) variant |= 1 << bit;
    std::vector<ArraySpan> arrays;
    arrays.reserve(routine_.arrays[variant].size());
    for (const ArrayExtent& extent : routine_.arrays[variant])
      if (extent.form != ArrayExtent::Form::none) arrays.push_back(makeSpan(extent));
    return arrays;
  }

 private:
  Index getInteger(int position, Index fallback) const {
    return position < 0 ? fallback : std::clamp(call_.arguments[position].value, -overflowLimit, overflowLimit);
  }

  Index getElementSize(const ArrayExtent& extent) const {
    const auto getClampedArgument = [&](int position, Index count) {
      return std::clamp<Index>(getInteger(position, 0), 0, count - 1);
    };
    if (extent.form == ArrayExtent::Form::scalar && routine_.computeType >= 0)
      return control_.scalarSizes[getClampedArgument(routine_.computeType, ControlBlock::computeTypeCount)]
                                 [getClampedArgument(routine_.outputType, ControlBlock::dataTypeCount)];
    return extent.dataType >= 0 ? control_.typeSizes[getClampedArgument(extent.dataType, ControlBlock::dataTypeCount)]
                                : extent.elementSize;
  }

  Index computeLength(const ArrayExtent& extent, Index rows) const {
    const Index stride = std::abs(getInteger(extent.stride, 1)), cols = getInteger(extent.cols, 1);
    if (rows <= 0 || cols <= 0) return 0;
    switch (extent.form) {
      case ArrayExtent::Form::vector: return multiplySaturating(rows - 1, stride) + 1;
      case ArrayExtent::Form::packed: return ceilDiv(multiplySaturating(rows, rows + 1), 2);
      case ArrayExtent::Form::band:
        return computeMatrixLength(std::abs(getInteger(extent.below, 0)) + std::abs(getInteger(extent.above, 0)) + 1,
                                   cols, stride);
      default: return computeMatrixLength(rows, cols, stride);
    }
  }

  ArraySpan makeSpan(const ArrayExtent& extent) const {
    ArraySpan span{.kind = ArraySpan::Kind::scalar,
                   .argument = extent.pointer,
                   .elementSize = getElementSize(extent),
                   .isWritten = extent.isWritten,
                   .isOnHost = extent.isOnHost[call_.pointerMode == 0 ? 0 : 1]};
    if (extent.form == ArrayExtent::Form::scalar) return span;
    const Index rows = extent.fixedLength > 0
                           ? extent.fixedLength
                           : std::min(getInteger(extent.rows, 1), getInteger(extent.lengthLimit, overflowLimit));
    span.kind = extent.isPointerArray ? ArraySpan::Kind::pointerArray : ArraySpan::Kind::array;
    span.alignment = span.elementSize;
    span.length = computeLength(extent, rows);
    span.batchStride = extent.isContiguousBatch ? rows : getInteger(extent.batchStride, 0);
    span.batchCount = getInteger(routine_.batchCount, 1);
    return span;
  }

  const ControlBlock& control_;
  const RoutineExtents& routine_;
  const CallStart& call_;
};

}  // namespace

std::vector<ArraySpan> listRoutineArrays(const ControlBlock& control, const RoutineExtents& routine,
                                         bool uses64BitIndices, const CallStart& call) {
  return RoutineArrayList(control, routine, call).listArrays(uses64BitIndices);
}

}  // namespace blascope::capture
