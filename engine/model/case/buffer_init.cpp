#include "engine/model/case/buffer_init.h"

#include <unordered_map>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix/transfer.h"
#include "engine/math/expression/c_value.h"

namespace blascope {
namespace {

/// In a fill, 1/2 evaluates to 0.5.
void makeLiteralsReal(Expr& expr) {
  if (expr.kind == Expr::Kind::number && expr.text.find_first_not_of("0123456789") == std::string::npos)
    expr.text += '.';
  for (Expr& arg : expr.args) makeLiteralsReal(arg);
}

std::function<Complex(const ElementIndex&)> makeFormulaFill(const std::string& text, const SizeValues& sizes) {
  Expr expr = parseExpression(text, "fill");
  makeLiteralsReal(expr);
  return [expr = std::move(expr), &sizes](const ElementIndex& element) {
    const auto lookup = [&](const std::string& name) {
      if (name == "i") return CValue::fromNumber(static_cast<double>(element.row));
      if (name == "j") return CValue::fromNumber(static_cast<double>(element.col));
      if (name == "b") return CValue::fromNumber(static_cast<double>(element.batchIndex));
      if (const auto size = sizes.find(name); size != sizes.end())
        return CValue::fromNumber(static_cast<double>(size->second));
      std::vector<std::string> fillNames;
      for (const FillKind& kind : getFillKinds()) fillNames.emplace_back(kind.name);
      throw InputError("fill: {} is not a size, or i, j or b; the nearest named fill is {}", name,
                       findClosestMatch(name, fillNames));
    };
    return evaluateC(expr, lookup).toNumber();
  };
}

/// The source of an operand's values.
class ValueSource {
 public:
  ValueSource(const ResolvedCase& resolved, int index)
      : operand_(resolved.source.operands[index]),
        storage_(resolved.operands[index]),
        fill_{.seed = computeOperandSeed(operand_.name, resolved.source.seed),
              .structure = storage_.structure,
              .nonzero = storage_.nonzero} {
    const auto constant = operand_.fill.empty() ? Complex() : parseNumber(operand_.fill);
    if (operand_.values) {
      values_ = operand_.values->matrix;
      if (storage_.rank == 1 && values_.getShape().rows == 1) values_ = values_.getTransposed();
    } else if (constant) {
      values_ = Matrix::fromNumber(*constant);
      values_.view = {.type = values_.view.type, .shape = storage_.view.shape, .rowStride = 0, .colStride = 0};
    } else if (isNamedFill(operand_.fill)) {
      fill_.kind = operand_.fill;
    } else {
      fill_.custom = makeFormulaFill(operand_.fill, resolved.sizes);
    }
    if (values_.bytes) fill_.values = &values_;
  }
  ValueSource(const ValueSource&) = delete;
  ValueSource& operator=(const ValueSource&) = delete;

  const Matrix& getExplicitValues() const { return values_; }

  Complex getUneditedValue(const ElementIndex& element) const {
    return computeFillValue(fill_, storage_.view.type, storage_.view.shape, element);
  }
  Complex at(const ElementIndex& element) const { return findEdit(element).value_or(getUneditedValue(element)); }

  void writeValues(const View& view, std::span<std::byte> memory, const TaskContext& task) const {
    applyFill(fill_, view, memory, task);
    for (const auto& [edited, ignored] : operand_.elementEdits)
      for (const ElementIndex element : {edited, ElementIndex{edited.batchIndex, edited.col, edited.row}})
        if (const auto value = findEdit(element))
          scatterTile(&*value, view, {element.batchIndex, element.row, element.col, 1, 1}, memory);
  }

 private:
  /// An edit also applies to the transposed element of a symmetric matrix, and is ignored where the shape or structure
  /// excludes it.
  std::optional<Complex> findEdit(const ElementIndex& element) const {
    const Shape& shape = storage_.view.shape;
    const bool isEditable = storage_.nonzero.contains(element.row, element.col) &&
                            !(isUnit(storage_.structure) && element.row == element.col);
    if (!isEditable || element.batchIndex >= shape.batch || element.row >= shape.rows || element.col >= shape.cols)
      return std::nullopt;
    const bool hermitian = storage_.structure == Structure::hermitian;
    auto found = operand_.elementEdits.find(element);
    const auto transposedEdit = operand_.elementEdits.find({element.batchIndex, element.col, element.row});
    if (isMirrored(storage_.structure) && transposedEdit != operand_.elementEdits.end() &&
        (found == operand_.elementEdits.end() || element.row < element.col))
      return hermitian ? std::conj(transposedEdit->second) : transposedEdit->second;
    if (found == operand_.elementEdits.end()) return std::nullopt;
    return hermitian && element.row == element.col ? found->second.real() : found->second;
  }

