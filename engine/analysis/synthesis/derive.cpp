#include "engine/analysis/synthesis/derive.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/synthesis/call_search.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/case/call_text.h"

namespace blascope {
namespace {

class CodeDeriver {
 public:
  CodeDeriver(const Family* preferred, std::string_view handle) : preferred_(preferred), handle_(handle) {}

  std::optional<DerivedCode> derive(const ResolvedCase& resolved) {
    const bool prefersPointers = preferred_ != nullptr && preferred_->batching == Batching::pointers;
    const bool found = (prefersPointers && tryPointerArrays(resolved)) || trySingleCall(resolved) ||
                       (resolved.statements.size() > 1 ? tryEachStatement(resolved) : tryAuxiliaryOperands(resolved)) ||
                       tryLtCall(resolved);
    return found ? std::optional(derived_) : std::nullopt;
  }

 private:
  /// No routine takes more than 8 arrays, and searching their permutations would be slow.
  static bool hasTooManyArrays(const ResolvedCase& resolved) {
    return std::ranges::count_if(resolved.operands, [](const ResolvedOperand& operand) {
             return operand.rank > 0 && (operand.isReadBySpecification || operand.isAssigned);
           }) > 8;
  }

  std::optional<CallText> findSingleCall(const ResolvedCase& resolved, bool allowAnyFamily = true) const {
    if (hasTooManyArrays(resolved)) return std::nullopt;
    const CallSearch search(resolved, -1);
    if (preferred_ != nullptr)
      if (const std::vector<CallText> calls = search.findCorrectCalls(*preferred_); !calls.empty()) return calls[0];
    if (preferred_ != nullptr && !allowAnyFamily) return std::nullopt;
    for (const Family& family : getFamilies()) {
      if (&family == preferred_ || family.usesDescriptors) continue;
      // Skip calls that multiply their main term by zero, in favour of a dedicated routine.
      if (const std::vector<CallText> calls = search.findCorrectCalls(family); !calls.empty() && calls[0].cost < 1)
        return calls[0];
    }
    return std::nullopt;
  }

  void emitCall(const CallText& call, bool isScoped = false) {
    if (call.scalarMemory && call.scalarMemory != pointerMode_)
      derived_.code += formatPointerModeStatement(handle_, pointerMode_ = *call.scalarMemory) + "\n";
    const bool isLt = call.getFamily().usesDescriptors;
    const bool isOtherInterface = isLt != (preferred_ != nullptr && preferred_->usesDescriptors);
    const std::string_view handle = isOtherInterface || handle_ == "h" ? (isLt ? "lt" : "h") : handle_;
    derived_.code += formatCallStatements(call.variant, handle, call.arguments, isScoped) + "\n";
  }

  /// cublasLt is the last resort, unless it is preferred.
  bool tryLtCall(const ResolvedCase& resolved, bool isOnlyCall = true) {
    for (const Routine* routine : {&getLtMatmul(), &getLtTransform()})
      if (const auto calls = CallSearch(resolved, -1).findCorrectCalls(*routine->family); !calls.empty()) {
        if (isOnlyCall) derived_ = {};
        return emitCall(calls[0], !isOnlyCall), true;
      }
    return false;
  }

  bool trySingleCall(const ResolvedCase& resolved, bool isScoped = false) {
    const auto call = findSingleCall(resolved);
    if (call) emitCall(*call, isScoped);
    return call.has_value();
  }

  static ResolvedCase makeVariant(const ResolvedCase& resolved, const std::string& formulaSource,
                                  const std::vector<Operand>& auxiliaryOperands) {
    Case source = resolved.source;
    source.mean = formulaSource;
    for (Operand& operand : source.operands) operand.observed.reset();
    source.operands.append_range(auxiliaryOperands);
    return resolveData(source);
  }

  std::string makeUniqueName(const ResolvedCase& resolved, std::string name) const {
    while (resolved.findOperandIndex(name) >= 0 || resolved.sizes.contains(name) ||
           std::ranges::contains(derived_.auxiliaryOperands, name, &Operand::name))
      name += '_';
    return name;
  }

  /// True if the statement at `index` must run after the one at `otherIndex`: it reads that statement's value, or
  /// overwrites a value that that statement reads or assigns.
  static bool dependsOn(const std::vector<FormulaStatement>& statements, int index, int otherIndex) {
    const FormulaStatement& statement = statements[index];
    const FormulaStatement& other = statements[otherIndex];
    const auto getDefinition = [](const FormulaStatement& reader, int symbol) {
      return reader.definitions.contains(symbol) ? reader.definitions.at(symbol) : -1;
    };
    return getDefinition(statement, other.target) == otherIndex ||
           (other.target == statement.target && otherIndex < index) ||
           (otherIndex != index && containsSymbol(other.value, statement.target) &&
            getDefinition(other, statement.target) < index);
  }

