#include "engine/analysis/synthesis/lt_search.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/synthesis/lt_matmul_search.h"
#include "engine/core/matrix/number.h"
#include "engine/model/access/access_analysis.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/case/call_text.h"

namespace blascope {
namespace {

/// Equal for two calls that compute the same values from the same memory. Empty for a call that fails.
std::string formatEffects(const ResolvedCase& resolved, const Call& call) {
  if (findRejection(call)) return "";
  const CallEffects callEffects = computeEffects(call, makeMemoryQueries(resolved.operands));
  std::string text = callEffects.fault ? "" : "effects:";
  for (const Effect& effect : callEffects.effects) {
    std::vector<std::string> names;
    for (const Access& access : effect.accesses) {
      const View& view = access.view;
      const Shape& shape = view.shape;
      names.push_back(!access.reads && !access.writes ? ""
                      : access.literal
                          ? fmt::format("{}({})", getName(view.type), formatNumber(*access.literal))
                          : fmt::format("{}({} {} {} {} {} {} {} {})", getName(view.type), access.buffer, view.origin,
                                        shape.batch, shape.rows, shape.cols, shape.batch > 1 ? view.batchStride : 0,
                                        shape.rows > 1 ? view.rowStride : 0, shape.cols > 1 ? view.colStride : 0));
    }
    text += formatAssignments(effect.formula, names);
  }
  return text;
}

class LtSearch {
 public:
  LtSearch(const ResolvedCase& resolved, const Family& family, int site)
      : resolved_(resolved),
        family_(family),
        routine_(family.isMatrixSum ? getLtTransform() : getLtMatmul()),
        userCall_(findUserCall(site)),
        userSite_(userCall_ != nullptr ? &resolved.program.sites[site] : nullptr),
        isOneOfSeveral_(site >= 0 && resolved.program.sites.size() > 1),
        binder_(resolved, userCall_) {}

  std::vector<CallText> findCalls() {
    searchAssignments(resolved_.specification);
    if (isOneOfSeveral_ && calls_.empty()) searchAssignments({std::from_range, resolved_.statements});
    // A C whose ld is 0 stands in for a bias, which is obscure, so it is a last resort unless the user does so.
    const auto broadcastsC = [&](const CallText& text) { return getArgument(text, Param::ldc) == "0"; };
    if (!std::ranges::all_of(calls_, broadcastsC) && (userSite_ == nullptr || (*userSite_)[Param::ldc] != "0"))
      std::erase_if(calls_, broadcastsC);
    return std::move(calls_);
  }

 private:
  const Call* findUserCall(int site) const {
    const Step* step = site < 0 ? nullptr : resolved_.program.findFirstStep(site);
    return step != nullptr && &step->getCall().getFamily() == &family_ ? &step->getCall() : nullptr;
  }

  void searchAssignments(const std::vector<Assignment>& assignments) {
    constexpr std::size_t maxAssignmentCount = 16;
    const LtLayout& outputLayout = getLtLayouts(family_).back();
    for (const Assignment& assignment : assignments | std::views::take(maxAssignmentCount)) {
      if (isOneOfSeveral_ &&
          (userCall_ == nullptr || (*userCall_)[outputLayout.pointer].pointer.buffer != assignment.target))
        continue;
      LtTarget target{.output = {assignment.target}, .needsOtherOutputs = !isOneOfSeveral_};
      for (const Assignment& other : assignments)
        if (&other != &assignment) target.otherOutputs.push_back(other);
      for (const bool isTransposed : {false, true})
        if (const auto pattern = findLtPattern(resolved_, assignment.value, isTransposed)) {
          target.output.isTransposed = isTransposed, target.pattern = *pattern;
          searchTarget(target);
        }
    }
  }

  void searchTarget(LtTarget target) {
    for (const bool usesPointerArrays : {false, true}) {
      target.usesPointerArrays = usesPointerArrays;
      for (const ArgumentTexts& texts : family_.isMatrixSum
                                            ? listTransformArguments(target)
                                            : listMatmulArguments(resolved_, binder_, target, userSite_, userCall_))
        addCall(texts, target.output.isTransposed);
    }
  }

  ArgumentChoices listTransformArguments(const LtTarget& target) const {
    std::vector<LinearTerm> terms = target.pattern.terms;
    const Shape shape = getShape(resolved_, target.output);
    const auto isMatrix = [&](const LinearTerm& term) {
      return !term.chain.empty() && !term.chain.back().isDiagonal && term.chain.back().blockScales < 0 &&
             std::ranges::count(term.chain, false, &OperandUse::isDiagonal) == 1 &&
             getShape(resolved_, term.chain.back()).rows == shape.rows &&
             getShape(resolved_, term.chain.back()).cols == shape.cols;
    };
    if (target.pattern.activation != 0 || terms.empty() || terms.size() > 2 || !std::ranges::all_of(terms, isMatrix) ||
        (target.needsOtherOutputs && !target.otherOutputs.empty()))
      return {};
    const auto bindMatrix = [&](const LtLayout& layout, Param operation, const OperandUse& use) {
      return binder_.bindMatrix(layout, operation, use, target.output.operand, target.usesPointerArrays);
    };
    const ElementType output = resolved_.operands[target.output.operand].view.type;
    const ElementType scaleType = getElementSize(output) > 4 ? output : ElementType::f32;
    ArgumentChoices choices;
    for (std::size_t first = 0; first < terms.size(); ++first) {
      LinearTerm alpha = terms[first], beta = terms.size() == 2 ? terms[1 - first] : LinearTerm{0};
      ArgumentChoices matrices = combineChoices(bindMatrix(ltTransformLayoutC, Param::none, target.output),
                                                bindMatrix(ltLayoutA, Param::transa, alpha.chain.back()));
      if (terms.size() == 2)
        matrices = combineChoices(matrices, bindMatrix(ltLayoutB, Param::transb, beta.chain.back()));
      if (terms.size() == 2) beta.chain.pop_back();
      alpha.chain.pop_back();
      choices.append_range(combineChoices(matrices, combineChoices(binder_.bindScalars(alpha, beta, scaleType),
                                                                   {{{Param::scaleType, formatDataType(scaleType)}}})));
    }
    return choices;
  }

