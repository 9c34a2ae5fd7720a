#include "engine/model/case/resolved_operand.h"

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

/// No machine has this many elements, and products of two stay exact in a long double's exponent range.
constexpr Index maxElementCount = Index{1} << 42;

std::string getValueOrDefault(const std::string& text, const std::string& fallback) {
  return text.empty() ? fallback : text;
}

Triangle getStoredTriangle(const Operand& operand) {
  if (operand.stored != Triangle::all) return operand.stored;
  if (operand.packed && isLower(operand.structure)) return Triangle::lower;
  if (operand.packed && isUpper(operand.structure)) return Triangle::upper;
  if (isMirrored(operand.structure) && operand.band.size() == 2 && operand.band[0] != operand.band[1]) {
    if (operand.band[1] == "0") return Triangle::lower;
    if (operand.band[0] == "0") return Triangle::upper;
  }
  return Triangle::all;
}

/// Sets every field except `pointer`, which needs the strides' signs.
LayoutExpressions makeStrideExpressions(const Operand& operand) {
  const std::size_t rank = operand.shape.size();
  const auto getAxis = [&](const std::vector<std::string>& list, std::size_t axisIndex,
                           const char* fallback) -> std::string {
    if (axisIndex == 0) return rank == 3 ? list[0] : fallback;
    const std::size_t index = rank == 3 ? axisIndex : axisIndex - 1;
    return index < rank ? list[index] : fallback;
  };
  LayoutExpressions text{getAxis(operand.shape, 0, "1"), getAxis(operand.shape, 1, "1"),
                         getAxis(operand.shape, 2, "1")};
  if (!operand.strides.empty()) {
    text.batchStride = getAxis(operand.strides, 0, "0");
    text.rowStride = getAxis(operand.strides, 1, "1");
    text.colStride = getAxis(operand.strides, 2, "1");
    return text;
  }
  if (rank < 2) {
    text.rowStride = getValueOrDefault(operand.inc, "1");
    text.colStride = "1";
    text.batchStride = "0";
    return text;
  }
  const bool isRowMajor = operand.order == Order::row;
  text.ld = getValueOrDefault(operand.ld, isRowMajor ? text.cols : text.rows);
  std::string lineStride = text.ld;
  if (!operand.band.empty()) {
    const Triangle triangle = getStoredTriangle(operand);
    text.below = triangle == Triangle::upper ? "0" : operand.band[0];
    text.above = triangle == Triangle::lower ? "0" : operand.band[1];
    text.ld = getValueOrDefault(operand.ld, formatSum(formatSum(text.below, text.above), "1"));
    lineStride = formatSum(text.ld, "-1");
  }
  const std::string step = getValueOrDefault(operand.inc, "1");
  text.rowStride = isRowMajor ? lineStride : step;
  text.colStride = isRowMajor ? step : lineStride;
  std::string matrixSize = formatProduct(text.ld, isRowMajor ? text.rows : text.cols);
  if (operand.packed) matrixSize = formatQuotient(formatProduct(text.rows, formatSum(text.rows, "1")), 2);
  text.batchStride = rank == 3 ? getValueOrDefault(operand.batchStride, matrixSize) : "0";
  return text;
}

void checkKeys(const Operand& operand) {
  const std::size_t rank = operand.shape.size();
  const auto requireCondition = [](bool condition, std::string_view cause) {
    if (!condition) throw InputError("{}", cause);
  };
  const bool isPackedOrBanded = operand.packed || !operand.band.empty();
  requireCondition(rank <= 3, "shape has at most three entries: [batch, rows, cols]");
  requireCondition(operand.strides.empty() || operand.strides.size() == rank,
                   "strides needs one entry for each entry of shape");
  requireCondition(operand.strides.empty() ||
                       (operand.ld.empty() && operand.inc.empty() && operand.batchStride.empty() && !isPackedOrBanded),
                   "strides takes the place of ld, inc, batch_stride, band and packed");
  requireCondition(rank < 2 || operand.order || !operand.strides.empty(),
                   R"(a matrix needs order = "row" or "col", or strides)");
  requireCondition(rank >= 2 || operand.ld.empty(), "ld is for matrices; a vector has inc");
  requireCondition(rank == 1 || operand.inc.empty(), "inc is for vectors; a matrix has ld or strides");
  requireCondition(rank == 3 || operand.batchStride.empty(), "batch_stride needs a shape of [batch, rows, cols]");
  requireCondition(
      rank >= 2 || (!isPackedOrBanded && operand.structure == Structure::general && operand.stored == Triangle::all),
      "structure, stored, band and packed are for matrices");
  requireCondition(operand.band.empty() || operand.band.size() == 2, "band is [kl, ku]");
  requireCondition(!operand.packed || (operand.band.empty() && operand.ld.empty()), "packed storage has no band or ld");
  requireCondition(!operand.packed || getStoredTriangle(operand) != Triangle::all,
                   R"(packed needs stored = "lower" or "upper")");
  requireCondition(operand.fill.empty() || !operand.values, "it has both a fill and values; keep one");
}

