#include "engine/analysis/inspect/equation.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <tuple>
#include <variant>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/matrix_function.h"

namespace blascope::inspect {
namespace {

/// The transposes and conjugations that apply to a subexpression.
struct Orientation {
  bool isTransposed = false, isConjugated = false;
};

/// Writes a formula from left to right.
class EquationWriter {
 public:
  /// Returns the term of an array, with a view that is not yet oriented, or the text of a scalar.
  using SymbolResolver = std::function<std::variant<EquationTerm, std::string>(int symbol)>;

  static Equation writeEquation(const Formula& formula, bool isTransposed, SymbolResolver resolveSymbol) {
    EquationWriter writer(std::move(resolveSymbol));
    writer.writeNode(formula, {isTransposed}, Precedence::sum);
    writer.equation_.suffix = trimWhitespace(writer.text_);
    return std::move(writer.equation_);
  }

 private:
  using Op = Formula::Op;
  using Precedence = FormulaOperator::Precedence;

  explicit EquationWriter(SymbolResolver resolveSymbol) : resolveSymbol_(std::move(resolveSymbol)) {}

  void writeNode(const Formula& node, Orientation orientation, Precedence context) {
    switch (node.op) {
      case Op::symbol: return writeSymbol(node.symbol, orientation);
      case Op::number: return writeNumber(orientation.isConjugated ? std::conj(node.value) : node.value);
      case Op::transpose:
        return writeNode(node.args[0], {!orientation.isTransposed, orientation.isConjugated}, context);
      case Op::conj: return writeNode(node.args[0], {orientation.isTransposed, !orientation.isConjugated}, context);
      default: break;
    }
    const Precedence precedence = getOperator(node.op).precedence;
    if (precedence > Precedence::product || node.isInverse()) return writeFunction(node, orientation);
    if (precedence < context) text_ += '(';
    node.op == Op::product&& orientation.isTransposed ? writeTransposedProduct(node, orientation)
                                                      : writeBinary(node, orientation);
    if (precedence < context) text_ += ')';
  }

  /// Reverses the arrays of a chain of products, and keeps its scalars in front.
  void writeTransposedProduct(const Formula& product, Orientation orientation) {
    std::vector<const Formula*> scalars, arrays;
    const auto collectFactors = [&](const auto& self, const Formula& node) -> void {
      if (node.op == Op::product) return self(self, node.args[0]), self(self, node.args[1]);
      const bool isScalar = node.isNumber() ||
                            (node.op == Op::symbol && std::holds_alternative<std::string>(resolveSymbol_(node.symbol)));
      (isScalar ? scalars : arrays).push_back(&node);
    };
    collectFactors(collectFactors, product);
    std::vector<const Formula*> factors = std::move(scalars);
    factors.append_range(arrays | std::views::reverse);
    for (const auto& [index, factor] : std::views::enumerate(factors)) {
      if (index > 0) text_ += " × ";
      writeNode(*factor, orientation, index == 0 ? Precedence::product : Precedence::postfix);
    }
  }

  void writeBinary(const Formula& node, Orientation orientation) {
    const bool isReversed = orientation.isTransposed && !node.args[0].isNumber() &&
                            (node.getClass() == OperatorClass::product || node.isSolve());
    std::string_view spelling = getOperator(node.op).spelling;
    if (node.op == Op::product) spelling = "×";
    if (node.isSolve()) spelling = (node.op == Op::solveLeft) != isReversed ? "\\" : "/";
    const Formula& right = node.args[isReversed ? 0 : 1];
    const Precedence precedence = getOperator(node.op).precedence;
    const bool isAssociative = node.op == Op::add || (node.op == Op::product && right.op == Op::product);
    writeNode(node.args[isReversed ? 1 : 0], orientation, precedence);
    text_ += " " + std::string(spelling) + " ";
    writeNode(right, orientation, isAssociative ? precedence : Precedence::postfix);
  }

  void writeFunction(const Formula& node, Orientation orientation) {
    const bool transposesArguments = orientation.isTransposed && (node.commutesWithTranspose() || node.isInverse() ||
                                                                  node.getClass() == OperatorClass::rowReduction);
    std::string name(node.isInverse() ? "inv" : getOperator(node.op).spelling);
    if (isAlgorithm(node)) name = node.function->name;
    if (transposesArguments && node.getClass() == OperatorClass::rowReduction) name.replace(0, 3, "col");
    const bool isReal = node.getClass() == OperatorClass::realElementwise || isNonlinear(node);
    text_ += (orientation.isConjugated && !isReal ? "conj " : "") + name + "(";
    writeNode(node.args[0], {transposesArguments}, Precedence::sum);
    for (std::size_t i = 1; i < node.args.size() && !node.isInverse(); ++i) {
      text_ += ", ";
      writeNode(node.args[i], {transposesArguments}, Precedence::sum);
    }
    text_ += node.op == Op::block ? ")" + formatBlockBounds(node.rows, node.cols) : ")";
    if (orientation.isTransposed && !transposesArguments && !node.isReduction() && node.op != Op::diag) text_ += "ᵀ";
  }

