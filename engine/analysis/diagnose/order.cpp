#include "engine/analysis/diagnose/order.h"

#include <algorithm>

#include "engine/analysis/diagnose/lt_findings.h"
#include "engine/analysis/diagnose/message_format.h"
#include "engine/analysis/diagnose/suspects.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

class OrderSearch {
 public:
  OrderSearch(const CheckResult& outcome, const Repair* repair, CandidateEvaluator& evaluator)
      : resolved_(*outcome.resolved),
        evaluator_(evaluator),
        suspects_(findSuspects(outcome)),
        correctedCase_(resolved_.toExplicitCase()) {
    for (int i = 0; i < std::ssize(resolved_.operands); ++i) {
      Operand& operand = correctedCase_.operands[i];
      operand.resetByteCounts();
      if (operand.structure == Structure::symmetric && operand.stored == Triangle::all && operand.band.empty())
        continue;  // Both orders give the same bytes.
      if (operand.order && operand.shape.size() >= 2 && operand.shape.back() != "1" && isPassedOrSpecified(i))
        (operand.order == Order::row ? rowMajorOperands_ : columnMajorOperands_).push_back(i);
    }
    if (repair == nullptr) return;
    edit_ = repair->code;
    for (const StorageEdit& edit : repair->storage)
      if (edit.cause.kind == FindingKind::memorySpace || edit.cause.kind == FindingKind::type)
        edit.apply(correctedCase_.operands[edit.operand]);
    reordersLtStorage_ = usesLt(resolved_.program) && std::ranges::any_of(repair->storage, [](const StorageEdit& edit) {
                           return edit.cause.kind == FindingKind::order;
                         });
  }

  std::optional<OrderError> find() {
    const auto countChanges = [&](auto... kinds) {
      return std::ranges::count_if(
          edit_.changes, [&](const ArgumentChange& change) { return ((getParamKind(change.param) == kinds) || ...); });
    };
    using enum ParamKind;
    if (edit_.kind == CodeEdit::Kind::arguments && !edit_.routine && !reordersLtStorage_ &&
        countChanges(operation, side, triangle, size, array) == 0)
      return std::nullopt;
    constexpr std::string_view columnMajorCallMessage = "stored row-major, but the call assumes column-major";
    if (matchesInOppositeOrder(rowMajorOperands_))
      return makeOrderError(rowMajorOperands_,
                            usesLt(resolved_.program) ? columnMajorCallMessage : columnMajorReadMessage);
    // A single incorrect flag is reported as a flag error instead.
    if (edit_.changes.size() == 1 && !edit_.routine && !reordersLtStorage_) return std::nullopt;
    for (const int index : rowMajorOperands_)
      if (rowMajorOperands_.size() > 1 && suspects_.operands[index] && matchesInOppositeOrder({index}))
        return makeOrderError({index}, columnMajorCallMessage);
    constexpr std::string_view rowMajorCallMessage = "stored column-major, but the call assumes row-major";
    if (matchesInOppositeOrder(columnMajorOperands_)) return makeOrderError(columnMajorOperands_, rowMajorCallMessage);
    for (const int index : columnMajorOperands_)
      if (columnMajorOperands_.size() > 1 && suspects_.operands[index] && matchesInOppositeOrder({index}))
        return makeOrderError({index}, rowMajorCallMessage);
    std::vector<int> allOperands = rowMajorOperands_;
    allOperands.append_range(columnMajorOperands_);
    if (!rowMajorOperands_.empty() && !columnMajorOperands_.empty() && matchesInOppositeOrder(allOperands))
      return makeOrderError(allOperands, "each stored in the opposite order to the one that the call is written for");

    // The factors are in the formula's order, as CBLAS takes them with CblasRowMajor.
    const bool areFactorsExchanged = std::ranges::any_of(edit_.changes, [&](const ArgumentChange& a) {
      return a.param == Param::A && std::ranges::any_of(edit_.changes, [&](const ArgumentChange& b) {
               return b.param == Param::B && areExchanged(resolved_, a, b);
             });
    });
    if (areFactorsExchanged && std::ranges::contains(rowMajorOperands_, resolved_.specification[0].target))
      return makeOrderError(rowMajorOperands_, columnMajorReadMessage, false);
    return std::nullopt;
  }