class OperandResolver {
 public:
  OperandResolver(const Operand& operand, const SizeValues& sizes)
      : operand_(operand), sizes_(sizes), layout_(makeStrideExpressions(operand)) {}

  ResolvedOperand resolve() {
    storage_ = {.name = operand_.name,
                .rank = static_cast<int>(operand_.shape.size()),
                .structure = operand_.structure,
                .memory = operand_.memory,
                .isInitialized = operand_.isInitialized()};
    View& view = storage_.view;
    view.type = operand_.type;
    view.shape = {evaluateCount(layout_.batch, "shape"), evaluateCount(layout_.rows, "shape"),
                  evaluateCount(layout_.cols, "shape")};
    const double elementCount = static_cast<double>(view.shape.batch) * static_cast<double>(view.shape.rows) *
                                static_cast<double>(view.shape.cols);
    if (elementCount > maxElementCount)
      throw makeTooLargeError(elementCount * static_cast<double>(getElementSize(view.type)));
    resolveStructure();
    resolveStrides();
    resolveAllocation();
    return storage_;
  }

 private:
  static InputError makeTooLargeError(double bytes) {
    return InputError("it needs {}, more memory than the machine has", formatByteSize(bytes));
  }

  Index evaluateBoundedInteger(const std::string& text, const char* key) const {
    const Index value = evaluateInteger(text, sizes_, key);
    if (value > 16 * maxElementCount || value < -16 * maxElementCount)
      throw InputError("{} is {}, which needs more memory than the machine has", key, formatInteger(value));
    return value;
  }

  Index evaluateCount(const std::string& text, const char* key) const {
    const Index value = evaluateBoundedInteger(text, key);
    if (value < 0)
      throw InputError("{} has {}, which is negative", key,
                       parseIntegerLiteral(text) ? text : fmt::format("{} = {}", text, value));
    return value;
  }

  void resolveStructure() {
    View& view = storage_.view;
    const Structure structure = operand_.structure;
    const Triangle triangle = getStoredTriangle(operand_);
    if ((isMirrored(structure) || operand_.packed) && view.shape.rows != view.shape.cols)
      throw InputError("it is {}, but must be square to be {}", formatShape(view.shape),
                       operand_.packed ? "packed" : structureNames[static_cast<int>(structure)]);
    if (triangle != Triangle::all) view.stored = triangle == Triangle::lower ? Band::makeLower() : Band::makeUpper();
    if (isLower(structure) || isUpper(structure))
      storage_.nonzero = isLower(structure) ? Band::makeLower() : Band::makeUpper();
    if (isMirrored(structure) && triangle != Triangle::all)
      view.mirror = structure == Structure::hermitian && isComplex(view.type) ? Mirror::hermitian : Mirror::symmetric;
    if (operand_.band.empty()) return;
    Band band{evaluateCount(operand_.band[0], "band"), evaluateCount(operand_.band[1], "band")};
    view.stored = view.stored.intersect(band);
    if (isMirrored(structure) && triangle == Triangle::all && band.below != band.above)
      throw InputError("a symmetric band needs kl = ku, or stored");
    if (isMirrored(structure)) band = view.getNonzeroBand();
    storage_.nonzero = storage_.nonzero.intersect(band);
  }