  bool tryEachStatement(const ResolvedCase& resolved) {
    const std::vector<FormulaStatement>& statements = resolved.statements;
    std::vector<int> pending(std::from_range, std::views::iota(0, static_cast<int>(statements.size())));
    while (!pending.empty()) {
      const auto next = std::ranges::find_if(pending, [&](int index) {
        return std::ranges::none_of(pending, [&](int other) { return dependsOn(statements, index, other); });
      });
      if (next == pending.end()) return false;
      const ResolvedCase statementCase =
          makeVariant(resolved, formatAssignments({statements[*next]}, resolved.names), {});
      if (!trySingleCall(statementCase, true) && !tryAuxiliaryOperands(statementCase) &&
          !tryLtCall(statementCase, false))
        return false;
      pending.erase(next);
    }
    return true;
  }

  bool tryPointerArrays(const ResolvedCase& resolved) {
    const ResolvedOperand& output = resolved.operands[resolved.specification[0].target];
    const Index count = output.view.shape.batch;
    if (output.rank < 3 || count < 1 || count > maxDerivedPointerCount) return false;
    std::vector<Operand> pointerArrays;
    for (std::size_t i = 0; i < resolved.operands.size(); ++i) {
      const ResolvedOperand& operand = resolved.operands[i];
      if (operand.rank == 0 || !(operand.isReadBySpecification || operand.isAssigned)) continue;
      pointerArrays.push_back({.name = makeUniqueName(resolved, operand.name + "_array"),
                               .pointers = makeBatchPointers(resolved, static_cast<int>(i), count)});
    }
    if (anyNode(resolved.specification, &Formula::isInverse) && resolved.findOperandIndex("info") < 0)
      pointerArrays.push_back({.name = makeUniqueName(resolved, "info"),
                               .type = ElementType::i32,
                               .shape = {resolved.source.operands[resolved.specification[0].target].shape[0], "1", "1"},
                               .order = Order::col});
    const auto call = findSingleCall(makeVariant(resolved, resolved.source.mean, pointerArrays));
    if (!call) return false;
    emitCall(*call);
    for (const Operand& pointerArray : pointerArrays)
      if (std::ranges::contains(call->arguments, pointerArray.name)) derived_.auxiliaryOperands.push_back(pointerArray);
    return true;
  }

  /// A contiguous temporary copy of an operand.
  struct OperandCopy {
    int operand;
    Order order;
    bool conjugated = false;
  };

  /// Checks the operand's specification: a 1×1 triangle stores all its elements, but the code must be valid at other
  /// sizes too.
  static bool canBeCopied(const ResolvedCase& resolved, int index) {
    const ResolvedOperand& operand = resolved.operands[index];
    const Operand& operandSpec = resolved.source.operands[index];
    return (operand.rank == 1 || operand.rank == 2) && operandSpec.stored == Triangle::all &&
           operandSpec.band.empty() && operand.view.hasDisjointStrides();
  }

  /// Copies one or two inputs to the storage order that a call needs, or to avoid aliasing the output.
  bool tryInputCopies(const ResolvedCase& resolved) {
    std::vector<OperandCopy> candidates;
    for (int i = 0; i < std::ssize(resolved.operands); ++i) {
      const ResolvedOperand& operand = resolved.operands[i];
      if (!operand.isReadBySpecification || !canBeCopied(resolved, i)) continue;
      candidates.push_back({i, Order::col});
      if (operand.rank == 2) candidates.push_back({i, Order::row});
    }
    if (candidates.size() > 8) return false;
    for (const OperandCopy& candidate : candidates)
      if (tryCopies(resolved, {candidate}, false)) return true;
    for (const OperandCopy& first : candidates)
      for (const OperandCopy& second : candidates)
        if (first.operand < second.operand && tryCopies(resolved, {first, second}, false)) return true;
    return false;
  }

  /// cublasLt's bias follows the contiguous axis of the output, so the other axis needs only the output transposed.
  bool tryOutputCopy(const ResolvedCase& resolved) {
    const int output = resolved.specification[0].target;
    const Order otherOrder = resolved.operands[output].view.isRowMajorLike() ? Order::col : Order::row;
    return preferred_ != nullptr && preferred_->usesDescriptors && canBeCopied(resolved, output) &&
           tryCopies(resolved, {{output, otherOrder}}, true);
  }

  /// A triangle or band cannot be copied, and cuBLAS reads a row-major one as its transpose. So all other operands,
  /// including the output, are transposed or conjugated to match, as CBLAS does.
  bool tryCopyingAllOperands(const ResolvedCase& resolved) {
    for (const bool conjugated : {false, true})
      for (const Order order : {Order::col, Order::row})
        if (tryCopies(resolved, listAllCopies(resolved, order, conjugated), true)) return true;
    return false;
  }

  static std::vector<OperandCopy> listAllCopies(const ResolvedCase& resolved, Order order, bool conjugated) {
    std::vector<OperandCopy> copies;
    for (int i = 0; i < std::ssize(resolved.operands); ++i)
      if (const ResolvedOperand& operand = resolved.operands[i];
          (operand.isReadBySpecification || operand.isAssigned) && canBeCopied(resolved, i))
        copies.push_back({i, order, conjugated});
    return copies;
  }