 private:
  static constexpr std::string_view columnMajorReadMessage = "stored row-major, but cuBLAS reads column-major";

  bool isPassedOrSpecified(int index) const {
    return !resolved_.operands[index].isScratch() || findStrideArgument(index);
  }

  /// The leading dimension that the code passes with the operand.
  const std::string* findStrideArgument(int index, Param ArrayParameter::* field = &ArrayParameter::stride) const {
    for (int site = 0; site < std::ssize(resolved_.program.sites); ++site)
      if (const Step* step = resolved_.program.findFirstStep(site))
        for (const ArrayParameter& use : getRoutineSemantics(step->getCall()).arrays)
          if (step->getCall()[use.pointer].pointer.buffer == index && use.*field != Param::none)
            return &resolved_.program.sites[site][use.*field];
    return nullptr;
  }

  bool matchesInOppositeOrder(const std::vector<int>& operands) {
    if (operands.empty()) return false;
    Case reordered = correctedCase_;
    for (const int index : operands)
      reordered.operands[index].order = correctedCase_.operands[index].order == Order::row ? Order::col : Order::row;
    // Padding for the stored order does not apply to the opposite order.
    Case padded = reordered;
    for (const int index : operands) {
      Operand& operand = padded.operands[index];
      if (const std::string* ld = findStrideArgument(index)) operand.ld = *ld;
      if (const std::string* stride = findStrideArgument(index, &ArrayParameter::batchStride);
          stride && operand.shape.size() == 3)
        operand.batchStride = *stride;
    }
    std::optional<ResolvedCase> resolved = CandidateEvaluator::tryResolve(padded);
    if (!resolved) resolved = CandidateEvaluator::tryResolve(reordered);
    return evaluator_.isCorrect(resolved) && evaluator_.isCorrectInGeneral(*resolved);
  }

  OrderError makeOrderError(const std::vector<int>& operands, std::string_view description,
                            bool explainsAll = true) const {
    std::vector<std::string> names;
    std::vector<Phrase> accessPhrases;
    for (const int index : operands) {
      names.push_back(resolved_.names[index]);
      if (explainsAll && !resolved_.operands[index].isScratch())
        accessPhrases.push_back({"",
                                 {names.back()},
                                 fmt::format(" {} {}", resolved_.operands[index].isAssigned ? "written" : "read",
                                             formatOrder(correctedCase_.operands[index].order != Order::row))});
    }
    Finding finding =
        makeFinding(FindingKind::order, operands[0],
                    fmt::format("{} {} {}.", formatList(names), names.size() == 1 ? "is" : "are", description));
    for (const ArgumentChange& change : edit_.changes) finding.arguments.push_back({change.site, change.param});
    return {finding, formatPhraseList(accessPhrases)};
  }

  const ResolvedCase& resolved_;
  CandidateEvaluator& evaluator_;
  const Suspects suspects_;
  Case correctedCase_;  ///< The case with all storage errors except the order corrected.
  CodeEdit edit_;
  bool reordersLtStorage_ = false;
  std::vector<int> rowMajorOperands_, columnMajorOperands_;
};

}  // namespace

std::optional<OrderError> findOrderError(const CheckResult& outcome, const Repair* repair,
                                         CandidateEvaluator& evaluator) {
  if (repair != nullptr &&
      (repair->code.kind == CodeEdit::Kind::none || repair->code.kind == CodeEdit::Kind::removeCall))
    return std::nullopt;
  return OrderSearch(outcome, repair, evaluator).find();
}

}  // namespace blascope