  void resolveStrides() {
    View& view = storage_.view;
    const bool isRowMajor = operand_.order == Order::row;
    const char* key = !operand_.strides.empty() ? "strides" : (storage_.rank < 2 ? "inc" : "ld");
    view.rowStride = evaluateBoundedInteger(layout_.rowStride, key);
    view.colStride = evaluateBoundedInteger(layout_.colStride, key);
    view.batchStride = evaluateBoundedInteger(layout_.batchStride, "batch_stride");
    if (operand_.packed) view.packing = isRowMajor ? Packing::rowMajor : Packing::columnMajor;
    const bool isBanded = !operand_.band.empty();
    if (!operand_.ld.empty()) {
      const Index minLd =
          isBanded ? view.stored.below + view.stored.above + 1 : (isRowMajor ? view.shape.cols : view.shape.rows);
      if (const Index ld = evaluateBoundedInteger(operand_.ld, "ld"); ld < minLd && (ld != 0 || isBanded))
        throw InputError("ld is {}, but each {} holds {}", ld, isRowMajor ? "row" : "column",
                         formatCount(minLd, "element"));
    }
    if (isBanded) view.origin = (isRowMajor ? view.stored.below : view.stored.above) * getElementSize(view.type);
    if (operand_.offset.empty())
      view.origin -= std::min<Index>(0, view.getExtent().begin);
    else
      view.origin += evaluateCount(operand_.offset, "offset") * getElementSize(view.type);
    if (const Index minOffset = view.getExtent().begin; minOffset < 0)
      throw InputError(
          "its negative stride reaches {} before the allocation; offset is where the first logical element "
          "lies",
          formatCount(-minOffset / getElementSize(view.type), "element"));
  }

  void resolveAllocation() {
    storage_.requiredBytes = storage_.view.getExtent().end;
    if (storage_.requiredBytes > 16 * maxElementCount)
      throw makeTooLargeError(static_cast<double>(storage_.requiredBytes));
    const auto evaluateByteCount = [&](const std::string& text, const char* key, Index fallback) {
      return text.empty() ? fallback : evaluateCount(text, key);
    };
    storage_.allocBytes = evaluateByteCount(operand_.allocBytes, "alloc_bytes", storage_.requiredBytes);
    storage_.uploadBytes =
        storage_.isInitialized ? evaluateByteCount(operand_.uploadBytes, "upload_bytes", storage_.allocBytes) : 0;
    storage_.downloadBytes = evaluateByteCount(operand_.downloadBytes, "download_bytes", storage_.allocBytes);
    if (storage_.uploadBytes > storage_.allocBytes) storage_.failedUploadBytes = std::exchange(storage_.uploadBytes, 0);
    if (storage_.downloadBytes > storage_.allocBytes)
      storage_.failedDownloadBytes = std::exchange(storage_.downloadBytes, 0);
  }

  const Operand& operand_;
  const SizeValues& sizes_;
  LayoutExpressions layout_;
  ResolvedOperand storage_;
};

}  // namespace

bool ResolvedOperand::isViewComplete() const {
  const Band storedBand = view.stored.intersect(view.shape);
  const Band requiredBand = nonzero.intersect(view.shape);
  return view.mirror != Mirror::none || requiredBand.intersect(storedBand) == requiredBand;
}

std::optional<Complex> ResolvedOperand::getScalarValue() const {
  if (!scalarBytes || uploadBytes < requiredBytes) return std::nullopt;
  return Matrix{scalarBytes, view}.at({});
}

ResolvedOperand resolveOperand(const Operand& operand, const SizeValues& sizes) {
  if (!operand.pointers.empty())
    return OperandResolver({.name = operand.name,
                            .type = ElementType::i64,
                            .shape = {std::to_string(operand.pointers.size())},
                            .fill = "0",
                            .memory = operand.memory},
                           sizes)
        .resolve();
  checkKeys(operand);
  return OperandResolver(operand, sizes).resolve();
}

LayoutExpressions makeLayoutExpressions(const Operand& operand, const ResolvedOperand& storage) {
  LayoutExpressions text = makeStrideExpressions(operand);
  const View& view = storage.view;
  const auto formatLastOffset = [](const std::string& extent, const std::string& stride) {
    return formatProduct(formatSum(extent, "-1"), stride);
  };
  text.pointer = getValueOrDefault(
      operand.offset, view.batchStride < 0 ? formatProduct("-1", formatLastOffset(text.batch, text.batchStride)) : "0");
  if (!operand.offset.empty() && operand.band.empty()) {
    if (view.rowStride < 0) text.pointer = formatSum(text.pointer, formatLastOffset(text.rows, text.rowStride));
    if (view.colStride < 0) text.pointer = formatSum(text.pointer, formatLastOffset(text.cols, text.colStride));
  }
  return text;
}

}  // namespace blascope