  /// If copying all operands finds no call, copying a subset finds none either.
  bool canUseCopies(const ResolvedCase& resolved) const {
    CodeDeriver probe = *this;
    return probe.tryCopies(resolved, listAllCopies(resolved, Order::col, false), false) ||
           probe.tryCopyingAllOperands(resolved);
  }

  bool tryCopies(const ResolvedCase& resolved, const std::vector<OperandCopy>& copySpecs, bool copyOutput) {
    const int target = resolved.specification[0].target;
    std::vector<Operand> copies;
    std::vector<std::string> names = resolved.names;
    std::vector<std::string> copyFormulas;
    std::string mainFormula = resolved.names[target] + " = ({})";
    std::string copyBackFormula;
    for (const auto& [index, order, conjugated] : copySpecs) {
      const Operand& original = resolved.source.operands[index];
      const std::string name = makeUniqueName(resolved, original.name + (conjugated ? "_conj" : "_copy"));
      const auto applyConjugation = [isConjugated = conjugated](const std::string& text) {
        return isConjugated ? "conj(" + text + ")" : text;
      };
      copies.push_back({.name = name, .type = original.type, .shape = original.shape, .structure = original.structure});
      if (original.shape.size() == 2) copies.back().order = order;
      names[index] = applyConjugation(name);
      if (resolved.operands[index].isReadBySpecification)
        copyFormulas.push_back(name + " = " + applyConjugation(original.name));
      if (index != target || !copyOutput) continue;
      mainFormula = name + " = " + applyConjugation("({})");
      copyBackFormula = original.name + " = " + applyConjugation(name);
    }
    // Only the preferred routine is searched, which also keeps each combination of copies fast to try.
    const auto mainCall = findSingleCall(
        makeVariant(resolved,
                    fmt::format(fmt::runtime(mainFormula), formatFormula(resolved.specification[0].value, names)),
                    copies),
        false);
    if (!mainCall) return false;
    std::vector<CallText> calls;
    const auto addCopy = [&](const std::string& formulaSource) {
      const auto copy = CodeDeriver(nullptr, handle_).findSingleCall(makeVariant(resolved, formulaSource, copies));
      if (copy) calls.push_back(*copy);
      return copy.has_value();
    };
    if (!std::ranges::all_of(copyFormulas, addCopy)) return false;
    calls.push_back(*mainCall);
    if (!copyBackFormula.empty() && !addCopy(copyBackFormula)) return false;
    for (const CallText& call : calls) emitCall(call);
    for (Operand& copy : copies) copy.structure = Structure::general;
    derived_.auxiliaryOperands.append_range(copies);
    return true;
  }

  /// For a routine that works in place, as in D = A*B + C: the output starts as a copy of an input.
  bool tryInPlaceUpdate(const ResolvedCase& resolved) {
    const int target = resolved.specification[0].target;
    const Formula& value = resolved.specification[0].value;
    for (int input = 0; input < std::ssize(resolved.operands) && !containsSymbol(value, target); ++input) {
      if (!containsSymbol(value, input) || resolved.operands[input].view.shape != resolved.operands[target].view.shape)
        continue;
      std::vector<std::string> names = resolved.names;
      names[input] = names[target];
      const auto mainCall =
          findSingleCall(makeVariant(resolved, formatAssignments({resolved.specification[0]}, names), {}));
      const auto copy =
          mainCall ? CodeDeriver(nullptr, handle_)
                         .findSingleCall(makeVariant(resolved, names[target] + " = " + resolved.names[input], {}))
                   : std::nullopt;
      if (copy) return emitCall(*copy), emitCall(*mainCall), true;
    }
    return false;
  }

  bool tryAuxiliaryOperands(const ResolvedCase& resolved) {
    if (hasTooManyArrays(resolved)) return false;
    return tryInPlaceUpdate(resolved) || tryPointerArrays(resolved) ||
           (canUseCopies(resolved) &&
            (tryInputCopies(resolved) || tryOutputCopy(resolved) || tryCopyingAllOperands(resolved)));
  }

  const Family* preferred_;
  std::string_view handle_;
  DerivedCode derived_;
  MemorySpace pointerMode_ = MemorySpace::host;
};

}  // namespace

std::optional<DerivedCode> deriveCode(const ResolvedCase& resolved, const Family* preferred, std::string_view handle) {
  return CodeDeriver(preferred, handle).derive(resolved);
}

std::vector<std::string> makeBatchPointers(const ResolvedCase& resolved, int operand, Index count) {
  const ResolvedOperand& resolvedOperand = resolved.operands[operand];
  const LayoutExpressions text = makeLayoutExpressions(resolved.source.operands[operand], resolvedOperand);
  const std::string stride = resolvedOperand.view.shape.batch == 1 ? "0" : text.batchStride;
  std::vector<std::string> pointers;
  for (Index batchIndex = 0; batchIndex < count; ++batchIndex)
    pointers.push_back(
        formatSum(resolvedOperand.name, formatSum(text.pointer, formatProduct(std::to_string(batchIndex), stride))));
  return pointers;
}

}  // namespace blascope
