#include "engine/frontend/builder/copy_checks.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix/byte_set.h"
#include "engine/model/case/resolved_operand.h"

namespace blascope::frontend {
namespace {

/// Larger copies are not checked for gaps, because the ByteSet needs one bit per byte.
constexpr Index maxCheckedBytes = Index{1} << 32;

/// The region as a matrix of bytes. Empty if it depends on a guessed size.
std::optional<View> evaluateRegion(const SizeTable& sizes, const ByteRegion& region) {
  const auto evaluateExpr = [&](const Expr& value) { return sizes.evaluateAsInteger(value).value_or(0); };
  if (sizes.dependsOnGuess(makeProduct({region.offset, region.width, region.height, region.pitch})))
    return std::nullopt;
  return View{.type = ElementType::i8,
              .shape = {1, evaluateExpr(region.width), evaluateExpr(region.height)},
              .origin = evaluateExpr(region.offset),
              .colStride = evaluateExpr(region.pitch)};
}

/// Returns the value of upload_bytes or download_bytes; empty means the entire operand.
std::string findCopiedBytes(CaseBuilder& builder, const OperandBuilder& entry, const std::vector<ByteRegion>& regions,
                            bool isUpload) {
  if (regions.empty()) return "";
  const auto prefixLength = getPrefixLength(regions);
  if (prefixLength && !regions[0].fillsTarget) return builder.formatByteCount(prefixLength);
  const ResolvedOperand resolvedOperand = builder.resolveEntryStorage(entry);
  const int line = regions.back().line;
  const auto reportUnanalyzed = [&] {
    builder.addNote(ImportNote::Kind::unanalyzed, line,
                    fmt::format("This copies only a part of {}, or a part that is not followed.", entry.operand.name));
    return "";
  };
  if (resolvedOperand.requiredBytes > maxCheckedBytes) return reportUnanalyzed();
  ByteSet copied(resolvedOperand.requiredBytes, 1);
  for (const ByteRegion& region : regions) {
    const std::optional<View> view = evaluateRegion(builder.program.sizes, region);
    if (!view || view->shape.cols > maxCheckedBytes) return reportUnanalyzed();
    copied.add(*view);
  }
  const ByteSet::Coverage coverage = copied.computeCoverage(resolvedOperand.view);
  if (coverage.outsideBytes == 0) return "";
  if (std::ranges::any_of(regions, &ByteRegion::fillsTarget)) return reportUnanalyzed();
  const Index prefixBytes = coverage.outsideSpan.begin;
  if (prefixBytes > 0 && copied.countBytes({prefixBytes, resolvedOperand.requiredBytes}) == 0)
    return std::to_string(prefixBytes);
  const bool isPitched = !isLiteral(regions.back().height, 1);
  if ((!isUpload && !isPitched) || builder.isGuessed(Question::Kind::shape, entry.operand.name))
    return reportUnanalyzed();
  const bool isWidthInElements = isPitched && coverage.insideBytes * getElementSize(resolvedOperand.view.type) ==
                                                  coverage.insideBytes + coverage.outsideBytes;
  builder.addFault({HostFault::Kind::copy, line,
                    fmt::format("{} of the {} of {} are never copied {}{}.", formatInteger(coverage.outsideBytes),
                                formatCount(coverage.insideBytes + coverage.outsideBytes, "byte"), entry.operand.name,
                                isUpload ? "to the GPU" : "to the host",
                                isWidthInElements ? fmt::format(": the width {} is in elements, but must be in bytes",
                                                                formatExpr(regions.back().width))
                                                  : "")});
  return "";
}

/// True if upload_bytes or download_bytes already states this copy, so that the check finds its failure.
bool isStatedInCase(CaseBuilder& builder, const CopiedRegion& side) {
  return getPrefixLength({side.region}) && std::ranges::any_of(builder.operands, [&](const OperandBuilder& entry) {
           const std::string bytes = entry.buffer == side.buffer ? builder.formatByteCount(side.region.width) : "";
           return !bytes.empty() && (entry.operand.uploadBytes == bytes || entry.operand.downloadBytes == bytes);
         });
}

/// Returns true if the copy fails or has a fault on this side.
bool checkCopySide(CaseBuilder& builder, const CopiedRegion& side) {
  const SizeTable& sizes = builder.program.sizes;
  const Allocation& buffer = builder.program.buffers[side.buffer];
  const std::optional<View> view = evaluateRegion(sizes, side.region);
  if (!view || view->shape.empty()) return false;
  const auto addFault = [&](HostFault::Kind kind, std::string message) {
    builder.addFault({kind, side.region.line, std::move(message)});
    return true;
  };
  const bool isPitched = view->shape.cols > 1;
  if (isPitched && view->colStride < view->shape.rows && view->colStride > 0)
    return addFault(HostFault::Kind::copy, fmt::format("This copies lines of {} with a pitch of only {} in {}.",
                                                       formatCount(view->shape.rows, "byte"),
                                                       formatCount(view->colStride, "byte"), buffer.name));
  const auto capacity =
      buffer.bytes && !sizes.dependsOnGuess(*buffer.bytes) ? sizes.evaluateAsInteger(*buffer.bytes) : std::nullopt;
  if (capacity && view->getExtent().end > *capacity)
    return isStatedInCase(builder, side) ||
           addFault(buffer.memory == MemorySpace::device ? HostFault::Kind::failedCopy : HostFault::Kind::copy,
                    fmt::format("This copy reaches byte {} of {}, which holds {}.",
                                formatInteger(view->getExtent().end), buffer.name, formatCount(*capacity, "byte")));
  if (!isPitched || !buffer.layoutHint || buffer.layoutHint->evidence == LayoutHint::Evidence::none ||
      !findCTypeByName(buffer.type))
    return false;
  // A copy of one row or column, or of complete batch entries, may have a different pitch.
  const Index elementSize = getElementSize(findCTypeByName(buffer.type)->element);
  const Index indexedPitch = sizes.evaluateAsInteger(buffer.layoutHint->pitch).value_or(0) * elementSize;
  if (indexedPitch <= 0 || view->colStride % indexedPitch == 0 || view->shape.rows <= elementSize ||
      view->shape.rows > indexedPitch || sizes.dependsOnGuess(buffer.layoutHint->pitch))
    return false;
  return addFault(HostFault::Kind::copy, fmt::format("This copies {} with a pitch of {}, but {} with a pitch of {}.",
                                                     buffer.name, formatCount(view->colStride, "byte"),
                                                     buffer.layoutHint->description, formatInteger(indexedPitch)));
}

}  // namespace

std::optional<Expr> getPrefixLength(const std::vector<ByteRegion>& regions) {
  const auto isSamePrefix = [&](const ByteRegion& region) {
    return isLiteral(region.offset, 0) && isLiteral(region.height, 1) && region.width == regions[0].width;
  };
  return !regions.empty() && std::ranges::all_of(regions, isSamePrefix) ? std::optional(regions[0].width)
                                                                        : std::nullopt;
}

void applyCopiedRegions(CaseBuilder& builder, OperandBuilder& entry) {
  Operand& operand = entry.operand;
  const Site& site = builder.site;
  if (builder.program.buffers[entry.buffer].isScalar) return;
  const std::string uploadBytes = findCopiedBytes(builder, entry, site.getContents(entry.buffer).regions, true);
  std::string downloadBytes;
  if (site.downloads.contains(entry.buffer) && site.outputs.contains(entry.buffer))
    downloadBytes = findCopiedBytes(builder, entry, site.downloads.at(entry.buffer), false);
  // An allocation that is not in the source is assumed to hold at least the copied bytes.
  const bool isAllocationKnown = !operand.allocBytes.empty();
  for (const std::string& bytes : {uploadBytes, downloadBytes})
    if (!isAllocationKnown && !bytes.empty() &&
        builder.evaluateSize(bytes) >= builder.resolveEntryStorage(entry).allocBytes)
      operand.allocBytes = bytes;
  operand.uploadBytes = uploadBytes;
  operand.downloadBytes = downloadBytes;
}

void checkCopies(CaseBuilder& builder) {
  for (auto [first, second] : builder.program.copies) {
    if (builder.program.buffers[first.buffer].memory == MemorySpace::host) std::swap(first, second);
    if (!checkCopySide(builder, first)) checkCopySide(builder, second);
  }
}

}  // namespace blascope::frontend
