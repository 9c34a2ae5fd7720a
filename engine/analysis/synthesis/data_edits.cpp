#include "engine/analysis/synthesis/data_edits.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/analysis/synthesis/layout_edits.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/error.h"
#include "engine/core/matrix/number.h"
#include "engine/model/case/encoded_data.h"

namespace blascope {
namespace {

bool dependsOnSeed(const std::string& fill) {
  if (!isNamedFill(fill)) return false;
  constexpr Shape shape{1, 4, 4};
  bool differs = false;
  forEachElement(shape, [&](const ElementIndex& element) {
    differs |= computeFillValue({fill, 1}, ElementType::f64, shape, element) !=
               computeFillValue({fill, 2}, ElementType::f64, shape, element);
  });
  return differs;
}

void requireNoObservedValues(const Case& source) {
  for (const Operand& operand : source.operands)
    if (operand.observed)
      throw InputError("The observed values of {} were computed from the present data, so the data is kept.",
                       operand.name);
}

/// The operands that are a solve's coefficient matrix, which must stay invertible.
std::set<int> findCoefficientOperands(const ResolvedCase& resolved) {
  std::set<int> operands;
  for (const Assignment& assignment : resolved.specification)
    forEachNode(assignment.value, [&](const Formula& node) {
      if (!node.isSolve()) return;
      forEachNode(node.args[node.op == Formula::Op::solveLeft ? 0 : 1], [&](const Formula& leaf) {
        if (leaf.op == Formula::Op::symbol) operands.insert(leaf.symbol);
      });
    });
  return operands;
}

void setFill(Operand& operand, std::string fill) {
  operand.fill = std::move(fill);
  operand.values.reset();
  operand.elementEdits.clear();
}

/// Makes the named sizes of matrices equal and large enough for a picture. Padding is kept.
void enlargeMatrices(Case& source, const SizeValues& sizes, Index extent) {
  std::set<std::string> names;
  for (const Operand& operand : source.operands)
    for (std::size_t i = operand.shape.size() == 3 ? 1 : 0; operand.shape.size() >= 2 && i < operand.shape.size(); ++i)
      if (sizes.contains(operand.shape[i])) names.insert(operand.shape[i]);
  if (std::ranges::all_of(names, [&](const std::string& name) { return sizes.at(name) >= extent / 2; })) return;
  for (const std::string& name : names) source.setSize(name, std::to_string(extent));
  for (Operand& operand : source.operands) {
    if (!std::ranges::any_of(operand.shape, [&](const std::string& size) { return names.contains(size); })) continue;
    if (!operand.ld.empty()) setPadding(operand, std::max<Index>(0, computePadding(operand, sizes)));
    if (operand.values) setFill(operand, "integers");
    operand.resetByteCounts();
  }
}

/// Enlarges the matrices, and returns those that can show a picture. The one that the call takes first comes first.
std::vector<int> preparePictureOperands(Case& source, const ResolvedCase& resolved, Index extent) {
  requireNoObservedValues(source);
  const std::set<int> coefficients = findCoefficientOperands(resolved);
  std::vector<int> operands;
  for (int i = 0; i < std::ssize(source.operands); ++i) {
    const ResolvedOperand& storage = resolved.operands[i];
    if (storage.isReadBySpecification && storage.rank >= 2 && source.operands[i].shape.back() != "1" &&
        !coefficients.contains(i))
      operands.push_back(i);
  }
  if (operands.empty()) throw InputError("The formula reads no matrix that can show a picture.");
  const Call* call = resolved.program.findLastCall();
  const int callOperand =
      call != nullptr && call->getFamily().hasParam(Param::A) ? (*call)[Param::A].pointer.buffer : -1;
  std::ranges::stable_sort(operands, {}, [&](int operand) {
    return std::pair(resolved.operands[operand].structure != Structure::general, operand != callOperand);
  });
  enlargeMatrices(source, resolved.sizes, extent);
  return operands;
}

}  // namespace

void regenerateData(Case& source) {
  requireNoObservedValues(source);
  ++source.seed;
  if (std::ranges::any_of(source.operands, dependsOnSeed, &Operand::fill)) return;
  const ResolvedCase resolved = resolveData(source);
  const std::set<int> coefficients = findCoefficientOperands(resolved);
  bool hasChanged = false;
  for (int i = 0; i < std::ssize(source.operands); ++i) {
    Operand& operand = source.operands[i];
    // Scalars are coefficients, unless the formula has no array.
    const bool isCoefficient = operand.shape.empty() && !std::ranges::all_of(source.operands, [](const Operand& other) {
                                 return other.shape.empty();
                               });
    if (operand.fill.empty() || isCoefficient || isEncodedSymbol(resolved.specification, i)) continue;
    operand.fill = coefficients.contains(i) ? "well-conditioned" : "integers";
    hasChanged = true;
  }
  if (!hasChanged) throw InputError("No operand has a fill to regenerate. Entered values are kept.");
}

void applyLetterFills(Case& source) {
  // None of these letters has a mirror symmetry.
  constexpr std::string_view letters = "FRGPJL";
  std::vector<int> operands = preparePictureOperands(source, *resolveCaseOrReference(source), letterExtent);
  std::ranges::sort(operands);
  for (std::size_t i = 0; i < operands.size(); ++i)
    setFill(source.operands[operands[i]], std::string("letter-") + letters[i % letters.size()]);
}

int applyLetterTimesIdentity(Case& source, Index extent) {
  const ResolvedCasePtr resolved = resolveCaseOrReference(source);
  const std::vector<int> operands = preparePictureOperands(source, *resolved, extent);
  for (const int operand : operands)
    setFill(source.operands[operand], resolved->operands[operand].isAssigned ? "0" : "identity");
  for (const int operand : findCoefficientOperands(*resolved)) setFill(source.operands[operand], "identity");
  setFill(source.operands[operands.front()], "letter-F");
  return operands.front();
}

Matrix samplePicture(const Matrix& picture, const ResolvedOperand& storage) {
  const View view = View::makeContiguous(storage.view.type, storage.view.shape, Order::row);
  const auto samplePixel = [&](const ElementIndex& element) {
    const ElementIndex pixel{0, element.row * picture.getShape().rows / view.shape.rows,
                             element.col * picture.getShape().cols / view.shape.cols};
    return Complex(std::round(100 * picture.at(pixel).real()));
  };
  const auto buffer = HostBuffer::allocate(view.getExtent().end);
  applyFill({.custom = samplePixel, .structure = storage.structure, .nonzero = storage.nonzero}, view,
            buffer->getBytes(), {});
  return {buffer, view};
}

void setValues(Operand& operand, Matrix values) {
  setFill(operand, "");
  operand.values = Values{std::move(values)};
}

}  // namespace blascope