  /// Layouts that describe the operands as they are stored are the easiest to read.
  void addCall(const ArgumentTexts& texts, bool isTransposed) {
    CallText text{{&routine_, false}, {}, std::nullopt, isTransposed ? 0.05 : 0};
    for (const Param param : family_.params) {
      const auto found = texts.find(param);
      text.arguments.push_back(found != texts.end() ? found->second : formatDefaultArgument(family_, param));
      if (getParamKind(param) == ParamKind::operation && found != texts.end()) text.cost += 0.02;
      if (getParamKind(param) == ParamKind::order && text.arguments.back().ends_with("ROW")) text.cost += 0.001;
    }
    // The rule that users know for FP8 is transa = T, so a repair prefers it to a new row-major layout.
    const auto isNewRowOrder = [&](Param order) {
      return getArgument(text, order).ends_with("ROW") && (*userCall_)[order].integer != cublas::rowOrder;
    };
    if (userCall_ != nullptr && getArgument(text, Param::Atype).contains("8F") &&
        (isNewRowOrder(Param::orderA) || isNewRowOrder(Param::orderB)))
      text.cost += 1;
    Call call = bindCode(text.toString("lt"), resolved_.sizes, resolved_.operands).steps.at(0).getCall();
    // The search binds a vector alpha to the rows of D, but with a row-major D it runs along the columns.
    if (call[Param::pointerMode].integer >= cublas::deviceVectors &&
        call.getInteger(Param::orderD, 0) == cublas::rowOrder)
      return;
    const std::string effects = formatEffects(resolved_, call);
    if (effects.empty()) return;
    for (const Param type : {Param::biasType, Param::auxType})
      if (family_.hasParam(type) && userCall_ == nullptr) omitRedundantType(type, effects, call, text);
    if (userCall_ != nullptr) {
      const CallText fullPrecisionText = text;
      keepUserArguments(effects, call, text);
      if (call.getInteger(Param::fastAccum, 0) != 0 ||
          getArgument(text, Param::computeType) != getArgument(fullPrecisionText, Param::computeType))
        calls_.push_back(restoreFullPrecision(text, fullPrecisionText));
    }
    calls_.push_back(std::move(text));
  }

  std::string getArgument(const CallText& text, Param param) const {
    return family_.hasParam(param) ? text.arguments[family_.getParamIndex(param)] : "";
  }

  CallText restoreFullPrecision(CallText text, const CallText& fullPrecisionText) const {
    for (const Param param : {Param::computeType, Param::fastAccum})
      text.arguments[family_.getParamIndex(param)] = getArgument(fullPrecisionText, param);
    return text;
  }

  void omitRedundantType(Param type, const std::string& effects, Call call, CallText& text) const {
    call[type].integer = unsetDataType;
    if (formatEffects(resolved_, call) == effects)
      text.arguments[family_.getParamIndex(type)] = formatDefaultArgument(family_, type);
  }

  /// Some arguments are legal only together, so whole layouts are tried before single arguments.
  void keepUserArguments(const std::string& effects, Call& call, CallText& text) const {
    std::vector<std::vector<Param>> groups;
    for (const LtLayout& layout : getLtLayouts(family_))
      groups.push_back({layout.pointer, layout.type, layout.order, layout.rows, layout.cols, layout.ld, layout.batch,
                        layout.stride, layout.batchMode});
    if (!family_.isMatrixSum) groups.push_back({Param::bias, Param::biasType, Param::strideBias});
    for (const Param param : family_.params) groups.push_back({param});
    for (std::vector<Param>& group : groups) {
      std::erase_if(group, [&](Param param) { return call[param] == (*userCall_)[param]; });
      Call changed = call;
      for (const Param param : group) changed[param] = (*userCall_)[param];
      if (group.empty() || formatEffects(resolved_, changed) != effects) continue;
      call = std::move(changed);
      for (const Param param : group) text.arguments[family_.getParamIndex(param)] = (*userSite_)[param];
    }
  }

  const ResolvedCase& resolved_;
  const Family& family_;
  const Routine& routine_;
  const Call* userCall_;
  const CallSite* userSite_;
  const bool isOneOfSeveral_;
  const LtArgumentBinder binder_;
  std::vector<CallText> calls_;
};

}  // namespace

std::vector<CallText> findLtCalls(const ResolvedCase& resolved, const Family& family, int site) {
  return LtSearch(resolved, family, site).findCalls();
}

}  // namespace blascope