  void writeNumber(Complex value) {
    if (value.imag() == 0 && value.real() < 0 && text_.ends_with("+ ")) {
      text_.replace(text_.size() - 2, 1, "−");
      value = -value.real();
    }
    const std::string number = formatRounded(value, 4);
    text_ += value.real() != 0 && value.imag() != 0 ? "(" + number + ")" : number;
  }

  void writeSymbol(int symbol, Orientation orientation) {
    auto resolved = resolveSymbol_(symbol);
    if (const auto* scalar = std::get_if<std::string>(&resolved)) {
      text_ += orientation.isConjugated ? "conj(" + *scalar + ")" : *scalar;
      return;
    }
    EquationTerm& term = equation_.terms.emplace_back(std::get<EquationTerm>(resolved));
    term.prefix = trimWhitespace(std::exchange(text_, {}));
    if (term.prefix.ends_with("− 1 ×")) term.prefix.resize(term.prefix.size() - std::string_view(" 1 ×").size());
    term.isTransposed = orientation.isTransposed;
    if (orientation.isTransposed) term.view = term.view.getTransposed();
    term.view.conjugated = orientation.isConjugated && isComplex(term.view.type);
  }

  SymbolResolver resolveSymbol_;
  Equation equation_;
  std::string text_;  ///< Since the last array.
};

/// A view with one batch entry is broadcast to every `batchIndex`.
View getBatchEntry(View view, Index batchIndex) {
  if (view.shape.batch > 1) view.origin += batchIndex * view.batchStride * getElementSize(view.type);
  view.shape.batch = std::min<Index>(view.shape.batch, 1);
  view.batchStride = 0;
  return view;
}

/// True if both views give each index the same address. What they imply for unstored elements may differ.
bool haveSameAddresses(const View& a, const View& b) {
  if (a.type != b.type || a.shape != b.shape || a.packing != b.packing || a.origin != b.origin) return false;
  return a.packing != Packing::none ||
         ((a.shape.rows < 2 || a.rowStride == b.rowStride) && (a.shape.cols < 2 || a.colStride == b.colStride));
}

/// True if the elements `rect` of `view` are those of `other` with the same indices, whatever the two shapes.
bool hasSameIndices(View view, const Rect& rect, View other) {
  const Shape corner{1, rect.row + rect.rows, rect.col + rect.cols};
  if (corner.rows > other.shape.rows || corner.cols > other.shape.cols) return false;
  if (view.packing == Packing::none) view.shape = other.shape = corner;
  return haveSameAddresses(view, other);
}

/// True if `actual` reads or writes the matrix that `storage` holds, oriented as in `expected`.
bool denotesMatrix(const View& actual, const EquationTerm& expected, const ResolvedOperand& storage) {
  const auto isEquivalent = [&](const View& view) {
    const Shape& shape = view.shape;
    const Band nonzero = expected.isTransposed ? storage.nonzero.getTransposed() : storage.nonzero;
    const Band accessed = view.stored.intersect(shape);
    return haveSameAddresses(view, expected.view) && view.conjugated == expected.view.conjugated &&
           accessed.intersect(expected.view.stored) == accessed &&
           view.getNonzeroBand().intersect(nonzero).intersect(shape) ==
               (storage.isAssigned && view.mirror == Mirror::none ? nonzero.intersect(expected.view.stored) : nonzero)
                   .intersect(shape);
  };
  View mirrored = actual.getTransposed();
  mirrored.conjugated ^= storage.structure == Structure::hermitian && isComplex(actual.type);
  return isEquivalent(actual) || (isMirrored(storage.structure) && isEquivalent(mirrored));
}

Formula findExpectedFormula(const ResolvedCase& resolved, int output) {
  const auto assignment = std::ranges::find(resolved.specification, output, &Assignment::target);
  return assignment == resolved.specification.end() ? Formula::fromSymbol(output) : assignment->value;
}

EquationTerm makeStoredTerm(const ResolvedCase& resolved, int operand, Index batchIndex) {
  return {.operand = operand, .view = getBatchEntry(resolved.operands[operand].view, batchIndex)};
}

Equation writeExpectedEquation(const ResolvedCase& resolved, int output, Index batchIndex, bool isTransposed) {
  return EquationWriter::writeEquation(findExpectedFormula(resolved, output), isTransposed,
                                       [&](int symbol) -> std::variant<EquationTerm, std::string> {
                                         const bool isScalar = resolved.operands[symbol].rank == 0;
                                         if (isScalar && resolved.operands[output].rank > 0)
                                           return resolved.names[symbol];
                                         return makeStoredTerm(resolved, symbol, batchIndex);
                                       });
}

/// Follows the pointer array of a batched call. The result is null if the array has no entry `batchIndex`.
Pointer findArrayPointer(const ResolvedCase& resolved, const Call& call, const ArrayParameter& array,
                         Index batchIndex) {
  const Pointer& pointer = call[array.pointer].pointer;
  if (!array.isPointerArray || pointer.buffer < 0) return pointer;
  const std::vector<Pointer>& entries = resolved.operands[pointer.buffer].pointers;
  const Index index = pointer.offset / getElementSize(ElementType::i64) + batchIndex;
  return index >= 0 && index < std::ssize(entries) ? entries[index] : Pointer{};
}

EquationTerm makeArgumentTerm(const ResolvedCase& resolved, const Call& call, const ArrayParameter& array,
                              Index batchIndex) {
  const Pointer pointer = findArrayPointer(resolved, call, array, batchIndex);
  View view = makeView(array, call, pointer.offset);
  if (pointer.buffer < 0 || batchIndex >= view.shape.batch || overflowsAddressRange(view)) view.shape = {0, 0, 0};
  return {.operand = pointer.buffer, .view = getBatchEntry(view, batchIndex), .parameter = &array};
}

/// The assignment of `call` to `output`, with literal scalars substituted. Empty if it writes another operand.
std::optional<Assignment> findAssignment(const ResolvedCase& resolved, const Call& call, int output) {
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  for (const Assignment& assignment : semantics.formula) {
    if (findArrayPointer(resolved, call, semantics.arrays[assignment.target], 0).buffer != output) continue;
    const auto getLiteral = [&](int symbol) { return call[semantics.arrays[symbol].pointer].literal; };
    const Formula value = removeZeroTerms(assignment.value, [&](int symbol) {
      return semantics.arrays[symbol].pointer == Param::beta && getLiteral(symbol) == Complex();
    });
    return Assignment{
        assignment.target, replaceLeaves(value, [&](const Formula& leaf) {
          return leaf.isNumber() || !getLiteral(leaf.symbol) ? leaf : Formula::fromNumber(*getLiteral(leaf.symbol));
        })};
  }
  return {};
}

/// Sets `isAsExpected` of each term, and returns a measure of the equation's similarity to `expected`.
auto compareWithExpected(const ResolvedCase& resolved, const Equation& expected, const EquationTerm& expectedTarget,
                         CallEquation& actual) {
  const auto denotes = [&](const EquationTerm& term, const EquationTerm& expectedTerm) {
    return term.operand == expectedTerm.operand &&
           denotesMatrix(term.view, expectedTerm, resolved.operands[term.operand]);
  };
  actual.target.isAsExpected = denotes(actual.target, expectedTarget);
  int operandCount = 0, viewCount = actual.target.isAsExpected ? 1 : 0;
  for (std::size_t i = 0; i < actual.terms.size(); ++i) {
    EquationTerm& term = actual.terms[i];
    term.isAsExpected =
        std::ranges::any_of(expected.terms, [&](const EquationTerm& other) { return denotes(term, other); });
    operandCount += i < expected.terms.size() && expected.terms[i].operand == term.operand ? 1 : 0;
    viewCount += term.isAsExpected ? 1 : 0;
  }
  const bool isEquivalent = viewCount > std::ssize(actual.terms);
  return std::tuple(isEquivalent, operandCount, viewCount, actual.target.view.shape == expectedTarget.view.shape);
}

}  // namespace

Equation makeExpectedEquation(const ResolvedCase& resolved, int output, Index batchIndex, Index maxTermCount) {
  Equation equation = writeExpectedEquation(resolved, output, batchIndex, false);
  if (std::ssize(equation.terms) <= maxTermCount) return equation;
  Equation list{.suffix = ")"};
  for (const EquationTerm& term : equation.terms) {
    if (std::ranges::contains(list.terms, term.operand, &EquationTerm::operand)) continue;
    if (std::ssize(list.terms) == maxTermCount) {
      list.suffix = ", …)";
      break;
    }
    list.terms.push_back(makeStoredTerm(resolved, term.operand, batchIndex));
    list.terms.back().prefix = list.terms.size() == 1 ? "f(" : ",";
  }
  return list;
}

const Step* findComputingStep(const ResolvedCase& resolved, int output) {
  if (resolved.program.hasLaunches()) return nullptr;
  const Step* computingStep = nullptr;
  std::vector<bool> isWritten(resolved.operands.size());
  for (const Step& step : resolved.program.steps) {
    const Call& call = step.getCall();
    const std::vector<ArrayParameter>& arrays = getRoutineSemantics(call).arrays;
    const auto getOperand = [&](const ArrayParameter& array) {
      return findArrayPointer(resolved, call, array, 0).buffer;
    };
    if (std::ranges::any_of(
            arrays, [&](const ArrayParameter& array) { return array.written && getOperand(array) == output; })) {
      if (std::ranges::any_of(arrays, [&](int operand) { return operand >= 0 && isWritten[operand]; }, getOperand))
        return nullptr;
      computingStep = &step;
    }
    for (const ArrayParameter& array : arrays)
      if (array.written && getOperand(array) >= 0) isWritten[getOperand(array)] = true;
  }
  return computingStep;
}

CallEquation makeCallEquation(const ResolvedCase& resolved, const Call& call, int output, Index batchIndex) {
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  const Assignment assignment = findAssignment(resolved, call, output).value();
  const auto resolveSymbol = [&](int symbol) -> std::variant<EquationTerm, std::string> {
    const ArrayParameter& array = semantics.arrays[symbol];
    const bool isScalarInput = resolved.operands[output].rank == 0 && getParamKind(array.pointer) != ParamKind::scalar;
    if (array.form != ArrayParameter::Form::scalar || isScalarInput)
      return makeArgumentTerm(resolved, call, array, batchIndex);
    const int operand = call[array.pointer].pointer.buffer;
    return operand < 0 ? semantics.names[symbol] : resolved.names[operand];
  };
  const auto writeCall = [&](bool isTransposed) {
    CallEquation equation{EquationWriter::writeEquation(assignment.value, isTransposed, resolveSymbol),
                          makeArgumentTerm(resolved, call, semantics.arrays[assignment.target], batchIndex),
                          isTransposed};
    if (isTransposed) equation.target.view = equation.target.view.getTransposed();
    return equation;
  };
  const Equation expected = writeExpectedEquation(resolved, output, batchIndex, false);
  const EquationTerm expectedTarget = makeStoredTerm(resolved, output, batchIndex);
  CallEquation direct = writeCall(false), transposed = writeCall(true);
  const auto directScore = compareWithExpected(resolved, expected, expectedTarget, direct);
  const auto transposedScore = compareWithExpected(resolved, expected, expectedTarget, transposed);
  const bool isMatrix = direct.target.parameter->form > ArrayParameter::Form::vector;
  return isMatrix && transposedScore > directScore ? transposed : direct;
}

std::string formatTermName(const ResolvedCase& resolved, const EquationTerm& term) {
  const std::string name = term.operand < 0 ? "NULL" : resolved.names[term.operand];
  if (term.isTransposed) return name + (term.view.conjugated ? "ᴴ" : "ᵀ");
  return term.view.conjugated ? "conj(" + name + ")" : name;
}

std::string formatTransposedFormula(const ResolvedCase& resolved, int output) {
  const Equation equation = writeExpectedEquation(resolved, output, 0, true);
  std::string text = resolved.names[output] + "ᵀ =";
  for (const EquationTerm& term : equation.terms) {
    const std::string name = formatTermName(resolved, term);
    // Names of one letter are juxtaposed, as in a textbook.
    if (term.prefix == "×" && resolved.names[term.operand].size() == 1)
      text += name;
    else
      text += (term.prefix.empty() ? "" : " " + term.prefix) + (term.prefix.ends_with('(') ? "" : " ") + name;
  }
  return text + equation.suffix;
}

std::vector<Rect> mapRegions(std::span<const Region> regions, const EquationTerm& term) {
  constexpr Index maxSampleCount = 1024;
  std::vector<Rect> rects;
  if (term.view.shape.empty()) return rects;
  const Region target = Region::fromView(term.view);
  const Index regionSampleCount = std::max<Index>(
      1, maxSampleCount / std::max<Index>(1, std::ranges::count(regions, term.operand, &Region::operand)));
  for (const Region& region : regions) {
    if (region.operand != term.operand || region.rect.getElementCount() <= 0) continue;
    const View view = getBatchEntry(region.view, region.rect.batchIndex);
    Rect rect = region.rect;
    rect.batchIndex = 0;
    const bool isDense = view.stored.coversRect(rect);
    if (isDense && hasSameIndices(view, rect, term.view)) {
      rects.push_back(rect);
    } else if (isDense && hasSameIndices(view.getTransposed(), rect.getTransposed(), term.view)) {
      rects.push_back(rect.getTransposed());
    } else {
      const Index step = ceilDiv(rect.getElementCount(), regionSampleCount);
      for (Index i = 0; i < rect.getElementCount(); i += step) {
        const ElementIndex source{0, rect.row + i / rect.cols, rect.col + i % rect.cols};
        if (!view.isStored(source.row, source.col)) continue;
        const Index address = view.getAddress(source);
        if (const auto element = target.findElement({address, address + getElementSize(view.type)}))
          rects.push_back({0, element->row, element->col, 1, 1});
      }
    }
  }
  return rects;
}

}  // namespace blascope::inspect
