// Formats an array argument's layout, its relation to the operand, and its memory errors.
#include <fmt/core.h>

#include "engine/analysis/inspect/array_argument.h"
#include "engine/core/base/text.h"

namespace blascope::inspect {
namespace {

/// Returns "lower triangle", "band", or an empty string.
std::string formatStoredPart(const View& view) {
  if (view.isFullyStored() && view.packing == Packing::none) return {};
  const Band& band = view.stored;
  if (band.below < Band::unbounded && band.above < Band::unbounded) return " band";
  return fmt::format(" {}{}{}", view.packing == Packing::none ? "" : "packed ", view.unitDiagonal ? "unit " : "",
                     band.above <= 0 ? "lower" : "upper");
}

/// Returns the index in `stored` of element (0, 0) of `accessed`, if every element of `accessed` has the same index
/// offset.
std::optional<ElementIndex> findViewOrigin(const View& stored, const View& accessed) {
  const auto anchorIndex = Region::fromView(accessed).findElement(accessed.getExtent());
  if (!anchorIndex) return {};
  View fullView = stored;  // In full storage, the unused triangle also has addresses.
  if (stored.packing == Packing::none && std::max(stored.stored.below, stored.stored.above) == Band::unbounded)
    fullView.stored = {};
  const Index anchorAddress = accessed.getAddress(*anchorIndex);
  const auto storedIndex = Region::fromView(fullView).findElement({anchorAddress, anchorAddress + 1});
  if (!storedIndex) return {};
  const ElementIndex origin{storedIndex->batchIndex, storedIndex->row - anchorIndex->row,
                            storedIndex->col - anchorIndex->col};
  // Both address maps are at most quadratic, so it suffices to check elements near the corners and on the diagonal.
  const auto getProbeIndices = [](Index count, Index otherCount) {
    return std::array<Index, 7>{0, 1, 2, otherCount - 2, otherCount - 1, count - 2, count - 1};
  };
  for (const Index row : getProbeIndices(accessed.shape.rows, accessed.shape.cols))
    for (const Index col : getProbeIndices(accessed.shape.cols, accessed.shape.rows)) {
      if (row < 0 || col < 0 || row >= accessed.shape.rows || col >= accessed.shape.cols ||
          !accessed.isStored(row, col))
        continue;
      const ElementIndex mappedIndex{origin.batchIndex, origin.row + row, origin.col + col};
      if (mappedIndex.row > stored.shape.rows * 1024 || mappedIndex.col > stored.shape.cols * 1024) continue;
      if (accessed.getAddress({0, row, col}) != stored.getAddress(mappedIndex)) return {};
    }
  return origin;
}

std::optional<LayoutRelation> classifyLayout(const ResolvedOperand& storage, const View& accessed, bool isTransposed) {
  using enum LayoutRelation::Kind;
  const auto origin = findViewOrigin(storage.view, accessed);
  if (!origin) return {};
  const Shape& shape = storage.view.shape;
  const Rect rect{0, origin->row, origin->col, accessed.shape.rows, accessed.shape.cols};
  const std::string transposeSuffix = isTransposed && storage.rank > 1 ? ", transposed" : "";
  if (rect.row < 0 || rect.col < 0 || rect.row + rect.rows > shape.rows || rect.col + rect.cols > shape.cols)
    return LayoutRelation{different, fmt::format("exceeds the bounds of your {}{}", storage.name, transposeSuffix)};
  if (rect.rows < shape.rows || rect.cols < shape.cols)
    return LayoutRelation{partial, fmt::format("a part of your {}{}", storage.name, transposeSuffix)};
  const Band requiredBand = storage.view.stored.intersect(storage.nonzero).intersect(shape);
  const Band accessedBand = accessed.stored.intersect(shape);
  if ((accessedBand.above <= 0 && requiredBand.below <= 0 && requiredBand.above > 0) ||
      (accessedBand.below <= 0 && requiredBand.above <= 0 && requiredBand.below > 0))
    return LayoutRelation{different, fmt::format("the other triangle of your {}", storage.name)};
  if (accessed.unitDiagonal && !isUnit(storage.structure))
    return LayoutRelation{different,
                          fmt::format("your {}{}, with ones for its diagonal", storage.name, transposeSuffix)};
  const Band nonzeroBand = accessed.getNonzeroBand().intersect(shape);
  if (requiredBand.intersect(nonzeroBand) != requiredBand)
    return LayoutRelation{partial, fmt::format("a part of your {}{}", storage.name, transposeSuffix)};
  return LayoutRelation{transposeSuffix.empty() ? same : transposed,
                        fmt::format("the {} you stored{}", storage.name, transposeSuffix)};
}

std::string formatLaunchHazard(const Hazard& hazard) {
  switch (hazard.kind) {
    case Hazard::Kind::outOfBounds: return hazard.access.writes ? "out-of-bounds write" : "out-of-bounds read";
    case Hazard::Kind::notCopied: return "reads elements not copied";
    case Hazard::Kind::padding: return "reads padding";
    case Hazard::Kind::uninitialized: return "uninitialized read";
    case Hazard::Kind::fault: return "invalid pointer";
    default: return "data race";
  }
}

}  // namespace

std::string formatStoredLayout(const ResolvedCase& resolved, int operand) {
  const ResolvedOperand& storage = resolved.operands[operand];
  const View& view = storage.view;
  if (!storage.pointers.empty()) return formatCount(view.shape.rows, "pointer");
  if (storage.rank == 0) return fmt::format("one {}", getName(view.type));
  if (storage.rank == 1)
    return fmt::format("{} {}, inc {}", formatInteger(view.shape.rows), getName(view.type), view.rowStride);
  const std::string prefix =
      fmt::format("{} {}{}", formatShape(view.shape), getName(view.type), formatStoredPart(view));
  const Operand& operandSpec = resolved.source.operands[operand];
  if (!operandSpec.strides.empty()) return fmt::format("{}, strides {} and {}", prefix, view.rowStride, view.colStride);
  const bool isRowMajor = operandSpec.order == Order::row;
  const Index ld = (isRowMajor ? view.rowStride : view.colStride) + (operandSpec.band.empty() ? 0 : 1);
  return fmt::format("{} {}{}", prefix, isRowMajor ? "row-major" : "column-major",
                     operandSpec.packed ? "" : fmt::format(", ld {}", ld));
}

std::string formatAccessedLayout(const ResolvedCase& resolved, const ArrayArgument& argument) {
  if (argument.getBatchCount() == 0) return {};
  const ArrayParameter& parameter = *argument.parameter;
  const Call& call = resolved.program.steps[argument.step].getCall();
  View view = argument.getView(0);
  if (argument.isPointerArray) return formatCount(view.shape.rows, "pointer");
  if (parameter.form == ArrayParameter::Form::scalar) return fmt::format("one {}", getName(view.type));
  view.shape.batch = argument.getBatchCount();
  const bool isVector = parameter.form == ArrayParameter::Form::vector;
  std::string text =
      isVector && view.shape.batch == 1 ? formatCount(view.shape.rows, "element") : formatShape(view.shape);
  if (view.type != resolved.operands[argument.operand].view.type) text += fmt::format(" {}", getName(view.type));
  if (!isVector)
    text += fmt::format("{} {}", formatStoredPart(view),
                        parameter.transposed != (parameter.order == Order::row) ? "row-major" : "column-major");
  for (const Param param : {parameter.stride, parameter.batchStride})
    if (param != Param::none && (param == parameter.stride || call.getInteger(Param::batchCount) != 1))
      text += fmt::format(", {} {}", getName(param), call.getInteger(param));
  return parameter.conjugated ? text + ", conjugated" : text;
}

LayoutRelation computeLayoutRelation(const ResolvedCase& resolved, const ArrayArgument& argument) {
  using enum LayoutRelation::Kind;
  const ResolvedOperand& storage = resolved.operands[argument.operand];
  if (!argument.parameter) return {unused, "not used by this call"};
  if (argument.regions.empty()) return {different, "outside the address range"};
  if (!argument.reads && !argument.writes) return {unused, "passed, but never read"};
  if (argument.getExtent().empty()) return {unused, "no elements"};
  const View accessed = argument.getView(0);
  if (argument.isPointerArray && storage.pointers.empty()) return {different, "numbers, interpreted as pointers"};
  if (accessed.type != storage.view.type)
    return {different, fmt::format("{} bytes, interpreted as {}", getName(storage.view.type), getName(accessed.type))};
  const View& batchView = argument.regions[0].view;
  const Index stride = storage.view.shape.batch == 1 ? 0 : storage.view.batchStride;
  if (batchView.shape.batch > 1 && batchView.batchStride != stride && argument.parameter->batchStride != Param::none)
    return {different,
            fmt::format("batch stride {}; yours is {}", formatInteger(batchView.batchStride), formatInteger(stride))};
  if (!argument.isPointerArray && argument.getBatchCount() < storage.view.shape.batch &&
      argument.parameter->batchStride != Param::none && resolved.program.countCalls() == 1)
    return {partial, fmt::format("only {} of your {}", formatInteger(argument.getBatchCount()),
                                 formatCount(storage.view.shape.batch, "batch item"))};
  const auto directRelation = classifyLayout(storage, accessed, false);
  const auto transposedRelation = classifyLayout(storage, accessed.getTransposed(), true);
  if (directRelation && (!transposedRelation || directRelation->kind <= transposedRelation->kind))
    return *directRelation;
  return transposedRelation.value_or(LayoutRelation{different, fmt::format("not the {} you stored", storage.name)});
}

std::vector<std::string> formatMemoryErrors(const MemoryReplay& replay, const ArrayArgument& argument) {
  std::vector<std::string> errors;
  const ResolvedOperand& storage = replay.getResolvedCase().operands[argument.operand];
  if (argument.reads || argument.writes) {
    const Range extent = argument.getExtent();
    if (extent.begin < 0) errors.push_back(fmt::format("goes {} before the start", formatByteSize(-extent.begin)));
    if (extent.end > storage.allocBytes)
      errors.push_back(fmt::format("goes {} past the end", formatByteSize(extent.end - storage.allocBytes)));
  }
  int previousLine = 0;
  for (const Hazard& hazard : replay.getCheckResult().trace->hazards) {
    if (hazard.step != argument.step) continue;
    if (hazard.threads) {
      if (hazard.access.buffer != argument.operand || (hazard.fault && hazard.fault->kind == Fault::Kind::null))
        continue;
      const int line = hazard.threads->first.line;
      errors.push_back((std::exchange(previousLine, line) == line ? "" : fmt::format("line {}: ", line)) +
                       formatLaunchHazard(hazard));
      continue;
    }
    if (hazard.fault && hazard.fault->buffer == argument.operand) errors.emplace_back("this pointer faults");
    if (hazard.access.parameter != argument.parameter || hazard.access.buffer != argument.operand) continue;
    const std::string count = formatCount(hazard.elementCount, "element");
    switch (hazard.kind) {
      case Hazard::Kind::notCopied: errors.push_back(fmt::format("reads {} not copied", count)); break;
      case Hazard::Kind::padding: errors.push_back(fmt::format("reads {} of padding", count)); break;
      case Hazard::Kind::uninitialized:
        errors.push_back("reads " + formatCount(hazard.elementCount, "uninitialized element"));
        break;
      case Hazard::Kind::alias:
        errors.push_back(fmt::format("overlaps argument {}", getName(hazard.aliasedParam)));
        break;
      case Hazard::Kind::selfOverlap: errors.emplace_back("several elements share an address"); break;
      default: break;
    }
  }
  return errors;
}

}  // namespace blascope::inspect