  const Operand& operand_;
  const ResolvedOperand& storage_;
  Matrix values_;
  Fill fill_;
};

bool isSameValue(Complex a, Complex b) { return a == b || (isNan(a) && isNan(b)); }

void requireRepresentable(const ResolvedOperand& storage, const ElementIndex& element, Complex value) {
  const ElementType type = storage.view.type;
  const Complex stored = roundToType(type, value);
  const bool isRepresentable =
      isInteger(type) ? stored == value : (isComplex(type) || value.imag() == 0) && isFinite(stored) == isFinite(value);
  if (!isRepresentable)
    throw InputError("{} is {}, which {} cannot hold", formatElement(storage.name, storage.rank, element),
                     formatNumber(value), getName(type));
}

void validateValues(const ResolvedOperand& storage, const ValueSource& source) {
  const Matrix& values = source.getExplicitValues();
  const Shape& shape = storage.view.shape;
  if (values.getShape() != shape && !(shape.empty() && values.getShape().empty()))
    throw InputError("its shape is {}, but its values are {}", formatShape(shape), formatShape(values.getShape()));
  const bool isStructured = storage.structure != Structure::general || storage.nonzero != Band{};
  if (values.view.type == storage.view.type && !isStructured) return;
  forEachElement(shape, [&](const ElementIndex& element) {
    const Complex value = values.at(element);
    requireRepresentable(storage, element, value);
    if (!isStructured) return;
    if (const Complex expected = source.getUneditedValue(element); !isSameValue(value, expected))
      throw InputError("{} is {}, but the matrix's structure or band needs {} there",
                       formatElement(storage.name, storage.rank, element), formatNumber(value), formatNumber(expected));
  });
}

/// Elements may share an address, as in a broadcast, only if they are read-only and equal.
void validateOverlap(const ResolvedOperand& storage, const Operand& operand, const ValueSource& source) {
  constexpr Index maxCheckedElements = Index{1} << 20;
  const View& view = storage.view;
  const bool isConstant =
      parseNumber(operand.fill) && operand.elementEdits.empty() && storage.structure == Structure::general;
  if (view.hasDisjointStrides() || (!storage.isAssigned && (isConstant || !storage.isInitialized))) return;
  if (view.shape.getElementCount() > maxCheckedElements)
    throw InputError("its strides interleave or overlap, which takes a constant fill or at most {} elements",
                     formatInteger(maxCheckedElements));
  std::unordered_map<Index, ElementIndex> elementsByAddress;
  forEachElement(view.shape, [&](const ElementIndex& element) {
    if (!view.isStored(element.row, element.col)) return;
    const auto [existing, isNew] = elementsByAddress.emplace(view.getAddress(element), element);
    if (!isNew && (storage.isAssigned || !isSameValue(source.at(element), source.at(existing->second))))
      throw InputError("its strides put {} and {} at one address, but they hold different values",
                       formatElement(storage.name, storage.rank, existing->second),
                       formatElement(storage.name, storage.rank, element));
  });
}

}  // namespace

std::optional<FillSpec> makeFillSpec(const ResolvedCase& resolved, int operand, UninitializedFill uninitializedFill) {
  const ResolvedOperand& storage = resolved.operands[operand];
  const Operand& declared = resolved.source.operands[operand];
  if (!isNamedFill(declared.fill) || !declared.elementEdits.empty() || !storage.view.hasDisjointStrides())
    return std::nullopt;
  return FillSpec{declared.fill,       computeOperandSeed(declared.name, resolved.source.seed),
                  storage.structure,   storage.nonzero,
                  storage.view,        storage.allocBytes,
                  storage.uploadBytes, static_cast<std::byte>(uninitializedFill)};
}

ConstHostBufferPtr makeInitialBuffer(const ResolvedCase& resolved, int operand, UninitializedFill uninitializedFill,
                                     HostBuffer::Sharing sharing, const TaskContext& task) {
  const ResolvedOperand& storage = resolved.operands[operand];
  if (!storage.isInitialized || !storage.pointers.empty()) return nullptr;
  if (const auto spec = makeFillSpec(resolved, operand, uninitializedFill)) return generateBuffer(*spec, sharing, task);
  const Operand& declared = resolved.source.operands[operand];
  const bool isFullyWritten =
      storage.view.hasDisjointStrides() && storage.uploadBytes == storage.requiredBytes &&
      storage.view.countStoredElements() * getElementSize(storage.view.type) == storage.allocBytes;
  if (const auto& values = declared.values;
      isFullyWritten && values && declared.elementEdits.empty() && sharing == HostBuffer::Sharing::local &&
      values->matrix.view == storage.view && values->matrix.bytes->size() == storage.allocBytes)
    return values->matrix.bytes;
  const auto buffer = HostBuffer::allocate(storage.allocBytes, sharing);
  if (!isFullyWritten) setBytes(buffer->getBytes(), static_cast<std::byte>(uninitializedFill));
  const ValueSource source(resolved, operand);
  if (storage.view.hasDisjointStrides()) {
    source.writeValues(storage.view, buffer->getBytes().first(storage.uploadBytes), task);
  } else {  // Threads must not write one address, even with one value.
    forEachElement(storage.view.shape, [&](const ElementIndex& element) {
      task.throwIfStopped();
      const Complex value = source.at(element);
      scatterTile(&value, storage.view, {element.batchIndex, element.row, element.col, 1, 1},
                  buffer->getBytes().first(storage.uploadBytes));
    });
  }
  return buffer;
}

bool isFullyUploaded(const ResolvedOperand& storage) {
  return !storage.isInitialized || (storage.isViewComplete() && storage.uploadBytes >= storage.requiredBytes);
}

Matrix makeFullMatrix(const ResolvedCase& resolved, int operand, const TaskContext& task) {
  const ResolvedOperand& storage = resolved.operands[operand];
  const View view = storage.isViewComplete() && storage.view.hasDisjointStrides()
                        ? storage.view
                        : View::makeContiguous(storage.view.type, storage.view.shape);
  const auto buffer = HostBuffer::allocate(view.getExtent().end);
  ValueSource(resolved, operand).writeValues(view, buffer->getBytes(), task);
  return {buffer, view};
}

std::string makeValuesKey(const ResolvedCase& resolved, int operand) {
  const Operand& declared = resolved.source.operands[operand];
  const ResolvedOperand& storage = resolved.operands[operand];
  std::string key = fmt::format("{} {} {} {} {},{} {} {} [{}]", declared.name, getName(storage.view.type),
                                formatShape(storage.view.shape), static_cast<int>(storage.structure),
                                storage.nonzero.below, storage.nonzero.above, resolved.source.seed,
                                declared.values ? declared.values->matrix.bytes->getSerial() : 0, declared.fill);
  for (const auto& [element, value] : declared.elementEdits) key += formatElement("", 3, element) + formatNumber(value);
  if (!isNamedFill(declared.fill) && !parseNumber(declared.fill))
    for (const auto& [size, value] : resolved.sizes) key += fmt::format(" {}={}", size, value);
  return key;
}

std::string makeBufferKey(const ResolvedCase& resolved, int operand, UninitializedFill uninitializedFill) {
  const ResolvedOperand& storage = resolved.operands[operand];
  const View& view = storage.view;
  return fmt::format("{} at {} by {},{},{} {} {},{} in {},{} {}", makeValuesKey(resolved, operand), view.origin,
                     view.rowStride, view.colStride, view.batchStride, static_cast<int>(view.packing),
                     view.stored.below, view.stored.above, storage.allocBytes, storage.uploadBytes,
                     static_cast<int>(uninitializedFill));
}

void validateData(const ResolvedCase& resolved, int operand) {
  const Operand& declared = resolved.source.operands[operand];
  const ResolvedOperand& storage = resolved.operands[operand];
  const ValueSource source(resolved, operand);
  if (declared.values) validateValues(storage, source);
  if (const auto constant = parseNumber(declared.fill))
    requireRepresentable(storage, {}, *constant);
  else if (!declared.fill.empty() && !isNamedFill(declared.fill))
    source.getUneditedValue({});  // Throws if the formula uses an unknown name.
  for (const auto& [element, value] : declared.elementEdits) requireRepresentable(storage, element, value);
  validateOverlap(storage, declared, source);
  if (!declared.observed) return;
  const Shape& shape = storage.view.shape;
  if (!storage.isAssigned) throw InputError("observed belongs on an operand that mean assigns");
  if (const Shape observedShape = declared.observed->matrix.getShape();
      observedShape != shape && (storage.rank != 1 || observedShape != shape.getTransposed()))
    throw InputError("its shape is {}, but its observed values are {}", formatShape(shape), formatShape(observedShape));
}

Complex computeElementValue(const ResolvedCase& resolved, int operand, const ElementIndex& element) {
  const ResolvedOperand& storage = resolved.operands[operand];
  if (!storage.isInitialized) return std::numeric_limits<double>::quiet_NaN();
  return roundToType(storage.view.type, ValueSource(resolved, operand).at(element));
}

}  // namespace blascope
